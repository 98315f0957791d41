#include "app/editor/panels/problems_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPainter>
#include <QPushButton>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <ranges>

#include <algorithm>
#include "app/editor/panels/fix_placement.h"
#include "app/editor/widgets/button_flow.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"
#include "core/infer/origins.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

constexpr size_t mostProblemsListed = 200;

/// A mark, a wrapped sentence, and below it any lines that align shapes, in a fixed-width font. Any buttons come last.
class ProblemDelegate : public QStyledItemDelegate {
public:
    explicit ProblemDelegate(QListWidget* list) : QStyledItemDelegate(list), list_(list) {}

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
        const auto [sentence, detail] = partsOf(index);
        auto* buttons = static_cast<ButtonFlow*>(list_->indexWidget(index));
        return {100, heightOf(sentence, list_->font()) + heightOf(detail, fixedFont(12)) + 12 +
                         (buttons ? buttons->arrange(textWidth()) + 8 : 0)};
    }

    void updateEditorGeometry(QWidget* buttons, const QStyleOptionViewItem& option, const QModelIndex&) const override {
        const int height = static_cast<ButtonFlow*>(buttons)->arrange(textWidth());
        buttons->setGeometry(option.rect.left() + indent, option.rect.bottom() - height - 5, textWidth(), height);
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const Theme& theme = themeOf(*list_);
        const auto [sentence, detail] = partsOf(index);
        const auto kind = static_cast<ProblemsPanel::Kind>(index.data(Qt::UserRole).toInt());
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(theme.field);
        if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver))
            painter->drawRoundedRect(option.rect, 5, 5);
        const QRectF mark(option.rect.left() + 6, option.rect.top() + 6, 14, 14);
        painter->setBrush(theme.wire);
        if (kind == ProblemsPanel::Kind::Note)
            painter->drawEllipse(mark.center(), 3, 3);
        else
            paintAlert(*painter, theme, mark, kind == ProblemsPanel::Kind::Error);
        const QRect text(option.rect.left() + indent, option.rect.top() + 5, textWidth(), option.rect.height());
        painter->setPen(kind == ProblemsPanel::Kind::Note ? theme.mutedText : theme.text);
        painter->setFont(list_->font());
        painter->drawText(text, Qt::TextWordWrap, sentence);
        painter->setFont(fixedFont(12));
        painter->drawText(text.translated(0, heightOf(sentence, list_->font()) + 3), Qt::TextWordWrap, detail);
        painter->restore();
    }

private:
    static constexpr int indent = 28;

    std::pair<QString, QString> partsOf(const QModelIndex& index) const {
        const QString text = index.data().toString();
        QString detail = text.section('\n', 1);
        // Where a line must break, it reads best between sentences.
        if (QFontMetrics(fixedFont(12)).size(0, detail).width() > textWidth()) detail.replace(". ", ".\n    ");
        return {text.section('\n', 0, 0), detail};
    }
    int textWidth() const { return list_->viewport()->width() - indent - 4; }
    int heightOf(const QString& text, const QFont& font) const {
        return text.isEmpty() ? 0
                              : QFontMetrics(font).boundingRect(0, 0, textWidth(), 0, Qt::TextWordWrap, text).height();
    }

    QListWidget* list_;
};

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document, Previews& previews)
    : document_(document), previews_(previews), summary_(makeLabel({}, "muted")), list_(new QListWidget) {
    summary_->setObjectName("summary");
    list_->setAccessibleName("Problems");
    list_->setItemDelegate(new ProblemDelegate(list_));
    list_->setResizeMode(QListView::Adjust);
    list_->setWordWrap(true);
    list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusProxy(list_);
    auto* header = new QHBoxLayout;
    header->setSpacing(10);
    header->addWidget(makeLabel("Problems", "heading"));
    header->addWidget(summary_, 1);
    QVBoxLayout* column = makePanelLayout(this);
    column->addLayout(header);
    column->addWidget(list_);

    for (const auto signal : {&QListWidget::clicked, &QListWidget::activated})
        connect(list_, signal, this, [this](const QModelIndex& index) { goToFault(entries_[index.row()]); });
    connect(&previews, &Previews::updated, this, &ProblemsPanel::refresh);
    connect(&document, &Document::changed, this, [this](const Changes&, const std::vector<Slot>& affected) {
        if (affected.empty()) return;
        track(affected);
        if (advice_.empty())
            seekAdvice();
        else
            relist();
    });
    connect(list_->verticalScrollBar(), &QScrollBar::valueChanged, this, &ProblemsPanel::seekAdvice);
    connect(&document, &Document::replaced, this, [this] {
        faulty_.clear();
        track(document_.graph().nodeSlots());
        relist();
    });
    track(document.graph().nodeSlots());
}

void ProblemsPanel::choose(Slot slot) {
    // Copies, since going there may change both.
    if (document_.graph().node(slot))
        Q_EMIT nodeChosen(UsePath(document_.location().uses), std::string(document_.graph().idOf(slot)));
}

void ProblemsPanel::goToFault(const Entry& entry) {
    const Level& main = document_.mainLevel();
    const std::optional<Place> place =
        entry.problem && entry.problem->isEcho
            ? placeAt(main.graph, main.inference, document_.location().uses, document_.graph().idOf(entry.slot))
            : std::nullopt;
    if (!place) {
        choose(entry.slot);
        return;
    }
    const Place source = sourceOf(main.graph, main.inference, *place, *entry.problem).first;
    Q_EMIT nodeChosen(pathTo(main.graph, main.inference, source),
                      std::string(nodeAt(main.graph, main.inference, source)->node().id));
}

void ProblemsPanel::track(const std::vector<Slot>& nodes) {
    for (const Slot slot : nodes) {
        if (document_.graph().node(slot) && !document_.inference().problems(slot).empty())
            faulty_.insert(slot);
        else
            faulty_.erase(slot);
    }
    refresh();
}

std::vector<ProblemsPanel::Entry> ProblemsPanel::collect() const {
    const Graph& graph = document_.graph();
    std::vector<Entry> entries;
    for (const Slot slot : faulty_) {
        if (entries.size() >= mostProblemsListed) {
            entries.push_back({Kind::Note, noSlot, "More problems are listed as these are solved."});
            break;
        }
        for (const Problem& problem : document_.inference().problems(slot))
            entries.push_back({problem.severity == Severity::Error ? Kind::Error : Kind::Warning, slot,
                               describe(*graph.node(slot), problem, document_.inference().scope().prefix), problem});
    }
    if (document_.mainLevel().inference.errorCount() > document_.inference().errorCount())
        entries.push_back({Kind::Note, noSlot, "There are errors outside this use of the block. Escape leaves it."});
    const auto addNotes = [&](const std::vector<NodeNote>& notes, Kind kind, std::string_view joint) {
        for (const NodeNote& note : notes | std::views::take(mostProblemsListed)) {
            const bool namesNode = note.node.empty() || note.reason.find(quote(note.node)) != std::string::npos;
            const std::string subject = namesNode ? "" : quote(note.node) + std::string(joint);
            entries.push_back({kind, graph.slotOf(note.node), subject + note.reason});
        }
    };
    const RunReport& report = previews_.report();
    addNotes(report.failures, Kind::Error, ": ");
    addNotes(report.warnings, Kind::Warning, ": ");
    if (!report.backendFailure.empty())
        entries.push_back({Kind::Warning, noSlot, "Everything ran on the CPU: " + report.backendFailure});
    addNotes(report.fallbacks, Kind::Note, " ran on the CPU: ");
    addNotes(report.notes, Kind::Note, ": ");
    return entries;
}

void ProblemsPanel::refresh() {
    std::vector<Entry> entries = collect();
    const auto errors = std::max<int64_t>(std::ranges::count(entries, Kind::Error, &Entry::kind),
                                          document_.mainLevel().inference.errorCount());
    const auto warnings = std::ranges::count(entries, Kind::Warning, &Entry::kind);
    const auto notes = errors + warnings > 0 ? 0 : std::ssize(entries);
    QStringList counts;
    for (const auto& [count, noun] : {std::pair(errors, "error"), {warnings, "warning"}, {notes, "note"}})
        if (count > 0) counts << QString("%1 %2%3").arg(count).arg(noun, count == 1 ? "" : "s");
    gravest_ = errors > 0 ? Kind::Error : warnings > 0 ? Kind::Warning : Kind::Note;
    summary_->setText(counts.empty() ? "none" : counts.join(", "));
    if (std::exchange(counts_, counts.join(", ")) == counts.join(", ") && entries == entries_) return;
    entries_ = std::move(entries);
    relist();
    Q_EMIT listChanged();
}

void ProblemsPanel::relist() {
    const int scrolled = list_->verticalScrollBar()->value();
    advice_.clear();
    list_->clear();
    for (const Entry& entry : entries_) {
        auto* item = new QListWidgetItem(toQString(entry.text), list_);
        item->setData(Qt::UserRole, static_cast<int>(entry.kind));
    }
    if (scrolled > 0) list_->doItemsLayout();
    list_->verticalScrollBar()->setValue(scrolled);
    seekAdvice();
}

void ProblemsPanel::resizeEvent(QResizeEvent*) {
    seekAdvice();
}

void ProblemsPanel::seekAdvice() {
    constexpr int pauseMilliseconds = 150;
    if (faulty_.empty()) {
        task_.cancel();
        return;
    }
    const auto prepare = [this] {
        std::vector<int> rows;
        for (int row = 0; row < list_->count(); ++row)
            if (entries_[row].problem && !advice_.contains(row) &&
                list_->visualItemRect(list_->item(row)).intersects(list_->viewport()->rect()))
                rows.push_back(row);
        return adviceWork(rows);
    };
    task_.start("Looking for fixes…", prepare, pauseMilliseconds);
}

ProblemsPanel::Advice ProblemsPanel::adviceFor(Graph& graph, Inference& inference, const Place& place,
                                               const Problem& problem) {
    Advice advice{describeWithOrigins(graph, inference, place, problem)};
    const auto leadTo = [&](const Place& there) {
        const NodeAt at = *nodeAt(graph, inference, there);
        Lead lead{pathTo(graph, inference, there), at.node().id, at.path()};
        if (std::ranges::count(advice.origins, lead) == 0) advice.origins.push_back(std::move(lead));
    };
    if (problem.isEcho) leadTo(sourceOf(graph, inference, place, problem).first);
    for (const Origin& origin : originsOf(graph, inference, place, problem)) leadTo(origin.place);
    advice.fixes = fixesFor(graph, inference, place, problem);
    return advice;
}

BackgroundTask::Work ProblemsPanel::adviceWork(const std::vector<int>& rows, const std::function<void()>& then) {
    if (rows.empty()) return {};
    std::map<int, std::pair<std::string, Problem>> asked;
    for (const int row : rows) asked[row] = {document_.graph().idOf(entries_[row].slot), *entries_[row].problem};
    return [this, asked, then, snapshot = document_.model().snapshot(),
            uses = document_.location().uses](const std::stop_token& stop) -> BackgroundTask::Delivery {
        Graph graph(snapshot);
        Inference inference(graph);
        std::map<int, Advice> found;
        for (const auto& [row, question] : asked) {
            throwIfCancelled(stop);
            if (const std::optional<Place> place = placeAt(graph, inference, uses, question.first))
                found[row] = adviceFor(graph, inference, *place, question.second);
        }
        return [this, found, then] {
            for (const auto& [row, advice] : found) showAdvice(row, advice);
            list_->doItemsLayout();
            if (then) then();
        };
    };
}

void ProblemsPanel::showAdvice(int row, Advice advice) {
    if (advice_.contains(row)) return;
    QListWidgetItem* item = list_->item(row);
    item->setText(toQString(advice.text));
    if (!advice.fixes.empty() || !advice.origins.empty()) {
        auto* buttons = new ButtonFlow;
        buttons->setObjectName("advice");
        for (const Fix& fix : advice.fixes)
            buttons->add(toQString(fix.title), "fix", [this, slot = entries_[row].slot, fix] { apply(slot, fix); });
        for (const Lead& lead : advice.origins)
            buttons->add("Go to " + toQString(quote(lead.path)), "link",
                         [this, lead] { Q_EMIT nodeChosen(UsePath(lead.uses), std::string(lead.id)); });
        list_->setItemWidget(item, buttons);
    }
    advice_[row] = std::move(advice);
    QWidget* previous = list_;
    for (const auto& advised : advice_)
        if (const QWidget* buttons = list_->itemWidget(list_->item(advised.first)))
            for (QPushButton* button : buttons->findChildren<QPushButton*>())
                setTabOrder(std::exchange(previous, button), button);
}

void ProblemsPanel::apply(Slot slot, Fix fix) {
    document_.uncover(slot);
    document_.edit(toQString(fix.title), withNewNodesPlaced(document_, slot, std::move(fix.patch)));
    choose(slot);
}

void ProblemsPanel::applyFirstFix() {
    constexpr size_t mostTried = 16;
    const Slot chosen = faulty_.contains(document_.current()) ? document_.current() : noSlot;
    std::vector<int> rows;
    for (int row = 0; row < std::ssize(entries_) && rows.size() < mostTried; ++row)
        if (entries_[row].problem && (chosen == noSlot || entries_[row].slot == chosen)) rows.push_back(row);
    const auto applyFirst = [this, rows] {
        const auto row = std::ranges::find_if(rows, [&](int each) { return !advice_[each].fixes.empty(); });
        if (row != rows.end()) apply(entries_[*row].slot, advice_[*row].fixes.front());
    };
    task_.start("Looking for fixes…", [this, rows, applyFirst] { return adviceWork(rows, applyFirst); });
}

}  // namespace sw::editor
