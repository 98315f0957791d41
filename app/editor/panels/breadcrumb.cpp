#include "app/editor/panels/breadcrumb.h"

#include <QFileInfo>
#include <QMouseEvent>
#include <QPainter>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

constexpr int crumbGap = 18;

}  // namespace

Breadcrumb::Breadcrumb(Document& document) : document_(document) {
    setObjectName("breadcrumb");
    setMouseTracking(true);
    for (const auto signal : {&Document::replaced, &Document::navigated, &Document::fileChanged})
        connect(&document, signal, this, &Breadcrumb::refresh);
    refresh();
}

void Breadcrumb::addGroups(const UsePath& uses, const Outline& outline, GroupId group) {
    if (group <= wholeGraph) return;
    addGroups(uses, outline, outline[group].parent);
    steps_.push_back({toQString(outline[group].name).simplified(), {uses, outline[group].path}});
}

void Breadcrumb::refresh() {
    const Level& main = document_.mainLevel();
    // Model hubs name the folder, and call every file the same.
    const QString stem = QFileInfo(document_.title()).completeBaseName();
    steps_ = {{stem == "model" ? toQString(document_.folder().filename().string()) : stem, {}}};
    UsePath uses;
    for (const UseStep& step : document_.location().uses) {
        std::string name = step.node;
        if (const auto place = placeAt(main.graph, main.inference, uses, step.node); place && place->slot != noSlot) {
            if (uses.empty()) {
                addGroups(uses, main.outline, main.outline.groupOf(place->slot));
                name = main.outline.nameOf(main.graph, place->slot);
            }
            if (const std::string use = nameOfUse(nodeAt(main.graph, main.inference, *place)->checked(), step.use);
                !use.empty())
                name += " · " + use;
        }
        uses.push_back(step);
        steps_.push_back({toQString(name).simplified(), {uses, {}}});
    }
    addGroups(uses, document_.outline(), document_.shown().view().group);
    remark_ = document_.block() ? "Edits change every use of " + toQString(quote(*document_.block())) : "";
    QStringList names;
    for (const Step& step : steps_) names << step.name;
    setAccessibleName(names.join(" › "));
    update();
}

std::vector<QRect> Breadcrumb::places() const {
    std::vector<QRect> places;
    for (int longest = 260; places.empty() || (places.back().right() > width() && longest > 20); longest -= 20) {
        places.clear();
        for (int left = 16; const Step& step : steps_) {
            places.emplace_back(left, 0, std::min(fontMetrics().horizontalAdvance(step.name) + 2, longest), height());
            left = places.back().right() + crumbGap;
        }
    }
    return places;
}

int Breadcrumb::stepAt(QPoint point) const {
    const std::vector<QRect> all = places();
    const auto found = std::find_if(all.begin(), all.end() - 1,
                                    [&](const QRect& place) { return place.adjusted(-6, 0, 6, 0).contains(point); });
    return found == all.end() - 1 ? -1 : static_cast<int>(found - all.begin());
}

void Breadcrumb::paintEvent(QPaintEvent*) {
    const Theme& theme = themeOf(*this);
    const std::vector<QRect> all = places();
    QPainter painter(this);
    painter.fillRect(0, 7, 1, height() - 13, theme.border);
    for (int k = 0; k < std::ssize(all); ++k) {
        const bool isLast = k + 1 == std::ssize(all);
        painter.setPen(isLast || k == pointed_ ? theme.text : theme.accent);
        painter.drawText(all[k], Qt::AlignVCenter,
                         fontMetrics().elidedText(steps_[k].name, Qt::ElideMiddle, all[k].width()));
        painter.setPen(theme.mutedText);
        if (!isLast) painter.drawText(QRect(all[k].right(), 0, crumbGap, height()), Qt::AlignCenter, "›");
    }
    const QRect rest = rect().adjusted(all.back().right() + crumbGap, 0, -4, 0);
    painter.drawText(rest, Qt::AlignVCenter | Qt::AlignRight,
                     fontMetrics().elidedText(remark_, Qt::ElideRight, rest.width()));
}

void Breadcrumb::mouseMoveEvent(QMouseEvent* event) {
    pointed_ = stepAt(event->pos());
    setCursor(pointed_ < 0 ? Qt::ArrowCursor : Qt::PointingHandCursor);
    update();
}

void Breadcrumb::mousePressEvent(QMouseEvent* event) {
    if (const int step = stepAt(event->pos()); step >= 0) document_.goTo(steps_[step].location);
}

void Breadcrumb::leaveEvent(QEvent*) {
    pointed_ = -1;
    update();
}

}  // namespace sw::editor
