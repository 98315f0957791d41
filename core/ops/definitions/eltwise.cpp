#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/known_values.h"

namespace sw::ops {
namespace {

struct EltwiseMode {
    enum Kind { Arithmetic, Comparison, Logic, Bits };

    std::string_view name;
    Kind kind;
    bool takesMany;
    Ref (*combine)(Ref, Ref);
};

template <ScalarOp Op>
Ref applied(Ref a, Ref b) {
    return prim::map(Op, {a, b});
}

Ref squaredDifference(Ref a, Ref b) {
    const Ref difference = a - b;
    return difference * difference;
}

constexpr std::array<EltwiseMode, 25> eltwiseModes{{
    {"sum", EltwiseMode::Arithmetic, true, applied<ScalarOp::Add>},
    {"mean", EltwiseMode::Arithmetic, true, applied<ScalarOp::Add>},
    {"sub", EltwiseMode::Arithmetic, true, applied<ScalarOp::Sub>},
    {"prod", EltwiseMode::Arithmetic, true, applied<ScalarOp::Mul>},
    {"div", EltwiseMode::Arithmetic, true, applied<ScalarOp::Div>},
    {"min", EltwiseMode::Arithmetic, true, applied<ScalarOp::Min>},
    {"max", EltwiseMode::Arithmetic, true, applied<ScalarOp::Max>},
    {"mod", EltwiseMode::Arithmetic, true, applied<ScalarOp::Mod>},
    {"pow", EltwiseMode::Arithmetic, false, applied<ScalarOp::Pow>},
    {"squared_diff", EltwiseMode::Arithmetic, false, squaredDifference},
    {"floor_mod", EltwiseMode::Arithmetic, false, applied<ScalarOp::FloorMod>},
    {"eq", EltwiseMode::Comparison, false, applied<ScalarOp::Equal>},
    {"ne", EltwiseMode::Comparison, false, [](Ref a, Ref b) { return logicalNot(equal(a, b)); }},
    {"lt", EltwiseMode::Comparison, false, applied<ScalarOp::Less>},
    {"le", EltwiseMode::Comparison, false, applied<ScalarOp::LessEqual>},
    {"gt", EltwiseMode::Comparison, false, [](Ref a, Ref b) { return greater(a, b); }},
    {"ge", EltwiseMode::Comparison, false, [](Ref a, Ref b) { return applied<ScalarOp::LessEqual>(b, a); }},
    {"logic_and", EltwiseMode::Logic, true, applied<ScalarOp::And>},
    {"logic_or", EltwiseMode::Logic, true, applied<ScalarOp::Or>},
    {"logic_xor", EltwiseMode::Logic, true, applied<ScalarOp::Xor>},
    {"bit_and", EltwiseMode::Bits, true, applied<ScalarOp::And>},
    {"bit_or", EltwiseMode::Bits, true, applied<ScalarOp::Or>},
    {"bit_xor", EltwiseMode::Bits, true, applied<ScalarOp::Xor>},
    {"shift_left", EltwiseMode::Bits, false, applied<ScalarOp::ShiftLeft>},
    {"shift_right", EltwiseMode::Bits, false, applied<ScalarOp::ShiftRight>},
}};

const EltwiseMode& eltwiseMode(const Attributes& attrs) {
    return rowOf(eltwiseModes, attrs.word("mode"));
}

/// Calls `visitor(attribute, factor)` in the order in which wired factors follow the operands.
template <typename Visitor>
void forEachFactor(const Attributes& attrs, Visitor visitor) {
    if (const Value& factors = attrs["input_factors"]; factors.isList()) {
        for (const Value& factor : factors.list()) visitor("input_factors", factor);
    }
    if (const Value& factor = attrs["output_factor"]; !factor.isNull()) visitor("output_factor", factor);
}

int operandCount(const Attributes& attrs, int inputCount) {
    forEachFactor(attrs, [&](std::string_view, const Value& factor) { inputCount -= factor.isText() ? 1 : 0; });
    return inputCount;
}

InputList eltwiseInputs(const Attributes& attrs, int written) {
    const bool takesMany = !attrs.has("mode") || eltwiseMode(attrs).takesMany;
    const int operands = takesMany ? std::max(2, operandCount(attrs, written)) : 2;
    InputList inputs;
    for (int k = 0; k < operands; ++k) {
        inputs.ports.push_back({k < 26 ? std::string(1, static_cast<char>('a' + k)) : std::to_string(k + 1)});
    }
    int factors = 0;
    forEachFactor(attrs, [&](std::string_view name, const Value& factor) {
        ++factors;
        if (factor.isText())
            inputs.ports.push_back({name == "output_factor" ? "output factor" : fmt::format("factor {}", factors)});
    });
    inputs.open = takesMany && std::ssize(inputs.ports) == operands;
    return inputs;
}

void validateEltwise(const Rule& rule) {
    const Attributes& attrs = rule.attrs;
    const EltwiseMode& mode = eltwiseMode(attrs);
    if (attrs.has("coefficients") && mode.name != "sum") {
        Rule::failAttribute("coefficients", R"(has "coefficients", which only the mode "sum" takes)");
    }
    if (attrs.has("exponent_dtype") && mode.name != "pow") {
        Rule::failAttribute("exponent_dtype", R"(has "exponent_dtype", which only the mode "pow" takes)");
    }
    for (std::string_view name : {"strides", "input_factors", "coefficients"}) {
        rule.requireLength(name, operandCount(attrs, rule.inputCount()), "input");
    }
    for (std::string_view name : {"input_factors", "output_factor", "activation", "negative_slope"}) {
        if (mode.kind == EltwiseMode::Bits && attrs.has(name) && !attrs.is(name, "none"))
            Rule::failAttribute(name, "cannot apply {} to the bits that {} works on", quote(name), quote(mode.name));
    }
    for (std::string_view name : {"output_factor", "activation", "negative_slope"}) {
        if (mode.kind == EltwiseMode::Arithmetic || !attrs.has(name) || attrs.is(name, "none")) continue;
        Rule::failAttribute(name, "cannot apply {} to the bool that {} gives", quote(name), quote(mode.name));
    }
    if (attrs.has("negative_slope") && !attrs.is("activation", "relu")) {
        rule.warnUnused("negative_slope", R"(its activation is not "relu")");
    }
}

Shape keptByStrides(const Rule& rule, int port) {
    Shape shape = rule.input(port).shape;
    if (!rule.attrs.has("strides")) return shape;
    const Value& steps = rule.attrs["strides"].list()[port];
    if (steps.list().size() != shape.size()) {
        Rule::failAttribute("strides",
                            R"(has {} in "strides" for an input of shape {}, which needs a step for each axis)",
                            toJson(steps), toString(shape));
    }
    for (size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = floorDiv(shape[axis], steps.list()[axis].integer());
    return shape;
}

void checkFactors(const Rule& rule, const Shape& shape, int firstWired) {
    const int rank = static_cast<int>(shape.size());
    // The default is allowed on a scalar, as long as nothing runs along it.
    if (rule.attrs.integer("channel_axis") != -1) rule.axis("channel_axis", rank);
    int port = firstWired;
    forEachFactor(rule.attrs, [&](std::string_view name, const Value& factor) {
        if (factor.isNumber()) return;
        const Size& channels = shape[rule.axis("channel_axis", rank)];
        if (factor.isList()) {
            if (!knownDifferent(channels, std::ssize(factor.list()))) return;
            Rule::failAttribute(name, "has a list of {} in {}, but its result, {}, has {} along the channel axis",
                                factor.list().size(), quote(name), toString(shape), toString(channels));
        }
        const Fact& wired = rule.input(port);
        if (wired.dtype != DType::Float32) {
            Rule::fail(Code::DTypeMismatch, {port}, "needs float32 for wired factors, not {}", toString(wired.dtype));
        }
        rule.requireRank(port, 1, "wired factors");
        if (knownDifferent(channels, wired.shape[0])) {
            Rule::fail(Code::BroadcastMismatch, {port},
                       "has {} wired factors, but its result, {}, has {} along the channel axis",
                       toString(wired.shape[0]), toString(shape), toString(channels));
        }
        ++port;
    });
}

/// N×1 with N is legal, but far more often a forgotten axis than a wish for all N×N pairs.
void warnOfColumnWithRow(const Rule& rule, const std::vector<Shape>& shapes) {
    for (int column = 0; column < std::ssize(shapes); ++column) {
        const Shape& tall = shapes[column];
        if (tall.size() < 2 || tall.back() != 1 || tall[tall.size() - 2] == 1) continue;
        const Shape flat(tall.begin(), tall.end() - 1);
        const auto row = std::ranges::find(shapes, flat);
        if (row == shapes.end()) continue;
        rule.warn({Code::SuspiciousBroadcast,
                   fmt::format("broadcasts {} with {}, which pairs each element of one with many of the other",
                               toString(tall), toString(flat)),
                   {column, static_cast<int>(row - shapes.begin())}});
        return;
    }
}

/// Whether it is the fold and nothing more.
bool isPlain(const Attributes& attrs) {
    constexpr std::array steps{"strides", "input_factors", "coefficients", "output_factor", "output_padding"};
    return attrs.is("activation", "none") &&
           std::ranges::none_of(steps, [&](const char* name) { return attrs.has(name); });
}

std::vector<Fact> inferEltwise(const Rule& rule) {
    const bool onBits = eltwiseMode(rule.attrs).kind == EltwiseMode::Bits;
    const bool isArithmetic = onBits || eltwiseMode(rule.attrs).kind == EltwiseMode::Arithmetic;
    if (onBits) rule.requireIntegers(0);
    const int operands = operandCount(rule.attrs, rule.inputCount());
    std::vector<Shape> shapes;
    shapes.reserve(operands);
    for (int port = 0; port < operands; ++port) {
        rule.requireUnquantized(port);
        if (port == 0 || !(rule.attrs.is("exponent_dtype", toString(rule.input(port).dtype)) ||
                           rule.attrs.is("exponent_dtype", "any")))
            rule.requireSameType(0, port);
        shapes.push_back(keptByStrides(rule, port));
    }
    if (isArithmetic) rule.requireNumbers(0);
    Shape shape = rule.broadcast(shapes);
    // With integers, that is how a grid of indices is made.
    if (!isArithmetic || isFloat(rule.input(0).dtype)) warnOfColumnWithRow(rule, shapes);
    checkFactors(rule, shape, operands);
    rule.requireLength("output_padding", std::ssize(shape), "axis of the result");
    for (size_t axis = 0; const Padding& padding : rule.attrs.pairs("output_padding")) {
        shape[axis] = shape[axis] + padding.before + padding.after;
        ++axis;
    }
    Fact result = makeFact(isArithmetic ? rule.input(0).dtype : DType::Bool, std::move(shape));
    if (operands == 2 && isPlain(rule.attrs))
        result.elements = combineElements(rule.attrs.word("mode"), rule.input(0), rule.input(1), result);
    const std::optional<Shape> added =
        rule.attrs.is("mode", "sum") && isPlain(rule.attrs) && operands == 2 ? elementsOf(rule.input(1)) : std::nullopt;
    for (const Size& end : added && added->size() == 1 ? rule.input(0).rangeEnds : Shape())
        result.rangeEnds.push_back(end + added->front());
    return {result};
}

Ref stridedOperand(const Lowering& node, int port) {
    const Ref whole = node.input(port);
    if (!node.attrs.has("strides")) return whole;
    const Dims steps = integersOf(node.attrs["strides"].list()[port]);
    Dims kept = whole.dims();
    for (size_t axis = 0; axis < kept.size(); ++axis) kept[axis] /= steps[axis];
    return whole.slice(Dims(kept.size()), steps, kept);
}

/// Each shaped to broadcast against the result: the inputs' first, if they have any, and the output's last.
std::vector<Ref> lowerFactors(const Lowering& node) {
    std::vector<Ref> factors;
    int port = operandCount(node.attrs, node.inputCount());
    const int rank = node.results[0].rank();
    const DType real = realTypeFor(node.fact(0).dtype);
    forEachFactor(node.attrs, [&](std::string_view, const Value& factor) {
        if (factor.isNumber()) {
            factors.push_back(node.builder.scalar(real, factor.real()));
            return;
        }
        const Ref vector =
            factor.isText() ? node.input(port++).cast(real) : node.builder.constant(toTensor(factor, real));
        factors.push_back(vector.alongAxis(node.axis("channel_axis", rank), rank));
    });
    return factors;
}

/// In the base's type. Whole powers stay exact, and others are truncated.
Ref powerOfInteger(Ref base, Ref exponent) {
    const auto isNarrow = [](Ref x) { return byteSize(widened(x.dtype())) <= 4; };
    const DType wide = isNarrow(base) && isNarrow(exponent) ? DType::Int32 : DType::Int64;
    const Ref exact = prim::map(ScalarOp::Pow, {base.cast(wide), exponent.cast(wide)}).cast(base.dtype());
    if (!isFloat(exponent.dtype())) return exact;
    const Ref real = exponent.widen();
    const Ref inexact = prim::map(ScalarOp::Pow, {base.cast(real.dtype()), real}).cast(base.dtype());
    return prim::select(equal(real, prim::map(ScalarOp::Floor, {real})), exact, inexact);
}

/// A large exponent becomes even as a float, so the sign comes from the integer.
Ref wholePower(Ref base, Ref exponent) {
    const Ref rounded = prim::map(ScalarOp::Pow, {base, exponent.cast(base.dtype())});
    const Ref isOdd = prim::map(ScalarOp::And, {exponent, exponent.like(1)}).cast(DType::Bool);
    return prim::select(isOdd & less(base, 0) & logicalNot(less(rounded, 0)), prim::map(ScalarOp::Abs, {rounded}) * -1,
                        rounded);
}

Ref padResult(const Lowering& node, Ref result) {
    Dims before(result.rank());
    Dims after(result.rank());
    for (size_t axis = 0; const Padding& padding : node.attrs.pairs("output_padding")) {
        before[axis] = padding.before;
        after[axis++] = padding.after;
    }
    return result.pad(before, after, 0);
}

std::vector<Ref> lowerEltwise(const Lowering& node) {
    const Attributes& attrs = node.attrs;
    const EltwiseMode& mode = eltwiseMode(attrs);
    const std::vector<Ref> factors = lowerFactors(node);
    const std::vector<double> coefficients = attrs.reals("coefficients");
    const bool inFloat = isFloat(node.fact(0).dtype) || mode.name == "mean" || !factors.empty() ||
                         !coefficients.empty() || attrs.has("negative_slope");

    const DType real = realTypeFor(node.fact(0).dtype);
    std::optional<Ref> folded;
    const int operands = operandCount(attrs, node.inputCount());
    for (int port = 0; port < operands; ++port) {
        Ref operand = stridedOperand(node, port);
        if (folded && isFloat(node.fact(0).dtype) && isInteger(operand.dtype()) && byteSize(operand.dtype()) >= 4 &&
            !attrs.has("input_factors")) {
            folded = wholePower(*folded, operand);
            continue;
        }
        if (inFloat) operand = operand.cast(real);
        if (attrs.has("input_factors")) operand = operand * factors[port];
        if (!coefficients.empty()) operand = operand * coefficients[port];
        if (mode.kind == EltwiseMode::Logic) operand = operand.cast(DType::Bool);
        const bool isMixedPower = folded && folded->dtype() != operand.dtype();
        folded = !folded ? operand : isMixedPower ? powerOfInteger(*folded, operand) : mode.combine(*folded, operand);
    }

    Ref result = *folded;
    if (mode.name == "mean") result = result / operands;
    if (attrs.has("output_factor")) result = result * factors.back();
    if (attrs.is("activation", "relu") && attrs.has("negative_slope") && attrs.real("negative_slope") != 0) {
        result = prim::select(less(result, 0), result * attrs.real("negative_slope"), result);
    } else if (!attrs.is("activation", "none")) {
        result = activate(result.widen(), attrs);
    }
    if (inFloat && isInteger(node.resultType())) result = prim::map(ScalarOp::RoundAway, {result});
    return {padResult(node, result.cast(node.resultType()))};
}

Size eltwiseWork(const Rule& rule) {
    const int64_t operands = operandCount(rule.attrs, rule.inputCount());
    const auto each = [&](std::string_view name, int64_t count) { return rule.attrs.has(name) ? count : 0; };
    return operands - 1 + each("input_factors", operands) + each("coefficients", operands) + each("output_factor", 1);
}

AttributeSpec exponentTypeAttribute() {
    AttributeSpec spec = dtypeAttribute("For pow, the second input's type where it is not the first's.");
    spec.name = "exponent_dtype";
    spec.required = false;
    spec.words.emplace_back("any");
    return spec;
}

std::string eltwiseCaption(const Attributes& attrs) {
    const std::string coefficients = attrs.has("coefficients") ? " " + toBriefJson(attrs["coefficients"]) : "";
    return attrs.word("mode") + coefficients + activationCaption(attrs);
}

}  // namespace

Operator eltwise() {
    using enum AttributeType;
    return {
        .name = "eltwise",
        .family = Family::Arithmetic,
        .help = "Combines tensors element by element, broadcasting as NumPy does.",
        .aliases =
            "add plus subtract minus multiply mul times divide power compare equal less greater elementwise bitwise "
            "bitshift",
        .inputs = {{{"a"}, {"b"}}, true},
        .attributes =
            {
                {.name = "mode",
                 .type = Choice,
                 .help = "How the inputs are folded, from the left.",
                 .required = true,
                 .words = namesOf(eltwiseModes)},
                {"coefficients", Reals, "A multiplier for each input of a sum."},
                activationAttribute(),
                {"negative_slope", Real, "With relu, multiplies negative values."},
                {.name = "strides",
                 .type = IntegerLists,
                 .help = "For each input, a step along each axis. An axis of size n keeps floor(n / step) elements.",
                 .minimum = 1},
                {.name = "input_factors",
                 .type = Factors,
                 .help = "For each input, a multiplier, or one for each channel. Wired ones come from further inputs.",
                 .words = {"wired"}},
                {.name = "output_factor",
                 .type = Factor,
                 .help = "Multiplies the result: one number, or one for each channel.",
                 .words = {"wired"}},
                {"channel_axis", Integer, "The axis of the result along which lists of factors run.", -1},
                {.name = "output_padding",
                 .type = Pairs,
                 .help = "A border of zeros on each axis of the result.",
                 .minimum = 0},
                exponentTypeAttribute(),
            },
        .conditions = {{{"coefficients"}, "mode", {"sum"}},
                       {{"exponent_dtype"}, "mode", {"pow"}},
                       {{"negative_slope"}, "activation", {"relu"}}},
        .inputsFor = eltwiseInputs,
        .validate = validateEltwise,
        .infer = inferEltwise,
        .lower = lowerEltwise,
        .caption = eltwiseCaption,
        .start =
            [](const Fact* input) {
                return Starter{{{"mode", input && input->dtype == DType::Bool ? "logic_and" : "sum"}}};
            },
        .work = eltwiseWork,
    };
}

}  // namespace sw::ops
