#include "app/editor/panels/outline_panel.h"

#include <QHeaderView>
#include <QScrollBar>
#include <ranges>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/infer/costs.h"
#include "core/outline/structure.h"
#include "core/outline/view_state.h"

namespace sw::editor {
namespace {

constexpr int mostOutlineRows = 200;

/// The groups and nodes directly in `group`, in the order in which they end. A node is paired with `group` itself.
std::vector<std::pair<GroupId, Slot>> partsOf(GroupId group, const Graph& graph, const Inference& inference,
                                              const Outline& outline) {
    std::vector<std::pair<GroupId, Slot>> parts;
    std::set<GroupId> seen;
    for (const Slot slot : std::views::reverse(inference.topology().order)) {
        if (!graph.node(slot) || !outline.holds(group, outline.groupOf(slot))) continue;
        const bool isOwnPort = outline.groupOf(slot) == group && inference.checked(slot).isPort();
        if (!isPrincipal(inference, slot) && !isOwnPort) continue;
        GroupId child = outline.groupOf(slot);
        while (child != group && outline[child].parent != group) child = outline[child].parent;
        if (child == group || seen.insert(child).second) parts.emplace_back(child, slot);
    }
    std::ranges::reverse(parts);
    return parts;
}

bool leadsTo(const UsePath& start, const UsePath& path) {
    return start.size() <= path.size() && std::equal(start.begin(), start.end(), path.begin());
}

}  // namespace

/// A place that can be entered, or if it names a node, that node there.
class OutlinePanel::Row : public QTreeWidgetItem {
public:
    Row(QTreeWidgetItem& parent, const QString& name, Location where, std::string id = {})
        : QTreeWidgetItem(&parent, UserType), location(std::move(where)), node(std::move(id)) {
        setText(0, name.simplified());
        setToolTip(0, plainTip(name));
        if (node.empty()) setChildIndicatorPolicy(ShowIndicator);
        setFirstColumnSpanned(true);
    }

    static Row* of(QTreeWidgetItem* item) {
        return item && item->type() == UserType ? static_cast<Row*>(item) : nullptr;
    }

    void showParameters(const Size& count, const QColor& ink) {
        if (!isWorthShowing(count)) return;
        setFirstColumnSpanned(false);
        setText(1, toQString(briefCount(count)).remove(' '));
        setToolTip(0, plainTip(text(0) + "\n" + toQString(briefCount(count)) + " parameters"));
        setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        setForeground(1, ink);
        setFont(1, drawingFont(10));
    }

    bool isOnWayTo(const Location& target) const {
        if (!node.empty())
            return target.uses.size() > location.uses.size() && leadsTo(location.uses, target.uses) &&
                   target.uses[location.uses.size()].node == node;
        return leadsTo(location.uses, target.uses) &&
               (location.group.empty() ||
                (target.uses == location.uses && (target.group + '/').starts_with(location.group + '/')) ||
                (target.uses.size() > location.uses.size() &&
                 holders.contains(target.uses[location.uses.size()].node)));
    }

    Location location;
    std::string node;
    /// Of a node: the names of its uses. Of a group: its nodes that have any.
    std::vector<std::string> uses;
    std::set<std::string> holders;
};

OutlinePanel::OutlinePanel(Document& document) : document_(document) {
    setObjectName("outline");
    setAccessibleName("Outline");
    setColumnCount(2);
    setHeaderHidden(true);
    setIndentation(11);
    setUniformRowHeights(true);
    setExpandsOnDoubleClick(false);
    setTextElideMode(Qt::ElideMiddle);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    header()->setStretchLastSection(false);
    header()->setMinimumSectionSize(8);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->resizeSection(1, 38);

    pause_.setSingleShot(true);
    connect(&pause_, &QTimer::timeout, this, &OutlinePanel::follow);
    connect(this, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) { fill(*Row::of(item)); });
    for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
        connect(this, signal, this, &OutlinePanel::choose);
    connect(&document, &Document::opening, this, [this] {
        clear();
        isStale_ = true;
    });
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        if (!changes.altersValues() && !changes.extras) return;
        isStale_ = true;
        pause_.start(200);
    });
    connect(&document, &Document::selectionChanged, this, [this] {
        if (!pause_.isActive()) pause_.start(0);
    });
}

void OutlinePanel::showEvent(QShowEvent* event) {
    QTreeWidget::showEvent(event);
    pause_.start(0);
}

void OutlinePanel::rebuild() {
    std::vector<std::pair<Location, std::string>> open;
    for (QTreeWidgetItemIterator item(this); *item; ++item)
        if (const Row* row = Row::of(*item); row && row->isExpanded()) open.emplace_back(row->location, row->node);
    const int scrolled = verticalScrollBar()->value();
    clear();
    addContents(*invisibleRootItem(), {});
    for (QTreeWidgetItemIterator item(this); *item; ++item)
        if (Row* row = Row::of(*item); row && std::ranges::count(open, std::pair(row->location, row->node)) > 0)
            row->setExpanded(true);
    doItemsLayout();
    verticalScrollBar()->setValue(scrolled);
}

void OutlinePanel::fill(Row& row) {
    if (row.childCount() > 0) return;
    const auto within = [&](int use) {
        UsePath uses = row.location.uses;
        uses.push_back({row.node, use});
        return Location{std::move(uses), {}};
    };
    if (row.node.empty())
        addContents(row, row.location);
    else if (row.uses.size() == 1)
        addContents(row, within(0));
    else
        for (int use = 0; use < std::ssize(row.uses); ++use) new Row(row, toQString(row.uses[use]), within(use));
}

void OutlinePanel::addContents(QTreeWidgetItem& parent, const Location& location) {
    const Level& main = document_.mainLevel();
    if (location.uses.empty()) {
        addContents(parent, location, main.graph, main.inference, main.outline);
    } else if (location.uses == document_.location().uses) {
        addContents(parent, location, document_.graph(), document_.inference(), document_.outline());
    } else if (const auto place = placeAt(main.graph, main.inference, location.uses, {})) {
        const NodeAt at = *nodeAt(main.graph, main.inference, *place);
        addContents(parent, location, at.graph, at.inference,
                    showsGroups(at.graph) ? Outline(at.graph, at.inference) : Outline());
    }
}

void OutlinePanel::addContents(QTreeWidgetItem& parent, const Location& location, const Graph& graph,
                               const Inference& inference, const Outline& outline) {
    const GroupId group = outline.find(location.group);
    if (group == noGroup) return;
    const QColor muted = themeOf(*this).mutedText;
    const std::vector<std::pair<GroupId, Slot>> parts = partsOf(group, graph, inference, outline);
    for (const auto& [child, slot] : parts | std::views::take(mostOutlineRows)) {
        if (child != group) {
            const std::string name = outline[child].isRun ? outline.titleOf(child) : outline[child].name;
            auto* row = new Row(parent, toQString(name), {location.uses, outline[child].path});
            const std::vector<Slot> nodes = outline.nodesWithin(graph, child);
            row->showParameters(parametersOf(graph, inference, nodes), muted);
            for (const Slot node : nodes)
                if (useCountOf(inference.checked(node)) > 0) row->holders.insert(graph.idOf(node));
            continue;
        }
        auto* row = new Row(parent, toQString(outline.nameOf(graph, slot)), location, graph.idOf(slot));
        std::vector<Slot> withWeights{slot};
        for (const Source source : graph.sources(slot))
            if (graph.node(source.slot) && inference.dependence(source.slot) == Dependence::Constants)
                withWeights.push_back(source.slot);
        row->showParameters(parametersOf(graph, inference, withWeights), muted);
        for (int use = 0; use < std::min(useCountOf(inference.checked(slot)), mostOutlineRows); ++use)
            row->uses.push_back(nameOfUse(inference.checked(slot), use));
        if (row->uses.empty())
            row->setForeground(0, muted);
        else
            row->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    }
    if (std::ssize(parts) <= mostOutlineRows) return;
    auto* rest = new QTreeWidgetItem(&parent, {QString("%1 more").arg(parts.size() - mostOutlineRows)});
    rest->setToolTip(0, "Find (Ctrl+F) reaches them all.");
    rest->setDisabled(true);
}

void OutlinePanel::follow() {
    if (!isVisible()) return;
    if (std::exchange(isStale_, false)) rebuild();
    const Location& here = document_.location();
    const StandIn* box = document_.shown().standIn(document_.currentBox());
    const auto isSelected = [&](const Row& row) {
        if (row.location.uses != here.uses) return false;
        if (box)
            return row.node.empty() && box->group != noGroup &&
                   row.location.group == document_.outline()[box->group].path;
        return document_.current() != noSlot && row.node == document_.graph().idOf(document_.current());
    };
    Row* marked = nullptr;
    for (QTreeWidgetItemIterator item(this); *item; ++item) {
        Row* row = Row::of(*item);
        if (row && row->isOnWayTo(here)) row->setExpanded(true);
        if (row && (row->isOnWayTo(here) || isSelected(*row))) marked = row;
    }
    setCurrentItem(marked);
}

void OutlinePanel::choose(QTreeWidgetItem* item) {
    const Row* row = Row::of(item);
    if (!row) return;
    if (row->node.empty())
        document_.goTo(row->location);
    else
        Q_EMIT nodeChosen(row->location.uses, row->node);
}

}  // namespace sw::editor
