#include <algorithm>
#include <utility>

#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/threads/parallel_for.h"
#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

/// A panel stays in the first-level cache while the rows of a block pass it, and those rows in the second.
constexpr int64_t panelElements = 6144;
constexpr int64_t leastDepth = 192;
constexpr int64_t blockRows = 16 * rowsAtOnce;
constexpr int64_t blockColumns = 512;
/// Blocks of few columns have more rows.
constexpr int64_t leastBlockSums = 4096;
/// Multiply-adds of words that take as long as an instruction of a loop kernel does on one element.
constexpr int64_t multiplyAddsPerResult = 4;

Words wordsFor(const Product& product, const VectorKernels& kernels) {
    if (isFloat(product.data.dtype)) return Words::Floats;
    return kernels.products.hasQuads ? Words::Quads : Words::Pairs;
}

/// Cuts the result into blocks. For each part of the sum, a block's patches are multiplied by each panel.
class BlockedProduct final : public Task {
public:
    BlockedProduct(const plan::Plan& plan, const Product& product, const VectorKernels& kernels, PackedWeights& packed)
        : product_(product),
          kernels_(&kernels),
          words_(wordsFor(product, kernels)),
          cuts_(product, words_, wantedRows(plan)),
          parts_(splitSum(product, cuts_.fetching, partWords() * termsIn(words_))) {
        chooseBlocks();
        epilogue_ =
            Epilogue::of(product, {rows_, std::min(columns_, product.columns), cuts_.resultPitch}, kernels, layout_);
        if (!epilogue_) return;
        patches_.emplace(product, words_, cuts_, rows_, parts_.front().front().count(), kernels, layout_);
        panels_.emplace(plan, product, words_, parts_, kernels, packed);
        panelAt_ = layout_.reserve(panels_->scratchBytes());
        if (panels_->zeroPointPanel(0)) rowTermsAt_ = layout_.reserve(rows_ * vectorBytes);
        for (const SumPart& part : parts_) segments_.push_back(segmentsOf(part));
    }

    bool hasEpilogue() const { return epilogue_.has_value(); }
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
        int64_t columns;
    };

    int64_t panelWidth() const { return kernels_->products.panelWidth; }

    int64_t partWords() const {
        return std::max(leastDepth,
                        panelElements / std::min(panelWidth(), roundUp(product_.columns, kernels_->floatLanes)));
    }

    bool widensInRegisters() const { return product_.scaleBlock > 0 && rows_ <= mostScaledRows; }

    std::vector<Segment> segmentsOf(const SumPart& part) const {
        std::vector<Segment> segments;
        for (const Terms& terms : widensInRegisters() ? cutAtScales(part, product_.scaleBlock) : part) {
            segments.push_back({patches_->offsetOf(terms.firstTap, terms.firstChannel, part.front()),
                                divideUp(terms.count(), termsIn(words_)), product_.scalesAt(terms.firstChannel)});
        }
        return segments;
    }

    /// Panels that are packed for each block need more rows to repay it.
    int64_t wantedRows(const plan::Plan& plan) const {
        const bool areKept = plan.runs == plan::Runs::Many && plan.buffers[product_.weights.buffer].constant;
        return std::max(blockRows * (areKept ? 1 : 2),
                        leastBlockSums / roundUp(product_.columns, kernels_->floatLanes));
    }

    void chooseBlocks() {
        const int64_t bandRows = cuts_.bandRows;
        bands_ = product_.cellCount() / bandRows;
        const int64_t outer = elementCount(product_.batch) * bands_;
        const int64_t depth = divideUp(elementCount(product_.tapCounts()) * product_.channels, termsIn(words_));
        const int64_t workPerSum = 1 + (depth + 2 * std::ssize(product_.epilogue)) / multiplyAddsPerResult;
        const int64_t threads = ParallelFor::threadsFor(
            static_cast<double>(outer * bandRows * roundUp(product_.columns, kernels_->floatLanes)) *
            static_cast<double>(workPerSum));
        rowBlocks_ = divideUp(bandRows, cuts_.mostRows);
        columnBlocks_ = divideUp(product_.columns, blockColumns);
        // Few blocks must come out even among the threads. They share whichever operand is the smaller.
        constexpr int64_t manyEach = 8;
        if (const int64_t blocks = outer * rowBlocks_ * columnBlocks_;
            blocks < manyEach * threads && blocks % threads != 0) {
            int64_t& cut = product_.columns > std::max(bandRows, panelWidth()) ? columnBlocks_ : rowBlocks_;
            cut = roundUp(cut, threads);
        }
        rows_ = cuts_.rowsOfBlocks(rowBlocks_);
        if (rowBlocks_ >= manyEach * threads && cuts_.granule == 1)
            rows_ = std::min(cuts_.mostRows, roundUp(rows_, rowsAtOnce));
        rowBlocks_ = divideUp(bandRows, rows_);
        columnBlocks_ = std::min(columnBlocks_, divideUp(product_.columns, panelWidth()));
        columns_ = roundUp(divideUp(product_.columns, columnBlocks_), panelWidth());
        parallel_ =
            ParallelFor(outer * rowBlocks_ * columnBlocks_,
                        rows_ * roundUp(std::min(columns_, product_.columns), kernels_->floatLanes) * workPerSum);
    }

    Block blockAt(int64_t unit) const {
        const auto take = [&](int64_t count) { return std::exchange(unit, unit / count) % count; };
        // A thread's range of blocks has the larger operand to itself.
        const bool byColumns = product_.columns > cuts_.bandRows;
        int64_t columnBlock = byColumns ? 0 : take(columnBlocks_);
        const int64_t row = take(rowBlocks_) * rows_;
        if (byColumns) columnBlock = take(columnBlocks_);
        const auto firstColumnOf = [&](int64_t block) {
            return std::min(product_.columns,
                            divideUp(product_.columns, panelWidth()) * block / columnBlocks_ * panelWidth());
        };
        const int64_t column = firstColumnOf(columnBlock);
        const int64_t band = take(bands_);
        return {unit, band * cuts_.bandRows + row, std::min(rows_, cuts_.bandRows - row), column,
                firstColumnOf(columnBlock + 1) - column};
    }

    /// Adds a part's sums with the weights' zero point to those before it. Returns them once they are whole.
    const float* addRowTerms(PanelProduct panel, size_t part, const Frame& frame) const {
        panel.panel = panels_->zeroPointPanel(part);
        if (!panel.panel) return nullptr;
        panel.upcoming = {};
        panel.bias = part > 0 ? nullptr : noBias.data();
        panel.result = frame.scratchAt<float>(rowTermsAt_);
        panel.columns = panel.resultPitch = kernels_->floatLanes;
        kernels_->products.multiply(words_, panel);
        return part + 1 == parts_.size() ? panel.result : nullptr;
    }

    /// After a block's last, the thread will likely take the same columns again, or else the next ones.
    std::span<const std::byte> panelAfter(const Block& block, size_t part, int64_t column, const Frame& frame) const {
        column += panelWidth();
        if (column >= block.firstColumn + block.columns) {
            part = (part + 1) % parts_.size();
            const bool repeatsColumns =
                part > 0 || (product_.columns > cuts_.bandRows && (block.firstCell + block.rows) % cuts_.bandRows != 0);
            column = repeatsColumns ? block.firstColumn : column < product_.columns ? column : 0;
        }
        return panels_->keptPanel(block.item, part, column, frame, frame.scratchAt(panelAt_));
    }

    void takePanel(PanelProduct& panel, int64_t item, size_t part, int64_t column, const Frame& frame) const {
        std::byte* scratch = frame.scratchAt(panelAt_);
        if (widensInRegisters()) {
            panel.panel = reinterpret_cast<const float*>(panels_->narrowPanelAt(item, part, column, frame, scratch));
            panel.scales = product_.scales.at<float>(product_.scales.start.offset + column, frame);
            panel.holdsNibbles = panels_->holdNibbles();
        } else {
            panel.panel = panels_->panelAt(item, part, column, frame, scratch);
        }
    }

    void multiply(const Block& block, const Frame& frame) const {
        const bool hasBias = product_.bias.buffer != plan::noBuffer;
        const float* bias =
            hasBias ? product_.bias.at<float>(product_.startOf(product_.bias, block.item) + block.firstColumn, frame)
                    : nullptr;
        const std::byte* data = product_.data.at(product_.startOf(product_.data, block.item), frame);
        const SumPlace place = epilogue_->placeFor(
            product_.result.at(product_.resultAddress(block.item, block.firstCell) + block.firstColumn, frame), frame);
        const int64_t columns = roundUp(block.columns, epilogue_->hasSumsApart() ? kernels_->floatLanes : 1);
        PanelProduct panel{.rowOffsets = patches_->rowOffsets(), .resultPitch = place.pitch, .rows = block.rows};
        for (size_t part = 0; part < parts_.size(); ++part) {
            if (part == 0 || patches_->fetchesByPart())
                panel.data = patches_->fetch(data, parts_[part].front(), block.firstCell, block.rows, frame);
            if (part + 1 == parts_.size()) panel.bounds = epilogue_->bounds();
            panel.segments = segments_[part];

            panel.rowTerms = addRowTerms(panel, part, frame);
            for (int64_t column = 0; column < columns; column += panelWidth()) {
                takePanel(panel, block.item, part, block.firstColumn + column, frame);
                panel.bias = part > 0 ? nullptr : hasBias ? bias + column : noBias.data();
                panel.result = place.sums + column;
                panel.columns = std::min(panelWidth(), columns - column);
                panel.upcoming = panelAfter(block, part, block.firstColumn + column, frame);
                kernels_->products.multiply(words_, panel);
            }
        }
        const std::array corner =
            product_.itemsAreGroups
                ? std::array{block.firstCell, block.item * product_.columns + block.firstColumn}
                : std::array{block.item * bands_ * cuts_.bandRows + block.firstCell, block.firstColumn};
        epilogue_->run(place, corner, block.rows, block.columns, frame);
    }

    Product product_;
    const VectorKernels* kernels_;
    Words words_;
    CellCuts cuts_;
    std::vector<SumPart> parts_;
    /// By part.
    std::vector<std::vector<Segment>> segments_;

    int64_t bands_ = 1;
    /// The size of a block, and how many a band has.
    int64_t rows_ = 1;
    int64_t columns_ = 1;
    int64_t rowBlocks_ = 1;
    int64_t columnBlocks_ = 1;
    ParallelFor parallel_;

    ScratchLayout layout_;
    /// Without the first, there are none of these.
    std::optional<Epilogue> epilogue_;
    std::optional<Patches> patches_;
    std::optional<Panels> panels_;
    int64_t panelAt_ = 0;
    int64_t rowTermsAt_ = 0;
};

}  // namespace

std::unique_ptr<Task> makeBlockedProduct(const plan::Plan& plan, const Product& product, const VectorKernels& kernels,
                                         PackedWeights& packed) {
    auto task = std::make_unique<BlockedProduct>(plan, product, kernels, packed);
    return task->hasEpilogue() ? std::move(task) : nullptr;
}

}  // namespace sw::cpu
