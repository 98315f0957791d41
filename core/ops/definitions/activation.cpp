#include <numbers>

#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

Ref exponential(Ref x) {
    return prim::map(ScalarOp::Exp, {x});
}

Ref hyperbolicTangent(Ref x) {
    return prim::map(ScalarOp::Tanh, {x});
}

Ref logistic(Ref x) {
    return x.like(1) / (exponential(x * -1) + 1);
}

Ref softplus(Ref x) {
    // Where 1 + e would round e away, log(1 + e) is e.
    const Ref e = exponential(prim::map(ScalarOp::Abs, {x}) * -1);
    return maximum(x, 0) + prim::select(less(e, 1e-3), e - e * e * 0.5, prim::map(ScalarOp::Log, {e + 1}));
}

Ref hardSigmoid(Ref x, double alpha, double beta) {
    return minimum(maximum(x * alpha + beta, 0), 1);
}

Ref elu(Ref x, double alpha) {
    return prim::select(less(x, 0), (exponential(x) - 1) * alpha, x);
}

Ref geluByTanh(Ref x) {
    constexpr double rootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return x * 0.5 * (hyperbolicTangent((x * x * x * 0.044715 + x) * rootOfTwoOverPi) + 1);
}

struct ActivationMode {
    std::string_view name;
    Ref (*apply)(Ref x, double alpha, double beta);
    std::optional<double> alpha;
    std::optional<double> beta;
};

constexpr std::array<ActivationMode, 14> activationModes{{
    {"relu", [](Ref x, double, double) { return maximum(x, 0); }},
    {"leaky_relu", [](Ref x, double alpha, double) { return prim::select(less(x, 0), x * alpha, x); }, 0.01},
    {"prelu", nullptr},
    {"elu", [](Ref x, double alpha, double) { return elu(x, alpha); }, 1},
    {"selu", [](Ref x, double alpha, double beta) { return elu(x, alpha) * beta; }, 1.6732632423543772,
     1.0507009873554805},
    {"gelu",
     [](Ref x, double, double) { return x * 0.5 * (prim::map(ScalarOp::Erf, {x * (std::numbers::sqrt2 / 2)}) + 1); }},
    {"gelu_tanh", [](Ref x, double, double) { return geluByTanh(x); }},
    {"sigmoid", [](Ref x, double, double) { return logistic(x); }},
    {"hard_sigmoid", hardSigmoid, 0.2, 0.5},
    {"hard_swish", [](Ref x, double, double) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }},
    {"silu", [](Ref x, double, double) { return x * logistic(x); }},
    {"mish", [](Ref x, double, double) { return x * hyperbolicTangent(softplus(x)); }},
    {"softplus", [](Ref x, double, double) { return softplus(x); }},
    {"tanh", [](Ref x, double, double) { return hyperbolicTangent(x); }},
}};

void validateActivation(const Rule& rule) {
    const ActivationMode& mode = rowOf(activationModes, rule.attrs.word("mode"));
    if (rule.attrs.has("alpha") && !mode.alpha) rule.warnUnused("alpha", fmt::format("{} has none", mode.name));
    if (rule.attrs.has("beta") && !mode.beta) rule.warnUnused("beta", fmt::format("{} has none", mode.name));
}

std::vector<Fact> inferActivation(const Rule& rule) {
    rule.requireNumbers(0);
    if (rule.attrs.is("mode", "prelu")) {
        rule.requireUnquantized(1);
        rule.requireSameType(0, 1);
        return {withShape(rule.input(0), Rule::broadcast(std::array{rule.input(0).shape, rule.input(1).shape}))};
    }
    if (!rule.attrs.is("mode", "relu")) rule.requireFloat(0);
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerActivation(const Lowering& node) {
    const ActivationMode& mode = rowOf(activationModes, node.attrs.word("mode"));
    const Ref x = node.input(0).widen();
    const auto parameter = [&](std::string_view name, std::optional<double> usual) {
        return node.attrs.has(name) ? node.attrs.real(name) : usual.value_or(0);
    };
    const Ref result = mode.apply ? mode.apply(x, parameter("alpha", mode.alpha), parameter("beta", mode.beta))
                                  : prim::select(less(x, 0), x * node.input(1).widen(), x);
    return {result.cast(node.resultType())};
}

std::vector<Fact> inferSoftmax(const Rule& rule) {
    rule.requireFloat(0);
    rule.axis("axis", rule.input(0).rank());
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerSoftmax(const Lowering& node) {
    const Ref x = node.input(0).widen();
    std::vector<int> axes{node.axis("axis", x.rank())};
    while (node.attrs.boolean("flatten") && axes.back() + 1 < x.rank()) axes.push_back(axes.back() + 1);
    const Ref shifted = x - x.reduce(Reducer::Max, axes);
    const Ref weights = exponential(shifted);
    const Ref total = weights.reduce(Reducer::Sum, axes);
    const Ref result = node.attrs.boolean("log") ? shifted - prim::map(ScalarOp::Log, {total}) : weights / total;
    return {result.cast(node.resultType())};
}

}  // namespace

Operator activation() {
    using enum AttributeType;
    return {
        .name = "activation",
        .family = Family::Layer,
        .help = "A network's non-linear function of each element.",
        .aliases = "swish logistic nonlinearity",
        .inputs = {{{"data"}}},
        .attributes = {{.name = "mode",
                        .type = Choice,
                        .help = "The function. prelu takes its slopes from a second input.",
                        .required = true,
                        .words = namesOf(activationModes)},
                       {"alpha", Real,
                        "For leaky_relu (0.01 if left out), elu (1), selu (1.67326) and hard_sigmoid (0.2)."},
                       {"beta", Real, "The scale of selu (1.0507 if left out), and the offset of hard_sigmoid (0.5)."}},
        .inputsFor =
            [](const Attributes& attrs, int) {
                return attrs.is("mode", "prelu") ? InputList{{{"data"}, {"slope"}}} : InputList{{{"data"}}};
            },
        .validate = validateActivation,
        .infer = inferActivation,
        .lower = lowerActivation,
        .caption = modeCaption,
        .start = [](const Fact*) { return Starter{{{"mode", "relu"}}}; },
        .work = workOf(1)};
}

Operator softmax() {
    using enum AttributeType;
    return {.name = "softmax",
            .family = Family::Layer,
            .help = "Turns scores along an axis into weights that sum to 1.",
            .aliases = "log_softmax probabilities attention",
            .inputs = {{{"data"}}},
            .attributes = {{"axis", Integer, "The axis along which the weights sum to 1.", -1},
                           {"log", Bool, "Gives the logarithms of the weights.", false},
                           {"flatten", Bool, "Treats that axis and all after it as one.", false}},
            .infer = inferSoftmax,
            .lower = lowerSoftmax,
            .caption =
                [](const Attributes& attrs) {
                    return fmt::format("{}axis {}", attrs.boolean("log") ? "log, " : "", attrs.integer("axis"));
                },
            .work = workOf(5)};
}

}  // namespace sw::ops
