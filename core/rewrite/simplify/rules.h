#pragma once

#include <unordered_map>

#include "core/rewrite/canonical.h"
#include "core/rewrite/rewriter.h"
#include "core/rewrite/simplify/simplify.h"

// Each rule returns whether it changed the node.
namespace sw::simplify {

/// A node whose results' types are known, as a rule sees it.
struct Visit {
    Rewriter& rewriter;
    Slot slot;
    const Dialect& dialect;
    const Evaluator& evaluate;
    Canonical meaning;

    bool is(std::string_view op) const { return meaning.op->name == op; }
    /// Whether it is an `eltwise` of two operands that does nothing but this.
    bool isPlain(std::string_view mode) const {
        return is("eltwise") && meaning.attrs.size() == 1 && meaning.attrs["mode"] == mode &&
               meaning.operands.size() == 2;
    }
    Source operand(size_t k) const { return meaning.operands[k]; }
    /// Facts move as nodes are added, so these two are copies.
    Fact input(size_t k) const { return *rewriter.fact(operand(k)); }
    Fact result() const { return *rewriter.fact({slot}); }

    /// Both do nothing unless the value keeps its type. The first also needs the format to have such an operator.
    bool become(Node node) const { return rewriter.attempt(slot, std::move(node), dialect.hasOperatorFor); }
    bool passOn(Source value) const;
};

bool dropIdentity(const Visit& visit);
bool dropNeutralOperation(const Visit& visit);
bool foldConstants(const Visit& visit);
bool takeKnownBranch(const Visit& visit);

bool joinCasts(const Visit& visit);
bool joinTransposes(const Visit& visit);
bool joinSlices(const Visit& visit);
bool joinReshapes(const Visit& visit);
bool transposeInPlace(const Visit& visit);
bool writeReshapeTarget(const Visit& visit);
bool readSizesDirectly(const Visit& visit);

bool foldIntoLayer(const Visit& visit);
bool foldPadding(const Visit& visit);
bool joinProductAndBias(const Visit& visit);
bool recogniseFunction(const Visit& visit);

/// Finds nodes that give what an earlier one does.
class Twins {
public:
    bool merge(const Visit& visit);

private:
    bool mergeSizes(const Visit& visit);
    bool mergeConstant(const Visit& visit);

    std::unordered_map<std::string, Slot> bySizes_;
    std::unordered_map<std::string, Slot> byMeaning_;
    std::unordered_multimap<uint64_t, Slot> constants_;
};

}  // namespace sw::simplify
