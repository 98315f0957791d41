#include "core/rewrite/simplify/simplify.h"

#include <algorithm>

#include "core/ops/quantized_form.h"
#include "core/rewrite/simplify/rules.h"

namespace sw {
namespace simplify {
namespace {

struct Rule {
    bool (*apply)(const Visit&);
    /// Whether it goes by sizes or by the numbers in attributes, which a param may change.
    bool readsNumbers = true;
};

constexpr auto rules = std::to_array<Rule>({{dropIdentity, false},
                                            {foldConstants},
                                            {dropNeutralOperation},
                                            {takeKnownBranch},
                                            {joinCasts, false},
                                            {joinTransposes, false},
                                            {joinSlices},
                                            {transposeInPlace},
                                            {joinReshapes},
                                            {writeReshapeTarget},
                                            {foldIntoLayer},
                                            {foldPadding},
                                            {joinProductAndBias},
                                            {recogniseFunction}});

class Pass {
public:
    Pass(Rewriter& rewriter, const Dialect& dialect, const Evaluator& evaluate, bool hasParams)
        : rewriter_(rewriter), dialect_(dialect), evaluate_(evaluate), hasParams_(hasParams) {}

    /// Returns whether another rule may now apply to the node.
    bool improve(Slot slot) {
        const CheckedNode& checked = rewriter_.at(slot).checked();
        if (rewriter_.graph().consumers(slot).empty() || checked.isPort() || checked.ownsWeights ||
            checked.is(Role::Opaque))
            return false;
        const bool isConstant = checked.is(Role::Constant);
        const Visit visit{rewriter_, slot, dialect_, evaluate_,
                          isConstant ? Canonical{checked.op} : canonicalOf(rewriter_.at(slot))};
        if (!isKnown(visit)) return dropIdentity(visit) || takeKnownBranch(visit);
        // Any other way to compute it would round differently.
        if (!isConstant && !isInQuantizedForm(checked) && std::ranges::any_of(rules, [&](const Rule& rule) {
                return !(hasParams_ && rule.readsNumbers) && rule.apply(visit);
            }))
            return true;
        return !hasParams_ && (twins_.merge(visit) || readSizesDirectly(visit));
    }

private:
    bool isKnown(const Visit& visit) const {
        return rewriter_.fact({visit.slot}) && std::ranges::all_of(visit.meaning.operands, [&](Source operand) {
                   return operand.slot == noSlot || rewriter_.fact(operand);
               });
    }

    Rewriter& rewriter_;
    const Dialect& dialect_;
    const Evaluator& evaluate_;
    bool hasParams_;
    Twins twins_;
};

}  // namespace

bool Visit::passOn(Source value) const {
    const Fact given = *rewriter.fact(value);
    const Fact wanted = result();
    if (given.dtype != wanted.dtype || given.quantization != wanted.quantization ||
        !std::ranges::equal(given.shape, wanted.shape, knownEqual))
        return false;
    // ONNX Runtime joins two casts in a row, even where the first rounds.
    const auto isCast = [&](Slot reader) { return rewriter.node(reader).op == "cast"; };
    if (rewriter.comesFrom(value, "cast") && isInteger(given.dtype) && !is("cast") &&
        isFloat(rewriter.fact(rewriter.graph().sources(value.slot)[0])->dtype) &&
        std::ranges::any_of(rewriter.graph().consumers(slot), isCast))
        return false;
    rewriter.bypass(slot, {rewriter.wireOf(value)});
    return true;
}

}  // namespace simplify

Graph simplified(const Graph& model, const Dialect& dialect, const Evaluator& evaluate) {
    // A later pass sees the nodes that rules have added, and those that have been left with one reader.
    constexpr int mostPasses = 8;
    constexpr int mostRulesForNode = 8;
    const bool hasParams = !model.params().empty() || std::ranges::any_of(model.blocks(), [](const auto& block) {
        return !block.second->params().empty();
    });
    return rewriteModel(model, dialect, [&](Rewriter& rewriter, const std::string& block) {
        rewriter.removeDeadNodes();
        for (int count = 0; count < mostPasses; ++count) {
            simplify::Pass pass(rewriter, dialect, evaluate, block.empty() ? !model.params().empty() : hasParams);
            const auto improveFully = [&](Slot slot) {
                for (int applied = 0; applied < mostRulesForNode && pass.improve(slot);) ++applied;
            };
            if (!rewriter.walk(improveFully)) break;
        }
    });
}

}  // namespace sw
