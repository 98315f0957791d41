#include "compute/cpu/loop/prefetch.h"

#include <algorithm>
#include <span>

#include "compute/cpu/vector/kernels.h"

namespace sw::cpu {
namespace {

/// A load that reaches less is probably in a cache already.
constexpr int64_t leastReach = 2 << 20;
/// More would push the present tile out of the cache.
constexpr int64_t mostLines = 512;

struct Sweep {
    /// In bytes, and positive.
    int64_t stride;
    int64_t count;
};

/// Of the taps along a window's axis, how many the window before did not read.
int64_t freshTaps(const Dims& strides, size_t rank, int64_t tapStride, int64_t taps) {
    for (size_t axis = 0; axis < rank && tapStride > 0; ++axis) {
        if (strides[axis] > 0 && strides[axis] % tapStride == 0) taps = std::min(taps, strides[axis] / tapStride);
    }
    return taps;
}

/// Empty if there are too many.
std::vector<int64_t> linesOf(std::vector<Sweep> sweeps, int64_t first, int64_t elementSize) {
    std::ranges::sort(sweeps, {}, &Sweep::stride);
    int64_t run = elementSize;
    auto sweep = sweeps.begin();
    for (; sweep != sweeps.end() && sweep->stride < run + vectorBytes; ++sweep)
        run += (sweep->count - 1) * sweep->stride;
    if (run > mostLines * vectorBytes) return {};

    std::vector<int64_t> lines;
    for (int64_t offset = 0; offset < run; offset += vectorBytes) lines.push_back(first + offset);
    for (; sweep != sweeps.end(); ++sweep) {
        // Runs that keep no alignment may end in one line more.
        if (sweep->stride % vectorBytes != 0 && lines.back() < first + run - 1) lines.push_back(first + run - 1);
        const int64_t count = std::ssize(lines);
        if (count * sweep->count > mostLines) return {};
        for (int64_t i = count; i < count * sweep->count; ++i) lines.push_back(lines[i - count] + sweep->stride);
    }
    return lines;
}

std::vector<int64_t> linesOf(const plan::Instruction& load, const plan::LoopKernel& kernel, const TileShape& shape) {
    const Dims& strides = load.load.address.strides;
    const size_t rank = kernel.dims.size();
    const int64_t size = byteSize(load.dtype);
    std::vector<Sweep> sweeps;
    int64_t first = 0;
    int64_t reach = 0;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
        const int64_t stride = strides[axis] * size;
        const int64_t length = axis < rank ? kernel.dims[axis] : kernel.reduction->dims[axis - rank];
        const int64_t count =
            axis < rank ? shape.extentAlong(static_cast<int>(axis)) : freshTaps(strides, rank, strides[axis], length);
        reach += std::abs(stride) * (length - 1);
        if (axis >= rank) first += (length - count) * stride;
        if (stride < 0) first += (count - 1) * stride;
        if (stride != 0 && count > 1) sweeps.push_back({std::abs(stride), count});
    }
    return reach < leastReach ? std::vector<int64_t>() : linesOf(std::move(sweeps), first, size);
}

}  // namespace

std::vector<Footprint> footprintsOf(const plan::LoopKernel& kernel, const TileShape& shape, const Tracks& tracks) {
    std::vector<Footprint> footprints;
    const auto collect = [&](const plan::ScalarProgram& program) {
        for (const plan::Instruction& each : program) {
            const plan::Load& load = each.load;
            if (each.kind != plan::Instruction::Kind::Load || load.buffer == plan::noBuffer || load.indexStride != 0 ||
                footprints.size() == plan::maxReadBuffers) {
                continue;
            }
            std::vector<int64_t> lines = linesOf(each, kernel, shape);
            const auto track = static_cast<int>(std::ranges::find(tracks, &load.address) - tracks.begin());
            if (!lines.empty()) footprints.push_back({load.buffer, byteSize(each.dtype), track, std::move(lines)});
        }
    };
    if (kernel.reduction) collect(kernel.reduction->term);
    collect(kernel.program);
    return footprints;
}

Prefetcher::Prefetcher(const std::vector<Footprint>& footprints, int64_t portions, const Frame& frame) {
    for (const Footprint& footprint : footprints) {
        const size_t count = footprint.lines.size();
        streams_[streamCount_++] = {&footprint, frame.buffers[footprint.buffer], (count + portions - 1) / portions, 0,
                                    count};
    }
}

void Prefetcher::aimAt(const Tile& tile) {
    for (Stream& stream : std::span(streams_).first(streamCount_)) {
        const Footprint& footprint = *stream.footprint;
        stream.start =
            reinterpret_cast<uintptr_t>(stream.buffer) + tile.positions[footprint.track] * footprint.elementSize;
        stream.next = 0;
    }
}

void Prefetcher::fetchPortion() {
    for (Stream& stream : std::span(streams_).first(streamCount_)) {
        const std::vector<int64_t>& lines = stream.footprint->lines;
        const size_t end = std::min(lines.size(), stream.next + stream.portion);
        for (size_t i = stream.next; i < end; ++i) {
            __builtin_prefetch(
                reinterpret_cast<const void*>(stream.start + lines[i]));  // NOLINT(performance-no-int-to-ptr)
        }
        stream.next = end;
    }
}

}  // namespace sw::cpu
