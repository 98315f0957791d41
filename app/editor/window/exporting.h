#pragma once

#include <functional>
#include <stop_token>

#include "core/graph/graph.h"
#include "core/io/files.h"

// Exports that can be cancelled until their last moment. Failures are thrown as an Error that names the file.
namespace sw::editor {

/// Adds what belongs at this path, and beside it.
using Staging = std::function<void(StagedFiles& files, const std::filesystem::path& path)>;

/// In the format that the name ends in.
void stageGraph(StagedFiles& files, const std::filesystem::path& path, Graph graph);

/// If it fails or is stopped, the folder stays as it was.
void exportFiles(const std::filesystem::path& path, const Staging& stage, const std::stop_token& stop);

}  // namespace sw::editor
