#pragma once

#include <stop_token>

#include "core/graph/graph.h"

// The steps of model surgery, for the command line and the editor alike. Values and nodes are named as users name them:
// by id, by path, or as in the source model. A step that cannot be done throws an Error that says what would work.
namespace sw::surgery {

/// What a step promises of the model's results.
enum class Claim { Nothing, Same, SameInFloat16, SameOnceExported };

struct Step {
    Patch patch;
    /// One sentence that says what it did.
    std::string summary;
    /// Whole sentences, for what the user may not expect.
    std::vector<std::string> notes;
    Claim claim = Claim::Nothing;
};

/// By name.
Step fixSizes(const Graph& model, const std::map<std::string, int64_t>& sizes);
/// By input.
Step setShapes(const Graph& model, const std::map<std::string, Shape>& shapes);
Step cut(const Graph& model, const std::vector<std::string>& from, const std::vector<std::string>& to);
Step rename(const Graph& model, const std::string& old, const std::string& name);
Step replace(const Graph& model, const Graph& find, const Graph& with);
/// Each wire is an output of the model and an input of the other. Without any, they go together in order.
Step join(const Graph& model, const Graph& other, const std::vector<std::pair<std::string, std::string>>& wires);
Step takeBytes(const Graph& model, const std::string& input);
/// With `isForRuntime`, layers and params are written out first, since a runtime knows neither.
Step simplify(const Graph& model, bool isForRuntime, const std::stop_token& stop = {});
Step halve(const Graph& model, const std::vector<std::string>& excepted);
Step setOpset(const Graph& model, int64_t opset);

}  // namespace sw::surgery
