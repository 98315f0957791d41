#pragma once

#include <variant>
#include <vector>

#include "core/primitives/scalar.h"
#include "core/tensor/tensor.h"

// What operators lower to. Every size is a number here, ranks have no limit, and quantization is gone.
namespace sw::prim {

// Sources.

/// Data given anew for each run.
struct Input {
    int index = 0;
};
struct Constant {
    Tensor tensor;
};
/// 0, 1, 2, ... as an int32 or int64 vector.
struct Iota {};

// Views: the same elements under other indices.

struct Reshape {};
/// Result axis i is operand axis `axes[i]`.
struct Transpose {
    std::vector<int> axes;
};
/// Index i along an axis reads `start + i * step`. A step may be negative, or 0 to broadcast.
struct Slice {
    Dims starts;
    Dims steps;
};

/// One scalar operation on operands that all have the result's dims.
struct Map {
    ScalarOp op = ScalarOp::Cast;
};

// Copies into a region.

/// The operand lies at `before` within the result, and `fill` is everywhere else.
struct Pad {
    Dims before;
    Number fill;
};
struct Concat {
    int axis = 0;
};

/// Along one axis, tap k of result cell i reads `i * stride + k * dilation - before`.
struct Taps {
    int64_t count = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;
};

/// Combines the cells under a sliding window, skipping taps that fall outside the operand.
/// A reduction is a window as long as its axis.
struct Window {
    Reducer reducer = Reducer::Sum;
    std::vector<Taps> axes;
};

/// Picks positions along an axis of the first operand by the second, an int32 vector whose values are in range.
struct Gather {
    int axis = 0;
};

/// A product takes float32 operands and gives float32, or takes int8 or uint8 ones and gives int32. These are then
/// taken from the operands' elements before they are multiplied.
struct ZeroPoints {
    int32_t data = 0;
    int32_t weights = 0;
};

/// Convolution of [N, C, spatial...], where cells outside add nothing. A third operand is a float32 bias [M].
/// Weights are [M, C / groups, taps...]. `axes` has an entry for each of the 1 to 3 spatial axes.
///
/// If `transposed`, weights are [C, M / groups, taps...] and data flows the other way: tap k of *input* cell i adds
/// to result cell `i * stride + k * dilation - before`, if there is such a cell. `before` may then be negative.
struct Conv {
    std::vector<Taps> axes;
    int64_t groups = 1;
    bool transposed = false;
    ZeroPoints zeroPoints;
};

/// [batch..., M, K] times [batch..., K, N], with equal batch dims.
struct MatMul {
    ZeroPoints zeroPoints;
    /// Only the planner sets it. The operands are then a float32 matrix, an int8 one, and a row of float32 scales for
    /// each block of so many rows of that.
    int64_t scaleBlock = 0;
    /// Whether the weights that share a scale differ by at most 15.
    bool spansFourBits = false;
};

/// A primitive whose work goes in order along the rows of a matrix, so that no loop kernel can say it.
struct Sequential {
    enum class Kind : uint8_t {
        /// The running result of `reducer` along each row.
        Scan,
        /// For each row, the int32 positions that put it in order. Equals keep their order, and NaN is the greatest.
        Sort,
        /// The first operand, with each row of the third put in, or reduced into, the row that the second names.
        /// That is an int32 vector, and a row whose position is out of range is dropped. Later rows come later.
        Scatter,
        /// Non-maximum suppression. The first operand is float32 [rows, boxes, 4] with the best boxes first, each as
        /// its two least and its two greatest coordinates. The second says which are candidates, and the third is the
        /// intersection over union past which a kept box suppresses a later one. It gives a bool for each that is kept.
        Suppress,
    };

    Kind kind = Kind::Scan;
    std::optional<Reducer> reducer;
    bool descending = false;
    /// The most boxes that a row keeps.
    int64_t limit = 0;
};

using Primitive = std::variant<Input, Constant, Iota, Reshape, Transpose, Slice, Map, Pad, Concat, Window, Gather, Conv,
                               MatMul, Sequential>;

inline bool isView(const Primitive& primitive) {
    return std::holds_alternative<Reshape>(primitive) || std::holds_alternative<Transpose>(primitive) ||
           std::holds_alternative<Slice>(primitive);
}

inline ZeroPoints zeroPointsOf(const Primitive& primitive) {
    if (const auto* conv = std::get_if<Conv>(&primitive)) return conv->zeroPoints;
    const auto* product = std::get_if<MatMul>(&primitive);
    return product ? product->zeroPoints : ZeroPoints();
}

/// An index into `Program::values`.
using ValueId = int32_t;

/// Numbers the nodes of a run in the order in which they are lowered, each use of a block apart.
using Origin = int32_t;
inline constexpr Origin noOrigin = -1;

struct Definition {
    Primitive primitive;
    std::vector<ValueId> operands;
    DType dtype = DType::Float32;
    Dims dims;
    /// The node that this was lowered from.
    Origin origin = noOrigin;
};

/// Each value is defined after its operands. The builder resolves whatever involves no elements, so an empty value
/// is always a Constant or an Input, and never an operand.
struct Program {
    std::vector<Definition> values;
    std::vector<ValueId> outputs;
};

}  // namespace sw::prim
