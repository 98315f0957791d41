#pragma once

#include "core/formats/tflite/model.h"
#include "core/graph/graph.h"

// Whole models to graphs and back. Failures are thrown as an Error that names the node or tensor.
namespace sw::tflite {

/// The first subgraph is the main graph, and each other one a block. An operator that we cannot run is opaque.
Graph importModel(const Model& model);

/// Of a graph without errors.
Model exportModel(const Graph& graph);

}  // namespace sw::tflite
