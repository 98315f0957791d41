#include "app/editor/viewer/picture_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "app/editor/viewer/number_table.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

constexpr double largestCell = 72;

}  // namespace

PictureView::PictureView() {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Cells");
    setCursor(Qt::CrossCursor);
    setMinimumSize(90, 40);
}

void PictureView::setGrid(std::optional<TileGrid> grid, Lit lit) {
    if (!grid || !grid_ || !grid->isArrangedLike(*grid_)) {
        zoom_ = 1;
        cursor_ = {};
    }
    grid_ = std::move(grid);
    lit_ = std::move(lit);
    refit();
}

void PictureView::followLitCells() {
    followsLit_ = true;
    refit();
}

QRectF PictureView::room() const {
    return {0, 0, std::max(width() * 1.0, 16.0), std::max(height() * 1.0, 16.0)};
}

QSizeF PictureView::cellSize() const {
    const QSizeF cells = grid_->size();
    // A single row or column would be a hairline.
    const QSizeF whole = (cells.scaled(room().size(), Qt::KeepAspectRatio) * zoom_).expandedTo({16, 16});
    return {whole.width() / cells.width(), whole.height() / cells.height()};
}

QPointF PictureView::toCells(QPointF point) const {
    const QPointF offset = point - room().center();
    return centre_ + QPointF(offset.x() / cellSize().width(), offset.y() / cellSize().height());
}

QRectF PictureView::toScreen(const QRectF& cells) const {
    const QSizeF cell = cellSize();
    return QTransform::fromScale(cell.width(), cell.height())
        .mapRect(cells.translated(-centre_))
        .translated(room().center());
}

QRectF PictureView::pictureRect() const {
    return grid_ ? toScreen({{}, grid_->size()}) : QRectF();
}

QRectF PictureView::rectOf(const Dims& index) const {
    return toScreen({grid_->cellOf(index), QSizeF(1, 1)});
}

QRectF PictureView::visibleCells() const {
    const QPointF first = toCells(room().topLeft());
    const QPointF last = toCells(room().bottomRight());
    return QRectF(QPointF(std::floor(first.x()), std::floor(first.y())),
                  QPointF(std::ceil(last.x()), std::ceil(last.y())))
        .intersected({{}, grid_->size()});
}

void PictureView::refit() {
    update();
    if (!grid_) return;
    grid_->fitTo(room().width() / room().height());
    const QRectF lit = followsLit_ && lit_ ? grid_->boundsOf(*lit_) : QRectF();
    if (lit.isEmpty()) {
        setView(zoom_, centre_);
        return;
    }
    const QSizeF shown = lit.size() + QSizeF(0.6, 0.6);
    const double cell = std::min({room().width() / shown.width(), room().height() / shown.height(), 48.0});
    cursor_ = lit.topLeft();
    setView(cell / std::min(room().width() / grid_->size().width(), room().height() / grid_->size().height()),
            lit.center());
}

void PictureView::setView(double zoom, QPointF centre) {
    const QSizeF cells = grid_->size();
    const double fittedCell = std::min(room().width() / cells.width(), room().height() / cells.height());
    zoom_ = std::clamp(zoom, 1.0, std::max(largestCell / fittedCell, 1.0));
    const auto within = [](double wanted, double length, double shown) {
        return shown >= length ? length / 2 : std::clamp(wanted, shown / 2, length - shown / 2);
    };
    centre_ = {within(centre.x(), cells.width(), room().width() / cellSize().width()),
               within(centre.y(), cells.height(), room().height() / cellSize().height())};
    image_ = {};
    update();
}

void PictureView::zoomAt(double factor, QPointF point) {
    followsLit_ = false;
    const QPointF anchor = toCells(point);
    setView(zoom_ * factor, centre_);
    setView(zoom_, centre_ + anchor - toCells(point));
}

bool PictureView::showsNumbers() const {
    const bool isShort = !isFloat(grid_->tensor().dtype()) && grid_->range().low > -100 && grid_->range().high < 1000;
    return cellSize().width() >= (isShort ? 21 : 31) && cellSize().height() >= 14.0 * grid_->valuesInCell();
}

void PictureView::paintEvent(QPaintEvent*) {
    if (!grid_) return;
    const QRectF cells = visibleCells();
    const QRectF target = toScreen(cells);
    if (image_.isNull()) {
        image_ = grid_->render((target.size() * std::max(2.0, devicePixelRatioF())).toSize(), cells);
        litImage_ = lit_ ? grid_->light(*lit_, target.size().toSize(), cells) : LitCells();
        image_ = veiled(std::move(image_), litImage_);
    }
    QPainter painter(this);

    painter.setClipRect(room());
    painter.setRenderHint(QPainter::SmoothPixmapTransform, image_.width() * 2 > target.width());
    painter.drawImage(target, image_);
    if (showsNumbers() && image_.size() == cells.size().toSize()) paintNumbers(painter, cells);
    if (lit_) paintLitOutline(painter, target, litImage_);
    if (!hasFocus() || !cursorShown_) return;
    const QRectF cursor = toScreen({cursor_, QSizeF(1, 1)}).adjusted(-2, -2, 2, 2);
    for (const QPen& pen : {QPen(Qt::black, 2), QPen(Qt::white, 2, Qt::DotLine)}) {
        painter.setPen(pen);
        painter.drawRect(cursor);
    }
}

void PictureView::paintNumbers(QPainter& painter, const QRectF& cells) const {
    const Tensor& tensor = grid_->tensor();
    const bool narrow = cellSize().width() < 52;
    painter.setFont(drawingFont(narrow && isFloat(tensor.dtype()) ? 9 : 11));
    for (int y = 0; y < image_.height(); ++y) {
        for (int x = 0; x < image_.width(); ++x) {
            const QPointF cell = cells.topLeft() + QPointF(x, y);
            QStringList lines;
            for (const Dims& index : grid_->indicesAt(cell)) {
                const double value = elementAt(tensor, index).real();
                lines << numberText(value, narrow && std::abs(value) < 1 ? 2 : 3);
            }
            const QRectF place = toScreen({cell, QSizeF(1, 1)});
            // Half a number would read as another number.
            const QRectF ink = painter.boundingRect(place, Qt::AlignCenter, lines.join('\n'));
            if (!room().contains(ink & place) || ink.width() > place.width() + 4) continue;
            painter.setPen(qGray(image_.pixel(x, y)) < 140 ? Qt::white : Qt::black);
            painter.drawText(place, Qt::AlignCenter, lines.join('\n'));
        }
    }
}

void PictureView::resizeEvent(QResizeEvent*) {
    refit();
}

void PictureView::mousePressEvent(QMouseEvent* event) {
    pressedAt_ = event->position();
    panned_ = false;
}

void PictureView::mouseMoveEvent(QMouseEvent* event) {
    if (!grid_) return;
    const QPointF point = event->position();
    if (pressedAt_ && (panned_ || (point - *pressedAt_).manhattanLength() > 4)) {
        panned_ = true;
        followsLit_ = false;
        setView(zoom_, centre_ + toCells(*pressedAt_) - toCells(point));
        pressedAt_ = point;
    }
    Q_EMIT pointed(room().contains(point) ? grid_->indexAt(toCells(point)) : std::nullopt);
}

void PictureView::mouseReleaseEvent(QMouseEvent* event) {
    pressedAt_.reset();
    if (!grid_ || panned_ || event->button() != Qt::LeftButton || !room().contains(event->position())) return;
    const std::optional<Dims> index = grid_->indexAt(toCells(event->position()));
    if (!index) return;
    cursor_ = grid_->cellOf(*index);
    cursorShown_ = false;
    Q_EMIT chosen(*index);
}

void PictureView::wheelEvent(QWheelEvent* event) {
    if (grid_) zoomAt(std::pow(1.4, event->angleDelta().y() / 120.0), event->position());
}

void PictureView::moveCursor(QPointF step) {
    // Over the gaps between tiles.
    for (QPointF next = cursor_ + step; QRectF({}, grid_->size()).contains(next + QPointF(0.5, 0.5)); next += step) {
        if (!grid_->indexAt(next)) continue;
        cursor_ = next;
        break;
    }
    cursorShown_ = true;
    if (!room().contains(toScreen({cursor_, QSizeF(1, 1)}))) setView(zoom_, cursor_ + QPointF(0.5, 0.5));
    update();
    Q_EMIT pointed(grid_->indexAt(cursor_));
}

void PictureView::chooseCursor() {
    cursorShown_ = true;
    update();
    if (const std::optional<Dims> index = grid_ ? grid_->indexAt(cursor_) : std::nullopt) Q_EMIT chosen(*index);
}

void PictureView::keyPressEvent(QKeyEvent* event) {
    const auto zoomAtCursor = [&](double factor) { zoomAt(factor, toScreen({cursor_, QSizeF(1, 1)}).center()); };
    switch (grid_ ? event->key() : 0) {
        case Qt::Key_Left: moveCursor({-1, 0}); break;
        case Qt::Key_Right: moveCursor({1, 0}); break;
        case Qt::Key_Up: moveCursor({0, -1}); break;
        case Qt::Key_Down: moveCursor({0, 1}); break;
        case Qt::Key_Plus:
        case Qt::Key_Equal: zoomAtCursor(2); break;
        case Qt::Key_Minus: zoomAtCursor(0.5); break;
        case Qt::Key_0: zoomAtCursor(0); break;
        case Qt::Key_Return:
        case Qt::Key_Enter: chooseCursor(); break;
        default: QWidget::keyPressEvent(event);
    }
}

void PictureView::leaveEvent(QEvent*) {
    Q_EMIT pointed({});
}

}  // namespace sw::editor
