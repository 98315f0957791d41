#include <cfloat>
#include <cmath>

#include "core/formats/tflite/operators/products.h"
#include "core/ops/windows.h"

namespace sw::tflite {
namespace {

constexpr int samePadding = 0;
constexpr int validPadding = 1;

/// The letters that end the names of options, for each spatial axis.
std::string_view axisLetters(size_t count) {
    return count == 3 ? "dhw" : "hw";
}

Dims alongAxes(OperationImport& op, const std::string& option, size_t count = 2) {
    Dims values;
    for (const char letter : axisLetters(count)) values.push_back(op.integer(option + '_' + letter));
    return values;
}

/// Ones are left out.
Fields windowAttributes(OperationImport& op, std::initializer_list<std::string> options, size_t count = 2) {
    Fields attrs;
    for (const std::string& option : options)
        if (const Dims values = alongAxes(op, option, count); values != Dims(count, 1))
            attrs.append(option + 's', values);
    if (op.integer("padding") == samePadding) attrs.append("padding", "same");
    return merged(attrs, op.activation());
}

/// Its channels, which must be known.
int64_t channelsOf(const Part& data) {
    if (data.fact.rank() < 4 || !data.fact.shape.back().isNumber())
        throw Unsupported("its count of channels is not known");
    return data.fact.shape.back().number();
}

Parts importConv(OperationImport& op) {
    const Part data = op.input(0);
    Fields attrs = windowAttributes(op, {"stride", "dilation"});
    const Dims& weights = op.tensor(1).shape;
    if (weights.size() == 4 && weights[3] > 0 && data.fact.rank() == 4 &&
        knownDifferent(data.fact.shape[3], weights[3]))
        attrs.set("groups", channelsOf(data) / weights[3]);
    return {addProduct(op, "conv", data, {.order = {0, 3, 1, 2}}, attrs)};
}

Parts importDepthwiseConv(OperationImport& op) {
    op.option("multiplier");  // The kernel goes by the weights.
    return {addProduct(op, "conv", op.input(0), {.filterAxis = 3, .order = {3, 0, 1, 2}},
                       merged(windowAttributes(op, {"stride", "dilation"}), {{"groups", "depthwise"}}))};
}

/// Its padding is that of the convolution that goes from its result to its input.
Parts importTransposeConv(OperationImport& op) {
    const Part data = op.input(2);
    const std::optional<Shape> wanted = elementsOf(op.input(0).fact);
    const Dims& weights = op.tensor(1).shape;
    if (!wanted || wanted->size() != 4 || data.fact.rank() != 4 || weights.size() != 4)
        throw Unsupported("the shape of its result is not known");
    Fields attrs = merged(windowAttributes(op, {"stride"}), {{"transposed", true}});
    const Dims strides = alongAxes(op, "stride");
    std::vector<Dims> padding;
    Dims extra;
    bool isUsual = true;
    for (const int axis : {1, 2}) {
        const int64_t stride = std::max<int64_t>(strides[axis - 1], 1);
        const Size& size = (*wanted)[axis];
        const Size surplus = (data.fact.shape[axis] - 1) * stride + weights[axis] - size;
        const Size total = attrs.find("padding") ? (ceilDiv(size, stride) - 1) * stride + weights[axis] - size : 0;
        if (!surplus.isNumber() || !total.isNumber()) throw Unsupported("the shape of its result is not known");
        const int64_t before = std::max<int64_t>(total.number(), 0) / 2;
        padding.push_back({before, std::max<int64_t>(surplus.number() - before, 0)});
        extra.push_back(std::max<int64_t>(before - surplus.number(), 0));
        isUsual = isUsual && (attrs.find("padding") ? size == data.fact.shape[axis] * stride : surplus == 0);
    }
    if (!isUsual) attrs = merged(attrs, {{"padding", padding}, {"output_padding", extra}});
    return {addProduct(op, "conv", data, {.bias = 3, .order = {3, 0, 1, 2}}, attrs)};
}

ImportRule poolRule(std::string_view mode) {
    return {[mode](OperationImport& op) {
        return op.addAll(
            "pool", {op.input(0)},
            merged({{"mode", mode}, {"kernel", alongAxes(op, "filter")}}, windowAttributes(op, {"stride"})));
    }};
}

/// A node's window, in the terms that TFLite has.
struct WindowOptions {
    WindowOptions(const NodeExport& node, const Shape& kernel) {
        node.require(node.attrs.is("layout", "NHWC"), "channels first");
        node.require(toDims(kernel).has_value(), "a window of unknown size");
        bool isSame = true;
        bool isValid = true;
        for (size_t k = 0; k < kernel.size(); ++k) {
            const ops::WindowAxis window(node.attrs, k, kernel[k].number());
            const Size& size = node.input().shape()[k + 1];
            const Size& count = node.result().shape[k + 1];
            const Size needed = (count - 1) * window.stride + window.span() - size;
            const bool isGiven = window.fit == ops::WindowAxis::Fit::Given;
            const int64_t total = needed.isNumber() ? std::max<int64_t>(needed.number(), 0) : 0;
            const int64_t before = isGiven ? window.given.before : total - total / 2;
            node.require(needed.isNumber() || window.fit == ops::WindowAxis::Fit::Same ||
                             (isGiven && count == window.outputSize(size, 0)),
                         "this padding for free sizes");
            pairs.push_back({before, needed.isNumber() ? std::max<int64_t>(total - before, 0) : window.given.after});
            isSame = isSame && (window.fit == ops::WindowAxis::Fit::Same ||
                                (needed.isNumber() && count == ceilDiv(size, window.stride) && before == total / 2));
            isValid = isValid && window.fit != ops::WindowAxis::Fit::Same && pairs.back() == Dims{0, 0};
            const char letter = axisLetters(kernel.size())[k];
            options = merged(options, {{fmt::format("stride_{}", letter), window.stride},
                                       {fmt::format("dilation_{}", letter), window.dilation},
                                       {fmt::format("filter_{}", letter), window.kernel}});
        }
        options =
            merged(options, merged(node.activation(), {{"padding", isSame && !isValid ? samePadding : validPadding}}));
        needsPad = !isSame && !isValid;
        hasBorder = !isValid;
    }

    Symbol padded(Symbol x, const Fields& more = {}) const {
        std::vector<Dims> all(x.rank(), {0, 0});
        std::ranges::copy(pairs, all.begin() + 1);
        return x.then("pad", merged({{"padding", all}}, more));
    }

    Fields options;
    std::vector<Dims> pairs;
    /// Whether TFLite's two paddings cannot say it.
    bool needsPad = false;
    bool hasBorder = false;
};

/// One spatial axis becomes the width of a picture that is one cell high.
Symbol asPicture(const NodeExport& node, bool hasWeights) {
    Fields changes;
    for (const auto& [name, usual] : Fields{{"kernel", 1},
                                            {"strides", 1},
                                            {"dilations", 1},
                                            {"output_padding", 0},
                                            {"output_shape", 1},
                                            {"padding", Dims{0, 0}}})
        if (node.attrs.isInSchema(name) && node.attrs[name].isList())
            changes.append(name, Value::List{usual, node.attrs[name].list()[0]});
    Symbols inputs = node.inputs;
    inputs[0] = inputs[0].then("unsqueeze", {{"axes", Dims{1}}});
    if (hasWeights) inputs[1] = inputs[1].then("unsqueeze", {{"axes", Dims{2}}});
    return node.again(inputs, changes).then("squeeze", {{"axes", Dims{1}}});
}

Symbols exportTransposedConv(NodeExport& node) {
    node.requireDefaults({"groups", "layout"});
    const Symbol data = node.input();
    node.require(data.rank() == 4 && toDims(node.input(1).shape()) &&
                     std::ranges::all_of(node.attrs.integers("dilations"), [](int64_t step) { return step == 1; }),
                 "dilations or three spatial axes, if it is transposed");
    const auto [weights, bias] = weightsAndBiasOf(node, {1, 2, 3, 0}, 0);
    Fields options = node.activation();
    Shape whole = node.result().shape;
    Dims starts;
    bool isSame = true;
    for (const int axis : {1, 2}) {
        const ops::WindowAxis window(node.attrs, axis - 1, weights.shape()[axis].number());
        const Size surplus = (data.shape()[axis] - 1) * window.stride + window.kernel - whole[axis];
        node.require(surplus.isNumber() && !node.attrs.has("output_shape"), "such a shape for its result");
        const int64_t total = std::max<int64_t>(
            surplus.number() + (node.attrs.has("output_padding") ? node.attrs.integers("output_padding")[axis - 1] : 0),
            0);
        starts.push_back(window.fit == ops::WindowAxis::Fit::Given  ? window.given.before
                         : window.fit == ops::WindowAxis::Fit::Same ? total / 2
                                                                    : total - total / 2);
        isSame = isSame && ceilDiv(whole[axis], window.stride) == data.shape()[axis] &&
                 starts.back() == std::max<int64_t>(surplus.number(), 0) / 2;
        whole[axis] = whole[axis] + std::max(surplus.number(), starts.back());
        options.set(axis == 1 ? "stride_h" : "stride_w", window.stride);
    }
    if (isSame) whole = node.result().shape;
    const Symbol sizes = sizesFor(whole, data);
    node.require(static_cast<bool>(sizes), "such free sizes");
    options.set("padding", isSame ? samePadding : validPadding);
    Symbols operands{sizes, weights, data};
    if (node.input(2)) operands.push_back(bias);
    const int version = !node.attrs.is("activation", "none") ? 4 : node.input(2) ? 3 : 1;
    if (whole == node.result().shape) return node.emit("TRANSPOSE_CONV", operands, options, version);
    const Symbol full = node.writer.emit({.type = "TRANSPOSE_CONV", .options = options, .version = version}, operands,
                                         std::array{withShape(node.result(), whole)})[0];
    std::vector<Dims> crops;
    for (const int axis : {1, 2})
        crops.push_back({-starts[axis - 1], (node.result().shape[axis] + starts[axis - 1] - whole[axis]).number()});
    return {full.then("pad", {{"padding", crops}, {"axes", Dims{1, 2}}})};
}

Symbols exportConv(NodeExport& node) {
    node.requireDefaults({"zero_point", "weights_zero_point"});
    Symbol data = node.input();
    node.require(isFloat(data.fact().dtype) || data.fact().quantization, "plain integers");
    if (data.rank() == 3) return {asPicture(node, true)};
    if (node.attrs.boolean("transposed")) return exportTransposedConv(node);
    const Shape stored = node.input(1).shape();
    WindowOptions window(node, {stored.begin() + 2, stored.end()});
    if (window.needsPad) data = window.padded(data);
    const bool hasGroups = node.attrs["groups"] != 1;
    const Size multiplier = exactDiv(stored[0], data.shape().back());
    if (data.rank() == 5) {
        node.require(!hasGroups && isFloat(node.fact(1).dtype), "three spatial axes, in groups or quantized");
        const auto [weights, bias] = weightsAndBiasOf(node, {2, 3, 4, 1, 0}, 4);
        return node.emit("CONV_3D", {data, weights, node.input(2) ? bias : Symbol()}, window.options);
    }
    if (hasGroups && stored[1] == 1 && multiplier.isNumber()) {
        const auto [weights, bias] = weightsAndBiasOf(node, {1, 2, 3, 0}, 3);
        return node.emit("DEPTHWISE_CONV_2D", {data, weights, bias},
                         merged(window.options, {{"multiplier", multiplier.number()}}),
                         node.attrs.has("dilations") ? 2 : 1);
    }
    const auto [weights, bias] = weightsAndBiasOf(node, {0, 2, 3, 1}, 0);
    return node.emit("CONV_2D", {data, weights, bias}, window.options, hasGroups ? 6 : 1);
}

Symbols exportGlobalPool(NodeExport& node) {
    const Symbol x = node.input();
    const std::optional<Dims> space = toDims({x.shape().begin() + 1, x.shape().end() - 1});
    if (space && (x.fact().quantization || node.attrs.is("mode", "l2"))) return {node.again({x}, {{"kernel", *space}})};
    node.require(node.attrs.is("mode", "avg") || node.attrs.is("mode", "max"), "this mode over free sizes");
    std::vector<int> axes = allAxes(x.rank() - 1);
    axes.erase(axes.begin());
    return {
        node.activated(x.then("reduce", {{"mode", node.attrs.is("mode", "avg") ? "mean" : "max"}, {"axes", axes}}))};
}

Symbols exportPool(NodeExport& node) {
    node.requireDefaults({"indices", "layout"});
    const Symbol x = node.input();
    const bool isMax = node.attrs.is("mode", "max");
    node.require(isFloat(x.fact().dtype) || x.fact().quantization || byteSize(x.fact().dtype) == 1, "plain integers");
    node.require(!node.attrs.is("mode", "lp"), R"(the mode "lp")");
    if (node.attrs.is("kernel", "global")) return exportGlobalPool(node);
    if (x.rank() == 3) return {asPicture(node, false)};
    node.require(
        x.rank() == 4 && std::ranges::all_of(node.attrs.integers("dilations"), [](int64_t step) { return step == 1; }),
        "dilations, or three spatial axes");
    const WindowOptions window(node, toShape(node.attrs.integers("kernel")));
    const bool countsBorder = !isMax && window.hasBorder && node.attrs.boolean("count_include_pad");
    if (!window.needsPad && !countsBorder)
        return node.emit(isMax                          ? "MAX_POOL_2D"
                         : node.attrs.is("mode", "avg") ? "AVERAGE_POOL_2D"
                                                        : "L2_POOL_2D",
                         {x}, window.options);
    const Fields valid{{"padding", {}}, {"ceil_mode", {}}, {"count_include_pad", {}}, {"partial_window", {}}};
    if (isMax)
        return {node.again(
            {window.padded(
                x, {{"value", isFloat(x.fact().dtype) ? Value(-FLT_MAX) : Value(lowestInteger(x.fact().dtype))}})},
            valid)};
    node.require(!node.attrs.is("padding", "same") && !(countsBorder && node.attrs.boolean("ceil_mode")),
                 "this way of counting the padding");
    if (countsBorder) return {node.again({window.padded(x)}, valid)};
    // The share of each window that is real cells undoes the zeros.
    const std::optional<Dims> space = toDims({1, x.shape()[1], x.shape()[2], 1});
    node.require(space && isFloat(x.fact().dtype), "this padding, for free sizes or integers");
    const auto pooled = [&](Symbol cells) {
        return node.again({window.padded(cells)}, merged(valid, {{"activation", {}}}));
    };
    return {node.activated(pooled(x) / pooled(node.writer.constant(Tensor::filled(DType::Float32, *space, 1))))};
}

ImportRule resizeRule(bool isNearest) {
    return {[isNearest](OperationImport& op) {
        Parts operands{op.input(0)};
        const bool alignsCorners = op.flag("align_corners");
        const bool isCentred = op.flag("half_pixel_centers");
        if (alignsCorners && isCentred) throw Unsupported("it both aligns corners and centres cells");
        Fields attrs{{"mode", isNearest ? "nearest" : "linear"},
                     {"sizes", op.attribute(1, operands)},
                     {"axes", Dims{1, 2}},
                     {"coordinates", alignsCorners ? "align_corners"
                                     : isCentred   ? "half_pixel"
                                                   : "asymmetric"}};
        if (isNearest)
            attrs = merged(attrs, {{"rounding", alignsCorners || isCentred ? "round_prefer_ceil" : "floor"},
                                   {"rounding_rule", "tflite"}});
        return op.addAll("resize", operands, attrs);
    }};
}

/// Whether our placing of cells and TFLite's pick the same ones along that axis.
void requireSameCells(const NodeExport& node, int axis, double scale) {
    const Size factor = exactDiv(node.result().shape[axis], node.input().shape()[axis]);
    const bool isCentred =
        !node.attrs.is("coordinates", "asymmetric") && !node.attrs.is("coordinates", "align_corners");
    const Size& size = node.input().shape()[axis];
    node.require(scale == 0 || factor.isNumber() ||
                     (size.isNumber() && std::floor(scale * static_cast<double>(size.number())) ==
                                             scale * static_cast<double>(size.number())),
                 "a scale that gives no whole size");
    node.require(!node.attrs.is("coordinates", "pytorch_half_pixel") || node.result().shape[axis] != 1,
                 "these coordinates");
    if (!node.attrs.is("mode", "nearest")) return;
    const bool hasNoTies = isCentred && factor.isNumber() && node.attrs.is("rounding", "round_prefer_floor");
    const bool floors =
        node.attrs.is("rounding", "floor") || (node.attrs.is("rounding", "by_scale") && factor.isNumber());
    node.require(node.attrs.is("coordinates", "asymmetric")
                     ? floors
                     : hasNoTies || node.attrs.is("rounding", "round_prefer_ceil"),
                 "this rounding");
}

Symbols exportResize(NodeExport& node) {
    node.requireDefaults({"aspect", "antialias", "region"});
    const Symbol x = node.input();
    const Shape& shape = node.result().shape;
    node.require(!node.attrs.is("mode", "cubic") && !node.attrs.word("coordinates").starts_with("tf_"),
                 "this mode or these coordinates");
    node.require(node.attrs.is("mode", "nearest") || isFloat(x.fact().dtype) || x.fact().quantization,
                 "plain integers");
    node.require(x.rank() == 4 && shape[0] == x.shape()[0] && shape[3] == x.shape()[3] && !node.attrs.isWired("scales"),
                 "other axes than a picture's height and width");
    std::vector<double> scales(4);
    for (size_t k = 0; const double scale : node.attrs.reals("scales")) scales[node.axes("axes", 4)[k++]] = scale;
    for (const int axis : {1, 2}) requireSameCells(node, axis, scales[axis]);
    const bool isWired = node.attrs.isWired("sizes") && node.axes("axes", 4) == Dims{1, 2};
    const Symbol sizes = isWired ? node.attribute("sizes") : sizesFor({shape[1], shape[2]}, x);
    node.require(static_cast<bool>(sizes), "such free sizes");
    const bool isCentred = node.attrs.word("coordinates").find("half_pixel") != std::string::npos;
    return node.emit(
        node.attrs.is("mode", "nearest") ? "RESIZE_NEAREST_NEIGHBOR" : "RESIZE_BILINEAR", {x, sizes},
        {{"align_corners", node.attrs.is("coordinates", "align_corners")}, {"half_pixel_centers", isCentred}},
        isCentred ? 3 : 1);
}

}  // namespace

void addWindowRules(Rules& rules) {
    rules.imports.insert({{"CONV_2D", {importConv}},
                          {"DEPTHWISE_CONV_2D", {importDepthwiseConv}},
                          {"TRANSPOSE_CONV", {importTransposeConv}},
                          {"AVERAGE_POOL_2D", poolRule("avg")},
                          {"MAX_POOL_2D", poolRule("max")},
                          {"L2_POOL_2D", poolRule("l2")},
                          {"RESIZE_BILINEAR", resizeRule(false)},
                          {"RESIZE_NEAREST_NEIGHBOR", resizeRule(true)}});
    rules.imports["CONV_3D"] = {[](OperationImport& op) {
        return Parts{addProduct(op, "conv", op.input(0), {.filterAxis = 4, .order = {4, 3, 0, 1, 2}},
                                windowAttributes(op, {"stride", "dilation"}, 3))};
    }};
    rules.exports.insert({{"conv", exportConv}, {"pool", exportPool}, {"resize", exportResize}});
}

}  // namespace sw::tflite
