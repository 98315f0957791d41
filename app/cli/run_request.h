#pragma once

#include "app/cli/commands.h"

namespace sw::cli {

/// What running a graph from the command line takes: every `output` observed, and the inputs' files loaded.
/// Throws if the graph has errors, or a file does not suit its input.
Request makeRunRequest(const Graph& graph, const Arguments& arguments);

void requireOutputs(const std::filesystem::path& graph, const Request& request);

/// Prints a note for each, and returns them for the JSON.
Value::List reportFallbacks(const std::vector<NodeNote>& fallbacks);

/// Throws an Error with all of their reasons, if there are any.
void throwOnFailures(const std::filesystem::path& graph, const std::vector<NodeNote>& failures);

}  // namespace sw::cli
