#include "core/ops/tflite_arithmetic.h"

#include <bit>

#include "core/ops/common.h"
#include "core/ops/fixed_point.h"
#include "core/ops/functions.h"
#include "core/ops/quantized_form.h"
#include "core/primitives/products.h"

// Whether a ratio of scales is taken in float or in double decides the last bit of a multiplier, so each is as in
// TFLite.
namespace sw::ops {
namespace {

using fixed::Multiplier;
using fixed::rescaled;
using fixed::shiftedDown;

/// A node with quantized inputs, while it is lowered.
struct IntegerNode : Lowering {
    const Operator* op = nullptr;

    float scale(int port) const { return static_cast<float>(fact(port).quantization->scale); }
    float resultScale() const { return static_cast<float>(results[0].quantization->scale); }
    /// Without the zero point.
    Ref steps(int port) const { return input(port).widen() - realZero(port); }

    /// From steps of the result's scale. The node's activation applies.
    Ref stored(Ref resultSteps) const {
        const std::optional<Quantization>& grid = results[0].quantization;
        Ref value = resultSteps + grid->zeroPoint;
        if (attrs.isInSchema("activation")) value = activate(value, attrs, grid);
        return clamped(value, lowestInteger(resultType()), highestInteger(resultType())).cast(resultType());
    }

    /// A function of each of the input's steps, which is computed once for each of the 256.
    Ref tabulated(const std::function<Ref(Ref)>& function) const {
        const int64_t lowest = lowestInteger(fact(0).dtype);
        return stored(lookedUp(input(0).widen() - lowest,
                               [&](Ref index) { return function(index + (lowest - realZero(0).integer())); }));
    }

    static Ref lookedUp(Ref indices, const std::function<Ref(Ref)>& function) {
        prim::Builder plain;
        const Tensor table = plain.valueOf(function(plain.iota(DType::Int32, 256)));
        return indices.builder().constant(table).gather(0, indices.flat()).reshape(indices.dims());
    }

    /// The operator itself on other values, whose result has `shape` and this type.
    Ref onPlain(const Attributes& with, std::vector<std::optional<Ref>> operands, DType dtype,
                const Shape& shape) const {
        std::vector<Fact> known(operands.size());
        std::vector<const Fact*> facts(operands.size());
        for (int port = 0; port < std::ssize(operands); ++port) {
            if (!operands[port]) continue;
            const bool isSame = inputs[port] && operands[port]->id() == input(port).id() && !fact(port).quantization;
            known[port] = isSame ? fact(port) : makeFact(operands[port]->dtype(), toShape(operands[port]->dims()));
            facts[port] = &known[port];
        }
        const std::array result{makeFact(dtype, shape)};
        return op->lower({{with, facts, nullptr}, operands[0]->builder(), operands, result})[0];
    }

    Attributes attributesWith(const Fields& changes) const {
        Fields written;
        for (const AttributeSpec& spec : op->attributes)
            if (attrs.has(spec.name)) written.append(std::string(spec.name), attrs[spec.name]);
        std::vector<Problem> none;
        return {op->attributes, merged(written, changes), none};
    }
};

/// From the exact sums, without the bias.
Ref finishProduct(const IntegerNode& node, Ref sums, int channelAxis, bool isSingleInFloat) {
    if (storageOf(node, 2) == Stored::Bias)
        sums = sums + (node.input(2).count() == 1 ? node.input(2).reshape({})
                                                  : node.input(2).alongAxis(channelAxis, sums.rank()));
    const Tensor scales = node.attrs.isWired("weight_scales")
                              ? node.builder.valueOf(node.input(node.portOf("weight_scales")))
                          : node.attrs.has("weight_scales") ? toTensor(node.attrs["weight_scales"], DType::Float32)
                                                            : Tensor::filled(DType::Float32, {}, node.scale(1));
    std::vector<Multiplier> multipliers;
    for (int64_t k = 0; k < scales.count(); ++k) {
        const double step = node.scale(0) * scales.at(k).real();
        multipliers.emplace_back((isSingleInFloat && scales.count() == 1 ? static_cast<float>(step) : step) /
                                 node.resultScale());
    }
    return node.stored(rescaled(sums, multipliers, channelAxis));
}

Ref integerConv(const IntegerNode& node) {
    const Attributes exact = node.attributesWith({{"zero_point", node.realZero(0).integer()},
                                                  {"weights_zero_point", node.realZero(1).integer()},
                                                  {"activation", "none"}});
    const Ref sums = node.onPlain(exact, {node.input(0), node.input(1)}, DType::Int32, node.results[0].shape);
    return finishProduct(node, sums, channelAxis(node.attrs, sums.rank()), node.resultType() == DType::UInt8);
}

Ref integerMatmul(const IntegerNode& node) {
    const bool isTurned = node.attrs.isInSchema("transpose_weights") && node.attrs.boolean("transpose_weights");
    const auto operand = [&](int port, Ref matrices) {
        return prim::OffsetBytes{matrices.rank() == 1 ? matrices.withAxis(port) : matrices,
                                 node.builder.scalar(DType::Int32, node.realZero(port))};
    };
    const Ref sums = prim::matmulOfBytes(operand(0, node.input(0)),
                                         operand(1, isTurned ? node.input(1).transpose({1, 0}) : node.input(1)));
    return finishProduct(node, sums, sums.rank() - 1, true).reshape(node.resultDims());
}

/// Both operands are brought to one fine scale first.
Ref integerSum(const IntegerNode& node) {
    const bool squares = node.attrs.is("mode", "squared_diff");
    const int fineness = squares ? 1 << 7 : 1 << 20;
    const double common = 2 * std::max(node.scale(0), node.scale(1));
    const auto operand = [&](int port) {
        return rescaled(node.steps(port) * fineness, Multiplier(node.scale(port) / common));
    };
    const Ref sum = node.attrs.is("mode", "sum") ? operand(0) + operand(1) : operand(0) - operand(1);
    const double step = common / fineness;
    return node.stored(
        rescaled(squares ? sum * sum : sum, Multiplier((squares ? step * step : step) / node.resultScale())));
}

Ref integerProduct(const IntegerNode& node) {
    return node.stored(
        rescaled(node.steps(0) * node.steps(1), Multiplier(node.scale(0) * node.scale(1) / node.resultScale())));
}

Ref integerComparison(const IntegerNode& node) {
    const auto operand = [&](int port) { return rescaled(node.steps(port) * 256, Multiplier(node.scale(port))); };
    return node.onPlain(node.attrs, {operand(0), operand(1)}, DType::Bool, node.results[0].shape);
}

Ref atResultScale(const IntegerNode& node, Ref steps, float factor = 1) {
    return rescaled(steps, Multiplier(node.scale(0) * factor / node.resultScale()));
}

Ref integerClip(const IntegerNode& node) {
    const auto bound = [&](std::string_view name, double otherwise) {
        if (!node.attrs.isInSchema(name) || !node.attrs.has(name)) return otherwise;
        return std::clamp<double>(std::round(toNumber(node.attrs[name]).as<float>() / node.resultScale()), -512, 512);
    };
    return node.stored(clamped(atResultScale(node, node.steps(0)), bound("min", node.op->name == "clip" ? -512 : 0),
                               bound("max", 512)));
}

Ref integerLeakyRelu(const IntegerNode& node) {
    const Ref x = node.steps(0);
    const Ref negative =
        node.attrs.is("mode", "prelu")
            ? atResultScale(node, x * node.steps(1), node.scale(1))
            : atResultScale(node, x, static_cast<float>(node.attrs.has("alpha") ? node.attrs.real("alpha") : 0.01));
    return node.stored(prim::select(less(x, 0), negative, atResultScale(node, x)));
}

Ref integerAbs(const IntegerNode& node) {
    return node.stored(atResultScale(node, magnitude(node.steps(0))));
}

Ref integerRsqrt(const IntegerNode& node) {
    constexpr int spareBits = 20;
    return node.tabulated([&](Ref x) {
        const auto [mantissa, exponent] = fixed::inverseSquareRoot(x);
        Multiplier toResult(1.0 / (std::sqrt(node.scale(0)) * node.resultScale()));
        toResult.exponent -= spareBits;
        return prim::select(greater(x, 0), rescaled(rescaled(x.like(1), {mantissa, exponent + spareBits}), toResult),
                            512);
    });
}

/// TFLite computes it in 16-bit fixed point.
Ref integerHardSwish(const IntegerNode& node) {
    const auto product = [](Ref x, const Multiplier& multiplier) {
        return fixed::product(x * 65536, std::min((int64_t{multiplier.mantissa} + 32768) >> 16, int64_t{INT16_MAX}));
    };
    const auto shiftedUp = [](Ref x, int count) {
        return clamped(x * (1 << std::min(count, 15)), INT16_MIN, INT16_MAX);
    };
    const Multiplier toResult(node.scale(0) / 128 / node.resultScale());
    const Multiplier toGate(node.scale(0) / 128 / (3.0F / 32768));
    return node.tabulated([&](Ref steps) {
        const Ref x = steps * 128;
        const Ref ramp = toGate.exponent > 0 ? shiftedUp(product(shiftedUp(x, toGate.exponent - 1), toGate), 1)
                                             : shiftedDown(product(x, toGate), -toGate.exponent);
        return shiftedDown((ramp + 32768) / 2 * product(x, toResult) / 32768, -toResult.exponent);
    });
}

Ref tabulatedInFloats(const IntegerNode& node) {
    return node.tabulated([&](Ref steps) {
        const Ref real = node.onPlain(node.attrs, {steps.cast(DType::Float32) * node.scale(0)}, DType::Float32, {256});
        return clamped(mapped<ScalarOp::RoundAway>(real * (1 / node.resultScale())), -512, 512).cast(DType::Int32);
    });
}

Ref integerSoftmax(const IntegerNode& node) {
    const std::vector<int> axes{node.axis("axis", node.input(0).rank())};
    const Ref x = node.input(0).widen();
    const Ref below = x.reduce(Reducer::Max, axes) - x;
    const Multiplier toQ5(std::min<double>(std::ldexp(node.scale(0), 26), INT32_MAX));
    const auto farthest = static_cast<int64_t>(std::ldexp(31, 26 - std::max(toQ5.exponent, 0)));
    const Ref powers = IntegerNode::lookedUp(below, [&](Ref distance) {
        return prim::select(lessEqual(distance, farthest), fixed::exponential(rescaled(distance * -1, toQ5)), 0);
    });
    const Ref total = shiftedDown(powers, 12).reduce(Reducer::Sum, axes);
    if (node.attrs.boolean("log")) {
        // Whatever is farther than 16 below the highest saturates.
        const Ref logs = shiftedDown(
            maximum(rescaled(minimum(below, farthest) * -1, toQ5), -(17 << 26)) - fixed::logarithm(total), 22);
        return node.stored(prim::select(lessEqual(below, farthest), logs, -512));
    }
    const auto [mantissa, exponent] = fixed::reciprocal(total);
    return node.stored(prim::select(less(exponent, -8), x.like(0),
                                    shiftedDown(fixed::product(powers, mantissa), x.like(23) - exponent)));
}

Ref integerL2Norm(const IntegerNode& node) {
    const Ref x = node.steps(0);
    const std::vector<int> axes = node.attrs.has("axes") ? node.axes("axes", x.rank()) : std::vector{x.rank() - 1};
    const auto [mantissa, exponent] = fixed::inverseSquareRoot((x * x).reduce(Reducer::Sum, axes));
    return node.stored(node.resultType() == DType::UInt8 ? rescaled(x * 128, {mantissa, exponent})
                                                         : rescaled(x, {mantissa, exponent + 7}));
}

Ref integerTotal(const IntegerNode& node) {
    std::vector<std::optional<Ref>> operands(node.inputs.begin(), node.inputs.end());
    operands[0] = node.steps(0);
    const Ref sums =
        node.onPlain(node.attributesWith({{"mode", "sum"}}), operands, DType::Int32, node.results[0].shape);
    Multiplier multiplier(static_cast<double>(node.scale(0)) / node.resultScale());
    if (const uint64_t count = node.input(0).count() / sums.count(); node.attrs.is("mode", "mean") && count > 0) {
        const int shift = std::min({static_cast<int>(std::bit_width(count)) - 1, 32, 31 + multiplier.exponent});
        multiplier.mantissa = static_cast<int32_t>((static_cast<uint64_t>(multiplier.mantissa) << shift) / count);
        multiplier.exponent -= shift;
    }
    return node.stored(rescaled(sums, multiplier));
}

/// How many steps of the input and of the result span an axis that is resized.
std::pair<int64_t, int64_t> spansOf(const IntegerNode& node, int axis) {
    const int64_t to = node.resultDims()[axis];
    const int64_t less = node.attrs.is("coordinates", "align_corners") && to > 1 ? 1 : 0;
    return {node.input(0).dims()[axis] - less, to - less};
}

Ref forEachCell(const IntegerNode& node, int axis, const std::function<int64_t(int64_t)>& valueOf) {
    Tensor values(DType::Int32, {node.resultDims()[axis]});
    for (int64_t cell = 0; cell < values.count(); ++cell) values.set(cell, valueOf(cell));
    return node.builder.constant(values);
}

/// Of any type. Its float32 positions fall on other sides of ties than ONNX Runtime's.
Ref nearestAsTflite(const IntegerNode& node) {
    const float offset = node.attrs.is("coordinates", "half_pixel") ? 0.5F : 0.0F;
    Ref x = node.input(0);
    for (const int axis : node.axes("axes", x.rank())) {
        const auto [from, to] = spansOf(node, axis);
        const float ratio = static_cast<float>(from) / static_cast<float>(to);
        x = x.gather(axis, forEachCell(node, axis, [&](int64_t cell) {
                         const float position = (static_cast<float>(cell) + offset) * ratio;
                         return static_cast<int64_t>(
                             node.attrs.is("coordinates", "align_corners") ? std::round(position) : position);
                     }));
    }
    return x;
}

/// Positions and weights have ten bits of fraction.
Ref integerBilinear(const IntegerNode& node) {
    constexpr int64_t one = 1 << 10;
    if (node.resultType() == DType::UInt8) {
        std::vector<std::optional<Ref>> operands(node.inputs.begin(), node.inputs.end());
        operands[0] = node.input(0).cast(DType::Float32);
        return (node.onPlain(node.attrs, operands, DType::Float32, node.results[0].shape) + 0.5).cast(DType::UInt8);
    }
    Ref x = node.input(0).widen();
    for (const int axis : node.axes("axes", x.rank())) {
        const auto [from, to] = spansOf(node, axis);
        const int64_t ratio = (one * from + to / 2) / to;
        const int64_t start = node.attrs.is("coordinates", "half_pixel") ? ratio / 2 - one / 2 : 0;
        const auto position = [&](int64_t cell) { return std::max<int64_t>(cell * ratio + start, 0); };
        const Ref weight =
            forEachCell(node, axis, [&](int64_t cell) { return position(cell) % one; }).alongAxis(axis, x.rank());
        const Ref lower = forEachCell(node, axis, [&](int64_t cell) { return position(cell) / one; });
        x = x.gather(axis, lower) * (x.like(one) - weight) + x.gather(axis, lower + 1) * weight;
    }
    return shiftedDown(x, 20).cast(node.resultType());
}

Ref integerConcat(const IntegerNode& node) {
    std::vector<Ref> parts;
    for (int port = 0; port < node.inputCount(); ++port) {
        const float ratio = node.scale(port) * (1 / node.resultScale());
        const Ref steps = mapped<ScalarOp::RoundAway>(node.input(port).cast(DType::Float32) * ratio -
                                                      node.realZero(port).as<float>() * ratio);
        parts.push_back(node.fact(port).quantization == node.results[0].quantization
                            ? node.input(port)
                            : node.stored(clamped(steps, -512, 512).cast(DType::Int32)));
    }
    return prim::concat(parts, node.axis("axis", parts[0].rank()));
}

bool isPair(const NodeView& node) {
    constexpr std::array extras{"coefficients",  "negative_slope", "strides",
                                "input_factors", "output_factor",  "output_padding"};
    return node.inputCount() == 2 &&
           std::ranges::none_of(extras, [&](const char* name) { return node.attrs.has(name); });
}

bool hasIntegerBias(const NodeView& node) {
    const bool hasBias = node.isWired(2) && node.inputCount() - std::ssize(node.attrs.wired()) > 2;
    return !hasBias || (node.fact(2).dtype == DType::Int32 && node.fact(2).rank() < 2);
}

bool isPlainDense(const NodeView& node) {
    return hasIntegerBias(node) && !node.attrs.boolean("transpose_data") && node.attrs.real("alpha") == 1 &&
           node.attrs.real("beta") == 1;
}

bool hasOutputGrid(const NodeView& node, double scale, int64_t signedZeroPoint) {
    return node.attrs["output_scale"].isNumber() && std::abs(node.attrs.real("output_scale") / scale - 1) < 1e-3 &&
           node.attrs.integer("output_zero_point") == signedZeroPoint + 128 + lowestInteger(node.fact(0).dtype);
}

bool isUsualSoftmax(const NodeView& node) {
    return !node.attrs.boolean("hard") && !node.attrs.boolean("flatten") &&
           (node.attrs.boolean("log") ? hasOutputGrid(node, 1.0 / 16, 127) : hasOutputGrid(node, 1.0 / 256, -128));
}

bool isUsualResize(const NodeView& node) {
    const Attributes& attrs = node.attrs;
    const bool isAsymmetric = attrs.is("coordinates", "asymmetric");
    return (isAsymmetric || attrs.is("coordinates", "half_pixel") || attrs.is("coordinates", "align_corners")) &&
           attrs.has("sizes") && attrs.integers("axes").size() == 2 && attrs.is("aspect", "stretch") &&
           !attrs.has("output_scale") &&
           (attrs.is("mode", "nearest") ? attrs.is("rounding", isAsymmetric ? "floor" : "round_prefer_ceil")
                                        : !attrs.boolean("antialias") && !attrs.boolean("exclude_outside"));
}

struct IntegerKernel {
    std::string_view op;
    /// Any mode if there are none.
    std::vector<std::string_view> modes;
    /// Null for an operator that only picks elements, which is exact through floats too.
    Ref (*lower)(const IntegerNode&) = nullptr;
    bool (*serves)(const NodeView&) = [](const NodeView&) { return true; };
};

const std::vector<IntegerKernel>& integerKernels() {
    static const std::vector<IntegerKernel> kernels{
        {"conv", {}, integerConv, hasIntegerBias},
        {"dense", {}, integerMatmul, isPlainDense},
        {"matmul", {}, integerMatmul},
        {"eltwise", {"sum", "sub", "squared_diff"}, integerSum, isPair},
        {"eltwise", {"prod"}, integerProduct, isPair},
        {"eltwise", {"eq", "ne", "lt", "le", "gt", "ge"}, integerComparison, isPair},
        {"eltwise", {"min", "max"}},
        {"clip", {}, integerClip, [](const NodeView& node) { return node.inputCount() == 1; }},
        {"activation", {"relu"}, integerClip},
        {"activation", {"leaky_relu", "prelu"}, integerLeakyRelu},
        {"activation", {"hard_swish"}, integerHardSwish},
        {"activation", {}, tabulatedInFloats},
        {"unary", {"abs"}, integerAbs},
        {"unary", {"rsqrt"}, integerRsqrt},
        {"unary", {"exp", "log", "sqrt", "sin", "cos"}, tabulatedInFloats},
        {"softmax", {}, integerSoftmax, isUsualSoftmax},
        {"normalize", {"l2"}, integerL2Norm, [](const NodeView& node) { return hasOutputGrid(node, 1.0 / 128, 0); }},
        {"reduce", {"sum", "mean"}, integerTotal},
        {"reduce", {"min", "max", "argmin", "argmax"}},
        {"resize", {"nearest"}, nearestAsTflite, isUsualResize},
        {"resize", {"linear"}, integerBilinear, isUsualResize},
        {"concat", {}, integerConcat},
        {"select"},
        {"top_k"}};
    return kernels;
}

bool hasOnlyBytes(const NodeView& node) {
    const int operandCount =
        node.attrs.isInSchema("weight_scales") ? 2 : node.inputCount() - static_cast<int>(node.attrs.wired().size());
    for (int port = 0; port < operandCount; ++port) {
        const bool isByte =
            node.isWired(port) && (node.fact(port).dtype == DType::Int8 || node.fact(port).dtype == DType::UInt8);
        if (!isByte || storageOf(node, port) == Stored::AsItIs) return false;
    }
    return true;
}

const IntegerKernel* kernelFor(std::string_view op, const NodeView& node) {
    for (const IntegerKernel& kernel : integerKernels()) {
        if (kernel.op != op ||
            (!kernel.modes.empty() && std::ranges::count(kernel.modes, node.attrs.word("mode")) == 0))
            continue;
        const bool takesAnyType = !kernel.lower || kernel.lower == nearestAsTflite;
        return (takesAnyType || hasOnlyBytes(node)) && kernel.serves(node) ? &kernel : nullptr;
    }
    return nullptr;
}

}  // namespace

bool isExactAsTflite(std::string_view op, const NodeView& node) {
    return kernelFor(op, node) != nullptr;
}

std::optional<Ref> lowerAsTflite(const Operator& op, const Lowering& node) {
    const IntegerKernel* kernel = kernelFor(op.name, node);
    return kernel && kernel->lower ? std::optional(kernel->lower({node, &op})) : std::nullopt;
}

Ref requantizedAsTflite(const Lowering& node) {
    const IntegerNode integers{node};
    return integers.stored(
        rescaled(integers.steps(0), Multiplier(static_cast<double>(integers.scale(0)) / integers.resultScale())));
}

}  // namespace sw::ops
