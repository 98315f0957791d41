#include "core/outline/structure.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/io/hash.h"

namespace sw {
namespace {

/// What gives a value, looking through quantization.
Slot producerOf(const Graph& graph, const Inference& inference, Slot slot) {
    for (int step = 0; step < 2 && graph.node(slot) && !graph.sources(slot).empty(); ++step)
        if (isQuantize(inference.checked(slot)) || isDequantize(inference.checked(slot)))
            slot = graph.sources(slot)[0].slot;
    return graph.node(slot) ? slot : noSlot;
}

/// The principal nodes in order, cut wherever one value is all that passes. Masks and the like, which are read all
/// along the model, do not count.
std::vector<std::vector<Slot>> segmentsOf(const Graph& graph, const Inference& inference) {
    std::vector<Slot> order = inference.topology().order;
    std::erase_if(order, [&](Slot slot) { return !isPrincipal(inference, slot); });
    const int count = static_cast<int>(order.size());
    std::vector<int> ranks(graph.slotCount(), -1);
    std::vector<int> lastRead(count);
    for (int rank = 0; rank < count; ++rank) {
        lastRead[ranks[order[rank]] = rank] = rank;
        for (const Source& source : graph.sources(order[rank]))
            if (const Slot from = producerOf(graph, inference, source.slot); from != noSlot && ranks[from] >= 0)
                lastRead[ranks[from]] = rank;
    }
    std::vector<std::vector<Slot>> segments(1);
    for (int rank = 0, reach = 0; rank < count; ++rank) {
        segments.back().push_back(order[rank]);
        if (reach <= rank && rank + 1 < count) segments.emplace_back();
        if (lastRead[rank] - rank <= count / 3) reach = std::max(reach, lastRead[rank]);
    }
    return segments;
}

struct Repeat {
    size_t period = 1;
    size_t times = 1;
};

/// The repetition from `first` on that covers the most segments.
Repeat repeatAt(const std::vector<uint64_t>& hashes, const std::vector<std::vector<Slot>>& segments, size_t first) {
    constexpr size_t longestPeriod = 24;
    constexpr size_t leastNodes = 3;
    Repeat best;
    for (size_t period = 1, nodes = 0; period <= longestPeriod && first + 2 * period <= hashes.size(); ++period) {
        nodes += segments[first + period - 1].size();
        size_t end = first + period;
        while (end < hashes.size() && hashes[end] == hashes[end - period]) ++end;
        const size_t times = (end - first) / period;
        if (nodes >= leastNodes && times > 1 && times * period > best.times * best.period) best = {period, times};
    }
    return best;
}

}  // namespace

bool isQuantize(const CheckedNode& node) {
    static const Operator* const op = findOperator("quantize");
    return node.op == op;
}

bool isDequantize(const CheckedNode& node) {
    static const Operator* const op = findOperator("dequantize");
    return node.op == op;
}

bool isPrincipal(const Inference& inference, Slot slot) {
    const CheckedNode& node = inference.checked(slot);
    return inference.dependence(slot) == Dependence::Data && !node.is(Role::Input) && !node.is(Role::Output) &&
           !isQuantize(node) && !isDequantize(node);
}

StructureHasher::StructureHasher(const Graph& graph, const Inference& inference)
    : graph_(graph), inference_(inference), own_(graph.slotCount()) {
    for (const Slot slot : inference.topology().order) {
        if (!isPrincipal(inference, slot)) continue;
        const Node& node = *graph.node(slot);
        // Each branch and body of an imported model has a name of its own.
        const bool isControl = usesBlocks(roleOf(node)) && roleOf(node) != Role::Block;
        std::string text = node.op + (isControl ? "" : toJson(node.attrs));
        for (const Source& source : graph.sources(slot))
            if (const Fact* fact = inference.fact(source);
                fact && isFloat(fact->dtype) && inference.dependence(source.slot) == Dependence::Constants)
                text += toString(fact->shape);
        own_[slot] = sw::hashOf(text);
    }
}

uint64_t StructureHasher::hashOf(const std::vector<Slot>& nodes) const {
    const std::unordered_set<Slot> inside(nodes.begin(), nodes.end());
    uint64_t sum = 0;
    for (const Slot slot : nodes) {
        if (own_[slot] == 0) continue;
        std::vector<uint64_t> parts{own_[slot]};
        for (const Source& source : graph_.sources(slot)) {
            const Slot from = producerOf(graph_, inference_, source.slot);
            parts.push_back(inside.contains(from) ? own_[from] : 0);
        }
        sum += sw::hashOf({reinterpret_cast<const char*>(parts.data()), parts.size() * sizeof(uint64_t)});
    }
    return sum;
}

std::vector<std::vector<ExporterScope>> scopesFromRepeats(const Graph& graph, const Inference& inference,
                                                          const StructureHasher& hasher) {
    const std::vector<std::vector<Slot>> segments = segmentsOf(graph, inference);
    std::vector<uint64_t> hashes;
    hashes.reserve(segments.size());
    for (const std::vector<Slot>& segment : segments) hashes.push_back(hasher.hashOf(segment));

    // What does not repeat is cut into parts that each fit a window.
    constexpr size_t mostInPart = 20;
    std::vector<std::vector<ExporterScope>> scopes(graph.slotCount());
    int runs = 0;
    int parts = 1;
    size_t inPart = 0;
    for (size_t first = 0; first < segments.size();) {
        const auto [period, times] = repeatAt(hashes, segments, first);
        if (inPart > 0 && (times > 1 || inPart + segments[first].size() > mostInPart)) {
            ++parts;
            inPart = 0;
        }
        const std::string run = times == 1 ? "" : ++runs == 1 ? "layers" : fmt::format("layers{}", runs);
        for (size_t k = 0; k < period * times; ++k)
            for (const Slot slot : segments[first + k])
                scopes[slot] = {{times == 1 ? fmt::format("part {}", parts) : fmt::format("{}.{}", run, k / period)}};
        inPart += times == 1 ? segments[first].size() : 0;
        first += period * times;
    }
    if (runs == 0 && graph.nodeCount() < 200) scopes.assign(graph.slotCount(), {});
    return scopes;
}

}  // namespace sw
