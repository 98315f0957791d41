#include "compute/cpu/dense/panels.h"

#include <algorithm>

#include "compute/cpu/parallel_for.h"
#include "core/primitives/indexing.h"

namespace sw::cpu {

Panels::Panels(const plan::Plan& plan, const Product& product, const std::vector<Terms>& parts,
               const VectorKernels& kernels, PackedWeights& packed)
    : product_(product),
      parts_(parts),
      kernels_(&kernels),
      paddedColumns_((product.columns + kernels.floatLanes - 1) / kernels.floatLanes * kernels.floatLanes) {
    Dims strides;
    for (const Product::Axis& axis : product.axes) strides.push_back(axis.weightStride);
    prim::forEachIndex(product.tapCounts(),
                       [&](const Dims& tap, int64_t) { tapOffsets_.push_back(prim::dot(tap, strides)); });
    for (const Terms& terms : parts) wordsBefore_.push_back(wordsBefore_.back() + product.wordsFor(terms.count()));
    const std::optional<Tensor>& constant = plan.buffers[product.weights.buffer].constant;
    if (!constant || plan.runs != plan::Runs::Many) return;
    Bytes& shared = packed[key()];
    if (!shared) {
        packAll(constant->bytes());
        shared = kept_;
    }
    kept_ = shared;
}

// The parts follow from the channels and the taps.
Dims Panels::key() const {
    const Product::Operand& weights = product_.weights;
    Dims key{weights.buffer,    weights.depthStride,     weights.columnStride, product_.columns,
             product_.channels, std::ssize(tapOffsets_), weights.zeroPoint};
    key.insert(key.end(), tapOffsets_.begin(), tapOffsets_.end());
    for (int64_t item = 0; item < elementCount(product_.batch); ++item) key.push_back(product_.startOf(weights, item));
    return key;
}

int64_t Panels::panelBytes() const {
    return ScratchLayout::padded((wordsBefore_[1] + 1) * kernels_->panelWidth * int64_t{sizeof(float)} + vectorBytes);
}

// Narrow weights are packed as they are, after the panel, and widened from there.
int64_t Panels::scratchBytes() const {
    return kept_ ? 0 : panelBytes() * (product_.weights.dtype == DType::Float32 ? 1 : 2);
}

const float* Panels::panelAt(int64_t item, size_t part, int64_t column, const Frame& frame, float* scratch) const {
    if (kept_) return reinterpret_cast<const float*>(kept_.get()) + keptPlace(item, part, column);
    pack(frame.buffers[product_.weights.buffer], item, parts_[part], column, scratch);
    return scratch;
}

int64_t Panels::widthAt(int64_t column) const {
    return std::min(kernels_->panelWidth, paddedColumns_ - column);
}

// In the order in which they are used, so that the processor fetches ahead.
int64_t Panels::keptPlace(int64_t item, size_t part, int64_t column) const {
    return (item * wordsBefore_.back() + wordsBefore_[part]) * paddedColumns_ +
           column * (wordsBefore_[part + 1] - wordsBefore_[part]);
}

void Panels::pack(const std::byte* weights, int64_t item, const Terms& terms, int64_t column, float* out) const {
    const Product::Operand& operand = product_.weights;
    const int64_t size = byteSize(operand.dtype);
    const int64_t width = widthAt(column);
    const int64_t columns = std::min(width, product_.columns - column);
    const int64_t first =
        product_.startOf(operand, item) + terms.firstChannel * operand.depthStride + column * operand.columnStride;
    std::byte* rows = reinterpret_cast<std::byte*>(out) + (operand.dtype == DType::Float32 ? 0 : panelBytes());
    const PackFunction packPlane = kernels_->packFor(size);
    for (int64_t tap = 0; tap < terms.taps; ++tap) {
        packPlane(rows + tap * terms.channels * width * size, width,
                  {weights + (first + tapOffsets_[terms.firstTap + tap]) * size, terms.channels, columns,
                   operand.depthStride, operand.columnStride});
    }
    // Left as they are, the spare lanes might hold subnormals, which are slow.
    kernels_->fillRows(rows + columns * size, 0, (width - columns) * size, terms.count(), width * size);
    if (operand.dtype == DType::Float16) {
        const Operand halves{rows};
        kernels_->mapFor(ScalarOp::Cast, DType::Float16, DType::Float32)(reinterpret_cast<std::byte*>(out), &halves,
                                                                         terms.count() * width);
    } else if (!isFloat(operand.dtype)) {
        // The partner of an odd term counts for nothing.
        kernels_->fillRows(rows + terms.count() * width, zeroPatternOf(operand), width, 1, width);
        kernels_->pairRows({rows, product_.wordsFor(terms.count()), width, width, isSigned(operand.dtype),
                            operand.zeroPoint, out, width});
    }
}

void Panels::packAll(const std::byte* weights) {
    const int64_t items = elementCount(product_.batch);
    const int64_t panels = (product_.columns + kernels_->panelWidth - 1) / kernels_->panelWidth;
    const int64_t scratchPerThread = ScratchLayout::padded(scratchBytes());
    kept_ = allocateBytes(keptPlace(items, 0, 0) * int64_t{sizeof(float)});
    const ParallelFor parallel(items * std::ssize(parts_) * panels, parts_.front().count() * kernels_->panelWidth * 4);
    const Bytes scratch = allocateBytes(scratchPerThread * parallel.size());
    parallel.run({nullptr, scratch.get()}, scratchPerThread, {}, [&](const Frame& own, Chunks& chunks) {
        while (chunks.take()) {
            for (int64_t unit = chunks.first; unit < chunks.end; ++unit) {
                const size_t part = unit % parts_.size();
                const int64_t column = unit / std::ssize(parts_) % panels * kernels_->panelWidth;
                const int64_t item = unit / std::ssize(parts_) / panels;
                // By way of scratch memory, since packing runs over its end.
                pack(weights, item, parts_[part], column, own.scratchAt<float>(0));
                std::copy_n(own.scratchAt<float>(0), product_.wordsFor(parts_[part].count()) * widthAt(column),
                            reinterpret_cast<float*>(kept_.get()) + keptPlace(item, part, column));
            }
        }
    });
}

}  // namespace sw::cpu
