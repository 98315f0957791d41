#include <QLabel>
#include <QTableView>

#include "app/editor/panels/node_table.h"
#include "core/formats/formats.h"
#include "core/graph/edits.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Surgery : public EditorTest {
protected:
    void SetUp() override {
        EditorTest::SetUp();
        open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "values": [-1, 2]}},
                {"id": "gate", "op": "activation", "inputs": ["x"], "attrs": {"mode": "sigmoid"}},
                {"id": "first", "op": "eltwise", "inputs": ["x", "gate"], "attrs": {"mode": "prod"}},
                {"id": "gate2", "op": "activation", "inputs": ["first"], "attrs": {"mode": "sigmoid"}},
                {"id": "second", "op": "eltwise", "inputs": ["gate2", "first"], "attrs": {"mode": "prod"}},
                {"id": "spare", "op": "unary", "inputs": ["x"], "attrs": {"mode": "abs"}},
                {"id": "y", "op": "output", "inputs": ["second"]})");
    }

    std::string said(const char* notice) const { return one<QLabel>(notice)->text().toStdString(); }
};

TEST_F(Surgery, WhatNoOutputNeedsIsDimmedAndACutIsOneUndoStep) {
    EXPECT_TRUE(canvas.emphasis().isDead(slot("spare")));
    EXPECT_FALSE(canvas.emphasis().isDead(slot("gate")));
    click(nodeAt("first"));
    trigger("Select Upstream");
    EXPECT_THAT(selectedIds(), UnorderedElementsAre("x", "gate", "first"));
    trigger("Keep Only What the Selection Needs");
    EXPECT_EQ(graph().nodeCount(), 4);
    EXPECT_THAT(said("step"), HasSubstr("Cut out 2 nodes"));
    press("Ctrl+Z");
    EXPECT_EQ(graph().nodeCount(), 7);
    EXPECT_THAT(inputsOf("y"), ElementsAre("second"));
}

TEST_F(Surgery, AllLikeTheSelectionIsReplacedBySearching) {
    document.select({slot("gate"), slot("first")});
    press("Ctrl+H");
    enter("relu");
    waitForFiles();
    EXPECT_EQ(said("step"), "Replaced 2 matches.");
    document.select({slot("y")});
    EXPECT_TRUE(viewed() == Tensor::of(DType::Float32, {2}, {0, 2}));
}

TEST_F(Surgery, AStepSaysWhatItDidAndThatTheResultsHold) {
    trigger("Simplify");
    EXPECT_THAT(said("step"), HasSubstr("Simplified 5 nodes to 4. On sample data, the results are the same."));
}

TEST_F(Surgery, AnExportSaysWhatItWillBeBeforeItWrites) {
    chooseNext(scratch / "model.onnx");
    answerNext(QMessageBox::Cancel);
    trigger("ONNX Model…");
    EXPECT_THAT(lastMessage,
                testing::AllOf(HasSubstr("opset 22"), HasSubstr(" bytes"), HasSubstr("1 node reaches no output")));
    EXPECT_FALSE(std::filesystem::exists(scratch / "model.onnx"));
}

TEST_F(Surgery, DifferencesAreMarkedAndAChangedNodeStandsBesideItsFormerSelf) {
    Graph earlier = graph();
    earlier.apply(setAttribute(earlier, "gate", "mode", "relu").append(removeNodes(earlier, {"spare"})));
    saveGraph(earlier, scratch / "earlier.json");
    chooseNext(scratch / "earlier.json");
    trigger("Show the Differences from an Earlier Model…");
    EXPECT_EQ(canvas.emphasis().differenceOf(slot("spare")), Difference::Added);
    press("]");
    EXPECT_THAT(said("difference"), HasSubstr(R"("gate" was changed: mode is "sigmoid", not "relu")"));
    settle();
    EXPECT_TRUE(window.parts().previews.findPinned()->tensor == Tensor::of(DType::Float32, {2}, {0, 2}));
    press("[");
    EXPECT_THAT(selectedIds(), ElementsAre("spare"));
    press("Ctrl+T");
    EXPECT_THAT(window.parts().table->csv(), HasSubstr(",added\n"));
}

}  // namespace
}  // namespace sw::editor
