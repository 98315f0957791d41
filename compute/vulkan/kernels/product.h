#pragma once

#include <functional>

#include "compute/vulkan/kernels/dispatch.h"

namespace sw::vulkan {

/// A batch of rows × terms matrices times terms × columns ones: what convolutions and matrix products both are.
struct Product {
    struct Operand {
        plan::BufferId buffer = plan::noBuffer;
        DType dtype = DType::Float32;
        int32_t zeroPoint = 0;
        /// How many terms always lie side by side and aligned: 16, 4 or 1.
        int64_t run = 1;
        bool termsAdjoin = false;
    };

    int64_t batches = 1;
    int64_t rows = 1;
    int64_t columns = 1;
    int64_t terms = 1;
    Operand left;
    Operand right;
    /// Whether four columns of the right operand lie side by side and aligned.
    bool columnsAdjoin = false;

    /// The items of the batch lie side by side in the result's matrix if they are groups, else one below another.
    bool batchesAreGroups = false;
    Dims matrix;
    plan::Affine store;
    /// Not empty.
    plan::ScalarProgram epilogue;

    /// The file in shaders/ that finds the operands' elements, and what adds its parameters and macros.
    std::string_view addressing;
    std::function<void(Dispatch&)> describeOperands;
};

/// How many elements along `axis` of an operand always lie side by side and aligned, where runs start at multiples of
/// `length`: 16, 4 or 1.
int64_t runAlong(const plan::Strided& operand, size_t axis, int64_t length);

/// A kernel's epilogue, or one that only stores the sum.
plan::ScalarProgram epilogueOr(const plan::ScalarProgram& epilogue, DType operands);

/// A long sum with a small result is cut into slices, which a second dispatch adds up.
std::vector<Dispatch> dispatchesOf(const Product& product, const Target& target);

}  // namespace sw::vulkan
