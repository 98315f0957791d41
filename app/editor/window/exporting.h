#pragma once

#include <functional>
#include <stop_token>

#include "core/graph/graph.h"
#include "core/io/files.h"

// Exports that can be cancelled until their last moment. Failures are thrown as an Error that names the file.
namespace sw::editor {

/// Adds what belongs at this path, and beside it.
/// Returns what the user should be told.
using Staging = std::function<std::vector<std::string>(StagedFiles& files, const std::filesystem::path& path)>;

/// In the format that the name ends in, which may be that of a drawing.
std::vector<std::string> stageExport(StagedFiles& files, const std::filesystem::path& path, const Graph& graph);

/// Files that are written but not yet in their places. They go when this does.
struct PendingExport {
    StagedFiles files;
    /// Sentences: what the model is, how large, and what had to change.
    std::string description;
};

/// For a format that can describe its files.
void prepareExport(PendingExport& pending, const std::filesystem::path& path, const Graph& graph);

/// If it fails or is stopped, the folder stays as it was.
std::vector<std::string> exportFiles(const std::filesystem::path& path, const Staging& stage,
                                     const std::stop_token& stop);

}  // namespace sw::editor
