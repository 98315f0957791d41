#pragma once

#include "core/ops/checked_node.h"
#include "core/ops/composition.h"

// A layer that owns its weights is a few ordinary nodes with those weights wired to them. Inference, runs and the
// export to ONNX all go by that *wired form*, so an operator says nothing twice.
namespace sw {

namespace prim {
class Builder;
}

/// A tensor that a layer owns, named and laid out as in PyTorch.
struct Weight {
    /// After the layer's own name and a dot. Empty for a learned constant.
    std::string name;
    Dims dims;
    /// Until it is trained it is this number, plus uniform noise up to `spread` either way.
    double centre = 0;
    double spread = 0;
};

struct WiredForm {
    /// The layer's own input.
    static Wire input(int port) { return {"input " + std::to_string(port)}; }
    static Wire wireOf(const Weight& weight) { return {"weight " + weight.name}; }
    Wire own(Weight weight) { return wireOf(weights.emplace_back(std::move(weight))); }

    /// Of every weight.
    DType dtype = DType::Float32;
    std::vector<Weight> weights;
    Composition steps;
    std::vector<Wire> outputs;
};

/// As the node is written, sound or not.
bool ownsWeights(const Node& node);

// The rest are for a sound node that owns weights.

/// Fails as a shape rule does.
WiredForm wiredFormOf(const CheckedNode& node, std::span<const Fact* const> inputs);
/// "stage.1.conv.weight".
std::string fullNameOf(const CheckedNode& node, const Weight& weight);
/// One for each of the form's weights: all trained, or else all seeded.
std::vector<Tensor> weightValues(const CheckedNode& node, const WiredForm& form);
/// Given the node's problems.
bool isTrained(const CheckedNode& node, const std::vector<Problem>& problems);

/// Throws SizeOverflow.
Size arithmeticOfLayer(const CheckedNode& node, std::span<const Fact* const> inputs);

/// Its shape rule and its lowering.
std::vector<Fact> inferLayer(const CheckedNode& node, std::span<const Fact* const> inputs, Findings& findings);
std::vector<prim::Ref> lowerLayer(const CheckedNode& node, prim::Builder& builder,
                                  std::span<const std::optional<prim::Ref>> inputs, std::span<const Fact* const> facts);

/// The form's steps, after a constant for each weight, under its full name. What follows from the weights alone is
/// computed. The layer's inputs are still `WiredForm::input`.
struct WiredNodes {
    std::vector<Node> nodes;
    std::vector<Wire> outputs;
};
WiredNodes withWeightsWired(const CheckedNode& node, std::span<const Fact* const> inputs);

}  // namespace sw
