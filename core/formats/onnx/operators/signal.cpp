#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

// The axis was an attribute before opset 20.
void importDftAxis(NodeImport& node) {
    if (node.opset < 20)
        node.set("axis", node.integer("axis", 1));
    else
        node.wire(2, "axis");
}

void exportDftAxis(NodeExport& node, Fields& attributes, Symbols& inputs) {
    if (node.attrs.isWired("axis")) node.need(20);
    if (node.opset < 20)
        attributes.set("axis", node.frontAxis("axis"));
    else if (node.attrs["axis"] != -2)
        inputs.push_back(node.operand("axis", DType::Int64));
}

void exportStft(NodeExport& node, Fields&, Symbols& inputs) {
    if (node.factIfKnown(0) && node.rank() == 2) inputs[0] = node.emit("Unsqueeze", {inputs[0], node.integers({2})});
}

}  // namespace

void addSignalRules(Rules& rules) {
    const DirectRule::Attribute dtype{"output_datatype", "dtype", {}, typeWords()};
    rules.add({"DFT",
               17,
               "dft",
               {0},
               {},
               {{"inverse"}, {"onesided", "one_sided"}},
               {{1, "length"}},
               importDftAxis,
               exportDftAxis});
    rules.add(
        {"STFT", 17, "stft", {0, 2}, {}, {{"onesided", "one_sided"}}, {{1, "step"}, {3, "length"}}, {}, exportStft});
    for (const auto& [type, mode] :
         {std::pair{"HannWindow", "hann"}, {"HammingWindow", "hamming"}, {"BlackmanWindow", "blackman"}})
        rules.add({type, 17, "window_function", {}, {{"mode", mode}}, {{"periodic"}, dtype}, {{0, "length"}}});
    rules.add(
        {"MelWeightMatrix",
         17,
         "mel_matrix",
         {},
         {},
         {dtype},
         {{0, "bins"}, {1, "length"}, {2, "sample_rate"}, {3, "low", DType::Float32}, {4, "high", DType::Float32}}});
}

}  // namespace sw::onnx
