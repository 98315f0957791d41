#pragma once

#include "core/rewrite/dialect.h"

namespace sw {

struct Reshaped {
    Graph model;
    /// How many nodes had the old sizes written into them.
    int64_t mendedCount = 0;
};

/// The model with other shapes for some inputs, by id. Reshapes, expands, resizes and constants that had the old sizes
/// written into them follow. Throws Error, which names a node, if one cannot.
Reshaped withInputShapes(const Graph& model, const std::map<std::string, Shape>& shapes, const Dialect& dialect);

}  // namespace sw
