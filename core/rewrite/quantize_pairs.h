#pragma once

#include "core/graph/graph.h"

namespace sw {

struct QuantizePairs {
    Graph model;
    /// What changes in the results, as a sentence; empty if nothing does.
    std::string note;
};

/// For formats that know no rounding rule: each node that has one becomes an operator on floats between `dequantize`
/// and `quantize`. Empty if the model, which has no errors, has no such node.
std::optional<QuantizePairs> withQuantizePairs(const Graph& model);

}  // namespace sw
