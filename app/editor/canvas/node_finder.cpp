#include "app/editor/canvas/node_finder.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>

#include "app/editor/canvas/navigation.h"
#include "app/editor/document/node_search.h"
#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

class NodeFinder : public QFrame {
public:
    explicit NodeFinder(Canvas& canvas)
        : QFrame(&canvas, Qt::Popup),
          canvas_(canvas),
          field_(new QLineEdit),
          list_(new QListWidget),
          summary_(makeLabel({}, "muted")),
          search_(canvas.document()) {
        setObjectName("search");
        setAttribute(Qt::WA_DeleteOnClose);
        setFixedSize(460, 320);
        list_->setTextElideMode(Qt::ElideMiddle);
        field_->setPlaceholderText("Name, scope, operator, tensor or attribute");
        field_->setAccessibleName("Find a node");
        field_->installEventFilter(this);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        QVBoxLayout* column = makePanelLayout(this);
        column->addWidget(makeLabel("Find", "heading"));
        column->addWidget(field_);
        column->addWidget(list_);
        column->addWidget(summary_);
        setFocusProxy(field_);

        connect(field_, &QLineEdit::textChanged, this, &NodeFinder::search);
        connect(list_, &QListWidget::clicked, this, [this] { choose(false); });
        connect(&canvas.document(), &Document::replaced, this, &QWidget::close);
        search({});
    }

protected:
    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() != QEvent::KeyPress) return false;
        const auto* key = static_cast<QKeyEvent*>(event);
        switch (key->key()) {
            case Qt::Key_Return:
            case Qt::Key_Enter: choose(key->modifiers().testFlag(Qt::ShiftModifier)); return true;
            case Qt::Key_Up:
            case Qt::Key_Down:
            case Qt::Key_PageUp:
            case Qt::Key_PageDown: QCoreApplication::sendEvent(list_, event); return true;
            default: return false;
        }
    }

private:
    void search(const QString& query) {
        constexpr size_t mostListed = 200;
        found_ = search_.find(query);
        list_->clear();
        for (size_t row = 0; row < std::min(found_.size(), mostListed); ++row) list_->addItem(found_[row]->label);
        list_->setCurrentRow(0);
        const auto groups =
            std::ranges::count_if(found_, [](const NodeSearch::Entry* entry) { return entry->node.empty(); });
        const auto nodes = std::ssize(found_) - groups;
        QStringList counts;
        if (groups > 0) counts << (groups == 1 ? "1 group" : QString("%1 groups").arg(groups));
        if (nodes > 0)
            counts << (nodes == 1 ? "1 node" : QString("%1 nodes. Shift+Enter selects them all.").arg(nodes));
        summary_->setText(found_.empty() ? "No node matches." : counts.join(", "));
    }

    /// Those in the same graph as `first`, seen from the group that holds them all.
    void selectAllBeside(const NodeSearch::Entry& first) {
        Document& document = canvas_.document();
        if (first.location.uses != document.location().uses) document.goTo({first.location.uses, {}});
        std::vector<Slot> nodes;
        for (const NodeSearch::Entry* entry : found_)
            if (entry->location.uses == first.location.uses && document.graph().find(entry->node))
                nodes.push_back(document.graph().slotOf(entry->node));
        if (nodes.empty()) return;
        const Outline& outline = document.outline();
        GroupId around = outline.groupOf(nodes.front());
        for (const Slot slot : nodes)
            while (!outline.holds(around, outline.groupOf(slot))) around = outline[around].parent;
        document.goTo({first.location.uses, outline[around].path});
        document.select({nodes.begin(), nodes.end()});
        canvas_.fit(nodes);
    }

    void choose(bool all) {
        if (found_.empty()) return;
        const NodeSearch::Entry& chosen = *found_[std::max(list_->currentRow(), 0)];
        close();
        if (all && found_.size() > 1)
            selectAllBeside(chosen);
        else if (chosen.node.empty())
            canvas_.document().goTo(chosen.location);
        else
            goToNode(canvas_, chosen.location.uses, chosen.node);
        canvas_.setFocus();
    }

    Canvas& canvas_;
    QLineEdit* field_;
    QListWidget* list_;
    QLabel* summary_;
    NodeSearch search_;
    std::vector<const NodeSearch::Entry*> found_;
};

}  // namespace

void beginFind(Canvas& canvas) {
    auto* finder = new NodeFinder(canvas);
    finder->move(canvas.mapToGlobal(QPoint((canvas.width() - finder->width()) / 2, 12)));
    finder->show();
    finder->setFocus();
}

}  // namespace sw::editor
