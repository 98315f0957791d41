#include "core/io/onnx/rules.h"

namespace sw::onnx {
namespace {

/// Opset 10 rounds positions down where it enlarges and up where it shrinks, which only the scales can tell.
std::string_view oldRounding(const NodeImport& node) {
    const auto& scales = node.fact(1).constant;
    if (!scales) throw Unsupported("in opset 10 its rounding depends on scales that are not constant");
    const Tensor reals = scales->castTo(DType::Float32);
    const bool shrinks = std::ranges::any_of(reals.elements<float>(), [](float scale) { return scale < 1; });
    if (shrinks && std::ranges::max(reals.elements<float>()) > 1)
        throw Unsupported("in opset 10 it rounds each axis its own way");
    return shrinks ? "ceil" : "floor";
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
    // Only tf_crop_and_resize, which is not among our coordinates, looks at the region and the value outside it.
    node.ignoreInput(1);
    node.ignore("extrapolation_value");
    // In opset 11, the one of scales and sizes that is not meant is an empty tensor.
    const auto isMeant = [&](int input) {
        return node.has(input) && !(node.factIfKnown(input) && node.fact(input).shape == Shape{0});
    };
    for (const auto& [input, name] : {std::pair{2, "scales"}, {3, "sizes"}}) {
        node.ignoreInput(input);
        if (isMeant(input)) node.wire(input, name);
    }
    node.copy("axes", "axes");
    node.copy("coordinate_transformation_mode", "coordinates");
    node.copy("nearest_mode", "rounding");
    node.copy("keep_aspect_ratio_policy", "aspect");
    node.copy("cubic_coeff_a", "cubic_a");
    node.copyFlag("exclude_outside", "exclude_outside");
    node.require("antialias", 0);
}

/// The written scales, for every axis.
std::vector<double> allScales(const NodeExport& node) {
    std::vector<double> written = node.attrs.reals("scales");
    if (!node.attrs.has("axes")) return written;
    std::vector<double> scales(node.rank(), 1);
    for (size_t k = 0; int64_t axis : node.attrs.integers("axes"))
        scales[(axis + node.rank()) % node.rank()] = written[k++];
    return scales;
}

Term scalesOperand(NodeExport& node) {
    if (!node.attrs["scales"].isList() || node.opset >= 18) return node.operand("scales", DType::Float32);
    return node.constant(toTensor(allScales(node), DType::Float32));
}

Term exportOldResize(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    const bool enlarges =
        attrs["scales"].isList() && std::ranges::all_of(attrs.reals("scales"), [](double scale) { return scale >= 1; });
    const bool roundsAlike =
        attrs.is("mode", "linear") || (attrs.is("mode", "nearest") && attrs.is("rounding", "floor"));
    if (!enlarges || !roundsAlike || !attrs.is("coordinates", "asymmetric")) node.need(11);
    Fields attributes{{"mode", attrs.word("mode")}};
    if (node.opset >= 9)
        return node.emit(node.opset == 9 ? "Upsample" : "Resize", {node.input(0), scalesOperand(node)}, attributes);
    attributes.set("scales", floatsAttribute(allScales(node)));
    return node.emit("Upsample", {node.input(0)}, attributes);
}

Term sizesOperand(NodeExport& node) {
    if (node.opset >= 18 || !node.attrs.has("axes") || !node.attrs.has("sizes"))
        return node.operand("sizes", DType::Int64);
    Terms sizes;
    for (int axis = 0; axis < node.rank(); ++axis) sizes.push_back(node.size(axis));
    const Term given = node.operand("sizes", DType::Int64);
    for (int64_t k = 0; int64_t axis : node.attrs.integers("axes"))
        sizes[(axis + node.rank()) % node.rank()] = node.emit("Gather", {given, node.integers({k++})});
    return node.join(sizes);
}

Terms exportResize(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    if (node.opset < 11) return {exportOldResize(node)};
    Fields attributes{{"mode", attrs.word("mode")}, {"coordinate_transformation_mode", attrs.word("coordinates")}};
    if (attrs.is("coordinates", "half_pixel_symmetric")) node.need(19);
    if (attrs.is("mode", "nearest")) attributes.set("nearest_mode", attrs.word("rounding"));
    if (attrs.is("mode", "cubic")) {
        attributes.set("cubic_coeff_a", floatAttribute(attrs.real("cubic_a")));
        attributes.set("exclude_outside", attrs.boolean("exclude_outside") ? 1 : 0);
    }
    if (attrs.has("sizes") && !attrs.is("aspect", "stretch")) {
        node.need(18);
        attributes.set("keep_aspect_ratio_policy", attrs.word("aspect"));
    }
    if (attrs.has("axes") && attrs.isWired("scales")) node.need(18);
    if (attrs.has("axes") && node.opset >= 18) {
        Dims axes = attrs.integers("axes");
        for (int64_t& axis : axes) axis = axis < 0 ? axis + node.rank() : axis;
        attributes.set("axes", axes);
    }
    const auto absent = [&] { return node.opset < 13 ? node.constant(Tensor()) : Term(); };
    return {node.emit(
        "Resize", {node.input(0), absent(), attrs.has("scales") ? scalesOperand(node) : absent(), sizesOperand(node)},
        attributes)};
}

}  // namespace

void addResizeRules(Rules& rules) {
    rules.imports["Resize"] = importResize;
    rules.imports["Upsample"] = importOldResize;
    rules.exports["resize"] = exportResize;
}

}  // namespace sw::onnx
