#include "compute/cpu/loop/tile_reduction.h"

#include <algorithm>
#include <cstring>

namespace sw::cpu {
namespace {

/// The box over which the term is computed at once.
TileShape termShapeOf(const plan::LoopKernel& kernel, const Schedule& schedule) {
    if (schedule.gathering == Gathering::ByTap) return schedule.tile;
    const int outerAxes = schedule.gathering == Gathering::AlongRows ? tileRank : tileRank - 1;
    const Dims& taps = kernel.reduction->dims;
    TileShape shape;
    for (int k = 0; k < outerAxes; ++k) shape.append(schedule.tile.axes[k], schedule.tile.extents[k]);
    for (size_t k = 0; k < taps.size(); ++k) shape.append(static_cast<int>(kernel.dims.size() + k), taps[k]);
    if (outerAxes < tileRank) shape.append(schedule.tile.axes.back(), schedule.tile.extents.back());
    return shape;
}

}  // namespace

TileReduction::TileReduction(const plan::LoopKernel& kernel, const Schedule& schedule, const VectorKernels& kernels,
                             Tracks& tracks, ScratchLayout& layout)
    : kernels_(&kernels),
      gathering_(schedule.gathering),
      functions_(kernels.reduceFor(kernel.reduction->reducer, kernel.reduction->term.back().dtype)),
      elementSize_(byteSize(kernel.reduction->term.back().dtype)),
      termCount_(elementCount(kernel.reduction->dims)),
      rank_(static_cast<int>(kernel.reduction->dims.size())),
      firstTrack_(std::ssize(tracks)),
      termShape_(termShapeOf(kernel, schedule)),
      term_(kernel.reduction->term, termShape_, kernels, tracks, layout),
      endTrack_(std::ssize(tracks)),
      resultAt_(reserveRegister(layout, countOf(schedule.tile.extents), elementSize_)) {
    int64_t spares = 3;
    if (gathering_ == Gathering::ByTap) {
        tabulateTaps(kernel, tracks);
        positionsAt_ = layout.reserve(endTrack_ * sizeof(int64_t));
        spares = term_.endsInLoad() ? std::min(termCount_, largestBatch) : 1;
    }
    sparesAt_.resize(spares);
    for (int64_t& at : sparesAt_) at = reserveRegister(layout, countOf(termShape_.extents), elementSize_);
}

void TileReduction::tabulateTaps(const plan::LoopKernel& kernel, const Tracks& tracks) {
    tapOffsets_.reserve(termCount_ * (endTrack_ - firstTrack_));
    Dims tap(rank_, 0);
    do {
        for (int64_t track = firstTrack_; track < endTrack_; ++track) {
            int64_t offset = 0;
            for (int k = 0; k < rank_; ++k) offset += tap[k] * tracks[track]->strides[kernel.dims.size() + k];
            tapOffsets_.push_back(offset);
        }
    } while (nextIndex(tap, kernel.reduction->dims));
}

Operand TileReduction::run(const Tile& tile, const Frame& frame) const {
    std::byte* out = frame.scratchAt(resultAt_);
    if (gathering_ == Gathering::ByTap) {
        combineTaps(tile, frame, out);
    } else {
        reduceRows(tile, frame, out);
    }
    return {out};
}

void TileReduction::combineTaps(const Tile& tile, const Frame& frame, std::byte* out) const {
    auto* positions = frame.scratchAt<int64_t>(positionsAt_);
    const Tile shifted{tile.extents, tile.count, positions, tile.prefetcher};
    const int64_t* offset = tapOffsets_.data();
    // After the first batch, the total so far leads each.
    std::array<Operand, largestBatch + 1> batch{Operand{out}};
    size_t size = 0;
    for (int64_t tap = 0; tap < termCount_; size = 1) {
        for (size_t spare = 0; spare < sparesAt_.size() && tap < termCount_; ++spare, ++tap) {
            for (int64_t track = firstTrack_; track < endTrack_; ++track) {
                positions[track] = tile.positions[track] + *offset++;
            }
            batch[size++] = term_.run(shifted, frame, {}, {frame.scratchAt(sparesAt_[spare])});
        }
        functions_.combine(out, std::span(batch).first(size), tile.count);
        batch.front() = {out};
    }
}

void TileReduction::reduceRows(const Tile& tile, const Frame& frame, std::byte* out) const {
    const int innerAxes = gathering_ == Gathering::AlongRows ? 0 : 1;
    Tile terms{termShape_.extents, tile.count * termCount_, tile.positions, tile.prefetcher};
    for (int k = rank_; k < tileRank - innerAxes; ++k) terms.extents[k - rank_] = tile.extents[k];

    Operand values = term_.run(terms, frame, {}, {});
    if (values.isUniform()) {
        std::byte* spelledOut = frame.scratchAt(sparesAt_.back());
        kernels_->fillRows(spelledOut, patternOf(values.data, elementSize_), terms.count * elementSize_, 1, 0);
        values = {spelledOut};
    }
    if (gathering_ == Gathering::AlongRows) {
        functions_.reduceRows(out, values.data, tile.count, termCount_);
        return;
    }
    const int64_t width = tile.extents.back();
    for (int64_t i = 0; i < tile.count; i += width) {
        foldInterleaved(values.data + i * termCount_ * elementSize_, width, frame, out + i * elementSize_);
    }
}

/// Lays the second half of the row over the first until one group of `width` is left, so vectors stay full.
void TileReduction::foldInterleaved(const std::byte* row, int64_t width, const Frame& frame, std::byte* out) const {
    const int64_t groupBytes = width * elementSize_;
    int stage = 0;
    for (int64_t groups = termCount_; groups > 1; groups -= groups / 2, stage = 1 - stage) {
        const int64_t pairs = groups / 2;
        std::byte* folded = frame.scratchAt(sparesAt_[stage]);
        const std::array halves{Operand{row}, Operand{row + (groups - pairs) * groupBytes}};
        functions_.combine(folded, halves, pairs * width);
        if (groups % 2 == 1) std::memcpy(folded + pairs * groupBytes, row + pairs * groupBytes, groupBytes);
        row = folded;
    }
    std::memcpy(out, row, groupBytes);
}

}  // namespace sw::cpu
