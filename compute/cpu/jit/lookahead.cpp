#include "compute/cpu/jit/lookahead.h"

#include <algorithm>
#include <set>

namespace sw::cpu {
namespace {

// In bytes.
/// A stream that reaches less is probably in a cache already.
constexpr int64_t leastUncachedReach = 2 << 20;
/// What is asked for this far ahead arrives in time, and is then still in the first-level cache.
constexpr int64_t distanceBytes = 3072;

/// Those whose lines no earlier turn of the loop has read through a tap further on.
std::set<int64_t> freshTaps(const std::set<int64_t>& taps, const Dims& strides) {
    std::set<int64_t> fresh = taps;
    std::erase_if(fresh, [&](int64_t tap) {
        const auto leadsToTap = [&](int64_t stride) { return stride > 0 && taps.contains(tap + stride); };
        return leadsToTap(1) || std::ranges::any_of(strides, leadsToTap);
    });
    return fresh;
}

/// How far ahead of its fresh taps to ask, or 0. Where a stream skips parts of its rows, the processor does better
/// alone.
int64_t lookaheadOf(const Stream& stream, const std::set<int64_t>& fresh, const Dims& dims) {
    const plan::Affine& address = stream.address;
    const int64_t distance = distanceBytes / byteSize(stream.dtype);
    const auto [least, greatest] = plan::rangeOf(address, dims);
    const int64_t span = dims.back() * address.strides.back();
    if (span == 0 || fresh.empty() || (greatest - least) * byteSize(stream.dtype) < leastUncachedReach) return 0;
    const int64_t row = address.strides.end()[-2];
    if (span >= distance) return distance;
    if (row <= 0 || row > 4 * distance) return 0;
    const int64_t read = span * std::distance(fresh.upper_bound(*fresh.rbegin() - row), fresh.end());
    return read < row ? 0 : (distance + row - 1) / row * row;
}

}  // namespace

void addLookahead(JitCode& code, const Dims& dims) {
    std::vector<std::set<int64_t>> taps(code.streams.size());
    for (const JitStep& step : code.steps)
        if (step.place.kind == Place::Kind::Stream) taps[step.place.index].insert(step.place.offset);
    Dims aheads;
    for (size_t k = 0; k < taps.size(); ++k) {
        taps[k] = freshTaps(taps[k], code.streams[k].address.strides);
        aheads.push_back(lookaheadOf(code.streams[k], taps[k], dims));
    }
    std::vector<JitStep> steps;
    for (const JitStep& step : code.steps) {
        steps.push_back(step);
        const auto [kind, stream, offset] = step.place;
        if (kind == Place::Kind::Stream && aheads[stream] > 0 && taps[stream].erase(offset) > 0)
            steps.push_back({JitOp::Prefetch, {kind, stream, offset + aheads[stream]}});
    }
    code.steps = std::move(steps);
}

}  // namespace sw::cpu
