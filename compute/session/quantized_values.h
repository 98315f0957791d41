#pragma once

#include "core/graph/graph.h"

// Where a quantized model stores what its float twin computes.
namespace sw {

/// The `quantize` that stores a computed value, if that is all that reads it. One that chooses its scale as it runs
/// belongs to the layer after it, and does not count.
const Node* quantizerOf(const Graph& graph, const Wire& value);

/// The constant that a value is the `dequantize` of. Unwired if it is none.
Wire quantizedWeightOf(const Graph& graph, const Wire& value);

/// The graph with each operator that stores its result, such as QLinearConv, followed by a `dequantize` under its id
/// and a `quantize` again. Its result can then be compared with floats, and replaced by them.
Graph withRealResults(const Graph& graph);

bool hasQuantization(const Graph& graph);

/// What a quantized tensor stands for. Any other is returned as it is.
Tensor realsOf(const Tensor& tensor);
/// The inverse.
Tensor storedAs(const Tensor& reals, DType dtype, const Quantization& grid);

}  // namespace sw
