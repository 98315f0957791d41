#include "core/ops/lowering.h"
#include <algorithm>
#include "core/ops/layer.h"

namespace sw {

Dims Lowering::integers(std::string_view name) const {
    return attrs.isWired(name) ? *toDims(*elementsOf(fact(portOf(name)))) : attrs.integers(name);
}

std::vector<int> Lowering::axes(std::string_view name, int rank) const {
    if (!attrs.has(name)) return allAxes(rank);
    std::vector<int> result;
    for (const int64_t written : integers(name))
        if (const auto axis = static_cast<int>((written + rank) % rank); std::ranges::count(result, axis) == 0)
            result.push_back(axis);
    return result;
}

Ref Lowering::scalar(std::string_view name, DType dtype) const {
    if (attrs.isWired(name)) return input(portOf(name)).reshape({}).cast(dtype);
    return builder.scalar(dtype, toNumber(attrs[name]));
}

std::vector<Ref> lowerNode(const CheckedNode& node, prim::Builder& builder, std::span<const std::optional<Ref>> inputs,
                           std::span<const Fact* const> facts, std::span<const Fact> results, bool useKnown) {
    std::vector<Ref> values;
    if (std::ranges::all_of(
            results, [&](const Fact& fact) { return (useKnown && fact.constant) || elementCount(fact.shape) == 0; })) {
        for (const Fact& fact : results) {
            values.push_back(
                builder.constant(fact.constant ? *fact.constant : Tensor(fact.dtype, *toDims(fact.shape))));
        }
        return values;
    }
    values = node.ownsWeights ? lowerLayer(node, builder, inputs, facts)
                              : node.op->lower({{node.attrs, facts, node.attachment.get()}, builder, inputs, results});
    for (size_t port = 0; port < results.size(); ++port) {
        assert(values[port].dtype() == results[port].dtype && admits(results[port].shape, values[port].dims()));
    }
    return values;
}

}  // namespace sw
