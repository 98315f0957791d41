#include <QImage>

#include "core/io/npy.h"
#include "tests/app/cli/command_line.h"

namespace sw::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view doubling = R"(
    {"id": "a=b", "op": "input", "attrs": {"dtype": "float32", "shape": ["n"]}},
    {"id": "twice", "op": "eltwise", "inputs": ["a=b", "a=b"], "attrs": {"mode": "sum"}},
    {"id": "../y", "op": "output", "inputs": ["twice"]})";

TEST_F(CommandLine, CheckReportsShapesAndProblemsAsJson) {
    const Finished done = call({"check", example("broken_broadcast.json"), "--json"});
    EXPECT_EQ(done.status, 1);
    const Fields report = done.json();
    EXPECT_EQ(toJson(report["nodes"].list()[1].fields()["outputs"]), R"([{"dtype": "float32", "shape": [3]}])");
    EXPECT_EQ(toJson(report["nodes"].list()[3].fields()["outputs"]), "[]");
    ASSERT_EQ(report["diagnostics"].list().size(), 1);
    EXPECT_THAT(toJson(report["diagnostics"]),
                HasSubstr(R"("severity": "error", "code": "broadcast_mismatch", "node": "warm")"));
}

TEST_F(CommandLine, RunBindsNamesAndKeepsResultsInTheirFolder) {
    writeGraph(doubling);
    writeNpy(scratch / "x.npy", Tensor::of(DType::Float32, {3}, {1, 2, 3}));
    const Finished done = call({"run", "graph.json", "-i", "a=b=x.npy", "-o", "out/new", "--backend", "CPU", "--json"});
    ASSERT_EQ(done.status, 0) << done.err;
    EXPECT_EQ(toJson(done.json()["outputs"]), R"({"../y": {"dtype": "float32", "shape": [3], "file": "_.._y.npy"}})");
    EXPECT_EQ(readNpy(scratch / "out/new/_.._y.npy"), Tensor::of(DType::Float32, {3}, {2, 4, 6}));
}

TEST_F(CommandLine, SetOverridesAParamAndAWiderFileTypeIsSaid) {
    writeFile(scratch / "graph.json", R"({"shapewire": 1, "params": {"width": 2}, "nodes": [
        {"id": "x", "op": "input", "attrs": {"dtype": "bfloat16", "shape": ["width + 1"], "fill": "count"}},
        {"id": "y", "op": "output", "inputs": ["x"]}]})");
    const Finished done = call({"run", "graph.json", "--set", "width=3", "-o", "out", "--json"});
    EXPECT_EQ(toJson(done.json()["outputs"].fields()["y"].fields()["file_dtype"]), R"("float32")");
    EXPECT_EQ(readNpy(scratch / "out/y.npy"), Tensor::of(DType::Float32, {4}, {0, 1, 2, 3}));
    EXPECT_THAT(call({"check", "graph.json", "--set", "widht=3"}).err, HasSubstr(R"(no param "widht")"));
}

TEST_F(CommandLine, AFaultNamesItsCauseAndWritesNothing) {
    writeGraph(doubling);
    writeFile(scratch / "cut.npy", "\x93NUMPY\x01");
    const std::vector<std::pair<std::vector<std::string>, std::string>> faults{
        {{"graph.json"}, R"(input "a=b" has no data)"},
        {{"graph.json", "-i", "a=b=cut.npy"}, "cut.npy"},
        {{"graph.json", "-i", "a=b=absent.png"}, "absent.png"},
        {{"graph.json", "-i", "z=cut.npy"}, R"(no input "z")"},
        {{"absent.json"}, "absent.json"},
        {{example("broken_broadcast.json")}, R"("warm" cannot broadcast)"},
    };
    for (auto [arguments, cause] : faults) {
        arguments.insert(arguments.begin(), {"run", "-o", "out", "--json"});
        const Finished done = call(arguments);
        EXPECT_EQ(done.status, 1);
        EXPECT_THAT(done.json()["error"].text(), HasSubstr(cause));
        EXPECT_FALSE(std::filesystem::exists(scratch / "out"));
    }
}

TEST_F(CommandLine, WrongUsageIsStatusTwo) {
    writeGraph(doubling);
    for (const std::vector<std::string>& arguments :
         std::vector<std::vector<std::string>>{{},
                                               {"frobnicate"},
                                               {"run", "graph.json"},
                                               {"run", "graph.json", "-o", "out", "-i", "x.npy"},
                                               {"run", "graph.json", "-o", "out", "--backend", "cuda"}}) {
        const Finished done = call(arguments);
        EXPECT_EQ(done.status, 2) << done.err;
        EXPECT_EQ(done.out, "");
    }
    EXPECT_THAT(call({"run", "--help"}).out, HasSubstr("NAME=FILE"));
}

TEST_F(CommandLine, WithoutADriverAutoIsTheCpuAndVulkanFails) {
    environment.insert("VK_ICD_FILENAMES", "none.json");
    environment.insert("VK_DRIVER_FILES", "none.json");
    EXPECT_EQ(call({"run", example("edges.json"), "-o", "out", "--json"}).json()["backend"].text(), "cpu");
    EXPECT_EQ(call({"run", example("edges.json"), "-o", "out", "--backend", "vulkan"}).status, 1);
    EXPECT_EQ(call({"devices", "--json"}).json()["auto"].text(), "cpu");
}

TEST_F(CommandLine, ADeviceIsChosenByNumberOrName) {
    const std::string name = call({"devices", "--json"}).json()["devices"].list().at(2).fields()["name"].text();
    for (const std::string& device : {std::string("0"), name}) {
        const Fields report = call({"run", example("edges.json"), "-o", "out", "--device", device, "--json"}).json();
        EXPECT_EQ(report["device"].text(), name);
    }
    EXPECT_THAT(call({"run", example("edges.json"), "-o", "out", "--device", "no such"}).err,
                HasSubstr("0 is " + name));
    EXPECT_EQ(call({"run", example("edges.json"), "-o", "out", "--device", "0", "--backend", "cpu"}).status, 2);
}

TEST_F(CommandLine, TheDeviceTestChecksKernelsAndMeasures) {
    const Fields report = call({"devices", "--test", "--json"}).json();
    EXPECT_EQ(report["ok"], true) << toJson(report["kernels"]);
    EXPECT_GT(report["kernels"].list().size(), 20);
    EXPECT_EQ(report["workloads"].list().size(), 8);
    EXPECT_THAT(toJson(report["products"]), HasSubstr("gflop_per_s"));
}

TEST_F(CommandLine, OpsListsEachOperatorWithItsAttributes) {
    EXPECT_THAT(toJson(call({"ops", "--json"}).json()["operators"]), HasSubstr(R"("name": "count_include_pad")"));
    EXPECT_THAT(call({"ops"}).out, HasSubstr("bias_add(data, bias)"));
}

TEST_F(CommandLine, ThePublishedSchemaAndReferenceAreCurrent) {
    EXPECT_TRUE(call({"ops", "--schema"}).out == readFile(sourcePath("resources/graph.schema.json")))
        << "Run ./dev docs";
    EXPECT_TRUE(call({"ops", "--markdown"}).out == readFile(sourcePath("docs/operator-reference.md")))
        << "Run ./dev docs";
}

TEST_F(CommandLine, CheckCountsParametersArithmeticAndMemory) {
    writeGraph(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["n", 5, 5, 3]}},
        {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [3, 3, 2, 2], "fill": "ones"}},
        {"id": "first", "op": "conv", "inputs": ["x", "w"]},
        {"id": "second", "op": "conv", "inputs": ["first", "w"]})");
    const Fields report = call({"check", "graph.json", "--json"}).json();
    // 4×4×3 and then 3×3×3 results, of 12 multiply-adds each.
    EXPECT_THAT(toJson(report["nodes"].list()[2]),
                HasSubstr(R"("parameters": 36, "arithmetic": "1152*n", "bytes": "192*n")"));
    EXPECT_EQ(toJson(report["total"]), R"({"parameters": 36, "arithmetic": "1800*n", "bytes": "600*n + 144"})");
}

TEST_F(CommandLine, EveryExampleRunsUnlessItIsBrokenOnPurpose) {
    for (const auto& file : std::filesystem::directory_iterator(example(""))) {
        const bool broken = file.path().filename().string().starts_with("broken");
        EXPECT_EQ(call({"run", file.path(), "-o", "out", "--png"}).status, broken ? 1 : 0) << file;
    }
    EXPECT_EQ(QImage(QString::fromStdString(scratch / "out/edges.png")).size(), QSize(256, 192));
    EXPECT_EQ(readNpy(scratch / "out/all_true.npy"), Tensor::filled(DType::Bool, {1, 6, 6, 1}, true));
}

}  // namespace
}  // namespace sw::test
