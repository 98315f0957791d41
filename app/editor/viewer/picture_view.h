#pragma once

#include <QWidget>

#include "app/editor/viewer/tensor_image.h"

namespace sw::editor {

/// Shows a grid of planes as large as fits, with a colour bar beside a heat map.
class PictureView : public QWidget {
    Q_OBJECT

public:
    PictureView();

    void setGrid(std::optional<TileGrid> grid);
    /// Where the planes are drawn.
    QRectF pictureRect() const;

Q_SIGNALS:
    /// The index of the element under the pointer, if there is one.
    void pointed(const std::optional<sw::Dims>& index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QRectF room() const;
    void refit();
    void paintNumbers(QPainter& painter, const QRectF& picture) const;
    void paintColourBar(QPainter& painter, const QRectF& picture) const;

    std::optional<TileGrid> grid_;
    QImage image_;
};

}  // namespace sw::editor
