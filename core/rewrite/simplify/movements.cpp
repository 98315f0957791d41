#include <algorithm>

#include "core/rewrite/reshape_target.h"
#include "core/rewrite/simplify/rules.h"

// Nodes that move elements or compute sizes, of which exporters write long chains.
namespace sw::simplify {
namespace {

Canonical meaningOf(const Visit& visit, Source value) {
    return canonicalOf(visit.rewriter.at(value.slot));
}

bool onlyReshapes(const Visit& visit, Source value) {
    const Operator* op = visit.rewriter.at(value.slot).checked().op;
    return op->axes == Axes::Reshaped && op->moves == Moves::First && op->inputs.ports.size() == 1;
}

Dims orderOf(const Canonical& transpose) {
    Dims order = integersOf(transpose.attrs["order"]);
    for (int64_t& axis : order) axis = (axis + transpose.rank) % transpose.rank;
    for (int axis = transpose.rank; std::ssize(order) < transpose.rank;) order.push_back(--axis);
    return order;
}

bool holdsEveryValueOf(DType wide, DType narrow) {
    if (narrow == DType::Bool) return isInteger(wide) || traitsOf(wide).bits >= 16;
    if (isFloat(wide)) return traitsOf(wide).bits >= 32 && traitsOf(wide).bits > traitsOf(narrow).bits;
    return isInteger(wide) && isInteger(narrow) && lowestInteger(wide) <= lowestInteger(narrow) &&
           highestInteger(wide) >= highestInteger(narrow);
}

/// -1 cannot be worked out beside a size that is 0, as an empty cache's is. A batch never is.
bool mayMeetEmptyAxis(const Dims& target) {
    return std::ranges::count(target, -1) > 0 && std::find(target.begin() + 1, target.end(), 0) != target.end();
}

bool reshapeFrom(const Visit& visit, Source data) {
    const std::optional<Dims> target = reshapeTargetFor(visit.rewriter.fact(data)->shape, visit.result().shape);
    if (!target || mayMeetEmptyAxis(*target)) return false;
    return visit.become({.op = "reshape",
                         .inputs = {visit.rewriter.wireOf(data), visit.rewriter.addIntegers("shape", *target)},
                         .attrs = {{"shape", "wired"}}});
}

/// Each with an entry for each axis that is sliced.
struct SliceBounds {
    Dims starts;
    Dims ends;
    Dims axes;
    Dims steps;

    /// Returns false if they are not known, or if an axis is sliced twice.
    bool append(const Canonical& slice) {
        const Dims first = integersOf(slice.attrs["starts"]);
        for (size_t k = 0; k < first.size() && slice.operands.size() == 1; ++k) {
            const int64_t axis = slice.attrs.find("axes") ? integersOf(slice.attrs["axes"])[k] + slice.rank : k;
            if (std::ranges::count(axes, axis) > 0) return false;
            starts.push_back(first[k]);
            ends.push_back(integersOf(slice.attrs["ends"])[k]);
            axes.push_back(axis);
            steps.push_back(slice.attrs.find("steps") ? integersOf(slice.attrs["steps"])[k] : 1);
        }
        return slice.operands.size() == 1;
    }
};

}  // namespace

bool joinCasts(const Visit& visit) {
    if (!visit.is("cast")) return false;
    Source data = visit.operand(0);
    if (visit.meaning.attrs.find("reinterpret")) return false;
    if (visit.rewriter.comesFrom(data, "cast") && !meaningOf(visit, data).attrs.find("reinterpret")) {
        const Source first = meaningOf(visit, data).operands[0];
        const DType from = visit.rewriter.fact(first)->dtype;
        const DType through = visit.input(0).dtype;
        // A float saturates on its way to an integer, where an integer wraps.
        const bool endsAlike = isFloat(from) == isFloat(through) || !isInteger(visit.result().dtype);
        if (holdsEveryValueOf(through, from) && endsAlike) data = first;
    }
    // One whose type is wired keeps that input alive for nothing.
    if (data == visit.operand(0) && visit.rewriter.node(visit.slot).inputs.size() == 1) return false;
    return visit.become(
        {.op = "cast", .inputs = {visit.rewriter.wireOf(data)}, .attrs = {{"dtype", toString(visit.result().dtype)}}});
}

bool joinTransposes(const Visit& visit) {
    if (!visit.is("transpose")) return false;
    Dims order = orderOf(visit.meaning);
    if (std::ranges::is_sorted(order)) return visit.passOn(visit.operand(0));
    if (!visit.rewriter.comesFrom(visit.operand(0), "transpose")) return false;
    const Canonical first = meaningOf(visit, visit.operand(0));
    const Dims firstOrder = orderOf(first);
    for (int64_t& axis : order) axis = firstOrder[axis];
    return visit.become(
        {.op = "transpose", .inputs = {visit.rewriter.wireOf(first.operands[0])}, .attrs = {{"order", order}}});
}

bool joinSlices(const Visit& visit) {
    if (!visit.is("slice") || !visit.rewriter.comesFrom(visit.operand(0), "slice")) return false;
    const Canonical first = meaningOf(visit, visit.operand(0));
    SliceBounds bounds;
    if (!bounds.append(first) || !bounds.append(visit.meaning)) return false;
    Rewriter& rewriter = visit.rewriter;
    return visit.become(
        {.op = "slice",
         .inputs = {rewriter.wireOf(first.operands[0]), rewriter.addIntegers("starts", bounds.starts),
                    rewriter.addIntegers("ends", bounds.ends), rewriter.addIntegers("axes", bounds.axes),
                    rewriter.addIntegers("steps", bounds.steps)},
         .attrs = {{"starts", "wired"}, {"ends", "wired"}, {"axes", "wired"}, {"steps", "wired"}}});
}

bool joinReshapes(const Visit& visit) {
    if (!onlyReshapes(visit, {visit.slot}) || !onlyReshapes(visit, visit.operand(0))) return false;
    const Source data = visit.rewriter.graph().sources(visit.operand(0).slot)[0];
    return visit.passOn(data) || (visit.rewriter.hasOneReader(visit.operand(0)) && reshapeFrom(visit, data));
}

/// The leading axes are merged, the others transposed, and the leading ones split again: that is one transpose.
bool transposeInPlace(const Visit& visit) {
    if (!onlyReshapes(visit, {visit.slot}) || !visit.rewriter.comesFrom(visit.operand(0), "transpose")) return false;
    const Canonical transpose = meaningOf(visit, visit.operand(0));
    const Dims order = orderOf(transpose);
    if (order.empty() || order[0] != 0 || !onlyReshapes(visit, transpose.operands[0])) return false;
    const Source data = visit.rewriter.graph().sources(transpose.operands[0].slot)[0];
    const Shape whole = visit.rewriter.fact(data)->shape;
    const Shape merged = visit.rewriter.fact(transpose.operands[0])->shape;
    const ptrdiff_t leading = std::ssize(whole) - std::ssize(merged) + 1;
    if (leading < 1 || !std::equal(merged.begin() + 1, merged.end(), whole.begin() + leading, knownEqual)) return false;
    Dims wholeOrder;
    Shape shape;
    for (ptrdiff_t axis = 0; axis < std::ssize(whole); ++axis) {
        wholeOrder.push_back(axis < leading ? axis : order[axis - leading + 1] + leading - 1);
        shape.push_back(whole[wholeOrder.back()]);
    }
    return std::ranges::equal(shape, visit.result().shape, knownEqual) &&
           visit.become({.op = "transpose", .inputs = {visit.rewriter.wireOf(data)}, .attrs = {{"order", wholeOrder}}});
}

bool writeReshapeTarget(const Visit& visit) {
    return visit.is("reshape") && visit.meaning.operands.size() == 2 && reshapeFrom(visit, visit.operand(0));
}

/// Sizes that were picked out of a shape one by one, and are a stretch of it.
bool readSizesDirectly(const Visit& visit) {
    constexpr int longestChain = 8;
    const Fact result = visit.result();
    if (!result.elements || result.rank() != 1 || visit.is("shape_of") ||
        std::ranges::any_of(*result.elements, &Size::isUnknown))
        return false;
    const Graph& graph = visit.rewriter.graph();
    Source value{visit.slot};
    for (int step = 0; step < longestChain && value.slot != noSlot && !graph.sources(value.slot).empty(); ++step) {
        const bool readsShape = visit.rewriter.comesFrom(value, "shape_of");
        value = graph.sources(value.slot)[0];
        if (!readsShape) continue;
        const Shape shape = visit.rewriter.fact(value)->shape;
        const auto found = std::ranges::search(shape, *result.elements);
        return !found.empty() && visit.become({.op = "shape_of",
                                               .inputs = {visit.rewriter.wireOf(value)},
                                               .attrs = {{"start", found.begin() - shape.begin()},
                                                         {"end", found.end() - shape.begin()}}});
    }
    return false;
}

}  // namespace sw::simplify
