#include <QLineEdit>
#include <QProcess>
#include <QPushButton>

#include "app/editor/viewer/tensor_viewer.h"
#include "core/formats/graph/graph_file.h"
#include "core/io/npy.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using WithFiles = EditorTest;

TEST_F(WithFiles, ADroppedPictureBecomesAnInputThatIsSavedWithItsPath) {
    dropFile(writePhoto(), centreOf(one<QWidget>("welcome")));
    ASSERT_THAT(selectedIds(), ElementsAre("photo"));
    EXPECT_THAT(all<QWidget>("welcome"), IsEmpty());
    EXPECT_EQ(shapeOf("photo"), "1×4×8×3");
    settle();
    EXPECT_EQ(window.parts().previews.find(slot("photo"))->thumbnail.image.pixel(3, 2), qRgb(255, 51, 0));

    chooseNext(scratch / "saved.json");
    press("Ctrl+S");
    EXPECT_FALSE(window.isWindowModified());
    EXPECT_EQ(readGraphFile(scratch / "saved.json").find("photo")->attrs["file"], Value("photo.png"));
    EXPECT_THAT(FileCommands::recentFiles(), ElementsAre((scratch / "saved.json").c_str()));
}

TEST_F(WithFiles, SavingElsewhereKeepsPathsTrueThroughUndo) {
    open();
    const Tensor array = Tensor::of(DType::Int32, {2}, {7, 9});
    writeNpy(scratch / "data.npy", array);
    dropFile(scratch / "data.npy", emptySpot());
    fillIn(one<QLineEdit>("scale"), "5");
    std::filesystem::create_directory(scratch / "deeper");
    chooseNext(scratch / "deeper/copy.json");
    press("Ctrl+Shift+S");
    EXPECT_EQ(attribute("data", "file"), R"("../data.npy")");
    press("Ctrl+Z");
    EXPECT_EQ(attribute("data", "scale"), "null");
    EXPECT_EQ(attribute("data", "file"), R"("../data.npy")");
    settle();
    EXPECT_TRUE(window.parts().viewer->tensor() == array);
}

TEST_F(WithFiles, BadFilesAreNamedAndChangeNothing) {
    open();
    for (const char* name : {"broken.json", "broken.png"}) {
        writeFile(scratch / name, "{ not what it seems");
        answerNext(QMessageBox::Ok);
        dropFile(scratch / name, emptySpot());
        EXPECT_THAT(lastMessage, HasSubstr(name));
        EXPECT_EQ(graph().nodeCount(), 5);
    }
}

TEST_F(WithFiles, ADroppedGraphOpensOnceTheOldOneIsDealtWith) {
    open();
    writeFile(scratch / "other.json", R"({"shapewire": 1, "nodes": [{"id": "only", "op": "output"}]})");
    press("Ctrl+A");
    press("Del");
    answerNext(QMessageBox::Discard);
    dropFile(scratch / "other.json", emptySpot());
    EXPECT_NE(graph().find("only"), nullptr);
    EXPECT_THAT(window.windowTitle().toStdString(), HasSubstr("other.json"));
    EXPECT_EQ(readGraphFile(scratch / "graph.json").nodeCount(), 5);
}

TEST_F(WithFiles, ClosingAsksAboutUnsavedWork) {
    open();
    click(nodeAt("odd"));
    press("Del");
    answerNext(QMessageBox::Cancel);
    press("Ctrl+Q");
    EXPECT_TRUE(window.isVisible());
    answerNext(QMessageBox::Save);
    press("Ctrl+Q");
    EXPECT_FALSE(window.isVisible());
    EXPECT_EQ(readGraphFile(scratch / "graph.json").nodeCount(), 4);
}

TEST_F(WithFiles, AFailedSaveLeavesTheWorkUnsaved) {
    open();
    click(nodeAt("odd"));
    press("Del");
    std::filesystem::remove(scratch / "graph.json");
    std::filesystem::create_directory(scratch / "graph.json");
    answerNext(QMessageBox::Ok);
    press("Ctrl+S");
    EXPECT_THAT(lastMessage, HasSubstr("graph.json"));
    EXPECT_TRUE(window.isWindowModified());
}

TEST_F(WithFiles, TheWelcomeOpensEveryExample) {
    ASSERT_THAT(FileCommands::examples(), testing::Contains("edges"));
    for (const QString& name : FileCommands::examples()) {
        click(centreOf(one<QPushButton>(name)));
        EXPECT_GT(graph().nodeCount(), 0) << name.toStdString();
        EXPECT_EQ(document.inference().errorCount(), name.startsWith("broken") ? 1 : 0) << name.toStdString();
        settle();
        EXPECT_THAT(window.parts().previews.report().failures, IsEmpty()) << name.toStdString();
        press("Ctrl+N");
    }
}

TEST_F(WithFiles, TheProgramSavesAScreenshotOrSaysWhyNot) {
    open();
    const auto run = [](const QStringList& arguments) {
        QProcess editor;
        editor.start(SHAPEWIRE_EDITOR, arguments);
        editor.waitForFinished(-1);
        return editor.exitCode();
    };
    const QString shot = (scratch / "shot.png").c_str();
    EXPECT_EQ(run({(scratch / "absent.json").c_str(), "--screenshot", shot}), 1);
    EXPECT_EQ(run({"--no-such-flag"}), 2);
    EXPECT_TRUE(QImage(shot).isNull());
    EXPECT_EQ(run({(scratch / "graph.json").c_str(), "--screenshot", shot}), 0);
    EXPECT_EQ(QImage(shot).size(), QSize(1440, 900));
}

}  // namespace
}  // namespace sw::editor
