#pragma once

#include "core/formats/tflite/model.h"

// The last steps of writing a subgraph.
namespace sw::tflite {

/// Makes a ReLU on floats the fused activation of the operator before it, where nothing else reads that.
void fuseActivations(Subgraph& subgraph);

void dropUnusedTensors(Subgraph& subgraph);

}  // namespace sw::tflite
