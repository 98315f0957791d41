#pragma once

#include "core/infer/inference.h"

namespace sw {

/// An index into an outline's groups.
using GroupId = int;
/// The group that is the whole graph.
inline constexpr GroupId wholeGraph = 0;
inline constexpr GroupId noGroup = -1;

/// Among a node's extras: the path of the group that it was added to.
inline constexpr std::string_view groupKey = "group";

struct Group {
    /// Within its parent.
    std::string name;
    /// The exporter's class for it, or else what it mostly holds: "3 conv".
    std::string kind;
    std::string path;
    GroupId parent = noGroup;
    /// In the order in which data reaches them.
    std::vector<GroupId> children;
    /// Those directly in it. Some may have been removed from the graph since.
    std::vector<Slot> nodes;
    /// The first earlier group of the same structure.
    GroupId like = noGroup;
    /// Whether it is nothing but like groups in a row.
    bool isRun = false;
};

/// The nodes of one graph as a tree of groups. It is a view, which changes neither results nor exports.
class Outline {
public:
    /// With no group but the whole graph.
    Outline() : groups_(1) {}
    /// From the exporter's scopes, or else from repeated structure. A graph that can be read as it is gets none.
    Outline(const Graph& graph, const Inference& inference);

    int size() const { return static_cast<int>(groups_.size()); }
    const Group& operator[](GroupId group) const { return groups_[group]; }
    /// `noGroup` if there is none. The whole graph's path is empty.
    GroupId find(std::string_view path) const;
    GroupId groupOf(Slot slot) const { return slot < std::ssize(groupOf_) ? groupOf_[slot] : wholeGraph; }
    bool holds(GroupId outer, GroupId inner) const;
    /// At any depth.
    std::vector<Slot> nodesWithin(const Graph& graph, GroupId group) const;

    /// A node's name relative to its group.
    const std::string& nameOf(const Graph& graph, Slot slot) const;
    /// A group's name as it stands by itself: "layers.2" for "2", and "layers ×12" for a run.
    std::string titleOf(GroupId group) const;

    /// An edit does not regroup what was there, so that nothing jumps about.
    void assign(Slot slot, GroupId group);

private:
    std::vector<Group> groups_;
    /// By slot.
    std::vector<GroupId> groupOf_;
    std::vector<std::string> names_;
};

}  // namespace sw
