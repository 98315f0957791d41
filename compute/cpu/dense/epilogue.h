#pragma once

#include "compute/cpu/jit/routines.h"

namespace sw::cpu {

struct Product;

/// Rows of sums, which lie in the result itself if it has their type.
struct SumBlock {
    /// Its first row and column in the epilogue's matrix.
    std::array<int64_t, 2> corner{};
    int64_t rows = 0;
    int64_t columns = 0;
    const float* sums = nullptr;
    int64_t sumPitch = 0;
    std::byte* result = nullptr;
};

/// A product's epilogue, run on each block of sums while that is in the cache.
class Epilogue {
public:
    /// Empty if it cannot be compiled.
    static std::optional<Epilogue> of(const Product& product, const VectorKernels& kernels);

    /// Its first steps, if they only bound the sums. The inner loops apply these, and `run` does the rest.
    Bounds bounds() const { return bounds_; }
    void run(const SumBlock& block, const Frame& frame) const;

private:
    Bounds bounds_;
    JitCode code_;
    /// Null if the bounds are all.
    std::unique_ptr<Routines> routines_;
    size_t sumStream_ = 0;
    int64_t pitchBytes_ = 0;
};

}  // namespace sw::cpu
