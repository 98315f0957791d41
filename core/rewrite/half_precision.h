#pragma once

#include <set>

#include "core/rewrite/dialect.h"

namespace sw {

struct Halved {
    Graph model;
    int64_t nodeCount = 0;
    /// Those that compute on float32 data, and still do.
    int64_t keptCount = 0;
    /// The constants with a number that float16 cannot hold. They have the nearest that it can.
    std::vector<std::string> clamped;
};

/// A model without errors that has float16 in place of float32. Its inputs and outputs, and those of its blocks, keep
/// their types. So do arithmetic on sizes, quantization, and the nodes of the main graph that are `excepted`.
Halved inHalfPrecision(const Graph& model, const std::set<std::string>& excepted, const Dialect& dialect);

}  // namespace sw
