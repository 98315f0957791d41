#include "compute/cpu/dense/patches.h"

#include <algorithm>
#include <utility>

#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

/// The tap that reads the lowest position.
int64_t lowestTap(const Product::Axis& axis) {
    return axis.taps.dilation < 0 ? axis.taps.count - 1 : 0;
}

}  // namespace

void convertToWords(Words words, const Conversion& conversion, const VectorKernels& kernels) {
    if (conversion.dtype != DType::Float16) return kernels.products.convert(words, conversion);
    const MapFunction widen = kernels.mapFor(ScalarOp::Cast, DType::Float16, DType::Float32);
    for (int64_t row = 0; row < conversion.rows; ++row) {
        const Operand halves{conversion.in + row * conversion.inPitch};
        widen(conversion.out + row * conversion.outPitch, &halves, conversion.count);
    }
}

Patches::Patches(const Product& product, Words words, const CellCuts& cuts, int64_t rowsOfBlock, int64_t mostTerms,
                 const VectorKernels& kernels, ScratchLayout& layout)
    : product_(product), words_(words), fetching_(cuts.fetching), kernels_(&kernels), plane_(planeOf(product)) {
    const int64_t termBytes = termBytesOf(words);
    const int64_t line = plane_[1].cells;
    if (fetching_ == Fetching::Gathered) {
        gatherer_.emplace(product, kernels);
        // With room for what gathering overruns, and an odd number of lines, which spreads the rows over the cache.
        const int64_t rowBytes = mostTerms * std::max<int64_t>(termBytes, byteSize(product.data.dtype));
        pitches_[1] = ((divideUp(rowBytes, vectorBytes) + 1) | 1) * vectorBytes;
        wordsAt_ = layout.reserve(rowsOfBlock * pitches_[1]);
        gatheredAt_ = isStoredAsWords(product.data.dtype, words) ? wordsAt_ : layout.reserve(rowsOfBlock * pitches_[1]);
        for (int64_t row = 0; row < rowsOfBlock; ++row) rowOffsets_.push_back(row * pitches_[1]);
        return;
    }
    pitches_ = {plane_[0].dataStride * termBytes, plane_[1].dataStride * termBytes};
    if (fetching_ == Fetching::Staged) {
        pitches_[1] = product.channels * termBytes;
        pitches_[0] = reachOf(plane_[1], std::min(rowsOfBlock, line)) * pitches_[1];
        wordsAt_ = layout.reserve(reachOf(plane_[0], divideUp(rowsOfBlock, line)) * pitches_[0] + 2 * vectorBytes);
    }
    for (int64_t row = 0; row < rowsOfBlock; ++row)
        rowOffsets_.push_back(row / line * plane_[0].taps.stride * pitches_[0] +
                              row % line * plane_[1].taps.stride * pitches_[1]);
}

int64_t Patches::offsetOf(int64_t tap, int64_t channel, const Terms& fetched) const {
    if (gatherer_)
        return ((tap - fetched.firstTap) * fetched.channels + channel - fetched.firstChannel) * termBytesOf(words_);
    const auto along = [&](size_t k, int64_t index) {
        return (index - lowestTap(plane_[k])) * plane_[k].taps.dilation * pitches_[k];
    };
    return along(0, tap / plane_[1].taps.count) + along(1, tap % plane_[1].taps.count) + channel * termBytesOf(words_);
}

void Patches::convert(Conversion conversion) const {
    conversion.dtype = product_.data.dtype;
    conversion.zeroPoint = product_.data.zeroPoint;
    if (conversion.inPitch == conversion.count * byteSize(conversion.dtype) &&
        conversion.outPitch == conversion.count * termBytesOf(words_))
        conversion.count *= std::exchange(conversion.rows, 1);
    convertToWords(words_, conversion, *kernels_);
}

const std::byte* Patches::fetch(const std::byte* data, const Terms& terms, int64_t firstCell, int64_t rows,
                                const Frame& frame) const {
    const int64_t size = byteSize(product_.data.dtype);
    std::byte* words = frame.scratchAt(wordsAt_);
    if (gatherer_) {
        std::byte* gathered = frame.scratchAt(gatheredAt_);
        gatherer_->gather(data, terms, firstCell, rows, gathered, pitches_[1] / size);
        if (gathered != words)
            convert({.in = gathered,
                     .inPitch = pitches_[1],
                     .out = words,
                     .outPitch = pitches_[1],
                     .rows = rows,
                     .count = terms.count()});
        return words;
    }
    const int64_t line = firstCell / plane_[1].cells;
    const std::array corner{positionOf(plane_[0], line % plane_[0].cells, lowestTap(plane_[0])),
                            positionOf(plane_[1], firstCell % plane_[1].cells, lowestTap(plane_[1]))};
    for (int64_t k = std::ssize(product_.axes) - 3, rest = line / plane_[0].cells; k >= 0;
         rest /= product_.axes[k--].cells)
        data += positionOf(product_.axes[k], rest % product_.axes[k].cells, 0) * product_.axes[k].dataStride * size;
    if (fetching_ == Fetching::InPlace) return data + corner[0] * pitches_[0] + corner[1] * pitches_[1];
    stage(data, corner, {divideUp(rows, plane_[1].cells), std::min(rows, plane_[1].cells)}, words);
    return words;
}

void Patches::stage(const std::byte* data, std::array<int64_t, 2> corner, std::array<int64_t, 2> cells,
                    std::byte* box) const {
    // Along each axis, the box's size, and where in it the data begins and ends.
    std::array<int64_t, 2> reach{};
    std::array<int64_t, 2> first{};
    std::array<int64_t, 2> end{};
    for (size_t k = 0; k < 2; ++k) {
        reach[k] = reachOf(plane_[k], cells[k]);
        first[k] = std::clamp<int64_t>(-corner[k], 0, reach[k]);
        end[k] = std::clamp(plane_[k].dataSize - corner[k], first[k], reach[k]);
    }
    const int64_t size = byteSize(product_.data.dtype);
    for (int64_t line = first[0]; line < end[0] && first[1] < end[1]; ++line) {
        convert(
            {.in = data +
                   ((corner[0] + line) * plane_[0].dataStride + (corner[1] + first[1]) * plane_[1].dataStride) * size,
             .inPitch = plane_[1].dataStride * size,
             .out = box + line * pitches_[0] + first[1] * pitches_[1],
             .outPitch = pitches_[1],
             .rows = end[1] - first[1],
             .count = product_.channels});
    }
    // Last, since converting overruns.
    const uint64_t zeros = words_ == Words::Quads ? zeroPatternOf({.zeroPoint = unsignedZeroOf(product_.data)}) : 0;
    const auto clear = [&](int64_t fromLine, int64_t toLine, int64_t from, int64_t to) {
        if (fromLine < toLine && from < to)
            kernels_->fillRows(box + fromLine * pitches_[0] + from * pitches_[1], zeros, (to - from) * pitches_[1],
                               toLine - fromLine, pitches_[0]);
    };
    clear(0, first[0], 0, reach[1]);
    clear(first[0], end[0], 0, first[1]);
    clear(first[0], end[0], end[1], reach[1]);
    clear(end[0], reach[0], 0, reach[1]);
}

}  // namespace sw::cpu
