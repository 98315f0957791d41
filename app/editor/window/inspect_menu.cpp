#include "app/editor/window/inspect_menu.h"

#include <QActionGroup>
#include <QFile>
#include <QFileDialog>
#include <QMenu>
#include <QTextStream>

#include "app/editor/canvas/canvas.h"
#include "app/editor/panels/node_table.h"
#include "app/editor/panels/notice_board.h"
#include "app/editor/panels/problems_panel.h"
#include "app/editor/viewer/overlay_legend.h"
#include "app/editor/viewer/tensor_export.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "app/pictures/input_files.h"
#include "app/pictures/qt_text.h"
#include "compute/session/compare.h"
#include "compute/session/placeholders.h"
#include "core/io/files.h"

namespace sw::editor {
namespace {

QAction* addCommand(QMenu& menu, const QString& text, const QString& keys, const std::function<void()>& run) {
    QAction* added = menu.addAction(text, &menu, run);
    added->setShortcuts(keys.isEmpty() ? QList<QKeySequence>() : QKeySequence::listFromString(keys));
    return added;
}

void enableWithElements(QAction* action, TensorViewer* viewer) {
    action->setEnabled(false);
    QObject::connect(viewer, &TensorViewer::tensorChanged, action,
                     [action, viewer] { action->setEnabled(viewer->tensor() && viewer->tensor()->count() > 0); });
}

/// Lives as long as the canvas.
class InspectActions : public QObject {
public:
    InspectActions(QMenu& menu, const WindowParts& parts)
        : QObject(parts.canvas),
          parts_(parts),
          finding_(new Notice("finding", "Close", [this] { finding_->say({}); })),
          overlay_(*parts.overlay) {
        addCommand(menu, "Apply the Likeliest &Fix", "Ctrl+Return", [this] { parts_.problems->applyFirstFix(); });
        menu.addSeparator();
        addViewerActions(menu);
        addCommand(menu, "Find the First &NaN", "N", [this] { findFirstNan(); });
        addCommand(menu, "Name the Cl&asses from a File…", "", [this] { readLabels(); });
        menu.addSeparator();
        addOverlayActions(menu);
        menu.addSeparator();
        addWorkActions(menu);
        addBudgetMenu(*menu.addMenu("Memory for Pre&views"));
        parts_.notices->add(finding_);
        connect(&parts.previews, &Previews::marksChanged, parts.canvas, qOverload<>(&QWidget::update));
        connect(&parts.previews, &Previews::outdated, this, [this] {
            search_.cancel();
            finding_->say({});
        });
        for (const BackgroundTask* task : {&search_, &overlay_.task()})
            connect(task, &BackgroundTask::failed, finding_, &Notice::say);
    }

private:
    /// One to a line. They are kept in the graph, so that it needs the file no more.
    void readLabels() const {
        Document& document = parts_.document;
        const QString file = QFileDialog::getOpenFileName(parts_.canvas->window(), "Labels, one to a line",
                                                          toQString(document.folder().string()));
        if (file.isEmpty()) return;
        std::vector<std::string> labels;
        try {
            labels = sw::readLabels(file.toStdString());
        } catch (const Error& failure) {
            parts_.files.showFailure(failure.what());
            return;
        }
        if (document.block()) document.goTo({});
        document.edit("Name the Classes",
                      {{Patch::SetExtras{merged(document.model().extras(), {{"labels", labels}})}}});
        finding_->say(QString("The %1 labels name scores of as many classes.").arg(labels.size()));
    }

    void goTo(const Wire& value) const {
        const Slot slot = parts_.document.graph().slotOf(value.node);
        if (slot == noSlot) return;
        parts_.document.select({slot}, value.port);
        parts_.canvas->reveal(slot);
    }

    void addViewerActions(QMenu& menu) const {
        TensorViewer* viewer = parts_.viewer;
        Explainer& explainer = viewer->explainer();
        addCommand(menu, "&Pin or Unpin the Value", "P", [viewer] { viewer->togglePin(); });
        enableWithElements(addCommand(menu, "&Explain an Element", "E", [viewer] { viewer->pane().chooseCursor(); }),
                           viewer);
        // Enabled only while it has something to do, since the canvas has its own uses for the key.
        QAction* clear = addCommand(menu, "En&d the Explanation", "Esc", [&explainer] { explainer.clear(); });
        const auto enable = [clear, &explainer] { clear->setEnabled(explainer.isActive()); };
        enable();
        connect(&explainer, &Explainer::changed, clear, enable);
        connect(&explainer.task(), &BackgroundTask::activityChanged, clear, enable);
        connect(viewer, &TensorViewer::followed, parts_.canvas, &Canvas::reveal);
    }

    void findFirstNan() {
        finding_->say({});
        search_.start("Looking for NaN and infinity…", [this]() -> BackgroundTask::Work {
            return [this, job = parts_.previews.snapshot()](const std::stop_token& stop) -> BackgroundTask::Delivery {
                std::optional<Wire> first;
                PreviewRunner().study(job, [&](Session& session, const Graph& graph, const Request& request) {
                    first = findFirstNonFinite(session, graph, request, stop);
                });
                return [this, first] {
                    finding_->say(first ? "NaN or infinity first appears in " + toQString(quote(nameOf(*first))) + "."
                                        : "No value that can be computed holds NaN or infinity.");
                    if (first) goTo(*first);
                };
            };
        });
    }

    void addOverlayActions(QMenu& menu) {
        auto* legend = new OverlayLegend(overlay_);
        parts_.notices->add(legend);
        connect(legend, &OverlayLegend::nodeChosen, this, [this](const std::string& id) { goTo({id}); });
        auto* group = new QActionGroup(&menu);
        group->setExclusionPolicy(QActionGroup::ExclusionPolicy::ExclusiveOptional);
        int number = 0;
        for (const auto& [text, value] : {std::pair("No &Overlay", Measure::None),
                                          {"Colour by &Time", Measure::Time},
                                          {"Colour by &Memory", Measure::Memory},
                                          {"Colour by &Arithmetic", Measure::Arithmetic},
                                          {"Colour by Error against the &Reference", Measure::Error}}) {
            const Measure measure = value;
            QAction* choice = group->addAction(
                addCommand(menu, text, QString("O, %1").arg(number++), [this, measure] { overlay_.choose(measure); }));
            choice->setCheckable(true);
            choice->setChecked(measure == Measure::None);
            connect(&overlay_, &Overlay::changed, choice, [this, choice, measure] {
                choice->setChecked(overlay_.measure() == measure && overlay_.against().empty());
            });
        }
        const auto compareWith = [this](const QString& path) {
            finding_->say({});
            if (!path.isEmpty()) overlay_.choose(Measure::Error, path.toStdString());
        };
        const auto folder = [this] { return toQString(parts_.document.folder().string()); };
        addCommand(menu, "&Compare with a Model or .npz…", "", [this, compareWith, folder] {
            compareWith(QFileDialog::getOpenFileName(
                parts_.canvas->window(), "Compare with", folder(),
                "Graphs, models and archives (*.json *.onnx *.tflite *.npz *.safetensors)"));
        });
        addCommand(menu, "Compare with a Fo&lder of .npy…", "", [this, compareWith, folder] {
            compareWith(QFileDialog::getExistingDirectory(parts_.canvas->window(), "Compare with", folder()));
        });
    }

    std::array<BackgroundTask*, 3> tasks() { return {&parts_.viewer->explainer().task(), &search_, &overlay_.task()}; }

    void cancelWork() {
        if (!overlay_.task().activity().isEmpty()) overlay_.choose(Measure::None);
        for (BackgroundTask* task : tasks()) task->cancel();
        if (parts_.previews.isComputing()) parts_.previews.setPaused(true);
    }

    void addWorkActions(QMenu& menu) {
        Previews& previews = parts_.previews;
        auto* busy = new Notice("working", "Cancel", [this] { cancelWork(); });
        auto* paused = new Notice("paused", "Resume", [&previews] { previews.setPaused(false); });
        parts_.notices->add(busy);
        parts_.notices->add(paused);
        addCommand(menu, "&Stop Work in Progress", "Ctrl+.", [this] {
            parts_.files.worker().cancel();
            cancelWork();
        });
        QAction* resume = addCommand(menu, "Res&ume Previews", "Ctrl+R", [&previews] { previews.setPaused(false); });
        const auto show = [this, busy, paused, resume, &previews] {
            QString activity = previews.isComputing() ? "Computing the previews…" : "";
            for (const BackgroundTask* task : tasks())
                if (!task->activity().isEmpty()) activity = task->activity();
            busy->sayBusy(activity);
            paused->say(previews.isPaused() ? "Previews are paused until the next edit." : "");
            resume->setEnabled(previews.isPaused());
        };
        show();
        connect(&previews, &Previews::activityChanged, this, show);
        for (const BackgroundTask* task : tasks()) connect(task, &BackgroundTask::activityChanged, this, show);
    }

    void addBudgetMenu(QMenu& menu) const {
        auto* group = new QActionGroup(&menu);
        Previews& previews = parts_.previews;
        for (int64_t bytes = int64_t{64} << 20; bytes <= int64_t{16} << 30; bytes *= 2) {
            QAction* choice = group->addAction(addCommand(menu, amountText(Measure::Memory, static_cast<double>(bytes)),
                                                          "", [&previews, bytes] { previews.setBudget(bytes); }));
            choice->setCheckable(true);
            choice->setChecked(bytes == previews.budget());
        }
    }

    const WindowParts& parts_;
    Notice* finding_;
    Overlay& overlay_;
    BackgroundTask search_{this};
};

}  // namespace

void fillInspectMenu(QMenu& menu, const WindowParts& parts) {
    new InspectActions(menu, parts);
}

void addTensorExports(QMenu& menu, const WindowParts& parts) {
    const auto save = [&parts](const QString& suffix) {
        // A copy, since new previews may arrive while the dialog is open.
        const TileGrid grid = parts.viewer->pane().grid();
        const std::string stem = safeStems({parts.document.graph().idOf(parts.document.viewed().slot)}).front();
        const QString path = parts.files.chooseTarget("Save the tensor", toQString(stem) + '.' + suffix, suffix);
        if (path.isEmpty()) return;
        parts.files.startWriting(path, [grid, suffix](StagedFiles& files, const auto& target) {
            files.add(target, {suffix == "csv" ? csvOf(grid.tensor()) : pngOfTiles(grid)});
            return std::vector<std::string>();
        });
    };
    enableWithElements(addCommand(menu, "Save Tensor as &CSV…", "", [save] { save("csv"); }), parts.viewer);
    enableWithElements(addCommand(menu, "Save Tensor as &PNG…", "", [save] { save("png"); }), parts.viewer);
    QObject::connect(parts.table, &NodeTable::saveRequested, &menu, [&parts] {
        const std::string csv = parts.table->csv();
        const QString path = parts.files.chooseTarget("Save the table", "nodes.csv", "csv");
        if (path.isEmpty()) return;
        parts.files.startWriting(path, [csv](StagedFiles& files, const auto& target) {
            files.add(target, {csv});
            return std::vector<std::string>();
        });
    });
    QAction* saveTable =
        addCommand(menu, "Save the Table of No&des…", "", [&parts] { Q_EMIT parts.table->saveRequested(); });
    QObject::connect(&menu, &QMenu::aboutToShow, saveTable,
                     [saveTable, &parts] { saveTable->setEnabled(parts.table->isVisible()); });
}

}  // namespace sw::editor
