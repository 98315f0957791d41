
#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"

namespace sw::ops {
namespace {

std::vector<Value> modesWith(std::optional<double> ActivationMode::* parameter) {
    std::vector<Value> names;
    for (const ActivationMode& mode : activationModes())
        if (mode.*parameter) names.emplace_back(mode.name);
    return names;
}

void validateActivation(const Rule& rule) {
    const ActivationMode& mode = rowOf(activationModes(), rule.attrs.word("mode"));
    if (rule.attrs.has("alpha") && !mode.alpha) rule.warnUnused("alpha", fmt::format("{} has none", mode.name));
    if (rule.attrs.has("beta") && !mode.beta) rule.warnUnused("beta", fmt::format("{} has none", mode.name));
}

std::vector<Fact> inferActivation(const Rule& rule) {
    rule.requireNumbers(0);
    if (rule.attrs.is("mode", "prelu")) {
        rule.requireUnquantized(1);
        rule.requireSameType(0, 1);
        return {withShape(rule.input(0), rule.broadcast(std::array{rule.input(0).shape, rule.input(1).shape}))};
    }
    if (!rule.attrs.is("mode", "relu")) rule.requireFloat(0);
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerActivation(const Lowering& node) {
    const ActivationMode& mode = rowOf(activationModes(), node.attrs.word("mode"));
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
    if (!node.attrs.boolean("hard")) return {softmaxOver(x, axes, node.attrs.boolean("log")).cast(node.resultType())};
    Dims merged(x.dims().begin(), x.dims().begin() + axes[0]);
    merged.push_back(elementCount(Dims(x.dims().begin() + axes.front(), x.dims().begin() + axes.back() + 1)));
    merged.push_back(x.count() / elementCount(merged));
    const Ref best = indexOfExtreme(x.reshape(merged), axes[0], Reducer::Max);
    const Ref positions = node.builder.iota(best.dtype(), merged[axes[0]]).alongAxis(axes[0], best.rank());
    return {equal(positions, best).cast(node.resultType()).reshape(x.dims())};
}

}  // namespace

Operator activation() {
    using enum AttributeType;
    return {.name = "activation",
            .family = Family::Layer,
            .help = "A network's non-linear function of each element.",
            .aliases = "swish logistic nonlinearity",
            .inputs = {{{"data"}}},
            .attributes = {{.name = "mode",
                            .type = Choice,
                            .help = "The function. prelu takes its slopes from a second input.",
                            .required = true,
                            .words = namesOf(activationModes())},
                           {"alpha", Real,
                            "For leaky_relu (0.01 if left out), selu (1.67326), hard_sigmoid (0.2), shrink's threshold "
                            "(0.5), and elu, celu, silu, thresholded_relu, affine and scaled_tanh (1)."},
                           {"beta", Real,
                            "The scale of selu (1.0507 if left out) and within scaled_tanh (1); the offset of "
                            "hard_sigmoid (0.5), shrink and affine (0)."}},
            .conditions = {{{"alpha"}, "mode", modesWith(&ActivationMode::alpha)},
                           {{"beta"}, "mode", modesWith(&ActivationMode::beta)}},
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
            .aliases = "log_softmax hardmax probabilities attention",
            .inputs = {{{"data"}}},
            .attributes = {{"axis", Integer, "The axis along which the weights sum to 1.", -1},
                           {"log", Bool, "Gives the logarithms of the weights.", false},
                           {"hard", Bool, "Gives 1 for the first highest score and 0 for the rest.", false},
                           {"flatten", Bool, "Treats that axis and all after it as one.", false}},
            .infer = inferSoftmax,
            .lower = lowerSoftmax,
            .caption =
                [](const Attributes& attrs) {
                    return fmt::format("{}axis {}",
                                       attrs.boolean("hard")  ? "hard, "
                                       : attrs.boolean("log") ? "log, "
                                                              : "",
                                       attrs.integer("axis"));
                },
            .work = workOf(5)};
}

}  // namespace sw::ops
