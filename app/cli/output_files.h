#pragma once

#include "app/cli/commands.h"
#include "core/io/files.h"
#include "core/tensor/axis_roles.h"

namespace sw::cli {

/// The outputs of which --png asks for a picture, with what their axes mean.
using PicturedOutputs = std::map<std::string, AxisRoles>;
PicturedOutputs picturedOutputs(const Graph& graph, const Arguments& arguments);

/// Makes the folder, and stages each output there as `.npy`, and some as pictures too. Returns each one's entry
/// in the report, and adds to `notes` what the user should hear.
Fields stageOutputs(StagedFiles& files, const std::filesystem::path& folder, const std::vector<Wire>& outputs,
                    const Results& results, const PicturedOutputs& pictured, std::vector<std::string>& notes);

}  // namespace sw::cli
