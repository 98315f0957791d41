#pragma once

#include "compute/cpu/jit/routines.h"

namespace sw::cpu {

struct Product;

/// A product's epilogue, run on each block of sums where it lies in the result, while that is in the cache.
class Epilogue {
public:
    /// Empty if it cannot be compiled.
    static std::optional<Epilogue> of(const Product& product, const VectorKernels& kernels);

    /// Its first steps, if they only bound the sums. The inner loops apply these, and `run` does the rest.
    Bounds bounds() const { return bounds_; }
    /// `corner` is the block's first row and column in the epilogue's matrix.
    void run(std::array<int64_t, 2> corner, float* block, int64_t rows, int64_t columns, const Frame& frame) const;

private:
    Bounds bounds_;
    JitCode code_;
    /// Null if the bounds are all.
    std::unique_ptr<Routines> routines_;
    int64_t pitch_ = 0;
};

/// The epilogue as a kernel of its own, which changes the result in place.
plan::LoopKernel epilogueInPlace(const Product& product);

}  // namespace sw::cpu
