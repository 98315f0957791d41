#include "core/ops/catalogue.h"
#include "core/ops/layer_kit.h"
#include "core/ops/quantization.h"
#include "core/ops/windows.h"
#include "core/primitives/products.h"

namespace sw::ops {
namespace {

constexpr int mostConvolvedAxes = 3;

/// One spatial axis of a transposed convolution.
struct SpreadAxis {
    Size size;
    /// Known only where the input's size is a number.
    int64_t before = 0;
};

SpreadAxis spreadAxis(const Attributes& attrs, size_t index, const WindowAxis& window, const Size& input) {
    const Dims extra = attrs.integers("output_padding");
    const Size full = (input - 1) * window.stride + window.span() + (extra.empty() ? 0 : extra[index]);
    if (window.fit == WindowAxis::Fit::Given && !attrs.has("output_shape")) {
        return {full - window.given.before - window.given.after, window.given.before};
    }
    const Size size = attrs.has("output_shape") ? attrs.integers("output_shape")[index] : input * window.stride;
    const Size surplus = full - size;
    const int64_t total = surplus.isNumber() ? std::max<int64_t>(surplus.number(), 0) : 0;
    return {size, window.fit == WindowAxis::Fit::Same ? total / 2 : total - total / 2};
}

void validateConv(const Rule& rule) {
    for (std::string_view name : {"output_padding", "output_shape"}) {
        if (rule.attrs.has(name) && !rule.attrs.boolean("transposed")) rule.warnUnused(name, "it is not transposed");
    }
    if (rule.attrs.has("filters") != rule.attrs.has("kernel"))
        Rule::failAttribute(
            rule.attrs.has("filters") ? "kernel" : "filters",
            R"(needs both "filters" and "kernel" to own its weights, or neither to read them from wires)");
    if (rule.attrs.has("filters"))
        requireDefaults(rule, *findOperator("conv"), {"zero_point", "weights_zero_point", "trim_bias"});
}

int64_t groupsOf(const NodeView& node) {
    if (!node.attrs.is("groups", "depthwise")) return node.attrs.integer("groups");
    return std::max<int64_t>(sizeOr(&node.fact(0), channelAxis(node.attrs, node.fact(0).rank()), 1), 1);
}

/// Returns the count of spatial axes.
int checkConvRank(const Rule& rule) {
    const int spatial = rule.input(0).rank() - 2;
    if (spatial < 1 || spatial > mostConvolvedAxes) {
        Rule::fail(Code::BadRank, {0}, "needs rank 3 to 5 for batch, channels and spatial axes, but is given {}",
                   toString(rule.input(0).shape));
    }
    return spatial;
}

WiredForm convForm(const Rule& rule) {
    const Attributes& attrs = rule.attrs;
    rule.requireFloat(0);
    const int spatial = checkConvRank(rule);
    rule.requireLength("kernel", spatial, "spatial axis");
    const PortAxis axis{0, channelAxis(attrs, spatial + 2)};
    const int64_t channels = fixedSize(rule, axis, "channels");
    const int64_t filters = outputsOf(attrs, "filters", channels);
    const int64_t groups = groupsOf(rule);
    if (channels % groups != 0 || filters % groups != 0)
        Rule::fail({Code::NotDivisible,
                    fmt::format("cannot share {} channels and {} filters among {} groups", channels, filters, groups),
                    {0},
                    "groups"});
    Dims dims = attrs.integers("kernel");
    int64_t terms = elementCount(Dims{elementCount(dims), channels / groups});
    if (attrs.boolean("transposed")) {
        dims.insert(dims.begin(), {channels, filters / groups});
        terms /= elementCount(attrs.integers("strides"));
    } else {
        dims.insert(dims.begin(), {filters, channels / groups});
    }
    WiredForm form{rule.input(0).dtype};
    const Wire weight = form.own(productWeight("weight", dims, terms));
    const Wire bias = attrs.boolean("use_bias") ? form.own({"bias", {filters}}) : Wire();
    const Fields geometry = givenAttributes(attrs, {"strides", "padding", "dilations", "layout", "activation",
                                                    "transposed", "output_padding", "output_shape"});
    form.outputs = {
        form.steps.add("conv", "conv", {WiredForm::input(0), weight, bias}, merged(geometry, {{"groups", groups}}))};
    return form;
}

Fields adoptConvWeights(const NodeView& node) {
    const Fact* weights = node.isWired(1) ? &node.fact(1) : nullptr;
    Dims kernel;
    for (int axis = 2; axis < node.fact(0).rank(); ++axis) kernel.push_back(sizeOr(weights, axis, 3));
    const int64_t groups = groupsOf(node);
    Fields attrs{
        {"filters", node.attrs.boolean("transposed") ? sizeOr(weights, 1, 16) * groups : sizeOr(weights, 0, 16)},
        {"kernel", kernel},
        {"trim_bias", Value()}};
    if (groups > 1 && sizeOr(weights, 0, 0) == groups && sizeOr(weights, 1, 0) == 1)
        attrs = merged(attrs, {{"filters", "same"}, {"groups", "depthwise"}});
    if (weights && !node.isWired(2)) attrs.set("use_bias", false);
    return attrs;
}

/// Returns the count of output channels.
Size checkConvChannels(const Rule& rule) {
    const Shape& data = rule.input(0).shape;
    const Shape& weights = rule.input(1).shape;
    const int axis = channelAxis(rule.attrs, rule.input(0).rank());
    const int64_t groups = groupsOf(rule);
    const bool transposed = rule.attrs.boolean("transposed");
    if (knownDifferent(data[axis], transposed ? weights[0] : weights[1] * groups)) {
        const std::string how =
            transposed    ? "Transposed weights have the data's channels first."
            : groups == 1 ? "The weights' second size must be the data's channels."
                          : fmt::format("The weights' second size must be the channels in each of {} groups.", groups);
        Rule::fail({.code = Code::ShapeMismatch,
                    .complaint = fmt::format("has weights that do not fit the channels of its {} data",
                                             rule.attrs.word("layout")),
                    .ports = {0, 1},
                    .clash = Clash{Rule::side(0, data, axis), Rule::side(1, weights, transposed ? 0 : 1), how}});
    }
    if (weights[0].isNumber() && weights[0].number() % groups != 0) {
        Rule::fail(Code::NotDivisible, {1}, "cannot share the {} filters of its weights among {} groups",
                   weights[0].number(), groups);
    }
    Size filters = transposed ? weights[1] * groups : weights[0];
    if (!rule.isWired(2)) return filters;
    if (!sumsBytes(rule.attrs))
        rule.requireSameType(0, 2);
    else if (rule.input(2).dtype != DType::Int32)
        Rule::fail(Code::DTypeMismatch, {2}, "needs an int32 bias for its int32 sums, not {}",
                   toString(rule.input(2).dtype));
    rule.requireRank(2, 1, "the bias");
    const Size& length = rule.input(2).shape[0];
    if (!knownDifferent(length, filters)) return filters;
    const std::string complaint =
        fmt::format("has a bias of {} for {} output channels", length.number(), filters.number());
    if (!rule.attrs.boolean("trim_bias") || length.number() < filters.number())
        Rule::fail({Code::BiasMismatch, complaint, {1, 2}});
    rule.warn({Code::BiasMismatch, complaint + ", and uses only its start", {1, 2}});
    return filters;
}

Size convolvedSize(const Rule& rule, int index) {
    const int axis = firstSpatialAxis(rule.attrs) + index;
    const Size& input = rule.input(0).shape[axis];
    const Size& taps = rule.input(1).shape[2 + index];
    if (!taps.isNumber()) return Size::unknown();
    if (taps == 0)
        Rule::fail(Code::ShapeMismatch, {1}, "has weights, {}, with an empty window", toString(rule.input(1).shape));
    const WindowAxis window(rule.attrs, index, taps.number());
    if (!rule.attrs.boolean("transposed")) return window.outputSize(input, axis);
    Size size = spreadAxis(rule.attrs, index, window, input).size;
    if (size.isNumber() && size.number() < 0)
        Rule::failAttribute("padding", "has more padding along axis {} than it has output", axis);
    return size;
}

std::vector<Fact> inferConv(const Rule& rule) {
    const Fact& data = rule.input(0);
    if (sumsBytes(rule.attrs)) {
        requireBytes(rule);
    } else {
        rule.requireFloat(0);
        rule.requireSameType(0, 1);
    }
    const int spatial = checkConvRank(rule);
    rule.requireRank(1, data.rank(), "its weights, like its data");
    validateWindowLists(rule, spatial);
    for (std::string_view name : {"output_padding", "output_shape"}) rule.requireLength(name, spatial, "spatial axis");
    Shape shape = data.shape;
    shape[channelAxis(rule.attrs, data.rank())] = checkConvChannels(rule);
    for (int k = 0; k < spatial; ++k) shape[firstSpatialAxis(rule.attrs) + k] = convolvedSize(rule, k);
    rule.requireWiredScalar("zero_point", data.dtype);
    if (rule.attrs.isWired("weights_zero_point")) requireFittingGrid(rule, 1, rule.portOf("weights_zero_point"), {0});
    return {makeFact(sumsBytes(rule.attrs) ? DType::Int32 : data.dtype, std::move(shape))};
}

std::vector<Ref> lowerConv(const Lowering& node) {
    const Ref data = toChannelsFirst(node.input(0), node.attrs);
    const Ref weights = node.input(1);
    const Dims result = node.resultDims();
    prim::Conv geometry{{}, groupsOf(node), node.attrs.boolean("transposed")};
    Dims dims{result[0], result[channelAxis(node.attrs, data.rank())]};
    for (int k = 0; k + 2 < data.rank(); ++k) {
        const WindowAxis window(node.attrs, k, weights.dims()[2 + k]);
        geometry.axes.push_back(window.tapsFor(data.dims()[2 + k]));
        if (geometry.transposed)
            geometry.axes.back().before = spreadAxis(node.attrs, k, window, data.dims()[2 + k]).before;
        dims.push_back(result[firstSpatialAxis(node.attrs) + k]);
    }
    const auto bias = node.isWired(2) ? std::optional(node.input(2).narrow(0, 0, dims[1]).widen()) : std::nullopt;
    const auto ofBytes = [&] {
        const Ref weightsZero = spreadOver(zeroPointOf(node, "weights_zero_point"), weights.dims(), {0});
        const Ref sums = prim::convOfBytes({data, zeroPointOf(node, "zero_point").reshape({})}, {weights, weightsZero},
                                           geometry, dims);
        return bias ? sums + bias->alongAxis(1, data.rank()) : sums;
    };
    const Ref convolved =
        sumsBytes(node.attrs) ? ofBytes() : prim::conv(data.widen(), weights.widen(), bias, geometry, dims);
    return {fromChannelsFirst(activate(convolved, node.attrs), node.attrs).cast(node.resultType())};
}

Size convWork(const Rule& rule) {
    const Shape& weights = rule.input(1).shape;
    if (!rule.attrs.boolean("transposed")) return elementCount(Shape(weights.begin() + 1, weights.end())) * 2;
    // Each result meets only the taps that its position within a stride allows.
    const Size taps = elementCount(Shape(weights.begin() + 2, weights.end())) * floorDiv(weights[0], groupsOf(rule));
    return ceilDiv(taps * 2, elementCount(rule.attrs.integers("strides")));
}

std::string convCaption(const Attributes& attrs) {
    const std::string groups = attrs.is("groups", "depthwise") ? " depthwise"
                               : attrs.integer("groups") > 1   ? fmt::format(" {} groups", attrs.integer("groups"))
                                                               : "";
    const std::string kernel = attrs.has("kernel") ? " " + toString(attrs.integers("kernel")) : "";
    const std::string words = (attrs.boolean("transposed") ? " transposed" : "") + kernel + windowCaption(attrs) +
                              groups + activationCaption(attrs);
    return words.empty() ? words : words.substr(1);
}

Starter startConv(const Fact* input) {
    // After a picture it widens. Further on it keeps the width, so that one number sets that of a whole stretch.
    const bool followsPicture = sizeOr(input, looksChannelsFirst(input) ? 1 : -1, 0) <= 4;
    const Dims kernel(input ? std::clamp(input->rank() - 2, 1, mostConvolvedAxes) : 2, 3);
    return {withLayoutOf(
        input, {{"filters", followsPicture ? Value(16) : Value("same")}, {"kernel", kernel}, {"padding", "same"}})};
}

}  // namespace

Operator conv() {
    using enum AttributeType;
    Operator op{
        .name = "conv",
        .family = Family::Layer,
        .help = "Convolves 1 to 3 spatial axes. Weights are filters × channels in a group × window, in either layout.",
        .aliases = "convolution conv2d depthwise deconvolution filter convinteger",
        .inputs = {{{"data"}, {"weights"}, {"bias", true}}},
        .attributes =
            {outputsAttribute("filters",
                              "Makes it own its weights, for this many output channels. same keeps the input's."),
             {.name = "kernel",
              .type = Integers,
              .help = "The size of those weights along each spatial axis.",
              .minimum = 1},
             useBiasAttribute(),
             stridesAttribute(),
             windowPaddingAttribute(),
             dilationsAttribute(),
             {.name = "groups",
              .type = Integer,
              .help = "Splits channels and filters into groups that do not mix. depthwise makes one for each channel.",
              .fallback = 1,
              .words = {"depthwise"},
              .minimum = 1},
             layoutAttribute(),
             activationAttribute(),
             {"transposed", Bool,
              "Spreads each input cell over a window. Weights are then channels × filters in a group × window.", false},
             {"trim_bias", Bool, "Takes the start of a bias that is too long, as ONNX Runtime does, with a warning.",
              false},
             {.name = "output_padding",
              .type = Integers,
              .help = "If transposed, more cells at the end of each spatial axis.",
              .minimum = 0},
             {.name = "output_shape",
              .type = Integers,
              .help = "If transposed, the result's spatial sizes, from which the padding follows.",
              .minimum = 0}},
        .conditions = {{{"output_padding", "output_shape"}, "transposed", {true}}},
        .validate = validateConv,
        .infer = inferConv,
        .lower = lowerConv,
        .caption = convCaption,
        .start = startConv,
        .work = convWork};
    std::ranges::copy(productZeroPoints("Taken from 8-bit weights. Wired, there may be one for each filter."),
                      std::back_inserter(op.attributes));
    return withLayer(std::move(op), {"filters", {"kernel", "use_bias"}, {{{"data"}}}, convForm, adoptConvWeights});
}

}  // namespace sw::ops
