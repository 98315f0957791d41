#include "app/editor/document/clipboard.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMimeData>
#include <unordered_set>

#include <algorithm>
#include "app/editor/document/rewiring.h"
#include "app/pictures/arrange_nodes.h"
#include "app/pictures/qt_text.h"
#include "core/formats/graph/graph_file.h"
#include "core/graph/edits.h"
#include "core/io/files.h"
#include "core/ops/block_library.h"
#include "core/ops/expression.h"
#include "core/outline/drawn_view.h"

namespace sw::editor {
namespace {

class CopiedNodes : public QMimeData {
public:
    explicit CopiedNodes(Graph copied) : graph(std::move(copied)) { setText(toQString(formatGraph(graph))); }

    Graph graph;
};

/// For each pasted id, one that neither the graph nor another pasted node uses.
std::unordered_map<std::string, std::string> pastedNames(const Graph& graph, const Graph& pasted) {
    std::unordered_map<std::string, std::string> names;
    std::unordered_set<std::string> given;
    const auto isUsed = [&](const std::string& id) {
        const Slot slot = graph.slotOf(id);
        return slot != noSlot && (graph.node(slot) || !graph.consumers(slot).empty());
    };
    for (const NodePtr& node : pasted.nodes()) {
        std::string name = node->id;
        for (int number = 2; isUsed(name) || given.contains(name); ++number)
            name = node->id + "_" + std::to_string(number);
        given.insert(name);
        names[node->id] = name;
    }
    return names;
}

Patch withFilesRenamed(const Graph& model, const std::function<std::string(const std::string&)>& rename) {
    return inEveryGraph(model, [&](const Graph& graph, const std::string&) {
        Patch patch;
        for (const NodePtr& original : graph.nodes()) {
            if (!original->attrs["file"].isText()) continue;
            Node node = *original;
            node.attrs.set("file", rename(node.attrs["file"].text()));
            patch.put(std::move(node));
        }
        return patch;
    });
}

/// The params that the pasted nodes mention and the graph lacks.
Patch withMissingParams(const Graph& graph, const Graph& pasted) {
    Fields params = graph.params();
    for (const auto& param : pasted.params()) {
        const auto mentionsIt = [&](const NodePtr& node) { return mentionsParam(toJson(node->attrs), {param}); };
        if (!params.find(param.first) && std::ranges::any_of(pasted.nodes(), mentionsIt))
            params.append(param.first, param.second);
    }
    return params == graph.params() ? Patch() : Patch{{Patch::SetParams{std::move(params)}}};
}

bool isNoise(const Node& node) {
    return roleOf(node) == Role::Constant && node.attrs["fill"] == "noise";
}

/// A copy of a layer with wired noise must not have the very same weights.
void reseedIfTwin(Node& node, std::set<std::string>& taken) {
    for (int64_t seed = 1; isNoise(node) && !taken.insert(toJson(node.attrs)).second; ++seed)
        node.attrs.set("seed", seed);
}

std::vector<Frame> asNewFrames(std::vector<Frame> frames, QPointF shift, const std::string& group = {}) {
    for (Frame& frame : frames) {
        frame.group = group;
        frame.index = -1;
        frame.box.translate(shift);
    }
    return frames;
}

Position topLeftOf(const Graph& graph, const std::vector<Slot>& placed, const std::vector<Frame>& frames) {
    Position least{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
    const auto take = [&](double x, double y) { least = {std::min(least.x, x), std::min(least.y, y)}; };
    for (const Slot slot : placed) take(graph.position(slot)->x, graph.position(slot)->y);
    for (const Frame& frame : frames) take(frame.box.x(), frame.box.y());
    return least;
}

}  // namespace

Graph copyOf(const Document& document, const Excerpt& excerpt) {
    const Graph& graph = document.graph();
    Patch patch;
    const Projection& shown = document.shown();
    std::vector<Slot> nodes;
    for (const Slot box : excerpt.nodes) std::ranges::copy(shown.nodesOf(box), std::back_inserter(nodes));
    for (const Slot slot : shown.withFolded(std::move(nodes))) {
        Node node = *graph.node(slot);
        node.extras.erase(groupKey);
        // A position within a closed group says nothing of where the node stands among these.
        patch.put(std::move(node)).place(graph.idOf(slot), shown.isBox(slot) ? graph.position(slot) : std::nullopt);
    }
    Graph copy(Snapshot{{}, graph.params()});
    copy.apply(patch);
    copy.apply(defineBlocks(copy, blocksUsedBy(copy.nodes(), document.model().blocks())));
    copy.apply(withFilesRenamed(copy, [&](const std::string& file) {
        return resolvePath(file, document.folder()).lexically_normal().generic_string();
    }));
    copy.apply(putFrames(copy, asNewFrames(excerpt.frames, {})));
    return copy;
}

void putOnClipboard(Graph graph) {
    QGuiApplication::clipboard()->setMimeData(new CopiedNodes(std::move(graph)));
}

Graph graphOnClipboard(const Document& document) {
    const QClipboard& clipboard = *QGuiApplication::clipboard();
    const auto* own = dynamic_cast<const CopiedNodes*>(clipboard.mimeData());
    return own ? own->graph : parseGraph(clipboard.text().toStdString(), document.folder());
}

void paste(Document& document, Graph copied, Position corner, const QString& what) {
    DrawnModel drawn(std::move(copied), std::nullopt);
    Graph& pasted = drawn.graph;
    pasted.apply(arrangeUnplaced(*drawn.projection));
    const std::vector<Slot> placed = drawn.projection->boxes();
    const std::vector<Frame> frames = framesOf(pasted);
    if (placed.empty() && frames.empty()) return;
    const Position least = topLeftOf(pasted, placed, frames);

    const auto names = pastedNames(document.graph(), pasted);
    pasted.apply(withFilesRenamed(pasted, [&](const std::string& file) {
        return std::filesystem::path(file).is_absolute() ? pathFrom(document, file) : file;
    }));
    Blocks blocks = document.model().blocks();
    std::set<std::string> seeds;
    for (const NodePtr& node : document.graph().nodes())
        if (isNoise(*node)) seeds.insert(toJson(node->attrs));
    Patch patch = withMissingParams(document.graph(), pasted);
    for (const Slot slot : pasted.nodeSlots()) {
        Node node = *pasted.node(slot);
        node.id = names.at(node.id);
        node.extras.erase(groupKey);
        renameBypassedSources(node, [&](const std::string& id) { return names.contains(id) ? names.at(id) : id; });
        for (Wire& wire : node.inputs) {
            if (const auto renamed = names.find(wire.node); renamed != names.end())
                wire.node = renamed->second;
            else if (!document.graph().find(wire.node))
                wire = {};
        }
        bringBlocks(node, pasted.blocks(), blocks);
        reseedIfTwin(node, seeds);
        std::optional<Position> at = pasted.position(slot);
        if (at) at = {at->x - least.x + corner.x, at->y - least.y + corner.y};
        const std::string id = node.id;
        patch.put(std::move(node)).place(id, at);
    }
    patch.append(defineBlocks(document.model(), blocks));
    if (!frames.empty())
        patch.append(putFrames(document.graph(), asNewFrames(frames, {corner.x - least.x, corner.y - least.y},
                                                             document.location().group)));
    document.edit(what, std::move(patch));
    std::set<Slot> added;
    for (const Slot slot : placed) added.insert(document.graph().slotOf(names.at(pasted.idOf(slot))));
    document.select(std::move(added));
}

}  // namespace sw::editor
