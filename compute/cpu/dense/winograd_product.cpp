#include <algorithm>

#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/threads/parallel_for.h"
#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

constexpr int64_t planes = 16;
/// A block's transformed patches and its sums then share the second-level cache.
constexpr int64_t blockTiles = 8 * rowsAtOnce;
constexpr int64_t mostTileChannels = 128;
constexpr int64_t mostTileColumns = 128;

/// With a cell for each tile of 2×2, which reads a patch of 4×4.
Product overTiles(Product product) {
    int64_t stride = 1;
    for (auto axis = product.axes.rbegin(); axis != product.axes.rend(); ++axis) {
        if (axis->taps.count > 1) {
            axis->cells = divideUp(axis->cells, 2);
            axis->taps = {4, 2, 1, axis->taps.before};
        }
        axis->resultStride = stride;
        stride *= axis->cells;
    }
    return product;
}

std::array<float, 4> spread(float a, float b, float c) {
    return {a, (a + b + c) / 2, (a - b + c) / 2, c};
}

/// As [planes, columns, channels].
Tensor transformedWeights(const Product& product, const Tensor& stored) {
    const Tensor widened = stored.castTo(DType::Float32);
    const int64_t down = product.axes.end()[-2].weightStride;
    const int64_t across = product.axes.back().weightStride;
    const int64_t count = product.columns * product.channels;
    Tensor transformed(DType::Float32, {planes * count});
    float* out = transformed.elements<float>().data();
    const Product::Operand& weights = product.weights;
    ParallelFor(product.columns, product.channels * planes * planes).run({}, 0, {}, [&](const Frame&, Chunks& chunks) {
        while (chunks.take()) {
            for (int64_t index = chunks.first * product.channels; index < chunks.end * product.channels; ++index) {
                const float* taps = widened.elements<float>().data() + weights.start.offset +
                                    index / product.channels * weights.columnStride +
                                    index % product.channels * weights.depthStride;
                const auto columnAt = [&](int64_t k) {
                    return spread(taps[k * across], taps[k * across + down], taps[k * across + 2 * down]);
                };
                const std::array columns{columnAt(0), columnAt(1), columnAt(2)};
                for (int64_t line = 0, plane = 0; line < 4; ++line)
                    for (const float value : spread(columns[0][line], columns[1][line], columns[2][line]))
                        out[plane++ * count + index] = value;
            }
        }
    });
    return transformed;
}

/// A 3×3 convolution in 16 multiplications for each four cells, where the sum has 36. Patches and weights are
/// transformed, each of their 16 *planes* is a matrix product, and the sums are transformed back.
class WinogradProduct final : public Task {
public:
    WinogradProduct(const plan::Plan& plan, const Product& product, const VectorKernels& kernels)
        : product_(product), tiled_(overTiles(product)), kernels_(&kernels), cuts_(tiled_, Words::Floats, blockTiles) {
        if (cuts_.fetching == Fetching::Gathered) return;
        const int64_t bands = tiled_.cellCount() / cuts_.bandRows;
        tileBlocks_ = divideUp(cuts_.bandRows, cuts_.mostRows);
        tiles_ = cuts_.rowsOfBlocks(tileBlocks_);
        tileBlocks_ = divideUp(cuts_.bandRows, tiles_);
        columns_ = std::min(product.columns, mostTileColumns);
        const int64_t lineCells = std::min(2 * tiles_, product.axes.back().cells);
        epilogue_ = Epilogue::of(product, {lineCells, columns_, product.axes.back().resultStride}, kernels, layout_);
        if (!epilogue_) return;
        patches_.emplace(tiled_, Words::Floats, cuts_, tiles_, 0, kernels, layout_);

        const int64_t count = product.channels * product.columns;
        const Product ofPlanes{.batch = {planes},
                               .axes = {{}},
                               .channels = product.channels,
                               .columns = product.columns,
                               .weights = {0, {0, {count}}, 1, product.channels}};
        const plan::Plan transformed{
            .buffers = {{DType::Float32, planes * count,
                         transformedWeights(product, *plan.buffers[product.weights.buffer].constant)}},
            .runs = plan::Runs::Many};
        parts_ = splitSum(ofPlanes, Fetching::Gathered, mostTileChannels);
        PackedWeights own;
        panels_.emplace(transformed, ofPlanes, Words::Floats, parts_, kernels, own);

        channelPitch_ = roundUp(parts_.front().front().channels, kernels.floatLanes);
        for (int64_t tile = 0; tile < tiles_; ++tile) tileOffsets_.push_back(tile * channelPitch_ * 4);
        patchesAt_ = layout_.reserve(planes * planePitch(channelPitch_) * 4);
        sumsAt_ = layout_.reserve(planes * planePitch(columns_) * 4);
        parallel_ = ParallelFor(bands * tileBlocks_ * divideUp(product.columns, columns_),
                                tiles_ * columns_ * product.channels * 4);
    }

    bool hasEpilogue() const { return epilogue_.has_value(); }
    int64_t scratchBytes() const override { return layout_.byteCount() * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        const int64_t blocks = tiled_.cellCount() / cuts_.bandRows * tileBlocks_;
        parallel_.run(frame, layout_.byteCount(), stop, [&](const Frame& own, Chunks& chunks) {
            while (chunks.take()) {
                for (int64_t unit = chunks.first; unit < chunks.end; ++unit) {
                    const int64_t row = unit % tileBlocks_ * tiles_;
                    const int64_t column = unit / blocks * columns_;
                    const Block block{unit % blocks / tileBlocks_ * cuts_.bandRows + row,
                                      std::min(tiles_, cuts_.bandRows - row), column,
                                      std::min(columns_, product_.columns - column)};
                    multiply(block, own);
                    finish(block, own);
                }
            }
        });
    }

private:
    struct Block {
        int64_t firstTile;
        int64_t tiles;
        int64_t firstColumn;
        int64_t columns;
    };

    /// An odd number of cache lines, which spreads the planes over the cache.
    int64_t planePitch(int64_t tilePitch) const { return (divideUp(tiles_ * tilePitch, 16) | 1) * 16; }

    void multiply(const Block& block, const Frame& frame) const {
        const std::byte* data = patches_->fetch(product_.data.at(product_.data.start.offset, frame), {},
                                                block.firstTile, block.tiles, frame);
        auto* transformed = frame.scratchAt<float>(patchesAt_);
        for (size_t part = 0; part < parts_.size(); ++part) {
            const Terms& terms = parts_[part].front();
            kernels_->products.transformPatches({data + terms.firstChannel * 4, patches_->rowOffsets(),
                                                 patches_->offsetOf(4, 0, terms) / 4,
                                                 patches_->offsetOf(1, 0, terms) / 4, block.tiles, terms.channels,
                                                 transformed, planePitch(channelPitch_), channelPitch_});
            const std::array segments{Segment{0, terms.channels}};
            PanelProduct panel{.rowOffsets = tileOffsets_.data(),
                               .segments = segments,
                               .bias = part > 0 ? nullptr : noBias.data(),
                               .resultPitch = columns_,
                               .rows = block.tiles};
            for (int64_t plane = 0; plane < planes; ++plane) {
                panel.data = reinterpret_cast<const std::byte*>(transformed + plane * planePitch(channelPitch_));
                for (int64_t column = 0; column < block.columns; column += panel.columns) {
                    panel.panel = panels_->panelAt(plane, part, block.firstColumn + column, frame, nullptr);
                    panel.result = frame.scratchAt<float>(sumsAt_) + plane * planePitch(columns_) + column;
                    panel.columns = std::min(kernels_->products.panelWidth, block.columns - column);
                    const bool endsPlane = column + panel.columns == block.columns;
                    panel.upcoming = panels_->keptPanel(endsPlane ? (plane + 1) % planes : plane, part,
                                                        block.firstColumn + (endsPlane ? 0 : column + panel.columns),
                                                        frame, nullptr);
                    kernels_->products.multiply(Words::Floats, panel);
                }
            }
        }
    }

    /// Line by line of the result.
    void finish(const Block& block, const Frame& frame) const {
        static constexpr std::array<float, mostTileColumns> zeros{};
        const int64_t height = product_.axes.end()[-2].cells;
        const int64_t width = product_.axes.back().cells;
        const int64_t tilesDown = divideUp(height, 2);
        const int64_t tilesAcross = divideUp(width, 2);
        const auto& [bias, result] = std::tie(product_.bias, product_.result);
        for (int64_t done = 0; done < block.tiles; done += tilesAcross) {
            const int64_t tileLine = (block.firstTile + done) / tilesAcross;
            const int64_t y = tileLine % tilesDown * 2;
            const int64_t x = block.firstTile % tilesAcross * 2;
            const int64_t cells = std::min(2 * block.tiles, width - x);
            for (int64_t line = 0; line < std::min<int64_t>(2, height - y); ++line) {
                const int64_t cell = (tileLine / tilesDown * height + y + line) * width + x;
                const SumPlace place =
                    epilogue_->placeFor(result.at(product_.resultAddress(0, cell) + block.firstColumn, frame), frame);
                kernels_->products.transformSums({frame.scratchAt<float>(sumsAt_) + done * columns_,
                                                  planePitch(columns_), columns_, line, cells, block.columns,
                                                  bias.buffer == plan::noBuffer
                                                      ? zeros.data()
                                                      : bias.at<float>(bias.start.offset + block.firstColumn, frame),
                                                  epilogue_->bounds(), place.sums, place.pitch});
                epilogue_->run(place, {cell, block.firstColumn}, cells, block.columns, frame);
            }
        }
    }

    Product product_;
    Product tiled_;
    const VectorKernels* kernels_;
    CellCuts cuts_;
    int64_t tiles_ = 1;
    int64_t tileBlocks_ = 1;
    int64_t columns_ = 1;
    int64_t channelPitch_ = 0;
    std::vector<SumPart> parts_;
    Dims tileOffsets_;
    ParallelFor parallel_;
    ScratchLayout layout_;
    /// Without the first, there are none of these.
    std::optional<Epilogue> epilogue_;
    std::optional<Patches> patches_;
    std::optional<Panels> panels_;
    int64_t patchesAt_ = 0;
    int64_t sumsAt_ = 0;
};

/// The transforms need enough channels to repay them, and the larger weights enough cells, the more so for a single
/// run.
bool suitsWinograd(const plan::Plan& plan, const Product& product, const VectorKernels& kernels) {
    constexpr int64_t fewestChannels = 32;
    const int64_t fewestCells = plan.runs == plan::Runs::Many ? 14 * 14 : 48 * 48;
    const auto isThreeWide = [](const Product::Axis& axis) {
        return axis.taps.count == 3 && axis.taps.stride == 1 && axis.taps.dilation == 1 && axis.cells >= 4;
    };
    return isFloat(product.data.dtype) && product.axes.size() >= 2 && isThreeWide(product.axes.back()) &&
           isThreeWide(product.axes.end()[-2]) && elementCount(product.tapCounts()) == 9 &&
           elementCount(product.batch) == 1 && plan.buffers[product.weights.buffer].constant &&
           std::min(product.channels, product.columns) >= fewestChannels && product.columns % kernels.floatLanes == 0 &&
           product.cellCount() >= fewestCells;
}

}  // namespace

std::unique_ptr<Task> makeWinogradProduct(const plan::Plan& plan, const Product& product,
                                          const VectorKernels& kernels) {
    if (!suitsWinograd(plan, product, kernels)) return nullptr;
    auto task = std::make_unique<WinogradProduct>(plan, product, kernels);
    return task->hasEpilogue() ? std::move(task) : nullptr;
}

}  // namespace sw::cpu
