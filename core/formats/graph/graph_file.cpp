#include "core/formats/graph/graph_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <climits>

#include <algorithm>
#include "core/formats/graph/side_files.h"
#include "core/graph/edits.h"
#include "core/io/conversion.h"
#include "core/io/json.h"
#include "core/io/npy.h"
#include "core/ops/operator.h"
#include "core/ops/spelling.h"
#include "core/tensor/limits.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

Wire parseWire(const Value& entry, const std::string& id) {
    if (entry.isNull()) return {};
    if (entry.isText()) return {entry.text()};
    if (entry.isList() && entry.list().size() == 2) {
        const Value& source = entry.list()[0];
        const Value& port = entry.list()[1];
        if (source.isText() && port.isWhole() && port.integer() >= 0 && port.integer() <= INT_MAX) {
            return {source.text(), static_cast<int>(port.integer())};
        }
    }
    throw Error("node {} has {} among its inputs, each of which must be an id, [id, port] or null", quote(id),
                toBriefJson(entry));
}

Node parseNode(const Value& entry, size_t index) {
    if (!entry.isFields() || !entry.fields()["id"].isText() || entry.fields()["id"].text().empty()) {
        throw Error(R"(entry {} of "nodes" needs an "id" that is text and not empty: {})", index + 1,
                    toBriefJson(entry));
    }
    Node node{entry.fields()["id"].text()};
    if (!entry.fields()["op"].isText()) throw Error(R"(node {} needs an "op" that is text)", quote(node.id));
    for (const auto& [key, value] : entry.fields()) {
        if (key == "op") {
            node.op = value.text();
        } else if (key == "inputs" && !value.isNull()) {
            if (!value.isList()) throw Error(R"(the "inputs" of node {} must be a list)", quote(node.id));
            for (const Value& input : value.list()) node.inputs.push_back(parseWire(input, node.id));
        } else if (key == "attrs" && !value.isNull()) {
            if (!value.isFields()) throw Error(R"(the "attrs" of node {} must be an object)", quote(node.id));
            node.attrs = value.fields();
        } else if (key != "id" && key != "inputs" && key != "attrs") {
            node.extras.append(key, value);
        }
    }
    return node;
}

void requireKnownVersion(const Value& document) {
    const Value version = document.isFields() ? document.fields()["shapewire"] : Value();
    if (!version.isWhole() || version.integer() < 1) {
        throw Error(R"(a graph is a JSON object with its format version, "shapewire": {})", graphFormatVersion);
    }
    if (version.integer() > graphFormatVersion) {
        throw Error("it has format version {}, and this Shapewire reads up to {}. Open it with a newer one.",
                    version.integer(), graphFormatVersion);
    }
}

/// Moves the positions from `extras` into the patch. Whatever else stands there stays as written.
void takePositions(Fields& extras, Patch& patch) {
    if (!extras["editor"].isFields() || !extras["editor"].fields()["positions"].isFields()) return;
    Fields editor = extras["editor"].fields();
    Fields unread;
    for (const auto& [id, point] : editor["positions"].fields()) {
        if (point.isList() && point.list().size() == 2 && point.list()[0].isNumber() && point.list()[1].isNumber()) {
            patch.place(id, Position{point.list()[0].real(), point.list()[1].real()});
        } else {
            unread.append(id, point);
        }
    }
    editor.set("positions", unread);
    if (unread.empty()) editor.erase("positions");
    extras.set("editor", editor);
    if (editor.empty()) extras.erase("editor");
}

Value nodeValue(const Node& node) {
    Fields fields{{"id", node.id}, {"op", node.op}};
    Value::List inputs;
    for (const Wire& wire : node.inputs) {
        inputs.push_back(!wire.isWired()  ? Value()
                         : wire.port == 0 ? Value(wire.node)
                                          : Value::List{wire.node, wire.port});
    }
    if (!inputs.empty()) fields.append("inputs", std::move(inputs));
    if (!node.attrs.empty()) fields.append("attrs", node.attrs);
    for (const auto& [key, value] : node.extras) fields.append(key, value);
    return fields;
}

Fields extrasWithPositions(const Graph& graph) {
    Fields positions;
    for (Slot slot : graph.nodeSlots()) {
        if (const auto& at = graph.position(slot)) positions.append(graph.idOf(slot), std::vector{at->x, at->y});
    }
    for (Slot slot = 0; slot < graph.slotCount(); ++slot) {
        if (const auto& at = graph.position(slot);
            at && !graph.node(slot) && graph.idOf(slot).starts_with(standInPrefix))
            positions.append(graph.idOf(slot), std::vector{at->x, at->y});
    }
    Fields extras = graph.extras();
    if (positions.empty()) return extras;
    Fields editor = extras["editor"].isFields() ? extras["editor"].fields() : Fields();
    if (editor["positions"].isFields()) {
        for (const auto& [id, unread] : editor["positions"].fields()) {
            if (!graph.find(id) || !graph.position(graph.slotOf(id))) positions.append(id, unread);
        }
    }
    editor.set("positions", std::move(positions));
    extras.set("editor", std::move(editor));
    return extras;
}

/// A line for each node and each position, whether of the main graph or of a block.
std::string formatBody(const Graph& graph, Fields document, const std::string& indent) {
    const std::string inner = indent + "  ";
    std::vector<std::string> lines;
    const auto addLine = [&](std::string_view key, const std::string& text) {
        lines.push_back(inner + quote(key) + ": " + text);
    };
    if (!graph.params().empty()) document.append("params", graph.params());
    for (const auto& [key, value] : document) addLine(key, toJson(value));
    std::vector<std::string> blocks;
    for (const auto& [name, block] : graph.blocks())
        blocks.push_back(inner + "  " + quote(name) + ": " + formatBody(*block, {}, inner + "  "));
    if (!blocks.empty()) addLine("blocks", fmt::format("{{\n{}\n{}}}", fmt::join(blocks, ",\n"), inner));
    Value::List nodes;
    for (const NodePtr& node : graph.nodes()) nodes.push_back(nodeValue(*node));
    addLine("nodes", toJsonLines(nodes, 1, inner));
    for (const auto& [key, value] : extrasWithPositions(graph)) {
        const bool isTaken = (key == "params" && !graph.params().empty()) || (key == "blocks" && !blocks.empty());
        if (!isTaken) addLine(key, toJsonLines(value, key == "editor" ? 2 : 1, inner));
    }
    return fmt::format("{{\n{}\n{}}}", fmt::join(lines, ",\n"), indent);
}

/// `fields` are the keys of the main graph or of a block. `nodeCount` is of the whole file so far.
Graph parseBody(Fields fields, const fs::path& folder, int64_t& nodeCount) {
    const Value nodes = fields["nodes"];
    if (!nodes.isList()) throw Error(R"(a graph needs a list of "nodes")");
    nodeCount += std::ssize(nodes.list());
    if (nodeCount > maxNodes) throw Error("it has {} nodes, and the most is {}", nodeCount, maxNodes);
    Graph graph;
    for (size_t index = 0; index < nodes.list().size(); ++index) {
        Node node = parseNode(nodes.list()[index], index);
        if (graph.find(node.id)) throw Error("two nodes have the id {}", quote(node.id));
        attachFile(node, folder);
        graph.apply(Patch().put(std::move(node)));
    }
    Patch rest;
    fields.erase("nodes");
    if (!fieldsOf(fields["params"]).empty()) {
        rest.edits.emplace_back(Patch::SetParams{fields["params"].fields()});
        fields.erase("params");
    }
    takePositions(fields, rest);
    rest.edits.emplace_back(Patch::SetExtras{std::move(fields)});
    graph.apply(rest);
    return graph;
}

/// The first release kept any key that it did not know, so "blocks" that hold no graph are still just kept.
bool holdsBlocks(const Value& blocks) {
    return std::ranges::any_of(fieldsOf(blocks),
                               [](const auto& entry) { return fieldsOf(entry.second).find("nodes") != nullptr; });
}

Patch rebaseOwnPaths(const Graph& graph, const fs::path& from, const fs::path& to) {
    Patch patch;
    for (const NodePtr& node : graph.nodes()) {
        const std::optional<std::string> moved = rebasedPath(node->attrs["file"], from, to);
        if (!moved) continue;
        Node rebased = *node;
        rebased.attrs.set("file", *moved);
        patch.put(std::move(rebased));
    }
    if (const auto moved = graph.weights() ? rebasedPath(graph.extras()[weightsKey], from, to) : std::nullopt)
        patch.edits.emplace_back(Patch::SetExtras{merged(graph.extras(), {{std::string(weightsKey), *moved}})});
    return patch;
}

}  // namespace

Graph parseGraph(std::string_view text, const fs::path& folder) {
    const Value document = parseJson(text);
    requireKnownVersion(document);
    Fields fields = document.fields();
    fields.erase("shapewire");
    const Fields blocks = holdsBlocks(fields["blocks"]) ? fields["blocks"].fields() : Fields();
    if (!blocks.empty()) fields.erase("blocks");
    int64_t nodeCount = 0;
    Graph graph = parseBody(std::move(fields), folder, nodeCount);
    for (const auto& [name, block] : blocks) {
        try {
            if (name.empty()) throw Error("a block needs a name");
            if (holdsBlocks(fieldsOf(block)["blocks"]))
                throw Error(R"(all blocks stand in the file's own "blocks", even those that others use)");
            graph.apply(Patch().define(name, parseBody(fieldsOf(block), folder, nodeCount)));
        } catch (const Error& error) {
            throw Error("in the block {}, {}", quote(name), error.what());
        }
    }
    return graph;
}

std::string formatGraph(const Graph& graph) {
    return formatBody(graph, {{"shapewire", graphFormatVersion}}, "") + "\n";
}

Graph readGraphFile(const fs::path& path) {
    requireAtMost(path, maxGraphFileBytes, "a graph file");
    const std::string text = readFile(path);
    try {
        return parseGraph(text, path.parent_path());
    } catch (const Error& error) {
        throw fileError(path, "cannot be opened as a graph: {}", error.what());
    }
}

void writeGraphFile(const Graph& graph, const fs::path& path) {
    writeFile(path, formatGraph(graph));
}

void attachFile(Node& node, const fs::path& folder) {
    node.attachment = nullptr;
    if (roleOf(node) != Role::Constant || !node.attrs["file"].isText()) return;
    Attachment attachment;
    try {
        const Value& declared = node.attrs["dtype"];
        std::optional<DType> wanted;
        for (DType dtype : allDTypes) {
            if (declared.isText() && equalIgnoringCase(declared.text(), toString(dtype))) wanted = dtype;
        }
        const fs::path path = resolvePath(node.attrs["file"].text(), folder);
        const Tensor stored = readNpyLater(path);
        attachment.verify = contentCheck(node.attrs["file"].text(), stored, node.id);
        if (!wanted || wanted == stored.dtype()) {
            attachment.tensor = stored;
        } else if (traitsOf(*wanted).npy == stored.dtype() && stored.byteCount() >= leastDeferredBytes) {
            // This is how a type that NumPy lacks is saved.
            attachment.tensor = Tensor::deferred(*wanted, stored.dims(), [later = DeferredFile(path), wanted] {
                const InputFile file = later.open();
                return convertArray(readNpy(file), *wanted, file.path()).tensor;
            });
            attachment.verify = contentCheck(node.attrs["file"].text(), *attachment.tensor, node.id);
        } else {
            const Converted converted = convertArray(stored, *wanted, path);
            attachment.tensor = converted.tensor;
            if (!converted.overflow.empty())
                attachment.verify = [doubt = "reads a file in which " + converted.overflow] { return doubt; };
        }
    } catch (const Error& error) {
        attachment.problem = error.what();
    }
    node.attachment = std::make_shared<const Attachment>(std::move(attachment));
}

std::optional<std::string> rebasedPath(const Value& file, const fs::path& from, const fs::path& to) {
    if (!file.isText() || resolvePath(file.text()).is_absolute()) return std::nullopt;
    const auto resolved = [](const fs::path& folder) { return fs::weakly_canonical(fs::absolute(folder / ".")); };
    const fs::path moved = (resolved(from) / file.text()).lexically_normal().lexically_relative(resolved(to));
    return moved == fs::path(file.text()).lexically_normal() ? std::nullopt : std::optional(moved.generic_string());
}

Patch rebasePaths(const Graph& graph, const fs::path& from, const fs::path& to) {
    return inEveryGraph(graph, [&](const Graph& each, const std::string&) { return rebaseOwnPaths(each, from, to); });
}

}  // namespace sw
