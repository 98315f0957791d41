#include "app/editor/viewer/picture_view.h"

#include <QMouseEvent>
#include <QPainter>

#include "app/editor/viewer/number_table.h"

namespace sw::editor {
namespace {

constexpr double colourBarRoom = 84;

}  // namespace

PictureView::PictureView() {
    setMouseTracking(true);
    setMinimumSize(140, 60);
}

void PictureView::setGrid(std::optional<TileGrid> grid) {
    grid_ = std::move(grid);
    refit();
}

QRectF PictureView::room() const {
    return QRectF(rect()).adjusted(0, 0, grid_->isHeatMap() ? -colourBarRoom : 0, 0);
}

QRectF PictureView::pictureRect() const {
    if (!grid_) return {};
    QRectF target({}, grid_->size().scaled(room().size(), Qt::KeepAspectRatio).expandedTo({16, 16}));
    target.moveCenter(room().center());
    return target;
}

void PictureView::refit() {
    if (grid_) grid_->fitTo(std::max(room().width(), 1.0) / std::max(room().height(), 1.0));
    image_ = {};
    update();
}

void PictureView::paintEvent(QPaintEvent*) {
    if (!grid_) return;
    const QRectF target = pictureRect();
    if (image_.isNull()) image_ = grid_->render((target.size() * std::max(2.0, devicePixelRatioF())).toSize());
    QPainter painter(this);
    painter.setRenderHint(QPainter::SmoothPixmapTransform, image_.width() * 2 > target.width());
    painter.drawImage(target, image_);
    if (!grid_->isHeatMap()) return;
    paintColourBar(painter, target);
    paintNumbers(painter, target);
}

void PictureView::paintNumbers(QPainter& painter, const QRectF& picture) const {
    const QSizeF cell(picture.width() / grid_->size().width(), picture.height() / grid_->size().height());
    const bool isShort = !isFloat(grid_->tensor().dtype()) && grid_->range().low > -100 && grid_->range().high < 1000;
    if (cell.width() < (isShort ? 21 : 44) || cell.height() < 14 || image_.size() != grid_->size().toSize()) return;
    painter.setFont(drawingFont(11));
    for (int y = 0; y < image_.height(); ++y) {
        for (int x = 0; x < image_.width(); ++x) {
            const std::optional<Dims> index = grid_->indexAt(QPointF(x, y));
            if (!index) continue;
            painter.setPen(qGray(image_.pixel(x, y)) < 140 ? Qt::white : Qt::black);
            painter.drawText(QRectF(picture.topLeft() + QPointF(x * cell.width(), y * cell.height()), cell),
                             Qt::AlignCenter, QString::number(elementAt(grid_->tensor(), *index).real(), 'g', 3));
        }
    }
}

void PictureView::paintColourBar(QPainter& painter, const QRectF& picture) const {
    const QRectF bar(picture.right() + 10, 0, 8, height());
    QLinearGradient gradient(bar.bottomLeft(), bar.topLeft());
    for (int step = 0; step <= 16; ++step) gradient.setColorAt(step / 16.0, heatColour(step / 16.0));
    painter.fillRect(bar, gradient);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    const QRectF labels(bar.right() + 5, 0, colourBarRoom, height());
    painter.drawText(labels, Qt::AlignTop, QString::number(grid_->range().high, 'g', 4));
    painter.drawText(labels, Qt::AlignBottom, QString::number(grid_->range().low, 'g', 4));
}

void PictureView::resizeEvent(QResizeEvent*) {
    refit();
}

void PictureView::mouseMoveEvent(QMouseEvent* event) {
    if (!grid_) return;
    const QRectF target = pictureRect();
    const QPointF offset = event->position() - target.topLeft();
    Q_EMIT pointed(grid_->indexAt(
        {offset.x() / target.width() * grid_->size().width(), offset.y() / target.height() * grid_->size().height()}));
}

void PictureView::leaveEvent(QEvent*) {
    Q_EMIT pointed({});
}

}  // namespace sw::editor
