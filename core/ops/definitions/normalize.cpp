#include <numeric>

#include "core/ops/catalogue.h"
#include "core/ops/functions.h"
#include "core/ops/layer_kit.h"

namespace sw::ops {
namespace {

enum NormalizePort { DataPort, ScalePort, BiasPort, MeanPort, VariancePort };

/// As against those that go by channels.
bool coversLastAxes(const Attributes& attrs) {
    return attrs.is("mode", "layer") || attrs.is("mode", "rms");
}

/// Those that go by `axes`, and take no scale or bias.
bool coversListedAxes(const Attributes& attrs) {
    return attrs.is("mode", "l1") || attrs.is("mode", "l2") || attrs.is("mode", "standard");
}

InputList normalizeInputs(const Attributes& attrs, int) {
    if (coversListedAxes(attrs)) return {{{"data"}}};
    InputList inputs{{{"data"}, {"scale", true}, {"bias", true}}};
    if (attrs.is("mode", "batch")) inputs.ports.insert(inputs.ports.end(), {{"mean"}, {"variance"}});
    return inputs;
}

void validateNormalize(const Rule& rule) {
    if (rule.attrs.boolean("learned") && (coversListedAxes(rule.attrs) || rule.attrs.boolean("statistics")))
        Rule::failAttribute(
            "learned", R"(has "learned", which does not go with {})",
            coversListedAxes(rule.attrs) ? "the mode " + toJson(rule.attrs["mode"]) : R"("statistics")");
    if (rule.attrs.is("mode", "group") && !rule.attrs.has("groups"))
        Rule::failAttribute("groups", R"(needs "groups" for the mode "group")");
    if (rule.attrs.boolean("statistics") && !rule.attrs.is("mode", "layer")) {
        Rule::failAttribute("statistics", R"(has "statistics", which only the mode "layer" gives)");
    }
}

void checkChannelParameters(const Rule& rule) {
    const Fact& data = rule.input(DataPort);
    rule.requireRankFrom(DataPort, rule.attrs.is("mode", "instance") ? 3 : 2, "a batch of channels");
    const int axis = channelAxis(rule.attrs, data.rank());
    const int64_t groups = rule.attrs.is("mode", "group") ? rule.attrs.integer("groups") : 0;
    if (groups > 0 && data.shape[axis].isNumber() && data.shape[axis].number() % groups != 0) {
        Rule::failAtSize(Code::NotDivisible, {DataPort, axis}, "cannot make {} groups of {} channels", groups,
                         data.shape[axis].number());
    }
    for (int port = ScalePort; port <= VariancePort; ++port) {
        if (!rule.isWired(port)) continue;
        rule.requireRank(port, 1, "a value for each channel");
        if (groups > 0 && rule.input(port).shape[0] == groups) continue;
        rule.requireEqualSizes({DataPort, axis}, {port, 0}, "has parameters that do not fit its channels",
                               "Each needs one value for each channel.");
    }
}

void checkBroadcastParameter(const Rule& rule, int port) {
    const int shift = rule.input(DataPort).rank() - rule.input(port).rank();
    if (shift < 0) Rule::fail(Code::BadRank, {port}, "has a parameter of higher rank than its data");
    for (int axis = 0; axis < rule.input(port).rank(); ++axis) {
        if (rule.input(port).shape[axis] == 1) continue;
        rule.requireEqualSizes({DataPort, shift + axis}, {port, axis}, "has parameters that do not fit its data",
                               "A parameter's size must be the data's, or 1.");
    }
}

std::vector<Fact> inferNormalize(const Rule& rule) {
    for (int port = DataPort; port <= VariancePort; ++port) {
        if (rule.isWired(port)) rule.requireFloat(port);
    }
    const Fact& data = rule.input(DataPort);
    if (coversListedAxes(rule.attrs)) {
        rule.axes("axes", data.rank());
        return {alike(data)};
    }
    if (!coversLastAxes(rule.attrs)) {
        checkChannelParameters(rule);
        return {alike(data)};
    }
    const int first = rule.axis("axis", data.rank());
    for (int port : {ScalePort, BiasPort}) {
        if (rule.isWired(port)) checkBroadcastParameter(rule, port);
    }
    if (!rule.attrs.boolean("statistics")) return {alike(data)};
    Fact statistic = makeFact(DType::Float32, data.shape);
    std::fill(statistic.shape.begin() + first, statistic.shape.end(), 1);
    return {alike(data), statistic, statistic};
}

WiredForm normalizeForm(const Rule& rule) {
    rule.requireFloat(DataPort);
    const int rank = rule.input(DataPort).rank();
    Dims dims;
    if (coversLastAxes(rule.attrs)) {
        for (int axis = rule.axis("axis", rank); axis < rank; ++axis)
            dims.push_back(fixedSize(rule, {DataPort, axis}, "features"));
    } else {
        rule.requireRankFrom(DataPort, 2, "a batch of channels");
        dims = {fixedSize(rule, {DataPort, channelAxis(rule.attrs, rank)}, "channels")};
    }
    WiredForm form{rule.input(DataPort).dtype};
    std::vector inputs{WiredForm::input(DataPort), form.own({"weight", dims, 1})};
    if (!rule.attrs.is("mode", "rms")) inputs.push_back(form.own({"bias", dims}));
    if (rule.attrs.is("mode", "batch"))
        inputs.insert(inputs.end(), {form.own({"running_mean", dims}), form.own({"running_var", dims, 1})});
    form.outputs = {form.steps.add("normalize", "normalize", inputs,
                                   givenAttributes(rule.attrs, {"mode", "epsilon", "axis", "groups", "layout"}))};
    return form;
}

struct Standardized {
    Ref value;
    Ref mean;
    Ref inverseDeviation;
};

Ref inverseRoot(Ref variance, const Attributes& attrs) {
    return variance.like(1) / prim::map(ScalarOp::Sqrt, {variance + attrs.real("epsilon")});
}

/// Over the axes from `first` on. The variance is taken about the mean, in a second pass, so that it cannot cancel.
Standardized standardize(Ref x, int first, const Attributes& attrs) {
    std::vector<int> axes = allAxes(x.rank());
    axes.erase(axes.begin(), axes.begin() + first);
    const int64_t count = elementCount(Dims(x.dims().begin() + first, x.dims().end()));
    const Ref mean = x.reduce(Reducer::Sum, axes) / count;
    const Ref centred = attrs.is("mode", "rms") ? x : x - mean;
    const Ref inverse = inverseRoot((centred * centred).reduce(Reducer::Sum, axes) / count, attrs);
    return {centred * inverse, mean, inverse};
}

Ref normalizeChannels(const Lowering& node) {
    const Ref x = toChannelsFirst(node.input(DataPort).widen(), node.attrs);
    const int64_t channels = x.dims()[1];
    const auto parameter = [&](int port) {
        const Ref given = node.input(port).cast(x.dtype());
        return given.reshape({given.count(), 1})
            .broadcastTo({given.count(), channels / given.count()})
            .alongAxis(1, x.rank());
    };
    std::optional<Ref> scale = node.isWired(ScalePort) ? std::optional(parameter(ScalePort)) : std::nullopt;
    Ref result = x;
    if (node.attrs.is("mode", "batch")) {
        const Ref inverse = inverseRoot(parameter(VariancePort), node.attrs);
        scale = scale ? *scale * inverse : inverse;
        result = x - parameter(MeanPort);
    } else {
        const int64_t groups = node.attrs.is("mode", "group") ? node.attrs.integer("groups") : channels;
        Dims grouped = x.dims();
        grouped[1] = channels / groups;
        grouped.insert(grouped.begin() + 1, groups);
        result = standardize(x.reshape(grouped), 2, node.attrs).value.reshape(x.dims());
    }
    if (scale) result = result * *scale;
    if (node.isWired(BiasPort)) result = result + parameter(BiasPort);
    return fromChannelsFirst(result, node.attrs);
}

Ref normalizeListedAxes(const Lowering& node) {
    const Ref x = node.input(DataPort).widen();
    const std::vector<int> axes =
        node.attrs.has("axes") ? node.axes("axes", x.rank()) : std::vector(std::min(x.rank(), 1), x.rank() - 1);
    if (node.attrs.is("mode", "standard")) {
        const auto meanOf = [&](Ref values) {
            const Ref sum = values.reduce(Reducer::Sum, axes);
            return sum / (x.count() / sum.count());
        };
        const Ref centred = x - meanOf(x);
        return centred / (squareRoot(meanOf(centred * centred)) + node.attrs.real("epsilon"));
    }
    const Ref norm = node.attrs.is("mode", "l1") ? magnitude(x).reduce(Reducer::Sum, axes)
                                                 : squareRoot((x * x).reduce(Reducer::Sum, axes));
    return prim::select(equal(norm, 0), x, x / norm);
}

std::vector<Ref> lowerNormalize(const Lowering& node) {
    if (coversListedAxes(node.attrs)) return {normalizeListedAxes(node).cast(node.resultType())};
    if (!coversLastAxes(node.attrs)) return {normalizeChannels(node).cast(node.resultType())};
    const Ref x = node.input(DataPort).widen();
    auto [result, mean, inverse] = standardize(x, node.axis("axis", x.rank()), node.attrs);
    if (node.isWired(ScalePort)) result = result * node.input(ScalePort).cast(x.dtype());
    if (node.isWired(BiasPort)) result = result + node.input(BiasPort).cast(x.dtype());
    if (!node.attrs.boolean("statistics")) return {result.cast(node.resultType())};
    return {result.cast(node.resultType()), mean.cast(DType::Float32), inverse.cast(DType::Float32)};
}

void startNormalizeMode(Starter& starter, const Fact* input) {
    Fields& attrs = starter.attrs;
    const std::string mode = attrs["mode"].text();
    attrs = {{"mode", mode}};
    if (mode == "batch" || mode == "instance" || mode == "group") attrs = withLayoutOf(input, attrs);
    if (mode == "group")
        attrs.set("groups", std::gcd(sizeOr(input, looksChannelsFirst(input) ? 1 : -1, 1), int64_t{8}));
    if (mode != "standard" && mode != "l1" && mode != "l2") attrs.set("learned", true);
}

std::vector<Fact> inferLrn(const Rule& rule) {
    rule.requireFloat(0);
    rule.requireRankFrom(0, 2, "a batch of channels");
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerLrn(const Lowering& node) {
    const Ref x = node.input(0).widen();
    const int64_t size = node.attrs.integer("size");
    std::vector<prim::Taps> taps(x.rank());
    taps[channelAxis(node.attrs, x.rank())] = {.count = size, .before = (size - 1) / 2};
    const Ref energy = (x * x).window(Reducer::Sum, taps, x.dims());
    const Ref base = energy * (node.attrs.real("alpha") / static_cast<double>(size)) + node.attrs.real("bias");
    return {(x / power(base, node.attrs.real("beta"))).cast(node.resultType())};
}

}  // namespace

Operator normalize() {
    using enum AttributeType;
    Operator op{
        .name = "normalize",
        .family = Family::Layer,
        .help = "Subtracts a mean and divides by a deviation, then scales and shifts.",
        .aliases =
            "batchnorm layernorm groupnorm instancenorm rmsnorm standardize lpnormalization meanvariancenormalization",
        .inputs = {{{"data"}, {"scale", true}, {"bias", true}}},
        .attributes =
            {{.name = "mode",
              .type = Choice,
              .help = "batch is given each channel's mean and variance. instance and group find them for each item's "
                      "channels; layer and rms over the last axes, rms with a mean of 0. Over axes, standard adds "
                      "epsilon to the deviation, and l1 and l2 divide by that norm.",
              .required = true,
              .words = {"layer", "rms", "batch", "instance", "group", "standard", "l1", "l2"}},
             learnedAttribute(
                 "Makes it own a scale and, but for rms, a bias. For batch, it also owns the mean and variance."),
             {"epsilon", Real, "Added to the variance.", 1e-5},
             {"axis", Integer, "For layer and rms, the first of the axes to cover.", -1},
             {.name = "groups", .type = Integer, .help = "For group, how many groups the channels form.", .minimum = 1},
             layoutAttribute(),
             {"statistics", Bool, "For layer, also gives the mean and the inverse of the deviation.", false},
             {"axes", Integers, "For standard, l1 and l2, the axes to cover. The last if left out."}},
        .conditions = {{{"axis"}, "mode", {"layer", "rms"}},
                       {{"groups"}, "mode", {"group"}},
                       {{"layout"}, "mode", {"batch", "instance", "group"}},
                       {{"statistics"}, "mode", {"layer"}},
                       {{"statistics"}, "learned", {false}},
                       {{"learned"}, "mode", {"layer", "rms", "batch", "instance", "group"}},
                       {{"axes"}, "mode", {"standard", "l1", "l2"}}},
        .inputsFor = normalizeInputs,
        .outputCount = [](const Attributes& attrs) { return attrs.boolean("statistics") ? 3 : 1; },
        .validate = validateNormalize,
        .infer = inferNormalize,
        .lower = lowerNormalize,
        .caption = modeCaption,
        .start =
            [](const Fact* input) {
                return Starter{input && input->rank() > 3 ? withLayoutOf(input, {{"mode", "batch"}, {"learned", true}})
                                                          : Fields{{"mode", "layer"}, {"learned", true}}};
            },
        .startMode = startNormalizeMode,
        .work = [](const Rule& rule) { return Size(rule.attrs.is("mode", "batch") ? 3 : 7); }};
    return withLayer(std::move(op), {"learned", {}, {{{"data"}}}, normalizeForm, [](const NodeView&) {
                                         return Fields{{"learned", true}};
                                     }});
}

Operator lrn() {
    using enum AttributeType;
    return {.name = "lrn",
            .family = Family::Layer,
            .help = "Local response normalization: x / (bias + alpha * mean square of nearby channels) ^ beta.",
            .inputs = {{{"data"}}},
            .attributes = {{.name = "size",
                            .type = Integer,
                            .help = "How many channels count as nearby.",
                            .required = true,
                            .minimum = 1},
                           {"alpha", Real, "Multiplies the mean square.", 1e-4},
                           {"beta", Real, "The power.", 0.75},
                           {"bias", Real, "Added before the power is taken.", 1},
                           layoutAttribute()},
            .infer = inferLrn,
            .lower = lowerLrn,
            .caption = [](const Attributes& attrs) { return fmt::format("size {}", attrs.integer("size")); },
            .start = [](const Fact* input) { return Starter{withLayoutOf(input, {{"size", 5}})}; },
            .work = [](const Rule& rule) { return Size(rule.attrs.integer("size")) * 2 + 4; }};
}

}  // namespace sw::ops
