#include "app/editor/widgets/widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QGridLayout>
#include <QHelpEvent>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QStyle>
#include <QToolTip>

#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

class ShortLine : public QLabel {
protected:
    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip || shown() == text()) return QLabel::event(event);
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainTip(text()), this);
        return true;
    }

    void paintEvent(QPaintEvent*) override {
        QPainter(this).drawText(rect(), static_cast<int>(Qt::AlignVCenter) | Qt::TextSingleLine, shown());
    }

private:
    QString shown() const { return fontMetrics().elidedText(text(), Qt::ElideMiddle, width()); }
};

}  // namespace

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    return label;
}

QLabel* makeParagraph(const QString& text, const char* role) {
    QLabel* label = makeLabel(text, role);
    label->setWordWrap(true);
    // One long word must not widen the panel.
    label->setMinimumWidth(1);
    return label;
}

QLabel* makeShortLine(const QString& text, const char* role) {
    auto* label = new ShortLine;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    return label;
}

QPushButton* makeButton(const QString& text, const char* role) {
    auto* button = new QPushButton(text);
    button->setProperty("role", role);
    button->setCursor(Qt::PointingHandCursor);
    // Enter presses it, and a click leaves the focus where it was.
    button->setAutoDefault(true);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QVBoxLayout* makePanelLayout(QWidget* panel) {
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins(10, 8, 10, 8);
    column->setSpacing(6);
    return column;
}

QFrame* makeSearchPopup(QWidget& parent, QLabel* title, QWidget* list) {
    auto* popup = new QFrame(&parent, Qt::Popup);
    popup->setObjectName("search");
    popup->setAttribute(Qt::WA_DeleteOnClose);
    popup->setFixedSize(260, 400);
    QVBoxLayout* column = makePanelLayout(popup);
    column->addWidget(title);
    column->addWidget(list);
    return popup;
}

QGridLayout* makeFormGrid(QWidget* form) {
    auto* grid = new QGridLayout(form);
    grid->setContentsMargins({});
    grid->setSpacing(4);
    grid->setColumnStretch(1, 1);
    return grid;
}

QLabel* makeRowLabel(const QString& name) {
    QLabel* label = makeLabel(name, "muted");
    label->setFixedHeight(formRowHeight);
    label->setMinimumWidth(std::clamp(label->sizeHint().width() + 4, 96, 128));
    label->setMaximumWidth(128);
    return label;
}

QScrollArea* makeScroller(QWidget* content) {
    auto* scroller = new QScrollArea;
    scroller->setWidget(content);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    return scroller;
}

void setRole(QWidget& widget, const char* role) {
    if (widget.property("role") == role) return;
    widget.setProperty("role", role);
    widget.style()->unpolish(&widget);
    widget.style()->polish(&widget);
}

const Theme& themeOf(const QWidget& widget) {
    return QApplication::palette(&widget).color(QPalette::Window).lightness() < 128 ? Theme::dark() : Theme::light();
}

}  // namespace sw::editor
