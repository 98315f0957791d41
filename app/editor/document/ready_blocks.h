#pragma once

#include <filesystem>

#include "core/graph/graph.h"

// The library of blocks. An entry is a graph file with an `input`, a node that uses blocks, and any constants of that.
namespace sw::editor {

struct ReadyBlock {
    std::string name;
    std::shared_ptr<const Graph> graph;
    /// It is written for NHWC, and is fitted to whatever it is added after.
    bool isBuiltIn = false;
};

/// The built-in ones, and then the user's own. A file that cannot be read is left out.
const std::vector<ReadyBlock>& readyBlocks();

/// An entry for one of a model's blocks.
Graph entryFor(const Graph& model, const std::string& block);
/// Keeps it among the user's own, in place of any of that name, and returns its file. Throws Error.
std::filesystem::path saveToLibrary(const Graph& model, const std::filesystem::path& folder, const std::string& block);

}  // namespace sw::editor
