#include "app/editor/document/editing.h"

#include <algorithm>
#include <map>
#include "app/editor/document/params.h"
#include "app/editor/document/rewiring.h"
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/input_files.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "core/io/files.h"
#include "core/ops/expression.h"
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
    if (!after.op || (after.attrs.wired() == before.attrs.wired() && after.ownsWeights == before.ownsWeights)) return;
    const std::vector<Wire> wires = std::exchange(node.inputs, {});
    for (size_t old = 0; old < std::min(wires.size(), before.inputs.ports.size()); ++old) {
        const auto port = std::ranges::find(after.inputs.ports, before.inputs.ports[old].name, &InputSpec::name);
        if (port != after.inputs.ports.end())
            setWire(node, static_cast<int>(port - after.inputs.ports.begin()), wires[old]);
    }
}

/// Nested lists give all the sizes. A flat one keeps a shape that it fills, and otherwise makes a vector.
void shapeByValues(Node& node, const CheckedNode& before) {
    Value::List level{node.attrs["values"]};
    Dims dims;
    while (!level.empty() && level[0].isList()) {
        const size_t length = level[0].list().size();
        Value::List next;
        for (const Value& row : level) {
            if (!row.isList() || row.list().size() != length) return;
            std::ranges::copy(row.list(), std::back_inserter(next));
        }
        dims.push_back(static_cast<int64_t>(length));
        level = std::move(next);
    }
    if (dims.empty()) return;
    node.attrs.set("values", level);
    const Value& shape = before.attrs["shape"];
    if (dims.size() > 1 || !shape.isList() || elementCount(shapeOf(shape)) != dims[0]) node.attrs.set("shape", dims);
}

/// A kernel goes with filters, so that one edit makes a convolution own its weights, or read them from wires.
void keepKernelWithFilters(Node& node, const Fact* data) {
    if (!node.attrs.find("filters"))
        node.attrs.erase("kernel");
    else if (!node.attrs.find("kernel"))
        node.attrs.set("kernel", Dims(data ? std::max(data->rank() - 2, 1) : 2, 3));
}

/// A number that was typed at a port goes when something else takes its place.
Patch withoutDisplacedNumbers(const Graph& graph, const std::vector<InputPort>& ports, const Wire& wire) {
    Patch patch;
    for (const InputPort& port : ports) {
        const Slot slot = graph.slotOf(wireInto(graph, port).node);
        const Node* old = graph.node(slot);
        if (old && old->id != wire.node && roleOf(*old) == Role::Constant && !graph.position(slot) &&
            graph.consumers(slot).size() == 1 && listOf(old->attrs["values"]).size() == 1)
            patch.remove(old->id);
    }
    return patch;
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
    if (name == "values" && before.is(Role::Constant)) shapeByValues(node, before);
    if (name == "filters" && before.op && before.attrs.isInSchema("filters"))
        keepKernelWithFilters(
            node, node.inputs.empty()
                      ? nullptr
                      : document.inference().fact(document.graph().sources(document.graph().slotOf(id))[0]));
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
    return wire.isWired() ? patch.append(withoutDisplacedNumbers(graph, targets, wire)) : patch;
}

void typeIntoPort(Document& document, const InputPort& port, const QString& text) {
    const Graph& graph = document.graph();
    const std::string typed = text.toStdString();
    const Value values = graph.find(typed) ? Value() : parseValue(text, {.type = AttributeType::Elements});
    const auto isNumber = [&](const Value& item) {
        return item.isText()
                   ? item == "inf" || item == "-inf" || mentionsParam(item.text(), document.inference().scope().params)
                   : !item.isNull();
    };
    if (listOf(values).empty() || !std::ranges::all_of(values.list(), isNumber)) {
        bool namesPort = false;
        const int number = text.section(':', -1).toInt(&namesPort);
        const std::string node = text.section(':', 0, -2).toStdString();
        const Wire wire =
            namesPort && number >= 0 && !graph.find(typed) && graph.find(node) ? Wire{node, number} : Wire{typed};
        document.edit(text.isEmpty() ? "Disconnect" : "Connect", plugPatch(graph, wire, {port}));
        return;
    }
    const Slot reader = graph.slotOf(port.node);
    const std::vector<InputSpec>& ports = document.inference().checked(reader).inputs.ports;
    Node constant{freshId(graph, port.port < std::ssize(ports) ? ports[port.port].name : "constant"),
                  "constant",
                  {},
                  {{"dtype", "float32"}, {"shape", Dims()}, {"values", values}}};
    shapeByValues(constant, CheckedNode(constant));
    // The first type that the node takes, of those of its other inputs and the usual ones.
    std::vector<DType> types;
    for (const Source source : graph.sources(reader))
        if (const Fact* fact = document.inference().fact(source)) types.push_back(fact->dtype);
    types.insert(types.end(), {DType::Float32, DType::Int64, DType::Bool});
    const auto patchWith = [&](DType dtype) {
        constant.attrs.set("dtype", toString(dtype));
        return plugPatch(graph, {constant.id}, {port}).put(constant);
    };
    const auto fitting =
        std::ranges::find_if(types, [&](DType dtype) { return misfitOf(document, patchWith(dtype), port).empty(); });
    document.edit("Add a Constant", patchWith(fitting == types.end() ? types.front() : *fitting));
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
    const Slot first = document.graph().slotOf(ids.front());
    const Operator* op = document.graph().node(first) ? document.inference().checked(first).op : nullptr;
    Value named = value;
    if (op && document.inference().checked(first).attrs.isInSchema(name)) {
        Fields params = document.graph().params();
        named = withNewParams(value, document.inference().checked(first).attrs[name],
                              *std::ranges::find(op->attributes, name, &AttributeSpec::name), params);
        if (params != document.graph().params()) patch.edits.emplace_back(Patch::SetParams{std::move(params)});
    }
    for (const std::string& id : ids) patch.append(attributePatch(document, id, name, named));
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
