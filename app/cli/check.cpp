#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/source_model.h"
#include "core/infer/costs.h"
#include "core/infer/fixes.h"
#include "core/infer/origins.h"
#include "core/infer/trial_sizes.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

Fields withCost(Fields fields, const Cost& cost) {
    const Value sizes = toValue({cost.parameters, cost.arithmetic, cost.bytes});
    for (size_t k = 0; const char* key : {"parameters", "arithmetic", "bytes"}) fields.append(key, sizes.list()[k++]);
    return fields;
}

std::string briefBytes(const Size& bytes) {
    return bytes.isNumber() ? describeBytes(static_cast<double>(bytes.number())) : toString(bytes) + " bytes";
}

struct Diagnostic {
    std::string node;
    Problem problem;
    std::string message;
    std::vector<std::string> fixes;
};

std::vector<Diagnostic> diagnose(Graph& graph, Inference& inference) {
    // Origins and fixes each take a walk of the graph, and nobody reads thousands of them.
    constexpr size_t mostExplained = 200;
    // Trying a fix replaces what inference holds, so all are listed first.
    std::vector<Diagnostic> diagnostics;
    std::vector<Place> places;
    forEachNode(graph, inference, NodeOrder::SourcesFirst, [&](const Place& place, const NodeAt& at) {
        for (const Problem& problem : at.inference.problems(at.slot)) {
            if (problem.isEcho) continue;
            diagnostics.push_back({at.path(), problem, at.describe(problem)});
            if (places.size() < mostExplained) places.push_back(place);
        }
    });
    for (size_t k = 0; k < places.size(); ++k) {
        Diagnostic& diagnostic = diagnostics[k];
        diagnostic.message = describeWithOrigins(graph, inference, places[k], diagnostic.problem);
        for (const Fix& fix : fixesFor(graph, inference, places[k], diagnostic.problem))
            diagnostic.fixes.push_back(fix.title);
    }
    return diagnostics;
}

Value::List diagnosticsReport(const std::vector<Diagnostic>& diagnostics) {
    Value::List report;
    for (const Diagnostic& each : diagnostics) {
        Value::List fixes;
        for (const std::string& title : each.fixes) fixes.emplace_back(Fields{{"title", title}});
        report.emplace_back(Fields{{"severity", toString(each.problem.severity)},
                                   {"code", toString(each.problem.code)},
                                   {"node", each.node},
                                   {"message", each.message},
                                   {"fixes", std::move(fixes)}});
    }
    return report;
}

Fields checkReport(const Graph& graph, const Inference& inference, const std::vector<Diagnostic>& diagnostics) {
    Value::List nodes;
    forEachNode(graph, inference, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        const Operator* op = at.checked().op;
        Value::List outputs;
        for (const Fact& fact : at.inference.outputs(at.slot)) outputs.emplace_back(toFields(fact));
        nodes.emplace_back(
            withCost({{"id", at.path()}, {"op", op ? op->name : at.node().op}, {"outputs", std::move(outputs)}},
                     costOf(at.graph, at.inference, at.slot)));
    });
    return {{"nodes", std::move(nodes)},
            {"diagnostics", diagnosticsReport(diagnostics)},
            {"total", withCost({}, totalCost(graph, inference))},
            {"peak_activation_bytes", toValue({peakActivationBytes(graph, inference, isSealed)}).list()[0]}};
}

void printCheck(const Graph& graph, const Inference& inference, const std::vector<Diagnostic>& diagnostics) {
    std::vector<Row> rows{{"node", "operator", "result", "parameters", "arithmetic", "memory"}};
    forEachNode(graph, inference, NodeOrder::SourcesFirst, [&](const Place&, const NodeAt& at) {
        std::vector<std::string> types;
        for (const Fact& fact : at.inference.outputs(at.slot)) types.push_back(toString(fact));
        if (types.empty()) types.emplace_back(hasErrors(at.inference.problems(at.slot)) ? "error" : "-");
        const Cost cost = costOf(at.graph, at.inference, at.slot);
        rows.push_back({escape(at.path()), escape(at.node().op), fmt::to_string(fmt::join(types, ", ")),
                        cost.parameters == 0 ? "" : briefCount(cost.parameters),
                        cost.arithmetic == 0 ? "" : briefCount(cost.arithmetic),
                        cost.bytes == 0 || cost.bytes.isUnknown() ? "" : briefBytes(cost.bytes)});
    });
    const int64_t nodeCount = std::ssize(rows) - 1;
    const Cost total = totalCost(graph, inference);
    rows.push_back(
        {"total", "", "", briefCount(total.parameters), briefCount(total.arithmetic), briefBytes(total.bytes)});
    printTable(rows, 3);
    if (const Size peak = peakActivationBytes(graph, inference, isSealed);
        peak.isNumber() && inference.errorCount() == 0)
        fmt::print("\nLive activations peak at {}{}.\n", briefBytes(peak),
                   usualTrialSizes(graph, inference).empty() ? "" : ", with each named size at 1");
    for (const Diagnostic& each : diagnostics) {
        fmt::print("\n{}: {}\n", toString(each.problem.severity), each.message);
        for (const std::string& title : each.fixes) fmt::print("  fix: {}\n", title);
    }
    const int64_t warnings = std::ssize(diagnostics) - inference.errorCount();
    fmt::print("\n{}, {}, {}\n", counted(nodeCount, "node"), counted(inference.errorCount(), "error"),
               counted(warnings, "warning"));
}

}  // namespace

int check(const Arguments& arguments) {
    Graph graph = openGivenGraph(arguments);
    Inference inference(graph);
    if (!arguments.output.empty()) {
        for (const AppliedFix& fix : applyFirstFixes(graph, inference))
            printRemark("fixed", quote(fix.node) + ": " + fix.title);
        inference.update(
            graph,
            graph.apply(rebasePaths(graph, arguments.graph.parent_path(), arguments.output.parent_path())).changes);
        for (const std::string& note : saveGraph(graph, arguments.output)) printRemark("note", note);
    }
    const std::vector<Diagnostic> diagnostics = diagnose(graph, inference);
    if (arguments.json) {
        printJson(checkReport(graph, inference, diagnostics));
    } else {
        printCheck(graph, inference, diagnostics);
    }
    return inference.errorCount() > 0 ? exitFault : exitDone;
}

}  // namespace sw::cli
