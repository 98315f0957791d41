#include "compute/session/compare.h"

#include <cmath>

#include "app/cli/printing.h"
#include "app/cli/run_request.h"
#include "compute/session/placeholders.h"
#include "core/formats/formats.h"
#include "core/infer/inlining.h"
#include "core/io/files.h"
#include "core/io/named_arrays.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

/// So that each node inside a block has a row of its own.
Graph writtenOut(const Graph& graph) {
    return graph.blocks().empty() ? graph : inlineBlocks(graph, Inference(graph), {.keepsOutputs = true});
}

ExpectedValues expectedValues(const Arguments& arguments, const Graph& graph, const Request& request,
                              Session& session) {
    if (arguments.against.empty()) {
        Session reference(BackendKind::Reference);
        return valuesOf(reference, graph, request);
    }
    if (holdsNamedArrays(arguments.against)) return matchByName(graph, readNamedArrays(arguments.against));
    return valuesOfOtherVersion(session, graph, request, writtenOut(openGraph(arguments.against)));
}

Value errorValue(double error) {
    return std::isinf(error) ? Value("inf") : Value(error);
}

std::string errorText(double error) {
    return error == 0 ? "0" : fmt::format("{:.1e}", error);
}

void printComparison(const Graph& graph, const Comparison& comparison, double tolerance) {
    std::vector<Row> rows{{"node", "operator", "own", "inherited", "total", "NaN or inf", ""}};
    for (const ValueError& row : comparison.rows) {
        const std::string mark = !row.remark.empty()     ? row.remark
                                 : row.own > tolerance   ? "fails"
                                 : row.total > tolerance ? "follows"
                                                         : "";
        rows.push_back({escape(nameOf(row.value)), escape(graph.find(row.value.node)->op), errorText(row.own),
                        errorText(row.inherited), errorText(row.total),
                        row.nonFiniteCount > 0 ? std::to_string(row.nonFiniteCount) : "", mark});
    }
    printTable(rows, 2);
    fmt::print("\n");
    if (comparison.firstNonFinite)
        fmt::print("NaN or infinity first appears in {}.\n", quote(nameOf(*comparison.firstNonFinite)));
    if (const ValueError* failing = comparison.firstFailing(tolerance)) {
        fmt::print("The first to pass the tolerance of {:g} is {}.\n", tolerance, quote(nameOf(failing->value)));
    } else {
        fmt::print("{} compared, all within {:g}.\n", counted(std::ssize(comparison.rows), "value"), tolerance);
    }
}

Fields comparisonReport(const Session& session, const Comparison& comparison, double tolerance) {
    Value::List rows;
    for (const ValueError& row : comparison.rows) {
        rows.emplace_back(Fields{{"node", row.value.node},
                                 {"port", row.value.port},
                                 {"own", errorValue(row.own)},
                                 {"inherited", errorValue(row.inherited)},
                                 {"total", errorValue(row.total)},
                                 {"non_finite", row.nonFiniteCount}});
    }
    const ValueError* failing = comparison.firstFailing(tolerance);
    return {{"backend", toString(session.kind())},
            {"device", session.deviceName()},
            {"tolerance", tolerance},
            {"values", rows},
            {"first_failing", failing ? Value(failing->value.node) : Value()},
            {"first_non_finite", comparison.firstNonFinite ? Value(comparison.firstNonFinite->node) : Value()}};
}

}  // namespace

int compare(const Arguments& arguments) {
    const Graph graph = writtenOut(openGivenGraph(arguments));
    const Request request = makeRunRequest(graph, arguments);
    for (const NodePtr& node : graph.nodes())
        if (const std::string doubt = doubtAbout(node->attachment.get()); !doubt.empty())
            printWarning(fmt::format("{} {} {}", node->op, quote(node->id), doubt));
    Session session(arguments.backend);
    const ExpectedValues expected = expectedValues(arguments, graph, request, session);
    const Comparison comparison = compareValues(session, graph, request, expected);
    if (comparison.rows.empty() || arguments.against.empty()) throwOnFailures(arguments.graph, comparison.failures);
    for (const NodeNote& failure : comparison.failures) printRemark("warning", failure.reason);
    if (comparison.rows.empty())
        throw fileError(arguments.against, "has no tensor with the name of a node of {}",
                        quote(arguments.graph.string()));

    const ValueError* failing = comparison.firstFailing(arguments.tolerance);
    if (failing && !arguments.output.empty()) {
        saveReplay(graph, comparison, expected, failing->value.node, arguments.output);
        printRemark("note", fmt::format("{} replays {}", quote(arguments.output.string()), quote(failing->value.node)));
    }
    if (arguments.json) {
        printJson(comparisonReport(session, comparison, arguments.tolerance));
    } else {
        printComparison(graph, comparison, arguments.tolerance);
    }
    return failing ? exitFault : exitDone;
}

}  // namespace sw::cli
