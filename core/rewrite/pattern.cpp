#include "core/rewrite/pattern.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/ops/block_library.h"
#include "core/ops/spelling.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

/// As close as a number that was typed comes to one that was computed.
bool holdsSameValues(const Tensor& wanted, const Tensor& found) {
    constexpr double slack = 1e-5;
    if (wanted.dims() != found.dims() && (wanted.count() != 1 || found.count() != 1)) return false;
    for (int64_t i = 0; i < wanted.count(); ++i) {
        const double value = isFloat(found.dtype()) ? wanted.at(i).castTo(found.dtype()).real() : wanted.at(i).real();
        const double margin = isFloat(found.dtype()) && std::isfinite(value) ? slack * std::abs(value) : 0;
        if (found.at(i).real() != value && !(std::abs(found.at(i).real() - value) <= margin)) return false;
    }
    return true;
}

void requireSamePorts(const Graph& find, const Graph& with) {
    for (const auto& [role, word] : {std::pair{Role::Input, "input"}, {Role::Output, "output"}}) {
        const ptrdiff_t wanted = std::ssize(nodesWithRole(find, role));
        const ptrdiff_t given = std::ssize(nodesWithRole(with, role));
        if (wanted != given)
            throw Error("the graph to find has {}, and its replacement has {}. Give them the same ports, in one order",
                        counted(wanted, word), given);
    }
}

}  // namespace

/// Goes from the first output back to the inputs, and from there forwards to any other outputs.
class Pattern::Search {
public:
    Search(const Pattern& pattern, const NodeAt& root, const std::function<bool(Slot)>& isFree, NearMiss* nearest)
        : pattern_(pattern), root_(root), isFree_(isFree), nearest_(nearest) {}

    std::optional<Match> run() {
        // Only a pattern that is nearly the same in very many ways needs more.
        constexpr int mostTries = 10'000;
        const Source first = pattern_.outputs_[0];
        tries_.push_back({std::vector<Source>(pattern_.parts_.size()), {{first, {root_.slot, first.port}}}});
        for (int count = 0; !tries_.empty() && count < mostTries; ++count) {
            State state = std::move(tries_.back());
            tries_.pop_back();
            if (!bindAll(state)) continue;
            if (state.nodes.size() == pattern_.order_.size()) return matchOf(state);
            branchForwards(state);
        }
        return std::nullopt;
    }

private:
    struct State {
        /// By the pattern's slot.
        std::vector<Source> bound;
        /// Values of the pattern, and what they must match.
        std::vector<std::pair<Source, Source>> agenda;
        std::vector<Slot> nodes;
    };

    Source valueOf(const State& state, Source part) const {
        return {state.bound[part.slot].slot, state.bound[part.slot].port + part.port};
    }

    Match matchOf(const State& state) const {
        Match match{.nodes = state.nodes};
        for (const Slot input : pattern_.inputs_) match.inputs.push_back(state.bound[input]);
        for (const Source output : pattern_.outputs_) match.outputs.push_back(valueOf(state, output));
        return match;
    }

    bool bindAll(State& state) {
        while (!state.agenda.empty()) {
            const auto [part, value] = state.agenda.back();
            state.agenda.pop_back();
            if (!bind(state, part, value)) return false;
        }
        return true;
    }

    bool miss(const State& state, const Part& part, Source value, const std::function<std::string()>& why) const {
        if (nearest_ && (nearest_->reason.empty() || state.nodes.size() > nearest_->matchedCount))
            *nearest_ = {state.nodes.size(),
                         fmt::format("{} comes nearest, but {}, in the place of {}, {}", quote(root_.path()),
                                     quote(root_.inference.pathOf(root_.graph, value.slot)), quote(part.id), why())};
        return false;
    }

    bool bind(State& state, Source wanted, Source value) {
        if (wanted.slot == noSlot || value.slot == noSlot) return wanted.slot == value.slot;
        if (!root_.graph.node(value.slot)) return false;
        const Part& part = pattern_.parts_[wanted.slot];
        if (part.constant) {
            const std::optional<Tensor> found = constantAt(root_.graph, root_.inference, value);
            return (found && holdsSameValues(*part.constant, *found)) ||
                   miss(state, part, value, [&] { return found ? "holds other values" : "is no constant"; });
        }
        if (state.bound[wanted.slot].slot != noSlot)
            return valueOf(state, wanted) == value || miss(state, part, value, [] { return "is another value"; });
        if (part.role != Role::Input) return wanted.port == value.port && bindNode(state, wanted.slot, value);
        state.bound[wanted.slot] = value;
        return true;
    }

    bool bindNode(State& state, Slot slot, Source value) {
        const Part& part = pattern_.parts_[slot];
        const NodeAt at{root_.graph, root_.inference, value.slot};
        if (isFree_ && !isFree_(value.slot)) return false;
        if (at.checked().op != part.meaning.op) return miss(state, part, value, [&] { return "is " + at.node().op; });
        const Canonical found = canonicalOf(at);
        const Fields attrs = part.meaning.attrsAtRank(found.rank);
        if (attrs != found.attrs)
            return miss(state, part, value, [&] {
                return fmt::format("differs: {}", fmt::join(describeDifferences(*found.op, attrs, found.attrs), "; "));
            });
        const std::vector<Source>& operands = part.meaning.operands;
        if (operands.size() != found.operands.size())
            return miss(state, part, value, [&] { return "has " + counted(std::ssize(found.operands), "input"); });
        state.bound[slot] = {value.slot};
        state.nodes.push_back(value.slot);
        if (found.isCommutative()) {
            tries_.push_back(state);
            for (const size_t k : {0, 1}) tries_.back().agenda.emplace_back(operands[k], found.operands[1 - k]);
        }
        for (size_t k = 0; k < operands.size(); ++k) state.agenda.emplace_back(operands[k], found.operands[k]);
        return true;
    }

    void branchForwards(const State& state) {
        for (const Slot slot : pattern_.order_) {
            const std::vector<Source>& operands = pattern_.parts_[slot].meaning.operands;
            const auto known = std::ranges::find_if(operands, [&](Source operand) {
                return operand.slot != noSlot && state.bound[operand.slot].slot != noSlot;
            });
            if (state.bound[slot].slot != noSlot || known == operands.end()) continue;
            for (const Slot reader : root_.graph.consumers(state.bound[known->slot].slot)) {
                if (std::ranges::count(state.nodes, reader) > 0) continue;
                tries_.push_back(state);
                tries_.back().agenda.emplace_back(Source{slot}, Source{reader});
            }
            return;
        }
    }

    const Pattern& pattern_;
    NodeAt root_;
    const std::function<bool(Slot)>& isFree_;
    NearMiss* nearest_;
    std::vector<State> tries_;
};

Inference inferWithOpenInputs(const Graph& graph) {
    Blocks blocks = graph.blocks();
    const std::string name = addBlock(blocks, "", std::make_shared<const Graph>(graph));
    Scope scope{std::make_shared<const BlockIndex>(blocks), graph.params()};
    scope.block = scope.blocks->find(name);
    scope.arguments.resize(scope.block->inputs.size());
    Inference inference(graph, std::move(scope));
    for (const Slot slot : inference.topology().order)
        for (const Problem& problem : inference.problems(slot))
            if (problem.severity == Severity::Error) throw Error("{}", describe(*graph.node(slot), problem));
    return inference;
}

Pattern::Pattern(const Graph& graph) : parts_(graph.slotCount()), inputs_(nodesWithRole(graph, Role::Input)) {
    const Inference inference = inferWithOpenInputs(graph);
    for (const Slot output : nodesWithRole(graph, Role::Output)) outputs_.push_back(graph.sources(output)[0]);
    std::vector<bool> isNeeded(graph.slotCount());
    for (const Source output : outputs_) isNeeded[output.slot] = true;
    const std::vector<Slot>& order = inference.topology().order;
    for (auto slot = order.rbegin(); slot != order.rend(); ++slot) {
        if (!isNeeded[*slot]) continue;
        Part& part = parts_[*slot];
        part = {graph.idOf(*slot), roleOf(*graph.node(*slot)), {}, constantAt(graph, inference, {*slot})};
        if (part.constant || part.role == Role::Input) continue;
        part.meaning = canonicalOf({graph, inference, *slot});
        order_.push_back(*slot);
        for (const Source operand : part.meaning.operands)
            if (operand.slot != noSlot) isNeeded[operand.slot] = true;
    }
    std::ranges::reverse(order_);
    if (outputs_.empty() ||
        !std::ranges::all_of(outputs_, [&](Source output) { return parts_[output.slot].meaning.op; }))
        throw Error("it needs an output, and each must come from a node that computes");
    for (const Slot input : inputs_)
        if (!isNeeded[input])
            throw Error("nothing reads its input {}, so that matches no value", quote(graph.idOf(input)));
}

std::optional<Pattern::Match> Pattern::matchAt(const NodeAt& root, const std::function<bool(Slot)>& isFree,
                                               NearMiss* nearest) const {
    if (root.checked().op != parts_[outputs_[0].slot].meaning.op) return std::nullopt;
    return Search(*this, root, isFree, nearest).run();
}

Replaced replaceMatches(const Graph& model, const Graph& find, const Graph& with, const Dialect& dialect) {
    std::optional<Pattern> pattern;
    try {
        pattern.emplace(find);
        inferWithOpenInputs(with);
    } catch (const Error& error) {
        throw Error("the {} is faulty: {}", pattern ? "replacement" : "graph to find", error.what());
    }
    requireSamePorts(find, with);
    Blocks blocks = model.blocks();
    Graph replacement = with;
    for (const NodePtr& original : with.nodes()) {
        Node node = *original;
        bringBlocks(node, with.blocks(), blocks);
        replacement.apply(Patch().put(std::move(node)));
    }
    Graph host = model;
    host.apply(defineBlocks(host, blocks));
    int64_t count = 0;
    Pattern::NearMiss nearest;
    Graph result = rewriteModel(host, dialect, [&](Rewriter& rewriter, const std::string& block) {
        if (!block.empty() && !model.blocks().contains(block)) return;
        // What has been put in is not looked at again.
        std::vector<bool> isFree(rewriter.graph().slotCount(), true);
        const std::function<bool(Slot)> free = [&](Slot slot) { return slot < std::ssize(isFree) && isFree[slot]; };
        rewriter.walk([&](Slot slot) {
            const std::optional<Pattern::Match> match = pattern->matchAt(rewriter.at(slot), free, &nearest);
            if (!match) return;
            std::vector<Wire> arguments;
            for (const Source input : match->inputs) arguments.push_back(rewriter.wireOf(input));
            const std::vector<Wire> results =
                rewriter.splice(replacement, arguments, rewriter.graph().idOf(slot) + "_", with.params());
            for (size_t k = 0; k < results.size(); ++k) {
                rewriter.substitute(match->outputs[k], results[k]);
                isFree[match->outputs[k].slot] = false;
            }
            ++count;
        });
    });
    if (count == 0)
        throw Error("nothing matches the graph to find: {}",
                    nearest.reason.empty() ? "no node has the operator that gives its first output" : nearest.reason);
    return {std::move(result), count};
}

}  // namespace sw
