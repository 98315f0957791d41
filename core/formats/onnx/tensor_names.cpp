#include "core/formats/onnx/tensor_names.h"

#include <algorithm>

#include "core/formats/kit/tensor_names.h"
#include "core/formats/onnx/remembered.h"

namespace sw::onnx {

const Value& rememberedTensor(const Node& node, int port) {
    static const Value nothing;
    const Value::List& tensors = listOf(rememberedOf(node.extras)["outputs"]);
    return port < std::ssize(tensors) ? tensors[port] : nothing;
}

TensorNames::TensorNames(const Graph& graph, const Inference& inference, const TensorNames* outer,
                         const std::vector<std::string>& captured)
    : names_(graph.slotCount()), taken_(outer ? &outer->taken_ : nullptr) {
    for (size_t k = 0; k < captured.size(); ++k)
        names_[inference.scope().block->inputs[inference.scope().block->inputs.size() - captured.size() + k]] = {
            captured[k]};
    const std::vector<Slot> slots = graph.nodeSlots();
    for (Slot slot : slots) {
        names_[slot].resize(inference.checked(slot).outputCount);
        const Fields& remembered = rememberedOf(graph.node(slot)->extras);
        const bool isDefault = inference.checked(slot).is(Role::Constant) && remembered.find("input") &&
                               rememberedTensor(*graph.node(slot), 0).isNull();
        const bool isInput =
            inference.checked(slot).is(Role::Input) || isDefault ||
            (inference.checked(slot).is(Role::Opaque) && remembered.find("input") && !remembered.find("tensor"));
        if (names_[slot].empty() || !names_[slot][0].empty()) continue;
        if (remembered["sparse"].isText()) {
            names_[slot][0] = remembered["sparse"].text();
            taken_.claim(names_[slot][0]);
        } else if (isInput) {
            names_[slot][0] = taken_.fresh(graph.idOf(slot));
        }
    }
    for (Slot slot : slots) {
        if (inference.checked(slot).is(Role::Output)) nameOutput(graph, slot);
    }
    for (Slot slot : slots) nameRemembered(graph, slot);
    for (Slot slot : slots) nameOthers(graph, slot);
}

void TensorNames::nameOutput(const Graph& graph, Slot slot) {
    const Source source = graph.sources(slot)[0];
    std::string& tensor = names_[source.slot][source.port];
    // A model may list an input as an output, or an output twice, and ids cannot repeat.
    const bool repeats = rememberedOf(graph.node(slot)->extras)["name"] == tensor;
    names_[slot][0] = repeats ? tensor : taken_.fresh(graph.idOf(slot));
    if (tensor.empty()) tensor = names_[slot][0];
}

void TensorNames::nameRemembered(const Graph& graph, Slot slot) {
    for (int port = 0; std::string & name : names_[slot]) {
        const Value& tensor = rememberedTensor(*graph.node(slot), port++);
        const Value& wanted = tensor.isFields() ? tensor.fields()["name"] : tensor;
        if (name.empty() && wanted.isText() && taken_.claim(wanted.text())) name = wanted.text();
    }
}

void TensorNames::nameOthers(const Graph& graph, Slot slot) {
    for (int port = 0; port < std::ssize(names_[slot]); ++port) {
        if (!names_[slot][port].empty()) continue;
        const auto reads = [&](Slot reader) {
            return std::ranges::count(graph.sources(reader), Source{slot, port}) > 0;
        };
        if (rememberedTensor(*graph.node(slot), port) == "" && std::ranges::none_of(graph.consumers(slot), reads))
            continue;
        names_[slot][port] = taken_.fresh(usualTensorName(graph.idOf(slot), port));
    }
}

}  // namespace sw::onnx
