#include "app/editor/window/diff_actions.h"

#include <QFileInfo>
#include <QMenu>

#include "app/editor/canvas/canvas.h"
#include "app/editor/canvas/navigation.h"
#include "app/editor/document/differences.h"
#include "app/editor/panels/notice_board.h"
#include "app/pictures/qt_text.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"

namespace sw::editor {
namespace {

/// Lives as long as the canvas.
class DiffActions : public QObject {
public:
    DiffActions(QMenu& menu, const WindowParts& parts)
        : QObject(parts.canvas),
          parts_(parts),
          document_(parts.document),
          line_(new Notice("difference", "Next", [this] { go(1); })) {
        menu.addAction("Show the &Differences from an Earlier Model…", this, [this] { chooseEarlier(); });
        QAction* next = menu.addAction("&Next Difference", QKeySequence("]"), this, [this] { go(1); });
        QAction* previous = menu.addAction("&Previous Difference", QKeySequence("["), this, [this] { go(-1); });
        parts.notices->add(line_);
        const auto follow = [this, next, previous] {
            list();
            for (QAction* action : {next, previous}) action->setEnabled(!marked_.empty());
            showSelected();
        };
        connect(&document_, &Document::fileChanged, this, follow);
        connect(&document_, &Document::changed, this, [this, follow](const Changes& changes) {
            if (changes.rewired && !marked_.empty()) follow();
        });
        connect(&document_, &Document::selectionChanged, this, &DiffActions::showSelected);
        follow();
    }

private:
    void chooseEarlier() {
        const QString path = parts_.files.chooseModel("The earlier model");
        if (path.isEmpty() || !parts_.files.mayDiscard()) return;
        const auto both = std::make_shared<LaidOutGraph>();
        const QString title =
            QFileInfo(path).completeBaseName() + " to " + QFileInfo(document_.title()).completeBaseName() + ".json";
        const auto compare = [both, file = std::filesystem::path(path.toStdString()), after = document_.model(),
                              folder = document_.folder()] {
            Graph before = openGraph(file);
            before.apply(rebasePaths(before, file.parent_path(), folder));
            Graph graph = graphOfDifferences(before, after);
            // It is laid out anew, so what the editor kept of the model's view does not hold.
            Fields extras = graph.extras();
            extras.erase("editor");
            graph.apply({{Patch::SetExtras{std::move(extras)}}});
            *both = LaidOutGraph(std::move(graph));
        };
        parts_.files.worker().start("Comparing with " + QFileInfo(path).fileName() + "…", compare,
                                    [this, both, title, asked = document_.history().index()](const QString& failure) {
                                        if (!failure.isEmpty())
                                            parts_.files.showFailure(failure);
                                        else if (asked == document_.history().index() || parts_.files.mayDiscard())
                                            adopt(std::move(*both), title);
                                    });
    }

    void adopt(LaidOutGraph both, const QString& title) {
        if (std::ranges::all_of(both.graph.nodes(),
                                [](const NodePtr& node) { return differenceOf(*node) == Difference::None; })) {
            parts_.canvas->showHint("The two models are the same, but perhaps for their names.", true);
            return;
        }
        document_.resume(std::move(both), {}, std::filesystem::path(document_.folder()), title);
        document_.history().setClean();
    }

    void list() {
        const Graph& model = document_.model();
        marked_.clear();
        for (const Slot slot : topologyOf(model).order)
            if (differenceOf(*model.node(slot)) > Difference::Former) marked_.push_back(slot);
    }

    /// Where the selected node stands among the marked ones, or else their count.
    ptrdiff_t place() const {
        return std::ranges::find(marked_, document_.block() ? noSlot : document_.current()) - marked_.begin();
    }

    void go(int way) {
        const ptrdiff_t count = std::ssize(marked_);
        if (count == 0) return;
        const ptrdiff_t from = place() == count && way > 0 ? -1 : place();
        goToNode(*parts_.canvas, {}, std::string(document_.model().idOf(marked_[(from + way + count) % count])));
    }

    /// Beside a changed node stands its former self, and beside an added or removed one what it reads.
    void showSelected() {
        if (place() == std::ssize(marked_)) {
            line_->say(marked_.empty()
                           ? QString()
                           : QString("The models differ in %1 of their nodes. ] goes to the next, and [ back.")
                                 .arg(marked_.size()));
            return;
        }
        const Graph& model = document_.model();
        const Slot slot = marked_[place()];
        const Node& node = *model.node(slot);
        const std::string what = changesOf(node);
        line_->say(toQString(fmt::format("{} of {}: {} was {}{}.", place() + 1, marked_.size(), quote(node.id),
                                         wordFor(differenceOf(node)), what.empty() ? "" : ": " + what)));
        const Slot former = model.slotOf(formerSelfOf(node));
        const bool readsValue =
            differenceOf(node) != Difference::Changed && !node.inputs.empty() && model.find(node.inputs[0].node);
        parts_.previews.pin(model.node(former) ? Source{former} : readsValue ? model.sources(slot)[0] : Source());
    }

    const WindowParts& parts_;
    Document& document_;
    Notice* line_;
    /// Sources first.
    std::vector<Slot> marked_;
};

}  // namespace

void addDiffActions(QMenu& menu, const WindowParts& parts) {
    new DiffActions(menu, parts);
}

}  // namespace sw::editor
