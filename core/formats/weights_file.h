#pragma once

#include <filesystem>

#include "core/graph/graph.h"

namespace sw {

struct LoadedWeights {
    Patch patch;
    /// What the user should be told, as whole sentences.
    std::vector<std::string> notes;
};

/// Makes a model take its weights from a .safetensors or .npz file. `written` is the path as the model is to name it,
/// from `folder`. Layers that own weights look theirs up, and report any that do not fit. Wired weights that the
/// PyTorch export made parameters are replaced. Throws an Error that names the file, if it cannot be read or the wired
/// weights do not fit.
LoadedWeights loadTrainedWeights(const Graph& model, const std::string& written, const std::filesystem::path& folder);

/// For the file that the model names already, if any. What would be thrown is left for the layers to report.
Patch attachTrainedWeights(const Graph& model, const std::filesystem::path& folder);

}  // namespace sw
