#pragma once

#include "compute/vulkan/kernels/dispatch.h"

namespace sw::vulkan {

/// A batch of rows × terms matrices times terms × columns ones: what convolutions and matrix products both are.
struct Product {
    int64_t batches = 1;
    int64_t rows = 1;
    int64_t columns = 1;
    int64_t terms = 1;
};

/// Chooses the skeleton, and adds the parameters that product.glsl declares. `operands` is the file in shaders/ that
/// finds the matrices' elements; the caller goes on to add its parameters.
Dispatch startProduct(const Product& product, std::string_view operands);

/// After all other parameters and reads. `matrix` has the axes of the epilogue, which may be empty.
void addEpilogue(Dispatch& dispatch, const plan::ScalarProgram& epilogue, const Dims& matrix);

/// Splits a long sum into passes, each of which adds to the result of the one before.
std::vector<Dispatch> inPasses(const Product& product, const Dispatch& whole);

}  // namespace sw::vulkan
