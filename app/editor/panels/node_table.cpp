#include "app/editor/panels/node_table.h"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QTableView>

#include "app/editor/document/differences.h"
#include "app/editor/viewer/tensor_export.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

struct AmountColumn {
    Measure measure;
    const char* title;
    const char* csvTitle;
};

constexpr int textColumnCount = 2;
constexpr std::array<AmountColumn, 4> amountColumns{{{Measure::Time, "Time", "milliseconds"},
                                                     {Measure::Arithmetic, "Arithmetic", "operations"},
                                                     {Measure::Memory, "Memory", "bytes"},
                                                     {Measure::Error, "Error", "error"}}};

constexpr int errorColumn = textColumnCount + amountColumns.size() - 1;
/// It is there only for a graph that shows the differences of two models.
constexpr int changeColumn = errorColumn + 1;

}  // namespace

class NodeTable::Model : public QAbstractTableModel {
public:
    struct Row {
        Slot slot = noSlot;
        std::array<std::string, textColumnCount> texts;
        std::array<std::optional<double>, amountColumns.size()> amounts;
        Difference difference = Difference::None;
    };

    using QAbstractTableModel::QAbstractTableModel;

    void list(const Document& document) {
        beginResetModel();
        rows.clear();
        for (const Slot slot : document.graph().nodeSlots())
            if (!document.inference().checked(slot).is(Role::Constant))
                rows.push_back({slot,
                                {document.graph().idOf(slot), document.graph().node(slot)->op},
                                {},
                                differenceOf(*document.graph().node(slot))});
        hasChanges = std::ranges::any_of(rows, [](const Row& row) { return row.difference != Difference::None; });
        order();
        endResetModel();
    }

    void setReadings(Measure measure, const std::vector<Reading>& readings) {
        std::unordered_map<std::string, double> amounts;
        for (const auto& [node, amount] : readings) amounts[node] = amount;
        const auto column = std::ranges::find(amountColumns, measure, &AmountColumn::measure) - amountColumns.begin();
        for (Row& row : rows)
            row.amounts[column] = amounts.contains(row.texts[0]) ? std::optional(amounts[row.texts[0]]) : std::nullopt;
        sort(sortedBy_, direction_);
    }

    void sort(int column, Qt::SortOrder direction) override {
        beginResetModel();
        sortedBy_ = column;
        direction_ = direction;
        order();
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : changeColumn + (hasChanges ? 1 : 0);
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        const int amount = cell.column() - textColumnCount;
        if (role == Qt::TextAlignmentRole) return alignmentOf(cell.column());
        if (role != Qt::DisplayRole) return {};
        const Row& row = rows[cell.row()];
        if (cell.column() == changeColumn) return wordFor(row.difference);
        if (amount < 0) return toQString(row.texts[cell.column()]).simplified();
        return row.amounts[amount] ? amountText(amountColumns[amount].measure, *row.amounts[amount]) : "";
    }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) return alignmentOf(column);
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal) return {};
        if (column == changeColumn) return "Change";
        return column == 0 ? "Node" : column == 1 ? "Operator" : amountColumns[column - textColumnCount].title;
    }

    std::vector<Row> rows;
    bool hasChanges = false;

private:
    static int alignmentOf(int column) {
        return Qt::AlignVCenter | (column < textColumnCount ? Qt::AlignLeft : Qt::AlignRight);
    }

    void order() {
        const auto isLess = [this](const Row& a, const Row& b) {
            if (sortedBy_ == changeColumn) return a.difference < b.difference;
            return sortedBy_ < textColumnCount
                       ? a.texts[sortedBy_] < b.texts[sortedBy_]
                       : a.amounts[sortedBy_ - textColumnCount] < b.amounts[sortedBy_ - textColumnCount];
        };
        if (sortedBy_ >= 0)
            std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) {
                return direction_ == Qt::AscendingOrder ? isLess(a, b) : isLess(b, a);
            });
    }

    int sortedBy_ = -1;
    Qt::SortOrder direction_ = Qt::DescendingOrder;
};

NodeTable::NodeTable(Document& document, Previews& previews, Overlay& overlay)
    : document_(document), previews_(previews), overlay_(overlay), model_(new Model(this)), table_(new QTableView) {
    table_->setObjectName("nodes");
    table_->setAccessibleName("Nodes");
    table_->setModel(model_);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setTabKeyNavigation(false);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTextElideMode(Qt::ElideMiddle);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(21);
    table_->horizontalHeader()->setHighlightSections(false);
    table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    table_->horizontalHeader()->setSortIndicator(textColumnCount, Qt::DescendingOrder);
    table_->setSortingEnabled(true);
    setFocusProxy(table_);

    QLabel* status = makeShortLine({}, "muted");
    QPushButton* errors = makeButton("Measure errors", "link");
    QPushButton* save = makeButton("Save as CSV…", "link");
    auto* header = new QHBoxLayout;
    header->setSpacing(14);
    header->addWidget(makeLabel("Nodes", "heading"));
    header->addWidget(status, 1);
    header->addWidget(errors);
    header->addWidget(save);
    QVBoxLayout* column = makePanelLayout(this);
    column->addLayout(header);
    column->addWidget(table_);

    connect(errors, &QPushButton::clicked, this, [this] { overlay_.choose(Measure::Error); });
    connect(save, &QPushButton::clicked, this, &NodeTable::saveRequested);
    connect(&task_, &BackgroundTask::activityChanged, status, [this, status] { status->setText(task_.activity()); });
    connect(&task_, &BackgroundTask::failed, status, &QLabel::setText);
    connect(&previews, &Previews::outdated, this, [this] { relist(400); });
    connect(&overlay, &Overlay::changed, this, [this] {
        if (overlay_.measure() != Measure::Error) return;
        if (isVisible()) model_->setReadings(Measure::Error, overlay_.readings());
        // Whoever asks for errors wants the worst first.
        if (overlay_.readings().empty()) table_->sortByColumn(errorColumn, Qt::DescendingOrder);
    });
    connect(&document, &Document::selectionChanged, this, &NodeTable::followDocument);
    connect(model_, &Model::modelReset, this, &NodeTable::followDocument);
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &NodeTable::followTable);
}

void NodeTable::showEvent(QShowEvent*) {
    relist(0);
}

void NodeTable::hideEvent(QHideEvent*) {
    task_.cancel();
}

void NodeTable::relist(int delayMilliseconds) {
    if (!isVisible()) return;
    model_->list(document_);
    if (overlay_.measure() == Measure::Error) model_->setReadings(Measure::Error, overlay_.readings());
    const auto prepare = [this]() -> BackgroundTask::Work {
        return [this, job = previews_.snapshot()](const std::stop_token& stop) -> BackgroundTask::Delivery {
            std::map<Measure, std::vector<Reading>> readings;
            PreviewRunner().study(job, [&](Session& session, const Graph& graph, const Request& request) {
                for (const Measure measure : {Measure::Time, Measure::Arithmetic, Measure::Memory})
                    readings[measure] = takeReadings(measure, {}, session, graph, request, stop);
            });
            return [this, readings] {
                for (const auto& [measure, taken] : readings) model_->setReadings(measure, taken);
            };
        };
    };
    task_.start("Measuring the nodes…", prepare, delayMilliseconds);
}

void NodeTable::followDocument() {
    if (isFollowing_ || !isVisible()) return;
    const QScopedValueRollback following(isFollowing_, true);
    const auto isSelected = [&](int row) {
        return row < std::ssize(model_->rows) && document_.selection().contains(model_->rows[row].slot);
    };
    QItemSelection selection;
    for (int row = 0; row < std::ssize(model_->rows); ++row) {
        if (!isSelected(row)) continue;
        const int first = row;
        while (isSelected(row + 1)) ++row;
        selection.select(model_->index(first, 0), model_->index(row, model_->columnCount({}) - 1));
    }
    table_->selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
    if (document_.current() != noSlot && !selection.empty()) table_->scrollTo(selection.front().topLeft());
}

void NodeTable::followTable() {
    if (isFollowing_) return;
    const QScopedValueRollback following(isFollowing_, true);
    std::set<Slot> nodes;
    for (const QItemSelectionRange& range : table_->selectionModel()->selection())
        for (int row = range.top(); row <= range.bottom(); ++row) nodes.insert(model_->rows[row].slot);
    document_.select(std::move(nodes));
    if (document_.current() != noSlot) Q_EMIT nodeChosen(document_.current());
}

std::string NodeTable::csv() const {
    std::string text = "node,operator";
    for (const AmountColumn& column : amountColumns) text += std::string(",") + column.csvTitle;
    if (model_->hasChanges) text += ",change";
    for (const Model::Row& row : model_->rows) {
        text += "\n" + csvCellOf(row.texts[0]) + "," + csvCellOf(row.texts[1]);
        for (const std::optional<double>& amount : row.amounts)
            text += "," + (amount ? fmt::format("{:.15g}", *amount) : "");
        if (model_->hasChanges) text += std::string(",") + wordFor(row.difference);
    }
    return text + "\n";
}

}  // namespace sw::editor
