#pragma once

#include "compute/session/session.h"
#include "core/io/files.h"

namespace sw::cli {

/// Makes the folder, and stages each output there as `.npy`, and with `png` as a picture too. Returns each one's entry
/// in the report, and adds to `notes` what the user should hear.
Fields stageOutputs(StagedFiles& files, const std::filesystem::path& folder, const std::vector<Wire>& outputs,
                    const Results& results, bool png, std::vector<std::string>& notes);

}  // namespace sw::cli
