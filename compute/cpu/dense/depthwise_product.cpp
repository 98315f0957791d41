#include <algorithm>
#include <set>

#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/parallel_for.h"
#include "core/primitives/indexing.h"

namespace sw::cpu {
namespace {

/// Cells along the last axis for which the same taps fall inside the data.
struct Range {
    int64_t first;
    int64_t end;
    Dims taps;
};

int64_t longestRange(int64_t channels) {
    return std::max<int64_t>(6, (1 << 14) / channels);
}

std::vector<Range> rangesOf(const Product::Axis& axis, int64_t longest) {
    std::set<int64_t> cuts{axis.cells};
    for (int64_t cell = 0; cell < axis.cells; cell += longest) cuts.insert(cell);
    for (int64_t tap = 0; tap < axis.taps.count; ++tap) {
        const auto [first, end] = cellsReaching(axis, tap, 0, axis.cells);
        cuts.insert({first, end});
    }
    std::vector<Range> ranges;
    for (auto cut = cuts.begin(); *cut < axis.cells; ++cut) {
        Range& range = ranges.emplace_back(Range{*cut, *std::next(cut)});
        for (int64_t tap = 0; tap < axis.taps.count; ++tap) {
            const int64_t position = positionOf(axis, *cut, tap);
            if (position >= 0 && position < axis.dataSize) range.taps.push_back(tap);
        }
    }
    return ranges;
}

/// Vectors run along the channels. A unit of work is a range of one line of cells.
class DepthwiseProduct final : public Task {
public:
    DepthwiseProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue, const VectorKernels& kernels)
        : product_(product),
          kernels_(&kernels),
          epilogue_(std::move(epilogue)),
          channels_(product.batch.front()),
          pitch_(ScratchLayout::padded(channels_ * sizeof(float)) / sizeof(float)),
          ranges_(rangesOf(product.axes.back(), longestRange(channels_))) {
        Dims outerCounts = product.tapCounts();
        const int64_t taps = elementCount(outerCounts);
        outerCounts.pop_back();
        prim::forEachIndex(outerCounts, [&](const Dims& tap, int64_t) { outerTaps_.push_back(tap); });
        const int64_t units = product.cellCount() / product.axes.back().cells * std::ssize(ranges_);
        parallel_ = ParallelFor(units, product.cellCount() * channels_ / units * (taps + 1));
        tapsAt_ = layout_.reserve(taps * sizeof(DepthwiseTap));
        if (product.result.dtype != DType::Float32)
            sumsAt_ = layout_.reserve((longestRange(channels_) * pitch_) * sizeof(float) + 2 * vectorBytes);

        // A row for each tap, and a last of zeros for want of a bias.
        packed_ = allocateBytes((taps + 1) * pitch_ * sizeof(float));
        std::fill_n(packedRow(0), (taps + 1) * pitch_, 0.0f);
        noBias_ = packedRow(taps);
        const std::optional<Tensor>& constant = plan.buffers[product.weights.buffer].constant;
        packsEachRun_ = !constant;
        if (constant) pack(constant->elements<float>().data());
    }

    int64_t scratchBytes() const override { return layout_.byteCount() * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        if (packsEachRun_) pack(frame.floats(product_.weights.buffer));
        parallel_.run(frame, layout_.byteCount(), stop, [this](const Frame& own, Chunks& chunks) {
            Dims cell(product_.axes.size() - 1);
            while (chunks.take())
                for (int64_t unit = chunks.first; unit < chunks.end; ++unit) filter(unit, cell, own);
        });
    }

private:
    float* packedRow(int64_t tap) const { return reinterpret_cast<float*>(packed_.get()) + tap * pitch_; }

    void pack(const float* weights) const {
        Dims strides;
        for (const Product::Axis& axis : product_.axes) strides.push_back(axis.weightStride);
        const plan::Affine& start = product_.weights.start;
        prim::forEachIndex(product_.tapCounts(), [&](const Dims& tap, int64_t flat) {
            const float* first = weights + start.offset + prim::dot(tap, strides);
            for (int64_t channel = 0; channel < channels_; ++channel)
                packedRow(flat)[channel] = first[channel * start.strides[0]];
        });
    }

    /// Those that fall inside the data for the first cell of a range, with offsets from the start of the data.
    std::span<const DepthwiseTap> listTaps(const Dims& cell, const Range& range, DepthwiseTap* taps) const {
        const Product::Axis& last = product_.axes.back();
        size_t count = 0;
        for (size_t outer = 0; outer < outerTaps_.size(); ++outer) {
            int64_t offset = 0;
            bool isInside = true;
            for (size_t k = 0; k < cell.size(); ++k) {
                const int64_t position = positionOf(product_.axes[k], cell[k], outerTaps_[outer][k]);
                isInside = isInside && position >= 0 && position < product_.axes[k].dataSize;
                offset += position * product_.axes[k].dataStride;
            }
            if (!isInside) continue;
            for (const int64_t tap : range.taps) {
                taps[count++] = {offset + positionOf(last, range.first, tap) * last.dataStride,
                                 packedRow(outer * last.taps.count + tap)};
            }
        }
        return {taps, count};
    }

    void filter(int64_t unit, Dims& cell, const Frame& frame) const {
        const Product::Axis& last = product_.axes.back();
        const Range& range = ranges_[unit % ranges_.size()];
        const int64_t line = unit / std::ssize(ranges_);
        int64_t address = product_.result.start.offset + range.first * last.resultStride;
        for (int64_t k = std::ssize(cell) - 1, rest = line; k >= 0; rest /= product_.axes[k--].cells) {
            cell[k] = rest % product_.axes[k].cells;
            address += cell[k] * product_.axes[k].resultStride;
        }
        std::byte* result = frame.buffers[product_.result.buffer] + address * byteSize(product_.result.dtype);
        float* sums = sumsAt_ ? frame.scratchAt<float>(*sumsAt_) : reinterpret_cast<float*>(result);
        const int64_t sumPitch = sumsAt_ ? pitch_ : last.resultStride;
        const Product::Operand& bias = product_.bias;
        const int64_t cells = range.end - range.first;
        kernels_->filterDepthwise(
            {.data = frame.floats(product_.data.buffer) + product_.data.start.offset,
             .dataStep = last.taps.stride * last.dataStride,
             .taps = listTaps(cell, range, frame.scratchAt<DepthwiseTap>(tapsAt_)),
             .bias = bias.buffer == plan::noBuffer ? noBias_ : frame.floats(bias.buffer) + bias.start.offset,
             .result = sums,
             .resultStep = sumPitch,
             .cells = cells,
             .channels = channels_,
             .bounds = epilogue_.bounds()});
        epilogue_.run({{line * last.cells + range.first, 0}, cells, channels_, sums, sumPitch, result}, frame);
    }

    Product product_;
    const VectorKernels* kernels_;
    Epilogue epilogue_;
    int64_t channels_;
    int64_t pitch_;
    std::vector<Range> ranges_;
    /// Along all axes but the last.
    std::vector<Dims> outerTaps_;
    Bytes packed_;
    const float* noBias_ = nullptr;
    bool packsEachRun_ = false;
    ParallelFor parallel_;
    ScratchLayout layout_;
    int64_t tapsAt_ = 0;
    /// Empty if the result holds them.
    std::optional<int64_t> sumsAt_;
};

}  // namespace

std::unique_ptr<Task> makeDepthwiseProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue,
                                           const VectorKernels& kernels) {
    return std::make_unique<DepthwiseProduct>(plan, product, std::move(epilogue), kernels);
}

}  // namespace sw::cpu
