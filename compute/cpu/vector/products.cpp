#include "compute/cpu/vector/products.h"

#include <array>
#include <bit>
#include <cstring>

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/vector/products.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)

#include "compute/cpu/vector/depthwise-inl.h"
#include "compute/cpu/vector/panels-inl.h"
#include "compute/cpu/vector/winograd-inl.h"
#include "compute/cpu/vector/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {

ProductKernels productKernels(bool withDotProducts) {
    return {panelVectors * lanesOf<float>,
            withDotProducts,
            std::array{multiplyPanel<false>, multiplyPanel<canHaveDotProducts>}[withDotProducts],
            convertToWords,
            interleaveWeights,
            dequantizeRows,
            packNibbles,
            dequantizeNibbles,
            std::array{filterDepthwise<false>, filterDepthwise<canHaveDotProducts>}[withDotProducts],
            transformPatches,
            transformSums};
}

}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
