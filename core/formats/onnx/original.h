#pragma once

#include "core/formats/onnx/rules.h"

// An imported operation that export would say differently, such as a Dropout, is remembered with its node and written
// back for as long as it still means that node.
namespace sw::onnx {

/// Null where export gives the operation back anyway.
Value rememberOriginal(const Operation& operation, std::span<const Fact* const> facts, const Translation& translation,
                       const TypedNode& node, int opset);

/// Gives the fact of a tensor that the model already has, by name; or else null.
using FactLookup = std::function<const Fact*(const std::string&)>;

/// With its inputs, given the names of the node's. Its outputs are only those that the node lacks.
std::optional<Operation> recallOriginal(const TypedNode& node, const std::vector<std::string>& inputs,
                                        const FactLookup& factOf, int opset);

}  // namespace sw::onnx
