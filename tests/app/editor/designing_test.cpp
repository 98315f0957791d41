#include <QLabel>
#include <QLineEdit>
#include <QListWidget>

#include "app/editor/canvas/node_adder.h"
#include "app/editor/document/params.h"
#include "app/editor/panels/fix_placement.h"
#include "app/editor/viewer/tensor_image.h"
#include "core/graph/edits.h"
#include "core/infer/costs.h"
#include "core/infer/fixes.h"
#include "core/io/files.h"
#include "tests/app/editor/editor_test.h"
#include "tests/support/graphs.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Designing : public EditorTest {
protected:
    /// Tab, and then each name with the comma or Enter that ends it.
    void addChain(const QString& names) {
        press("Tab");
        enter(names);
        gestures += 2 + static_cast<int>(names.count(','));
    }

    int64_t parameters() const {
        return totalCost(document.model(), document.mainLevel().inference).parameters.number();
    }
    int errors() const { return document.mainLevel().inference.errorCount(); }

    void openImage(const std::string& shape) {
        openFolded(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "fill": "test_card", "shape": )" +
                   shape + "}}");
        document.select({slot("x")});
    }

    /// A key, a click, a drag, or a word that is typed together with the key that ends it.
    int gestures = 0;
};

/// A stem, three blocks of two convolutions, each with a batch normalization, and a head of ten classes.
int64_t parametersOfResidualNetwork(int64_t width) {
    const int64_t normalization = 4 * width;
    return 28 * width + normalization + 6 * (9 * width * width + width + normalization) + 10 * width + 10;
}

TEST_F(Designing, AResidualNetworkTakesThirtyGesturesAndItsWidthOne) {
    addChain("conv width=16, bn, relu, conv, bn, relu, conv, bn, add, relu");
    EXPECT_THAT(inputsOf("eltwise"), ElementsAre("normalize_3", "activation"));
    press("F");
    const QRectF block = canvas.scene().boundsOf({slot("conv_2"), slot("activation_3")});
    drag(inWindow(block.topLeft() - QPointF(0, 60)), inWindow(block.bottomRight() + QPointF(0, 60)));
    press("B");
    enter("unit");
    click(centreOf(one<QLineEdit>("repeat")));
    enter("3");
    click(nodeAt("unit"));
    gestures += 7;
    addChain("gap, flatten, linear, output");
    EXPECT_LE(gestures, 30);
    RecordProperty("gestures", gestures);
    EXPECT_EQ(errors(), 0);
    EXPECT_EQ(document.model().blocks().at("unit")->nodeCount(), 9);
    EXPECT_EQ(parameters(), parametersOfResidualNetwork(16));
    EXPECT_EQ(viewed().dims(), Dims({1, 10}));

    const QPoint width = centreOf(one<QLineEdit>("param width"));
    drag(width, width + QPoint(160, 0));
    EXPECT_EQ(shapeOf("unit"), "1×128×128×32");
    EXPECT_EQ(parameters(), parametersOfResidualNetwork(32));
    EXPECT_THAT(listedProblems(), IsEmpty());
    press("Ctrl+Z");
    EXPECT_EQ(parameters(), parametersOfResidualNetwork(16));
}

TEST_F(Designing, EverySearchResultArrivesWorkingAfterAnImage) {
    std::map<QString, OperatorChoice> choices;
    for (char letter = 'a'; letter <= 'z'; ++letter)
        for (const OperatorChoice& choice : searchOperators(QString(letter))) choices[choice.label()] = choice;
    EXPECT_GT(choices.size(), 200);
    for (const char* shape : {"[1, 32, 32, 3]", "[1, 3, 21, 30]", R"(["batch", "height", "width", 3])"}) {
        openImage(shape);
        for (const auto& [label, choice] : choices) {
            document.select({slot("x")});
            window.parts().adder->add(choice, window.parts().adder->nextPlacement());
            EXPECT_EQ(errors(), 0) << label.toStdString() << " after " << shape;
            document.history().undo();
            ASSERT_EQ(graph().nodeCount(), 1) << label.toStdString();
        }
    }
}

TEST_F(Designing, TheSearchKnowsLayersByTheirUsualNames) {
    openImage("[1, 8, 8, 4]");
    const std::map<std::string, std::string> shapes{
        {"global", "1×1×1×4"},    {"gap", "1×1×1×4"},         {"max", "1×4×4×4"},
        {"groupnorm", "1×8×8×4"}, {"BatchNorm2d", "1×8×8×4"}, {"convtranspose 6", "1×16×16×6"},
        {"linear 5", "1×8×8×5"},  {"lstm 7", "1×64×7"},       {"attention", "1×64×4"},
        {"embedding", "1×16×32"}, {"dropout", "1×8×8×4"},     {"se", "1×8×8×4"},
        {"unet", "1×8×8×4"}};
    for (const auto& [name, shape] : shapes) {
        document.select({slot("x")});
        addChain(name.c_str());
        EXPECT_EQ(shapeOf(selectedIds().at(0)), shape) << name;
        press("Ctrl+Z");
    }
    document.select({slot("x")});
    addChain("flatten, max");
    EXPECT_NE(selectedIds().at(0), "pool");
    press("Tab");
    enter("no such thing at all");
    EXPECT_EQ(all<QLabel>("").back()->text(), "No operator or block matches.");
}

TEST_F(Designing, ANodeAddedAfterOneWithReadersGoesIntoTheChain) {
    open();
    click(nodeAt("sum"));
    addChain("bn");
    EXPECT_THAT(inputsOf("pool"), ElementsAre("normalize"));
}

TEST_F(Designing, NewNodesFollowTheLayoutThatTheWireCarries) {
    openFolded(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 24, 32, 3]}})");
    document.select({slot("x")});
    addChain("conv 32, relu, avg");
    EXPECT_EQ(shapeOf("activation"), "1×24×32×32");
    EXPECT_EQ(shapeOf("pool"), "1×12×16×32");
    EXPECT_EQ(canvas.scene().figure(slot("activation")).outputs[0].roles, "NHWC");
    EXPECT_EQ(ViewAxes::of({1, 24, 32, 32}, graph(), document.inference(), {slot("activation")}).channel, 3);
}

TEST_F(Designing, NewNodesFollowTheLayoutPastAFault) {
    openImage("[1, 3, 16, 16]");
    addChain("conv 0, maxpool");
    document.edit("Mend", setAttribute(graph(), "conv", "filters", 8));
    EXPECT_EQ(shapeOf("pool"), "1×8×8×8");
}

TEST_F(Designing, ALayerOnTheLastAxisIsGivenTheChannelsThere) {
    openImage("[1, 3, 16, 16]");
    addChain("conv 8 5x5, layernorm");
    EXPECT_EQ(shapeOf("normalize"), "1×16×16×8");
    EXPECT_EQ(parameters(), (3 * 5 * 5 + 1) * 8 + 2 * 8);
    openImage("[1, 3, 16, 16]");
    addChain("conv 1x1, gap, linear 10");
    EXPECT_EQ(shapeOf("dense"), "1×10");
    EXPECT_EQ(graph().find("conv")->attrs["kernel"], Value(Dims{1, 1}));
}

TEST_F(Designing, AnEmbeddingMakesTokensOfAFreshInput) {
    addChain("input batchx12, embedding 64");
    EXPECT_EQ(graph().nodeCount(), 2);
    EXPECT_EQ(shapeOf("embedding"), "batch×12×64");
}

TEST_F(Designing, OneFixForgetsTrainedWeightsThatNoLongerFit) {
    for (const char* name : {"layers.json", "trained.safetensors"})
        std::filesystem::copy(test::sourcePath("tests/pytorch") / name, scratch / name);
    openFile(scratch / "layers.json");
    dropFile(scratch / "trained.safetensors", emptySpot());
    QApplication::processEvents();
    waitForFiles();
    document.edit("Widen", setAttribute(graph(), "head", "units", 11));
    Graph model = document.model();
    Inference inference(model);
    const Problem problem = inference.problems(slot("head")).at(0);
    document.edit("Fix", withNewNodesPlaced(document, slot("head"),
                                            fixesFor(model, inference, slot("head"), problem).back().patch));
    EXPECT_EQ(errors(), 0);
    EXPECT_EQ(canvas.scene().figure(slot("stage")).training, "seeded");
}

TEST_F(Designing, AShapeIsTypedWholeAndNeverComputedInPart) {
    openImage("[1, 128, 128, 3]");
    for (const auto& [typed, shape] : {std::pair{"1x3x32x32", "1×3×32×32"},
                                       {"batchx8x8x1", "batch×8×8×1"},
                                       {"(2, 5)", "2×5"},
                                       {"1 9 9 3", "1×9×9×3"}}) {
        fillIn(all<QLineEdit>("shape").at(0), typed);
        EXPECT_EQ(shapeOf("x"), shape);
    }
    click(centreOf(all<QLineEdit>("shape").at(1)));
    for (const char digit : {'3', '7'}) {
        QTest::keyClick(window.windowHandle(), digit);
        press("Tab");
        EXPECT_EQ(shapeOf("x"), "1×9×9×3");
    }
    enter("5");
    EXPECT_EQ(shapeOf("x"), "1×3×7×5");
}

TEST_F(Designing, NumbersTypedAtAPortBecomeAConstantOfTheirShape) {
    openFolded(R"({"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [3], "values": [1, 2, 3]}},
                  {"id": "product", "op": "eltwise", "inputs": ["x"], "attrs": {"mode": "prod"}})");
    doubleClick(inputAt("product", 1));
    enter("4");
    document.select({slot("product")});
    EXPECT_EQ(viewed(), Tensor::of(DType::Int32, {3}, {4, 8, 12}));
    document.select({slot("b")});
    fillIn(all<QLineEdit>("values").at(0), "1 10 100");
    EXPECT_EQ(shapeOf("b"), "3");
    fillIn(all<QLineEdit>("values").at(0), "[[1], [2]]");
    EXPECT_EQ(shapeOf("product"), "2×3");
}

TEST_F(Designing, AnyNumberBecomesAParamAndGoesBack) {
    openImage("[1, 8, 8, 3]");
    addChain("conv 4");
    click(centreOf(all<QLineEdit>("kernel").at(0)), Qt::ControlModifier);
    EXPECT_EQ(attribute("conv", "kernel"), R"(["kernel", "kernel"])");
    fillIn(one<QLineEdit>("filters"), "wide");
    fillIn(one<QLineEdit>("filters"), "2 * wide");
    EXPECT_EQ(graph().params(), Fields({{"kernel", 3}, {"wide", 4}}));
    fillIn(one<QLineEdit>("name of wide"), "width");
    EXPECT_EQ(attribute("conv", "filters"), R"("2*width")");
    fillIn(one<QLineEdit>("filters"), "widht");
    EXPECT_EQ(errors(), 1);
    press("Ctrl+Z");
    fillIn(one<QLineEdit>("name of width"), "");
    EXPECT_EQ(attribute("conv", "filters"), "8");
}

TEST_F(Designing, ABlockTakesItsParamsAlongAndAnEditReachesEveryUse) {
    openImage("[1, 8, 8, 3]");
    addChain("conv width=4, relu, output");
    const Tensor before = viewed();
    document.select({slot("conv"), slot("activation")});
    press("B");
    enter("stem");
    EXPECT_EQ(attribute("stem", "params"), R"({"width": "width"})");
    EXPECT_EQ(viewed().dims(), before.dims());
    addChain("stem");
    EXPECT_THAT(inputsOf("output"), ElementsAre("stem_2"));
    EXPECT_EQ(document.model().blocks().size(), 1);
    document.goTo({{{"stem_2"}}});
    renameParam(document, "width", "channels");
    changeAttribute(document, {"conv"}, "strides", Dims{2, 2});
    trigger("Keep the Block in the Library");
    document.goTo({});
    EXPECT_EQ(attribute("stem", "params"), R"({"channels": "width"})");
    EXPECT_EQ(shapeOf("output"), "1×2×2×4");

    document.history().setClean();
    openImage("[1, 6, 6, 1]");
    addChain("stem");
    EXPECT_EQ(shapeOf("stem"), "1×3×3×4");
}

TEST_F(Designing, ABlockIsRefusedWhereAPathLeavesItAndComesBack) {
    openImage("[1, 8, 8, 3]");
    addChain("conv, relu, bn");
    document.select({slot("conv"), slot("normalize")});
    press("B");
    enter("unit");
    EXPECT_THAT(one<QLabel>("hint")->text().toStdString(), HasSubstr(R"(Select "activation" too)"));
    EXPECT_THAT(document.model().blocks(), IsEmpty());
}

TEST_F(Designing, CopiesOfALayerHaveWeightsOfTheirOwn) {
    openImage("[1, 4, 4, 3]");
    for (const char* name : {"conv", "matmul"}) {
        document.select({slot("x")});
        addChain(name);
        const Tensor original = viewed();
        press("Ctrl+D");
        EXPECT_NE(viewed(), original) << name;
    }
}

TEST_F(Designing, DroppedWeightsTrainTheLayersAndAreSavedWithTheGraph) {
    for (const char* name : {"layers.json", "trained.safetensors"})
        std::filesystem::copy(test::sourcePath("tests/pytorch") / name, scratch / name);
    openFile(scratch / "layers.json");
    const auto trainingOf = [&](const char* id) { return canvas.scene().figure(slot(id)).training; };
    EXPECT_EQ(trainingOf("stage"), "seeded");
    document.select({slot("head")});
    const Tensor seeded = viewed();
    dropFile(scratch / "trained.safetensors", emptySpot());
    QApplication::processEvents();
    waitForFiles();
    EXPECT_EQ(trainingOf("stage"), "trained");
    document.select({slot("head")});
    EXPECT_NE(viewed(), seeded);
    addChain("linear");
    EXPECT_EQ(errors(), 0);
    EXPECT_EQ(trainingOf("dense"), "seeded");
    press("Ctrl+S");
    EXPECT_THAT(readFile(scratch / "layers.json"), HasSubstr(R"("weights": "trained.safetensors")"));

    document.goTo({{{"stage", 2}}});
    document.select({slot("y")});
    const Tensor inside = viewed();
    document.goTo({});
    document.select({slot("stage")});
    EXPECT_EQ(viewed(), inside);
    trigger("Forget Trained Weights");
    document.select({slot("head")});
    EXPECT_EQ(viewed(), seeded);
}

}  // namespace
}  // namespace sw::editor
