#include <QLabel>
#include <QPushButton>
#include <QTableView>

#include "app/editor/viewer/histogram_view.h"
#include "app/editor/viewer/picture_view.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "core/io/npy.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

/// A 4×4 plane of 0, 1, 2, ..., doubled, then the greatest of each 2×2 window; and a node apart from them.
constexpr const char* planeNodes = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 4, 4, 1], "fill": "ramp", "range": [0, 15]}},
    {"id": "twice", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "sum"}},
    {"id": "pool", "op": "pool", "inputs": ["twice"], "attrs": {"mode": "max", "kernel": [2, 2], "strides": [2, 2]}},
    {"id": "apart", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "prod"}})";

class Studying : public EditorTest {
protected:
    void view(const std::string& id, const std::string& nodes = planeNodes) {
        open(nodes);
        click(nodeAt(id));
        settle();
    }

    PictureView& picture() const { return *viewer.pane().findChild<PictureView*>(); }

    void clickCell(const PictureView& in, const Dims& index) {
        QApplication::processEvents();
        click(in.mapTo(&window, in.rectOf(index).center().toPoint()));
        settle();
    }

    void pressAndSettle(const QString& keys) {
        press(keys);
        settle();
    }

    std::string arithmetic() const { return one<QLabel>("arithmetic")->text().toStdString(); }
    std::string textOf(const QString& name) const { return one<QLabel>(name)->text().toStdString(); }
    std::string gaugeOf(const std::string& id) const {
        const Gauge* gauge = previews.marksOf(slot(id)).gauge;
        return gauge ? gauge->label.toStdString() : "no overlay";
    }

    /// The flat indices that a node's thumbnail leaves unveiled.
    std::vector<int> litOnCanvas(const std::string& id) const {
        const QImage& veil = previews.marksOf(slot(id)).lit->veil;
        std::vector<int> lit;
        for (int k = 0; k < veil.width() * veil.height(); ++k)
            if (qAlpha(veil.pixel(k % veil.width(), k / veil.width())) == 0) lit.push_back(k);
        return lit;
    }

    TensorViewer& viewer = *window.parts().viewer;
    Previews& previews = window.parts().previews;
};

TEST_F(Studying, AClickedCellIsExplainedAndFollowedBackUntilEscape) {
    view("pool");
    const QImage plain = canvas.grab().toImage();
    clickCell(picture(), {0, 0, 1, 0});
    EXPECT_EQ(arithmetic(), "pool[0, 0, 1, 0] = max(4, 6, 12, 14) = 14");
    EXPECT_THAT(litOnCanvas("twice"), ElementsAre(2, 3, 6, 7));
    EXPECT_THAT(litOnCanvas("x"), ElementsAre(2, 3, 6, 7));
    EXPECT_EQ(previews.marksOf(slot("apart")).lit->label, "");
    EXPECT_NE(canvas.grab().toImage(), plain);

    clickCell(*one<PictureView>("input twice"), {0, 1, 2, 0});
    EXPECT_THAT(selectedIds(), ElementsAre("twice"));
    EXPECT_EQ(arithmetic(), "twice[0, 1, 2, 0] = 6 + 6 = 12");
    EXPECT_THAT(litOnCanvas("x"), ElementsAre(6));
    press("Esc");
    EXPECT_THAT(all<QLabel>("arithmetic"), IsEmpty());
    EXPECT_EQ(previews.marksOf(slot("x")).lit, nullptr);
    EXPECT_THAT(selectedIds(), ElementsAre("twice"));
}

TEST_F(Studying, TheKeyboardAndTheTableExplainAndAnEditEndsIt) {
    view("pool");
    for (const char* keys : {"E", "Down", "Right", "Return"}) pressAndSettle(keys);
    EXPECT_THAT(arithmetic(), StartsWith("pool[0, 1, 1, 0]"));
    press("F7");
    const QTableView* table = viewer.pane().findChild<QTableView*>();
    click(table->viewport()->mapTo(&window, table->visualRect(table->model()->index(1, 0)).center()));
    settle();
    EXPECT_THAT(arithmetic(), StartsWith("pool[0, 1, 0, 0]"));
    changeAttribute(document, {"twice"}, "mode", "prod");
    EXPECT_EQ(previews.marksOf(slot("x")).lit, nullptr);
}

TEST_F(Studying, TheChannelsOfAPixelTakeTurns) {
    view("sum", sampleNodes);
    for (const char* result : {"= 103", "= 204", "= 305", "= 103"}) {
        clickCell(picture(), {0, 0, 1, 0});
        EXPECT_THAT(arithmetic(), EndsWith(result));
    }
}

TEST_F(Studying, AnEditRecomputesOnlyWhatFollowsItAndUndoNothing) {
    view("pool");
    changeAttribute(document, {"pool"}, "mode", "avg");
    EXPECT_EQ(viewed().at(0).real(), 5);
    EXPECT_EQ(previews.report().computedCount, 1);
    press("Ctrl+Z");
    EXPECT_EQ(viewed().at(0).real(), 10);
    EXPECT_EQ(previews.report().computedCount, 0);
}

TEST_F(Studying, TheBudgetIsKeptAndRemembered) {
    std::string nodes =
        R"({"id": "n0", "op": "input", "attrs": {"dtype": "float32", "shape": [1024, 1024], "fill": "ramp"}})";
    for (int k = 1; k <= 12; ++k)
        nodes += fmt::format(
            R"(, {{"id": "n{}", "op": "eltwise", "inputs": ["n{}", "n0"], "attrs": {{"mode": "sum"}}}})", k, k - 1);
    open(nodes);
    settle();
    EXPECT_GT(previews.heldBytes(), 64 << 20);
    trigger("64 MiB");
    settle();
    EXPECT_LE(previews.heldBytes(), 64 << 20);
    EXPECT_EQ(Previews(document).budget(), 64 << 20);
    for (const Slot each : graph().nodeSlots()) {
        document.select({each});
        EXPECT_EQ(viewed().count(), 1024 * 1024);
    }
}

TEST_F(Studying, StoppedPreviewsShowNoOldValueAndResume) {
    view("pool");
    const auto stopAtOnce = QObject::connect(&previews, &Previews::activityChanged, &viewer, [&] {
        if (previews.isComputing()) press("Ctrl+.");
    });
    changeAttribute(document, {"pool"}, "mode", "avg");
    settle();
    QObject::disconnect(stopAtOnce);
    EXPECT_FALSE(viewer.tensor());
    click(centreOf(one<QPushButton>("paused")));
    EXPECT_EQ(viewed().at(0).real(), 5);
}

TEST_F(Studying, OneKeySelectsTheFirstNan) {
    view("pool");
    pressAndSettle("N");
    EXPECT_THAT(textOf("finding"), StartsWith("No value"));
    changeAttribute(document, {"twice"}, "mode", "div");
    pressAndSettle("N");
    EXPECT_THAT(selectedIds(), ElementsAre("twice"));
    EXPECT_THAT(textOf("finding"), HasSubstr(R"(first appears in "twice")"));
}

TEST_F(Studying, OverlaysLabelNodesAndFollowEdits) {
    view("pool");
    pressAndSettle("O, 2");
    EXPECT_EQ(gaugeOf("twice"), "64 B");
    EXPECT_EQ(gaugeOf("pool"), "16 B");
    EXPECT_EQ(textOf("measure"), "Memory: 208 B in all");
    changeAttribute(document, {"x"}, "shape", Value::List{"batch", 8, 4, 1});
    settle();
    EXPECT_EQ(gaugeOf("pool"), "32 B");
    pressAndSettle("O, 3");
    EXPECT_EQ(gaugeOf("twice"), "32 ops");
    pressAndSettle("O, 1");
    EXPECT_THAT(gaugeOf("pool"), EndsWith("s"));
    pressAndSettle("O, 4");
    EXPECT_EQ(gaugeOf("pool"), "exact");
    click(centreOf(one<QPushButton>("legend")));
    EXPECT_EQ(gaugeOf("pool"), "no overlay");
}

TEST_F(Studying, AFoldedConstantShowsItsOverlayAndItsLitCells) {
    openFolded();
    click(nodeAt("sum"));
    settle();
    const auto row = [&] {
        const QRectF box = canvas.scene().figure(slot("sum")).rowAt(1);
        return window.grab(QRect(inWindow(box.topLeft()), inWindow(box.bottomRight()))).toImage();
    };
    const QImage plain = row();
    pressAndSettle("O, 2");
    EXPECT_EQ(gaugeOf("b"), "12 B");
    EXPECT_NE(row(), plain);
    pressAndSettle("O, 0");
    EXPECT_EQ(row(), plain);
    pressAndSettle("E");
    EXPECT_NE(row(), plain);
}

TEST_F(Studying, TheViewerWidensForValuesSideBySide) {
    view("pool");
    const int usual = viewer.width();
    pressAndSettle("P");
    EXPECT_TRUE(QTest::qWaitFor([&] { return viewer.width() > usual; }));
    pressAndSettle("P");
    EXPECT_TRUE(QTest::qWaitFor([&] { return viewer.width() == usual; }));
}

TEST_F(Studying, ComparingBlamesTheNodeThatDiffersAndNotWhatFollows) {
    view("pool");
    changeAttribute(document, {"twice"}, "output_factor", 2);
    chooseNext(scratch / "graph.json");
    trigger("Compare with a Model or .npz…");
    settle();
    EXPECT_EQ(gaugeOf("twice"), "1.0e+00");
    EXPECT_EQ(gaugeOf("pool"), "exact");
    click(centreOf(all<QPushButton>("legend").at(1)));
    EXPECT_THAT(selectedIds(), ElementsAre("twice"));
}

TEST_F(Studying, AFolderOfArraysIsMatchedByNameOrRefused) {
    view("pool");
    std::filesystem::create_directory(scratch / "dumps");
    const auto compareHaving = [&](const char* name) {
        writeNpy(scratch / "dumps" / name, viewed());
        chooseNext(scratch / "dumps");
        trigger("Compare with a Folder of .npy…");
        settle();
    };
    compareHaving("stranger.npy");
    EXPECT_THAT(textOf("finding"), HasSubstr("has no tensor with the name of a node"));
    EXPECT_EQ(gaugeOf("pool"), "no overlay");
    compareHaving("pool.npy");
    EXPECT_EQ(gaugeOf("pool"), "exact");
    EXPECT_EQ(gaugeOf("twice"), "");
}

TEST_F(Studying, APinnedValueStaysLiveUntilItsNodeGoes) {
    view("twice");
    click(centreOf(one<QPushButton>("pin")));
    click(nodeAt("pool"));
    changeAttribute(document, {"twice"}, "mode", "prod");
    EXPECT_EQ(viewed().at(0).real(), 25);
    EXPECT_EQ(one<TensorPane>("pinned")->tensor()->at(15).real(), 225);
    EXPECT_EQ(all<QLabel>("statistics").size(), 2);
    click(nodeAt("twice"));
    press("Del");
    EXPECT_THAT(all<TensorPane>("pinned"), IsEmpty());
}

TEST_F(Studying, ZoomingInEndsAtNumbersAndKeepsTheCellUnderThePointer) {
    view("x", R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [100, 400], "fill": "ramp"}})");
    EXPECT_FALSE(picture().showsNumbers());
    const QPointF point = picture().rectOf({50, 250}).center();
    for (int notch = 0; notch < 20; ++notch) {
        QWheelEvent wheel(point, picture().mapToGlobal(point), {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&picture(), &wheel);
    }
    EXPECT_TRUE(picture().showsNumbers());
    EXPECT_TRUE(picture().rectOf({50, 250}).contains(point));
    const QPoint from = picture().mapTo(&window, point.toPoint());
    drag(from, from - QPoint(144, 0));
    EXPECT_TRUE(picture().rectOf({50, 252}).contains(point));
    EXPECT_FALSE(viewer.explainer().isActive());
    press("0");
    EXPECT_FALSE(picture().showsNumbers());
}

TEST_F(Studying, TheHistogramCountsEachInteger) {
    view("x", R"({"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [6], "values": [5, 2, 5, 3, 5, 2]}})");
    press("F8");
    const auto* histogram = dynamic_cast<HistogramView*>(viewer.childAt(100, 120));
    ASSERT_TRUE(histogram);
    EXPECT_THAT(histogram->histogram().counts, ElementsAre(2, 1, 0, 3));
    QTest::mouseMove(window.windowHandle(), histogram->mapTo(&window, QPoint(3, 30)));
    EXPECT_EQ(histogram->caption(), "2 values equal to 2");
}

TEST_F(Studying, ATensorIsSavedAsCsvAndAsPng) {
    view(
        "=a/b",
        R"({"id": "=a/b", "op": "input", "attrs": {"dtype": "float32", "shape": [2, 3], "values": [0, 1, 2, 3, 4, -0.5]}})");
    chooseNext(scratch / "table");
    trigger("Save Tensor as CSV…");
    EXPECT_EQ(readFile(scratch / "table.csv"), "0,1,2\n3,4,-0.5\n");
    chooseNext(scratch / "picture");
    trigger("Save Tensor as PNG…");
    const QImage saved((scratch / "picture.png").c_str());
    ASSERT_EQ(saved.size(), QSize(3, 2));
    EXPECT_GT(qGray(saved.pixel(1, 1)), qGray(saved.pixel(0, 1)));
}

TEST(Histograms, LeaveOutWhatIsNotFinite) {
    const Tensor tensor = Tensor::of(DType::Float32, {5}, {-1.0, 1.0, 1.0, std::nan(""), HUGE_VAL});
    const Histogram histogram = Histogram::of(tensor, statisticsOf(tensor));
    EXPECT_EQ(histogram.counts.front(), 1);
    EXPECT_EQ(histogram.counts.back(), 2);
    EXPECT_EQ(std::accumulate(histogram.counts.begin(), histogram.counts.end(), int64_t{0}), 3);
}

}  // namespace
}  // namespace sw::editor
