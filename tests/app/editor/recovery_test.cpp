#include <QPushButton>
#include <csignal>

#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

class NeverLoseWork : public EditorTest {
protected:
    void waitForCopy() {
        ASSERT_TRUE(QTest::qWaitFor([&] { return window.recovery().isCurrent(); }, 60000));
    }

    /// In a program of its own: deletes a node of a graph with weights that have no file, and is killed.
    void workAndDie() {
        Graph model;
        Node weights{"w", "constant", {}, {{"dtype", "int32"}, {"shape", Dims{2000}}}};
        weights.attachment = std::make_shared<const Attachment>(Attachment{Tensor::filled(DType::Int32, {2000}, 7)});
        model.apply(Patch().put(weights).put({"doomed", "input"}).put({"photo", "input", {}, {{"file", "cat.png"}}}));
        document.adopt(LaidOutGraph(model), "/somewhere/model.json");
        settle();
        canvas.reveal(slot("doomed"));
        click(nodeAt("doomed"));
        press("Del");
        waitForCopy();
        std::raise(SIGKILL);
    }
};

TEST_F(NeverLoseWork, WorkThatACrashCutShortIsOfferedAtTheNextStart) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(workAndDie(), testing::KilledBySignal(SIGKILL), "");

    answerNext(QMessageBox::Cancel);
    EXPECT_FALSE(window.recovery().offerLostWork());
    answerNext(QMessageBox::Open);
    ASSERT_TRUE(window.recovery().offerLostWork());
    EXPECT_THAT(lastMessage, testing::HasSubstr("model.json"));
    EXPECT_EQ(document.path(), "/somewhere/model.json");
    EXPECT_TRUE(window.isWindowModified());
    EXPECT_EQ(graph().find("doomed"), nullptr);
    EXPECT_EQ(attribute("photo", "file"), R"("cat.png")");

    chooseNext(scratch / "saved.json");
    press("Ctrl+Shift+S");
    waitForCopy();
    EXPECT_EQ(openGraph(scratch / "saved.json").find("w")->attachment->tensor, Tensor::filled(DType::Int32, {2000}, 7));
}

TEST_F(NeverLoseWork, WorkThatIsOpenInAnotherWindowIsNotOffered) {
    open();
    click(nodeAt("pool"));
    press("Del");
    waitForCopy();
    EXPECT_FALSE(MainWindow().recovery().offerLostWork());
}

TEST_F(NeverLoseWork, AFileChangedOnDiskIsNoticedAndCanBeReloadedOrKept) {
    open();
    const auto changeOnDisk = [&](const std::string& id) {
        Graph other = graph();
        other.apply(Patch().put({id, "input"}));
        writeGraphFile(other, document.path());
        ASSERT_TRUE(QTest::qWaitFor([&] { return !all<QPushButton>("reload").empty(); }, 60000));
    };
    changeOnDisk("theirs");
    click(centreOf(one<QPushButton>("reload")));
    waitForFiles();
    EXPECT_NE(graph().find("theirs"), nullptr);
    EXPECT_THAT(all<QPushButton>("reload"), testing::IsEmpty());

    changeOnDisk("unwanted");
    click(centreOf(one<QPushButton>("keep")));
    EXPECT_EQ(graph().find("unwanted"), nullptr);
    EXPECT_TRUE(window.isWindowModified());
}

}  // namespace
}  // namespace sw::editor
