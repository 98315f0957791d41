#pragma once

#include "core/formats/onnx/onnx.h"

namespace sw::onnx {

/// For graphs made here. It is the first whose pooling drops a last window as ours does.
inline constexpr int usualOpset = 22;

/// Among a model's extras: the opset to export it at, whatever it was imported from.
inline constexpr std::string_view opsetKey = "opset";

/// Empty if the model asks for none. Throws Error if it asks for one that cannot be written.
std::optional<int> askedOpsetOf(const Graph& model);
/// The opset that an export begins with. Unless it was asked for, a node may raise it.
int plannedOpsetOf(const Graph& model);

/// The model with each known wired attribute written out where that opset takes it only so.
Graph fittedToOpset(const Graph& model, int opset);

/// Of the standard domain. The IR version rises to one that knows it.
void setOpset(Model& model, int version);
/// Likewise, but the IR version also falls, for the sake of runtimes as old as the opset.
void setAskedOpset(Model& model, int version);

/// Gives the model the opsets that its opaque nodes were written for. Returns what, if anything, would change its
/// meaning under another standard opset.
std::string adoptOpsets(const Graph& graph, Model& model);

}  // namespace sw::onnx
