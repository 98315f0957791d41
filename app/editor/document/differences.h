#pragma once

#include "core/graph/graph.h"

// Two models as one graph, with marks on the nodes in which they differ.
namespace sw::editor {

/// `Former` is a changed node as it was.
enum class Difference { None, Former, Changed, Removed, Added };

/// "added". Empty for none.
const char* wordFor(Difference difference);

/// The second model, with its blocks written out, and beside it the nodes that it has lost or changed. Those read the
/// second model's values, so a changed node and its former self differ by that change alone.
Graph graphOfDifferences(const Graph& before, const Graph& after);

Difference differenceOf(const Node& node);
/// What has changed in it, as one sentence.
std::string changesOf(const Node& node);
/// The id of its former self. Empty if it has none.
std::string formerSelfOf(const Node& node);

}  // namespace sw::editor
