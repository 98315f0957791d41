#include "core/ops/functions.h"

#include <numbers>

namespace sw::ops {
namespace {

Ref logistic(Ref x) {
    return x.like(1) / (exponential(x * -1) + 1);
}

Ref softplus(Ref x) {
    // Where 1 + e would round e away, log(1 + e) is e.
    const Ref e = exponential(magnitude(x) * -1);
    return maximum(x, 0) +
           prim::select(less(e, x.dtype() == DType::Float64 ? 1e-6 : 1e-3), e - e * e * 0.5, logarithm(e + 1));
}

Ref hardSigmoid(Ref x, double alpha, double beta) {
    return clamped(x * alpha + beta, 0, 1);
}

Ref elu(Ref x, double alpha) {
    return prim::select(less(x, 0), (exponential(x) - 1) * alpha, x);
}

Ref geluByTanh(Ref x) {
    constexpr double rootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return x * 0.5 * (hyperbolicTangent((x * x * x * 0.044715 + x) * rootOfTwoOverPi) + 1);
}

Ref shrink(Ref x, double threshold, double bias) {
    return prim::select(less(x, -threshold), x + bias, prim::select(greater(x, threshold), x - bias, 0));
}

constexpr auto activationTable = std::to_array<ActivationMode>({
    {"relu", [](Ref x, double, double) { return maximum(x, 0); }},
    {"leaky_relu", [](Ref x, double alpha, double) { return prim::select(less(x, 0), x * alpha, x); }, 0.01},
    {"prelu", nullptr},
    {"elu", [](Ref x, double alpha, double) { return elu(x, alpha); }, 1},
    {"selu", [](Ref x, double alpha, double beta) { return elu(x, alpha) * beta; }, 1.6732632423543772,
     1.0507009873554805},
    {"gelu",
     [](Ref x, double, double) { return x * 0.5 * (mapped<ScalarOp::Erf>(x * (std::numbers::sqrt2 / 2)) + 1); }},
    {"gelu_tanh", [](Ref x, double, double) { return geluByTanh(x); }},
    {"sigmoid", [](Ref x, double, double) { return logistic(x); }},
    {"hard_sigmoid", hardSigmoid, 0.2, 0.5},
    {"hard_swish", [](Ref x, double, double) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }},
    {"silu", [](Ref x, double alpha, double) { return x * logistic(alpha == 1 ? x : x * alpha); }, 1},
    {"mish", [](Ref x, double, double) { return x * hyperbolicTangent(softplus(x)); }},
    {"softplus", [](Ref x, double, double) { return softplus(x); }},
    {"tanh", [](Ref x, double, double) { return hyperbolicTangent(x); }},
    {"celu",
     [](Ref x, double alpha, double) { return maximum(x, 0) + minimum((exponential(x / alpha) - 1) * alpha, 0); }, 1},
    {"softsign", [](Ref x, double, double) { return x / (magnitude(x) + 1); }},
    {"thresholded_relu", [](Ref x, double alpha, double) { return prim::select(greater(x, alpha), x, 0); }, 1},
    {"shrink", shrink, 0.5, 0},
    {"affine", [](Ref x, double alpha, double beta) { return x * alpha + beta; }, 1, 0},
    {"scaled_tanh", [](Ref x, double alpha, double beta) { return hyperbolicTangent(x * beta) * alpha; }, 1, 1},
});

}  // namespace

Ref magnitude(Ref x) {
    return isFloat(x.dtype()) ? mapped<ScalarOp::Abs>(x) : isSigned(x.dtype()) ? maximum(x, x * -1) : x;
}

Ref softmaxOver(Ref x, const std::vector<int>& axes, bool inLogs) {
    const Ref shifted = x - x.reduce(Reducer::Max, axes);
    const Ref weights = exponential(shifted);
    const Ref total = weights.reduce(Reducer::Sum, axes);
    return inLogs ? shifted - logarithm(total) : weights / total;
}

Ref indexOfExtreme(Ref x, int axis, Reducer extreme, bool last) {
    const Ref isExtreme = equal(x, x.reduce(extreme, {axis})) | logicalNot(equal(x, x));
    const int64_t length = x.dims()[axis];
    const Ref index =
        x.builder().iota(length < INT32_MAX ? DType::Int32 : DType::Int64, length).alongAxis(axis, x.rank());
    if (last) return prim::select(isExtreme, index, 0).reduce(Reducer::Max, {axis});
    return prim::select(isExtreme, index, length).reduce(Reducer::Min, {axis});
}

std::span<const ActivationMode> activationModes() {
    return activationTable;
}

}  // namespace sw::ops
