#include "core/infer/fixes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/graph/edits.h"
#include "core/infer/remedies.h"
#include "core/ops/spelling.h"

namespace sw {
namespace {

/// A reshape of a constant that nothing else reads is better made in the constant itself.
std::optional<Node> reshapedConstant(const Graph& graph, const Inference& inference, Source source,
                                     const Remedy::Insertion& insertion) {
    const CheckedNode& checked = inference.checked(source.slot);
    if (insertion.op != "reshape" || !checked.is("constant") || !checked.attrs.has("values") ||
        graph.consumers(source.slot).size() > 1)
        return std::nullopt;
    Node constant = *graph.node(source.slot);
    constant.attrs.set("shape", insertion.attrs["shape"]);
    return constant;
}

Fix toFix(const Graph& graph, const Inference& inference, Slot slot, const Remedy& remedy) {
    Node node = *graph.node(slot);
    Fix fix{remedy.title};
    if (!remedy.insertions.empty())
        fix.title.replace(fix.title.find("{}"), 2, quote(node.inputs[remedy.insertions[0].port].node));
    for (const auto& [name, value] : remedy.attrs) {
        if (value.isNull()) {
            node.attrs.erase(name);
        } else {
            node.attrs.set(name, value);
        }
    }
    for (const Remedy::Insertion& insertion : remedy.insertions) {
        if (auto constant = reshapedConstant(graph, inference, graph.sources(slot)[insertion.port], insertion)) {
            fix.patch.put(std::move(*constant));
            continue;
        }
        // Ports that share a wire come to share the new node.
        Wire& wire = node.inputs[insertion.port];
        const std::string id = freshId(
            graph,
            fmt::format("{}{}_{}", wire.node, wire.port == 0 ? "" : fmt::format("_{}", wire.port), insertion.op));
        fix.patch.put({id, insertion.op, {wire}, insertion.attrs});
        wire = {id};
    }
    fix.patch.put(std::move(node));
    return fix;
}

/// Those that change the operator or a wire, which a remedy cannot.
std::vector<Fix> wiringIdeas(const Graph& graph, Slot slot, const Problem& problem) {
    Node node = *graph.node(slot);
    std::vector<std::string_view> names;
    if (problem.code == Code::UnknownOp) {
        for (const Operator& op : allOperators()) names.push_back(op.name);
        const std::string_view meant = nearestWord(node.op, names);
        if (!isLikelySlip(node.op, meant)) return {};
        node.op = meant;
        return {{"Change the operator to " + node.op, Patch().put(node)}};
    }
    if (problem.code == Code::BadInputCount) {
        node.inputs.resize(problem.ports[0]);
        return {{"Disconnect the extra inputs", Patch().put(node)}};
    }
    if (problem.code != Code::MissingInput || problem.ports[0] >= std::ssize(node.inputs)) return {};
    Wire& wire = node.inputs[problem.ports[0]];
    if (!wire.isWired() || graph.find(wire.node)) return {};
    for (Slot other : graph.nodeSlots()) {
        if (other != slot) names.push_back(graph.idOf(other));
    }
    if (names.empty() || !isLikelySlip(wire.node, nearestWord(wire.node, names))) return {};
    wire.node = nearestWord(wire.node, names);
    return {{"Wire it to " + quote(wire.node), Patch().put(node)}};
}

bool isSameFault(const Problem& a, const Problem& b) {
    return a.code == b.code && a.attribute == b.attribute && a.ports == b.ports;
}

struct Trial {
    enum Outcome { Mends, Uncovers, Fails };

    Outcome outcome = Fails;
    int errorsLeft = 0;
};

/// A misspelling hides whatever else is wrong with a node, so its correction may uncover other problems.
Trial tryFix(Graph& graph, Inference& inference, Slot slot, const Problem& problem, const Patch& patch) {
    const std::vector<Problem> before = inference.problems(slot);
    const bool wasHiding = !inference.checked(slot).isSound() || problem.code == Code::MissingInput;
    const bool wasInferred = !inference.outputs(slot).empty();
    const int errorsBefore = inference.errorCount();
    const Applied applied = graph.apply(patch);
    inference.update(graph, applied.changes);

    Trial trial{Trial::Mends, inference.errorCount()};
    for (const Problem& left : inference.problems(slot)) {
        const bool isOld = std::ranges::any_of(before, [&](const Problem& old) { return isSameFault(old, left); });
        if (isSameFault(left, problem)) {
            trial.outcome = Trial::Fails;
        } else if (!isOld && left.severity == Severity::Error) {
            trial.outcome =
                std::max(trial.outcome, wasHiding && left.code != Code::Cycle ? Trial::Uncovers : Trial::Fails);
        }
    }
    const auto isBroken = [&](Slot other) { return other != slot && inference.outputs(other).empty(); };
    if (std::ranges::any_of(applied.changes.nodes, isBroken) || (wasInferred && trial.errorsLeft > errorsBefore))
        trial.outcome = Trial::Fails;
    inference.update(graph, graph.apply(applied.inverse).changes);
    return trial;
}

}  // namespace

std::vector<Fix> fixesFor(Graph& graph, Inference& inference, Slot slot, const Problem& reported) {
    // A copy, because each trial replaces the problems that inference holds.
    const Problem problem = reported;  // NOLINT(performance-unnecessary-copy-initialization)
    std::vector<Fix> ideas = wiringIdeas(graph, slot, problem);
    std::vector<Remedy::Kind> kinds(ideas.size(), Remedy::Spelling);
    std::vector<const Fact*> inputs;
    for (const Source& source : graph.sources(slot)) inputs.push_back(inference.fact(source));
    for (const Remedy& remedy : remediesFor(*graph.node(slot), inference.checked(slot), inputs, problem)) {
        ideas.push_back(toFix(graph, inference, slot, remedy));
        kinds.push_back(remedy.kind);
    }

    std::vector<std::tuple<bool, int, size_t>> ranked;
    std::set<std::string> titles;
    for (size_t k = 0; k < ideas.size(); ++k) {
        if (!titles.insert(ideas[k].title).second) continue;
        const Trial trial = tryFix(graph, inference, slot, problem, ideas[k].patch);
        if (trial.outcome == Trial::Fails || (trial.outcome == Trial::Uncovers && kinds[k] != Remedy::Spelling))
            continue;
        ranked.emplace_back(kinds[k] == Remedy::Removal, trial.errorsLeft, k);
    }
    std::ranges::sort(ranked);
    std::vector<Fix> fixes;
    for (const auto& entry : ranked) fixes.push_back(std::move(ideas[std::get<2>(entry)]));
    return fixes;
}

std::vector<AppliedFix> applyFirstFixes(Graph& graph, Inference& inference) {
    constexpr int mostFixesForANode = 32;
    std::vector<AppliedFix> applied;
    const auto fixOne = [&](Slot slot) {
        for (const Problem& problem : std::vector(inference.problems(slot))) {
            const std::vector<Fix> fixes = fixesFor(graph, inference, slot, problem);
            if (fixes.empty()) continue;
            inference.update(graph, graph.apply(fixes[0].patch).changes);
            applied.push_back({graph.idOf(slot), fixes[0].title});
            return true;
        }
        return false;
    };
    // A mended wire can change the order, so go round again until a round mends nothing.
    std::vector<int> counts(graph.slotCount());
    for (size_t before = SIZE_MAX; before != applied.size();) {
        before = applied.size();
        for (Slot slot : std::vector(inference.topology().order)) {
            while (slot < std::ssize(counts) && counts[slot] < mostFixesForANode && fixOne(slot)) ++counts[slot];
        }
    }
    return applied;
}

}  // namespace sw
