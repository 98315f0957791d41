#pragma once

#include <QWidget>

#include "app/editor/viewer/tensor_image.h"

namespace sw::editor {

/// Shows a grid of planes. Zooming in ends at the numbers in the cells.
class PictureView : public QWidget {
    Q_OBJECT

public:
    /// By flat index; null if nothing is being explained.
    using Lit = std::shared_ptr<const std::vector<bool>>;

    PictureView();

    /// The zoom stays while the shape and the kind of grid do.
    void setGrid(std::optional<TileGrid> grid, Lit lit = {});

    /// Keeps the lit cells in view and large, until the user zooms or pans.
    void followLitCells();
    /// Where the planes are drawn, which reaches past the widget when zoomed in.
    QRectF pictureRect() const;
    QRectF rectOf(const Dims& index) const;
    bool showsNumbers() const;
    /// As if the cell under the keyboard's cursor had been clicked.
    void chooseCursor();

Q_SIGNALS:
    /// The index of the element under the pointer or the cursor, if there is one.
    void pointed(const std::optional<sw::Dims>& index);
    void chosen(const sw::Dims& index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QRectF room() const;
    QSizeF cellSize() const;
    QPointF toCells(QPointF point) const;
    QRectF toScreen(const QRectF& cells) const;
    QRectF visibleCells() const;
    void refit();
    /// `centre` is in cells. Both are kept within bounds.
    void setView(double zoom, QPointF centre);
    void zoomAt(double factor, QPointF point);
    void moveCursor(QPointF step);
    void paintNumbers(QPainter& painter, const QRectF& cells) const;

    std::optional<TileGrid> grid_;
    Lit lit_;
    /// Of the visible cells, made when first painted.
    QImage image_;
    LitCells litImage_;
    /// 1 fits the whole.
    double zoom_ = 1;
    QPointF centre_;
    QPointF cursor_;
    std::optional<QPointF> pressedAt_;
    bool panned_ = false;
    bool cursorShown_ = false;
    bool followsLit_ = false;
};

}  // namespace sw::editor
