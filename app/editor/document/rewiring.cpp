#include "app/editor/document/rewiring.h"

#include <map>

#include <algorithm>
#include "app/editor/document/editing.h"
#include "app/pictures/node_figure.h"

namespace sw::editor {
namespace {

/// The input that data flows through: the first with a wire that is not a row of the node. -1 if there is none.
int throughPort(const Projection& shown, Slot slot) {
    const std::vector<Source>& sources = shown.graph().sources(slot);
    for (int port = 0; port < std::ssize(sources); ++port)
        if (sources[port].slot != noSlot && !shown.isRow(sources[port].slot)) return port;
    return -1;
}

void putTrimmed(Patch& patch, Node node) {
    while (!node.inputs.empty() && !node.inputs.back().isWired()) node.inputs.pop_back();
    patch.put(std::move(node));
}

/// The wires that a bypassed node has let go of: each is null, "through", or {"node", "port", "folded"}.
Value::List rememberedInputs(const Node& node) {
    const Value& inputs = node.extras["bypassed"].fields()["inputs"];
    return inputs.isList() ? inputs.list() : Value::List();
}

void addBypass(Patch& patch, const Projection& shown, Slot slot) {
    const Graph& graph = shown.graph();
    const int through = throughPort(shown, slot);
    if (through < 0) return;
    Node node = *graph.node(slot);
    Value::List inputs;
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
        const Wire& wire = node.inputs[port];
        const bool folded = shown.isFolded(graph.sources(slot)[port].slot);
        inputs.push_back(port == through  ? Value("through")
                         : wire.isWired() ? Fields{{"node", wire.node}, {"port", wire.port}, {"folded", folded}}
                                          : Value());
    }
    node.extras.set("bypassed", Fields{{"op", node.op}, {"attrs", node.attrs}, {"inputs", std::move(inputs)}});
    node.op = "identity";
    node.attrs = {};
    node.inputs = {Wire(node.inputs[through])};
    patch.put(std::move(node));
}

void addRestoration(Patch& patch, const Graph& graph, const Node& bypassed) {
    const Fields& original = bypassed.extras["bypassed"].fields();
    Node node = bypassed;
    node.op = original["op"].text();
    node.attrs = original["attrs"].isFields() ? original["attrs"].fields() : Fields();
    node.extras.erase("bypassed");
    node.inputs.clear();
    for (const Value& input : rememberedInputs(bypassed)) {
        Wire& wire = node.inputs.emplace_back();
        if (input.isText()) wire = wireInto(graph, {node.id, 0});
        if (!input.isFields()) continue;
        const Value& source = input.fields()["node"];
        const Value& port = input.fields()["port"];
        if (!source.isText() || !graph.find(source.text())) continue;
        wire = {source.text(), port.isWhole() ? static_cast<int>(std::clamp<int64_t>(port.integer(), 0, INT_MAX)) : 0};
        // The document places it again if it cannot fold after all.
        if (input.fields()["folded"] == Value(true)) patch.place(wire.node, std::nullopt);
    }
    putTrimmed(patch, std::move(node));
}

}  // namespace

void removeAndJoin(Document& document) {
    const Graph& graph = document.graph();
    const std::vector<Slot> going =
        document.shown().withOwnFolded({document.selection().begin(), document.selection().end()});
    const std::set<Slot> doomed(going.begin(), going.end());
    // What stands in for each removed node. In this order its source has been seen, unless they are on a cycle.
    std::map<std::string, Wire> replacements;
    for (const Slot slot : document.inference().topology().order) {
        if (!doomed.contains(slot)) continue;
        const int port = throughPort(document.shown(), slot);
        const Wire wire = port < 0 ? Wire() : graph.node(slot)->inputs[port];
        replacements[graph.idOf(slot)] = doomed.contains(graph.slotOf(wire.node)) ? replacements[wire.node] : wire;
    }
    Patch patch;
    std::set<Slot> readers;
    for (const Slot slot : doomed) {
        patch.remove(graph.idOf(slot)).place(graph.idOf(slot), std::nullopt);
        readers.insert(graph.consumers(slot).begin(), graph.consumers(slot).end());
    }
    for (const Slot reader : readers) {
        if (doomed.contains(reader)) continue;
        Node node = *graph.node(reader);
        for (Wire& wire : node.inputs)
            if (const auto replacement = replacements.find(wire.node); replacement != replacements.end())
                wire = replacement->second;
        putTrimmed(patch, std::move(node));
    }
    document.edit("Delete and Join", std::move(patch));
}

void cutWires(Document& document, const std::vector<InputPort>& ports) {
    document.edit("Cut Wires", plugPatch(document.graph(), {}, ports));
}

void cutAroundSelection(Document& document) {
    const Graph& graph = document.graph();
    std::vector<InputPort> ports;
    for (const Slot slot : graph.nodeSlots()) {
        for (int port = 0; port < std::ssize(graph.sources(slot)); ++port) {
            const Slot source = graph.sources(slot)[port].slot;
            // A pair that is folded into a wire is cut with it.
            if (source != noSlot && !document.shown().isRow(source) && !document.shown().isFolded(slot) &&
                document.selection().contains(slot) !=
                    document.selection().contains(document.shown().upstreamOf({source}).slot))
                ports.push_back({graph.idOf(slot), port});
        }
    }
    cutWires(document, ports);
}

void toggleBypass(Document& document) {
    const Graph& graph = document.graph();
    Patch bypassing;
    Patch restoring;
    for (const Slot slot : document.selection()) {
        if (isBypassed(*graph.node(slot)))
            addRestoration(restoring, graph, *graph.node(slot));
        else if (!document.inference().checked(slot).is(Role::Output))
            addBypass(bypassing, document.shown(), slot);
    }
    if (bypassing.empty())
        document.edit("End Bypass", std::move(restoring));
    else
        document.edit("Bypass", std::move(bypassing));
}

bool renameBypassedSources(Node& node, const std::function<std::string(const std::string&)>& newIdOf) {
    if (!isBypassed(node)) return false;
    Value::List inputs = rememberedInputs(node);
    for (Value& input : inputs) {
        if (!input.isFields() || !input.fields()["node"].isText()) continue;
        Fields wire = input.fields();
        wire.set("node", newIdOf(wire["node"].text()));
        input = std::move(wire);
    }
    if (inputs == rememberedInputs(node)) return false;
    Fields original = node.extras["bypassed"].fields();
    original.set("inputs", std::move(inputs));
    node.extras.set("bypassed", std::move(original));
    return true;
}

}  // namespace sw::editor
