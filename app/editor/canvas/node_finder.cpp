#include "app/editor/canvas/node_finder.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>

#include "app/editor/panels/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {
namespace {

/// Lists are cut short, since a constant may hold millions of values.
void appendSearchable(std::string& text, const Value& value) {
    constexpr size_t mostItems = 16;
    if (!value.isList()) {
        text += value.isText() ? value.text() : toBriefJson(value);
        return;
    }
    for (size_t k = 0; k < std::min(value.list().size(), mostItems); ++k) {
        if (k > 0) text += ',';
        appendSearchable(text, value.list()[k]);
    }
}

QString searchableTextOf(const Node& node) {
    std::string text = node.id + ' ' + node.op;
    if (isBypassed(node)) text += " bypassed " + node.extras["bypassed"].fields()["op"].text();
    for (const auto& [name, value] : node.attrs) {
        text += ' ' + name + '=';
        appendSearchable(text, value);
    }
    return toQString(text);
}

class NodeFinder : public QFrame {
public:
    explicit NodeFinder(Canvas& canvas)
        : QFrame(&canvas, Qt::Popup),
          canvas_(canvas),
          field_(new QLineEdit),
          list_(new QListWidget),
          summary_(makeLabel({}, "muted")) {
        setObjectName("search");
        setAttribute(Qt::WA_DeleteOnClose);
        setFixedSize(340, 300);
        field_->setPlaceholderText("Name, operator or attribute");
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

        const Graph& graph = canvas.document().graph();
        for (const Slot slot : graph.nodeSlots()) texts_.emplace_back(slot, searchableTextOf(*graph.node(slot)));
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
        const QStringList words = query.split(' ', Qt::SkipEmptyParts);
        found_.clear();
        for (const auto& entry : texts_) {
            const auto occurs = [&](const QString& word) { return entry.second.contains(word, Qt::CaseInsensitive); };
            if (std::ranges::all_of(words, occurs)) found_.push_back(entry.first);
        }
        // The node of just that name comes first.
        const auto named = std::ranges::find(found_, canvas_.document().graph().slotOf(query.trimmed().toStdString()));
        if (named != found_.end()) std::rotate(found_.begin(), named, named + 1);
        list_->clear();
        for (size_t row = 0; row < std::min(found_.size(), mostListed); ++row) {
            const NodeFigure& figure = canvas_.scene().figure(found_[row]);
            list_->addItem((figure.name + " — " + figure.caption).simplified());
        }
        list_->setCurrentRow(0);
        summary_->setText(found_.empty()       ? "No node matches."
                          : found_.size() == 1 ? "1 node"
                                               : QString("%1 nodes. Shift+Enter selects them all.").arg(found_.size()));
    }

    void choose(bool all) {
        if (found_.empty()) return;
        const std::vector<Slot> chosen = all ? found_ : std::vector{found_[std::max(list_->currentRow(), 0)]};
        close();
        canvas_.document().select({chosen.begin(), chosen.end()});
        if (chosen.size() == 1)
            canvas_.reveal(chosen.front());
        else
            canvas_.fit(chosen);
        canvas_.setFocus();
    }

    Canvas& canvas_;
    QLineEdit* field_;
    QListWidget* list_;
    QLabel* summary_;
    std::vector<std::pair<Slot, QString>> texts_;
    std::vector<Slot> found_;
};

}  // namespace

void beginFind(Canvas& canvas) {
    auto* finder = new NodeFinder(canvas);
    finder->move(canvas.mapToGlobal(QPoint((canvas.width() - finder->width()) / 2, 12)));
    finder->show();
    finder->setFocus();
}

}  // namespace sw::editor
