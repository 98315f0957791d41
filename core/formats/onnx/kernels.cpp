#include "core/formats/onnx/kernels.h"

#include <algorithm>

#include "core/formats/onnx/fragment.h"
#include "core/tensor/error.h"

namespace sw::onnx {
namespace {

constexpr DTypeSet only(DType dtype) {
    return {dtype};
}

// ONNX Runtime casts float16 by itself where it lacks the kernel.
constexpr DTypeSet floatTypes{DType::Float32, DType::Float16, DType::Float64};
constexpr DTypeSet wideTypes = floatTypes | only(DType::Int32) | only(DType::Int64);
constexpr DTypeSet byteTypes = only(DType::Int8) | only(DType::UInt8);
constexpr DTypeSet numberTypes = wideTypes | byteTypes | DTypeSet{DType::UInt32, DType::UInt64};
constexpr DTypeSet everyType = numberTypes | only(DType::Bool);

struct Kernel {
    std::string_view type;
    int since;
    DTypeSet takes;
};

/// By type, then opset. Any other operator is in opset 7, and takes every type that ours give it.
constexpr auto kernels = std::to_array<Kernel>({
    {"Add", 7, wideTypes},
    {"Add", 14, numberTypes},

    {"Celu", 12, only(DType::Float32)},
    {"Clip", 7, floatTypes},
    {"Clip", 12, numberTypes},
    {"CumSum", 11, {DType::Float32, DType::Float64, DType::Int32, DType::Int64}},
    {"CumSum", 14, wideTypes},
    {"Div", 7, wideTypes},
    {"Div", 14, numberTypes},
    {"Equal", 7, only(DType::Int32) | only(DType::Int64) | only(DType::Bool)},
    {"Equal", 11, everyType},
    {"Erf", 9, floatTypes},
    {"Expand", 8, everyType},
    {"Flatten", 7, floatTypes},
    {"Flatten", 9, everyType},
    {"Greater", 7, floatTypes},
    {"Greater", 9, numberTypes},
    {"GreaterOrEqual", 12, numberTypes},
    {"IsInf", 10, only(DType::Float32)},
    {"IsInf", 20, floatTypes},
    {"IsNaN", 9, floatTypes},
    {"Less", 7, floatTypes},
    {"Less", 9, numberTypes},
    {"LessOrEqual", 12, numberTypes},
    {"MatMul", 7, floatTypes},
    {"MatMul", 9, wideTypes},
    {"Max", 7, floatTypes},
    {"Max", 12, numberTypes},
    {"MaxPool", 7, floatTypes},
    {"MaxPool", 12, floatTypes | byteTypes},
    {"Min", 7, floatTypes},
    {"Min", 12, numberTypes},
    {"Mod", 10, numberTypes},
    {"Mul", 7, wideTypes},
    {"Mul", 14, numberTypes},
    {"Neg", 7, wideTypes | only(DType::Int8)},
    {"Pad", 7, floatTypes},
    {"Pad", 11, numberTypes},
    {"Pad", 13, everyType},
    {"Pow", 7, floatTypes},
    {"Pow", 12, wideTypes},
    {"Range", 11, {DType::Float32, DType::Float64, DType::Int32, DType::Int64}},
    {"ReduceL1", 7, wideTypes},
    {"ReduceL2", 7, wideTypes},
    {"ReduceMax", 7, wideTypes},
    {"ReduceMax", 12, numberTypes},
    {"ReduceMax", 20, everyType},
    {"ReduceMean", 7, wideTypes},
    {"ReduceMin", 7, wideTypes},
    {"ReduceMin", 12, numberTypes},
    {"ReduceMin", 20, everyType},
    {"ReduceProd", 7, wideTypes},
    {"ReduceSum", 7, wideTypes},
    {"ReduceSumSquare", 7, wideTypes},
    {"Resize", 10, floatTypes | byteTypes | only(DType::Int32)},
    {"Round", 11, floatTypes},
    {"Sign", 9, numberTypes},
    {"Sub", 7, wideTypes},
    {"Sub", 14, numberTypes},
    {"Trilu", 14, floatTypes | only(DType::Int64) | only(DType::Bool)},
    {"Upsample", 7, floatTypes | byteTypes | only(DType::Int32)},
    {"Where", 9, wideTypes | only(DType::UInt8)},
});
static_assert(std::ranges::is_sorted(kernels, {}, &Kernel::type));

std::optional<DType> fitting(DType dtype, DTypeSet takes) {
    if (takes.contains(dtype)) return dtype;
    const bool isNarrow = byteSize(dtype) <= 2;
    if (isNarrow && !isFloat(dtype) && takes.contains(DType::Int32)) return DType::Int32;
    if (!isFloat(dtype) && dtype != DType::UInt64 && takes.contains(DType::Int64)) return DType::Int64;
    if (isNarrow && takes.contains(DType::Float32)) return DType::Float32;
    return std::nullopt;
}

}  // namespace

std::optional<DType> workingType(std::string_view type, std::optional<DType> dtype, int opset) {
    const auto versions = std::ranges::equal_range(kernels, type, {}, &Kernel::type);
    if (versions.empty()) return dtype;
    if (opset < versions.front().since) throw NeedsOpset(versions.front().since);
    if (!dtype) return dtype;
    const Kernel* current = std::ranges::upper_bound(versions, opset, {}, &Kernel::since) - 1;
    if (const auto found = fitting(*dtype, current->takes)) return found;
    for (const Kernel* later = current; later != versions.end(); ++later) {
        if (fitting(*dtype, later->takes)) throw NeedsOpset(later->since);
    }
    throw Error("ONNX Runtime has no {} for {}", type, toString(*dtype));
}

}  // namespace sw::onnx
