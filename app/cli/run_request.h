#pragma once

#include "app/cli/commands.h"
#include "core/ops/source_data.h"

namespace sw::cli {

/// An `input` node that takes its data from a file.
struct InputSource {
    std::string id;
    TensorType type;
    std::filesystem::path file;
    /// By -i, rather than by the graph.
    bool isGiven = false;
    bool takesAnyRank = false;
    PictureRecipe recipe;

    /// Adds to `notes` what was changed to make it fit.
    Tensor load(const std::filesystem::path& from, std::vector<std::string>& notes) const;
};

struct RunSetup {
    /// It observes every `output`, and has no feeds yet.
    Request request;
    std::vector<InputSource> inputs;
};

/// Throws if the graph has errors.
RunSetup setUpRun(const Graph& graph, const Arguments& arguments);

/// With the inputs' files loaded. Also throws if one does not suit its input.
Request makeRunRequest(const Graph& graph, const Arguments& arguments);

void requireOutputs(const std::filesystem::path& graph, const Request& request);

void reportWarnings(const Results& results);

Value::List listFallbacks(const std::vector<NodeNote>& fallbacks);
/// Prints a note for each, and returns them for the JSON.
Value::List reportFallbacks(const std::vector<NodeNote>& fallbacks);

/// Throws an Error with all of their reasons, if there are any.
void throwOnFailures(const std::filesystem::path& graph, const std::vector<NodeNote>& failures);

}  // namespace sw::cli
