#include "compute/session/expected_values.h"

#include <cmath>

#include "app/cli/printing.h"
#include "app/cli/run_request.h"
#include "compute/session/placeholders.h"
#include "core/formats/source_model.h"
#include "core/io/files.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

std::string errorText(double error) {
    return error == 0 ? "0" : fmt::format("{:.1e}", error);
}

/// Every layer of a quantized model is off, so the question is which is the worst.
void printRanking(const Graph& graph, const Comparison& comparison) {
    const std::vector<ValueError> ranked = comparison.worstFirst();
    std::vector<Row> rows{{"node", "operator", "own", "cosine", "SNR in dB", "total", ""}};
    const Inference inference(graph);
    const auto operatorOf = [&](const std::string& id) {
        const std::string foreign = foreignOperatorOf(graph, graph, inference, graph.slotOf(id));
        return escape(foreign.empty() || !isImported(graph) ? graph.find(id)->op : foreign);
    };
    for (const ValueError& row : ranked)
        rows.push_back({escape(nameOf(row.value)), row.isWeight ? "weights" : operatorOf(row.value.node),
                        errorText(row.own), fmt::format("{:.5f}", row.cosine), fmt::format("{:.1f}", row.signalToNoise),
                        errorText(row.total), row.remark});
    printTable(rows, 2);
    fmt::print("\nThe layer with the largest own error is {}.\n", quote(nameOf(ranked[0].value)));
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
        fmt::print("The first to exceed the tolerance of {:g} is {}.\n", tolerance, quote(nameOf(failing->value)));
    } else {
        fmt::print("{} compared, all within {:g}.\n", counted(std::ssize(comparison.rows), "value"), tolerance);
    }
}

Fields comparisonReport(const Session& session, const Comparison& comparison, double tolerance) {
    Value::List rows;
    for (const ValueError& row : comparison.rows) {
        rows.emplace_back(Fields{{"node", row.value.node},
                                 {"port", row.value.port},
                                 {"own", numberOrWord(row.own)},
                                 {"inherited", numberOrWord(row.inherited)},
                                 {"total", numberOrWord(row.total)},
                                 {"cosine", row.cosine},
                                 {"snr_db", numberOrWord(row.signalToNoise)},
                                 {"weight", row.isWeight},
                                 {"non_finite", row.nonFiniteCount}});
    }
    const ValueError* failing = comparison.firstFailing(tolerance);
    return {{"backend", toString(session.kind())},
            {"device", session.deviceName()},
            {"tolerance", tolerance},
            {"values", rows},
            {"first_failing", failing ? Value(failing->value.node) : Value()},
            {"worst", comparison.worstFirst()[0].value.node},
            {"first_non_finite", comparison.firstNonFinite ? Value(comparison.firstNonFinite->node) : Value()}};
}

}  // namespace

int compare(const Arguments& arguments) {
    const Graph given = openGivenGraph(arguments);
    const Request request = makeRunRequest(given, arguments);
    for (const NodePtr& node : given.nodes())
        if (const std::string doubt = doubtAbout(node->attachment.get()); !doubt.empty())
            printWarning(fmt::format("{} {} {}", node->op, quote(node->id), doubt));
    Session session(arguments.backend);
    const auto [graph, expected, comparison, twins] = compareAgainst(session, given, request, arguments.against);
    if (twins == Twins::OtherIsQuantized)
        printRemark("note", fmt::format("the rows are the nodes of {}, which is the quantized one", quote(arguments.against.string())));
    const bool lacksData = std::ranges::any_of(comparison.failures, [&given](const NodeNote& failure) {
        return given.find(failure.node) && roleOf(*given.find(failure.node)) == Role::Input;
    });
    if (lacksData || comparison.rows.empty() || arguments.against.empty()) throwOnFailures(arguments.graph, comparison.failures);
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
    } else if (twins != Twins::Alike && failing) {
        printRanking(graph, comparison);
    } else {
        printComparison(graph, comparison, arguments.tolerance);
    }
    return failing ? exitFault : exitDone;
}

}  // namespace sw::cli
