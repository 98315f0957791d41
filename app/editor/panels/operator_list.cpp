#include "app/editor/panels/operator_list.h"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QPainter>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

class DraggableOperators : public QListWidget {
protected:
    QMimeData* mimeData(const QList<QListWidgetItem*>& items) const override {
        auto* payload = new QMimeData;
        payload->setData(operatorMimeType, items.front()->text().toUtf8());
        return payload;
    }
};

QIcon familySwatch(const QColor& colour) {
    QPixmap swatch(32, 32);
    swatch.fill(Qt::transparent);
    QPainter painter(&swatch);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(6, 6, 20, 20, 6, 6);
    painter.end();
    QIcon icon(swatch);
    icon.addPixmap(swatch, QIcon::Selected);
    return icon;
}

}  // namespace

OperatorList::OperatorList(Use use, const Document& document, std::function<Wire()> source,
                           std::function<bool(const OperatorChoice&)> allows)
    : use_(use),
      document_(document),
      source_(std::move(source)),
      allows_(std::move(allows)),
      query_(new QLineEdit),
      list_(new DraggableOperators),
      help_(makeParagraph({}, "muted")) {
    query_->setPlaceholderText(use == Use::Popup ? "conv 32, bn, relu…" : "Search…");
    query_->setAccessibleName("Search operators");
    query_->setClearButtonEnabled(true);
    query_->installEventFilter(this);
    setFocusProxy(query_);
    list_->setIconSize({14, 14});
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setDropIndicatorShown(false);
    list_->setDragEnabled(use == Use::Palette);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(query_);
    column->addWidget(list_, 1);
    column->addWidget(help_);
    help_->setVisible(use == Use::Popup);

    connect(query_, &QLineEdit::textChanged, this, &OperatorList::fill);
    connect(list_, &QListWidget::currentRowChanged, this, &OperatorList::describeRow);
    connect(list_, use == Use::Popup ? &QListWidget::clicked : &QListWidget::doubleClicked, this,
            [this](const QModelIndex& index) { choose(index.row()); });
    if (use == Use::Palette) {
        connect(&document, &Document::replaced, this, &OperatorList::fill);
        connect(&document, &Document::changed, this, [this](const Changes& changes) {
            if (changes.blocks) fill();
        });
    }
    fill();
}

void OperatorList::startOver() {
    query_->clear();
    query_->setFocus();
}

void OperatorList::fill() {
    const bool grouped = query_->text().trimmed().isEmpty();
    std::vector<OperatorChoice> choices =
        searchOperators(query_->text(), document_.model(), document_.graph().params());
    if (allows_) std::erase_if(choices, std::not_fn(allows_));
    std::set<QString> misfits;
    const Wire source = grouped && use_ == Use::Palette ? Wire() : source_();
    for (const OperatorChoice& choice : choices)
        if (source.isWired() && !fitsAsItIs(document_, choice, source)) misfits.insert(choice.label());
    std::ranges::stable_sort(choices, {}, [&](const OperatorChoice& choice) {
        return std::pair(grouped ? static_cast<int>(choice.op->family) : -choice.tier,
                         misfits.contains(choice.label()));
    });
    list_->clear();
    rows_.clear();
    for (const OperatorChoice& choice : choices) {
        if (grouped && (rows_.empty() || rows_.back().op->family != choice.op->family)) {
            auto* heading = new QListWidgetItem(
                choice.block.graph ? "BLOCKS" : toQString(toString(choice.op->family)).toUpper(), list_);
            heading->setFlags(Qt::NoItemFlags);
            heading->setFont(drawingFont(10, QFont::DemiBold));
            heading->setSizeHint({0, 26});
            heading->setTextAlignment(Qt::AlignLeft | Qt::AlignBottom);
            rows_.emplace_back();
        }
        auto* item =
            new QListWidgetItem(familySwatch(themeOf(*this).colourOf(choice.op->family)), choice.label(), list_);
        item->setToolTip(plainTip(choice.help()));
        if (misfits.contains(choice.label())) item->setForeground(themeOf(*this).mutedText);
        rows_.push_back(choice);
    }
    if (use_ == Use::Popup || !grouped) list_->setCurrentRow(grouped ? 1 : 0);
    describeRow(list_->currentRow());
    help_->setVisible(use_ == Use::Popup || rows_.empty());
}

void OperatorList::choose(int row, bool continues) {
    if (row < 0 || row >= std::ssize(rows_) || !rows_[row].op) return;
    const OperatorChoice choice = rows_[row];
    Q_EMIT chosen(choice, continues);
}

void OperatorList::describeRow(int row) {
    const bool isChoice = row >= 0 && row < std::ssize(rows_) && rows_[row].op;
    if (isChoice && use_ == Use::Popup)
        help_->setText(
            (rows_[row].help() + ' ' + approachFor(document_, rows_[row], source_()).explanation()).trimmed());
    else
        help_->setText("No operator or block matches.");
}

bool OperatorList::eventFilter(QObject*, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    switch (static_cast<QKeyEvent*>(event)->key()) {
        case Qt::Key_Up:
        case Qt::Key_Down:
        case Qt::Key_PageUp:
        case Qt::Key_PageDown: QApplication::sendEvent(list_, event); return true;
        case Qt::Key_Return:
        case Qt::Key_Enter: choose(list_->currentRow()); return true;
        case Qt::Key_Comma:
            // After a word that finds nothing it is typed, so that the rest of the line stays legible.
            if (use_ != Use::Popup || rows_.empty()) return false;
            if (!query_->text().trimmed().isEmpty()) choose(list_->currentRow(), true);
            return true;
        default: return false;
    }
}

}  // namespace sw::editor
