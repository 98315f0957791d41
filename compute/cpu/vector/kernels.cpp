#include "compute/cpu/vector/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numbers>
#include <vector>

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/vector/kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)

#include "compute/cpu/vector/casts-inl.h"
#include "compute/cpu/vector/maps-inl.h"
#include "compute/cpu/vector/pack-inl.h"
#include "compute/cpu/vector/reduce-inl.h"
#include "compute/cpu/vector/write-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::cpu::HWY_NAMESPACE {
namespace {

MapFunction mapFor(ScalarOp op, DType argument, DType result) {
    if (op == ScalarOp::Reinterpret) return reinterpretFor(byteSize(result));
    return op == ScalarOp::Cast ? castFor(argument, result) : operationFor(op, argument);
}

VectorKernels kernelsOfTarget(bool withDotProducts) {
    const std::string name = HWY_TARGET == HWY_AVX3 ? "AVX512" : hwy::TargetName(HWY_TARGET);
    return {withDotProducts ? name + "_VNNI" : name,
            mapFor,
            streamingMapFor,
            reduceFor,
            packFor,
            fillRows,
            spreadRows<>,
            stream,
            finishStreaming,
            HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2,
            lanesOf<float>,
            productKernels(withDotProducts)};
}

}  // namespace
}  // namespace sw::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::cpu {

std::span<const VectorKernels> supportedKernels() {
    static const std::vector<VectorKernels> supported = [] {
        std::vector<VectorKernels> found;
        const auto offer = [&](int64_t target, VectorKernels (*kernels)(bool), bool hasDotProducts = false) {
            if (!kernels || !(hwy::SupportedTargets() & target)) return;
            if (hasDotProducts) found.push_back(kernels(true));
            if (target != HWY_STATIC_TARGET) found.push_back(kernels(false));
        };
#if HWY_ARCH_X86
        offer(HWY_AVX3, HWY_CHOOSE_AVX3(kernelsOfTarget), __builtin_cpu_supports("avx512vnni"));
        offer(HWY_AVX2, HWY_CHOOSE_AVX2(kernelsOfTarget), __builtin_cpu_supports("avxvnni"));
#endif
        offer(HWY_SSE4, HWY_CHOOSE_SSE4(kernelsOfTarget));
        offer(HWY_NEON, HWY_CHOOSE_NEON(kernelsOfTarget));
        found.push_back(HWY_STATIC_DISPATCH(kernelsOfTarget)(false));
        return found;
    }();
    return supported;
}

}  // namespace sw::cpu
#endif
