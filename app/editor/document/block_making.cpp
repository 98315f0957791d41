#include "app/editor/document/block_making.h"

#include <algorithm>

#include "core/graph/edits.h"
#include "core/graph/unique_names.h"
#include "core/ops/expression.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

class BlockMaker {
public:
    BlockMaker(const Document& document, std::string name)
        : document_(document), graph_(document.graph()), name_(std::move(name)) {
        std::vector<Slot> chosen(document.selection().begin(), document.selection().end());
        std::erase_if(chosen, [&](Slot slot) { return document.inference().checked(slot).isPort(); });
        for (const Slot slot : document.shown().withOwnFolded(chosen)) {
            members_.insert(slot);
            ids_.claim(graph_.idOf(slot));
        }
        if (members_.empty())
            throw Error("Select the nodes that are to become a block. Inputs and outputs stay outside.");
    }

    Patch patch() {
        requireNoDetour();
        Patch patch;
        std::vector<Node> inner;
        std::optional<Position> corner;
        for (const Slot slot : document_.inference().topology().order) {
            if (!members_.contains(slot)) continue;
            Node& node = inner.emplace_back(*graph_.node(slot));
            node.extras.erase(groupKey);
            for (Wire& wire : node.inputs)
                if (wire.isWired() && !members_.contains(graph_.slotOf(wire.node))) wire = portFor(wire);
            if (const auto& at = graph_.position(slot); at && !corner) corner = at;
            patch.remove(node.id).place(node.id, std::nullopt);
        }
        for (const Node& node : inner) block_.apply(Patch().put(node));
        patch.append(rewiredReaders());
        if (results_.empty()) resultFor({inner.back().id});
        Node use{name_, "block", arguments_, {{"name", name_}}};
        if (const Fields given = takeParams(inner); !given.empty()) use.attrs.set("params", given);
        if (corner) patch.append(closingTheGap(*corner));
        return patch.define(name_, std::move(block_)).put(std::move(use)).place(name_, corner);
    }

private:
    /// A path that leaves them and comes back would make the use read its own result.
    void requireNoDetour() const {
        std::vector<bool> follows(graph_.slotCount());
        for (const Slot slot : document_.inference().topology().order) {
            for (const Source source : graph_.sources(slot)) {
                if (source.slot == noSlot) continue;
                if (members_.contains(slot) && follows[source.slot])
                    throw Error("Select {} too: it lies between the selected nodes.", quote(graph_.idOf(source.slot)));
                follows[slot] = follows[slot] ||
                                (!members_.contains(slot) && (follows[source.slot] || members_.contains(source.slot)));
            }
        }
    }

    Wire portFor(const Wire& outer) {
        const size_t index = std::ranges::find(arguments_, outer) - arguments_.begin();
        if (index == arguments_.size()) {
            arguments_.push_back(outer);
            ports_.push_back(ids_.fresh(index == 0 ? "x" : outer.node));
            block_.apply(Patch().put({ports_.back(), "input"}));
        }
        return {ports_[index]};
    }

    Wire resultFor(const Wire& inner) {
        const auto index = static_cast<int>(std::ranges::find(results_, inner) - results_.begin());
        if (index == std::ssize(results_)) {
            results_.push_back(inner);
            block_.apply(Patch().put({ids_.fresh("y"), "output", {inner}}));
        }
        return {name_, index};
    }

    Patch rewiredReaders() {
        Patch patch;
        for (const Slot slot : document_.inference().topology().order) {
            if (members_.contains(slot)) continue;
            Node node = *graph_.node(slot);
            for (Wire& wire : node.inputs)
                if (members_.contains(graph_.slotOf(wire.node))) wire = resultFor(wire);
            if (node.inputs != graph_.node(slot)->inputs) patch.put(std::move(node));
        }
        return patch;
    }

    /// Returns what the use gives for them.
    Fields takeParams(const std::vector<Node>& inner) {
        Fields defaults;
        Fields given;
        for (const auto& param : document_.inference().scope().params) {
            const auto isMentioned = [&](const Fields::Entry& attribute) {
                return mentionsParam(toJson(attribute.second), {param});
            };
            if (std::ranges::none_of(inner,
                                     [&](const Node& node) { return std::ranges::any_of(node.attrs, isMentioned); }))
                continue;
            defaults.append(param.first, param.second);
            given.append(param.first, param.first);
        }
        block_.apply({{Patch::SetParams{defaults}}});
        return given;
    }

    /// What stands after them all moves up to the use.
    Patch closingTheGap(Position corner) const {
        double right = corner.x;
        for (const Slot slot : members_) right = std::max(right, graph_.position(slot).value_or(corner).x);
        Patch patch;
        for (const Slot box : document_.shown().boxes()) {
            const std::optional<Position>& at = graph_.position(box);
            if (!at || members_.contains(box) || at->x <= corner.x) continue;
            if (at->x <= right) return {};
            patch.place(graph_.idOf(box), Position{at->x - right + corner.x, at->y});
        }
        return patch;
    }

    const Document& document_;
    const Graph& graph_;
    std::string name_;
    std::set<Slot> members_;
    UniqueNames ids_;
    Graph block_;
    std::vector<Wire> arguments_;
    std::vector<std::string> ports_;
    std::vector<Wire> results_;
};

}  // namespace

void makeBlock(Document& document, const std::string& name) {
    if (name.empty()) throw Error("A block needs a name.");
    if (document.model().blocks().contains(name) || freshId(document.graph(), name) != name)
        throw Error("The name {} is already in use.", quote(name));
    document.edit("Make a Block", BlockMaker(document, name).patch());
    document.select({document.graph().slotOf(name)});
}

std::string freshBlockName(const Document& document) {
    std::string name = "block";
    for (int number = 2; document.model().blocks().contains(name) || freshId(document.graph(), name) != name; ++number)
        name = "block_" + std::to_string(number);
    return name;
}

}  // namespace sw::editor
