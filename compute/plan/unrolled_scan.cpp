#include "compute/plan/unrolled_scan.h"

#include <algorithm>

#include "core/infer/uses.h"

namespace sw::plan {
namespace {

bool isWorthUnrolling(const Graph& body, int64_t count) {
    constexpr int64_t fewestIterations = 8;
    constexpr int64_t mostNodes = 1024;
    return count >= fewestIterations && count <= mostNodes / std::max<int64_t>(body.slotCount(), 1) &&
           std::ranges::none_of(body.nodes(), [](const NodePtr& node) { return usesBlocks(roleOf(*node)); });
}

std::optional<Passed> stackOf(const std::vector<Passed>& slices, const Attributes& attrs, int64_t index,
                              const ScanLowering& lowering) {
    std::vector<prim::Ref> parts;
    for (const Passed& slice : slices) {
        if (slice.fact.items || TensorType(slice.fact) != TensorType(slices[0].fact)) return std::nullopt;
        parts.push_back(lowering.valueOf(slice).withAxis(0));
    }
    const prim::Ref whole = prim::concat(parts, 0);
    const auto [axis, isReversed] = stackedAxis(attrs, index, whole.rank());
    return lowering.derive((isReversed ? whole.reversed(0) : whole).moveAxis(0, axis), slices);
}

}  // namespace

std::vector<Passed> unrollScan(const Attributes& attrs, const Graph& body, const std::vector<Passed>& given,
                               const ScanLowering& lowering) {
    const int64_t carried = attrs.integer("carried");
    const auto axisOf = [&](int64_t port) { return scannedAxis(attrs, port - carried, given[port].fact.rank()); };
    const int64_t count = lowering.valueOf(given[carried]).dims()[axisOf(carried).axis];
    if (!isWorthUnrolling(body, count)) return {};
    std::vector<Passed> arguments = given;
    std::vector<Passed> results;
    std::vector<std::vector<Passed>> stacks;
    for (int64_t iteration = 0; iteration < count; ++iteration) {
        for (int64_t port = carried; port < carried + attrs.integer("scanned"); ++port) {
            const auto [axis, isReversed] = axisOf(port);
            arguments[port] = lowering.derive(
                lowering.valueOf(given[port]).at(axis, isReversed ? count - 1 - iteration : iteration), {given[port]});
        }
        results = lowering.lowerBody(arguments);
        if (results.empty()) return {};
        std::copy_n(results.begin(), carried, arguments.begin());
        stacks.resize(results.size() - carried);
        for (size_t k = 0; k < stacks.size(); ++k) stacks[k].push_back(results[carried + k]);
    }
    for (int64_t k = 0; k < std::ssize(stacks); ++k) {
        const std::optional<Passed> stack = stackOf(stacks[k], attrs, k, lowering);
        if (!stack) return {};
        results[carried + k] = *stack;
    }
    return results;
}

}  // namespace sw::plan
