#include <algorithm>
#include <bit>

#include "compute/cpu/dense/border_runs.h"
#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/threads/parallel_for.h"
#include "compute/plan/rounding.h"
#include "core/primitives/indexing.h"

namespace sw::cpu {
namespace {

constexpr int64_t blockSums = 1 << 13;

/// With the groups as the channels and the columns of a single item.
Product alongChannels(Product product) {
    product.channels = product.columns = product.batch.front();
    product.weights.columnStride = product.weights.start.strides.front();
    product.batch.clear();
    return product;
}

/// Vectors run along the channels. Bytes are fetched as those of quads are, and widened in registers.
class DepthwiseProduct final : public Task {
public:
    DepthwiseProduct(const plan::Plan& plan, const Product& product, const VectorKernels& kernels)
        : product_(alongChannels(product)),
          kernels_(&kernels),
          words_(isFloat(product.data.dtype) ? Words::Floats : Words::Quads),
          all_{0, elementCount(product.tapCounts()), 0, product_.channels},
          cuts_(product_, words_, std::max(blockSums / product_.channels, rowsAtOnce)),
          rows_(chooseRows()),
          epilogue_(Epilogue::of(product_, {rows_, product_.channels, cuts_.resultPitch}, kernels, layout_)),
          parallel_(product_.cellCount() / cuts_.bandRows * divideUp(cuts_.bandRows, rows_), rows_ * workPerCell()),
          pitch_(roundUp(product_.channels, vectorBytes / 4)),
          // A row for each tap, and a last that sums start from for want of a bias.
          packed_(allocateBytes((all_.taps + 1) * pitch_ * 4)) {
        // Copying a box of floats pays only where it is small, and so has much border.
        constexpr int64_t leastBytesInPlace = 64 << 10;
        if (product.data.dtype == DType::Float32 &&
            (cuts_.granule == 1 || cuts_.bandRows * product_.channels * 4 >= leastBytesInPlace)) {
            runs_.emplace(product_, rows_);
            tapsAt_ = layout_.reserve(all_.taps * int64_t{sizeof(DepthwiseTap)});
        } else {
            patches_.emplace(product_, words_, cuts_, rows_, all_.count(), kernels, layout_);
            for (int64_t tap = 0; tap < all_.taps; ++tap) taps_.push_back({patches_->offsetOf(tap, 0, all_), tap});
        }
        std::fill_n(packedRow(0), (all_.taps + 1) * pitch_, 0.0F);
        const std::optional<Tensor>& constant = plan.buffers[product.weights.buffer].constant;
        packsEachRun_ = !constant;
        if (constant) pack(constant->bytes());
    }

    bool hasEpilogue() const { return epilogue_.has_value(); }
    int64_t scratchBytes() const override { return layout_.byteCount() * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        if (packsEachRun_) pack(frame.buffers[product_.weights.buffer]);
        parallel_.run(frame, layout_.byteCount(), stop, [this](const Frame& own, Chunks& chunks) {
            while (chunks.take())
                for (int64_t unit = chunks.first; unit < chunks.end; ++unit) filter(unit, own);
        });
    }

private:
    int64_t workPerCell() const {
        return std::max<int64_t>(
            1, roundUp(product_.channels, kernels_->floatLanes) * (all_.taps + std::ssize(product_.epilogue)) / 4);
    }

    int64_t chooseRows() const {
        const int threads =
            ParallelFor::threadsFor(static_cast<double>(product_.cellCount()) * static_cast<double>(workPerCell()));
        return cuts_.rowsOfBlocks(
            roundUp(divideUp(cuts_.bandRows, cuts_.mostRows), product_.cellCount() > cuts_.bandRows ? 1 : threads));
    }

    float* packedRow(int64_t tap) const { return reinterpret_cast<float*>(packed_.get()) + tap * pitch_; }

    void pack(const std::byte* weights) const {
        const Product::Operand& operand = product_.weights;
        const int64_t size = byteSize(operand.dtype);
        const Bytes row = allocateBytes(product_.channels * size);
        Dims strides;
        for (const Product::Axis& axis : product_.axes) strides.push_back(axis.weightStride);
        prim::forEachIndex(product_.tapCounts(), [&](const Dims& tap, int64_t flat) {
            const std::byte* first = weights + (operand.start.offset + prim::dot(tap, strides)) * size;
            kernels_->packFor(size)(row.get(), product_.channels,
                                    {first, 1, product_.channels, 0, operand.columnStride});
            convertToWords(Words::Floats,
                           {operand.dtype, operand.zeroPoint, row.get(), 0,
                            reinterpret_cast<std::byte*>(packedRow(flat)), 0, 1, product_.channels},
                           *kernels_);
            std::fill(packedRow(flat) + product_.channels, packedRow(flat + 1), 0.0F);
        });
        if (words_ == Words::Quads) makeWeightsIntegers();
    }

    /// The last row then takes the data's zero point off the sums.
    void makeWeightsIntegers() const {
        for (int64_t channel = 0; channel < product_.channels; ++channel) {
            uint32_t total = 0;
            for (int64_t tap = 0; tap < all_.taps; ++tap) {
                const auto weight = static_cast<int32_t>(packedRow(tap)[channel]);
                packedRow(tap)[channel] = std::bit_cast<float>(weight);
                total += weight;
            }
            packedRow(all_.taps)[channel] = std::bit_cast<float>(total * -unsignedZeroOf(product_.data));
        }
    }

    void filter(int64_t unit, const Frame& frame) const {
        const int64_t blocks = divideUp(cuts_.bandRows, rows_);
        const int64_t row = unit % blocks * rows_;
        const int64_t cell = unit / blocks * cuts_.bandRows + row;
        const int64_t rows = std::min(rows_, cuts_.bandRows - row);
        const auto& [data, bias, result] = std::tie(product_.data, product_.bias, product_.result);
        const SumPlace place = epilogue_->placeFor(result.at(product_.resultAddress(0, cell), frame), frame);
        DepthwiseBlock block{
            .data = data.at(data.start.offset, frame),
            .rowOffsets = runs_ ? runs_->rowOffsets() : patches_->rowOffsets(),
            .taps = taps_,
            .weights = packedRow(0),
            .weightPitch = pitch_,
            .bias = bias.buffer == plan::noBuffer ? packedRow(all_.taps) : bias.at<float>(bias.start.offset, frame),
            .resultPitch = place.pitch,
            .rows = rows,
            .channels = epilogue_->hasSumsApart() ? place.pitch : product_.channels,
            .bounds = epilogue_->bounds(),
            .sumsBytes = words_ == Words::Quads};
        if (patches_) block.data = patches_->fetch(block.data, all_, cell, rows, frame);
        for (int64_t done = 0; done < rows; done += block.rows) {
            if (runs_) {
                const BorderRuns::Run run = runs_->runAt(cell + done, frame.scratchAt<DepthwiseTap>(tapsAt_));
                block.taps = run.taps;
                block.rows = std::min(run.cells, rows - done);
            }
            block.result = place.sums + done * place.pitch;
            kernels_->products.filterDepthwise(block);
        }
        epilogue_->run(place, {cell, 0}, rows, product_.channels, frame);
    }

    Product product_;
    const VectorKernels* kernels_;
    Words words_;
    Terms all_;
    CellCuts cuts_;
    int64_t rows_;
    ScratchLayout layout_;
    std::optional<Epilogue> epilogue_;
    ParallelFor parallel_;
    /// It has one of these two.
    std::optional<Patches> patches_;
    std::optional<BorderRuns> runs_;
    std::vector<DepthwiseTap> taps_;
    int64_t tapsAt_ = 0;
    int64_t pitch_;
    Bytes packed_;
    bool packsEachRun_ = false;
};

}  // namespace

std::unique_ptr<Task> makeDepthwiseProduct(const plan::Plan& plan, const Product& product,
                                           const VectorKernels& kernels) {
    auto task = std::make_unique<DepthwiseProduct>(plan, product, kernels);
    return task->hasEpilogue() ? std::move(task) : nullptr;
}

}  // namespace sw::cpu
