#include "app/editor/panels/problems_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>
#include <ranges>

#include "app/editor/panels/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

constexpr size_t mostProblemsListed = 200;

/// A mark, a wrapped sentence, and below it any lines that align shapes, in a fixed-width font.
class ProblemDelegate : public QStyledItemDelegate {
public:
    explicit ProblemDelegate(QListWidget* list) : QStyledItemDelegate(list), list_(list) {}

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
        const auto [sentence, detail] = partsOf(index);
        return {100, heightOf(sentence, list_->font()) + heightOf(detail, fixedFont(12)) + 12};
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
        connect(list_, signal, this, [this](const QModelIndex& index) {
            const Slot slot = entries_[index.row()].slot;
            if (document_.graph().node(slot)) Q_EMIT nodeChosen(slot);
        });
    connect(&previews, &Previews::updated, this, &ProblemsPanel::refresh);
    connect(&document, &Document::changed, this, [this](const Changes&, const std::vector<Slot>& affected) {
        if (!affected.empty()) track(affected);
    });
    connect(&document, &Document::replaced, this, [this] {
        faulty_.clear();
        track(document_.graph().nodeSlots());
    });
    track(document.graph().nodeSlots());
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
                               describe(*graph.node(slot), problem)});
    }
    const auto addNotes = [&](const std::vector<NodeNote>& notes, Kind kind, std::string_view joint) {
        for (const NodeNote& note : notes | std::views::take(mostProblemsListed)) {
            const bool namesNode = note.node.empty() || note.reason.find(quote(note.node)) != std::string::npos;
            const std::string subject = namesNode ? "" : quote(note.node) + std::string(joint);
            entries.push_back({kind, graph.slotOf(note.node), subject + note.reason});
        }
    };
    const RunReport& report = previews_.report();
    addNotes(report.failures, Kind::Error, ": ");
    if (!report.backendFailure.empty())
        entries.push_back({Kind::Warning, noSlot, "Everything ran on the CPU: " + report.backendFailure});
    addNotes(report.fallbacks, Kind::Note, " ran on the CPU: ");
    addNotes(report.notes, Kind::Note, ": ");
    return entries;
}

void ProblemsPanel::refresh() {
    std::vector<Entry> entries = collect();
    const auto errors =
        std::max<int64_t>(std::ranges::count(entries, Kind::Error, &Entry::kind), document_.inference().errorCount());
    QStringList counts;
    for (const auto& [count, noun] :
         {std::pair(errors, "error"), {std::ranges::count(entries, Kind::Warning, &Entry::kind), "warning"}})
        if (count > 0) counts << QString("%1 %2%3").arg(count).arg(noun, count == 1 ? "" : "s");
    summary_->setText(counts.empty() ? "none" : counts.join(", "));
    if (entries == entries_) return;
    entries_ = std::move(entries);
    list_->clear();
    for (const Entry& entry : entries_) {
        auto* item = new QListWidgetItem(toQString(entry.text), list_);
        item->setData(Qt::UserRole, static_cast<int>(entry.kind));
    }
}

}  // namespace sw::editor
