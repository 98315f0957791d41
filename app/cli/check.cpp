#include <fmt/format.h>

#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/infer/costs.h"
#include "core/io/formats.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

Fields withCost(Fields fields, const Cost& cost) {
    const Value sizes = toValue({cost.parameters, cost.arithmetic, cost.bytes});
    for (size_t k = 0; const char* key : {"parameters", "arithmetic", "bytes"}) fields.append(key, sizes.list()[k++]);
    return fields;
}

/// "11.7 M", or an expression as it is.
std::string briefCount(const Size& count) {
    if (!count.isNumber() || count.number() < 10000) return toString(count);
    auto scaled = static_cast<double>(count.number());
    const char* prefix = " kMGTPE";
    for (; scaled >= 999.5; scaled /= 1000) ++prefix;
    return fmt::format("{:.3g} {}", scaled, *prefix);
}

std::string briefBytes(const Size& bytes) {
    return bytes.isNumber() ? describeBytes(static_cast<double>(bytes.number())) : toString(bytes) + " bytes";
}

Fields checkReport(const Graph& graph, const Inference& inference) {
    Value::List nodes;
    Value::List diagnostics;
    for (Slot slot : graph.nodeSlots()) {
        const Node& node = *graph.node(slot);
        const Operator* op = inference.checked(slot).op;
        Value::List outputs;
        for (const Fact& fact : inference.outputs(slot)) outputs.emplace_back(toFields(fact));
        nodes.emplace_back(withCost({{"id", node.id}, {"op", op ? op->name : node.op}, {"outputs", std::move(outputs)}},
                                    costOf(graph, inference, slot)));
        for (const Problem& problem : inference.problems(slot)) {
            diagnostics.emplace_back(Fields{{"severity", toString(problem.severity)},
                                            {"code", toString(problem.code)},
                                            {"node", node.id},
                                            {"message", describe(node, problem)},
                                            {"fixes", Value::List()}});
        }
    }
    return {{"nodes", std::move(nodes)},
            {"diagnostics", std::move(diagnostics)},
            {"total", withCost({}, totalCost(graph, inference))}};
}

void printCheck(const Graph& graph, const Inference& inference) {
    std::vector<Row> rows{{"node", "operator", "result", "parameters", "arithmetic", "memory"}};
    for (Slot slot : inference.topology().order) {
        std::vector<std::string> types;
        for (const Fact& fact : inference.outputs(slot)) types.push_back(toString(fact));
        if (types.empty()) types.emplace_back(hasErrors(inference.problems(slot)) ? "error" : "-");
        const Cost cost = costOf(graph, inference, slot);
        rows.push_back({escape(graph.idOf(slot)), escape(graph.node(slot)->op), fmt::to_string(fmt::join(types, ", ")),
                        cost.parameters == 0 ? "" : briefCount(cost.parameters),
                        cost.arithmetic == 0 ? "" : briefCount(cost.arithmetic),
                        cost.bytes == 0 || cost.bytes.isUnknown() ? "" : briefBytes(cost.bytes)});
    }
    const Cost total = totalCost(graph, inference);
    rows.push_back(
        {"total", "", "", briefCount(total.parameters), briefCount(total.arithmetic), briefBytes(total.bytes)});
    printTable(rows, 3);
    int warnings = 0;
    for (Slot slot : inference.topology().order) {
        for (const Problem& problem : inference.problems(slot)) {
            fmt::print("\n{}: {}\n", toString(problem.severity), describe(*graph.node(slot), problem));
            warnings += problem.severity == Severity::Warning ? 1 : 0;
        }
    }
    fmt::print("\n{}, {}, {}\n", counted(graph.nodeCount(), "node"), counted(inference.errorCount(), "error"),
               counted(warnings, "warning"));
}

}  // namespace

int check(const Arguments& arguments) {
    const Graph graph = openGraph(arguments.graph);
    const Inference inference(graph);
    if (arguments.json) {
        printJson(checkReport(graph, inference));
    } else {
        printCheck(graph, inference);
    }
    return inference.errorCount() > 0 ? exitFault : exitDone;
}

}  // namespace sw::cli
