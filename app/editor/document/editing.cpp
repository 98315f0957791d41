#include "app/editor/document/editing.h"

#include <algorithm>
#include "app/editor/document/rewiring.h"
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/folding.h"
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

}  // namespace

Wire wireInto(const Graph& graph, const InputPort& port) {
    const Node* node = graph.find(port.node);
    return node && port.port < std::ssize(node->inputs) ? node->inputs[port.port] : Wire{};
}

Patch plugPatch(const Graph& graph, const Wire& wire, const InputPort& target, const std::optional<InputPort>& from) {
    Patch patch;
    if (from == target) return patch;
    Node node = *graph.find(target.node);
    if (from && from->node == target.node)
        setWire(node, from->port, {});
    else if (from)
        patch = setInput(graph, from->node, from->port, {});
    setWire(node, target.port, wire);
    if (node.inputs != graph.find(target.node)->inputs) patch.put(std::move(node));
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

void changeAttribute(Document& document, const std::string& id, std::string_view name, const Value& value) {
    const Node* old = document.graph().find(id);
    if (!old || (old->attrs[name] == value && (!value.isNull() || !old->attrs.find(name)))) return;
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
    document.edit("Set " + toQString(name), Patch().put(std::move(node)));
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
    document.edit("Rename", std::move(patch));
    if (wasCurrent) document.select({document.graph().slotOf(name)});
}

void removeSelection(Document& document, const QString& what, Patch also) {
    const Graph& graph = document.graph();
    const auto isSelected = [&](Slot slot) { return document.selection().contains(slot); };
    std::vector<std::string> ids;
    for (const Slot slot : withFolded(graph, {document.selection().begin(), document.selection().end()}))
        if (isSelected(slot) || std::ranges::all_of(graph.consumers(slot), isSelected)) ids.push_back(graph.idOf(slot));
    also.append(removeNodes(graph, ids));
    document.edit(what, std::move(also));
}

Patch tidyPatch(const Document& document) {
    const Graph& graph = document.graph();
    std::vector<Slot> nodes = withoutFolded(graph, graph.nodeSlots());
    if (document.selection().size() > 1)
        std::erase_if(nodes, [&](Slot slot) { return !document.selection().contains(slot); });
    if (nodes.empty()) return {};
    Position origin = graph.position(nodes.front()).value_or(Position{});
    for (const Slot slot : nodes) {
        const Position at = graph.position(slot).value_or(origin);
        origin = {std::min(origin.x, at.x), std::min(origin.y, at.y)};
    }
    return arrangeNodes(graph, document.inference(), nodes, origin);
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
    changeAttribute(document, id, "file", pathFrom(document, file));
}

}  // namespace sw::editor
