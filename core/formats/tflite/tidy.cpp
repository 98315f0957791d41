#include "core/formats/tflite/tidy.h"

#include <algorithm>
#include <array>
#include <functional>

namespace sw::tflite {
namespace {

void forEachTensorIndex(Subgraph& subgraph, const std::function<void(int&)>& visit) {
    std::vector<std::vector<int>*> lists{&subgraph.inputs, &subgraph.outputs};
    for (Operation& operation : subgraph.operations)
        lists.insert(lists.end(), {&operation.inputs, &operation.outputs, &operation.intermediates});
    for (std::vector<int>* list : lists)
        for (int& index : *list)
            if (index != noTensor) visit(index);
}

}  // namespace

void fuseActivations(Subgraph& subgraph) {
    constexpr std::array<std::string_view, 3> clamps{"RELU", "RELU_N1_TO_1", "RELU6"};
    constexpr std::array<std::string_view, 8> hosts{
        "CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D", "FULLY_CONNECTED", "ADD", "SUB", "MUL", "DIV"};
    std::vector<int> mentions(subgraph.tensors.size());
    forEachTensorIndex(subgraph, [&](int index) { ++mentions[index]; });
    std::vector<int> hostOf(subgraph.tensors.size(), -1);
    std::vector<Operation> kept;
    for (Operation& operation : subgraph.operations) {
        const auto* clamp = operation.isCustom ? clamps.end() : std::ranges::find(clamps, operation.type);
        if (const int input = clamp == clamps.end() ? noTensor : operation.inputs[0];
            input != noTensor && hostOf[input] >= 0 && mentions[input] == 2 &&
            subgraph.tensors[input].type == "float32") {
            kept[hostOf[input]].options.set("activation", clamp - clamps.begin() + 1);
            kept[hostOf[input]].outputs = operation.outputs;
            continue;
        }
        if (operation.options["activation"] == 0 && std::ranges::count(hosts, operation.type) > 0)
            hostOf[operation.outputs[0]] = static_cast<int>(kept.size());
        kept.push_back(std::move(operation));
    }
    subgraph.operations = std::move(kept);
}

void dropUnusedTensors(Subgraph& subgraph) {
    std::vector<int> places(subgraph.tensors.size(), noTensor);
    std::vector<TensorEntry> used;
    forEachTensorIndex(subgraph, [&](int& index) {
        if (places[index] == noTensor) {
            places[index] = static_cast<int>(used.size());
            used.push_back(std::move(subgraph.tensors[index]));
        }
        index = places[index];
    });
    subgraph.tensors = std::move(used);
}

}  // namespace sw::tflite
