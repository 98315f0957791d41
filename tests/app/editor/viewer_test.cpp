#include <QLabel>
#include <QSlider>
#include <QTableView>
#include <QToolButton>

#include "app/editor/viewer/picture_view.h"
#include "app/editor/viewer/tensor_viewer.h"
#include "core/io/npy.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Viewing : public EditorTest {
protected:
    /// Of the sample graph: the last of each 2×2 window is its greatest.
    static float pooled(int row, int column, int channel) {
        return static_cast<float>(((2 * row + 1) * 4 + 2 * column + 1) * 3 + channel + 100 * (channel + 1));
    }

    void viewPool() {
        open();
        click(nodeAt("pool"));
        settle();
    }

    static void expectPooledValues(const std::optional<Tensor>& tensor) {
        ASSERT_TRUE(tensor);
        ASSERT_THAT(tensor->dims(), ElementsAre(1, 2, 2, 3));
        for (int k = 0; k < 12; ++k) EXPECT_FLOAT_EQ(tensor->elements<float>()[k], pooled(k / 6, k / 3 % 2, k % 3));
    }

    TensorViewer& viewer = *window.parts().viewer;
    Previews& previews = window.parts().previews;
};

TEST_F(Viewing, NumbersStatisticsAndTheSavedArrayAgreeWithTheFormula) {
    viewPool();
    expectPooledValues(viewer.tensor());
    EXPECT_THAT(one<QLabel>("statistics")->text().toStdString(), testing::StartsWith("min\u00a0115   max\u00a0347"));
    press("F7");
    one<QSlider>("axis 3")->setFocus();
    press("End");
    const QAbstractItemModel* numbers = viewer.findChild<QTableView*>()->model();
    EXPECT_EQ(numbers->index(1, 0).data().toFloat(), pooled(1, 0, 2));

    chooseNext(scratch / "pooled");
    press("Ctrl+E");
    waitForFiles();
    expectPooledValues(readNpy(scratch / "pooled.npy"));
}

TEST_F(Viewing, ThePointerReadsAPixel) {
    viewPool();
    const auto* picture = viewer.findChild<PictureView*>();
    const QPoint topRight = picture->pictureRect().topRight().toPoint() + QPoint(-5, 5);
    QTest::mouseMove(window.windowHandle(), picture->mapTo(&window, topRight));
    EXPECT_THAT(one<QLabel>("element")->text().toStdString(), HasSubstr("[0,0,1,2] 323"));
}

TEST_F(Viewing, EveryBackendShowsTheSameValues) {
    viewPool();
    for (const auto& [keys, name] : {std::pair("Alt+4", "Reference: "), {"Alt+3", "Vulkan"}, {"Alt+2", "CPU: "}}) {
        press(keys);
        settle();
        EXPECT_THAT(one<QToolButton>("backend")->text().toStdString(), HasSubstr(std::string("s on ") + name));
        expectPooledValues(viewer.tensor());
    }
}

TEST_F(Viewing, OnlyTheLatestEditIsShown) {
    viewPool();
    std::set<float> seen;
    QObject::connect(&previews, &Previews::updated, &viewer,
                     [&] { seen.insert(viewer.tensor()->elements<float>()[0]); });
    changeAttribute(document, {"sum"}, "output_factor", 2);
    // One turn starts the run, whose result can only arrive in a later one.
    QApplication::processEvents();
    seen.clear();
    changeAttribute(document, {"sum"}, "output_factor", 3);
    settle();
    EXPECT_THAT(seen, ElementsAre(3 * pooled(0, 0, 0)));
}

TEST_F(Viewing, AFaultLeavesNoOldValueOnShow) {
    viewPool();
    changeAttribute(document, {"sum"}, "mode", "nonsense");
    EXPECT_FALSE(viewer.tensor());
    settle();
    EXPECT_FALSE(viewer.tensor());
    EXPECT_TRUE(previews.find(slot("x"))->tensor);
    EXPECT_EQ(listedProblems().size(), 1);
}

TEST_F(Viewing, AMissingFileIsReportedAndNotReplacedBySampleData) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2, 2], "file": "gone.npy"}},
            {"id": "y", "op": "output", "inputs": ["x"]})");
    settle();
    EXPECT_THAT(listedProblems(), ElementsAre(HasSubstr("gone.npy")));
    EXPECT_TRUE(previews.find(slot("x"))->thumbnail.failed);
    EXPECT_FALSE(previews.find(slot("y"))->tensor);
}

TEST_F(Viewing, ALargeGraphComputesWhatIsInView) {
    std::string nodes = R"({"id": "n0", "op": "input", "attrs": {"dtype": "int32", "shape": [1], "values": [1]}})";
    for (int k = 1; k <= 500; ++k)
        nodes += fmt::format(
            R"(, {{"id": "n{}", "op": "eltwise", "inputs": ["n{}", "n0"], "attrs": {{"mode": "sum"}}}})", k, k - 1);
    open(nodes);
    settle();
    EXPECT_EQ(previews.find(slot("n1"))->thumbnail.text, "2");
    EXPECT_EQ(previews.find(slot("n500")), nullptr);
    canvas.reveal(slot("n500"));
    settle();
    EXPECT_EQ(previews.find(slot("n500"))->thumbnail.text, "501");
}

TEST(TensorImage, BatchItemsStandSideBySideInTheirOwnColours) {
    // Channels first: a red picture, and a blue one whose last pixel is NaN.
    std::vector<Number> values(24);
    for (int k = 0; k < 24; ++k) values[k] = k / 4 == 0 || k / 4 == 5 ? 1.0 : 0.0;
    values.back() = std::nan("");
    const Tensor tensor = Tensor::of(DType::Float32, {2, 3, 2, 2}, values);
    TileGrid grid(tensor, statisticsOf(tensor), ViewAxes::of(tensor.dims(), {}), TileGrid::Mode::Picture);
    grid.fitTo(3);
    const QImage image = grid.render({100, 100});
    ASSERT_EQ(image.size(), QSize(5, 2));
    EXPECT_EQ(image.pixel(0, 0), qRgb(255, 0, 0));
    EXPECT_EQ(qAlpha(image.pixel(2, 0)), 0);
    EXPECT_EQ(image.pixel(3, 0), qRgb(0, 0, 255));
    EXPECT_EQ(image.pixel(4, 1), qRgb(255, 0, 255));
    EXPECT_EQ(grid.indexAt({4.5, 0.5}), Dims({1, 0, 0, 1}));
}

TEST(TensorImage, EveryRankHasAThumbnail) {
    for (const Dims& dims : {Dims{}, {0, 3}, {7}, {9, 1}, {5, 6, 7}, {1, 1, 1, 9}, {70, 2, 2, 3}, Dims(8, 2)}) {
        const Tensor tensor = Tensor::filled(DType::Int8, dims, 3);
        const Thumbnail thumbnail = thumbnailOf(tensor, statisticsOf(tensor), ViewAxes::of(tensor.dims(), {}));
        EXPECT_NE(thumbnail.image.isNull(), thumbnail.text.isEmpty()) << toString(dims);
    }
}

}  // namespace
}  // namespace sw::editor
