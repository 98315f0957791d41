#include "compute/cpu/loop/tile_load.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sw::cpu {
namespace {

int64_t dot(const TileDims& a, const TileDims& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/// How many steps from `position` are below `level`, before the first that is not.
int64_t stepsBelow(int64_t position, int64_t stride, int64_t level) {
    if (position >= level) return 0;
    return stride == 1 ? level - position : (level - position + stride - 1) / stride;
}

/// An axis of a copy, with strides in bytes.
struct CopyAxis {
    int64_t count;
    int64_t to;
    int64_t from;
};

/// In rising order, so that each run overwrites the last one's overrun.
template <int64_t Bytes>
void interleaveRuns(std::byte* out, const std::byte* in, CopyAxis outer, CopyAxis inner) {
    for (int64_t j = 0; j < outer.count; ++j, out += outer.to, in += outer.from) {
        std::memcpy(out, in, Bytes);
        if (inner.count > 1) std::memcpy(out + inner.to, in + inner.from, Bytes);
        for (int64_t k = 2; k < inner.count; ++k) std::memcpy(out + k * inner.to, in + k * inner.from, Bytes);
    }
}

}  // namespace

TileLoad::TileLoad(const plan::Instruction& instruction, const TileShape& shape, const VectorKernels& kernels,
                   Tracks& tracks)
    : kernels_(&kernels),
      pack_(kernels.packFor(byteSize(instruction.dtype))),
      buffer_(instruction.load.buffer),
      dtype_(instruction.dtype),
      elementSize_(byteSize(dtype_)),
      track_(static_cast<int>(tracks.size())),
      strides_(shape.stridesOf(instruction.load.address)),
      indexStride_(instruction.load.indexStride),
      fill_(patternOf(instruction.load.fill, dtype_)),
      uniform_(strides_ == TileDims{}) {
    tracks.push_back(&instruction.load.address);
    for (int k = 0; k < tileRank; ++k) repeats_ = repeats_ || (shape.extents[k] > 1 && strides_[k] == 0);
    for (const plan::Guard& guard : instruction.load.guards) {
        Bound bound{static_cast<int>(tracks.size()), shape.stridesOf(guard.position), guard.limit};
        for (int k = 0; k < tileRank; ++k) {
            (bound.strides[k] < 0 ? bound.fall : bound.rise) += std::abs(bound.strides[k]) * (shape.extents[k] - 1);
        }
        tracks.push_back(&guard.position);
        bounds_.push_back(bound);
    }
}

bool TileLoad::isWorthKeeping() const {
    return repeats_ && !uniform_ && bounds_.empty() && indexStride_ == 0;
}

Operand TileLoad::read(const Tile& tile, const Frame& frame, std::byte* out, const Operand* index) const {
    const std::byte* buffer = buffer_ == plan::noBuffer ? nullptr : frame.buffers[buffer_];
    int64_t first = address(tile);
    const int32_t* indices = index ? index->at<int32_t>(0) : nullptr;
    if (index && index->isUniform()) first += *std::exchange(indices, nullptr) * indexStride_;

    bool surelyInside = true;
    for (const Bound& bound : bounds_) {
        const int64_t position = tile.positions[bound.track];
        surelyInside &= position >= bound.fall && position + bound.rise < bound.limit;
    }
    const Region whole{{}, tile.extents};
    Region valid = whole;
    const Clipped clipped = surelyInside ? Clipped::Box : clip(tile, valid);
    if (clipped == Clipped::Empty) return repeat(fill_, out);
    if (!indices && (surelyInside || (clipped == Clipped::Box && countOf(valid.extents) == tile.count))) {
        if (uniform_) return repeat(patternAt(buffer, first), out);
        if (buffer && isDense(tile.extents, strides_)) return {buffer + first * elementSize_};
    }
    readSlab({tile, buffer, first, indices, out, denseStrides(tile.extents)}, whole, clipped, valid);
    return {out};
}

Operand TileLoad::repeat(uint64_t pattern, std::byte* out) const {
    kernels_->fillRows(out, pattern, uniformBytes, 1, 0);
    return Operand::uniform(out);
}

uint64_t TileLoad::patternAt(const std::byte* buffer, int64_t address) const {
    return buffer ? patternOf(buffer + address * elementSize_, elementSize_) : patternOf(address, dtype_);
}

TileLoad::Clipped TileLoad::clip(const Tile& tile, Region& region) const {
    Clipped result = Clipped::Box;
    for (const Bound& bound : bounds_) {
        int64_t position = tile.positions[bound.track] + dot(region.starts, bound.strides);
        int64_t least = position;
        int64_t greatest = position;
        int axis = 0;
        int movingAxes = 0;
        for (int k = 0; k < tileRank; ++k) {
            const int64_t span = bound.strides[k] * (region.extents[k] - 1);
            if (span == 0) continue;
            (span < 0 ? least : greatest) += span;
            axis = k;
            ++movingAxes;
        }
        if (greatest < 0 || least >= bound.limit) return Clipped::Empty;
        if (least >= 0 && greatest < bound.limit) continue;
        if (movingAxes > 1) {
            result = Clipped::Irregular;
            continue;
        }
        // A falling position is a rising one, measured from the other end.
        if (bound.strides[axis] < 0) position = bound.limit - 1 - position;
        const int64_t stride = std::abs(bound.strides[axis]);
        const int64_t begin = stepsBelow(position, stride, 0);
        const int64_t end = std::min(region.extents[axis], stepsBelow(position, stride, bound.limit));
        if (end <= begin) return Clipped::Empty;
        region.starts[axis] += begin;
        region.extents[axis] = end - begin;
    }
    return result;
}

void TileLoad::readSlab(const Reading& reading, const Region& slab, Clipped clipped, const Region& valid) const {
    std::byte* out = reading.out + dot(slab.starts, reading.outStrides) * elementSize_;
    if (clipped == Clipped::Empty) {
        kernels_->fillRows(out, fill_, countOf(slab.extents) * elementSize_, 1, 0);
        return;
    }
    if (clipped == Clipped::Irregular) {
        int axis = 0;
        while (slab.extents[axis] == 1) ++axis;
        Region slice = slab;
        slice.extents[axis] = 1;
        for (int64_t i = 0; i < slab.extents[axis]; ++i, ++slice.starts[axis]) {
            Region part = slice;
            const Clipped partClipped = clip(reading.tile, part);
            readSlab(reading, slice, partClipped, part);
        }
        return;
    }
    // The border comes last, because packing runs over the ends of rows.
    readBox(reading, valid);
    int64_t rows = 1;
    for (int k = 0; k < tileRank; rows *= slab.extents[k++]) {
        const int64_t cell = reading.outStrides[k] * elementSize_;
        const int64_t pitch = slab.extents[k] * cell;
        const int64_t begin = (valid.starts[k] - slab.starts[k]) * cell;
        const int64_t end = begin + valid.extents[k] * cell;
        if (begin > 0) kernels_->fillRows(out, fill_, begin, rows, pitch);
        if (end < pitch) kernels_->fillRows(out + end, fill_, pitch - end, rows, pitch);
    }
}

void TileLoad::readBox(const Reading& reading, const Region& box) const {
    if (reading.indices || !reading.buffer) {
        readElements(reading, box);
        return;
    }
    const auto [extents, from, to] = Transfer{box.extents, strides_, reading.outStrides}.merged();
    const std::byte* in = reading.buffer + (reading.address + dot(box.starts, strides_)) * elementSize_;
    std::byte* out = reading.out + dot(box.starts, reading.outStrides) * elementSize_;
    constexpr int64_t shortRun = 16;
    if (from[3] == 1 && extents[3] * elementSize_ <= shortRun && extents[2] < extents[1] && extents[2] < shortRun) {
        // Planes of a few short runs, as where pixels interleave: a call for each would cost more than its bytes.
        for (int64_t i = 0; i < extents[0]; ++i) {
            const std::byte* source = in + i * from[0] * elementSize_;
            std::byte* target = out + i * to[0] * elementSize_;
            const auto inBytes = [&](int64_t elements) { return elements * elementSize_; };
            interleaveRuns<shortRun>(target, source, {extents[1], inBytes(to[1]), inBytes(from[1])},
                                     {extents[2], inBytes(to[2]), inBytes(from[2])});
        }
        return;
    }
    for (int64_t i = 0; i < extents[0]; ++i) {
        for (int64_t j = 0; j < extents[1]; ++j) {
            const Plane plane{in + (i * from[0] + j * from[1]) * elementSize_, extents[2], extents[3], from[2],
                              from[3]};
            pack_(out + (i * to[0] + j * to[1]) * elementSize_, to[2], plane);
        }
    }
}

void TileLoad::readElements(const Reading& reading, const Region& box) const {
    TileDims at = box.starts;
    for (int64_t rows = box.extents[0] * box.extents[1] * box.extents[2]; rows > 0; --rows) {
        readRow(reading, reading.address + dot(at, strides_), dot(at, reading.outStrides), box.extents[3]);
        for (int k = 2; k >= 0 && ++at[k] == box.starts[k] + box.extents[k]; --k) at[k] = box.starts[k];
    }
}

void TileLoad::readRow(const Reading& reading, int64_t address, int64_t place, int64_t count) const {
    constexpr int64_t shortestPackedRow = 16;
    const int32_t* indices = reading.indices ? reading.indices + place : nullptr;
    // A gather along an outer axis picks whole rows.
    if (reading.buffer && indices && count >= shortestPackedRow && std::equal(indices + 1, indices + count, indices)) {
        const std::byte* first = reading.buffer + (address + indices[0] * indexStride_) * elementSize_;
        pack_(reading.out + place * elementSize_, count, {first, 1, count, 0, strides_[3]});
        return;
    }
    visitDType(dtype_, [&, stride = strides_[3], indexStride = indexStride_]<typename T>(T) {
        T* out = reinterpret_cast<T*>(reading.out) + place;
        if (!reading.buffer) {
            for (int64_t i = 0; i < count; ++i)
                out[i] = Number(address + i * stride + (indices ? indices[i] * indexStride : 0)).as<T>();
            return;
        }
        const T* in = reinterpret_cast<const T*>(reading.buffer) + address;
        if (stride == 0 && indexStride == 1) {
#pragma GCC unroll 8
            for (int64_t i = 0; i < count; ++i) out[i] = in[indices[i]];
            return;
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; ++i) out[i] = in[i * stride + indices[i] * indexStride];
    });
}

}  // namespace sw::cpu
