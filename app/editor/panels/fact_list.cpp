#include "app/editor/panels/fact_list.h"

#include <QClipboard>
#include <QContextMenuEvent>
#include <QGuiApplication>
#include <QMenu>
#include <QPainter>

#include "app/editor/widgets/widgets.h"

namespace sw::editor {
namespace {

constexpr int factTextFlags = Qt::TextWrapAnywhere;

QFont factFont(QFont font, bool isHeading) {
    font.setPixelSize(isHeading ? 13 : 12);
    font.setWeight(isHeading ? QFont::DemiBold : QFont::Normal);
    return font;
}

}  // namespace

FactList::FactList(const char* name) {
    setObjectName(name);
    QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
}

void FactList::setLines(FactLines lines) {
    setHidden(lines.empty());
    if (lines == lines_) return;
    lines_ = std::move(lines);
    QStringList spoken;
    for (const auto& [label, text] : lines_) spoken << label + ' ' + text;
    setAccessibleDescription(spoken.join('\n'));
    updateGeometry();
    update();
}

std::vector<FactList::Placed> FactList::arrange(int width) const {
    constexpr int gap = 10;
    const QFontMetrics metrics(factFont(font(), false));
    const int line = metrics.height() + 3;
    std::vector<Placed> placed;
    int top = 0;
    for (const auto& [label, text] : lines_) {
        const int textWidth = metrics.horizontalAdvance(text) + 2;
        if (text.isEmpty()) {
            top += placed.empty() ? 2 : gap;
            placed.push_back({{0, top, width, line + 3}, {0, top, 0, line + 3}});
        } else if (!text.contains('\n') && metrics.horizontalAdvance(label) + gap + textWidth <= width) {
            placed.push_back({{0, top, width - textWidth, line}, {width - textWidth, top, textWidth, line}});
        } else {
            const int height = metrics.boundingRect(0, 0, width - gap, 0, factTextFlags, text).height();
            placed.push_back({{0, top, width, line}, {gap, top + line - 2, width - gap, height + 4}});
        }
        top = placed.back().text.y() + placed.back().text.height();
    }
    return placed;
}

int FactList::heightForWidth(int width) const {
    return lines_.empty() ? 0 : arrange(width).back().text.bottom() + 1;
}

void FactList::paintEvent(QPaintEvent*) {
    const Theme& theme = themeOf(*this);
    QPainter painter(this);
    for (size_t k = 0; const Placed& place : arrange(width())) {
        const auto& [label, text] = lines_[k++];
        painter.setFont(factFont(font(), text.isEmpty()));
        painter.setPen(text.isEmpty() ? theme.text : theme.mutedText);
        painter.drawText(place.label, Qt::TextSingleLine,
                         painter.fontMetrics().elidedText(label, Qt::ElideMiddle, place.label.width()));
        painter.setPen(theme.text);
        painter.drawText(place.text, factTextFlags, text);
    }
}

void FactList::contextMenuEvent(QContextMenuEvent* event) {
    for (size_t k = 0; const Placed& place : arrange(width())) {
        const FactLine line = lines_[k++];
        if (!place.label.united(place.text).contains(event->pos())) continue;
        QMenu menu;
        menu.addAction("Copy the Name", [&] { QGuiApplication::clipboard()->setText(line.label); });
        if (!line.text.isEmpty())
            menu.addAction("Copy the Value", [&] { QGuiApplication::clipboard()->setText(line.text); });
        menu.exec(event->globalPos());
        return;
    }
}

}  // namespace sw::editor
