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
    if (insertion.op != "reshape" || !checked.is(Role::Constant) || !checked.attrs.has("values") ||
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
    const std::vector<Source>& sources = graph.sources(slot);
    for (size_t port = remedy.firstUnwired.value_or(sources.size()); port < sources.size(); ++port) {
        const Slot source = sources[port].slot;
        if (graph.node(source) && inference.checked(source).is(Role::Constant) && graph.consumers(source).size() == 1)
            fix.patch.remove(graph.idOf(source));
    }
    node.inputs.resize(std::min(node.inputs.size(), remedy.firstUnwired.value_or(SIZE_MAX)));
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
/// `patch` is to the graph that holds the node, and `toModel` says the same of the model.
Trial tryFix(Graph& model, Inference& inference, const Place& place, const Problem& problem, const Patch& patch,
             const Patch& toModel) {
    const NodeAt was = *nodeAt(model, inference, place);
    const Slot slot = place.slot;
    const std::vector<Problem> before = was.inference.problems(slot);
    const bool wasHiding = !was.checked().isSound() || problem.code == Code::MissingInput;
    const bool wasInferred = !was.inference.outputs(slot).empty();
    const int errorsBefore = inference.errorCount();

    const Applied applied = model.apply(toModel);
    inference.update(model, applied.changes);
    // It may have broken an earlier use of the same block.
    const std::optional<NodeAt> now = nodeAt(model, inference, place);
    Trial trial{now ? Trial::Mends : Trial::Fails, inference.errorCount()};
    for (const Problem& left : now ? now->inference.problems(slot) : std::vector<Problem>()) {
        const bool isOld = std::ranges::any_of(before, [&](const Problem& old) { return isSameFault(old, left); });
        if (isSameFault(left, problem) && (left.severity == problem.severity || left.code != Code::WeightsMismatch)) {
            trial.outcome = Trial::Fails;
        } else if (!isOld && left.severity == Severity::Error) {
            trial.outcome =
                std::max(trial.outcome, wasHiding && left.code != Code::Cycle ? Trial::Uncovers : Trial::Fails);
        }
    }
    const auto isBroken = [&](const Patch::Edit& edit) {
        const Slot other = now->graph.slotOf(std::get<Patch::SetNode>(edit).id);
        return other != slot && now->graph.node(other) && now->inference.outputs(other).empty();
    };
    if ((now && std::ranges::any_of(patch.edits, isBroken)) || (wasInferred && trial.errorsLeft > errorsBefore))
        trial.outcome = Trial::Fails;
    inference.update(model, model.apply(applied.inverse).changes);
    return trial;
}

/// The first fault inside a node that uses blocks.
std::pair<Place, Problem> faultWithin(const NodeAt& at, const Place& place) {
    for (int k = 0;; ++k) {
        const Use& use = at.inference.uses(at.slot)[k];
        if (!use.isTaken) continue;
        for (const Slot slot : use.inference->topology().order) {
            const std::vector<Problem>& problems = use.inference->problems(slot);
            const auto error = std::ranges::find(problems, Severity::Error, &Problem::severity);
            if (error != problems.end()) return {place.within(k, slot), *error};
        }
    }
}

}  // namespace
std::pair<Place, Problem> sourceOf(const Graph& model, const Inference& inference, Place place, Problem problem) {
    while (problem.isEcho) std::tie(place, problem) = faultWithin(*nodeAt(model, inference, place), place);
    return {std::move(place), std::move(problem)};
}

std::vector<Fix> fixesFor(Graph& model, Inference& inference, const Place& reporter, const Problem& reported) {
    // Copies, because each trial replaces what inference holds.
    const auto [place, problem] = sourceOf(model, inference, reporter, reported);
    const NodeAt at = *nodeAt(model, inference, place);
    const std::string block = place.entries.empty() ? "" : at.inference.scope().block->name;

    std::vector<Fix> ideas = wiringIdeas(at.graph, at.slot, problem);
    std::vector<Remedy::Kind> kinds(ideas.size(), Remedy::Spelling);
    for (const Remedy& remedy : remediesFor(at.node(), at.checked(), at.inputFacts(), problem)) {
        ideas.push_back(toFix(at.graph, at.inference, at.slot, remedy));
        kinds.push_back(remedy.kind);
    }

    std::vector<std::tuple<bool, int, size_t>> ranked;
    std::set<std::string> titles;
    for (size_t k = 0; k < ideas.size(); ++k) {
        if (!titles.insert(ideas[k].title).second) continue;
        const Patch own = ideas[k].patch;
        if (!place.entries.empty()) ideas[k].patch = withinBlock(model, block, own);
        const Trial trial = tryFix(model, inference, place, problem, own, ideas[k].patch);
        if (trial.outcome == Trial::Fails || (trial.outcome == Trial::Uncovers && kinds[k] != Remedy::Spelling))
            continue;
        ranked.emplace_back(kinds[k] == Remedy::Removal, trial.errorsLeft, k);
    }
    std::ranges::sort(ranked);
    std::vector<Fix> fixes;
    for (const auto& entry : ranked) fixes.push_back(std::move(ideas[std::get<2>(entry)]));
    if (problem.code == Code::WeightsMismatch && problem.severity == Severity::Error && !inference.scope().block)
        fixes.push_back({"Forget the trained weights of all layers", dropTrainedWeights(model)});
    return fixes;
}

std::vector<AppliedFix> applyFirstFixes(Graph& graph, Inference& inference) {
    constexpr int mostFixesForANode = 32;
    std::vector<AppliedFix> applied;
    const auto fixOne = [&](Slot slot) {
        for (const Problem& problem : std::vector(inference.problems(slot))) {
            const std::vector<Fix> fixes = fixesFor(graph, inference, slot, problem);
            // Trained weights are given up only by someone who has read why.
            if (fixes.empty() || problem.code == Code::WeightsMismatch) continue;
            applied.push_back(
                {nodeAt(graph, inference, sourceOf(graph, inference, slot, problem).first)->path(), fixes[0].title});
            inference.update(graph, graph.apply(fixes[0].patch).changes);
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
