#include "compute/plan/gpu_forms.h"

#include <algorithm>
#include <utility>

#include "compute/plan/rebuild.h"
#include "core/primitives/indexing.h"
#include "core/primitives/products.h"

namespace sw::plan {
namespace {

using prim::Ref;

/// A sum of this many products of bytes stays below 2^24, so float32 holds every step of it exactly.
constexpr int64_t mostExactTerms = (1 << 24) / (255 * 255);

/// A depthwise convolution has no channels to multiply in fours, and a GPU's kernel for it is on floats.
bool isDepthwiseOnBytes(const prim::Program& program, const prim::Definition& definition) {
    const auto* conv = std::get_if<prim::Conv>(&definition.primitive);
    return conv && definition.dtype == DType::Int32 && program.values[definition.operands[1]].dims[1] == 1 &&
           elementCount(prim::tapCounts(conv->axes)) <= mostExactTerms;
}

Ref convOnFloats(prim::Conv conv, const std::vector<Ref>& operands, const Dims& dims) {
    const prim::ZeroPoints zeroPoints = std::exchange(conv.zeroPoints, {});
    const auto centred = [](Ref bytes, int32_t zero) { return (bytes.widen() - zero).cast(DType::Float32); };
    return prim::conv(centred(operands[0], zeroPoints.data), centred(operands[1], zeroPoints.weights), {}, conv, dims)
        .cast(DType::Int32);
}

bool isShortSort(const prim::Definition& definition) {
    constexpr int64_t longestCounted = 64;
    constexpr int64_t mostCounted = 1 << 14;
    const auto* sequential = std::get_if<prim::Sequential>(&definition.primitive);
    return sequential && sequential->kind == prim::Sequential::Kind::Sort && definition.dims.back() <= longestCounted &&
           elementCount(definition.dims) <= mostCounted;
}

/// Along the last axis. An element's place is the count of those that come before it.
Ref orderByCounting(Ref keys, bool descending) {
    const int last = keys.rank() - 1;
    const auto precedes = [&](Ref a, Ref b) {
        if (descending) std::swap(a, b);
        return isFloat(keys.dtype()) ? less(a, b) | (equal(a, a) & logicalNot(equal(b, b))) : less(a, b);
    };
    const Ref own = keys.withAxis(last + 1);
    const Ref others = keys.withAxis(last);
    const Ref positions = keys.builder().iota(DType::Int32, keys.dims().back());
    const Ref isEarlier = less(positions, positions.withAxis(1));
    const Ref isAhead = precedes(others, own) | (isEarlier & logicalNot(precedes(own, others)));
    const Ref places = isAhead.cast(DType::Int32).reduce(Reducer::Sum, {last + 1}).reshape(others.dims());
    return select(equal(places, positions.withAxis(1)), positions, 0)
        .reduce(Reducer::Sum, {last + 1})
        .reshape(keys.dims());
}

}  // namespace

void rewriteForGpu(prim::Program& program) {
    const auto hasNoShader = [&](const prim::Definition& each) {
        return isShortSort(each) || isDepthwiseOnBytes(program, each);
    };
    if (std::ranges::none_of(program.values, hasNoShader)) return;
    rebuild(program, [&](const prim::Definition& definition, const std::vector<Ref>& operands) -> std::optional<Ref> {
        if (!hasNoShader(definition)) return std::nullopt;
        if (const auto* sort = std::get_if<prim::Sequential>(&definition.primitive))
            return orderByCounting(operands[0], sort->descending);
        return convOnFloats(std::get<prim::Conv>(definition.primitive), operands, definition.dims);
    });
}

}  // namespace sw::plan
