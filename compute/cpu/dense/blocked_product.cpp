#include <algorithm>
#include <utility>

#include "compute/cpu/dense/panels.h"
#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/parallel_for.h"
#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

/// A panel stays in the first-level cache while the rows of a block pass it, and those rows in the second.
constexpr int64_t panelElements = 6144;
constexpr int64_t leastDepth = 192;
constexpr int64_t blockRows = 16 * rowsAtOnce;
constexpr int64_t blockColumns = 512;
/// Multiply-adds that take as long as an instruction of a loop kernel does on one element.
constexpr int64_t multiplyAddsPerResult = 4;

/// The cells from the last axis outwards whose rows are evenly spaced in the result, and that spacing.
std::pair<int64_t, int64_t> evenRowsOf(const Product& product) {
    int64_t rows = 1;
    int64_t pitch = 0;
    for (auto axis = product.axes.rbegin(); axis != product.axes.rend(); ++axis) {
        if (rows == 1) pitch = axis->resultStride;
        if (axis->cells > 1 && axis->resultStride != rows * pitch) break;
        rows *= axis->cells;
    }
    return {rows, pitch};
}

/// Cuts the result into blocks. For each part of the sum, a block's rows are gathered and multiplied by each panel.
class BlockedProduct final : public Task {
public:
    BlockedProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue, const VectorKernels& kernels,
                   PackedWeights& packed)
        : product_(product),
          kernels_(&kernels),
          epilogue_(std::move(epilogue)),
          parts_(
              splitTerms(product, std::max(leastDepth, panelElements / kernels.panelWidth) * 2 / product.wordsFor(2))),
          panels_(plan, product, parts_, kernels, packed) {
        const Product::Axis& first = product.axes.front();
        const bool readsInPlace =
            product.axes.size() == 1 && product.data.depthStride == 1 && first.taps.count == 1 &&
            cellsReaching(first, 0, 0, first.cells) == std::pair<int64_t, int64_t>(0, first.cells);
        if (!readsInPlace) gatherer_.emplace(product, kernels);
        std::tie(bandRows_, resultPitch_) = evenRowsOf(product);
        chooseBlocks();

        constexpr int64_t line = vectorBytes / sizeof(float);
        // With room for what gathering overruns, and an odd number of lines, which spreads the rows over the cache.
        patchPitch_ = ((divideUp(product.wordsFor(parts_.front().count()), line) + 1) | 1) * line;
        const int64_t patchBytes = rows_ * patchPitch_ * int64_t{sizeof(float)};
        if (gatherer_) patchesAt_ = layout_.reserve(patchBytes);
        if (product.data.dtype != DType::Float32) wordsAt_ = layout_.reserve(patchBytes);
        if (product.result.dtype != product.sumType()) {
            sumPitch_ = divideUp(divideUp(product.columns, kernels.panelWidth), columnBlocks_) * kernels.panelWidth;
            sumsAt_ = layout_.reserve(rows_ * sumPitch_ * int64_t{sizeof(float)} + 2 * vectorBytes);
        }
        panelAt_ = layout_.reserve(panels_.scratchBytes());
    }

    int64_t scratchBytes() const override { return layout_.byteCount() * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        parallel_.run(frame, layout_.byteCount(), stop, [this](const Frame& own, Chunks& chunks) {
            while (chunks.take())
                for (int64_t unit = chunks.first; unit < chunks.end; ++unit) multiply(blockAt(unit), own);
        });
    }

private:
    struct Block {
        int64_t item;
        int64_t firstCell;
        int64_t rows;
        int64_t firstColumn;
        int64_t endColumn;
    };

    void chooseBlocks() {
        bands_ = product_.cellCount() / bandRows_;
        const int64_t outer = elementCount(product_.batch) * bands_;
        const int64_t depth = std::max<int64_t>(1, elementCount(product_.tapCounts()) * product_.channels);
        const int64_t threads = ParallelFor::threadsFor(static_cast<double>(outer * bandRows_ * product_.columns) *
                                                        static_cast<double>(depth) / multiplyAddsPerResult);
        // Panels that are packed for each block need more rows to repay it.
        rowBlocks_ = divideUp(bandRows_, blockRows * (panels_.areKept() ? 1 : 2));
        columnBlocks_ = divideUp(product_.columns, blockColumns);
        const int64_t panels = divideUp(product_.columns, kernels_->panelWidth);
        // Few blocks must come out even among the threads. They share whichever operand is the smaller.
        constexpr int64_t manyEach = 8;
        if (const int64_t blocks = outer * rowBlocks_ * columnBlocks_;
            blocks < manyEach * threads && blocks % threads != 0) {
            int64_t& cut = product_.columns > bandRows_ ? columnBlocks_ : rowBlocks_;
            cut = divideUp(cut, threads) * threads;
        }
        rowBlocks_ = std::min(rowBlocks_, bandRows_);
        columnBlocks_ = std::min(columnBlocks_, panels);
        rows_ = divideUp(bandRows_, rowBlocks_);
        if (rowBlocks_ >= manyEach * threads) rows_ = divideUp(rows_, rowsAtOnce) * rowsAtOnce;
        rowBlocks_ = divideUp(bandRows_, rows_);
        parallel_ = ParallelFor(outer * rowBlocks_ * columnBlocks_,
                                rows_ * (product_.columns / columnBlocks_) * depth / multiplyAddsPerResult);
    }

    Block blockAt(int64_t unit) const {
        const auto take = [&](int64_t count) { return std::exchange(unit, unit / count) % count; };
        // A thread's range of blocks has the larger operand to itself.
        const bool byColumns = product_.columns > bandRows_;
        int64_t columnBlock = byColumns ? 0 : take(columnBlocks_);
        const int64_t row = take(rowBlocks_) * rows_;
        if (byColumns) columnBlock = take(columnBlocks_);
        const int64_t band = take(bands_);
        const int64_t width = kernels_->panelWidth;
        const int64_t panels = divideUp(product_.columns, width);
        return {unit, band * bandRows_ + row, std::min(rows_, bandRows_ - row),
                panels * columnBlock / columnBlocks_ * width,
                std::min(product_.columns, panels * (columnBlock + 1) / columnBlocks_ * width)};
    }

    std::byte* resultAt(const Block& block, const Frame& frame) const {
        int64_t address = product_.startOf(product_.result, block.item) + block.firstColumn;
        int64_t cell = block.firstCell;
        for (auto axis = product_.axes.rbegin(); axis != product_.axes.rend(); cell /= axis++->cells)
            address += cell % axis->cells * axis->resultStride;
        return frame.buffers[product_.result.buffer] + address * byteSize(product_.result.dtype);
    }

    /// Points the product at the block's rows under some terms.
    void bringRows(PanelProduct& panel, const Block& block, const Terms& terms, const Frame& frame) const {
        const DType dtype = product_.data.dtype;
        const int64_t size = byteSize(dtype);
        const std::byte* rows =
            frame.buffers[product_.data.buffer] + product_.startOf(product_.data, block.item) * size;
        int64_t pitch = patchPitch_ * int64_t{sizeof(float)} / size;
        if (gatherer_) {
            gatherer_->gather(rows, terms, block.firstCell, block.rows, frame.scratchAt(patchesAt_), pitch);
            rows = frame.scratchAt(patchesAt_);
        } else {
            const Product::Axis& axis = product_.axes.front();
            rows += (positionOf(axis, block.firstCell, 0) * axis.dataStride + terms.firstChannel) * size;
            pitch = axis.taps.stride * axis.dataStride;
        }
        auto* words = frame.scratchAt<float>(wordsAt_);
        panel.left = dtype == DType::Float32 ? reinterpret_cast<const float*>(rows) : words;
        panel.leftPitch = dtype == DType::Float32 ? pitch : patchPitch_;
        if (dtype == DType::Float16) {
            const MapFunction widen = kernels_->mapFor(ScalarOp::Cast, dtype, DType::Float32);
            for (int64_t row = 0; row < block.rows; ++row) {
                const Operand halves{rows + row * pitch * size};
                widen(reinterpret_cast<std::byte*>(words + row * patchPitch_), &halves, terms.count());
            }
        } else if (!isFloat(dtype)) {
            kernels_->pairColumns(
                {rows, block.rows, terms.count(), pitch, isSigned(dtype), product_.data.zeroPoint, words, patchPitch_});
        }
    }

    void multiply(const Block& block, const Frame& frame) const {
        static constexpr std::array<float, widestPanel> zeros{};
        const bool hasBias = product_.bias.buffer != plan::noBuffer;
        const float* bias =
            hasBias ? frame.floats(product_.bias.buffer) + product_.startOf(product_.bias, block.item) : nullptr;
        std::byte* result = resultAt(block, frame);
        float* sums = sumsAt_ ? frame.scratchAt<float>(*sumsAt_) : reinterpret_cast<float*>(result);
        const int64_t sumPitch = sumsAt_ ? sumPitch_ : resultPitch_;
        const auto multiplyPanel = isFloat(product_.data.dtype) ? kernels_->multiplyPanel : kernels_->multiplyPairs;
        for (size_t part = 0; part < parts_.size(); ++part) {
            PanelProduct panel{
                .resultPitch = sumPitch, .rows = block.rows, .depth = product_.wordsFor(parts_[part].count())};
            if (part + 1 == parts_.size()) panel.bounds = epilogue_.bounds();
            bringRows(panel, block, parts_[part], frame);
            for (int64_t column = block.firstColumn; column < block.endColumn; column += kernels_->panelWidth) {
                panel.panel = panels_.panelAt(block.item, part, column, frame, frame.scratchAt<float>(panelAt_));
                panel.bias = part > 0 ? nullptr : hasBias ? bias + column : zeros.data();
                panel.result = sums + (column - block.firstColumn);
                panel.columns = std::min(kernels_->panelWidth, block.endColumn - column);
                multiplyPanel(panel);
            }
        }
        const std::array corner =
            product_.itemsAreGroups ? std::array{block.firstCell, block.item * product_.columns + block.firstColumn}
                                    : std::array{block.item * bands_ * bandRows_ + block.firstCell, block.firstColumn};
        epilogue_.run({corner, block.rows, block.endColumn - block.firstColumn, sums, sumPitch, result}, frame);
    }

    Product product_;
    const VectorKernels* kernels_;
    Epilogue epilogue_;
    std::vector<Terms> parts_;
    Panels panels_;
    /// Empty if the data's rows serve where they lie.
    std::optional<PatchGatherer> gatherer_;

    /// A band is as many rows as are evenly spaced in the result. No block crosses from one to the next.
    int64_t bandRows_ = 1;
    int64_t bands_ = 1;
    int64_t resultPitch_ = 0;
    int64_t rows_ = 1;
    int64_t rowBlocks_ = 1;
    int64_t columnBlocks_ = 1;
    ParallelFor parallel_;

    ScratchLayout layout_;
    int64_t patchPitch_ = 0;
    int64_t patchesAt_ = 0;
    /// For narrow data, once it is widened.
    int64_t wordsAt_ = 0;
    int64_t panelAt_ = 0;
    /// Empty if the result holds them.
    std::optional<int64_t> sumsAt_;
    int64_t sumPitch_ = 0;
};

}  // namespace

std::unique_ptr<Task> makeBlockedProduct(const plan::Plan& plan, const Product& product, Epilogue epilogue,
                                         const VectorKernels& kernels, PackedWeights& packed) {
    return std::make_unique<BlockedProduct>(plan, product, std::move(epilogue), kernels, packed);
}

}  // namespace sw::cpu
