#include "compute/cpu/dense/gatherer.h"

#include <algorithm>

namespace sw::cpu {

PatchGatherer::PatchGatherer(const Product& product, const VectorKernels& kernels)
    : axes_(product.axes),
      channelStride_(product.data.depthStride),
      elementSize_(byteSize(product.data.dtype)),
      zeroPattern_(zeroPatternOf(product.data)),
      kernels_(&kernels),
      pack_(kernels.packFor(elementSize_)) {}

void PatchGatherer::gather(const std::byte* data, const Terms& terms, int64_t firstCell, int64_t cells, std::byte* out,
                           int64_t pitch) const {
    const Product::Axis& last = axes_.back();
    const int64_t endTap = terms.firstTap + terms.taps;
    for (int64_t row = 0; row < cells;) {
        const int64_t lineNumber = (firstCell + row) / last.cells;
        const int64_t first = (firstCell + row) % last.cells;
        const int64_t count = std::min(cells - row, last.cells - first);
        for (int64_t tap = terms.firstTap; tap < endTap;) {
            const int64_t lastAxisTap = tap % last.taps.count;
            const int64_t taps = std::min(endTap - tap, last.taps.count - lastAxisTap);
            std::byte* to = out + (row * pitch + (tap - terms.firstTap) * terms.channels) * elementSize_;
            if (const auto offset = outerOffset(lineNumber, tap / last.taps.count)) {
                const std::byte* from = data + (*offset + terms.firstChannel * channelStride_) * elementSize_;
                gatherLine({from, lastAxisTap, lastAxisTap + taps, terms.channels, to, pitch, first}, first + count);
            } else {
                clear(to, taps * terms.channels, count, pitch);
            }
            tap += taps;
        }
        row += count;
    }
}

std::optional<int64_t> PatchGatherer::outerOffset(int64_t line, int64_t outerTap) const {
    int64_t offset = 0;
    for (auto axis = axes_.rbegin() + 1; axis != axes_.rend(); ++axis) {
        const int64_t position = positionOf(*axis, line % axis->cells, outerTap % axis->taps.count);
        if (position < 0 || position >= axis->dataSize) return std::nullopt;
        offset += position * axis->dataStride;
        line /= axis->cells;
        outerTap /= axis->taps.count;
    }
    return offset;
}

void PatchGatherer::gatherLine(const Line& line, int64_t endCell) const {
    const Product::Axis& last = axes_.back();
    // Where neighbouring taps adjoin in the data and all are inside, they are one run.
    if (channelStride_ == 1 && last.taps.dilation == 1 && last.dataStride == line.channels) {
        const int64_t first = cellsReaching(last, line.firstTap, line.firstCell, endCell).first;
        const int64_t after = cellsReaching(last, line.endTap - 1, line.firstCell, endCell).second;
        if (first < after) {
            gatherTapByTap(line, line.firstCell, first);
            copy(line, line.firstTap, first, after, (line.endTap - line.firstTap) * line.channels);
            gatherTapByTap(line, after, endCell);
            return;
        }
    }
    gatherTapByTap(line, line.firstCell, endCell);
}

void PatchGatherer::gatherTapByTap(const Line& line, int64_t first, int64_t end) const {
    for (int64_t tap = line.firstTap; tap < line.endTap && first < end; ++tap) {
        const auto [inside, outside] = cellsReaching(axes_.back(), tap, first, end);
        const auto clearCells = [&](int64_t from, int64_t to) {
            if (from < to) clear(placeOf(line, tap, from), line.channels, to - from, line.pitch);
        };
        clearCells(first, inside);
        if (inside < outside) copy(line, tap, inside, outside, line.channels);
        clearCells(outside, end);
    }
}

void PatchGatherer::copy(const Line& line, int64_t tap, int64_t first, int64_t end, int64_t count) const {
    const Product::Axis& last = axes_.back();
    pack_(placeOf(line, tap, first), line.pitch,
          {line.data + positionOf(last, first, tap) * last.dataStride * elementSize_, end - first, count,
           last.taps.stride * last.dataStride, channelStride_});
}

std::byte* PatchGatherer::placeOf(const Line& line, int64_t tap, int64_t cell) const {
    return line.out + ((cell - line.firstCell) * line.pitch + (tap - line.firstTap) * line.channels) * elementSize_;
}

void PatchGatherer::clear(std::byte* out, int64_t count, int64_t rows, int64_t pitch) const {
    kernels_->fillRows(out, zeroPattern_, count * elementSize_, rows, pitch * elementSize_);
}

}  // namespace sw::cpu
