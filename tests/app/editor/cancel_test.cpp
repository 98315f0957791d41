#include <QLabel>
#include <QMimeData>
#include <QPushButton>
#include <QSemaphore>

#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;

class Cancelling : public EditorTest {
protected:
    /// Even a failed test must not leave the worker waiting.
    void TearDown() override { gate->release(); }

    QPushButton* cancelButton() const {
        EXPECT_TRUE(QTest::qWaitFor([&] { return !all<QPushButton>("busy").empty(); }, 60000));
        return one<QPushButton>("busy");
    }

    std::vector<std::string> filesInScratch() const {
        std::vector<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator(scratch.path()))
            names.push_back(entry.path().filename());
        std::ranges::sort(names);
        return names;
    }

    FileCommands& files = window.parts().files;
    std::shared_ptr<QSemaphore> gate = std::make_shared<QSemaphore>();
};

TEST_F(Cancelling, AFileBeingOpenedIsDroppedAndTheNextDoesNotWaitForIt) {
    open();
    writeFile(scratch / "other.json", R"({"shapewire": 1, "nodes": [{"id": "other", "op": "input"}]})");
    files.worker().start("A slow disk…", [gate = gate] { gate->acquire(); }, [](const QString&) { FAIL(); });
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile((scratch / "other.json").c_str())});
    drop(data, emptySpot());
    cancelButton();
    press("Ctrl+.");
    EXPECT_TRUE(files.worker().isIdle());
    EXPECT_TRUE(all<QPushButton>("busy").empty());
    EXPECT_EQ(document.title(), "graph.json");

    dropFile(scratch / "other.json", emptySpot());
    EXPECT_EQ(document.title(), "other.json");
}

TEST_F(Cancelling, AnExportLeavesTheFolderAsItWas) {
    Graph model;
    Node weights{"w", "constant", {}, {{"dtype", "int32"}, {"shape", Dims{2000}}}};
    weights.attachment = std::make_shared<const Attachment>(Attachment{Tensor::filled(DType::Int32, {2000}, 7)});
    model.apply(Patch().put(weights).put({"y", "output", {{"w"}}}));
    for (const char* name : {"old.json", "old.onnx", "old.svg"}) {
        writeFile(scratch / name, "as it was");
        const auto staged = std::make_shared<std::atomic_bool>();
        files.startWriting((scratch / name).c_str(), [model, staged, gate = gate](StagedFiles& into, const auto& path) {
            std::vector<std::string> notes = stageExport(into, path, model);
            *staged = true;
            gate->acquire();
            return notes;
        });
        ASSERT_TRUE(QTest::qWaitFor([&] { return staged->load(); }, 60000));
        ASSERT_GT(filesInScratch().size(), 1);
        click(centreOf(cancelButton()));
        EXPECT_TRUE(files.worker().isIdle());
        gate->release();
        ASSERT_TRUE(QTest::qWaitFor([&] { return staged.use_count() == 1; }, 60000));
        EXPECT_THAT(filesInScratch(), ElementsAre(name));
        EXPECT_EQ(readFile(scratch / name), "as it was");
        std::filesystem::remove(scratch / name);
    }
}

TEST_F(Cancelling, NoticesCoverNeitherEachOtherNorTheCanvas) {
    const std::filesystem::path path = scratch / (std::string(120, 'w') + ".json");
    writeFile(path, R"({"shapewire": 1, "nodes": []})");
    openFile(path);
    std::filesystem::remove(path);
    ASSERT_TRUE(QTest::qWaitFor([&] { return !all<QPushButton>("keep").empty(); }, 60000));
    files.worker().start("Writing…", [gate = gate] { gate->acquire(); }, [](const QString&) {});
    const auto placeOf = [&](const QWidget* card) { return QRect(card->mapTo(&window, QPoint()), card->size()); };
    const QRect busy = placeOf(cancelButton()->parentWidget());
    const QRect changed = placeOf(one<QPushButton>("keep")->parentWidget());
    EXPECT_FALSE(busy.intersects(changed));
    EXPECT_FALSE(QRect(canvas.mapTo(&window, QPoint()), canvas.size()).intersects(busy | changed));
    EXPECT_LT(changed.right(), window.width());
}

}  // namespace
}  // namespace sw::editor
