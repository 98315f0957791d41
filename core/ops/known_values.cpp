#include "core/ops/known_values.h"

#include <algorithm>
#include "core/ops/lowering.h"
#include "core/ops/rule.h"

namespace sw {
namespace {

bool isSmall(const Fact& fact) {
    if ((fact.items && !fact.items->shapes) || !std::ranges::all_of(fact.shape, &Size::isNumber)) return false;
    return elementCount(fact.shape).number() <= mostKnownElements;
}

bool movesInput(Moves moves, size_t port) {
    return moves == Moves::All || (moves == Moves::First && port == 0) || (moves == Moves::AllButFirst && port > 0);
}

/// Lets sizes pass through a lowering, as their positions in a table.
class SizeTable {
public:
    std::optional<Tensor> replace(const Fact& fact) {
        if (!isSmall(fact)) return std::nullopt;
        Tensor positions(fact.dtype, *toDims(fact.shape));
        for (int64_t i = 0; const Size& size : elementsOf(fact).value_or(Shape(positions.count(), Size::unknown()))) {
            positions.set(i++, sizes_.size());
            sizes_.push_back(size);
        }
        return positions;
    }

    Shape restore(const Tensor& positions) const {
        Shape elements;
        for (int64_t i = 0; i < positions.count(); ++i) elements.push_back(sizes_[positions.at(i).integer()]);
        return elements;
    }

private:
    Shape sizes_;
};

/// Elements that are all numbers are a constant.
void settle(Fact& fact) {
    const auto numbers = fact.elements ? toDims(*fact.elements) : std::nullopt;
    if (!numbers) return;
    fact.constant = Tensor::of(fact.dtype, *toDims(fact.shape), {numbers->begin(), numbers->end()});
    fact.elements.reset();
}

void runLowering(const CheckedNode& node, std::span<const Fact* const> facts, std::vector<Fact>& results) {
    const auto hasNames = [](const Fact* fact) { return fact && fact->elements && !fact->constant; };
    const bool symbolic = std::ranges::any_of(facts, hasNames);
    const auto isKnown = [](const Fact* fact) { return !fact || fact->constant; };
    if (symbolic ? byteSize(results[0].dtype) < 4 || isFloat(results[0].dtype) || node.op->moves == Moves::Nothing
                 : !std::ranges::all_of(facts, isKnown))
        return;

    prim::Builder builder;
    SizeTable table;
    std::vector<std::optional<Ref>> inputs(facts.size());
    for (size_t port = 0; port < facts.size(); ++port) {
        if (!facts[port]) continue;
        const auto tensor =
            symbolic && movesInput(node.op->moves, port) ? table.replace(*facts[port]) : facts[port]->constant;
        if (!tensor) return;
        inputs[port] = builder.constant(*tensor);
    }
    const std::vector<Ref> values = lowerNode(node, builder, inputs, facts, results);
    for (const prim::RunTimeCheck& check : builder.checks())
        if (builder.valueOf({builder, check.flag}).at(0) != 0) Rule::fail({Code::BadIndex, check.complaint});
    for (size_t port = 0; port < results.size(); ++port) {
        const Tensor value = builder.valueOf(values[port]);
        if (symbolic) {
            results[port].elements = table.restore(value);
        } else {
            results[port].constant = value;
        }
    }
}

/// Each name of a size as a large number, at which a length is not negative but a negated one is.
std::map<std::string, Size> allLarge(const Size& size) {
    std::map<std::string, Size> sizes;
    for (const std::string& name : size.names()) sizes[name] = 1024;
    return sizes;
}

Size combineSizes(std::string_view mode, const Size& a, const Size& b) {
    if (mode == "sum") return a + b;
    if (mode == "sub") return a - b;
    if (mode == "prod") return a * b;
    // A name is a size, and so never negative.
    if (mode == "div" && b.isNumber() && b.number() > 0)
        return a.isNumber() ? a.number() / b.number() : floorDiv(a, b.number());
    if (mode == "div" && !b.isNumber()) return exactDiv(a, b);
    if ((mode == "min" || mode == "max") && knownEqual(a, b)) return a;
    if (mode == "max" && (a == 0 || b == 0) && (a.name() || b.name())) return a + b;
    if ((mode == "min" || mode == "max") && a.isNumber() && b.isNumber())
        return (mode == "min") == (a.number() < b.number()) ? a : b;
    const auto isNegative = [](const Size& size) { return size.isNumber() && size.number() < 0; };
    const auto isSize = [](const Size& size) {
        return !size.isNumber() && !size.isUnknown() && size.substituted(allLarge(size)).number() >= 0;
    };
    if (mode == "eq" && knownEqual(a, b)) return 1;
    if (mode == "eq" && (knownDifferent(a, b) || (isSize(a) && isNegative(b)) || (isSize(b) && isNegative(a))))
        return 0;
    return Size::unknown();
}

}  // namespace

void propagateValues(const CheckedNode& node, std::span<const Fact* const> inputs, std::vector<Fact>& results) {
    for (size_t port = 0; port < inputs.size() && !results.empty(); ++port) {
        if (!inputs[port] || !movesInput(node.op->moves, port)) continue;
        for (const Size& end : inputs[port]->rangeEnds)
            if (std::ranges::count(results[0].rangeEnds, end) == 0) results[0].rangeEnds.push_back(end);
    }
    if (results.empty() || !node.op->lower || !std::ranges::all_of(results, isSmall)) return;
    if (!results[0].constant && !results[0].elements) runLowering(node, inputs, results);
    std::ranges::for_each(results, settle);
}

std::optional<Shape> combineElements(std::string_view mode, const Fact& a, const Fact& b, const Fact& result) {
    if ((!a.elements && !b.elements) || result.rank() > 1 || !isSmall(result)) return std::nullopt;
    const auto left = elementsOf(a);
    const auto right = elementsOf(b);
    if (!left || !right) return std::nullopt;
    Shape elements;
    for (int64_t i = 0; i < elementCount(result.shape).number(); ++i) {
        try {
            elements.push_back(combineSizes(mode, (*left)[i % left->size()], (*right)[i % right->size()]));
        } catch (const SizeOverflow&) {
            elements.push_back(Size::unknown());  // These are values, which may wrap.
        }
    }
    return elements;
}

}  // namespace sw
