#pragma once

#include <map>

#include "core/tensor/tensor.h"

namespace sw {

/// What the file that a model names under "weights" held when it was read, or why it could not be read.
struct TrainedWeights {
    /// Absolute.
    std::string file;
    /// By their names in PyTorch's `state_dict`.
    std::map<std::string, Tensor> tensors;
    std::string problem;
};

/// Null for a model that is not trained.
using WeightsPtr = std::shared_ptr<const TrainedWeights>;

/// Among a model's extras: the path of that file.
inline constexpr std::string_view weightsKey = "weights";
/// Among a node's extras: the name that its weights go by, where the node has been lifted out of the use that gave it.
inline constexpr std::string_view weightsNameKey = "weights_name";

}  // namespace sw
