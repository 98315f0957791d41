#pragma once

#include "compute/cpu/jit/routines.h"

namespace sw::cpu {

struct Product;

/// Where a block's sums are added up. That is the result itself, if nothing speaks against it.
struct SumPlace {
    float* sums = nullptr;
    int64_t pitch = 0;
    std::byte* result = nullptr;
};

/// A product's epilogue, run on each block of sums while that is in the cache.
class Epilogue {
public:
    struct BlockSize {
        int64_t rows;
        int64_t columns;
        int64_t resultPitch;
    };

    /// Empty if it cannot be compiled. It may reserve scratch memory for the sums.
    static std::optional<Epilogue> of(const Product& product, BlockSize size, const VectorKernels& kernels,
                                      ScratchLayout& layout);

    /// Its first steps, if they only bound the sums. The inner loops apply these, and `run` does the rest.
    Bounds bounds() const { return bounds_; }
    /// Whether rows of sums may be filled up to whole vectors.
    bool hasSumsApart() const { return sumsAt_.has_value(); }
    SumPlace placeFor(std::byte* result, const Frame& frame) const;
    /// `corner` is the block's first row and column in the epilogue's matrix.
    void run(const SumPlace& place, std::array<int64_t, 2> corner, int64_t rows, int64_t columns,
             const Frame& frame) const;

private:
    Bounds bounds_;
    JitCode code_;
    /// Null if the bounds are all.
    std::unique_ptr<Routines> routines_;
    size_t sumStream_ = 0;
    std::optional<int64_t> sumsAt_;
    int64_t sumPitch_ = 0;
    int64_t resultPitchBytes_ = 0;
};

}  // namespace sw::cpu
