#pragma once

#include <gtest/gtest.h>

#include <random>

#include "core/tensor/tensor.h"

namespace sw::test {

/// Floats are multiples of 1/8 in -8..8, so that short sums are exact. Integers cover the 8-bit types, or -100..100.
Tensor randomTensor(std::mt19937& random, DType dtype, const Dims& dims);

/// Same type and shape; integers equal, and floats within `absolute + relative * |want|`, with NaN matching NaN.
/// The tolerance for float16 is at least its own precision.
testing::AssertionResult isClose(const Tensor& got, const Tensor& want, double relative = 1e-4, double absolute = 1e-5);

}  // namespace sw::test
