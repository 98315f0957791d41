#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/io/npy.h"
#include "tests/app/editor/editor_test.h"

namespace sw::editor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* layerNodes = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["batch", 3, 6, 10]}},
    {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [64, 3, 3, 3], "fill": "noise"}},
    {"id": "layer", "op": "conv", "inputs": ["x", "w"], "attrs": {"layout": "NCHW"}},
    {"id": "y", "op": "output", "inputs": ["layer"]})";

class Models : public EditorTest {
protected:
    void openOnnx() {
        openFolded(layerNodes);
        chooseNext(scratch / "model.onnx");
        answerNext(QMessageBox::Save);
        trigger("ONNX Model…");
        dropFile(scratch / "model.onnx", emptySpot());
        ASSERT_THAT(window.windowTitle().toStdString(), HasSubstr("model.onnx"));
    }

    std::string layerId() const { return inputsOf("y").at(0); }
    const Attachment* weightsOf(const std::string& id) const {
        return graph().find(inputsOf(id).at(1))->attachment.get();
    }
};

TEST_F(Models, SavingAnOnnxModelAsksForAGraphFileAndKeepsTheWeights) {
    openOnnx();
    const std::string original = readFile(scratch / "model.onnx");
    click(nodeAt("y"));
    const Tensor before = viewed();
    ASSERT_EQ(before.dims(), Dims({1, 64, 4, 8}));
    chooseNext(scratch / "model.json");
    press("Ctrl+S");
    EXPECT_EQ(readFile(scratch / "model.onnx"), original);
    EXPECT_THAT(readFile(scratch / "model.json"), HasSubstr("model.weights/"));
    openFile(scratch / "model.json");
    click(nodeAt("y"));
    EXPECT_TRUE(viewed() == before);
}

TEST_F(Models, CopiesAndEditsShareTheirWeights) {
    openOnnx();
    const Attachment* weights = weightsOf(layerId());
    ASSERT_NE(weights, nullptr);
    click(nodeAt(inputsOf(layerId()).at(1)));
    EXPECT_THAT(one<QLabel>("data note")->text().toStdString(), HasSubstr("imported values"));
    fillIn(one<QLineEdit>("name"), "renamed");
    click(nodeAt(layerId()));
    press("Ctrl+D");
    EXPECT_EQ(weightsOf(selectedIds().at(0)), weights);
    press("Ctrl+X");
    answerNext(QMessageBox::Discard);
    press("Ctrl+N");
    press("Ctrl+V");
    EXPECT_EQ(weightsOf(selectedIds().at(0)), weights);
}

TEST_F(Models, EveryExportWritesItsFormatAndLeavesTheDocumentAlone) {
    openFolded(layerNodes);
    for (const auto& [entry, name, mark] : {std::tuple("Graph JSON…", "a.json", "\"shapewire\""),
                                            {"Graphviz DOT…", "a.dot", "batch×64×4×8"},
                                            {"SVG Picture…", "a.svg", "batch×64×4×8"},
                                            {"PNG Picture…", "a.png", "IHDR"}}) {
        chooseNext(scratch / name);
        trigger(entry);
        EXPECT_THAT(readFile(scratch / name), HasSubstr(mark)) << name;
    }
    click(nodeAt("layer"));
    chooseNext(scratch / "part.onnx");
    answerNext(QMessageBox::Save);
    trigger("Selection as an ONNX Model…");
    const Graph part = openGraph(scratch / "part.onnx");
    EXPECT_EQ(part.nodeCount(), 4);
    EXPECT_EQ(Inference(part).errorCount(), 0);
    EXPECT_EQ(document.path(), scratch / "graph.json");

    click(nodeAt("x"));
    press("Del");
    chooseNext(scratch / "broken.onnx");
    answerNext(QMessageBox::Ok);
    trigger("ONNX Model…");
    EXPECT_THAT(lastMessage, HasSubstr("layer"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "broken.onnx"));
}

TEST_F(Models, AFileDroppedOnAnInputBecomesItsData) {
    openFolded(layerNodes);
    dropFile(writePhoto(), nodeAt("x"));
    EXPECT_EQ(graph().nodeCount(), 4);
    ASSERT_EQ(viewed().dims(), Dims({1, 3, 6, 10}));
    EXPECT_FLOAT_EQ(viewed().elements<float>()[60], 0.2F);

    writeNpy(scratch / "wrong.npy", Tensor::filled(DType::Float32, {5}, 1));
    answerNext(QMessageBox::Ok);
    dropFile(scratch / "wrong.npy", nodeAt("x"));
    EXPECT_THAT(lastMessage, HasSubstr("does not suit"));
    const Tensor pair = Tensor::filled(DType::Float32, {2, 3, 6, 10}, 4);
    writeNpy(scratch / "pair.npy", pair);
    dropFile(scratch / "pair.npy", nodeAt("x"));
    EXPECT_TRUE(viewed() == pair);

    click(nodeAt("layer"));
    settle();
    EXPECT_EQ(window.parts().previews.find(slot("layer"))->axes.channel, 1);
}

TEST_F(Models, ATrialSizeIsSavedAndUndone) {
    openFolded(layerNodes);
    settle();
    fillIn(one<QLineEdit>("trial batch"), "5");
    click(nodeAt("y"));
    EXPECT_EQ(viewed().dims(), Dims({5, 64, 4, 8}));
    EXPECT_EQ(shapeOf("y"), "batch×64×4×8");
    press("Ctrl+S");
    EXPECT_EQ(toJson(readGraphFile(scratch / "graph.json").extras()["editor"]), R"({"trial_sizes": {"batch": 5}})");
    press("Ctrl+Z");
    EXPECT_EQ(viewed().dims(), Dims({1, 64, 4, 8}));
}

TEST_F(Models, TrialSizesHaveARowForEachNameOfTheModelThatIsOpen) {
    const std::vector<std::vector<std::string>> models{{"b", "h", "w"}, {"n"}, {}, {"b", "n", "t"}, {"h", "w"}};
    for (const std::vector<std::string>& names : models) {
        open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": )" + toJson(names) + "}}");
        for (const std::string name : {"b", "h", "w", "n", "t"})
            EXPECT_EQ(all<QLineEdit>("trial " + QString::fromStdString(name)).size(), std::ranges::count(names, name));
    }
}

TEST_F(Models, ATrialSizeShowsWhatThePreviewsTook) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, "length", 1]}},
        {"id": "wide", "op": "pool", "inputs": ["x"], "attrs": {"mode": "max", "kernel": [100]}})");
    settle();
    // The usual 64, doubled until the window fits.
    EXPECT_EQ(one<QLineEdit>("trial length")->placeholderText(), "128");
}

TEST_F(Models, AnOpaqueNodeStopsOnlyWhatDependsOnIt) {
    open(std::string(sampleNodes) + R"(,
        {"id": "alien", "op": "opaque", "inputs": ["sum"], "attrs": {"op_type": "LSTM", "outputs": [{"dtype": "float32", "shape": [2]}]}},
        {"id": "y", "op": "output", "inputs": ["alien"]})");
    EXPECT_EQ(canvas.scene().figure(slot("alien")).state, NodeFigure::State::Opaque);
    click(nodeAt("pool"));
    EXPECT_EQ(viewed().dims(), Dims({1, 2, 2, 3}));
    EXPECT_EQ(shapeOf("y"), "2");
    EXPECT_THAT(window.parts().previews.find(slot("y"))->thumbnail.text.toStdString(), HasSubstr("alien"));
    EXPECT_EQ(one<QLabel>("summary")->text(), "1 warning");
}

TEST_F(Models, EachOfSeveralOutputsIsWiredAndViewed) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [3], "values": [7, 8, 9]}},
            {"id": "parts", "op": "split", "inputs": ["x"], "attrs": {"parts": 3}}, {"id": "y", "op": "output"})");
    click(outputAt("parts", 2));
    EXPECT_TRUE(viewed() == Tensor::of(DType::Int32, {1}, {9}));
    one<QSpinBox>("output")->setFocus();
    press("Down");
    EXPECT_TRUE(viewed() == Tensor::of(DType::Int32, {1}, {8}));
    drag(outputAt("parts", 1), inputAt("y", 0));
    click(nodeAt("y"));
    EXPECT_EQ(one<QLineEdit>("input 0")->text(), "parts:1");
    fillIn(one<QLineEdit>("input 0"), "parts:2");
    EXPECT_TRUE(viewed() == Tensor::of(DType::Int32, {1}, {9}));
}

TEST_F(Models, WiresStayWithTheirAttributesAsPortsComeAndGo) {
    open(R"({"id": "x", "op": "input", "attrs": {"dtype": "int32", "shape": [3], "values": [7, 8, 9]}},
            {"id": "end", "op": "input", "attrs": {"dtype": "int64", "shape": [1], "values": [2]}},
            {"id": "cut", "op": "slice", "inputs": ["x", "end"], "attrs": {"starts": [1], "ends": "wired"}})");
    click(nodeAt("cut"));
    EXPECT_TRUE(viewed() == Tensor::of(DType::Int32, {1}, {8}));
    fillIn(one<QLineEdit>("starts"), "wired");
    EXPECT_EQ(canvas.scene().figure(slot("cut")).inputs.at(1).name, "starts");
    EXPECT_THAT(inputsOf("cut"), ElementsAre("x", "", "end"));
    fillIn(one<QLineEdit>("starts"), "0");
    EXPECT_TRUE(viewed() == Tensor::of(DType::Int32, {2}, {7, 8}));
}

TEST_F(Models, NothingIsWiredFromAnOutput) {
    openFolded(layerNodes);
    EXPECT_THAT(canvas.scene().figure(slot("y")).outputs, IsEmpty());
    click(nodeAt("y"));
    press("Tab");
    enter("identity");
    EXPECT_EQ(graph().nodeCount(), 5);
    EXPECT_THAT(graph().consumers(slot("y")), IsEmpty());
}

TEST_F(Models, AnExampleSaysWhatToTry) {
    trigger("edges");
    EXPECT_THAT(one<QLabel>("introduction")->text().toStdString(), HasSubstr("Select the blur"));
}

TEST_F(Models, AFreeSizeIsAQuestionMark) {
    openFolded(layerNodes);
    click(nodeAt("x"));
    fillIn(all<QLineEdit>("shape").at(2), "?");
    EXPECT_EQ(attribute("x", "shape"), R"(["batch", 3, null, 10])");
    EXPECT_EQ(all<QLineEdit>("shape").at(2)->text(), "?");
}

TEST_F(Models, ALongModelOpensLegiblyAtItsInput) {
    std::string nodes = R"({"id": "n0", "op": "input", "attrs": {"dtype": "float32", "shape": [2]}})";
    for (int k = 1; k < 20; ++k)
        nodes += fmt::format(R"(, {{"id": "n{}", "op": "identity", "inputs": ["n{}"]}})", k, k - 1);
    openFolded(nodes);
    EXPECT_EQ(detailAt(canvas.camera().zoom), Detail::Full);
    EXPECT_TRUE(canvas.camera().view(canvas.size()).contains(canvas.scene().figure(slot("n0")).box()));
    EXPECT_THAT(listedProblems(), IsEmpty());
}

}  // namespace
}  // namespace sw::editor
