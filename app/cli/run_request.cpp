#include "app/cli/run_request.h"

#include <algorithm>

#include "app/cli/printing.h"
#include "app/pictures/input_files.h"
#include "core/formats/source_model.h"
#include "core/infer/place.h"
#include "core/io/files.h"
#include "core/ops/source_data.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

using InputPaths = std::map<std::string, std::filesystem::path>;

InputPaths givenPaths(const Graph& graph, const Arguments& arguments, const std::vector<std::string_view>& inputs) {
    std::map<std::string, std::string_view> idsByName;
    for (const std::string_view id : inputs) idsByName.emplace(id, id);
    for (const std::string_view id : inputs)
        for (const std::string& alias : aliasesOf(*graph.find(std::string(id)))) idsByName.emplace(alias, id);
    InputPaths paths;
    for (const std::string& given : arguments.inputs) {
        if (given.find('=') == std::string::npos) throw UsageError("-i takes NAME=FILE, not {}", quote(given));
        // An id may itself hold '=', so the longest that fits wins.
        std::string_view name;
        for (const auto& entry : idsByName) {
            if (entry.first.size() > name.size() && given.starts_with(entry.first + '=')) name = entry.first;
        }
        if (name.empty()) {
            throw fileError(arguments.graph, "has no input {}. {}", quote(given.substr(0, given.find('='))),
                            inputs.empty() ? "It takes none." : "It takes " + listWords(inputs) + ".");
        }
        if (!paths.emplace(idsByName.at(std::string(name)), resolvePath(given.substr(name.size() + 1))).second)
            throw UsageError("-i gives {} twice", quote(name));
    }
    return paths;
}

}  // namespace

void requireOutputs(const std::filesystem::path& graph, const Request& request) {
    if (request.observed.empty()) throw fileError(graph, R"(has no "output" node, so there is nothing to compute)");
}

void reportWarnings(const Results& results) {
    for (const NodeNote& warning : results.warnings) printWarning(warning.reason);
}

Value::List listFallbacks(const std::vector<NodeNote>& fallbacks) {
    Value::List report;
    for (const auto& [node, reason] : fallbacks) report.emplace_back(Fields{{"node", node}, {"reason", reason}});
    return report;
}

Value::List reportFallbacks(const std::vector<NodeNote>& fallbacks) {
    for (const auto& [node, reason] : fallbacks)
        printRemark("note", fmt::format("node {} ran on the CPU: {}", quote(node), reason));
    return listFallbacks(fallbacks);
}

void throwOnFailures(const std::filesystem::path& graph, const std::vector<NodeNote>& failures) {
    if (failures.empty()) return;
    std::string reasons;
    for (const NodeNote& failure : failures) reasons += "\n" + failure.reason;
    throw fileError(graph, "cannot run:{}", reasons);
}

RunSetup setUpRun(const Graph& graph, const Arguments& arguments) {
    const Inference inference(graph);
    Request request;
    std::vector<std::string_view> inputs;
    std::vector<NodeNote> errors;
    for (Slot slot : graph.nodeSlots()) {
        if (inference.checked(slot).is(Role::Input)) inputs.push_back(graph.idOf(slot));
        if (inference.checked(slot).is(Role::Output)) request.observed.push_back({graph.idOf(slot)});
    }
    forEachNode(graph, inference, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        for (const Problem& problem : at.inference.problems(at.slot)) {
            if (problem.severity != Severity::Error)
                printWarning(at.describe(problem));
            else if (!problem.isEcho)
                errors.push_back({at.path(), at.describe(problem)});
        }
    });
    InputPaths paths = givenPaths(graph, arguments, inputs);
    throwOnFailures(arguments.graph, errors);

    std::vector<InputSource> sources;
    for (std::string_view name : inputs) {
        const std::string id(name);
        const Slot slot = graph.slotOf(id);
        const Attributes& attrs = inference.checked(slot).attrs;
        const bool isGiven = paths.contains(id);
        if (attrs.has("file")) paths.try_emplace(id, resolvePath(attrs.word("file"), arguments.graph.parent_path()));
        if (paths.contains(id))
            sources.push_back(
                {id, declaredType(attrs), paths.at(id), isGiven, takesAnyRank(attrs), pictureRecipeOf(attrs)});
    }
    return {std::move(request), std::move(sources)};
}

Tensor InputSource::load(const std::filesystem::path& from, std::vector<std::string>& notes) const {
    try {
        const LoadedInput loaded = loadInput(from, id, takesAnyRank ? withRankOf(from, id, type) : type, recipe);
        notes.insert(notes.end(), loaded.notes.begin(), loaded.notes.end());
        return loaded.tensor;
    } catch (const Error& error) {
        throw Error("input {}: {}", quote(id), error.what());
    }
}

Request makeRunRequest(const Graph& graph, const Arguments& arguments) {
    auto [request, inputs] = setUpRun(graph, arguments);
    for (const InputSource& input : inputs) {
        std::vector<std::string> notes;
        request.feeds.emplace(input.id, input.load(input.file, notes));
        for (const std::string& note : notes) printRemark("note", note);
    }
    return request;
}

}  // namespace sw::cli
