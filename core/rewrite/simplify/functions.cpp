#include <numbers>
#include <utility>

#include "core/ops/composition.h"
#include "core/ops/constants.h"
#include "core/rewrite/pattern.h"
#include "core/rewrite/simplify/rules.h"

// Activations and normalizations that an exporter has spelled out.
namespace sw::simplify {
namespace {

/// Builds one of the ways to write a function of x. Its number decides each choice in turn.
class Spelling {
public:
    explicit Spelling(int number) : x_(parts_.input("x_")), rest_(number) {}

    /// How many ways the choices so far come to.
    int wayCount() const { return wayCount_; }
    Graph finish(const Wire& result) {
        parts_.output("y", result);
        return parts_.finish();
    }

    Wire gelu() {
        const Wire scaled =
            choose(2) == 0 ? over(x_, number(std::numbers::sqrt2)) : times(x_, number(1 / std::numbers::sqrt2));
        return halfGated(function("unary", "erf", scaled));
    }
    Wire geluByTanh() {
        const Wire cube = choose(2) == 0 ? parts_.combine("pow", x_, number(3)) : times(times(x_, x_), x_);
        const Wire inner = plus(x_, times(cube, number(0.044715)));
        return halfGated(
            function("activation", "tanh", times(inner, number(std::numbers::sqrt2 * std::numbers::inv_sqrtpi))));
    }
    Wire hardSwish() {
        const int way = choose(3);
        if (way == 0)
            return times(x_, parts_.add("gate", "activation", {x_},
                                        {{"mode", "hard_sigmoid"}, {"alpha", 1.0 / 6}, {"beta", gateOffset()}}));
        const Wire gate = parts_.add("gate", "clip", {plus(x_, number(3))}, {{"min", 0}, {"max", 6}});
        return way == 1 ? over(times(x_, gate), number(6)) : times(x_, over(gate, number(6)));
    }
    Wire silu() { return times(x_, function("activation", "sigmoid", x_)); }
    Wire mish() { return times(x_, function("activation", "tanh", function("activation", "softplus", x_))); }
    Wire layerNorm() { return overRootMeanSquare(parts_.combine("sub", x_, mean(x_))); }
    Wire rmsNorm() { return overRootMeanSquare(x_); }

private:
    int choose(int count) {
        wayCount_ *= count;
        return std::exchange(rest_, rest_ / count) % count;
    }
    Wire number(double value) { return parts_.constant(Tensor::filled(DType::Float64, {}, value)); }
    Wire plus(const Wire& a, const Wire& b) { return parts_.combine("sum", a, b); }
    Wire times(const Wire& a, const Wire& b) { return parts_.combine("prod", a, b); }
    Wire over(const Wire& a, const Wire& b) { return parts_.combine("div", a, b); }
    Wire function(std::string_view op, const char* mode, const Wire& a) {
        return parts_.add(mode, op, {a}, {{"mode", mode}});
    }
    Wire mean(const Wire& a) { return parts_.add("mean", "reduce", {a}, {{"mode", "mean"}, {"axes", Dims{-1}}}); }
    Value gateOffset() { return choose(2) == 0 ? Value() : Value(0.5); }

    /// x * (curve + 1) / 2
    Wire halfGated(const Wire& curve) {
        const Wire gate = plus(curve, number(1));
        const Wire half = number(0.5);
        const int way = choose(3);
        return way == 0   ? times(times(x_, gate), half)
               : way == 1 ? times(times(x_, half), gate)
                          : times(x_, times(gate, half));
    }

    Wire overRootMeanSquare(const Wire& a) {
        const Wire square = choose(2) == 0 ? parts_.combine("pow", a, number(2)) : times(a, a);
        const Wire root = function("unary", "sqrt", plus(mean(square), parts_.input("epsilon")));
        const int way = choose(3);
        return way == 0 ? over(a, root)
                        : times(a, way == 1 ? function("unary", "reciprocal", root) : over(number(1), root));
    }

    Composition parts_;
    Wire x_;
    int rest_;
    int wayCount_ = 1;
};

struct KnownFunction {
    std::string_view op;
    std::string_view mode;
    Pattern pattern;
};

const std::vector<KnownFunction>& knownFunctions() {
    static const std::vector<KnownFunction> all = [] {
        std::vector<KnownFunction> functions;
        const auto add = [&](std::string_view op, std::string_view mode, Wire (Spelling::*write)()) {
            for (int number = 0, count = 1; number < count; ++number) {
                Spelling spelling(number);
                functions.push_back({op, mode, Pattern(spelling.finish((spelling.*write)()))});
                count = std::max(count, spelling.wayCount());
            }
        };
        add("activation", "gelu", &Spelling::gelu);
        add("activation", "gelu_tanh", &Spelling::geluByTanh);
        add("activation", "hard_swish", &Spelling::hardSwish);
        add("activation", "silu", &Spelling::silu);
        add("activation", "mish", &Spelling::mish);
        add("normalize", "layer", &Spelling::layerNorm);
        add("normalize", "rms", &Spelling::rmsNorm);
        return functions;
    }();
    return all;
}

/// With a scale of ones, into which the real one is folded next.
bool addNormalizationParts(const Visit& visit, const Pattern::Match& match, Node& node) {
    const std::optional<Tensor> epsilon = visit.rewriter.constant(match.inputs[1]);
    const Fact result = visit.result();
    if (!epsilon || epsilon->count() != 1 || result.rank() == 0 || !result.shape.back().isNumber()) return false;
    node.attrs.set("epsilon", elementValue(epsilon->at(0), realTypeFor(result.dtype)));
    node.inputs.push_back(
        visit.rewriter.addConstant("scale", Tensor::filled(result.dtype, {result.shape.back().number()}, 1)));
    return true;
}

}  // namespace

bool recogniseFunction(const Visit& visit) {
    if ((!visit.isPlain("prod") && !visit.isPlain("div")) || !isFloat(visit.result().dtype)) return false;
    for (const KnownFunction& function : knownFunctions()) {
        const std::optional<Pattern::Match> match = function.pattern.matchAt(visit.rewriter.at(visit.slot));
        if (!match) continue;
        Node node{.op = std::string(function.op),
                  .inputs = {visit.rewriter.wireOf(match->inputs[0])},
                  .attrs = {{"mode", function.mode}}};
        if ((match->inputs.size() == 1 || addNormalizationParts(visit, *match, node)) && visit.become(std::move(node)))
            return true;
    }
    return false;
}

}  // namespace sw::simplify
