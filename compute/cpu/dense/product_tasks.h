#pragma once

#include "compute/cpu/dense/epilogue.h"
#include "compute/cpu/dense/panels.h"
#include "compute/cpu/dense/product.h"

namespace sw::cpu {

/// None if the epilogue cannot be compiled.
Tasks makeProductTasks(const plan::Plan& plan, const std::vector<Product>& products, const VectorKernels& kernels,
                       PackedWeights& packed);

std::unique_ptr<Task> makeBlockedProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue,
                                         const VectorKernels& kernels, PackedWeights& packed);
/// For groups of one float32 channel each.
std::unique_ptr<Task> makeDepthwiseProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue,
                                           const VectorKernels& kernels);

}  // namespace sw::cpu
