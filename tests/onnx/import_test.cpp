#include "core/formats/onnx/onnx.h"
#include "core/graph/edits.h"
#include "core/infer/inference.h"
#include "tests/onnx/support.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using test::declared;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Import = test::ThroughFiles;

constexpr int float32 = ::onnx::TensorProto::FLOAT;
constexpr int complex64 = ::onnx::TensorProto::COMPLEX64;

::onnx::ModelProto modelWith(const std::string& graph, int opset = 17) {
    return test::modelOf(
        fmt::format("ir_version: 8 opset_import {{ domain: '' version: {} }} graph {{ name: 'g' {} }}", opset, graph));
}

/// From "x" to "y", each 1×1×4 floats.
::onnx::ModelProto between(const std::string& contents, int opset = 17) {
    return modelWith("input " + declared("x", float32, {"1", "1", "4"}) + contents + "output " +
                         declared("y", float32, {"1", "1", "4"}),
                     opset);
}

TEST_F(Import, KeepsNamesNotesAndFieldsNewerThanOurs) {
    ::onnx::ModelProto model =
        modelWith("doc_string: 'about the graph' input " + declared("x", float32, {"batch", "", "-1"}) + "input " +
                  declared("w", float32, {"1"}) + R"(
        initializer { name: 'w' dims: 1 data_type: 1 raw_data: '\000\000\000@' doc_string: 'may be overridden' }
        node { op_type: 'Constant' output: 'c' name: 'three' attribute { name: 'value_float' type: FLOAT f: 3 } }
        node { op_type: 'Sum' input: ['x', 'w', 'c'] output: 'total' name: 'x' doc_string: 'named like a tensor' }
        node { op_type: 'Dropout' input: ['total', 'c'] output: ['y', 'mask'] name: 'drop' }
        value_info )" +
                  declared("total", float32, {"batch", "rows", "columns"}) + "output " +
                  declared("y", float32, {"n", "", ""}) + "output " + declared("x", float32, {"batch", "", "-1"}));
    model.MergeFrom(
        test::modelOf("producer_name: 'größe' model_version: 7 metadata_props { key: 'author' value: 'me' }"));
    model.mutable_unknown_fields()->AddVarint(99, 5);
    model.mutable_graph()->mutable_node(1)->mutable_unknown_fields()->AddLengthDelimited(9, "\n\1k\22\1v");
    model.mutable_graph()->mutable_input(0)->mutable_unknown_fields()->AddFixed32(77, 1);
    // A newer ONNX library knows field 9.
    ASSERT_TRUE(model.ParseFromString(model.SerializeAsString()));

    const Graph graph = throughJson(imported(model));
    EXPECT_THAT(test::outlineOf(graph), ElementsAre("x: input", "w: constant", "three: constant", "total: eltwise",
                                                    "drop: identity", "y: output", "x_2: output"));
    EXPECT_EQ(toJson(graph.find("x")->attrs["shape"]), R"(["batch", null, null])");
    EXPECT_EQ(exported(graph).DebugString(), model.DebugString());
    test::expectResults(reference, graph, {{"x", Tensor::filled(DType::Float32, {1, 2, 3}, 1)}},
                        {{"y", Tensor::filled(DType::Float32, {1, 2, 3}, 6)}});
}

TEST_F(Import, ForgetsWhatAnEditMadeUntrue) {
    Graph graph =
        imported(between("node { op_type: 'Sum' input: ['x', 'x'] output: 'mid' name: 'n' } node { op_type: 'Relu' "
                         "input: 'mid' output: 'y' }"
                         "value_info " +
                         declared("mid", float32, {"1", "1", "width"})));
    graph.apply(setAttribute(graph, "x", "shape", Dims{5}));
    graph.apply(setAttribute(graph, "n", "mode", "prod"));
    const ::onnx::ModelProto model = exported(graph);
    EXPECT_THAT(test::operatorsOf(model), ElementsAre("Mul", "Relu"));
    EXPECT_EQ(model.graph().value_info(0).type().DebugString(), model.graph().input(0).type().DebugString());
    EXPECT_EQ(model.graph().output(0).type().DebugString(), model.graph().input(0).type().DebugString());
}

TEST_F(Import, MakesOpaqueWhateverItDoesNotImplement) {
    const std::string kernel = "attribute { name: 'kernel_shape' type: INTS ints: 1 }";
    for (const auto& [node, reason] : std::map<std::string, std::string>{
             {"op_type: 'RandomUniformLike' output: 'y'", "no such operator"},
             {"op_type: 'Relu' domain: 'theirs' output: 'y'", "no such operator"},
             {"op_type: 'Relu' output: 'y' attribute { name: 'novel' type: INT i: 1 }", "\"novel\""},
             {"op_type: 'Relu' input: 'x' output: 'y'", "its input"},
             {"op_type: 'Cast' output: 'y' attribute { name: 'to' type: INT i: 8 }", "string"},
             {"op_type: 'Relu' output: ['spare', 'y']", "its output \"y\""},
             {"op_type: 'MaxPool' output: 'y' attribute { name: 'pads' type: INTS ints: [1, 1] }" + kernel,
              "padding"}}) {
        SCOPED_TRACE(node);
        const ::onnx::ModelProto model = between("node { name: 'odd' input: 'x' " + node + "}");
        const Graph graph = imported(model);
        ASSERT_EQ(graph.find("odd")->op, "opaque");
        EXPECT_THAT(graph.find("odd")->attrs["reason"].text(), HasSubstr(reason));
        EXPECT_EQ(exported(throughJson(graph)).DebugString(), model.DebugString());
    }
    EXPECT_TRUE(test::hasOpaque(imported(between("node { op_type: 'Relu' input: 'x' output: 'y' }", 99))));
}

TEST_F(Import, RunsAllButWhatNeedsAnOpaqueNode) {
    const Graph graph = imported(between(R"(
        node { op_type: 'Neg' input: 'x' output: 'a' name: 'before' }
        node { op_type: 'RandomUniformLike' input: 'a' output: 'b' name: 'odd' }
        node { op_type: 'Neg' input: 'b' output: 'y' name: 'after' } value_info )" +
                                         declared("b", float32, {"1", "1", "4"})));
    EXPECT_EQ(toString(Inference(graph).outputs(graph.slotOf("after")).at(0)), "float32 1×1×4");
    const Results results = reference.run(graph, {.observed = {{"before"}, {"y"}}, .sampleMissing = true});
    EXPECT_TRUE(results.tensors[0] && !results.tensors[1]);
    EXPECT_THAT(results.failures.at(0).reason, HasSubstr("\"odd\""));
}

TEST_F(Import, KeepsTheSubgraphsFunctionsAndTensorsThatItCannotRun) {
    const std::string branch =
        "type: GRAPH g { name: 'branch' node { op_type: 'Neg' input: 'x' output: 'inner' doc_string: '" +
        std::string(2000, '.') + "' } output { name: 'inner' } }";
    ::onnx::ModelProto model = between(
        "input " + declared("flag", ::onnx::TensorProto::BOOL, {}) + "input " + declared("wide", complex64, {"2"}) + R"(
        initializer { name: 'raw' dims: 1 data_type: 14 raw_data: '12345678' }
        initializer { name: 'listed' dims: 1 data_type: 14 float_data: [1, 2] }
        sparse_initializer { values { name: 'few' dims: 1 data_type: 14 float_data: 1 } indices { dims: 1 data_type: 7 int64_data: 0 } dims: 4 }
        node { op_type: 'Sum' input: ['wide', 'raw', 'listed'] output: 'sum' }
        node { op_type: 'Twice' domain: 'local' input: 'few' output: ['', 'twice'] }
        node { op_type: 'Choose' domain: 'local' name: 'choose' input: 'flag' output: 'y' attribute { name: 'then_branch' )" +
        branch + "} attribute { name: 'else_branch' type: GRAPH g { name: 'pass' output { name: 'x' } } } }");
    model.MergeFrom(test::modelOf(
        "opset_import { domain: 'local' version: 1 } functions { name: 'Twice' domain: 'local' input: 'a' }"));

    Graph graph = throughJson(imported(model));
    EXPECT_EQ(Inference(graph).errorCount(), 0);
    EXPECT_TRUE(graph.find("choose")->inputs == (std::vector<Wire>{{"flag"}, {"x"}}));
    EXPECT_LT(file_size(scratch / "graph.json"), 3000);
    EXPECT_EQ(exported(graph).DebugString(), model.DebugString());

    graph.apply(renameNode(graph, "x", "picture"));
    const ::onnx::NodeProto choose = exported(graph).graph().node(2);
    EXPECT_EQ(choose.attribute(0).g().node(0).input(0), "picture");
    EXPECT_EQ(choose.attribute(1).g().output(0).name(), "picture");
}

::onnx::ModelProto withSideFile(const std::string& location) {
    return modelWith(
        "initializer { name: 'w' dims: 20 data_type: 2 data_location: EXTERNAL external_data { key: 'location' value: "
        "'" +
        location + "' } external_data { key: 'offset' value: '2' } } output " +
        declared("w", ::onnx::TensorProto::UINT8, {"20"}));
}

TEST_F(Import, ReadsSideFilesOnceAndForAll) {
    create_directory(scratch / "below");
    writeFile(scratch / "below/w.bin", "--" + std::string(20, 'a'));
    const Graph graph = imported(withSideFile("below/w.bin"));
    resize_file(scratch / "below/w.bin", 21);
    test::expectResults(reference, graph, {}, {{"w", Tensor::filled(DType::UInt8, {20}, 'a')}});
    EXPECT_THAT([&] { imported(withSideFile("below/w.bin")); },
                ThrowsMessage<Error>(HasSubstr("\"below/w.bin\" is cut off")));
    EXPECT_THAT([&] { imported(withSideFile("absent.bin")); }, ThrowsMessage<Error>(HasSubstr("absent.bin")));
}

TEST_F(Import, OpensAModelAndItsSideFileThatAreLinksIntoOneFolder) {
    const Graph graph = test::graphOf(R"(
        {"id": "w", "op": "constant", "attrs": {"dtype": "int32", "shape": [2000], "fill": "ones"}},
        {"id": "y", "op": "output", "inputs": ["w"]})");
    for (const char* folder : {"snapshot", "blobs"}) makeFolder(scratch / folder);
    StagedFiles files;
    onnx::stageModel(onnx::exportModel(graph), scratch / "snapshot/model.onnx", files, 0);
    files.commit();
    for (const auto& [name, blob] : {std::pair{"model.onnx", "1a"}, {"model.onnx.data", "2b"}}) {
        std::filesystem::rename(scratch / "snapshot" / name, scratch / "blobs" / blob);
        create_symlink(std::filesystem::path("../blobs") / blob, scratch / "snapshot" / name);
    }
    test::expectResults(reference, openGraph(scratch / "snapshot/model.onnx"), {},
                        {{"y", Tensor::filled(DType::Int32, {2000}, 1)}});
}

TEST_F(Import, RefusesASideFileOutsideItsFolder) {
    const test::Scratch elsewhere;
    const std::filesystem::path outside = elsewhere / "w.bin";
    writeFile(outside, std::string(22, 'a'));
    create_symlink(outside, scratch / "link.bin");
    create_directory_symlink(elsewhere.path(), scratch / "linked");
    for (const std::string& location :
         std::vector<std::string>{outside, relative(outside, scratch.path()), "link.bin", "linked/w.bin"}) {
        const auto isRefused = ThrowsMessage<Error>(HasSubstr(quote(location) + " is outside"));
        EXPECT_THAT([&] { imported(withSideFile(location)); }, isRefused);
        ::onnx::ModelProto nested =
            between("node { op_type: 'If' input: 'x' output: 'y' attribute { name: 'then_branch' type: GRAPH } }");
        *nested.mutable_graph()->mutable_node(0)->mutable_attribute(0)->mutable_g() = withSideFile(location).graph();
        EXPECT_THAT([&] { imported(nested); }, isRefused);
    }
}

TEST_F(Import, RefusesAFileCutAnywhere) {
    const std::string whole = between("node { op_type: 'Relu' input: 'x' output: 'y' }").SerializeAsString();
    for (size_t length = 0; length < whole.size(); ++length) {
        writeFile(scratch / "cut.onnx", whole.substr(0, length));
        EXPECT_THAT([&] { openGraph(scratch / "cut.onnx"); },
                    ThrowsMessage<Error>(AllOf(HasSubstr("cut.onnx"), HasSubstr("cut off"))))
            << length;
    }
}

TEST_F(Import, SaysWhatIsWrongWithAModel) {
    const std::string relu = "node { op_type: 'Relu' input: 'x' output: 'y' }";
    for (const auto& each : std::map<std::string, std::string>{
             {"node { op_type: 'Relu' input: 'ghost' output: 'y' }", "\"ghost\", which it never defines"},
             {"node { op_type: 'Relu' input: 'y' output: 'y' }", "cycle"},
             {relu + relu, "\"y\" twice"},
             {relu + "initializer { name: 'w' dims: 2 data_type: 1 raw_data: '1234' }", "\"w\" has 4 bytes"},
             {relu + "initializer { name: 'w' dims: 99999999999 data_type: 1 }", "\"w\" has 0 values"},
             {relu + "initializer { name: 'w' dims: -1 data_type: 1 }", "negative"}}) {
        EXPECT_THAT([&] { imported(between(each.first)); }, ThrowsMessage<Error>(HasSubstr(each.second)));
    }
}

TEST_F(Import, SortsNodesThatStandOutOfOrder) {
    const Graph graph = imported(
        between("node { op_type: 'Relu' input: 'a' output: 'y' } node { op_type: 'Neg' input: 'x' output: 'a' }"));
    EXPECT_THAT(test::operatorsOf(exported(graph)), ElementsAre("Neg", "Relu"));
}

}  // namespace
}  // namespace sw
