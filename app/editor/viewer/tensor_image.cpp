#include "app/editor/viewer/tensor_image.h"

#include <QStringList>
#include <algorithm>
#include <array>
#include <cmath>

#include "app/pictures/qt_text.h"
#include "core/tensor/picture_axes.h"

namespace sw::editor {
namespace {

constexpr int64_t mostBatchTiles = 64;
constexpr QSize sharpestThumbnail(272, 184);
constexpr double thumbnailAspect = 272.0 / 184;
constexpr QRgb notFiniteColour = 0xffff00ff;

/// A few large values, as a softmax has, would otherwise leave all the rest one colour.
ValueRange withoutOutliers(const Statistics& statistics) {
    const ValueRange bulk{std::max(statistics.minimum, statistics.mean - 4 * statistics.deviation),
                          std::min(statistics.maximum, statistics.mean + 4 * statistics.deviation)};
    const bool isMuchNarrower =
        bulk.low < bulk.high && 2 * (bulk.high - bulk.low) < statistics.maximum - statistics.minimum;
    return isMuchNarrower ? bulk : ValueRange{statistics.minimum, statistics.maximum};
}

ValueRange displayRange(const Tensor& tensor, const Statistics& statistics, bool asPicture, int64_t channels) {
    if (asPicture && tensor.dtype() == DType::UInt8) return {0, 255};
    // A photo that was made a little brighter must look brighter. A dark one in grey may as well be a softmax.
    const double darkestMean = channels >= 3 && statistics.minimum >= 0 ? 0.05 : 0.15;
    if (asPicture && statistics.minimum >= -0.25 && statistics.maximum <= 1.5 && statistics.mean >= darkestMean)
        return {0, 1};
    return withoutOutliers(statistics);
}

/// Where a pixel's column or row falls: in which tile, and at which cell of it. The cell is -1 in a gap.
struct TileSample {
    int64_t tile = 0;
    int64_t cell = 0;
};

TileSample sampleAt(double position, int64_t tileSize, int64_t gap) {
    const auto at = static_cast<int64_t>(position);
    const int64_t cell = at % (tileSize + gap);
    return {at / (tileSize + gap), cell < tileSize ? cell : -1};
}

/// At most a pixel to a cell.
QSize sampledSize(QSizeF cells, QSize limit) {
    const double scale = std::min({1.0, limit.width() / cells.width(), limit.height() / cells.height()});
    return (cells * scale).toSize().expandedTo({1, 1});
}

QList<QLineF> outlineOf(const QImage& veil) {
    constexpr qsizetype mostEdges = 1500;
    const auto isLit = [&](int x, int y) { return veil.valid(x, y) && veil.pixelIndex(x, y) == 1; };
    QList<QLineF> edges;
    for (int y = 0; y <= veil.height(); ++y) {
        for (int x = 0; x <= veil.width(); ++x) {
            const bool here = isLit(x, y);
            if (here != isLit(x - 1, y)) edges << QLineF(x, y, x, y + 1);
            if (here != isLit(x, y - 1)) edges << QLineF(x, y, x + 1, y);
        }
        if (edges.size() > mostEdges) return {};
    }
    return edges;
}

}  // namespace

ViewAxes ViewAxes::of(const Dims& dims, const Graph& graph, const Inference& inference, Source value) {
    const bool isKernel = inference.checked(value.slot).is(Role::Constant) &&
                          std::ranges::any_of(graph.consumers(value.slot), [&](Slot reader) {
                              return inference.checked(reader).op == findOperator("conv") &&
                                     graph.sources(reader).front().slot != value.slot;
                          });
    const Fact* fact = inference.fact(value);
    return of(dims, isKernel ? AxisRoles::ofLayout(true, static_cast<int>(dims.size()))
                    : fact   ? fact->roles
                             : AxisRoles());
}

ViewAxes ViewAxes::of(const Dims& dims, const AxisRoles& roles) {
    const int rank = static_cast<int>(dims.size());
    const bool channelsFirst = roles.find(AxisRole::Channels) == 1;
    ViewAxes axes{.row = std::max(rank - 2, -1), .column = rank - 1};
    if (rank < 3) return axes;
    if (channelsFirst && rank == 4 && dims[2] * dims[3] == 1) {
        axes = {.row = 0, .column = 1};
    } else if (channelsFirst && rank == 4) {
        axes.channel = 1;
        axes.isPicture = dims[1] == 1 || dims[1] == 3;
    } else if (rank == 4 && roles.find(AxisRole::Channels) == 3) {
        const bool isPooled = dims[1] * dims[2] == 1;
        axes =
            isPooled
                ? ViewAxes{.row = 0, .column = 3}
                : ViewAxes{
                      .row = 1, .column = 2, .channel = 3, .isPicture = dims[3] == 1 || dims[3] == 3 || dims[3] == 4};
    } else if (const auto picture = pictureAxesOf(toShape(dims))) {
        axes = {.row = picture->row,
                .column = picture->column,
                .channel = picture->channel.value_or(-1),
                .isPicture = true};
    } else if (dims[rank - 1] == dims[rank - 2] && dims[rank - 2] != dims[rank - 3]) {
        axes.channel = rank - 3;
    } else {
        axes = {.row = rank - 3, .column = rank - 2, .channel = rank - 1};
    }
    if (axes.row != 0 && axes.channel != 0 && dims[0] <= mostBatchTiles) axes.batch = 0;
    return axes;
}

TileLayout::TileLayout(Dims dims, const ViewAxes& axes, Mode mode)
    : dims_(std::move(dims)),
      strides_(rowMajorStrides(dims_)),
      axes_(axes),
      asPicture_(mode == Mode::Picture && axes_.isPicture),
      tileAxis_(mode == Mode::Picture ? axes_.batch : axes_.channel),
      tileCount_(sizeOf(tileAxis_)),
      gap_(sizeOf(axes_.row) * sizeOf(axes_.column) == 1 ? 0 : std::max<int64_t>(1, sizeOf(axes_.column) / 32)) {}

bool TileLayout::isArrangedLike(const TileLayout& other) const {
    return dims_ == other.dims_ && axes_ == other.axes_ && tileAxis_ == other.tileAxis_;
}

bool TileLayout::needsIndex(int axis) const {
    return axis != axes_.row && axis != axes_.column && axis != tileAxis_ && (axis != axes_.channel || !asPicture_);
}

void TileLayout::fitTo(double aspect) {
    const double tileAspect = static_cast<double>(sizeOf(axes_.column)) / static_cast<double>(sizeOf(axes_.row));
    const double ideal = std::sqrt(static_cast<double>(tileCount_) * tileAspect / aspect);
    const auto across = [&](double rows) {
        return static_cast<int64_t>(std::ceil(static_cast<double>(tileCount_) / std::max(rows, 1.0)));
    };
    const auto scaleWith = [&](int64_t count) {
        tilesAcross_ = count;
        return std::min(aspect / size().width(), 1 / size().height());
    };
    const int64_t wide = across(std::floor(ideal));
    const int64_t tall = across(std::ceil(ideal));
    const double wideScale = scaleWith(wide);
    if (wideScale > scaleWith(tall)) tilesAcross_ = wide;
}

QSizeF TileLayout::size() const {
    const int64_t tilesDown = (tileCount_ + tilesAcross_ - 1) / tilesAcross_;
    return {static_cast<double>(tilesAcross_ * (sizeOf(axes_.column) + gap_) - gap_),
            static_cast<double>(tilesDown * (sizeOf(axes_.row) + gap_) - gap_)};
}

std::optional<Dims> TileLayout::indexAt(QPointF cell) const {
    if (cell.x() < 0 || cell.y() < 0 || cell.x() >= size().width() || cell.y() >= size().height()) return {};
    const TileSample column = sampleAt(cell.x(), sizeOf(axes_.column), gap_);
    const TileSample row = sampleAt(cell.y(), sizeOf(axes_.row), gap_);
    const int64_t tile = row.tile * tilesAcross_ + column.tile;
    if (column.cell < 0 || row.cell < 0 || tile >= tileCount_) return {};
    Dims index = index_.value_or(Dims(dims_.size(), 0));
    if (asPicture_ && axes_.channel >= 0) index[axes_.channel] = 0;
    if (tileAxis_ >= 0) index[tileAxis_] = tile;
    if (axes_.row >= 0) index[axes_.row] = row.cell;
    if (axes_.column >= 0) index[axes_.column] = column.cell;
    return index;
}

std::vector<Dims> TileLayout::indicesAt(QPointF cell) const {
    const std::optional<Dims> first = indexAt(cell);
    if (!first) return {};
    std::vector<Dims> indices(valuesInCell(), *first);
    for (int channel = 1; channel < valuesInCell(); ++channel) indices[channel][axes_.channel] = channel;
    return indices;
}

QPointF TileLayout::cellOf(const Dims& index) const {
    const auto along = [&](int axis) { return axis < 0 ? 0 : index[axis]; };
    const int64_t x = along(tileAxis_) % tilesAcross_ * (sizeOf(axes_.column) + gap_) + along(axes_.column);
    const int64_t y = along(tileAxis_) / tilesAcross_ * (sizeOf(axes_.row) + gap_) + along(axes_.row);
    return {static_cast<double>(x), static_cast<double>(y)};
}

template <typename Visit>
void TileLayout::forEachLit(const std::vector<bool>& lit, Visit visit) const {
    const int rank = static_cast<int>(dims_.size());
    Dims index(rank, 0);
    for (const bool isLit : lit) {
        bool shown = isLit;
        for (int axis = 0; shown && index_ && axis < rank; ++axis)
            shown = index[axis] == chosenAlong(axis) || !needsIndex(axis);
        if (shown) visit(cellOf(index));
        for (int axis = rank - 1; axis >= 0 && ++index[axis] == dims_[axis]; --axis) index[axis] = 0;
    }
}

LitCells TileLayout::light(const std::vector<bool>& lit, QSize limit, const QRectF& part) const {
    if (std::ranges::find(lit, false) == lit.end()) return {};
    QImage veil(sampledSize(part.size(), limit), QImage::Format_MonoLSB);
    veil.setColorTable({veilColour, qRgba(0, 0, 0, 0)});
    veil.fill(0);
    forEachLit(lit, [&](QPointF cell) {
        const QPointF at = cell - part.topLeft() + QPointF(0.5, 0.5);
        if (!QRectF({}, part.size()).contains(at)) return;
        veil.setPixel(static_cast<int>(at.x() / part.width() * veil.width()),
                      static_cast<int>(at.y() / part.height() * veil.height()), 1);
    });
    return {veil, outlineOf(veil)};
}

QRectF TileLayout::boundsOf(const std::vector<bool>& lit) const {
    QRectF bounds;
    forEachLit(lit, [&](QPointF cell) { bounds |= QRectF(cell, QSizeF(1, 1)); });
    return bounds;
}

TileGrid::TileGrid(Tensor tensor, const Statistics& statistics, const ViewAxes& axes, Mode mode)
    : TileLayout(tensor.dims(), axes, mode),
      tensor_(std::move(tensor)),
      range_(displayRange(tensor_, statistics, asPicture_, sizeOf(axes_.channel))) {}

void TileGrid::stretchToFirstChannel() {
    Tensor first(DType::Float64, {tensor_.count() / sizeOf(axes_.channel)});
    double* next = first.elements<double>().data();
    const int64_t run = strideOf(axes_.channel);
    for (int64_t start = 0; start < tensor_.count(); start += run * sizeOf(axes_.channel))
        for (int64_t k = start; k < start + run; ++k) *next++ = tensor_.at(k).real();
    if (const ValueRange seen = withoutOutliers(statisticsOf(first)); seen.low < seen.high) range_ = seen;
}

QRgb TileGrid::colourAt(int64_t offset) const {
    std::array<double, 3> levels{};
    const bool inColour = asPicture_ && sizeOf(axes_.channel) >= 3;
    for (int channel = 0; channel < (inColour ? 3 : 1); ++channel) {
        const double value = tensor_.at(offset + channel * strideOf(axes_.channel)).real();
        if (!std::isfinite(value)) return notFiniteColour;
        levels[channel] = range_.high > range_.low ? (value - range_.low) / (range_.high - range_.low) : 0.5;
    }
    if (!asPicture_) return heatColour(levels[0]);
    const auto byte = [&](int channel) { return qRound(255 * std::clamp(levels[inColour ? channel : 0], 0.0, 1.0)); };
    return qRgb(byte(0), byte(1), byte(2));
}

QImage TileGrid::render(QSize limit, const QRectF& part) const {
    QImage image(sampledSize(part.size(), limit), QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    int64_t base = 0;
    for (int axis = 0; axis < tensor_.rank(); ++axis)
        if (needsIndex(axis)) base += chosenAlong(axis) * strides_[axis];
    std::vector<TileSample> columns(image.width());
    for (int x = 0; x < image.width(); ++x)
        columns[x] = sampleAt(part.left() + (x + 0.5) * part.width() / image.width(), sizeOf(axes_.column), gap_);
    for (int y = 0; y < image.height(); ++y) {
        const TileSample row =
            sampleAt(part.top() + (y + 0.5) * part.height() / image.height(), sizeOf(axes_.row), gap_);
        auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(y));
        for (int x = 0; row.cell >= 0 && x < image.width(); ++x) {
            const int64_t tile = row.tile * tilesAcross_ + columns[x].tile;
            if (columns[x].cell < 0 || tile >= tileCount_) continue;
            pixels[x] = colourAt(base + tile * strideOf(tileAxis_) + row.cell * strideOf(axes_.row) +
                                 columns[x].cell * strideOf(axes_.column));
        }
    }
    return image;
}

QRgb heatColour(double fraction) {
    static constexpr std::array<QRgb, 5> stops{0x241a52, 0x2c55a0, 0x1f9c96, 0x7ccf62, 0xfbf0a0};
    const double position = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
    const size_t below = std::min(static_cast<size_t>(position), stops.size() - 2);
    const auto mix = [&](int (*part)(QRgb)) {
        return qRound(std::lerp(part(stops[below]), part(stops[below + 1]), position - static_cast<double>(below)));
    };
    return qRgb(mix(qRed), mix(qGreen), mix(qBlue));
}

Thumbnail thumbnailOf(const Tensor& tensor, const Statistics& statistics, const ViewAxes& axes) {
    if (tensor.count() == 0) return {.text = "no elements"};
    if (tensor.count() <= 4) {
        QStringList numbers;
        for (int64_t k = 0; k < tensor.count(); ++k)
            numbers << (isFloat(tensor.dtype()) ? numberText(tensor.at(k).real(), 3)
                                                : toQString(toString(tensor.at(k), tensor.dtype())));
        return {.text = numbers.join("   ")};
    }
    return thumbnailOfSample(tensor, statistics, tensor.dims(), axes);
}

std::pair<Dims, Dims> thumbnailSampling(const Dims& dims, const ViewAxes& axes) {
    TileLayout layout(dims, axes, TileLayout::Mode::Picture);
    layout.fitTo(thumbnailAspect);
    const double excess = std::max(layout.size().width() / sharpestThumbnail.width(),
                                   layout.size().height() / sharpestThumbnail.height());
    Dims steps(dims.size(), 1);
    Dims sampled = dims;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
        if (axis == axes.row || axis == axes.column) steps[axis] = std::max<int64_t>(1, std::llround(excess / 2));
        sampled[axis] = layout.needsIndex(axis) ? 1 : (dims[axis] - 1) / steps[axis] + 1;
    }
    return {steps, sampled};
}

Thumbnail thumbnailOfSample(const Tensor& sample, const Statistics& statistics, const Dims& dims,
                            const ViewAxes& axes) {
    TileGrid grid(sample, statistics, axes, TileGrid::Mode::Picture);
    if (!axes.isPicture && axes.channel >= 0 && dims[axes.channel] > 1) grid.stretchToFirstChannel();
    grid.fitTo(thumbnailAspect);
    const QImage image = grid.render(sharpestThumbnail * 2);
    if (image.size().boundedTo(sharpestThumbnail) == image.size()) return {.image = image};
    const QSize size = image.size().scaled(sharpestThumbnail, Qt::KeepAspectRatio).expandedTo({1, 1});
    return {.image = image.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)};
}

LitCells litThumbnailOf(const Dims& dims, const ViewAxes& axes, const std::vector<bool>& lit) {
    TileLayout layout(dims, axes, TileLayout::Mode::Picture);
    layout.fitTo(thumbnailAspect);
    return layout.light(lit, sharpestThumbnail / 2, {{}, layout.size()});
}

Dims firstLitIndex(const Dims& dims, const std::vector<bool>& lit) {
    return indexOf(std::ranges::find(lit, true) - lit.begin(), dims);
}

}  // namespace sw::editor
