#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QToolButton>

#include "app/editor/document/new_nodes.h"
#include "app/pictures/qt_text.h"
#include "app/pictures/value_text.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Inspecting : public EditorTest {
protected:
    void inspect(const std::string& id) {
        open();
        click(nodeAt(id));
    }

    void chooseFromMenu(const QString& attributeName, const QString& text) {
        QMenu* menu = one<QToolButton>(attributeName + " menu")->menu();
        menu->popup({});
        const QList<QAction*> actions = menu->actions();
        const auto action = std::ranges::find(actions, text, &QAction::text);
        ASSERT_NE(action, actions.end());
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(*action).center());
    }
};

TEST_F(Inspecting, EveryAttributeOfEveryOperatorHasAFieldWithItsHelp) {
    for (const Operator& op : allOperators()) {
        const Node node = nodesFor(document, {&op, {}}).nodes.front();
        document.edit("Add", Patch().put(node));
        document.select({slot(node.id)});
        for (const AttributeSpec& spec : op.attributes) {
            const CheckedNode& checked = document.inference().checked(slot(node.id));
            if (checked.isSound() && (!applies(op, checked.attrs, spec.name) || spec.name == "allow_untrained"))
                continue;
            const auto fields = all<QWidget>(toQString(spec.name));
            ASSERT_GE(fields.size(), 2) << op.name << ' ' << spec.name;
            // Other widgets may bear the same name.
            EXPECT_TRUE(std::ranges::any_of(
                fields, [&](const QWidget* field) { return field->whatsThis().contains(toQString(spec.help)); }))
                << op.name << ' ' << spec.name;
        }
    }
}

TEST_F(Inspecting, ShapesFollowADraggedNumberAndTheDragIsOneStep) {
    inspect("pool");
    const QPoint start = centreOf(all<QLineEdit>("kernel").at(0));
    hold(start, start + QPoint(24, 0));
    EXPECT_EQ(attribute("pool", "kernel"), "[4, 2]");
    EXPECT_EQ(shapeOf("pool"), "1×1×2×3");
    QTest::mouseMove(window.windowHandle(), start - QPoint(90, 0));
    release(start - QPoint(90, 0));
    EXPECT_EQ(attribute("pool", "kernel"), "[1, 2]");
    EXPECT_EQ(document.history().count(), 1);
    press("Ctrl+Z");
    EXPECT_EQ(all<QLineEdit>("kernel").at(0)->text(), "2");
}

TEST_F(Inspecting, ARealIsDraggedInFractions) {
    inspect("sum");
    fillIn(one<QLineEdit>("output_factor"), "1");
    click(nodeAt("sum"));
    const QPoint start = centreOf(one<QLineEdit>("output_factor"));
    drag(start, start - QPoint(40, 0));
    EXPECT_EQ(attribute("sum", "output_factor"), "0.8");
}

TEST_F(Inspecting, AWrongValueIsKeptAndExplainedAtItsField) {
    inspect("pool");
    fillIn(all<QLineEdit>("strides").at(1), "0");
    EXPECT_EQ(attribute("pool", "strides"), "[2, 0]");
    EXPECT_THAT(one<QLabel>("strides error")->text().toStdString(), HasSubstr("at least 1"));
    press("Ctrl+Z");
    EXPECT_EQ(attribute("pool", "strides"), "[2, 2]");
    EXPECT_THAT(all<QLabel>("strides error"), IsEmpty());
}

TEST_F(Inspecting, ChoicesFlagsWordsAndDefaults) {
    inspect("pool");
    click(centreOf(one<QCheckBox>("ceil_mode")) - QPoint(one<QCheckBox>("ceil_mode")->width() / 2 - 8, 0));
    EXPECT_EQ(attribute("pool", "ceil_mode"), "true");
    one<QComboBox>("mode")->setFocus();
    press("A");
    EXPECT_EQ(attribute("pool", "mode"), R"("avg")");
    EXPECT_EQ(one<QLineEdit>("padding")->placeholderText(), "valid");
    chooseFromMenu("padding", "Fill in numbers");
    EXPECT_EQ(attribute("pool", "padding"), "[[0, 0], [0, 0]]");
    fillIn(all<QLineEdit>("padding").at(3), "1");
    EXPECT_EQ(attribute("pool", "padding"), "[[0, 0], [0, 1]]");
    chooseFromMenu("padding", "Use the default");
    EXPECT_EQ(attribute("pool", "padding"), "null");
    fillIn(all<QLineEdit>("kernel").at(1), "Global");
    EXPECT_EQ(attribute("pool", "kernel"), R"("global")");
}

TEST_F(Inspecting, ListsGrowAndShrink) {
    inspect("odd");
    fillIn(all<QLineEdit>("shape").at(0), "2 7 3");
    EXPECT_EQ(shapeOf("odd"), "2×7×3");
    fillIn(all<QLineEdit>("shape").at(2), "");
    EXPECT_EQ(shapeOf("odd"), "2×7");
    chooseFromMenu("shape", "Add an entry");
    EXPECT_EQ(shapeOf("odd"), "2×7×7");
}

TEST_F(Inspecting, InputsAreWiredByName) {
    inspect("pool");
    fillIn(one<QLineEdit>("input 0"), "x");
    EXPECT_THAT(inputsOf("pool"), ElementsAre("x"));
    fillIn(one<QLineEdit>("name"), "smaller");
    EXPECT_THAT(inputsOf("smaller"), ElementsAre("x"));
}

TEST_F(Inspecting, AMisspeltAttributeCanBeRemoved) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "int8", "shape": [2], "sead": 4}})");
    click(nodeAt("x"));
    EXPECT_THAT(one<QLabel>("sead error")->text().toStdString(), HasSubstr("seed"));
    chooseFromMenu("sead", "Remove");
    EXPECT_THAT(listedProblems(), IsEmpty());
}

TEST(ValueText, ReadsWhatPeopleType) {
    using enum AttributeType;
    const auto read = [](const char* text, AttributeType type) {
        return toJson(parseValue(text, {.type = type, .words = {"wired"}}));
    };
    EXPECT_EQ(read("3x3", Integers), "[3, 3]");
    EXPECT_EQ(read("3", Integers), "[3]");
    EXPECT_EQ(read("batch × 8, 8", Sizes), R"(["batch", 8, 8])");
    EXPECT_EQ(read("0 1 2 3", Pairs), "[[0, 1], [2, 3]]");
    EXPECT_EQ(read("[[1, 2], [3]]", IntegerLists), "[[1, 2], [3]]");
    EXPECT_EQ(read("nan -inf .5 true", Elements), R"(["nan", "-inf", 0.5, true])");
    EXPECT_EQ(read("0.5", Factor), "0.5");
    EXPECT_EQ(read("WIRED", Factor), R"("wired")");
    EXPECT_EQ(read("2 wired", Factors), R"([2, "wired"])");
    EXPECT_EQ(read("my photo, 2.png", Path), R"("my photo, 2.png")");
    EXPECT_EQ(read("[1,", Reals), R"("[1,")");
    EXPECT_EQ(read("  ", Real), "null");
}

}  // namespace
}  // namespace sw::editor
