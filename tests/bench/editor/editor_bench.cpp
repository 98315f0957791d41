// Times the editor's window on a small and a large graph. docs/performance.md says what each row means.
#include <fmt/core.h>

#include <QApplication>
#include <QTemporaryDir>
#include <QTest>
#include <ctime>

#include "app/editor/canvas/canvas.h"
#include "app/editor/window/appearance.h"
#include "app/editor/window/main_window.h"
#include "core/formats/formats.h"
#include "core/io/files.h"
#include "core/tensor/error.h"

namespace sw::editor {
namespace {

/// Every node on the canvas; the same nodes in the groups that their repeats give; or as uses of one block.
enum class Form { Flat, Grouped, Blocks };

/// About `count` nodes without positions: residual blocks, one after another.
std::string residualGraph(int count, Form form) {
    static constexpr const char* block = R"(,
{{"id": "bias{0}", "op": "constant", "attrs": {{"dtype": "float32", "shape": [4], "values": [0.5, -0.5, 0.25, 0]}}}},
{{"id": "biased{0}", "op": "bias_add", "inputs": ["{1}", "bias{0}"]}},
{{"id": "avg{0}", "op": "pool", "inputs": ["biased{0}"], "attrs": {{"mode": "avg", {2}}}}},
{{"id": "max{0}", "op": "pool", "inputs": ["biased{0}"], "attrs": {{"mode": "max", {2}}}}},
{{"id": "join{0}", "op": "eltwise", "inputs": ["avg{0}", "max{0}", "{1}"],
  "attrs": {{"mode": "sum", "coefficients": [0.25, 0.25, 0.25]}}}})";
    const auto residual = [&](int k, const std::string& input) {
        return fmt::format(fmt::runtime(block), k, input, R"("kernel": [3, 3], "padding": "same")");
    };
    std::string text = R"({"shapewire": 1, )";
    if (form != Form::Grouped) text += R"("editor": {"view": {"groups": false}}, )";
    if (form == Form::Blocks) {
        text += R"("blocks": {"residual": {"nodes": [{"id": "x", "op": "input"})" + residual(0, "x") +
                R"(, {"id": "y", "op": "output", "inputs": ["join0"]}]}}, )";
    }
    text += R"("nodes": [{"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 8, 8, 4]}})";
    constexpr const char* use =
        R"(, {{"id": "join{}", "op": "block", "inputs": ["{}"], "attrs": {{"name": "residual"}}}})";
    std::string last = "x";
    for (int k = 0; k < count / 5; ++k) {
        text += form == Form::Blocks ? fmt::format(fmt::runtime(use), k, last) : residual(k, last);
        last = fmt::format("join{}", k);
    }
    return text + R"(, {"id": "y", "op": "output", "inputs": [")" + last + R"("]}]})";
}

/// This thread's CPU time, which other programs on the machine disturb least.
double cpuMilliseconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * static_cast<double>(now.tv_sec) + 1e-6 * static_cast<double>(now.tv_nsec);
}

double percentile(int percent, int repeats, const std::function<void(int)>& work) {
    std::vector<double> times;
    for (int step = 0; step < repeats; ++step) {
        const double start = cpuMilliseconds();
        work(step);
        times.push_back(cpuMilliseconds() - start);
    }
    std::ranges::sort(times);
    return times[times.size() * percent / 100];
}

class EditorBench : public QObject {
public:
    EditorBench(int count, std::filesystem::path file, Form form = Form::Flat) : count_(count), file_(std::move(file)) {
        writeFile(file_, residualGraph(count, form));
        window_.parts().previews.setBackend(BackendKind::Cpu);
        window_.resize(1366, 768);
        window_.show();
        canvas_.installEventFilter(this);
        QApplication::processEvents();
    }

    double open() {
        return percentile(50, 3, [this](int) {
            document_.adopt(LaidOutGraph(openGraph(file_)), file_);
            finishFrame();
        });
    }

    double editOneValue() {
        document_.select({document_.graph().slotOf("bias0")});
        return percentile(50, 101, [this](int step) {
            changeAttribute(document_, {"bias0"}, "values", std::vector{step + 1.0, 0.0, 0.0, 0.0});
        });
    }

    double editOneWire() {
        document_.select({document_.graph().slotOf("max0")});
        return percentile(50, 101, [this](int step) {
            document_.edit("Connect", plugPatch(document_.graph(), {step % 2 == 0 ? "x" : "biased0"}, {{"max0", 0}}));
        });
    }

    double editEveryShape() {
        document_.select({document_.graph().slotOf("x")});
        const double time = percentile(
            50, 21, [this](int step) { changeAttribute(document_, {"x"}, "shape", std::vector{1, 9 + step, 8, 4}); });
        if (canvas_.scene().figure(document_.graph().slotOf("join1")).outputs.at(0).shape != "1×29×8×4")
            throw Error("the canvas missed an edit");
        return time;
    }

    double enterAndLeave() {
        const bool hasGroups = !document_.shown().isFlat();
        const Location inside =
            hasGroups
                ? Location{{}, document_.outline()[document_.outline().groupOf(document_.graph().slotOf("avg9"))].path}
                : Location{{{"join9"}}, {}};
        return percentile(50, 11, [&](int) {
            for (const Location& location : {inside, Location()}) {
                document_.goTo(location);
                finishFrame();
            }
        });
    }

    double editEveryUse() {
        document_.goTo({{{"join9"}}, {}});
        return percentile(50, 11, [this](int step) {
            changeAttribute(document_, {"bias0"}, "values", std::vector{step + 1.0, 0.0, 0.0, 0.0});
        });
    }

    double pan(double zoom) {
        lookAtMiddle(zoom);
        return dragFrames(Qt::MiddleButton);
    }

    double zoomAround(double zoom) {
        const QPoint at = lookAtMiddle(zoom);
        return percentile(95, frames, [&](int step) {
            QWheelEvent wheel(at, window_.mapToGlobal(at), {}, {0, step / 10 % 2 == 0 ? 20 : -20}, {}, {},
                              Qt::NoScrollPhase, false);
            QApplication::sendEvent(window_.windowHandle(), &wheel);
            finishFrame();
        });
    }

    double drag(double zoom) {
        lookAtMiddle(zoom);
        const int steps = document_.history().index();
        const double time = dragFrames(Qt::LeftButton);
        if (document_.history().index() != steps + 1) throw Error("the drag moved nothing at zoom {}", zoom);
        document_.history().undo();
        return time;
    }

    double dragEverything() {
        lookAtMiddle(1);
        const std::vector<Slot> all = document_.graph().nodeSlots();
        document_.select({all.begin(), all.end()});
        return dragFrames(Qt::LeftButton);
    }

protected:
    bool eventFilter(QObject*, QEvent* event) override {
        painted_ = painted_ || event->type() == QEvent::Paint;
        return false;
    }

private:
    static constexpr int frames = 200;

    void finishFrame() {
        QApplication::processEvents();
        if (!std::exchange(painted_, false)) throw Error("a frame was not painted");
    }

    /// Puts a node in the middle of the graph under the point that it returns.
    QPoint lookAtMiddle(double zoom) {
        const Slot slot = document_.graph().slotOf(fmt::format("avg{}", count_ / 10));
        document_.select({slot});
        canvas_.setCamera({canvas_.scene().figure(slot).body().center() - QPointF(grip_) / zoom, zoom});
        if (!QTest::qWaitFor([this] { return window_.parts().previews.isSettled(); }, 300'000))
            throw Error("the previews did not finish");
        // The minimap catches up after a pause.
        QTest::qWait(200);
        return canvas_.mapTo(&window_, grip_);
    }

    double dragFrames(Qt::MouseButton button) {
        QPoint at = canvas_.mapTo(&window_, grip_);
        QTest::mousePress(window_.windowHandle(), button, {}, at);
        const double time = percentile(95, frames, [&](int step) {
            at += step / 40 % 2 == 0 ? QPoint(6, 1) : QPoint(-6, -1);
            QTest::mouseMove(window_.windowHandle(), at);
            finishFrame();
        });
        QTest::mouseRelease(window_.windowHandle(), button, {}, at);
        return time;
    }

    int count_;
    std::filesystem::path file_;
    MainWindow window_;
    Document& document_ = window_.parts().document;
    Canvas& canvas_ = *window_.parts().canvas;
    QPoint grip_{400, 200};
    bool painted_ = false;
};

/// A small and a large graph of one form.
class BenchPair {
public:
    BenchPair(const std::filesystem::path& folder, Form form)
        : small_(200, folder / "small.json", form), large_(20'000, folder / "large.json", form) {}

    void row(const std::string& what, auto measure, auto... arguments) {
        const double few = (small_.*measure)(arguments...);
        const double many = (large_.*measure)(arguments...);
        fmt::print("| {} | {:.2f} | {:.2f} | {:.1f} |\n", what, few, many, many / few);
        std::fflush(stdout);
    }

private:
    EditorBench small_;
    EditorBench large_;
};

void runEditorBench(const std::filesystem::path& folder) {
    fmt::print("| Milliseconds of CPU time | 200 nodes | 20,000 nodes | Ratio |\n|---|---|---|---|\n");
    std::optional<BenchPair> pair(std::in_place, folder, Form::Flat);
    pair->row("Open, to the first paint", &EditorBench::open);
    pair->row("An edit that changes no shape", &EditorBench::editOneValue);
    pair->row("A new wire that changes no shape", &EditorBench::editOneWire);
    pair->row("An edit that changes every shape", &EditorBench::editEveryShape);
    for (const double zoom : {1.0, 0.5, 0.2, 0.03, 0.02, 0.003, 0.0003}) {
        pair->row(fmt::format("Frame, panning at {:g}%", 100 * zoom), &EditorBench::pan, zoom);
        pair->row(fmt::format("Frame, zooming at {:g}%", 100 * zoom), &EditorBench::zoomAround, zoom);
        pair->row(fmt::format("Frame, dragging at {:g}%", 100 * zoom), &EditorBench::drag, zoom);
    }
    pair->row("Frame, dragging every node at once", &EditorBench::dragEverything);

    pair.emplace(folder, Form::Grouped);
    pair->row("In groups: open, to the first paint", &EditorBench::open);
    pair->row("In groups: enter one and leave it", &EditorBench::enterAndLeave);
    pair->row("In groups: an edit that changes no shape", &EditorBench::editOneValue);

    pair.emplace(folder, Form::Blocks);
    pair->row("As uses of a block: open, to the first paint", &EditorBench::open);
    pair->row("As uses of a block: an edit that changes every shape", &EditorBench::editEveryShape);
    pair->row("As uses of a block: enter one and leave it", &EditorBench::enterAndLeave);
    pair->row("As uses of a block: an edit inside it", &EditorBench::editEveryUse);
}

}  // namespace
}  // namespace sw::editor

int main(int argc, char** argv) {
    const QTemporaryDir folder;
    for (const char* place : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"})
        qputenv(place, folder.path().toLocal8Bit());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("QT_LOGGING_RULES", "default.warning=false");
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("shapewire");
    sw::editor::applyAppearance(sw::editor::Appearance::Light);
    try {
        sw::editor::runEditorBench(folder.path().toStdString());
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return 1;
    }
    return 0;
}
