#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include "app/cli/commands.h"
#include "app/cli/printing.h"
#include "core/infer/costs.h"
#include "core/ops/spelling.h"
#include "core/outline/projection.h"

namespace sw::cli {
namespace {

/// A group of some graph's outline, or one use of a block.
struct OutlineRow {
    std::string path;
    std::optional<std::string> parent;
    int depth = 0;
    std::string title;
    std::string kind;
    std::vector<std::string> nodes;
    std::optional<std::string> like;
    Cost cost;
    const Fact* result = nullptr;
};

class OutlineLister {
public:
    explicit OutlineLister(std::optional<int> depth) : deepest_(depth.value_or(INT_MAX)) {}

    /// `owner` is the row of the use, or -1 for the main graph.
    void addGraph(const Graph& graph, const Inference& inference, int owner) {
        const Level level{graph, inference, Outline(graph, inference)};
        addContents(level, wholeGraph, owner);
    }

    std::vector<OutlineRow> rows;

private:
    struct Level {
        const Graph& graph;
        const Inference& inference;
        Outline outline;
    };

    int addRow(OutlineRow row, int parent) {
        if (parent >= 0) row.parent = rows[parent].path;
        row.depth = parent < 0 ? 1 : rows[parent].depth + 1;
        rows.push_back(std::move(row));
        return static_cast<int>(rows.size()) - 1;
    }

    /// The last value that it computes and something else reads.
    static const Fact* resultOf(const Level& level, GroupId group) {
        Slot last = noSlot;
        const auto isOutside = [&](Slot reader) { return !level.outline.holds(group, level.outline.groupOf(reader)); };
        for (const Slot slot : level.outline.nodesWithin(level.graph, group))
            if (level.inference.dependence(slot) == Dependence::Data &&
                std::ranges::any_of(level.graph.consumers(slot), isOutside) &&
                (last == noSlot || level.graph.orderOf(slot) > level.graph.orderOf(last)))
                last = slot;
        return level.inference.fact({last});
    }

    void addContents(const Level& level, GroupId group, int row) {
        const bool isDeepest = row >= 0 && rows[row].depth >= deepest_;
        const std::string& prefix = level.inference.scope().prefix;
        for (const Slot slot : isDeepest ? level.outline.nodesWithin(level.graph, group) : level.outline[group].nodes)
            if (row >= 0) rows[row].nodes.push_back(prefix + level.graph.idOf(slot));
        if (isDeepest) return;
        for (const GroupId child : level.outline[group].children) {
            const Group& own = level.outline[child];
            const OutlineRow entry{
                .path = prefix + own.path,
                .title = level.outline.titleOf(child),
                .kind = own.kind,
                .like = own.like == noGroup ? std::nullopt : std::optional(prefix + level.outline[own.like].path),
                .cost = totalCost(level.graph, level.inference, level.outline.nodesWithin(level.graph, child)),
                .result = resultOf(level, child)};
            addContents(level, child, addRow(entry, row));
        }
        for (const Slot slot : level.outline[group].nodes)
            for (const Use& use : level.inference.uses(slot)) addUse(use, prefix.size(), row);
    }

    void addUse(const Use& use, size_t outerPrefix, int parent) {
        const Scope& scope = use.inference->scope();
        const std::string path = scope.prefix.substr(0, scope.prefix.size() - 1);
        const auto [first, isNew] = firstUses_.try_emplace(scope.block->name + toJson(scope.params), path);
        const OutlineRow entry{
            .path = path,
            .title = path.substr(outerPrefix),
            .kind = scope.block->name,
            .like = isNew ? std::nullopt : std::optional(first->second),
            .cost = totalCost(*use.graph, *use.inference),
            .result = scope.block->outputs.empty() ? nullptr : use.inference->fact({scope.block->outputs[0]})};
        addGraph(*use.graph, *use.inference, addRow(entry, parent));
    }

    int deepest_;
    std::map<std::string, std::string> firstUses_;
};

Fields outlineReport(const std::vector<OutlineRow>& rows) {
    const auto orNull = [](const std::optional<std::string>& text) { return text ? Value(*text) : Value(); };
    Value::List groups;
    for (const OutlineRow& row : rows) {
        const Value costs = toValue({row.cost.parameters, row.cost.arithmetic});
        groups.emplace_back(Fields{{"path", row.path},
                                   {"parent", orNull(row.parent)},
                                   {"kind", row.kind},
                                   {"nodes", row.nodes},
                                   {"like", orNull(row.like)},
                                   {"shape", row.result ? toValue(row.result->shape) : Value()},
                                   {"parameters", costs.list()[0]},
                                   {"arithmetic", costs.list()[1]}});
    }
    return {{"groups", std::move(groups)}};
}

/// A group that is like an earlier one is not spelled out again.
void printOutline(const std::vector<OutlineRow>& rows, const Cost& total) {
    const auto brief = [](const Size& count) {
        constexpr size_t longest = 24;
        const std::string text = count == 0 ? "" : briefCount(count);
        return text.size() > longest ? "by its sizes" : text;
    };
    std::vector<Row> table{{"group", "kind", "result", "parameters", "arithmetic"}};
    int hiddenBelow = INT_MAX;
    for (const OutlineRow& row : rows) {
        if (row.depth > hiddenBelow) continue;
        hiddenBelow = row.like ? row.depth : INT_MAX;
        table.push_back({std::string(2 * static_cast<size_t>(row.depth - 1), ' ') + escape(row.title), escape(row.kind),
                         row.result ? toString(row.result->shape) : "", brief(row.cost.parameters),
                         brief(row.cost.arithmetic)});
    }
    table.push_back({"total", "", "", brief(total.parameters), brief(total.arithmetic)});
    printTable(table, 3);
}

}  // namespace

int outline(const Arguments& arguments) {
    const Graph graph = openGivenGraph(arguments);
    const Inference inference(graph);
    OutlineLister lister(arguments.depth);
    lister.addGraph(graph, inference, -1);
    if (arguments.json)
        printJson(outlineReport(lister.rows));
    else
        printOutline(lister.rows, totalCost(graph, inference));
    if (inference.errorCount() > 0)
        printRemark("note",
                    fmt::format("the graph has {}, which check explains", counted(inference.errorCount(), "error")));
    return exitDone;
}

}  // namespace sw::cli
