#pragma once

#include "compute/cpu/dense/epilogue.h"
#include "compute/cpu/dense/panels.h"
#include "compute/cpu/dense/product.h"

// Each of these gives nothing if the epilogue cannot be compiled.
namespace sw::cpu {

Tasks makeProductTasks(const plan::Plan& plan, const std::vector<Product>& products, const VectorKernels& kernels,
                       PackedWeights& packed);

std::unique_ptr<Task> makeBlockedProduct(const plan::Plan& plan, const Product& product, const VectorKernels& kernels,
                                         PackedWeights& packed);
/// Null also unless it is a 3×3 convolution that gains by it.
std::unique_ptr<Task> makeWinogradProduct(const plan::Plan& plan, const Product& product, const VectorKernels& kernels);
/// For groups of one channel each, whose sums float32 holds exactly if they are of bytes.
std::unique_ptr<Task> makeDepthwiseProduct(const plan::Plan& plan, const Product& product,
                                           const VectorKernels& kernels);

}  // namespace sw::cpu
