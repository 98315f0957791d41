#include "core/formats/onnx/onnx.h"
#include "core/graph/edits.h"
#include "tests/onnx/support.h"
#include "tests/support/cases.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using Export = test::ThroughFiles;

Graph atOpset(Graph graph, int opset) {
    graph.apply({{Patch::SetExtras{{{"onnx", Fields{{"ir_version", 3}, {"opsets", Fields{{"", opset}}}}}}}}});
    return graph;
}

TEST_F(Export, IsOneMoreBackendForEveryCase) {
    for (const test::GraphCase& each : test::graphCases()) {
        if (each.outputs.empty()) continue;
        for (int opset : {7, 12, 17, 22}) {
            SCOPED_TRACE(fmt::format("{} at opset {}", each.name, opset));
            // Without its metadata, the model is read as any other tool would read it.
            onnx::Model model = onnx::exportModel(atOpset(each.graph, opset));
            model.notes.erase("metadata");
            const Graph plain = onnx::importModel(model);
            // Blocks of three axes pass through more axes than we have.
            const auto isTooDeep = [](const NodePtr& node) {
                return toJson(node->attrs["reason"]).find("rank 9") != std::string::npos;
            };
            if (std::ranges::none_of(plain.nodes(), isTooDeep))
                test::expectResults(reference, plain, each.inputs, each.outputs);
        }
    }
}

TEST_F(Export, GivesEveryCaseItsOwnNodesBack) {
    for (const test::GraphCase& each : test::graphCases()) {
        if (each.fields.find("error")) continue;
        SCOPED_TRACE(each.name);
        const Graph back = imported(exported(each.graph));
        ASSERT_THAT(test::outlineOf(back), testing::UnorderedElementsAreArray(test::outlineOf(each.graph)));
        for (const NodePtr& node : each.graph.nodes())
            EXPECT_TRUE(back.find(node->id)->inputs == node->inputs) << node->id;
        if (!each.outputs.empty()) test::expectResults(reference, back, each.inputs, each.outputs);
    }
}

const char* const weightedSum = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "fill": "ramp"}},
    {"id": "mix", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "sum", "coefficients": [2, 3]}},
    {"id": "y", "op": "output", "inputs": ["mix"]})";

Tensor pair(double first, double second) {
    return Tensor::of(DType::Float32, {2}, {first, second});
}

TEST_F(Export, TrustsNoHintOnceAnotherToolChangedTheNodes) {
    const ::onnx::ModelProto model = exported(test::graphOf(weightedSum));
    ASSERT_THAT(test::operatorsOf(model), ElementsAre("Mul", "Mul", "Add"));
    EXPECT_EQ(imported(model).find("x")->attrs["fill"], Value("ramp"));

    ::onnx::ModelProto subtracts = model;
    subtracts.mutable_graph()->mutable_node(2)->set_op_type("Sub");
    test::expectResults(reference, imported(subtracts), {{"x", pair(1, 2)}}, {{"y", pair(-1, -2)}});

    ::onnx::ModelProto retrained = model;
    retrained.mutable_graph()->mutable_initializer(0)->set_raw_data(model.graph().initializer(1).raw_data());
    test::expectResults(reference, imported(retrained), {{"x", pair(1, 2)}}, {{"y", pair(6, 12)}});

    ::onnx::ModelProto tapped = model;
    const std::string& inner = model.graph().node(0).output(0);
    tapped.mutable_graph()->add_output()->set_name(inner);
    test::expectResults(reference, imported(tapped), {{"x", pair(1, 2)}}, {{"y", pair(5, 10)}, {inner, pair(2, 4)}});

    ::onnx::ModelProto garbled = model;
    garbled.mutable_metadata_props(0)->set_value("{");
    test::expectResults(reference, imported(garbled), {{"x", pair(1, 2)}}, {{"y", pair(5, 10)}});
}

TEST_F(Export, DropsQuantizationThatAnotherToolsNodeWouldMisread) {
    ::onnx::ModelProto model = exported(test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "uint8", "shape": [1], "scale": 0.5, "zero_point": 9}},
        {"id": "wide", "op": "pad", "inputs": ["x"], "attrs": {"padding": [[1, 0]]}},
        {"id": "y", "op": "output", "inputs": ["wide"]})"));
    model.mutable_graph()->mutable_node(0)->mutable_input()->RemoveLast();
    test::expectResults(reference, imported(model), {{"x", Tensor::of(DType::UInt8, {1}, {5})}},
                        {{"y", Tensor::of(DType::UInt8, {2}, {0, 5})}});
}

TEST_F(Export, SpellsOutWhatOnnxRuntimeWouldGetWrongOrRefuse) {
    const ::onnx::ModelProto model = exported(test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 1, 4]}},
        {"id": "blur", "op": "pool", "inputs": ["x"], "attrs": {"mode": "avg", "kernel": [2], "padding": "same", "count_include_pad": true, "layout": "NCHW"}},
        {"id": "q", "op": "input", "attrs": {"dtype": "uint8", "shape": [2]}},
        {"id": "minus", "op": "unary", "inputs": ["q"], "attrs": {"mode": "neg"}})"));
    EXPECT_THAT(test::operatorsOf(model), ElementsAre("Pad", "AveragePool", "Cast", "Neg", "Cast"));
}

TEST_F(Export, RaisesTheOpsetOnlyWhereThatIsNeededAndSafe) {
    Graph graph = imported(test::modelOf(
        "ir_version: 4 opset_import { version: 9 } graph { input " + test::declared("x", 1, {"2", "2"}) +
        "node { op_type: 'Dropout' input: 'x' output: 'y' } output " + test::declared("y", 1, {"2", "2"}) + "}"));
    graph.apply(Patch().put({"soft", "activation", {{"x"}}, {{"mode", "gelu"}}}));
    EXPECT_EQ(exported(graph).opset_import(0).version(), 9);
    EXPECT_THAT(test::operatorsOf(exported(graph)), Contains("Dropout"));

    graph.apply(Patch().put({"upper", "triangle", {{"x"}}}));
    const ::onnx::ModelProto raised = exported(graph);
    EXPECT_EQ(raised.opset_import(0).version(), 14);
    EXPECT_EQ(raised.ir_version(), 7);
    EXPECT_THAT(test::operatorsOf(raised), Not(Contains("Dropout")));

    graph.apply(Patch().put({"odd", "opaque", {{"x"}}, {{"op_type", "Hardmax"}}, {{"onnx", Fields{{"opset", 9}}}}}));
    EXPECT_THAT([&] { exported(graph); },
                ThrowsMessage<Error>(AllOf(HasSubstr("\"upper\" needs opset 14"), HasSubstr("\"odd\""))));
}

TEST_F(Export, RefusesAGraphWithErrorsAndLeavesTheOldFile) {
    Graph graph = test::graphOf(weightedSum);
    const std::string before = exported(graph).SerializeAsString();
    graph.apply(setAttribute(graph, "mix", "mode", "blend"));
    EXPECT_THAT([&] { exported(graph); },
                ThrowsMessage<Error>(AllOf(HasSubstr("exported.onnx"), HasSubstr("\"mix\""))));
    EXPECT_EQ(test::loadModel(scratch / "exported.onnx").SerializeAsString(), before);
}

TEST_F(Export, SaysWhatItHadToChange) {
    Graph graph = test::graphOf(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2, 4]}},
        {"id": "scale", "op": "constant", "attrs": {"dtype": "float32", "shape": [4], "fill": "ones"}},
        {"id": "norm", "op": "normalize", "inputs": ["x", "scale"], "attrs": {"mode": "layer"}},
        {"id": "curve", "op": "activation", "inputs": ["norm"], "attrs": {"mode": "celu"}},
        {"id": "y", "op": "output", "inputs": ["curve"]})");
    EXPECT_THAT(saveGraph(graph, scratch / "new.onnx"), testing::IsEmpty());
    graph.apply({{Patch::SetExtras{{{"onnx", Fields{{"ir_version", 6}, {"opsets", Fields{{"", 11}}}}}}}}});
    // Celu came in opset 12, and LayerNormalization in 17.
    EXPECT_THAT(saveGraph(graph, scratch / "old.onnx"),
                testing::ElementsAre(testing::HasSubstr(R"(opset 12, not 11, because node "curve")"),
                                     testing::ContainsRegex("1 normalize node is spelled out.*Opset 17")));
}

TEST_F(Export, KeepsInfinityThroughAClipWithOneBound) {
    const Graph graph = test::graphOf(R"(
        {"id": "x", "op": "constant", "attrs": {"dtype": "float32", "shape": [2], "values": [-1, "inf"]}},
        {"id": "clip", "op": "clip", "inputs": ["x"], "attrs": {"min": 0}},
        {"id": "y", "op": "output", "inputs": ["clip"]})");
    auto model = exported(graph);
    model.clear_metadata_props();
    test::expectResults(reference, imported(model), {}, {{"y", Tensor::of(DType::Float32, {2}, {0, INFINITY})}});
}

TEST_F(Export, MovesLargeTensorsToASideFilePastTheLimit) {
    const Graph graph = test::graphOf(R"(
        {"id": "a", "op": "constant", "attrs": {"dtype": "int32", "shape": [300], "fill": "ramp", "range": [0, 299]}},
        {"id": "b", "op": "constant", "attrs": {"dtype": "int32", "shape": [300], "fill": "ramp", "range": [299, 0]}},
        {"id": "sum", "op": "eltwise", "inputs": ["a", "b"], "attrs": {"mode": "sum"}},
        {"id": "y", "op": "output", "inputs": ["sum"]})");
    StagedFiles files;
    onnx::stageModel(onnx::exportModel(graph), scratch / "large.onnx", files, 2000);
    files.commit();
    EXPECT_LT(file_size(scratch / "large.onnx"), 1000);
    EXPECT_EQ(file_size(scratch / "large.onnx.data"), 4096 + 1200);
    test::expectResults(reference, openGraph(scratch / "large.onnx"), {},
                        {{"y", Tensor::filled(DType::Int32, {300}, 299)}});
}

}  // namespace
}  // namespace sw
