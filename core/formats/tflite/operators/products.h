#pragma once

#include "core/formats/tflite/rules.h"

// What convolutions share with fully connected layers: weights and biases that may be quantized.
namespace sw::tflite {

/// Where a builtin has its operands.
struct ProductInputs {
    int data = 0;
    int weights = 1;
    int bias = 2;
    /// The weights' axis of output channels, and the order in which we want their axes.
    int filterAxis = 0;
    std::vector<int> order;
};

Part addProduct(OperationImport& op, std::string_view ours, const Part& data, const ProductInputs& inputs,
                Fields attrs);

/// The node's weights with their axes in that order, and its bias, or zeros; both with their scales. `filterAxis` is
/// after the move.
std::pair<Symbol, Symbol> weightsAndBiasOf(const NodeExport& node, const std::vector<int>& order, int filterAxis);

}  // namespace sw::tflite
