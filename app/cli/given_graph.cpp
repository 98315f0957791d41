#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/weights_file.h"
#include "core/io/files.h"
#include "core/ops/checked_node.h"
#include "core/ops/expression.h"
#include "core/ops/source_data.h"
#include "core/ops/spelling.h"
#include "core/tensor/picture_axes.h"

namespace sw::cli {
namespace {

Patch withPictureAttributes(const Graph& graph, const Arguments& arguments) {
    Patch patch;
    if (arguments.pictureAttributes.empty()) return patch;
    const Scope scope = Scope::of(graph);
    for (const NodePtr& node : graph.nodes()) {
        if (roleOf(*node) != Role::Input) continue;
        const CheckedNode checked(*node, scope);
        if (checked.isSound() && !takesAnyRank(checked.attrs) && !pictureAxesOf(declaredType(checked.attrs).shape))
            continue;
        Node input = *node;
        input.attrs = merged(input.attrs, arguments.pictureAttributes);
        patch.put(std::move(input));
    }
    if (patch.empty())
        throw fileError(arguments.graph,
                        "has no input that takes a picture, so --fit, --channel-order, --mean and --std do not apply");
    return patch;
}

}  // namespace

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
    graph.apply(withPictureAttributes(graph, arguments));
    if (!arguments.weights.empty()) {
        const std::filesystem::path folder = arguments.graph.parent_path();
        const LoadedWeights loaded = loadTrainedWeights(
            graph, rebasedPath(arguments.weights.string(), {}, folder).value_or(arguments.weights.string()), folder);
        graph.apply(loaded.patch);
        for (const std::string& note : loaded.notes) printRemark("note", note);
    }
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
