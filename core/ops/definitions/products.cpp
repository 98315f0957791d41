#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

Shape batchSizes(const Fact& fact) {
    return {fact.shape.begin(), fact.shape.end() - std::min(fact.rank(), 2)};
}

std::vector<Fact> inferMatmul(const Rule& rule) {
    for (int port : {0, 1}) {
        rule.requireNumbers(port);
        rule.requireRankFrom(port, 1, "a vector or matrices");
    }
    rule.requireSameType(0, 1);
    const Fact& a = rule.input(0);
    const Fact& b = rule.input(1);
    rule.requireEqualSizes({0, a.rank() - 1}, {1, std::max(b.rank() - 2, 0)}, "cannot multiply its inputs",
                           "The first's columns must equal the second's rows.");
    Shape shape = Rule::broadcast(std::array{batchSizes(a), batchSizes(b)});
    if (a.rank() > 1) shape.push_back(a.shape[a.rank() - 2]);
    if (b.rank() > 1) shape.push_back(b.shape.back());
    return {withShape(a, std::move(shape))};
}

Ref withUnitAxis(Ref x, int position) {
    Dims dims = x.dims();
    dims.insert(dims.begin() + position, 1);
    return x.reshape(dims);
}

/// By NumPy's rule for vectors, of widened operands.
Ref multiply(Ref a, Ref b, const Dims& dims) {
    if (a.rank() == 1) a = withUnitAxis(a, 0);
    if (b.rank() == 1) b = withUnitAxis(b, 1);
    if (isFloat(a.dtype())) return prim::matmul(a, b).reshape(dims);
    const Ref terms = withUnitAxis(a, a.rank()) * withUnitAxis(b, b.rank() - 2);
    return terms.reduce(Reducer::Sum, {terms.rank() - 2}).reshape(dims);
}

std::vector<Ref> lowerMatmul(const Lowering& node) {
    return {multiply(node.input(0).widen(), node.input(1).widen(), node.resultDims()).cast(node.resultType())};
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
    if (node.isWired(2)) result = result + scaled(node.input(2).widen(), "beta");
    return {activate(result, node.attrs).cast(node.resultType())};
}

std::vector<Remedy> matmulRemedies(const NodeView& node, const Problem& problem) {
    if (problem.code != Code::ShapeMismatch || node.fact(1).rank() < 2) return {};
    std::vector<int> order = allAxes(node.fact(1).rank());
    std::reverse(order.end() - 2, order.end());
    return {{"Swap the last two axes of {}", {}, {{1, "transpose", {{"order", order}}}}}};
}

std::vector<Remedy> denseRemedies(const NodeView& node, const Problem& problem) {
    if (problem.code != Code::ShapeMismatch) return {};
    return {settingAttribute("transpose_weights", !node.attrs.boolean("transpose_weights")),
            {"Flatten {}", {}, {{0, "flatten"}}}};
}

}  // namespace

Operator matmul() {
    return {.name = "matmul",
            .family = Family::Layer,
            .help = "The matrix product of the last two axes, with any others broadcast, as in NumPy.",
            .aliases = "dot matrix multiply bmm attention",
            .inputs = {{{"a"}, {"b"}}},
            .infer = inferMatmul,
            .lower = lowerMatmul,
            .work = [](const Rule& rule) { return rule.input(0).shape.back() * 2; },
            .remedies = matmulRemedies};
}

Operator dense() {
    using enum AttributeType;
    return {
        .name = "dense",
        .family = Family::Layer,
        .help = "A fully connected layer on the last axis: alpha * data × weights + beta * bias.",
        .aliases = "linear gemm fully connected projection",
        .inputs = {{{"data"}, {"weights"}, {"bias", true}}},
        .attributes = {activationAttribute(),
                       {"transpose_weights", Bool, "Weights are outputs × features, not features × outputs.", false},
                       {"transpose_data", Bool, "Swaps the data's last two axes first.", false},
                       {"alpha", Real, "Multiplies the product.", 1},
                       {"beta", Real, "Multiplies the bias.", 1}},
        .infer = inferDense,
        .lower = lowerDense,
        .caption =
            [](const Attributes& attrs) { return attrs.is("activation", "none") ? "" : attrs.word("activation"); },
        .start =
            [](const Fact* input) {
                constexpr int64_t units = 16;
                return Starter{{}, layerWeights(input, {sizeOr(input, -1, units), units}, units)};
            },
        .work =
            [](const Rule& rule) { return rule.input(1).shape[rule.attrs.boolean("transpose_weights") ? 1 : 0] * 2; },
        .remedies = denseRemedies};
}

}  // namespace sw::ops
