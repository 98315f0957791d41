#pragma once

#include <QImage>

#include "app/pictures/node_painter.h"
#include "core/tensor/statistics.h"

#include "core/infer/inference.h"

namespace sw::editor {

/// How a tensor of any rank is seen as planes. An axis that it lacks is -1.
struct ViewAxes {
    /// Guesses from the sizes only where the roles do not say which axis the channels are.
    static ViewAxes of(const Dims& dims, const AxisRoles& roles);
    /// Of a node's value. A convolution's wired weights have their channels first.
    static ViewAxes of(const Dims& dims, const Graph& graph, const Inference& inference, Source value);

    int row = -1;
    int column = -1;
    int channel = -1;
    /// The first of the remaining axes, if it has few enough items to show side by side.
    int batch = -1;
    /// The channels are grey, RGB or RGBA.
    bool isPicture = false;

    bool operator==(const ViewAxes&) const = default;
};

/// The values that map to the two ends of the colour scale.
struct ValueRange {
    double low = 0;
    double high = 1;
};

/// Where the elements of a shape stand when its planes are put in a grid. The shape must have elements.
class TileLayout {
public:
    enum class Mode { Picture, Channels };

    TileLayout(Dims dims, const ViewAxes& axes, Mode mode);

    /// Whether one index along this axis has to be chosen.
    bool needsIndex(int axis) const;
    void setIndex(Dims index) { index_ = std::move(index); }
    /// Arranges the tiles to fill a frame of this width over height.
    void fitTo(double aspect);
    bool isArrangedLike(const TileLayout& other) const;

    /// In cells, with the gaps between tiles.
    QSizeF size() const;
    bool isHeatMap() const { return !asPicture_; }
    /// A pixel holds all its channels.
    int valuesInCell() const { return asPicture_ ? static_cast<int>(sizeOf(axes_.channel)) : 1; }
    /// The index of the first element at a point given in cells, if there is one.
    std::optional<Dims> indexAt(QPointF cell) const;
    std::vector<Dims> indicesAt(QPointF cell) const;
    /// The top left corner of an element's cell.
    QPointF cellOf(const Dims& index) const;

    /// `lit` goes by flat index. Without an index set, a cell is lit if it is in any plane. `part` is in whole cells.
    LitCells light(const std::vector<bool>& lit, QSize limit, const QRectF& part) const;
    /// In cells.
    QRectF boundsOf(const std::vector<bool>& lit) const;

private:
    friend class TileGrid;

    int64_t sizeOf(int axis) const { return axis < 0 ? 1 : dims_[axis]; }
    int64_t strideOf(int axis) const { return axis < 0 ? 0 : strides_[axis]; }
    int64_t chosenAlong(int axis) const { return index_ ? (*index_)[axis] : 0; }
    template <typename Visit>
    void forEachLit(const std::vector<bool>& lit, Visit visit) const;

    Dims dims_;
    Dims strides_;
    ViewAxes axes_;
    bool asPicture_;
    int tileAxis_;
    int64_t tileCount_;
    int64_t tilesAcross_ = 1;
    int64_t gap_;
    std::optional<Dims> index_;
};

/// Planes of a tensor in a grid, in colour.
class TileGrid : public TileLayout {
public:
    TileGrid(Tensor tensor, const Statistics& statistics, const ViewAxes& axes, Mode mode);

    const Tensor& tensor() const { return tensor_; }
    /// Values beyond it take the colours of its ends.
    ValueRange range() const { return range_; }
    void setRange(ValueRange range) { range_ = range; }
    /// Spends the whole colour scale on the first channel of a heat map, which is all that a thumbnail shows.
    void stretchToFirstChannel();
    /// Samples the grid, so the cost depends on `limit` and not on the tensor. `part` is in whole cells.
    QImage render(QSize limit, const QRectF& part) const;
    QImage render(QSize limit) const { return render(limit, {{}, size()}); }

private:
    QRgb colourAt(int64_t offset) const;

    Tensor tensor_;
    ValueRange range_;
};

/// From dark blue at 0 through green to yellow at 1, growing lighter all the way.
QRgb heatColour(double fraction);

Thumbnail thumbnailOf(const Tensor& tensor, const Statistics& statistics, const ViewAxes& axes);
/// The step along each axis, and the dims, of a sample that holds all that a thumbnail shows.
std::pair<Dims, Dims> thumbnailSampling(const Dims& dims, const ViewAxes& axes);
/// `statistics` and `dims` are those of the whole.
Thumbnail thumbnailOfSample(const Tensor& sample, const Statistics& statistics, const Dims& dims, const ViewAxes& axes);
/// To be drawn over that thumbnail.
LitCells litThumbnailOf(const Dims& dims, const ViewAxes& axes, const std::vector<bool>& lit);
/// Some cell must be lit.
Dims firstLitIndex(const Dims& dims, const std::vector<bool>& lit);

}  // namespace sw::editor
