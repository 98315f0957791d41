#include "core/ops/quantization.h"

#include "core/ops/functions.h"

namespace sw::ops {

void requireFittingGrid(const Rule& rule, int dataPort, int port, const Granularity& granularity) {
    const Fact& grid = rule.input(port);
    const Fact& data = rule.input(dataPort);
    if (elementCount(grid.shape) == 1 && (grid.rank() < 2 || granularity.block == 0)) return;
    if (granularity.axis < -data.rank() || granularity.axis >= data.rank()) rule.axis("axis", data.rank());
    const int axis = static_cast<int>((granularity.axis + data.rank()) % data.rank());
    if (granularity.block == 0) {
        rule.requireRank(port, 1, "values along an axis");
        rule.requireEqualSizes({dataPort, axis}, {port, 0}, "has quantization that does not fit its axis",
                               "It needs one value, or one for each position.");
        return;
    }
    rule.requireRank(port, data.rank(), "values for blocks, like its data");
    for (int k = 0; k < data.rank(); ++k) {
        if (k == axis)
            rule.requireSize({port, k}, ceilDiv(data.shape[k], granularity.block),
                             fmt::format("blocks of {}", granularity.block));
        else
            rule.requireEqualSizes({dataPort, k}, {port, k}, "has quantization that does not fit its data",
                                   "Only the axis of the blocks may differ.");
    }
}

Ref spreadOver(Ref parameter, const Dims& data, const Granularity& granularity) {
    if (parameter.count() == 1) return parameter.reshape({});
    const int rank = static_cast<int>(data.size());
    const int axis = static_cast<int>((granularity.axis + rank) % rank);
    if (granularity.block == 0) return parameter.alongAxis(axis, rank);
    const int64_t block = std::min(granularity.block, data[axis]);
    Dims repeated = parameter.dims();
    repeated.insert(repeated.begin() + axis + 1, block);
    Dims whole = parameter.dims();
    whole[axis] *= block;
    return parameter.withAxis(axis + 1).broadcastTo(repeated).reshape(whole).narrow(axis, 0, data[axis]);
}

Ref quantized(Ref real, Ref scale, Ref zeroPoint, DType stored, ScalarOp rounding) {
    const Ref steps = real / scale;
    if (isFloat(stored)) return (steps + zeroPoint.cast(steps.dtype())).cast(stored);
    // The zero point is added to integers, after the cast has turned NaN into 0. Far values are cut so as not to wrap.
    const int64_t far = int64_t{2} << traitsOf(stored).bits;
    const Ref shifted = clamped(prim::map(rounding, {steps}), -far, far).cast(DType::Int32) + zeroPoint;
    return clamped(shifted, lowestInteger(stored), highestInteger(stored)).cast(stored);
}

Ref dequantized(Ref stored, Ref scale, Ref zeroPoint) {
    return (stored.widen() - zeroPoint).cast(scale.dtype()) * scale;
}

AttributeSpec roundingRuleAttribute(std::string_view help) {
    return {.name = "rounding_rule", .type = AttributeType::Choice, .help = help, .words = {"nearest_even", "tflite"}};
}

std::vector<AttributeSpec> productZeroPoints(std::string_view weightsHelp) {
    return {
        wirable(Wiring::Data,
                {"zero_point", AttributeType::Integer,
                 "Taken from 8-bit data first. With either zero point, even 0, the result is the exact int32 sums."}),
        wirable(Wiring::Data, {"weights_zero_point", AttributeType::Integer, weightsHelp})};
}

bool sumsBytes(const Attributes& attrs) {
    return attrs.has("zero_point") || attrs.has("weights_zero_point");
}

void requireBytes(const Rule& rule) {
    for (int port = 0; const std::string_view name : {"zero_point", "weights_zero_point"}) {
        const DType dtype = rule.input(port).dtype;
        rule.requireUnquantized(port);
        if (dtype != DType::Int8 && dtype != DType::UInt8)
            Rule::fail(Code::DTypeMismatch, {port}, "has a zero point, so it needs int8 or uint8, not {}",
                       toString(dtype));
        if (rule.attrs.isWired(name))
            rule.requireSameType(port, rule.portOf(name));
        else if (rule.attrs.has(name) && !toNumber(rule.attrs[name]).fits(dtype))
            Rule::failAttribute(name, "has {} for {}, which {} cannot hold", rule.attrs.integer(name), quote(name),
                                toString(dtype));
        ++port;
    }
}

Ref zeroPointOf(const Lowering& node, std::string_view name) {
    if (node.attrs.isWired(name)) return node.input(node.portOf(name)).cast(DType::Int32);
    return node.builder.scalar(DType::Int32, node.attrs.has(name) ? node.attrs.integer(name) : 0);
}

}  // namespace sw::ops
