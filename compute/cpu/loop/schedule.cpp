#include "compute/cpu/loop/schedule.h"

#include <algorithm>
#include <numeric>

#include "compute/cpu/threads/parallel_for.h"
#include "compute/cpu/vector/kernels.h"
#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

/// Bytes in a register. A long program keeps more of them in use, so it gets half.
constexpr int64_t registerBudget = 8192;
constexpr size_t longProgram = 6;
constexpr int64_t streamingBytes = 8 << 20;
/// A run shorter than this wastes much of each vector or cache line.
constexpr int64_t usefulRun = 32;

template <typename Visitor>
void forEachInstruction(const plan::LoopKernel& kernel, Visitor visit) {
    if (kernel.reduction) std::ranges::for_each(kernel.reduction->term, visit);
    std::ranges::for_each(kernel.program, visit);
}

/// The strides of the load that reads the most, which the schedule should suit. Null if there is none.
const Dims* heaviestStrides(const plan::ScalarProgram& program, const Dims& dims, const Dims& furtherDims) {
    const Dims* heaviest = nullptr;
    double most = 0;
    for (const plan::Instruction& instruction : program) {
        if (instruction.kind != plan::Instruction::Kind::Load || instruction.load.buffer == plan::noBuffer) continue;
        const Dims& strides = instruction.load.address.strides;
        auto bytes = static_cast<double>(byteSize(instruction.dtype));
        for (size_t axis = 0; axis < strides.size(); ++axis) {
            if (strides[axis] != 0) bytes *= axis < dims.size() ? dims[axis] : furtherDims[axis - dims.size()];
        }
        if (bytes > most) {
            most = bytes;
            heaviest = &strides;
        }
    }
    return heaviest;
}

Gathering gatheringFor(const Dims& dims, const Dims& taps, const Dims* strides) {
    constexpr int64_t shortestRow = 8;
    if (std::ssize(taps) >= tileRank) return Gathering::ByTap;
    if (elementCount(dims) < shortestRow) {
        const bool interleaved = strides && dims.back() > 1 && strides->back() == dims.back();
        return interleaved ? Gathering::AlongInterleavedRows : Gathering::AlongRows;
    }
    if (!strides) return Gathering::ByTap;
    const int64_t elementStride = (*strides)[dims.size() - 1];
    if (elementStride != 1) {
        return strides->back() == 1 && taps.back() >= shortestRow ? Gathering::AlongRows : Gathering::ByTap;
    }
    const bool interleaved = dims.back() < usefulRun / 2 && strides->back() == dims.back() && taps.back() >= usefulRun;
    return interleaved ? Gathering::AlongInterleavedRows : Gathering::ByTap;
}

/// At most `limit` cells of an axis, with `inner` elements in each, so that its tiles are about equal.
int64_t cutAxis(int64_t size, int64_t limit, int64_t inner) {
    if (size <= limit) return size;
    const int64_t even = evenPart(size, limit);
    // Where it can be had, every tile starts on a cache line.
    const int64_t step = vectorBytes / std::gcd(inner, vectorBytes);
    return step > limit ? even : std::min((even + step - 1) / step, limit / step) * step;
}

/// Spans axes from the last, but first sets room aside for `reserved`, if that is an axis.
TileShape fitTile(const Dims& dims, int64_t budget, int axisLimit, int reserved) {
    TileShape tile;
    if (reserved != TileShape::noAxis) {
        tile.append(reserved, std::min(dims[reserved], usefulRun));
        --axisLimit;
    }
    int64_t elements = countOf(tile.extents);
    std::vector<std::pair<int, int64_t>> spanned;
    for (int axis = static_cast<int>(dims.size()) - 1; axis > reserved && std::ssize(spanned) < axisLimit; --axis) {
        const int64_t extent = cutAxis(dims[axis], std::max<int64_t>(1, budget / elements), elements);
        if (extent > 1) spanned.emplace_back(axis, extent);
        elements *= extent;
        if (extent < dims[axis]) break;
    }
    for (; !spanned.empty(); spanned.pop_back()) tile.append(spanned.back().first, spanned.back().second);
    return tile;
}

/// A transposed load would use one element of each cache line, unless tiles span its contiguous axis too.
TileShape tileAcross(const Dims& dims, int64_t budget, const Dims* strides) {
    const TileShape plain = fitTile(dims, budget, tileRank, TileShape::noAxis);
    const int last = static_cast<int>(dims.size()) - 1;
    if (!strides || std::abs((*strides)[last]) <= 1) return plain;
    for (int across = last - 1; across >= 0; --across) {
        if ((*strides)[across] == 1 && plain.extentAlong(across) < std::min(dims[across], usefulRun)) {
            return fitTile(dims, budget, tileRank, across);
        }
    }
    return plain;
}

const Dims* heaviestStrides(const plan::LoopKernel& kernel) {
    return kernel.reduction ? heaviestStrides(kernel.reduction->term, kernel.dims, kernel.reduction->dims)
                            : heaviestStrides(kernel.program, kernel.dims, {});
}

}  // namespace

bool outgrowsCaches(const plan::LoopKernel& kernel) {
    return elementCount(kernel.dims) * byteSize(kernel.program.back().dtype) >= streamingBytes;
}

std::vector<int> visitingOrder(const plan::LoopKernel& kernel, const Dims& extents) {
    std::vector<int> order;
    for (int axis = 0; axis < std::ssize(extents); ++axis) {
        if (extents[axis] < kernel.dims[axis]) order.push_back(axis);
    }
    const Dims* strides = heaviestStrides(kernel);
    const auto leap = [&](int axis) { return std::abs((*strides)[axis]) * extents[axis]; };
    if (strides && std::ranges::all_of(order, leap)) {
        std::ranges::sort(order, {}, [&](int axis) { return std::pair(-leap(axis), axis); });
    }
    return order;
}

Schedule scheduleOf(const plan::LoopKernel& kernel) {
    const Dims& dims = kernel.dims;
    const int64_t count = elementCount(dims);
    const int64_t terms = kernel.reduction ? elementCount(kernel.reduction->dims) : 0;

    Schedule schedule;
    schedule.workPerElement = std::ssize(kernel.program) + (terms > 0 ? terms * std::ssize(kernel.reduction->term) : 0);
    const int threads =
        ParallelFor::threadsFor(static_cast<double>(count) * static_cast<double>(schedule.workPerElement));
    schedule.streams = outgrowsCaches(kernel);

    int64_t widest = 1;
    forEachInstruction(kernel, [&](const plan::Instruction& each) { widest = std::max(widest, byteSize(each.dtype)); });
    const size_t length = std::max(kernel.program.size(), terms > 0 ? kernel.reduction->term.size() : 0);
    int64_t budget = registerBudget / (length >= longProgram ? 2 : 1) / widest;

    const Dims* strides = heaviestStrides(kernel);
    if (kernel.reduction) schedule.gathering = gatheringFor(dims, kernel.reduction->dims, strides);
    if (schedule.gathering == Gathering::ByTap) {
        // A long reduction to few elements must still give each thread a tile.
        if (threads > 1) budget = std::min(budget, std::max(vectorBytes, count / threads));
        schedule.tile = tileAcross(dims, budget, strides);
    } else {
        const int64_t least = schedule.gathering == Gathering::AlongInterleavedRows ? dims.back() : 1;
        const int axisLimit = tileRank - static_cast<int>(kernel.reduction->dims.size());
        schedule.tile = fitTile(dims, std::max(least, budget / terms), axisLimit, TileShape::noAxis);
    }
    Dims extents;
    for (int axis = 0; axis < std::ssize(dims); ++axis) extents.push_back(schedule.tile.extentAlong(axis));
    schedule.order = visitingOrder(kernel, extents);
    return schedule;
}

}  // namespace sw::cpu
