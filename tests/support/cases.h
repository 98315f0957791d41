#pragma once

#include <map>

#include "core/graph/graph.h"

namespace sw::test {

/// A line of `tests/cases`: a graph, and what an outside tool or the manual says of it.
struct GraphCase {
    std::string name;
    Graph graph;
    std::map<std::string, Tensor> inputs;
    std::map<std::string, Tensor> outputs;
    /// The whole line, for its "shapes", its "error", and the flags "may_fall_back" and "sized_by_values".
    Fields fields;
};

const std::vector<GraphCase>& graphCases();

}  // namespace sw::test
