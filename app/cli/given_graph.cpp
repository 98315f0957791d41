#include "app/cli/commands.h"
#include "core/formats/formats.h"
#include "core/io/files.h"
#include "core/ops/expression.h"
#include "core/ops/spelling.h"

namespace sw::cli {

Graph openGivenGraph(const Arguments& arguments) {
    Graph graph = openGraph(arguments.graph);
    Fields params = graph.params();
    for (const std::string& given : arguments.params) {
        const size_t sign = given.find('=');
        if (sign == std::string::npos) throw UsageError("--set takes NAME=VALUE, not {}", quote(given));
        const std::string name = given.substr(0, sign);
        if (!params.find(name)) {
            std::vector<std::string_view> names;
            for (const auto& param : params) names.push_back(param.first);
            throw fileError(arguments.graph, "has no param {}. {}", quote(name),
                            names.empty() ? "It has none." : "--set takes " + listWords(names) + ".");
        }
        try {
            params.set(name, evaluateExpression(given.substr(sign + 1), params));
        } catch (const Error& error) {
            throw UsageError("--set needs a number for {}, not {}: {}", quote(name), quote(given.substr(sign + 1)),
                             error.what());
        }
    }
    graph.apply({{Patch::SetParams{std::move(params)}}});
    for (const std::string& given : arguments.inputs) {
        // An id may itself hold '='.
        for (size_t sign = given.find('='); sign != std::string::npos; sign = given.find('=', sign + 1)) {
            const Node* named = graph.find(given.substr(0, sign));
            if (auto input = named ? inputInPlaceOf(*named) : std::nullopt) graph.apply(Patch().put(std::move(*input)));
        }
    }
    return graph;
}

}  // namespace sw::cli
