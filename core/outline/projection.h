#pragma once

#include <set>
#include <unordered_map>

#include "core/outline/outline.h"

namespace sw {

/// Which part of a graph is looked at, and how closely.
struct View {
    /// The group that has been entered.
    GroupId group = wholeGraph;
    /// The groups that are unfolded in place.
    std::set<GroupId> open;
    enum class Folds : uint8_t {
        Nothing,
        /// And shape arithmetic, and quantization.
        Constants,
        /// Also whatever is computed from constants alone, as exporters leave much of.
        Computed,
    } folds = Folds::Constants;
};

/// A box that is no node: a closed group, or a value that enters or leaves the group that has been entered.
struct StandIn {
    enum class Kind : uint8_t { Group, Entry, Exit };

    Kind kind = Kind::Group;
    GroupId group = noGroup;
    /// The values at its ports. A group's main result comes first.
    std::vector<Source> inputs;
    std::vector<Source> outputs;
};

/// What is visible of a graph: boxes, each with a slot, and the wires between them. All that draws a graph reads this.
///
/// A node that serves others and has no position is *folded*: it is a row of each reader, or for a quantize and
/// dequantize pair, a mark on the wire. So folding needs no state of its own. It follows a rename, is undone with a
/// position, and is saved as the lack of one.
class Projection {
public:
    /// It gives the graph slots for its stand-ins. All three must outlive it.
    Projection(Graph& graph, const Inference& inference, const Outline& outline, View view = {});

    const Graph& graph() const { return *graph_; }
    const Inference& inference() const { return *inference_; }
    const Outline& outline() const { return *outline_; }
    const View& view() const { return view_; }
    /// Without groups there are no stand-ins.
    bool isFlat() const { return outline_->size() == 1; }
    /// Whether it is still true after these changes. A flat one always is.
    bool outlasts(const Changes& changes) const;

    /// Whether it would be folded if it had no position.
    bool canFold(Slot slot) const { return canBeRow(slot) || canBeOnWire(slot); }
    bool isFolded(Slot slot) const { return slot != noSlot && !graph_->position(slot) && canFold(slot); }
    bool isRow(Slot slot) const { return slot != noSlot && !graph_->position(slot) && canBeRow(slot); }
    /// The value before any pair that is folded into its wire.
    Source upstreamOf(Source value) const;
    /// These nodes and all that is folded into them, in file order.
    std::vector<Slot> withFolded(std::vector<Slot> nodes) const;
    /// Likewise, but without what other nodes read too.
    std::vector<Slot> withOwnFolded(std::vector<Slot> nodes) const;

    bool isBox(Slot slot) const;
    /// Nodes in file order, and then stand-ins.
    std::vector<Slot> boxes() const;
    /// Null for a node.
    const StandIn* standIn(Slot slot) const;
    /// The box that is or holds a node, or is a stand-in; `noSlot` if it lies outside the group that has been entered.
    Slot boxOf(Slot slot) const;
    /// The slot that a group has while it is closed.
    Slot slotOf(GroupId group) const;
    /// Whether a group is shown unfolded in place.
    bool isUnfolded(GroupId group) const { return group != view_.group && covers_[group] == wholeGraph; }
    /// The group that a box stands in, or `noGroup` for an entry or an exit.
    GroupId groupAround(Slot box) const;
    /// The nodes that a box stands for.
    std::vector<Slot> nodesOf(Slot box) const;
    /// What a box gives at a port, or for an exit what it takes. No slot if there is nothing.
    Source valueOf(Slot box, int port = 0) const;

    /// One value for each of a box's inputs.
    const std::vector<Source>& inputsOf(Slot box) const;
    /// The box and the port at which a value's wires begin. No slot for a row, or a node that is missing.
    Source originOf(Source value) const;
    /// The boxes that have wires from this one. Some may be listed twice.
    std::vector<Slot> readersOf(Slot box) const;
    /// The nodes' inputs, as slots and ports, that an input of a box leads to; and back.
    std::vector<Source> targetsOf(Slot box, int port) const;
    Source inputFor(Source target) const;

private:
    bool canBeRow(Slot slot) const;
    bool canBeOnWire(Slot slot) const;
    /// The closed group that hides a node; `wholeGraph` if none does, and `noGroup` if the node lies outside.
    GroupId coverOf(Slot slot) const { return covers_[outline_->groupOf(slot)]; }
    void addStandIns(Graph& graph);
    void addWire(Graph& graph, Source value, Slot reader);

    const Graph* graph_;
    const Inference* inference_;
    const Outline* outline_;
    View view_;
    /// By group.
    std::vector<GroupId> covers_;
    std::map<Slot, StandIn> standIns_;
    std::map<std::pair<Slot, int>, Slot> entries_;
    /// By box, unless the projection is flat.
    std::unordered_map<Slot, std::vector<Slot>> readers_;
};

}  // namespace sw
