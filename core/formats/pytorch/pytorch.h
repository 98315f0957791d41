#pragma once

#include <filesystem>
#include <set>

#include "core/graph/graph.h"

// A model as a Python file that defines a `torch.nn.Module`, with its weights in a safetensors file beside it.
namespace sw {
class StagedFiles;
}

namespace sw::pytorch {

/// Returns what the user should be told. Throws Error if the model has errors, or a node that PyTorch cannot say.
std::vector<std::string> stageModule(const Graph& model, const std::filesystem::path& path, StagedFiles& files);

/// The way back for wired weights: puts each tensor of the module's `state_dict` in place of the constant that it came
/// from, and adds the names that the module has to `used`. Throws Error if one does not fit, or with `needsAll` if one
/// is missing.
Patch restoreWiredWeights(const Graph& model, const std::map<std::string, Tensor>& trained, bool needsAll,
                          std::set<std::string>& used);

}  // namespace sw::pytorch
