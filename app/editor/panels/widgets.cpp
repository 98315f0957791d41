#include "app/editor/panels/widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>
#include <QStyle>

namespace sw::editor {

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

QVBoxLayout* makePanelLayout(QWidget* panel) {
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins(10, 8, 10, 8);
    column->setSpacing(6);
    return column;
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
