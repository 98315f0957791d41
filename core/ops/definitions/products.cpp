#include "core/primitives/products.h"
#include "core/ops/catalogue.h"
#include "core/ops/layer_kit.h"
#include "core/ops/quantization.h"

namespace sw::ops {
namespace {

Shape batchSizes(const Fact& fact) {
    return {fact.shape.begin(), fact.shape.end() - std::min(fact.rank(), 2)};
}

/// A zero point is one value, or one for each row of the first matrix or each column of the second.
void checkMatrixZeroPoints(const Rule& rule) {
    requireBytes(rule);
    for (int operand = 0; const std::string_view name : {"zero_point", "weights_zero_point"}) {
        const int data = operand++;
        if (!rule.attrs.isWired(name)) continue;
        const int port = rule.portOf(name);
        if (elementCount(rule.input(port).shape) != 1)
            rule.requireRankFrom(data, 2, "a zero point for each row or column");
        if (rule.input(port).rank() < 2) {
            requireFittingGrid(rule, data, port, {data - 2});
            continue;
        }
        rule.requireRank(port, rule.input(data).rank(), "zero points, like their matrices");
        rule.requireSize({port, rule.input(port).rank() - 1 - data}, 1, "zero points that hold throughout a sum");
        for (int axis = 0; axis < rule.input(port).rank(); ++axis)
            if (rule.input(port).shape[axis] != 1)
                rule.requireSize({port, axis}, rule.input(data).shape[axis], "zero points that fit their matrices");
    }
}

std::vector<Fact> inferMatmul(const Rule& rule) {
    for (int port : {0, 1}) {
        rule.requireNumbers(port);
        rule.requireRankFrom(port, 1, "a vector or matrices");
    }
    if (sumsBytes(rule.attrs))
        checkMatrixZeroPoints(rule);
    else
        rule.requireSameType(0, 1);
    const Fact& a = rule.input(0);
    const Fact& b = rule.input(1);
    rule.requireEqualSizes({0, a.rank() - 1}, {1, std::max(b.rank() - 2, 0)}, "cannot multiply its inputs",
                           "The first's columns must equal the second's rows.");
    Shape shape = rule.broadcast(std::array{batchSizes(a), batchSizes(b)});
    if (a.rank() > 1) shape.push_back(a.shape[a.rank() - 2]);
    if (b.rank() > 1) shape.push_back(b.shape.back());
    return {makeFact(sumsBytes(rule.attrs) ? DType::Int32 : a.dtype, std::move(shape))};
}

/// By NumPy's rule for vectors, of widened operands.
Ref multiply(Ref a, Ref b, const Dims& dims) {
    return prim::matmul(a.rank() == 1 ? a.withAxis(0) : a, b.rank() == 1 ? b.withAxis(1) : b).reshape(dims);
}

std::vector<Ref> lowerMatmul(const Lowering& node) {
    if (!sumsBytes(node.attrs))
        return {multiply(node.input(0).widen(), node.input(1).widen(), node.resultDims()).cast(node.resultType())};
    const auto operand = [&](int port, std::string_view name) {
        const Ref given = node.input(port);
        const Ref matrices = given.rank() == 1 ? given.withAxis(port) : given;
        const Ref zeroPoint = zeroPointOf(node, name);
        return prim::OffsetBytes{matrices,
                                 zeroPoint.rank() < 2 ? spreadOver(zeroPoint, matrices.dims(), {port - 2}) : zeroPoint};
    };
    return {prim::matmulOfBytes(operand(0, "zero_point"), operand(1, "weights_zero_point")).reshape(node.resultDims())};
}

std::vector<Fact> inferDense(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireFloat(0);
    rule.requireSameType(0, 1);
    const bool swapsData = rule.attrs.boolean("transpose_data");
    rule.requireRankFrom(0, swapsData ? 2 : 1, "its data");
    rule.requireRank(1, 2, "its weights");
    const int depthAxis = rule.attrs.boolean("transpose_weights") ? 1 : 0;
    rule.requireEqualSizes(
        {0, data.rank() - (swapsData ? 2 : 1)}, {1, depthAxis}, "has weights that do not fit its data",
        depthAxis == 0 ? "Weights need a row for each feature." : "Transposed weights need a column for each feature.");
    Shape shape = data.shape;
    if (swapsData) shape[data.rank() - 2] = shape.back();
    shape.back() = rule.input(1).shape[1 - depthAxis];
    if (rule.isWired(2)) {
        rule.requireSameType(0, 2);
        const Shape& bias = rule.input(2).shape;
        const auto fits = [](const Size& own, const Size& result) { return own == 1 || !knownDifferent(own, result); };
        if (bias.size() > shape.size() || !std::equal(bias.rbegin(), bias.rend(), shape.rbegin(), fits)) {
            Rule::fail(Code::BiasMismatch, {2}, "has a bias, {}, that does not broadcast to its result, {}",
                       toString(bias), toString(shape));
        }
    }
    return {withShape(data, std::move(shape))};
}

std::vector<Ref> lowerDense(const Lowering& node) {
    const auto matrix = [&](int port, std::string_view transposed) {
        std::vector<int> order = allAxes(node.input(port).rank());
        if (node.attrs.boolean(transposed)) std::reverse(order.end() - 2, order.end());
        return node.input(port).widen().transpose(order);
    };
    const auto scaled = [&](Ref x, std::string_view factor) {
        return node.attrs.real(factor) == 1 ? x : x * node.attrs.real(factor);
    };
    Ref result =
        scaled(multiply(matrix(0, "transpose_data"), matrix(1, "transpose_weights"), node.resultDims()), "alpha");
    // As in BLAS, a bias that counts for nothing is not read, so a NaN in it stays out.
    if (node.isWired(2) && node.attrs.real("beta") != 0) result = result + scaled(node.input(2).widen(), "beta");
    return {activate(result, node.attrs).cast(node.resultType())};
}

WiredForm denseForm(const Rule& rule) {
    rule.requireFloat(0);
    rule.requireRankFrom(0, 1, "its data");
    const int64_t features = fixedSize(rule, {0, rule.input(0).rank() - 1}, "features");
    const int64_t units = outputsOf(rule.attrs, "units", features);
    WiredForm form{rule.input(0).dtype};
    const Wire weight = form.own(productWeight("weight", {units, features}, features));
    const Wire bias = rule.attrs.boolean("use_bias") ? form.own({"bias", {units}}) : Wire();
    form.outputs = {addLinear(form, WiredForm::input(0), weight, bias, givenAttributes(rule.attrs, {"activation"}))};
    return form;
}

void validateDense(const Rule& rule) {
    if (rule.attrs.has("units"))
        requireDefaults(rule, *findOperator("dense"), {"transpose_weights", "transpose_data", "alpha", "beta"});
}

Fields adoptDenseWeights(const NodeView& node) {
    const Fact* weights = node.isWired(1) ? &node.fact(1) : nullptr;
    return {{"units", sizeOr(weights, node.attrs.boolean("transpose_weights") ? 0 : 1, 10)},
            {"transpose_weights", Value()},
            {"use_bias", weights && !node.isWired(2) ? Value(false) : Value()}};
}

std::vector<Remedy> matmulRemedies(const NodeView& node, const Problem& problem) {
    if (problem.code != Code::ShapeMismatch || node.fact(1).rank() < 2) return {};
    std::vector<int> order = allAxes(node.fact(1).rank());
    std::reverse(order.end() - 2, order.end());
    return {{"Swap the last two axes of {}", {}, {{1, "transpose", {{"order", order}}}}}};
}

std::vector<Remedy> denseRemedies(const NodeView& node, const Problem& problem) {
    if (problem.code != Code::ShapeMismatch || node.attrs.has("units")) return {};
    return {settingAttribute("transpose_weights", !node.attrs.boolean("transpose_weights")),
            {"Flatten {}", {}, {{0, "flatten"}}}};
}

}  // namespace

Operator matmul() {
    return {.name = "matmul",
            .family = Family::Layer,
            .help = "The matrix product of the last two axes, with any others broadcast, as in NumPy.",
            .aliases = "dot matrix multiply bmm matmulinteger",
            .inputs = {{{"a"}, {"b"}}},
            .attributes = productZeroPoints("Taken from an 8-bit b. Wired, there may be one for each column."),
            .infer = inferMatmul,
            .lower = lowerMatmul,
            .start =
                [](const Fact* input) {
                    return Starter{
                        {}, {starterConstant(input ? input->dtype : DType::Float32, Dims(2, sizeOr(input, -1, 1)))}};
                },
            .work = [](const Rule& rule) { return rule.input(0).shape.back() * 2; },
            .remedies = matmulRemedies,
            .axes = Axes::Reshaped};
}

Operator dense() {
    using enum AttributeType;
    Operator op{
        .name = "dense",
        .family = Family::Layer,
        .help = "A fully connected layer on the last axis: alpha * data × weights + beta * bias.",
        .aliases = "linear gemm fully connected projection",
        .inputs = {{{"data"}, {"weights"}, {"bias", true}}},
        .attributes = {outputsAttribute("units",
                                        "Makes it own its weights, for this many outputs. same keeps the input's."),
                       useBiasAttribute(),
                       activationAttribute(),
                       {"transpose_weights", Bool, "Weights are outputs × features, not features × outputs.", false},
                       {"transpose_data", Bool, "Swaps the data's last two axes first.", false},
                       {"alpha", Real, "Multiplies the product.", 1},
                       {"beta", Real, "Multiplies the bias.", 1}},
        .conditions = {{{"transpose_weights", "transpose_data", "alpha", "beta"}, "units", {Value()}}},
        .validate = validateDense,
        .infer = inferDense,
        .lower = lowerDense,
        .caption =
            [](const Attributes& attrs) {
                const std::string words =
                    (attrs["units"].isNumber() ? fmt::format(" {} units", attrs.integer("units")) : "") +
                    activationCaption(attrs);
                return words.empty() ? words : words.substr(1);
            },
        .start = [](const Fact*) { return Starter{{{"units", 10}}}; },
        .work =
            [](const Rule& rule) { return rule.input(1).shape[rule.attrs.boolean("transpose_weights") ? 1 : 0] * 2; },
        .remedies = denseRemedies};
    return withLayer(std::move(op), {"units", {"use_bias"}, {{{"data"}}}, denseForm, adoptDenseWeights});
}

}  // namespace sw::ops
