#include "compute/plan/quantized_products.h"

#include <algorithm>
#include <utility>

#include "compute/plan/fusion.h"
#include "compute/plan/rebuild.h"
#include "compute/plan/repeats.h"
#include "core/primitives/indexing.h"
#include "core/primitives/products.h"

namespace sw::plan {
namespace {

using prim::Ref;

/// Sums of so many products of bytes fit int32.
constexpr int64_t mostIntegerTerms = INT32_MAX / (255 * 255);
/// Nothing that is matched here lies deeper under views or casts.
constexpr int deepestMatch = 16;

const prim::Definition& definitionOf(Ref value) {
    return value.builder().definitionOf(value.id());
}

Ref operandOf(Ref value, size_t index = 0) {
    return {value.builder(), definitionOf(value).operands[index]};
}

bool applies(Ref value, ScalarOp op) {
    const auto* map = std::get_if<prim::Map>(&definitionOf(value).primitive);
    return map && map->op == op;
}

/// (stored - zeroPoint) * scale, all with the same dims.
struct Dequantized {
    Ref stored;
    Ref zeroPoint;
    Ref scale;
};

std::optional<Dequantized> asDequantized(Ref value, int depth = 0) {
    prim::Builder& builder = value.builder();
    if (const prim::Primitive& view = definitionOf(value).primitive; prim::isView(view)) {
        const std::optional<Dequantized> inner =
            depth < deepestMatch ? asDequantized(operandOf(value), depth + 1) : std::nullopt;
        const auto viewed = [&](Ref part) { return builder.define(view, {part}, part.dtype(), value.dims()); };
        return inner ? std::optional(Dequantized{viewed(inner->stored), viewed(inner->zeroPoint), viewed(inner->scale)})
                     : std::nullopt;
    }
    if (value.dtype() != DType::Float32 || !applies(value, ScalarOp::Mul) || !applies(operandOf(value), ScalarOp::Cast))
        return std::nullopt;
    const Ref steps = operandOf(operandOf(value));
    const bool isOffset =
        steps.dtype() == DType::Int32 && applies(steps, ScalarOp::Sub) && applies(operandOf(steps), ScalarOp::Cast);
    const Ref stored = isOffset ? operandOf(operandOf(steps)) : steps;
    if (!isInteger(stored.dtype()) || byteSize(stored.dtype()) != 1) return std::nullopt;
    return Dequantized{stored.cast(isSigned(stored.dtype()) ? DType::Int8 : DType::UInt8),
                       isOffset ? operandOf(steps, 1) : builder.filled(DType::Int32, value.dims(), 0),
                       operandOf(value, 1)};
}

/// The least and the greatest that its integers can be.
std::pair<int64_t, int64_t> boundsOf(Ref value, int depth = 0) {
    const std::pair<int64_t, int64_t> ofType(lowestInteger(value.dtype()), highestInteger(value.dtype()));
    const prim::Primitive& primitive = definitionOf(value).primitive;
    if (const auto* constant = std::get_if<prim::Constant>(&primitive); constant && value.count() == 1)
        return {constant->tensor.at(0).integer(), constant->tensor.at(0).integer()};
    const bool masks = applies(value, ScalarOp::And);
    if (depth == deepestMatch || !(masks || prim::isView(primitive) || applies(value, ScalarOp::Cast)) ||
        !isInteger(operandOf(value).dtype()))
        return ofType;
    const auto [low, high] = boundsOf(operandOf(value, masks ? 1 : 0), depth + 1);
    if (low < ofType.first || high > ofType.second || (masks && low < 0)) return ofType;
    return {masks ? 0 : low, high};
}

/// Its scale and zero point without their repeats, if they vary along no axis but this one.
std::optional<Dequantized> withGridAlong(const std::optional<Dequantized>& value, std::optional<int> axis) {
    if (!value) return std::nullopt;
    // Kernels hold a zero point in the type of its operand.
    const auto [low, high] = boundsOf(value->zeroPoint);
    if (low < lowestInteger(value->stored.dtype()) || std::cmp_greater(high, highestInteger(value->stored.dtype())))
        return std::nullopt;
    const Repeats zeroPoint(value->zeroPoint);
    const Repeats scale(value->scale);
    const auto fits = [&](const Repeats& each) {
        return each.distinct.count() == 1 ||
               (axis && each.lengths[*axis] == 1 && each.distinct.count() == value->stored.dims()[*axis]);
    };
    if (!fits(zeroPoint) || !fits(scale)) return std::nullopt;
    return Dequantized{value->stored, zeroPoint.distinct.flat(), scale.distinct.flat()};
}

std::optional<Ref> integerConv(const prim::Conv& conv, const std::vector<Ref>& operands, const Dims& dims) {
    const auto data = withGridAlong(asDequantized(operands[0]), {});
    const auto weights = withGridAlong(asDequantized(operands[1]), 0);
    if (!data || !weights || conv.transposed || operands[1].count() / dims[1] > mostIntegerTerms) return std::nullopt;
    const int rank = static_cast<int>(dims.size());
    const Ref sums = prim::convOfBytes({data->stored, data->zeroPoint.reshape({})},
                                       {weights->stored, weights->zeroPoint.alongAxis(0, rank)}, conv, dims);
    const Ref reals = sums.cast(DType::Float32) * (weights->scale * data->scale).alongAxis(1, rank);
    return operands.size() > 2 ? reals + operands[2].alongAxis(1, rank) : reals;
}

std::optional<Ref> integerMatmul(Ref a, Ref b) {
    const auto data = withGridAlong(asDequantized(a), {});
    const auto weights = withGridAlong(asDequantized(b), b.rank() - 1);
    if (!data || !weights || a.dims().back() > mostIntegerTerms) return std::nullopt;
    const Ref sums = prim::matmulOfBytes({data->stored, data->zeroPoint}, {weights->stored, weights->zeroPoint});
    return sums.cast(DType::Float32) * (weights->scale * data->scale);
}

std::optional<Ref> matmulWithScales(Ref a, Ref b, const Dims& dims) {
    const std::optional<Dequantized> weights = b.rank() == 2 ? asDequantized(b) : std::nullopt;
    if (!weights) return std::nullopt;
    const auto [low, high] = boundsOf(weights->stored);
    const auto [lowZero, highZero] = boundsOf(weights->zeroPoint);
    const Repeats scale(weights->scale);
    constexpr int64_t shortestBlock = 8;
    if (low - highZero < INT8_MIN || high - lowZero > INT8_MAX || scale.lengths[0] < shortestBlock ||
        (scale.lengths[1] > 1 && !scale.isUniformAlong(1)))
        return std::nullopt;
    const Ref steps = lowZero == 0 && highZero == 0 ? weights->stored : weights->stored.widen() - weights->zeroPoint;
    const Ref scales = scale.distinct.broadcastTo({scale.distinct.dims()[0], dims[1]});
    const Repeats zeroPoint(weights->zeroPoint);
    const bool sharesZeroPoints = zeroPoint.isUniformAlong(0) || zeroPoint.lengths[0] % scale.lengths[0] == 0;
    return a.builder().define(
        prim::MatMul{.scaleBlock = scale.lengths[0], .spansFourBits = sharesZeroPoints && high - low < 16},
        {a, steps.cast(DType::Int8), scales}, DType::Float32, dims);
}

}  // namespace

void readQuantizedOperands(prim::Program& program, Processor processor) {
    if (std::ranges::none_of(program.values, [](const prim::Definition& each) {
            return isInteger(each.dtype) && byteSize(each.dtype) == 1;
        }))
        return;
    const std::vector<bool> varies = dependsOnInput(program);
    rebuild(program, [&](const prim::Definition& definition, const std::vector<Ref>& operands) -> std::optional<Ref> {
        if (definition.dtype != DType::Float32) return std::nullopt;
        if (const auto* conv = std::get_if<prim::Conv>(&definition.primitive))
            return integerConv(*conv, operands, definition.dims);
        if (!std::holds_alternative<prim::MatMul>(definition.primitive)) return std::nullopt;
        if (const std::optional<Ref> product = integerMatmul(operands[0], operands[1])) return product;
        // Constants are folded in plain loops, which know no scales.
        return processor == Processor::Cpu && varies[definition.operands[0]]
                   ? matmulWithScales(operands[0], operands[1], definition.dims)
                   : std::nullopt;
    });
}

}  // namespace sw::plan
