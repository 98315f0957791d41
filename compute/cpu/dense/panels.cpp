#include "compute/cpu/dense/panels.h"

#include <algorithm>
#include <utility>

#include "compute/cpu/threads/parallel_for.h"
#include "compute/plan/rounding.h"
#include "core/primitives/indexing.h"

namespace sw::cpu {

Panels::Panels(const plan::Plan& plan, const Product& product, Words words, const std::vector<SumPart>& parts,
               const VectorKernels& kernels, PackedWeights& packed)
    : product_(product),
      words_(words),
      parts_(parts),
      kernels_(&kernels),
      paddedColumns_(roundUp(product.columns, kernels.floatLanes)),
      wordBytes_(words == Words::Floats ? byteSize(product.weights.dtype) : 4),
      centre_(words != Words::Quads                   ? product.weights.zeroPoint
              : product.weights.dtype == DType::UInt8 ? 128
                                                      : 0),
      recur_(plan.buffers[product.weights.buffer].recurs && !plan.buffers[product.weights.buffer].constant),
      holdNibbles_(product.spansFourBits && product.scaleBlock % 2 == 0 && product.channels % 2 == 0 &&
                   plan.runs == plan::Runs::Many && plan.buffers[product.weights.buffer].constant) {
    Dims strides;
    for (const Product::Axis& axis : product.axes) strides.push_back(axis.weightStride);
    prim::forEachIndex(product.tapCounts(),
                       [&](const Dims& tap, int64_t) { tapOffsets_.push_back(prim::dot(tap, strides)); });
    for (const SumPart& part : parts) {
        int64_t rows = words == Words::Quads ? 1 : 0;
        for (const Terms& terms : part) rows += divideUp(terms.count(), termsIn(words));
        if (product.scaleBlock > 0) scaleRuns_.push_back(cutAtScales(part, product.scaleBlock));
        rowsBefore_.push_back(rowsBefore_.back() + (holdNibbles_ ? std::ssize(scaleRuns_.back()) + rows / 2 : rows));
        panelBytes_ = std::max(panelBytes_, ScratchLayout::padded((rows + 1) * widthAt(0) * 4 + vectorBytes));
    }
    if (centre_ != product.weights.zeroPoint) packZeroPoints();
    const std::optional<Tensor>& constant = plan.buffers[product.weights.buffer].constant;
    if (!constant) return;
    const auto [entry, isFirstUse] = packed.try_emplace(key());
    if (isFirstUse && plan.runs == plan::Runs::Once) return;
    Bytes& shared = entry->second;
    if (!shared) {
        packAll(constant->bytes());
        shared = kept_;
    }
    kept_ = shared;
}

Dims Panels::key() const {
    const Product::Operand& weights = product_.weights;
    Dims key{weights.buffer,          weights.depthStride,
             weights.columnStride,    product_.columns,
             std::ssize(tapOffsets_), weights.zeroPoint,
             termsIn(words_),         unsignedZeroOf(product_.data),
             std::ssize(parts_),      holdNibbles_ ? product_.scaleBlock : 0};
    key.insert(key.end(), tapOffsets_.begin(), tapOffsets_.end());
    for (const SumPart& part : parts_) {
        key.push_back(std::ssize(part));
        for (const Terms& terms : part) key.insert(key.end(), {terms.taps, terms.channels});
    }
    for (int64_t item = 0; item < elementCount(product_.batch); ++item) key.push_back(product_.startOf(weights, item));
    return key;
}

const std::byte* Panels::narrowPanelAt(int64_t item, size_t part, int64_t column, const Frame& frame,
                                       std::byte* scratch) const {
    if (const std::span kept = keptPanel(item, part, column, frame, scratch); kept.data()) return kept.data();
    pack(frame.buffers[product_.weights.buffer], item, part, column, scratch);
    if (recur_) keep(scratch, item, part, column, scratch + 2 * panelBytes_);
    return scratch;
}

std::span<const std::byte> Panels::keptPanel(int64_t item, size_t part, int64_t column, const Frame& frame,
                                             const std::byte* scratch) const {
    if (!kept_ && !(recur_ && frame.continuesLastRun)) return {};
    const std::byte* all = kept_ ? kept_.get() : scratch + 2 * panelBytes_;
    return {all + keptPlace(item, part, column), static_cast<size_t>(bytesOf(part, column))};
}

const float* Panels::zeroPointPanel(size_t part) const {
    return zeroPoints_ ? reinterpret_cast<const float*>(zeroPoints_.get()) + rowsBefore_[part] * kernels_->floatLanes
                       : nullptr;
}

const float* Panels::panelAt(int64_t item, size_t part, int64_t column, const Frame& frame, std::byte* scratch) const {
    const std::byte* panel = narrowPanelAt(item, part, column, frame, scratch);
    if (wordBytes_ == 4) return reinterpret_cast<const float*>(panel);
    std::byte* widened = scratch + panelBytes_;
    if (product_.scaleBlock > 0) {
        dequantize(panel, part, column, frame, reinterpret_cast<float*>(widened));
    } else {
        const int64_t count = bytesOf(part, column) / wordBytes_;
        convertToWords(words_, {.dtype = product_.weights.dtype, .in = panel, .out = widened, .count = count},
                       *kernels_);
    }
    return reinterpret_cast<const float*>(widened);
}

void Panels::dequantize(const std::byte* in, size_t part, int64_t column, const Frame& frame, float* out) const {
    const int64_t width = widthAt(column);
    const float* scales = product_.scales.at<float>(product_.scales.start.offset + column, frame);
    const auto widen = holdNibbles_ ? kernels_->products.dequantizeNibbles : kernels_->products.dequantize;
    for (const Terms& run : scaleRuns_[part]) {
        widen(out, in, scales + product_.scalesAt(run.firstChannel), run.channels, width);
        in += (holdNibbles_ ? 1 + run.channels / 2 : run.channels) * width;
        out += run.channels * width;
    }
}

int64_t Panels::bytesOf(size_t part, int64_t column) const {
    return (rowsBefore_[part + 1] - rowsBefore_[part]) * widthAt(column) * wordBytes_;
}

int64_t Panels::widthAt(int64_t column) const {
    return std::min(kernels_->products.panelWidth, paddedColumns_ - column);
}

// In the order in which they are used, so that the processor fetches ahead.
int64_t Panels::keptPlace(int64_t item, size_t part, int64_t column) const {
    return ((item * rowsBefore_.back() + rowsBefore_[part]) * paddedColumns_ +
            column * (rowsBefore_[part + 1] - rowsBefore_[part])) *
           wordBytes_;
}

void Panels::packTerms(const std::byte* weights, const Terms& terms, int64_t column, std::byte* out) const {
    const Product::Operand& operand = product_.weights;
    const int64_t size = byteSize(operand.dtype);
    const int64_t width = widthAt(column);
    const int64_t columns = std::min(width, product_.columns - column);
    const int64_t first = terms.firstChannel * operand.depthStride + column * operand.columnStride;
    const PackFunction packPlane = kernels_->packFor(size);
    for (int64_t tap = 0; tap < terms.taps; ++tap) {
        packPlane(out + tap * terms.channels * width * size, width,
                  {weights + (first + tapOffsets_[terms.firstTap + tap]) * size, terms.channels, columns,
                   operand.depthStride, operand.columnStride});
    }
    // Left as they are, the spare lanes might hold subnormals, which are slow.
    if (columns < width)
        kernels_->fillRows(out + columns * size, 0, (width - columns) * size, terms.count(), width * size);
}

float* Panels::interleave(std::byte* rows, int64_t terms, int64_t width, float* out, float* panel) const {
    const int64_t words = divideUp(terms, termsIn(words_));
    // What fills up the last word counts for nothing.
    kernels_->fillRows(rows + terms * width, zeroPatternOf({.zeroPoint = centre_}), width,
                       words * termsIn(words_) - terms, width);
    kernels_->products.interleave(words_, {product_.weights.dtype, centre_, rows, out, words, width,
                                           words_ == Words::Quads ? panel : nullptr, unsignedZeroOf(product_.data)});
    return out + words * width;
}

void Panels::pack(const std::byte* weights, int64_t item, size_t part, int64_t column, std::byte* scratch) const {
    const int64_t width = widthAt(column);
    weights += product_.startOf(product_.weights, item) * byteSize(product_.weights.dtype);
    if (words_ == Words::Floats) {
        for (const Terms& terms : parts_[part]) {
            packTerms(weights, terms, column, scratch);
            scratch += terms.count() * width * wordBytes_;
        }
        return;
    }
    auto* panel = reinterpret_cast<float*>(scratch);
    float* out = std::fill_n(panel, words_ == Words::Quads ? width : 0, 0.0F);
    for (const Terms& terms : parts_[part]) {
        packTerms(weights, terms, column, scratch + panelBytes_);
        out = interleave(scratch + panelBytes_, terms.count(), width, out, panel);
    }
}

void Panels::packZeroPoints() {
    const int64_t width = kernels_->floatLanes;
    zeroPoints_ = allocateBytes(rowsBefore_.back() * width * wordBytes_);
    const Bytes rows = allocateBytes(panelBytes_);
    auto* out = reinterpret_cast<float*>(zeroPoints_.get());
    for (const SumPart& part : parts_) {
        float* panel = std::exchange(out, std::fill_n(out, width, 0.0F));
        for (const Terms& terms : part) {
            kernels_->fillRows(rows.get(), zeroPatternOf(product_.weights), terms.count() * width, 1, 0);
            out = interleave(rows.get(), terms.count(), width, out, panel);
        }
    }
}

void Panels::keep(const std::byte* panel, int64_t item, size_t part, int64_t column, std::byte* all) const {
    std::byte* out = all + keptPlace(item, part, column);
    if (!holdNibbles_) {
        std::copy_n(panel, bytesOf(part, column), out);
        return;
    }
    const int64_t width = widthAt(column);
    for (const Terms& run : scaleRuns_[part]) {
        kernels_->products.packNibbles(out, panel, run.channels, width);
        panel += run.channels * width;
        out += (1 + run.channels / 2) * width;
    }
}

void Panels::packAll(const std::byte* weights) {
    const int64_t items = elementCount(product_.batch);
    const int64_t panelWidth = kernels_->products.panelWidth;
    const int64_t panels = divideUp(product_.columns, panelWidth);
    kept_ = allocateBytes(totalBytes());
    const ParallelFor parallel(items * std::ssize(parts_) * panels, panelBytes_);
    const Bytes scratch = allocateBytes(scratchBytes() * parallel.size());
    parallel.run({nullptr, scratch.get()}, scratchBytes(), {}, [&](const Frame& own, Chunks& chunks) {
        while (chunks.take()) {
            for (int64_t unit = chunks.first; unit < chunks.end; ++unit) {
                const size_t part = unit % parts_.size();
                const int64_t column = unit / std::ssize(parts_) % panels * panelWidth;
                const int64_t item = unit / std::ssize(parts_) / panels;
                // By way of scratch memory, since packing runs over its end.
                pack(weights, item, part, column, own.scratch);
                keep(own.scratch, item, part, column, kept_.get());
            }
        }
    });
}

}  // namespace sw::cpu
