#include "app/editor/document/editing.h"

#include <algorithm>
#include <map>
#include "app/editor/document/rewiring.h"
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/input_files.h"
#include "app/pictures/qt_text.h"
#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "core/io/files.h"
#include "core/tensor/picture_axes.h"

namespace sw::editor {
namespace {

void setWire(Node& node, int port, const Wire& wire) {
    if (port >= std::ssize(node.inputs)) node.inputs.resize(port + 1);
    node.inputs[port] = wire;
    while (!node.inputs.empty() && !node.inputs.back().isWired()) node.inputs.pop_back();
}

const Node& nodeAfter(const Graph& graph, const Patch& patch, const std::string& id) {
    const Node* node = graph.find(id);
    for (const Patch::Edit& edit : patch.edits)
        if (const auto* assignment = std::get_if<Patch::SetNode>(&edit); assignment && assignment->id == id)
            node = assignment->node.get();
    return *node;
}

void keepOneDataSource(Node& node, std::string_view chosen) {
    constexpr std::array<std::string_view, 3> sources{"values", "file", "fill"};
    if (std::ranges::count(sources, chosen) == 0) return;
    for (const std::string_view source : sources)
        if (source != chosen) node.attrs.erase(source);
    node.attachment = nullptr;
}

void keepWiresWithTheirPorts(Node& node, const CheckedNode& before, const Scope& scope) {
    const CheckedNode after(node, scope);
    if (!after.op || after.attrs.wired() == before.attrs.wired()) return;
    const std::vector<Wire> wires = std::exchange(node.inputs, {});
    for (size_t old = 0; old < std::min(wires.size(), before.inputs.ports.size()); ++old) {
        const auto port = std::ranges::find(after.inputs.ports, before.inputs.ports[old].name, &InputSpec::name);
        if (port != after.inputs.ports.end())
            setWire(node, static_cast<int>(port - after.inputs.ports.begin()), wires[old]);
    }
}

Patch attributePatch(const Document& document, const std::string& id, std::string_view name, const Value& value) {
    const Node* old = document.graph().find(id);
    if (!old || (old->attrs[name] == value && (!value.isNull() || !old->attrs.find(name)))) return {};
    Node node = *old;
    if (value.isNull())
        node.attrs.erase(name);
    else
        node.attrs.set(name, value);
    // They speak of the node as it was imported.
    node.extras.erase(importWarningsKey);
    const CheckedNode& before = document.inference().checked(document.graph().slotOf(id));
    if (!value.isNull() && (before.is(Role::Input) || before.is(Role::Constant))) keepOneDataSource(node, name);
    if (name == "file" || (name == "dtype" && node.attrs.find("file"))) attachFile(node, document.folder());
    keepWiresWithTheirPorts(node, before, document.inference().scope());
    return Patch().put(std::move(node));
}

}  // namespace

Wire wireInto(const Graph& graph, const InputPort& port) {
    const Node* node = graph.find(port.node);
    return node && port.port < std::ssize(node->inputs) ? node->inputs[port.port] : Wire{};
}

std::vector<InputPort> portsBehind(const Projection& shown, Slot box, int port) {
    std::vector<InputPort> ports;
    for (const Source target : shown.targetsOf(box, port))
        ports.push_back({shown.graph().idOf(target.slot), target.port});
    return ports;
}

Patch plugPatch(const Graph& graph, const Wire& wire, const std::vector<InputPort>& targets,
                const std::vector<InputPort>& from) {
    Patch patch;
    if (from == targets) return patch;
    std::map<std::string, Node> readers;
    const auto plug = [&](const InputPort& port, const Wire& plugged) {
        setWire(readers.try_emplace(port.node, *graph.find(port.node)).first->second, port.port, plugged);
    };
    for (const InputPort& port : from) plug(port, {});
    for (const InputPort& port : targets) plug(port, wire);
    for (auto& [id, node] : readers)
        if (node.inputs != graph.find(id)->inputs) patch.put(std::move(node));
    return patch;
}

std::string misfitOf(Document& document, const Patch& patch, const InputPort& target) {
    const Slot slot = document.graph().slotOf(target.node);
    const std::vector<Problem> before =
        document.graph().node(slot) ? document.inference().problems(slot) : std::vector<Problem>();
    for (const Problem& problem : document.tryOut(patch, target.node)) {
        // Other ports that are still open, and faults that were there before, are not this wire's doing.
        if (problem.severity != Severity::Error || problem.code == Code::MissingInput) continue;
        if (std::ranges::count(problem.ports, target.port) > 0 || std::ranges::count(before, problem) == 0)
            return describe(nodeAfter(document.graph(), patch, target.node), problem);
    }
    return {};
}

void changeAttribute(Document& document, const std::vector<std::string>& ids, std::string_view name,
                     const Value& value) {
    Patch patch;
    for (const std::string& id : ids) patch.append(attributePatch(document, id, name, value));
    document.edit("Set " + toQString(name), std::move(patch));
}

void rename(Document& document, Slot slot, const std::string& name) {
    const std::string old = document.graph().idOf(slot);
    if (name == old) return;
    if (name.empty()) throw Error("A node needs a name.");
    if (freshId(document.graph(), name) != name) throw Error("The name {} is already in use.", quote(name));
    const bool wasCurrent = document.current() == slot;
    Patch patch = renameNode(document.graph(), old, name);
    for (const NodePtr& other : document.graph().nodes()) {
        if (!isBypassed(*other) || other->id == old) continue;
        Node node = nodeAfter(document.graph(), patch, other->id);
        if (renameBypassedSources(node, [&](const std::string& id) { return id == old ? name : id; }))
            patch.put(std::move(node));
    }
    if (!document.shown().isFlat()) {
        // Its old name may have been all that said where it belongs.
        Node renamed = nodeAfter(document.graph(), patch, name);
        renamed.extras.set(groupKey, document.outline()[document.outline().groupOf(slot)].path);
        patch.put(std::move(renamed));
    }
    document.edit("Rename", std::move(patch));
    if (wasCurrent) document.select({document.graph().slotOf(name)});
}

void removeSelection(Document& document, const QString& what, Patch also) {
    const Graph& graph = document.graph();
    std::vector<std::string> ids;
    for (const Slot slot : document.shown().withOwnFolded({document.selection().begin(), document.selection().end()}))
        ids.push_back(graph.idOf(slot));
    also.append(removeNodes(graph, ids));
    document.edit(what, std::move(also));
}

Patch tidyPatch(const Document& document) {
    const Graph& graph = document.graph();
    std::vector<Slot> nodes = document.shown().boxes();
    if (document.selectedBoxes().size() > 1)
        std::erase_if(nodes, [&](Slot slot) { return !document.selectedBoxes().contains(slot); });
    if (nodes.empty()) return {};
    Position origin = graph.position(nodes.front()).value_or(Position{});
    for (const Slot slot : nodes) {
        const Position at = graph.position(slot).value_or(origin);
        origin = {std::min(origin.x, at.x), std::min(origin.y, at.y)};
    }
    return arrangeBoxes(document.shown(), nodes, origin).patch;
}

std::string pathFrom(const Document& document, const std::filesystem::path& file) {
    std::error_code ignored;
    const std::filesystem::path relative = std::filesystem::proximate(file, document.folder(), ignored);
    return (relative.empty() ? file : relative).generic_string();
}

Node inputNodeFor(const Document& document, const std::filesystem::path& file) {
    const std::string id = freshId(document.graph(), file.stem().string());
    const TensorType type = naturalTypeOf(file, id);
    return {
        .id = id,
        .op = "input",
        .attrs = {{"dtype", toString(type.dtype)}, {"shape", toValue(type.shape)}, {"file", pathFrom(document, file)}}};
}

void feedInput(Document& document, Slot input, const std::filesystem::path& file) {
    const std::string id = document.graph().idOf(input);
    if (const Fact* wanted = document.inference().fact({input, 0})) {
        const bool isArray = isArrayFile(file);
        std::vector<std::string> ignored;
        const Shape given =
            isArray ? readArray(file, id, wanted->shape, ignored).type().shape : naturalTypeOf(file, id).shape;
        if (isArray ? !admits(wanted->shape, *toDims(given)) : !pictureAxesOf(wanted->shape)) {
            throw fileError(file, "is {}, which does not suit the input {}, {}",
                            isArray ? toString(given) : "a picture", quote(id), toString(wanted->shape));
        }
    }
    changeAttribute(document, {id}, "file", pathFrom(document, file));
}

}  // namespace sw::editor
