#include "app/editor/document/differences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/formats/source_model.h"
#include "core/graph/edits.h"
#include "core/ops/block_library.h"
#include "core/rewrite/diff.h"

namespace sw::editor {
namespace {

/// Among a node's extras.
constexpr std::string_view diffKey = "diff";
constexpr auto differenceWords = std::to_array<const char*>({"", "before", "changed", "removed", "added"});

class DifferenceDrawer {
public:
    DifferenceDrawer(const Graph& before, const Graph& after)
        : diff_(diffModels(before, after, dialectOf(after))),
          before_(writtenOutForDiff(before, dialectOf(before))),
          known_(before_),
          both_(writtenOutForDiff(after, dialectOf(after))),
          blocks_(both_.blocks()) {}

    Graph draw() {
        for (const std::string& id : diff_.added) mark(id, Difference::Added, "was added");
        for (const std::string& id : diff_.removed) {
            if (before_.find(id))
                copies_[id] = bringOver(id, Difference::Removed);
            else if (const std::string holder = holderOf(before_, id); diff_.counterparts.contains(holder))
                mark(diff_.counterparts.at(holder), Difference::Changed, quote(id) + " was removed");
        }
        for (const auto& change : diff_.changed) {
            mark(change.after, Difference::Changed, fmt::to_string(fmt::join(change.what, "; ")));
            if (before_.find(change.before) && !before_.find(change.before)->inputs.empty() &&
                roleOf(*before_.find(change.before)) != Role::Output)
                setDetail(change.after, "before", bringOver(change.before, Difference::Former));
        }
        both_.apply(defineBlocks(both_, blocks_));
        dropFaultyFormerSelves();
        return std::move(both_);
    }

private:
    /// The branch or loop that holds a node, or else the node itself.
    static std::string holderOf(const Graph& graph, std::string path) {
        while (!graph.find(path) && path.find('/') != std::string::npos) path.erase(path.rfind('/'));
        return path;
    }

    bool passesConstantOn(const std::string& id) const {
        const Slot slot = before_.slotOf(id);
        return before_.node(slot)->op == "identity" && known_.fact({slot}) &&
               known_.dependence(slot) == Dependence::Constants;
    }

    void setDetail(const std::string& id, const char* key, const Value& value) {
        Node node = *both_.find(id);
        node.extras.set(diffKey, merged(fieldsOf(node.extras[diffKey]), {{key, value}}));
        both_.apply(Patch().put(std::move(node)));
    }

    void mark(const std::string& path, Difference difference, const std::string& what) {
        const std::string id = holderOf(both_, path);
        if (!both_.find(id)) return;
        const std::string earlier = changesOf(*both_.find(id));
        setDetail(id, "kind", wordFor(id == path ? difference : Difference::Changed));
        if (id != path || difference == Difference::Changed)
            setDetail(id, "what",
                      (earlier.empty() ? "" : earlier + "; ") + (id == path ? what : quote(path) + ": " + what));
    }

    /// With the constants that it reads. Returns its id there.
    std::string bringOver(const std::string& id, Difference difference) {
        Node node = *before_.find(id);
        for (Wire& wire : node.inputs) {
            if (!before_.find(wire.node)) continue;
            if (diff_.counterparts.contains(wire.node)) {
                wire.node = diff_.counterparts.at(wire.node);
                continue;
            }
            // Exporters pass equal weights on through such nodes.
            while (!copies_.contains(wire.node) && passesConstantOn(wire.node))
                wire = before_.find(wire.node)->inputs[0];
            if (!copies_.contains(wire.node) && before_.find(wire.node)->inputs.empty())
                copies_[wire.node] = bringOver(wire.node, Difference::None);
            wire.node = copies_.contains(wire.node) ? copies_.at(wire.node) : "";
        }
        node.id = freshId(both_, difference == Difference::Removed && !both_.find(id) ? id : id + " (before)");
        // It is no result of the second model.
        if (roleOf(node) == Role::Output) node.op = "identity";
        if (difference != Difference::None) node.extras.set(diffKey, Fields{{"kind", wordFor(difference)}});
        bringBlocks(node, before_.blocks(), blocks_);
        std::string copy = node.id;
        // In the file, and so in the outline, it follows what it reads.
        const Slot source = node.inputs.empty() ? noSlot : both_.slotOf(node.inputs[0].node);
        both_.apply({{Patch::SetNode{copy, std::make_shared<const Node>(std::move(node)),
                                     source == noSlot ? std::nullopt : std::optional(both_.orderOf(source))}}});
        return copy;
    }

    /// What they read may have changed its shape too.
    void dropFaultyFormerSelves() {
        const Inference inference(both_);
        Patch patch;
        for (const Slot slot : both_.nodeSlots())
            if (differenceOf(*both_.node(slot)) == Difference::Former && hasErrors(inference.problems(slot)))
                patch.remove(both_.idOf(slot));
        both_.apply(patch);
    }

    ModelDiff diff_;
    Graph before_;
    Inference known_;
    Graph both_;
    Blocks blocks_;
    /// The ids that the first model's removed nodes and constants have here.
    std::map<std::string, std::string> copies_;
};

}  // namespace

const char* wordFor(Difference difference) {
    return differenceWords[static_cast<size_t>(difference)];
}

Graph graphOfDifferences(const Graph& before, const Graph& after) {
    return DifferenceDrawer(before, after).draw();
}

Difference differenceOf(const Node& node) {
    const Value& kind = fieldsOf(node.extras[diffKey])["kind"];
    if (!kind.isText()) return Difference::None;
    const auto* word = std::ranges::find(differenceWords, kind.text());
    return word == differenceWords.end() ? Difference::None : static_cast<Difference>(word - differenceWords.begin());
}

std::string changesOf(const Node& node) {
    const Value& what = fieldsOf(node.extras[diffKey])["what"];
    return what.isText() ? what.text() : "";
}

std::string formerSelfOf(const Node& node) {
    const Value& id = fieldsOf(node.extras[diffKey])["before"];
    return id.isText() ? id.text() : "";
}

}  // namespace sw::editor
