#pragma once

#include "core/formats/pytorch/node_code.h"

namespace sw::pytorch {

/// By operator.
using Rules = std::map<std::string_view, std::function<std::string(NodeCode&)>>;

// Each is a file of operators/.
void addArithmeticRules(Rules& rules);
void addControlRules(Rules& rules);
void addDataRules(Rules& rules);
void addLayerRules(Rules& rules);
void addLayoutRules(Rules& rules);
void addSequenceLayerRules(Rules& rules);
void addSignalRules(Rules& rules);
void addWindowRules(Rules& rules);

/// Throws Error if there is none.
std::string codeFor(NodeCode& node);

/// With the node's `activation` applied.
std::string activated(const NodeCode& node, const std::string& value);
/// A product with a constant matrix as an `nn.Linear`, if it can be one. `sum` is the node that adds a bias, if any.
std::optional<std::string> asLinear(NodeCode& product, const NodeCode* sum, int biasPort);
/// "dtype=torch.float16", or nothing for float32.
inline std::string dtypeArgument(DType dtype) {
    return keyword("dtype", literal(dtype), "torch.float32");
}

/// Before and after each spatial axis. Empty where that depends on sizes that are not known.
std::optional<std::vector<Padding>> paddingOf(const NodeCode& node, const Dims& kernel);
/// As PyTorch's windows take it. Empty unless each axis has the same at both ends.
std::optional<std::string> symmetricPadding(const std::optional<std::vector<Padding>>& pairs);
/// From the last axis to the first, as `F.pad` takes them.
std::string padAmounts(const std::vector<Padding>& pairs);

}  // namespace sw::pytorch
