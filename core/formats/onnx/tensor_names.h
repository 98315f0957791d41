#pragma once

#include "core/graph/unique_names.h"
#include "core/infer/inference.h"

namespace sw::onnx {

/// The name of each tensor of a sound graph in its exported model, no two alike.
class TensorNames {
public:
    /// In a subgraph, the last inputs are the `captured` tensors, and no other takes a name of the `outer` graph.
    TensorNames(const Graph& graph, const Inference& inference, const TensorNames* outer = nullptr,
                const std::vector<std::string>& captured = {});

    /// One for each output; for an `output` node, the model's output. Empty for an optional one that stays left out.
    const std::vector<std::string>& of(Slot slot) const { return names_[slot]; }
    /// Empty where it is not wired.
    std::string of(Source source) const { return source.slot == noSlot ? "" : names_[source.slot][source.port]; }
    std::string fresh(const std::string& wanted) { return taken_.fresh(wanted); }

    /// Keeps later names apart from those of a subgraph.
    void claimAll(const UniqueNames& inner) { taken_.claimAll(inner); }
    const UniqueNames& taken() const { return taken_; }

private:
    void nameOutput(const Graph& graph, Slot slot);
    void nameRemembered(const Graph& graph, Slot slot);
    void nameOthers(const Graph& graph, Slot slot);

    std::vector<std::vector<std::string>> names_;
    UniqueNames taken_;
};

/// What is remembered of an output's tensor: null, its name, or its declaration.
const Value& rememberedTensor(const Node& node, int port);

}  // namespace sw::onnx
