#include <algorithm>
#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

/// Opset 10 rounds positions down where it enlarges and up where it shrinks, which only the scales can tell.
std::string_view oldRounding(const NodeImport& node) {
    if (!node.factIfKnown(1) || !node.fact(1).constant) return "by_scale";
    const Tensor reals = node.fact(1).constant->castTo(DType::Float32);
    if (std::ranges::none_of(reals.elements<float>(), [](float scale) { return scale < 1; })) return "floor";
    return std::ranges::max(reals.elements<float>()) > 1 ? "by_scale" : "ceil";
}

/// Upsample, and Resize as it was in opset 10.
void importOldResize(NodeImport& node) {
    const std::string mode = node.text("mode", "nearest");
    node.become("resize", 1, {{"mode", mode}, {"coordinates", "asymmetric"}});
    if (mode == "nearest") node.set("rounding", node.operation.type == "Upsample" ? "floor" : oldRounding(node));
    node.copyOrWire("scales", "scales", 9);
}

void importResize(NodeImport& node) {
    if (node.opset < 11) {
        importOldResize(node);
        return;
    }
    node.become("resize", 1, {{"mode", node.text("mode", "nearest")}});
    const bool crops = node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
    // In opset 11, the one of scales and sizes that is not meant is an empty tensor.
    const auto isMeant = [&](int input) {
        return node.has(input) && !(node.factIfKnown(input) && node.fact(input).shape == Shape{0});
    };
    // Where only a run can tell which that is, it is the one whose length is not known.
    const bool bySizes = isMeant(3) && !(isMeant(2) && node.factIfKnown(2) && toDims(node.fact(2).shape));
    node.ignoreInput(2);
    node.ignoreInput(3);
    if (isMeant(2) && !bySizes) node.wire(2, "scales");
    if (bySizes || (isMeant(3) && node.factIfKnown(3) && toDims(node.fact(3).shape))) node.wire(3, "sizes");
    node.copy("axes", "axes");
    node.copy("coordinate_transformation_mode", "coordinates");
    node.copy("nearest_mode", "rounding");
    node.copy("keep_aspect_ratio_policy", "aspect");
    node.copy("cubic_coeff_a", "cubic_a");
    node.copyFlag("exclude_outside", "exclude_outside");
    node.copyFlag("antialias", "antialias");
    // Nothing else looks at the region and the value outside it.
    if (crops) {
        node.wire(1, "region");
        node.copy("extrapolation_value", "outside");
    } else {
        node.ignoreInput(1);
        node.ignore("extrapolation_value");
    }
}

/// The axes that the scales or sizes speak of, counted from the front.
Dims listedAxes(const NodeExport& node) {
    Dims axes = node.attrs.has("axes") ? node.attrs.integers("axes") : axisRange(0, node.rank());
    for (int64_t& axis : axes) axis = axis < 0 ? axis + node.rank() : axis;
    return axes;
}

/// ONNX Runtime interpolates only the last two of four axes, or the middle two if linearly. Returns the order that
/// brings other axes there, or nothing where none is needed or would help.
Dims interpolatingOrder(const NodeExport& node) {
    if (node.attrs.has("region") || node.attrs.is("mode", "nearest") || !node.factIfKnown(0) || node.rank() != 4)
        return {};
    const std::vector<double> scales = node.attrs.reals("scales");
    std::array<bool, 4> changes{};
    for (size_t k = 0; int64_t axis : listedAxes(node)) {
        changes[axis] =
            scales.empty() ? !knownEqual(node.fact(0).shape[axis], node.result().shape[axis]) : scales[k++] != 1;
    }
    const bool fits = !changes[0] && (!changes[1] || (!changes[3] && node.attrs.is("mode", "linear")));
    if (fits || std::ranges::count(changes, true) > 2) return {};
    Dims order = axisRange(0, 4);
    std::ranges::stable_partition(order, [&](int64_t axis) { return !changes[axis]; });
    // Its optimizer would undo the usual move from NHWC to NCHW.
    std::swap(order[0], order[1]);
    return order;
}

/// The written scales, for these axes.
std::vector<double> scalesFor(const NodeExport& node, const Dims& order) {
    const std::vector<double> written = node.attrs.reals("scales");
    std::vector<double> scales(order.size(), 1);
    for (size_t k = 0; int64_t axis : listedAxes(node))
        scales[std::ranges::find(order, axis) - order.begin()] = written[k++];
    return scales;
}

/// The scales or sizes for every axis in this order.
Symbol spreadOver(NodeExport& node, const Dims& order) {
    if (node.attrs["scales"].isList()) return node.constant(toTensor(scalesFor(node, order), DType::Float32));
    const bool bySize = node.attrs.has("sizes");
    const Symbol given = bySize ? node.operand("sizes", DType::Int64) : node.operand("scales", DType::Float32);
    const Dims listed = listedAxes(node);
    Symbols entries;
    for (int64_t axis : order) {
        const int64_t k = std::ranges::find(listed, axis) - listed.begin();
        entries.push_back(k < std::ssize(listed) ? node.emit("Gather", {given, node.integers({k})})
                          : bySize               ? node.size(static_cast<int>(axis))
                                                 : node.constant(Tensor::filled(DType::Float32, {1}, 1)));
    }
    return node.join(entries);
}

Symbol exportOldResize(NodeExport& node, const Symbol& x, const Dims& order) {
    const Attributes& attrs = node.attrs;
    const bool enlarges =
        attrs["scales"].isList() && std::ranges::all_of(attrs.reals("scales"), [](double scale) { return scale >= 1; });
    const bool roundsAlike =
        attrs.is("mode", "linear") || (attrs.is("mode", "nearest") && attrs.is("rounding", "floor"));
    const bool isOpset10s =
        node.opset == 10 && attrs.has("scales") && attrs.is("mode", "nearest") && attrs.is("rounding", "by_scale");
    if (attrs.boolean("antialias") || (!isOpset10s && (!enlarges || !roundsAlike)) ||
        !attrs.is("coordinates", "asymmetric"))
        node.need(11);
    Fields attributes{{"mode", attrs.word("mode")}};
    if (node.opset >= 9)
        return node.emit(node.opset == 9 ? "Upsample" : "Resize", {x, spreadOver(node, order)}, attributes);
    attributes.set("scales", floatsAttribute(scalesFor(node, order)));
    return node.emit("Upsample", {x}, attributes);
}

Fields resizeAttributes(const NodeExport& node) {
    const Attributes& attrs = node.attrs;
    Fields attributes{{"mode", attrs.word("mode")}, {"coordinate_transformation_mode", attrs.word("coordinates")}};
    if (attrs.is("coordinates", "half_pixel_symmetric")) node.need(19);
    if (attrs.is("mode", "nearest")) attributes.set("nearest_mode", attrs.word("rounding"));
    if (attrs.is("mode", "cubic")) {
        attributes.set("cubic_coeff_a", floatAttribute(attrs.real("cubic_a")));
        attributes.set("exclude_outside", attrs.boolean("exclude_outside") ? 1 : 0);
    }
    if (attrs.real("outside") != 0) attributes.set("extrapolation_value", floatAttribute(attrs.real("outside")));
    if (attrs.boolean("antialias")) {
        node.need(18);
        attributes.set("antialias", 1);
        attributes.set("exclude_outside", attrs.boolean("exclude_outside") ? 1 : 0);
    }
    if (attrs.has("sizes") && !attrs.is("aspect", "stretch")) {
        node.need(18);
        attributes.set("keep_aspect_ratio_policy", attrs.word("aspect"));
    }
    return attributes;
}

/// `order` is that of the axes of `x`, or empty where they are the input's.
Symbol resizeInOrder(NodeExport& node, const Symbol& x, Dims order) {
    const bool namesAxes = node.attrs.has("axes") || !order.empty();
    if (order.empty() && (namesAxes || node.opset < 11)) order = axisRange(0, node.rank());
    if (node.opset < 11) return exportOldResize(node, x, order);
    Fields attributes = resizeAttributes(node);
    // ONNX Runtime trips over "axes" when it moves a Transpose past the node, so only an aspect rule gets them.
    const bool listsAxes = namesAxes && (attributes.find("keep_aspect_ratio_policy") || node.attrs.has("region"));
    if (listsAxes) {
        node.need(18);
        Dims axes = listedAxes(node);
        for (int64_t& axis : axes) axis = std::ranges::find(order, axis) - order.begin();
        attributes.set("axes", axes);
    }
    const bool bySize = node.attrs.has("sizes");
    const Symbol given = namesAxes && !listsAxes ? spreadOver(node, order)
                         : bySize                ? node.operand("sizes", DType::Int64)
                                                 : node.operand("scales", DType::Float32);
    const auto absent = [&] { return node.opset < 13 ? node.constant(Tensor()) : Symbol(); };
    const auto resized = [&](const Symbol& data, const Symbol& amounts) {
        return node.emit("Resize",
                         {data, node.attrs.has("region") ? node.operand("region", DType::Float32) : absent(),
                          bySize ? absent() : amounts, bySize ? amounts : Symbol()},
                         attributes);
    };
    if (attributes["nearest_mode"] != "by_scale") return resized(x, given);
    if (bySize || node.attrs.has("region")) throw Error(R"(ONNX can round "by_scale" only with plain "scales")");
    attributes.set("nearest_mode", "ceil");
    const Symbol shrunk = resized(x, node.withNumber("Min", given, 1));
    attributes.set("nearest_mode", "floor");
    return resized(shrunk, node.withNumber("Max", given, 1));
}

Symbols exportResize(NodeExport& node) {
    const Dims order = interpolatingOrder(node);
    Dims back(order.size());
    for (int64_t position = 0; int64_t axis : order) back[axis] = position++;
    const Symbol x = node.input(0);
    // ONNX does not say how integers are rounded.
    const bool rounds = !node.attrs.is("mode", "nearest") && x.dtype && isInteger(*x.dtype);
    if (rounds) node.need(11);
    const Symbol real = rounds ? node.cast(x, node.realType()) : x;
    const Symbol result = node.transpose(resizeInOrder(node, node.transpose(real, order), order), back);
    return {rounds ? node.saturate(node.emit("Round", {result}), *x.dtype) : result};
}

}  // namespace

void addResizeRules(Rules& rules) {
    rules.imports["Resize"] = importResize;
    rules.imports["Upsample"] = importOldResize;
    rules.exports["resize"] = exportResize;
}

}  // namespace sw::onnx
