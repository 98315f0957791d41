#pragma once

#include "core/infer/place.h"

namespace sw {

struct Fix {
    std::string title;
    /// Nodes that it adds have no positions.
    Patch patch;
};

/// The edits that inference shows to mend this problem of the node, the likeliest first. Each is tried and taken back,
/// so graph and inference are as before on return, though references into them do not last.
/// A fix inside a block changes the block, and so all its uses. An echo gets the fixes of the fault that it repeats.
std::vector<Fix> fixesFor(Graph& model, Inference& inference, const Place& reporter, const Problem& reported);

/// The fault that an echo repeats, or else the problem itself.
std::pair<Place, Problem> sourceOf(const Graph& model, const Inference& inference, Place place, Problem problem);

struct AppliedFix {
    std::string node;
    std::string title;
};

/// Applies the first fix of every problem, and of those that come to light as a result.
std::vector<AppliedFix> applyFirstFixes(Graph& graph, Inference& inference);

}  // namespace sw
