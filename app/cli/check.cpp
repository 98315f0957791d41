#include <fmt/format.h>

#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/infer/inference.h"
#include "core/io/graph_file.h"
#include "core/ops/spelling.h"

namespace sw::cli {
namespace {

Fields checkReport(const Graph& graph, const Inference& inference) {
    Value::List nodes;
    Value::List diagnostics;
    for (Slot slot : graph.nodeSlots()) {
        const Node& node = *graph.node(slot);
        const Operator* op = inference.checked(slot).op;
        Value::List outputs;
        for (const Fact& fact : inference.outputs(slot)) outputs.emplace_back(toFields(fact));
        nodes.emplace_back(Fields{{"id", node.id}, {"op", op ? op->name : node.op}, {"outputs", std::move(outputs)}});
        for (const Problem& problem : inference.problems(slot)) {
            diagnostics.emplace_back(Fields{{"severity", toString(problem.severity)},
                                            {"code", toString(problem.code)},
                                            {"node", node.id},
                                            {"message", describe(node, problem)},
                                            {"fixes", Value::List()}});
        }
    }
    return {{"nodes", std::move(nodes)}, {"diagnostics", std::move(diagnostics)}};
}

void printCheck(const Graph& graph, const Inference& inference) {
    constexpr size_t widestColumn = 40;
    size_t idWidth = 0;
    size_t opWidth = 0;
    for (const NodePtr& node : graph.nodes()) {
        idWidth = std::min(widestColumn, std::max(idWidth, node->id.size()));
        opWidth = std::min(widestColumn, std::max(opWidth, node->op.size()));
    }
    for (Slot slot : inference.topology().order) {
        std::vector<std::string> types;
        for (const Fact& fact : inference.outputs(slot)) types.push_back(toString(fact));
        if (types.empty()) types.emplace_back(hasErrors(inference.problems(slot)) ? "error" : "-");
        fmt::print("{:{}}  {:{}}  {}\n", escape(graph.idOf(slot)), idWidth, escape(graph.node(slot)->op), opWidth,
                   fmt::join(types, ", "));
    }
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
    const Graph graph = readGraphFile(arguments.graph);
    const Inference inference(graph);
    if (arguments.json) {
        printJson(checkReport(graph, inference));
    } else {
        printCheck(graph, inference);
    }
    return inference.errorCount() > 0 ? exitFault : exitDone;
}

}  // namespace sw::cli
