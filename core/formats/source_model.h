#pragma once

#include "core/infer/inference.h"
#include "core/outline/exporter_notes.h"
#include "core/rewrite/dialect.h"

// What a graph remembers of the model that it was imported from, in words that suit any format.
namespace sw {

/// The names that a TFLite model's signatures give to an input or an output.
std::vector<std::string> aliasesOf(const Node& port);

/// The operator that the node is in that format, or in ONNX for a graph made here. Empty if it is none, or several.
std::string foreignOperatorOf(const Graph& model, const Graph& graph, const Inference& inference, Slot slot);

/// The attributes that an opaque node had there.
Fields foreignAttributesOf(const Node& node);

/// Whether it is a use of a block that stands for one operator of that format.
bool isSealed(const Node& node);

/// For the model as it is now: a later change of its opset is not seen.
Dialect dialectOf(const Graph& model);

/// Of a node that stands for a quantized operator such as QLinearConv: the scale of its result, and the zero point if
/// it has one. Empty for any other node.
std::vector<Wire> resultQuantizationOf(const Graph& model, const Node& node);

/// So that an export names the node, and with `ofValues` also its results, after its id.
void forgetForeignNames(Node& node, bool ofValues);

/// The extras for a model that is one of these followed by the other.
Fields joinedExtras(const Fields& first, const Fields& second);

/// Labels and texts: its format, opsets, producer and so on. None for a graph made here.
std::vector<std::pair<std::string, std::string>> describeSource(const Graph& model);
Fields metadataOf(const Graph& model);

/// What the graph's `labels`, or else the source's metadata, call each class; empty if there is no such list.
std::vector<std::string> classLabelsOf(const Graph& model);

}  // namespace sw
