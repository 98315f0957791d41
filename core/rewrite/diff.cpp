#include "core/rewrite/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/infer/inlining.h"
#include "core/ops/layer.h"
#include "core/ops/spelling.h"
#include "core/rewrite/correspondence.h"
#include "core/rewrite/rewriter.h"

namespace sw {
namespace {

/// Continues a sentence that begins with the tensor. Empty if they are the same.
std::string describeChange(const Tensor& before, const Tensor& after) {
    if (before.type() != after.type())
        return fmt::format("is {}, not {}", toString(after.type()), toString(before.type()));
    if (before == after) return {};
    if (before.count() == 1)
        return fmt::format("is {}, not {}", toString(after.at(0), after.dtype()),
                           toString(before.at(0), before.dtype()));
    int64_t count = 0;
    double largest = 0;
    bool differsByNan = false;
    for (int64_t i = 0; i < before.count(); ++i) {
        const int nanCount = (std::isnan(before.at(i).real()) ? 1 : 0) + (std::isnan(after.at(i).real()) ? 1 : 0);
        count += before.at(i) == after.at(i) || nanCount == 2 ? 0 : 1;
        differsByNan = differsByNan || nanCount == 1;
        largest = std::max(largest, std::abs(before.at(i).real() - after.at(i).real()));
    }
    return fmt::format(
        "differs in {} of {}, {}", count, counted(before.count(), "element"),
        differsByNan ? "and only one of the two has NaN there" : fmt::format("by up to {:.3g}", largest));
}

Graph writtenOut(const Graph& graph, const Inference& inference, const Dialect& dialect) {
    return inlineBlocks(graph, inference, {.opens = [&](const NodeAt& at) { return !dialect.isSealed(at.node()); }});
}

/// A graph with its blocks written out, in the scope that it had.
struct FlatUse {
    FlatUse(const Graph& graph, const Inference& known, const Dialect& dialect)
        : block("", std::make_shared<const Graph>(writtenOut(graph, known, dialect))),
          inference(*block.graph, scopeFor(known.scope(), block)),
          compared(*block.graph, inference, dialect) {}

    static Scope scopeFor(Scope scope, const Block& flat) {
        if (scope.block) scope.block = &flat;
        return scope;
    }

    Block block;
    Inference inference;
    ComparedGraph compared;
};

class Differ {
public:
    Differ(const ComparedGraph& before, const ComparedGraph& after, const Dialect& dialect, ModelDiff& diff)
        : sides_{&before, &after}, partners_(matchNodes(before, after)), dialect_(dialect), diff_(diff) {}

    void report() {
        for (const int side : {0, 1}) {
            findOrigins(side);
            ports_[side] = {nodesWithRole(sides_[side]->graph, Role::Input),
                            nodesWithRole(sides_[side]->graph, Role::Output)};
        }
        for (const Slot slot : sides_[0]->order)
            if (partners_[0][slot] == noSlot) diff_.removed.push_back(at(0, slot).path());
        for (const Slot slot : sides_[1]->order) {
            if (partners_[1][slot] == noSlot)
                diff_.added.push_back(at(1, slot).path());
            else
                reportPair(partners_[1][slot], slot);
        }
    }

private:
    NodeAt at(int side, Slot slot) const { return {sides_[side]->graph, sides_[side]->inference, slot}; }
    const Canonical& meaningOf(int side, Slot slot) const { return sides_[side]->entries[slot].meaning; }
    bool isLone(int side, Slot slot) const { return sides_[side]->isCompared(slot) && partners_[side][slot] == noSlot; }

    /// For each node that only one graph has: a few of the values of both that it is computed from.
    void findOrigins(int side) {
        constexpr size_t mostOrigins = 4;
        origins_[side].resize(sides_[side]->entries.size());
        for (const Slot slot : sides_[side]->order) {
            for (const Source operand : isLone(side, slot) ? meaningOf(side, slot).operands : std::vector<Source>())
                for (const Source origin : originsOf(side, operand))
                    if (origins_[side][slot].size() < mostOrigins &&
                        std::ranges::count(origins_[side][slot], origin) == 0)
                        origins_[side][slot].push_back(origin);
        }
    }

    /// As values of the second graph.
    std::vector<Source> originsOf(int side, Source value) const {
        if (isLone(side, value.slot)) return origins_[side][value.slot];
        if (!sides_[side]->isCompared(value.slot)) return {};
        return {{side == 0 ? partners_[0][value.slot] : value.slot, value.port}};
    }

    /// A wire that only passes through added or removed nodes is told by those.
    bool isSameWire(Source before, Source after) const {
        const std::vector<Source> old = originsOf(0, before);
        const std::vector<Source> now = originsOf(1, after);
        if (old.empty() || now.empty()) return isLone(0, before.slot) || isLone(1, after.slot);
        return std::ranges::find_first_of(old, now) != old.end();
    }

    /// The constant that a value is, or that nodes which only its graph has make it from.
    Source constantBehind(int side, Source value) const {
        while (isLone(side, value.slot) && origins_[side][value.slot].empty() &&
               !meaningOf(side, value.slot).operands.empty())
            value = meaningOf(side, value.slot).operands[0];
        return value;
    }

    /// Continues a sentence that begins with an input or output of the model. Empty unless it has another place.
    std::string describeMove(Slot before, Slot after) const {
        const Role role = roleOf(at(1, after).node());
        if (role != Role::Output && (role != Role::Input || sides_[1]->inference.scope().block)) return {};
        const auto placeOf = [&](int side, Slot slot) {
            const std::vector<Slot>& ports = ports_[side][role == Role::Input ? 0 : 1];
            return std::ranges::count_if(ports.begin(), std::ranges::find(ports, slot),
                                         [&](Slot each) { return !isLone(side, each); }) +
                   1;
        };
        if (placeOf(0, before) == placeOf(1, after)) return {};
        return fmt::format("it is {} {}, not {}", role == Role::Input ? "input" : "output", placeOf(1, after),
                           placeOf(0, before));
    }

    std::string describeSource(int side, Source value) const {
        if (value.slot == noSlot) return "nothing";
        return quote(at(side, value.slot).path() + (value.port == 0 ? "" : ":" + std::to_string(value.port)));
    }

    std::vector<std::string> describeOperands(std::vector<Source> before, std::vector<Source> after,
                                              Slot reader) const {
        std::vector<std::string> what;
        const std::vector<InputSpec>& ports = at(1, reader).checked().inputs.ports;
        before.resize(std::max(before.size(), after.size()));
        after.resize(before.size());
        for (size_t k = 0; k < before.size(); ++k) {
            const std::string port = k < ports.size() ? quote(ports[k].name) : std::to_string(k);
            const std::optional<Tensor> old = sides_[0]->constant(constantBehind(0, before[k]));
            const std::optional<Tensor> now = sides_[1]->constant(constantBehind(1, after[k]));
            const bool isDirect = !isLone(0, before[k].slot) && !isLone(1, after[k].slot);
            if (old && now && (isDirect || old->type() == now->type())) {
                if (const std::string change = describeChange(*old, *now); !change.empty())
                    what.push_back(fmt::format("input {}, the constant {}, {}", port,
                                               describeSource(1, constantBehind(1, after[k])), change));
            } else if ((before[k].slot != noSlot || after[k].slot != noSlot) && !isSameWire(before[k], after[k])) {
                what.push_back(fmt::format("input {} reads {}, not {}", port, describeSource(1, after[k]),
                                           describeSource(0, before[k])));
            }
        }
        return what;
    }

    /// Seeded weights follow from the names and the shapes, so only trained ones are compared.
    std::vector<std::string> describeOwnedWeights(const NodeAt& before, const NodeAt& after) const {
        const auto isLayer = [](const NodeAt& node) {
            return node.checked().ownsWeights && node.inference.fact({node.slot});
        };
        if (!isLayer(before) || !isLayer(after)) return {};
        const bool isNowTrained = trainingOf(after.inference, after.slot) == Training::Trained;
        if (isNowTrained != (trainingOf(before.inference, before.slot) == Training::Trained))
            return {isNowTrained ? "its weights are trained, not seeded" : "its weights are seeded, not trained"};
        if (!isNowTrained) return {};
        const WiredForm form = wiredFormOf(after.checked(), after.inputFacts());
        const std::vector<Tensor> old =
            weightValues(before.checked(), wiredFormOf(before.checked(), before.inputFacts()));
        const std::vector<Tensor> now = weightValues(after.checked(), form);
        std::vector<std::string> what;
        for (size_t k = 0; k < now.size() && old.size() == now.size(); ++k)
            if (const std::string change = describeChange(old[k], now[k]); !change.empty())
                what.push_back(quote(fullNameOf(after.checked(), form.weights[k])) + " " + change);
        return what;
    }

    std::vector<std::string> describePair(Slot before, Slot after) const {
        const Canonical& old = meaningOf(0, before);
        const Canonical& now = meaningOf(1, after);
        std::vector<std::string> what = describeDifferences(now.op ? *now.op : Operator(), old.attrs, now.attrs);
        // Axes are counted from the end, so a rank that changed upstream moves them.
        if (old.rank != now.rank && at(0, before).node().attrs == at(1, after).node().attrs)
            std::erase_if(
                what, [](const std::string& text) { return text.starts_with("axis ") || text.starts_with("axes "); });
        std::vector<std::string> wires = describeOperands(old.operands, now.operands, after);
        if (!wires.empty() && now.op && now.isCommutative() && old.operands.size() == 2)
            wires = std::min(wires, describeOperands({old.operands[1], old.operands[0]}, now.operands, after),
                             [](const auto& a, const auto& b) { return a.size() < b.size(); });
        std::ranges::move(wires, std::back_inserter(what));
        if (std::string move = describeMove(before, after); !move.empty()) what.push_back(std::move(move));
        std::ranges::move(describeOwnedWeights(at(0, before), at(1, after)), std::back_inserter(what));
        return what;
    }

    void reportPair(Slot before, Slot after) {
        diff_.counterparts[at(0, before).path()] = at(1, after).path();
        if (std::vector<std::string> what = describePair(before, after); !what.empty())
            diff_.changed.push_back({at(0, before).path(), at(1, after).path(), std::move(what)});
        const std::vector<Use>& old = sides_[0]->inference.uses(before);
        const std::vector<Use>& now = sides_[1]->inference.uses(after);
        for (size_t k = 0; k < std::min(old.size(), now.size()) && !dialect_.isSealed(at(1, after).node()); ++k) {
            const FlatUse first(*old[k].graph, *old[k].inference, dialect_);
            const FlatUse second(*now[k].graph, *now[k].inference, dialect_);
            Differ(first.compared, second.compared, dialect_, diff_).report();
        }
    }

    std::array<const ComparedGraph*, 2> sides_;
    std::array<std::vector<Slot>, 2> partners_;
    /// For each side, by slot.
    std::array<std::vector<std::vector<Source>>, 2> origins_;
    /// For each side, its inputs and its outputs.
    std::array<std::array<std::vector<Slot>, 2>, 2> ports_;
    const Dialect& dialect_;
    ModelDiff& diff_;
};

}  // namespace

Graph writtenOutForDiff(const Graph& model, const Dialect& dialect) {
    return writtenOut(model, Inference(model), dialect);
}

ModelDiff diffModels(const Graph& before, const Graph& after, const Dialect& dialect) {
    const FlatUse first(before, Inference(before), dialect);
    const FlatUse second(after, Inference(after), dialect);
    ModelDiff diff;
    Differ(first.compared, second.compared, dialect, diff).report();
    return diff;
}

}  // namespace sw
