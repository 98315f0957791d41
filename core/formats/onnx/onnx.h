#pragma once

#include "core/formats/onnx/model.h"
#include "core/graph/graph.h"

// Whole models to graphs and back. Failures are thrown as an Error that names the node or tensor.
namespace sw::onnx {

/// With a node for each of the model's, opaque where we cannot run it. What else ONNX says of a node or of the model
/// stays under the key "onnx" of their extras.
Graph importModel(const Model& model);

/// Replaces those of a graph file's opaque nodes that can be run today. Their ids, wires and places stay.
void importOpaqueNodesAgain(Graph& graph);

/// Of a graph without errors.
Model exportModel(const Graph& graph);

}  // namespace sw::onnx
