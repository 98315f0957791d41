#pragma once

#include "core/rewrite/dialect.h"

namespace sw {

/// Runs a graph that has no inputs. A value that cannot be computed is empty.
using Evaluator = std::function<std::vector<std::optional<Tensor>>(const Graph&, const std::vector<Wire>&)>;

/// A model without errors that computes the same with fewer nodes, for any value of its named sizes and params.
Graph simplified(const Graph& model, const Dialect& dialect, const Evaluator& evaluate);

}  // namespace sw
