#include "core/formats/onnx/rules.h"

// Operators that pick, place or choose by index.
namespace sw::onnx {
namespace {

/// For an operator whose indices must be int64.
void widenIndices(NodeExport& node, Fields&, Symbols& inputs) {
    if (inputs[1].dtype) inputs[1] = node.cast(inputs[1], DType::Int64);
}

void importTopK(NodeImport& node) {
    if (node.opset < 10) node.copy("k", "k");
    // Any order will do where it is not sorted.
    if (node.integer("sorted", 1) == 0) node.ignore("sorted");
}

void exportTopK(NodeExport& node, Fields&, Symbols& inputs) {
    if (!node.attrs.has("k")) inputs[1] = node.size(node.frontAxis("axis"));
}

void exportOneHot(NodeExport& node, Fields&, Symbols& inputs) {
    if (!node.isWired(1)) inputs[2] = node.constant(Tensor::of(DType::Float32, {2}, {0, 1}));
    if (node.attrs.isWired("depth")) inputs[1] = node.input(node.portOf("depth"));
}

void importNms(NodeImport& node) {
    if (!node.has(2)) node.set("limit", 0);
}

void exportNms(NodeExport& node, Fields&, Symbols& inputs) {
    if (!node.attrs.has("limit")) inputs[2] = node.integers({INT64_MAX});
    for (const int input : {0, 1})
        if (inputs[input].dtype) inputs[input] = node.cast(inputs[input], DType::Float32);
}

}  // namespace

void addIndexRules(Rules& rules) {
    const DirectRule::Attribute reduction{
        "reduction",
        "reduction",
        {},
        {{"add", "sum", 16}, {"mul", "prod", 16}, {"min", "min", 18}, {"max", "max", 18}}};
    rules.add({"GatherElements", 11, "gather", {0, 1}, {{"mode", "elements"}}, {{"axis"}}});
    rules.add({"GatherND",
               11,
               "gather",
               {0, 1},
               {{"mode", "nd"}},
               {{"batch_dims", "batch_axes", {}, {}, 12}},
               {},
               {},
               widenIndices});
    rules.add({"ScatterElements", 11, "scatter", {0, 1, 2}, {{"mode", "elements"}}, {{"axis"}, reduction}});
    rules.imports["Scatter"] = rules.imports["ScatterElements"];
    rules.add({"ScatterND", 11, "scatter", {0, 1, 2}, {{"mode", "nd"}}, {reduction}, {}, {}, widenIndices});
    rules.add({"TensorScatter",
               24,
               "update_cache",
               {0, 1, 2},
               {},
               {{"axis"}, {"mode", "circular", {}, {{"linear", false}, {"circular", true}}}}});
    rules.add({"OneHot", 11, "one_hot", {0, 2}, {}, {{"axis"}}, {{1, "depth"}}, {}, exportOneHot});
    rules.add(
        {"ReverseSequence", 10, "reverse_sequence", {0, 1}, {}, {{"batch_axis"}, {"time_axis"}}, {}, {}, widenIndices});
    rules.add({"EyeLike", 9, "eye", {0}, {}, {{"dtype", "dtype", {}, typeWords()}, {"k", "diagonal"}}});
    rules.add({"CenterCropPad", 18, "crop_or_pad", {0}, {}, {{"axes"}}, {{1, "shape"}}});

    rules.add({"TopK",
               11,
               "top_k",
               {0},
               {},
               {{"axis"}, {"largest"}},
               {{1, "k", DType::Int64, true}},
               importTopK,
               exportTopK});
    rules.add({"NonZero", 9, "nonzero", {0}});
    rules.add({"Compress", 11, "compress", {0, 1}, {}, {{"axis"}}});
    rules.add({"Unique", 11, "unique", {0}, {}, {{"axis"}, {"sorted"}}});
    rules.add({"NonMaxSuppression",
               10,
               "nms",
               {0, 1},
               {},
               {{"center_point_box", "centred"}},
               {{2, "limit"}, {3, "iou_threshold", DType::Float32}, {4, "score_threshold", DType::Float32}},
               importNms,
               exportNms});
}

}  // namespace sw::onnx
