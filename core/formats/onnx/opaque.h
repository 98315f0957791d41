#pragma once

#include "core/formats/onnx/model.h"
#include "core/graph/node.h"

namespace sw::onnx {

/// The operation that an opaque node keeps, given the names of the tensors on its ports. Throws Error.
Operation keptOperation(const Node& node, std::vector<std::string> inputs, std::vector<std::string> outputs);

}  // namespace sw::onnx
