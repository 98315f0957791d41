#include "app/editor/canvas/minimap.h"

#include <QMouseEvent>
#include <QPainter>

namespace sw::editor {

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), canvas_(canvas) {
    setObjectName("minimap");
    setAccessibleName("Minimap");
    setAttribute(Qt::WA_NoMousePropagation);
    setCursor(Qt::PointingHandCursor);
    resize(168, 56);
    lower();
    pause_.setSingleShot(true);
    pause_.setInterval(150);
    connect(&pause_, &QTimer::timeout, this, &Minimap::measure);
    connect(&canvas.document(), &Document::changed, &pause_, qOverload<>(&QTimer::start));
    for (const auto signal : {&Document::replaced, &Document::navigated})
        connect(&canvas.document(), signal, this, &Minimap::measure);
    connect(&canvas, &Canvas::viewChanged, this, &Minimap::follow);
    measure();
}

void Minimap::setWanted(bool wanted) {
    wanted_ = wanted;
    follow();
}

void Minimap::measure() {
    constexpr double margins = 14;
    constexpr double greatestScale = 0.08;
    bounds_ = {};
    for (const Slot slot : canvas_.document().shown().boxes()) bounds_ |= canvas_.scene().roughBox(slot);
    const QPointF middle = QRectF(rect()).center();
    fromScene_ = QTransform::fromTranslate(middle.x(), middle.y())
                     .scale(std::min((width() - margins) / std::max(bounds_.width(), 1.0), greatestScale),
                            std::min((height() - margins) / std::max(bounds_.height(), 1.0), greatestScale))
                     .translate(-bounds_.center().x(), -bounds_.center().y());
    picture_ = {};
    follow();
    update();
}

void Minimap::follow() {
    move(canvas_.width() - width() - 10, canvas_.height() - height() - 10);
    setVisible(wanted_ && !bounds_.isNull() && !canvas_.camera().view(canvas_.size()).contains(bounds_));
}

void Minimap::drawPicture() {
    const Theme& theme = canvas_.theme();
    const Document& document = canvas_.document();
    pictureTheme_ = &theme;
    picture_ = QImage(size() * devicePixelRatioF(), QImage::Format_ARGB32_Premultiplied);
    picture_.setDevicePixelRatio(devicePixelRatioF());
    picture_.fill(Qt::transparent);
    QPainter painter(&picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.border);
    painter.setBrush(theme.panel);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    painter.setRenderHint(QPainter::Antialiasing, false);
    std::vector<QPointF> faults;
    for (const Slot slot : document.shown().boxes()) {
        QRectF box = fromScene_.mapRect(canvas_.scene().roughBox(slot));
        box.setSize(box.size().expandedTo({1, 2}));
        // A node's figure may be out of date, and is costly to make for each.
        const NodeFigure* group = document.graph().node(slot) ? nullptr : &canvas_.scene().figure(slot);
        const Operator* op = group ? nullptr : document.inference().checked(slot).op;
        const std::optional<Family> family = group ? group->family : op ? std::optional(op->family) : std::nullopt;
        painter.fillRect(box, family ? blend(theme.panel, theme.colourOf(*family), 0.6F) : theme.wire);
        if (group ? group->state == NodeFigure::State::Error : hasErrors(document.inference().problems(slot)))
            faults.push_back(box.center());
    }
    painter.setRenderHint(QPainter::Antialiasing);
    faults.resize(std::min<size_t>(faults.size(), 100));
    for (const QPointF fault : faults) paintAlert(painter, theme, {fault - QPointF(5, 5), QSizeF(10, 10)}, true);
}

void Minimap::paintEvent(QPaintEvent*) {
    if (picture_.isNull() || pictureTheme_ != &canvas_.theme() || picture_.devicePixelRatio() != devicePixelRatioF())
        drawPicture();
    QPainter painter(this);
    painter.drawImage(0, 0, picture_);
    // Wherever the view is, some of its outline stays on the map.
    const QRectF view = fromScene_.mapRect(canvas_.camera().view(canvas_.size()));
    const auto inside = [this](QPointF point) {
        return QPointF(std::clamp(point.x(), 4.0, width() - 5.0), std::clamp(point.y(), 4.0, height() - 5.0));
    };
    QColor wash = canvas_.theme().accent;
    painter.setPen(wash);
    wash.setAlpha(40);
    painter.setBrush(wash);
    painter.drawRect(QRectF(inside(view.topLeft()), inside(view.bottomRight())).adjusted(-1, -1, 1, 1));
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (!event->buttons().testFlag(Qt::LeftButton)) return;
    const QPointF point = {(event->position().x() - fromScene_.dx()) / fromScene_.m11(),
                           (event->position().y() - fromScene_.dy()) / fromScene_.m22()};
    const QPointF centre(std::clamp(point.x(), bounds_.left(), bounds_.right()),
                         std::clamp(point.y(), bounds_.top(), bounds_.bottom()));
    canvas_.setCamera(canvas_.camera().centredOn(centre, canvas_.size()));
}

}  // namespace sw::editor
