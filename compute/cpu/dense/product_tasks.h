#pragma once

#include "compute/cpu/dense/epilogue.h"
#include "compute/cpu/dense/panels.h"
#include "compute/cpu/dense/product.h"

namespace sw::cpu {

/// To be run in order.
std::vector<std::unique_ptr<Task>> makeProductTasks(const plan::Plan& plan, const std::vector<Product>& products,
                                                    const VectorKernels& kernels, PackedWeights& packed);

std::unique_ptr<Task> makeBlockedProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue,
                                         const VectorKernels& kernels, PackedWeights& packed);
/// For groups of one channel each.
std::unique_ptr<Task> makeDepthwiseProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue,
                                           const VectorKernels& kernels);

}  // namespace sw::cpu
