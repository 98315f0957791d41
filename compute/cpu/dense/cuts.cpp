#include "compute/cpu/dense/cuts.h"

#include <algorithm>
#include <utility>

#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

/// A staged box should stay in the second-level cache beside the weights and the sums.
constexpr double usualBoxBytes = 256 << 10;
constexpr double mostBoxBytes = 1 << 20;
constexpr int64_t fewestRows = 4 * rowsAtOnce;

bool staysInside(const Product::Axis& axis) {
    const std::pair<int64_t, int64_t> all(0, axis.cells);
    return cellsReaching(axis, 0, 0, axis.cells) == all &&
           cellsReaching(axis, axis.taps.count - 1, 0, axis.cells) == all;
}

double positionsUnder(const std::array<Product::Axis, 2>& plane, int64_t rows) {
    return static_cast<double>(reachOf(plane[0], divideUp(rows, plane[1].cells))) *
           static_cast<double>(reachOf(plane[1], std::min(rows, plane[1].cells)));
}

}  // namespace

std::array<Product::Axis, 2> planeOf(const Product& product) {
    return {product.axes.size() > 1 ? product.axes.end()[-2] : Product::Axis(), product.axes.back()};
}

int64_t reachOf(const Product::Axis& axis, int64_t cells) {
    return (cells - 1) * axis.taps.stride + (axis.taps.count - 1) * std::abs(axis.taps.dilation) + 1;
}

bool isStoredAsWords(DType dtype, Words words) {
    return dtype == DType::Float32 || (words == Words::Quads && dtype == DType::UInt8);
}

CellCuts::CellCuts(const Product& product, Words words, int64_t wantedRows) : mostRows(wantedRows) {
    for (auto axis = product.axes.rbegin(); axis != product.axes.rend(); ++axis) {
        if (bandRows == 1) resultPitch = axis->resultStride;
        if (axis->cells > 1 && axis->resultStride != bandRows * resultPitch) break;
        bandRows *= axis->cells;
    }
    const auto plane = planeOf(product);
    const int64_t line = plane[1].cells;
    const int64_t planeRows = std::min(bandRows, plane[0].cells * line);
    const int64_t taps = elementCount(product.tapCounts());
    const auto isPlain = [](const Product::Axis& axis) { return axis.taps.count == 1 && staysInside(axis); };
    const auto outer = std::span(product.axes).first(product.axes.size() - std::min<size_t>(product.axes.size(), 2));
    if (product.data.depthStride != 1 || taps == 0 || !std::ranges::all_of(outer, isPlain) ||
        planeRows < std::min(bandRows, fewestRows))
        return;

    const bool isInPlace = isStoredAsWords(product.data.dtype, words) && std::ranges::all_of(plane, staysInside);
    const auto boxBytes = [&](int64_t rows) {
        return isInPlace ? 0 : positionsUnder(plane, rows) * static_cast<double>(product.channels * termBytesOf(words));
    };
    const bool takesLines =
        planeRows > line && line <= 2 * wantedRows && (line < fewestRows || boxBytes(line) <= 2 * usualBoxBytes);
    const int64_t step = takesLines ? line : 1;
    int64_t rows = std::min(takesLines ? planeRows : line, roundUp(wantedRows, step));
    while (rows > std::max(step, fewestRows) && boxBytes(rows) > usualBoxBytes) rows -= step;
    if (!isInPlace && (boxBytes(rows) > mostBoxBytes || positionsUnder(plane, rows) > static_cast<double>(rows * taps)))
        return;
    fetching = isInPlace ? Fetching::InPlace : Fetching::Staged;
    bandRows = takesLines ? planeRows : line;
    granule = step;
    mostRows = rows;
}

int64_t CellCuts::rowsOfBlocks(int64_t count) const {
    return std::min(mostRows, roundUp(divideUp(bandRows, count), granule));
}

std::vector<SumPart> splitSum(const Product& product, Fetching fetching, int64_t mostTerms) {
    const int64_t taps = elementCount(product.tapCounts());
    if (taps == 0) return {{Terms()}};
    const Product::Axis& last = product.axes.back();
    const bool adjoin =
        last.taps.dilation == 1 && (fetching == Fetching::Staged || last.dataStride == product.channels);
    const int64_t run = fetching == Fetching::Gathered ? taps : adjoin ? last.taps.count : 1;
    const int64_t channelStep = roundUp(evenPart(product.channels, mostTerms), product.channels > mostTerms ? 4 : 1);
    const int64_t tapStep =
        channelStep < product.channels ? 1 : evenPart(run, std::max<int64_t>(1, mostTerms / product.channels));
    const int64_t wanted = evenPart(taps * product.channels, mostTerms);
    std::vector<SumPart> parts;
    int64_t taken = 0;
    for (int64_t tap = 0; tap < taps; tap += std::min(tapStep, run - tap % run)) {
        for (int64_t channel = 0; channel < product.channels; channel += channelStep) {
            const Terms terms{tap, std::min(tapStep, run - tap % run), channel,
                              std::min(channelStep, product.channels - channel)};
            if (parts.empty() || fetching == Fetching::Gathered || taken >= wanted ||
                taken + terms.count() > mostTerms) {
                parts.emplace_back();
                taken = 0;
            }
            parts.back().push_back(terms);
            taken += terms.count();
        }
    }
    return parts;
}

std::vector<Terms> cutAtScales(const SumPart& part, int64_t scaleBlock) {
    std::vector<Terms> runs;
    for (const Terms& terms : part) {
        for (int64_t channel = terms.firstChannel, end = channel + terms.channels; channel < end;
             channel += runs.back().channels)
            runs.push_back({0, 1, channel, std::min(scaleBlock - channel % scaleBlock, end - channel)});
    }
    return runs;
}

}  // namespace sw::cpu
