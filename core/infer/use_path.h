#pragma once

#include "core/infer/place.h"

// The way into a use of a block by the nodes' ids, which unlike a `Place` can be saved or handed to a copy of the
// model.
namespace sw {

struct UseStep {
    std::string node;
    /// Which copy of a repeated block, or which branch.
    int use = 0;

    bool operator==(const UseStep&) const = default;
};

using UsePath = std::vector<UseStep>;

/// How many uses of a node can be entered, even while it is faulty.
int useCountOf(const CheckedNode& node);
/// What tells one of them from the others: "1", "else". Empty for the only one.
std::string nameOfUse(const CheckedNode& node, int use);

/// The block that the path ends in. Empty if it leads nowhere.
std::optional<std::string> blockAt(const Graph& model, const UsePath& path);
/// The place of a node there. Empty where a fault keeps inference from going that far.
std::optional<Place> placeAt(const Graph& model, const Inference& inference, const UsePath& path,
                             const std::string& id);
UsePath pathTo(const Graph& model, const Inference& inference, const Place& place);

/// Begins the ids that `unwrapUse` gives to nodes from outside the block.
inline constexpr std::string_view outerPrefix = "↑ ";

/// A model whose main graph is that use: its nodes under their own ids, after all that gives them their arguments. Of a
/// loop it is the first iteration. Throws Error if a node on the way is faulty.
Graph unwrapUse(Graph model, const UsePath& path);

}  // namespace sw
