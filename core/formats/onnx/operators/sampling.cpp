#include "core/formats/onnx/operators/windows.h"

// Operators that sample pictures, or put windows back into them.
namespace sw::onnx {
namespace {

/// These operators are always channels-first, and have no auto_pad.
void importSteps(NodeImport& node) {
    for (const std::string_view name : {"strides", "dilations"}) node.copy(name, name);
    if (const Dims pads = node.integers("pads"); !pads.empty()) node.set("padding", pairsOf(pads));
}

void exportSteps(NodeExport& node, Fields& attributes, const std::vector<Padding>& fitted) {
    for (const std::string_view name : {"strides", "dilations"})
        if (node.attrs.has(name)) attributes.set(name, node.attrs.integers(name));
    const std::vector<Padding> pairs = node.attrs["padding"].isList() ? node.attrs.pairs("padding") : fitted;
    if (!pairs.empty())
        attributes.set("pads", flatten(pairs));
    else if (!node.attrs.is("padding", "valid"))
        throw Error(R"(ONNX needs its "padding" as numbers)");
}

void exportUnwindow(NodeExport& node, Fields& attributes, Symbols&) {
    exportSteps(node, attributes, {});
}

void exportDeformConv(NodeExport& node, Fields& attributes, Symbols&) {
    std::vector<Padding> fitted;
    const bool isKnown = node.factIfKnown(0) && node.factIfKnown(1) && toDims(node.fact(1).shape);
    for (int axis = 2; isKnown && axis < node.rank(); ++axis) {
        const ops::WindowAxis window(node.attrs, axis - 2, node.fact(1).shape[axis].number());
        const Size size =
            window.stride == 1 || window.fit == ops::WindowAxis::Fit::Given ? 1 : node.fact(0).shape[axis];
        if (!size.isNumber()) throw Error(R"(ONNX needs its "padding" as numbers)");
        fitted.push_back(window.paddingFor(size.number()));
    }
    exportSteps(node, attributes, fitted);
}

void importGridSample(NodeImport& node) {
    if (const std::string mode = node.text("mode", ""); mode.starts_with("bi")) node.set("mode", mode.substr(2));
}

void exportGridSample(NodeExport& node, Fields& attributes, Symbols&) {
    if (node.factIfKnown(0) && node.rank() != 4) node.need(20);
    if (node.opset < 20 && node.attrs.is("mode", "cubic")) attributes.set("mode", "bicubic");
}

void importRoiAlign(NodeImport& node) {
    const std::string coordinates =
        node.text("coordinate_transformation_mode", node.opset < 16 ? "output_half_pixel" : "half_pixel");
    if (coordinates != "half_pixel") node.require("coordinate_transformation_mode", "output_half_pixel");
    node.set("half_pixel", coordinates == "half_pixel");
}

void exportRoiAlign(NodeExport& node, Fields& attributes, Symbols& inputs) {
    if (node.attrs.boolean("half_pixel"))
        node.need(16);
    else if (node.opset >= 16)
        attributes.set("coordinate_transformation_mode", "output_half_pixel");
    if (inputs[2].dtype) inputs[2] = node.cast(inputs[2], DType::Int64);
}

}  // namespace

void addSamplingRules(Rules& rules) {
    rules.add({"GridSample",
               16,
               "grid_sample",
               {0, 1},
               {},
               {{"mode"}, {"padding_mode", "outside"}, {"align_corners"}},
               {},
               importGridSample,
               exportGridSample});
    rules.add({"AffineGrid", 20, "affine_grid", {0}, {}, {{"align_corners"}}, {{1, "shape"}}});
    rules.add({"RoiAlign",
               10,
               "roi_align",
               {0, 1, 2},
               {},
               {{"mode"},
                {"output_height", "rows"},
                {"output_width", "columns"},
                {"sampling_ratio", "samples"},
                {"spatial_scale", "scale"}},
               {},
               importRoiAlign,
               exportRoiAlign});
    const auto importDeformConv = [](NodeImport& node) {
        importSteps(node);
        // The weights have it too.
        node.take("kernel_shape");
    };
    rules.add({"DeformConv",
               19,
               "deform_conv",
               {0, 1, 2, 3, 4},
               {},
               {{"group", "groups"}, {"offset_group", "offset_groups"}},
               {},
               importDeformConv,
               exportDeformConv});
    rules.add({"Col2Im", 18, "col2im", {0}, {}, {}, {{1, "shape"}, {2, "kernel"}}, importSteps, exportUnwindow});
    rules.add({"MaxUnpool",
               9,
               "unpool",
               {0, 1},
               {},
               {{"kernel_shape", "kernel"}},
               {{2, "shape"}},
               importSteps,
               exportUnwindow});
}

}  // namespace sw::onnx
