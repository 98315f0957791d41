#pragma once

#include <cmath>
#include <span>
#include "core/primitives/builder.h"

// Functions of widened floats that several lowerings share.
namespace sw::ops {

using prim::Ref;

template <ScalarOp Op>
Ref mapped(Ref x) {
    return prim::map(Op, {x});
}

inline Ref exponential(Ref x) {
    return mapped<ScalarOp::Exp>(x);
}
inline Ref logarithm(Ref x) {
    return mapped<ScalarOp::Log>(x);
}
inline Ref squareRoot(Ref x) {
    return mapped<ScalarOp::Sqrt>(x);
}
inline Ref hyperbolicTangent(Ref x) {
    return mapped<ScalarOp::Tanh>(x);
}
inline Ref clamped(Ref x, const prim::Operand& low, const prim::Operand& high) {
    return minimum(maximum(x, low), high);
}

/// Of integers too.
Ref magnitude(Ref x);
Ref softmaxOver(Ref x, const std::vector<int>& axes, bool inLogs = false);
/// The first or last position of the highest or lowest value along an axis, which stays with size 1. NaN counts as
/// the extreme, as in NumPy.
Ref indexOfExtreme(Ref x, int axis, Reducer extreme, bool last = false);

/// One of the `activation` operator's functions, but for prelu.
struct ActivationMode {
    std::string_view name;
    Ref (*apply)(Ref x, double alpha, double beta);
    /// Their usual values, where the function has them.
    std::optional<double> alpha;
    std::optional<double> beta;
};

std::span<const ActivationMode> activationModes();

}  // namespace sw::ops
