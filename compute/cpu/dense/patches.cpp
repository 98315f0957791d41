#include "compute/cpu/dense/patches.h"

#include <algorithm>

namespace sw::cpu {
namespace {

int64_t evenPart(int64_t count, int64_t most) {
    const int64_t parts = (count + most - 1) / most;
    return (count + parts - 1) / parts;
}

}  // namespace

std::vector<Terms> splitTerms(const Product& product, int64_t most) {
    const int64_t taps = elementCount(product.tapCounts());
    if (taps == 0) return {Terms()};
    const int64_t channelStep = evenPart(product.channels, most);
    const int64_t tapStep = channelStep < product.channels ? 1 : evenPart(taps, most / product.channels);
    std::vector<Terms> parts;
    for (int64_t tap = 0; tap < taps; tap += tapStep) {
        for (int64_t channel = 0; channel < product.channels; channel += channelStep)
            parts.push_back(
                {tap, std::min(tapStep, taps - tap), channel, std::min(channelStep, product.channels - channel)});
    }
    return parts;
}

PatchGatherer::PatchGatherer(const Product& product, const VectorKernels& kernels)
    : axes_(product.axes),
      channelStride_(product.data.depthStride),
      kernels_(&kernels),
      pack_(kernels.packFor(sizeof(float))) {}

void PatchGatherer::gather(const float* data, const Terms& terms, int64_t firstCell, int64_t cells, float* out,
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
            float* to = out + row * pitch + (tap - terms.firstTap) * terms.channels;
            if (const auto offset = outerOffset(lineNumber, tap / last.taps.count)) {
                const float* from = data + *offset + terms.firstChannel * channelStride_;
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
        float* out = line.out + (tap - line.firstTap) * line.channels;
        if (first < inside)
            clear(out + (first - line.firstCell) * line.pitch, line.channels, inside - first, line.pitch);
        if (inside < outside) copy(line, tap, inside, outside, line.channels);
        if (outside < end)
            clear(out + (outside - line.firstCell) * line.pitch, line.channels, end - outside, line.pitch);
    }
}

void PatchGatherer::copy(const Line& line, int64_t tap, int64_t first, int64_t end, int64_t count) const {
    const Product::Axis& last = axes_.back();
    const float* from = line.data + positionOf(last, first, tap) * last.dataStride;
    float* to = line.out + (first - line.firstCell) * line.pitch + (tap - line.firstTap) * line.channels;
    pack_(reinterpret_cast<std::byte*>(to), line.pitch,
          {reinterpret_cast<const std::byte*>(from), end - first, count, last.taps.stride * last.dataStride,
           channelStride_});
}

void PatchGatherer::clear(float* out, int64_t count, int64_t rows, int64_t pitch) const {
    constexpr int64_t size = sizeof(float);
    kernels_->fillRows(reinterpret_cast<std::byte*>(out), 0, count * size, rows, pitch * size);
}

}  // namespace sw::cpu
