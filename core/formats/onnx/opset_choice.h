#pragma once

#include "core/formats/onnx/onnx.h"

namespace sw::onnx {

/// Of the standard domain. The IR version rises to one that knows it.
void setOpset(Model& model, int version);

/// Gives the model the opsets that its opaque nodes were written for. Returns what, if anything, would change its
/// meaning under another standard opset.
std::string adoptOpsets(const Graph& graph, Model& model);

}  // namespace sw::onnx
