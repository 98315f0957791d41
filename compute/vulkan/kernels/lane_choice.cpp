#include "compute/vulkan/kernels/lane_choice.h"

#include <algorithm>
#include <cmath>

#include "compute/plan/rounding.h"
#include "compute/plan/scalar_program.h"
#include "compute/vulkan/kernels/program_printer.h"

namespace sw::vulkan {
namespace {

/// Fewer elements would leave much of a device idle, were each invocation to take four.
constexpr int64_t fewestForQuads = 4096;
/// Of a window, in one straight run of code.
constexpr int64_t mostUnrolledTaps = 16;
/// For one invocation: its results as bytes, the accesses whose values it holds at once, and the cost of its code.
constexpr int64_t mostResultBytes = 64;
constexpr int64_t mostAccesses = 40;
constexpr int64_t mostCode = 1000;
/// A larger patch takes registers, so it must spare at least this share of the loads.
constexpr double leastSaving = 0.13;

/// Whether element n of the kernel is element n of the buffer, and there are no others.
bool fillsInOrder(const plan::LoopKernel& kernel, const plan::Buffer& result) {
    const Dims strides = rowMajorStrides(kernel.dims);
    for (size_t axis = 0; axis < strides.size(); ++axis)
        if (kernel.dims[axis] > 1 && kernel.store.strides[axis] != strides[axis]) return false;
    return kernel.store.offset == 0 && elementCount(kernel.dims) == result.count;
}

bool isWindow(const plan::Reduction& reduction) {
    const auto hasGuards = [](const plan::Instruction& each) { return !each.load.guards.empty(); };
    return reduction.dims.size() > 1 || std::ranges::any_of(reduction.term, hasGuards);
}

/// An unaligned quad of bytes takes two words, but shares one with the quad before it.
int64_t accessCount(const plan::Instruction& load, const Lanes& lanes, const Dims& dims) {
    if (load.load.indexStride != 0) return lanes.count(dims);
    const LanePositions addresses = lanes.positionsOf(load.load.address, dims);
    int64_t count = 0;
    std::optional<LanePosition> end;
    for (const auto& [start, isQuad] : accessesFor(addresses, load.dtype).accesses) {
        count += isQuad && !addresses.areAligned && start != end ? 2 : 1;
        end = {start.base, start.constant + quadSize};
    }
    return count;
}

class LaneChooser {
public:
    LaneChooser(const plan::LoopKernel& kernel, const Target& target)
        : kernel_(kernel), target_(target), isNarrow_(byteSize(target.result.dtype) < 4) {}

    Lanes choose() const {
        const Lanes smallest = std::ranges::min(smallestPatches(), {}, [&](const Lanes& each) { return costOf(each); });
        return target_.limits.isGpu ? grown(smallest) : smallest;
    }

private:
    /// One element, which wins a tie because neighbouring invocations then read neighbouring elements; then those
    /// that store quads.
    std::vector<Lanes> smallestPatches() const {
        const size_t rank = kernel_.dims.size();
        const Lanes one{withUnrolledWindow(Dims(rank, 1)), 1, rank};
        std::vector<Lanes> candidates{one};
        if (!isNarrow_ && elementCount(kernel_.dims) < fewestForQuads) return candidates;
        const auto offer = [&](int64_t extent, int patches) {
            Lanes lanes{one.extents, patches, rank};
            lanes.extents[rank - 1] = extent;
            if (kernel_.dims.back() % extent == 0 && storesQuads(lanes) &&
                loopIterationsOf(kernel_, lanes) < target_.limits.loopIterations)
                candidates.push_back(lanes);
        };
        offer(quadSize, 1);
        if (candidates.size() > 1) return candidates;
        offer(1, quadSize);
        // The channels of a pixel share their indices.
        if (isNarrow_ && kernel_.dims.back() < quadSize) offer(kernel_.dims.back(), quadSize);
        return candidates;
    }

    Dims withUnrolledWindow(Dims extents) const {
        if (!kernel_.reduction || !target_.limits.isGpu || !isWindow(*kernel_.reduction)) return extents;
        const Dims& window = kernel_.reduction->dims;
        const int64_t most = std::min(mostUnrolledTaps, mostCode / quadSize / codeOf(kernel_.reduction->term));
        Dims unrolled(window.size(), 1);
        for (size_t axis = window.size(); axis-- > 0;) {
            if (elementCount(unrolled) * window[axis] > most) break;
            unrolled[axis] = window[axis];
        }
        return plan::joined(std::move(extents), unrolled);
    }

    /// Doubles the patch along whichever axis spares the most loads, as where windows overlap or a view transposes.
    Lanes grown(Lanes lanes) const {
        for (;;) {
            std::optional<Lanes> best;
            double least = costOf(lanes) * (1 - leastSaving);
            for (size_t axis = 0; axis + 1 < lanes.rank; ++axis) {
                Lanes larger = lanes;
                larger.extents[axis] = std::min(2 * lanes.extents[axis], kernel_.dims[axis]);
                if (larger.extents == lanes.extents || !fits(larger) || storesQuads(larger) != storesQuads(lanes))
                    continue;
                if (const double cost = costOf(larger); cost < least) {
                    best = larger;
                    least = cost;
                }
            }
            if (!best) return lanes;
            lanes = *best;
        }
    }

    bool storesQuads(const Lanes& lanes) const {
        const LanePositions addresses = lanes.positionsOf(kernel_.store, kernel_.dims);
        if (!areWholeQuads(addresses, target_.result.dtype)) return false;
        if (lanes.patches == 1) return true;
        // A quad that the last patch only starts may run on into the buffer's padding, but not into other elements.
        const int64_t run = elementCount(lanes.patchCounts(kernel_.dims)) * lanes.extents[lanes.rank - 1];
        return addresses.byLane.back().base == 0 && (run % quadSize == 0 || fillsInOrder(kernel_, target_.result));
    }

    bool fits(const Lanes& lanes) const {
        int64_t code = 0;
        int64_t accesses = 0;
        plan::forEachProgram(kernel_, [&](const plan::ScalarProgram& program, const Dims& dims) {
            code += lanes.count(dims) * codeOf(program);
            accesses = std::max(accesses, accessesOf(program, lanes, dims));
        });
        const int64_t results = lanes.count(kernel_.dims);
        return elementCount(kernel_.dims) >= results * target_.limits.busyInvocations &&
               results * byteSize(target_.result.dtype) <= mostResultBytes && code <= mostCode &&
               accesses <= mostAccesses;
    }

    /// The loads of the whole kernel. Storing a narrow element by itself takes two atomic operations.
    double costOf(const Lanes& lanes) const {
        constexpr int narrowStore = 8;
        double cost =
            isNarrow_ && !storesQuads(lanes) ? narrowStore * static_cast<double>(elementCount(kernel_.dims)) : 0;
        plan::forEachProgram(kernel_, [&](const plan::ScalarProgram& program, const Dims& dims) {
            cost += static_cast<double>(elementCount(lanes.patchCounts(dims))) / lanes.patches *
                    static_cast<double>(accessesOf(program, lanes, dims));
        });
        return cost;
    }

    static int64_t accessesOf(const plan::ScalarProgram& program, const Lanes& lanes, const Dims& dims) {
        int64_t count = 0;
        for (const plan::Instruction& each : program)
            if (each.load.buffer != plan::noBuffer) count += accessCount(each, lanes, dims);
        return count;
    }

    static int64_t codeOf(const plan::ScalarProgram& program) { return 1 + 2 * int64_t{plan::costOf(program)}; }

    const plan::LoopKernel& kernel_;
    const Target& target_;
    bool isNarrow_;
};

}  // namespace

Lanes chooseLanes(const plan::LoopKernel& kernel, const Target& target) {
    return LaneChooser(kernel, target).choose();
}

int64_t loopIterationsOf(const plan::LoopKernel& kernel, const Lanes& lanes) {
    int64_t reducing = 0;
    if (kernel.reduction) {
        const Dims& dims = kernel.reduction->dims;
        reducing = loopIterationsOf(kernel.reduction->term);
        for (size_t axis = dims.size(); axis-- > 0;) reducing = dims[axis] * (reducing + 1) + 1;
    }
    return lanes.count(kernel.dims) * (reducing + loopIterationsOf(kernel.program));
}

}  // namespace sw::vulkan
