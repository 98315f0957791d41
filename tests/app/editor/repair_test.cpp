#include <QListWidget>
#include <QPushButton>

#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Repairing : public EditorTest {
protected:
    void openBroken() {
        open(R"({"id": "photo", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 3, 6, 8]}},
                {"id": "R&D", "op": "input", "attrs": {"dtype": "float32", "shape": [3]}},
                {"id": "twice", "op": "eltwise", "inputs": ["photo", "photo"], "attrs": {"mode": "sum"}},
                {"id": "warm", "op": "eltwise", "inputs": ["twice", "R&D"], "attrs": {"mode": "prod"}},
                {"id": "result", "op": "output", "inputs": ["warm"]})");
        settle();
    }

    std::vector<std::string> offered() const {
        std::vector<std::string> texts;
        for (const QPushButton* button : all<QPushButton>("advice")) texts.push_back(button->text().toStdString());
        return texts;
    }

    void clickOffer(const QString& start) {
        const std::vector<QPushButton*> buttons = all<QPushButton>("advice");
        const auto found = std::ranges::find_if(buttons, [&](auto* each) { return each->text().startsWith(start); });
        ASSERT_NE(found, buttons.end()) << start.toStdString();
        click(centreOf(*found));
    }
};

TEST_F(Repairing, ASizeIsTracedAndItsOriginIsOneClickAway) {
    openBroken();
    EXPECT_THAT(listedProblems(), ElementsAre(HasSubstr(R"(8 comes from input "photo", 3 from input "R&D")")));
    EXPECT_THAT(offered(), Contains(R"(Go to "R&&D")"));
    clickOffer(R"(Go to "photo")");
    EXPECT_THAT(selectedIds(), ElementsAre("photo"));
}

TEST_F(Repairing, AFixIsOneClickAndOneUndoStepAndOverlapsNothing) {
    openBroken();
    const auto before = graph().position(slot("result"));
    clickOffer("Reshape");
    EXPECT_EQ(shapeOf("warm"), shapeOf("photo"));
    EXPECT_THAT(listedProblems(), IsEmpty());
    const Slot added = slot(inputsOf("warm")[1]);
    const QRectF box = canvas.scene().figure(added).box();
    EXPECT_THAT(canvas.scene().nodesIn(box), ElementsAre(added));
    EXPECT_GT(box.left(), canvas.scene().figure(slot("R&D")).box().right());
    EXPECT_LT(box.right(), canvas.scene().figure(slot("warm")).box().left());
    press("Ctrl+Z");
    EXPECT_EQ(graph().nodeCount(), 5);
    EXPECT_EQ(graph().position(slot("result")), before);
    EXPECT_TRUE(document.history().isClean());
}

TEST_F(Repairing, TheKeyboardAppliesAFix) {
    openBroken();
    for (const char* keys : {"Ctrl+4", "Tab", "Return"}) press(keys);
    EXPECT_THAT(listedProblems(), IsEmpty());
    press("Ctrl+Z");
    press("Ctrl+Return");
    settle();
    EXPECT_THAT(listedProblems(), IsEmpty());
}

TEST_F(Repairing, AFixNeverBringsBackWhatWasEditedSince) {
    openBroken();
    changeAttribute(document, {"warm"}, "mode", "sub");
    EXPECT_THAT(offered(), IsEmpty());
    settle();
    clickOffer("Reshape");
    EXPECT_THAT(attribute("warm", "mode"), HasSubstr("sub"));
}

TEST_F(Repairing, OnlyProblemsInViewAreLookedInto) {
    std::string nodes = R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [4]}},
                           {"id": "y", "op": "input", "attrs": {"dtype": "float32", "shape": [5]}})";
    for (int k = 0; k < 40; ++k)
        nodes +=
            fmt::format(R"(, {{"id": "n{}", "op": "eltwise", "inputs": ["x", "y"], "attrs": {{"mode": "sum"}}}})", k);
    open(nodes);
    settle();
    EXPECT_THAT(listedProblems().front(), HasSubstr("comes from"));
    EXPECT_THAT(listedProblems().back(), Not(HasSubstr("comes from")));
    press("Ctrl+4");
    press("End");
    settle();
    EXPECT_THAT(listedProblems().back(), HasSubstr("comes from"));
}

}  // namespace
}  // namespace sw::editor
