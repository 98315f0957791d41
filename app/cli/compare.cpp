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

/// Why a row cannot be compared, or else what it is compared with, where its name does not say.
std::string remarkOn(const ValueError& row, const Compared& compared) {
    const auto partner = compared.partners.find(nameOf(row.value));
    return row.remark.empty() && partner != compared.partners.end() ? "against " + escape(partner->second) : row.remark;
}

/// Every layer of a quantized model is off, so the question is which is the worst.
void printRanking(const Compared& compared) {
    const Graph& graph = compared.graph;
    const std::vector<ValueError> ranked = compared.comparison.worstFirst();
    std::vector<Row> rows{{"node", "operator", "own", "cosine", "SNR in dB", "total", ""}};
    const Inference inference(graph);
    const auto operatorOf = [&](const std::string& id) {
        const std::string foreign = foreignOperatorOf(graph, graph, inference, graph.slotOf(id));
        return escape(foreign.empty() || !isImported(graph) ? graph.find(id)->op : foreign);
    };
    for (const ValueError& row : ranked)
        rows.push_back({escape(nameOf(row.value)), row.isWeight ? "weights" : operatorOf(row.value.node),
                        errorText(row.own), fmt::format("{:.5f}", row.cosine), fmt::format("{:.1f}", row.signalToNoise),
                        errorText(row.total), remarkOn(row, compared)});
    printTable(rows, 2);
    fmt::print("\nThe layer with the largest own error is {}.\n", quote(nameOf(ranked[0].value)));
}

void printComparison(const Compared& compared, double tolerance) {
    const Comparison& comparison = compared.comparison;
    std::vector<Row> rows{{"node", "operator", "own", "inherited", "total", "NaN or inf", ""}};
    for (const ValueError& row : comparison.rows) {
        const std::string mark = !row.remark.empty()     ? ""
                                 : row.own > tolerance   ? "fails "
                                 : row.total > tolerance ? "follows "
                                                         : "";
        std::string remark = mark + remarkOn(row, compared);
        if (remark.ends_with(' ')) remark.pop_back();
        rows.push_back({escape(nameOf(row.value)), escape(compared.graph.find(row.value.node)->op), errorText(row.own),
                        errorText(row.inherited), errorText(row.total),
                        row.nonFiniteCount > 0 ? std::to_string(row.nonFiniteCount) : "", remark});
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

Fields comparisonReport(const Session& session, const Compared& compared, double tolerance) {
    const Comparison& comparison = compared.comparison;
    Value::List rows;
    for (const ValueError& row : comparison.rows) {
        const auto partner = compared.partners.find(nameOf(row.value));
        rows.emplace_back(Fields{{"node", row.value.node},

                                 {"port", row.value.port},
                                 {"own", numberOrWord(row.own)},
                                 {"inherited", numberOrWord(row.inherited)},
                                 {"total", numberOrWord(row.total)},
                                 {"cosine", row.cosine},
                                 {"snr_db", numberOrWord(row.signalToNoise)},
                                 {"weight", row.isWeight},
                                 {"non_finite", row.nonFiniteCount},
                                 {"against", partner == compared.partners.end() ? Value() : Value(partner->second)}});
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
    const Compared compared = compareAgainst(session, given, request, arguments.against);
    const auto& [graph, expected, comparison, twins, partners] = compared;
    if (!partners.empty())
        printRemark("note", "the two models share few names, so their values are paired by place and likeness");
    if (twins == Twins::OtherIsQuantized)
        printRemark("note", fmt::format("the rows are the nodes of {}, which is the quantized one",
                                        quote(arguments.against.string())));
    const bool lacksData = std::ranges::any_of(comparison.failures, [&given](const NodeNote& failure) {
        return given.find(failure.node) && roleOf(*given.find(failure.node)) == Role::Input;
    });
    if (lacksData || comparison.rows.empty() || arguments.against.empty())
        throwOnFailures(arguments.graph, comparison.failures);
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
        printJson(comparisonReport(session, compared, arguments.tolerance));
    } else if (twins != Twins::Alike && failing) {
        printRanking(compared);
    } else {
        printComparison(compared, arguments.tolerance);
    }
    return failing ? exitFault : exitDone;
}

}  // namespace sw::cli
