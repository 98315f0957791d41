#pragma once

#include <filesystem>
#include "core/formats/pytorch/statements.h"
#include "core/graph/graph.h"

// A model as a Python file that defines a `torch.nn.Module`, with its weights in a safetensors file beside it.
namespace sw {
class StagedFiles;
}

namespace sw::pytorch {

/// Returns what the user should be told. Throws Error if the model has errors, or a node that PyTorch cannot say.
std::vector<std::string> stageModule(const Graph& model, const std::filesystem::path& path, StagedFiles& files);

/// Whether the file is one that an export wrote for a model whose layers had no trained weights.
bool holdsSeededWeights(const std::filesystem::path& path);

/// The module's `state_dict`, if the model may have wired weights. Where there is no module, it is empty, or with
/// `needsAll` an Error is thrown.
std::vector<StoredTensor> wiredTensorsOf(const Graph& model, bool needsAll);

/// The way back for wired weights: puts each of those tensors, as trained, in place of the constant that it came from.
/// Throws Error if one does not fit, or with `needsAll` if one is missing.
Patch restoreWiredWeights(const Graph& model, const std::vector<StoredTensor>& stored,
                          const std::map<std::string, Tensor>& trained, bool needsAll);

}  // namespace sw::pytorch
