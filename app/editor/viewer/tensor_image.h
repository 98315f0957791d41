#pragma once

#include <QImage>

#include "app/pictures/node_painter.h"
#include "core/tensor/statistics.h"

namespace sw::editor {

/// How a tensor of any rank is seen as planes. An axis that it lacks is -1.
struct ViewAxes {
    /// Guesses where the channels are, unless they are known to be first.
    static ViewAxes of(const Dims& dims, bool channelsFirst);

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

/// Planes of a tensor in a grid. The tensor must have elements.
class TileGrid {
public:
    enum class Mode { Picture, Channels };

    TileGrid(Tensor tensor, const Statistics& statistics, const ViewAxes& axes, Mode mode);

    /// Whether one index along this axis has to be chosen.
    bool needsIndex(int axis) const;
    void setIndex(Dims index) { index_ = std::move(index); }
    /// Arranges the tiles to fill a frame of this width over height.
    void fitTo(double aspect);
    /// Spends the whole colour scale on the first channel of a heat map, which is all that a thumbnail shows.
    void stretchToFirstChannel();

    /// In cells, with the gaps between tiles.
    QSizeF size() const;
    const Tensor& tensor() const { return tensor_; }
    bool isHeatMap() const { return !asPicture_; }
    ValueRange range() const { return range_; }
    /// Samples the grid, so the cost depends on `limit` and not on the tensor.
    QImage render(QSize limit) const;
    /// The index of the element at a point given in cells, if there is one.
    std::optional<Dims> indexAt(QPointF cell) const;

private:
    int64_t sizeOf(int axis) const { return axis < 0 ? 1 : tensor_.dims()[axis]; }
    int64_t strideOf(int axis) const { return axis < 0 ? 0 : strides_[axis]; }
    QRgb colourAt(int64_t offset) const;

    Tensor tensor_;
    Dims strides_;
    ViewAxes axes_;
    bool asPicture_;
    int tileAxis_;
    int64_t tileCount_;
    int64_t tilesAcross_ = 1;
    int64_t gap_;
    ValueRange range_;
    Dims index_;
};

/// From dark blue at 0 through green to yellow at 1, growing lighter all the way.
QRgb heatColour(double fraction);

Thumbnail thumbnailOf(const Tensor& tensor, const Statistics& statistics, const ViewAxes& axes);

}  // namespace sw::editor
