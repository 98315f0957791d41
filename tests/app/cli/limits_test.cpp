#include "core/tensor/limits.h"

#include "tests/app/cli/command_line.h"

namespace sw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Limits : public CommandLine {
protected:
    std::string refusalOf(const std::vector<std::string>& arguments) {
        const Finished finished = call(arguments);
        EXPECT_EQ(finished.status, 1);
        return finished.err;
    }
};

TEST_F(Limits, AFileThatIsTooLargeIsRefusedUnread) {
    for (const auto& [name, most] : {std::pair("graph.json", maxGraphFileBytes), {"model.onnx", maxOnnxFileBytes}}) {
        writeFile(scratch / name, "");
        std::filesystem::resize_file(scratch / name, most + 1);
        EXPECT_THAT(refusalOf({"check", name}), AllOf(HasSubstr(name), HasSubstr("may have")));
    }
}

TEST_F(Limits, TooManyNodesAreCounted) {
    std::string nodes = "0";
    for (int64_t k = 0; k < maxNodes; ++k) nodes += ",0";
    writeGraph(nodes);
    EXPECT_THAT(refusalOf({"check", "graph.json"}), HasSubstr("2000001 nodes"));
}

TEST_F(Limits, APictureOfTooManyPixelsIsRefusedByItsHeader) {
    writeFile(scratch / "vast.pgm", "P5 20000 20000 255\n");
    EXPECT_THAT(refusalOf({"run", example("edges.json"), "-i", "photo=vast.pgm", "-o", "out"}),
                HasSubstr("20000×20000 pixels"));
}

TEST_F(Limits, TensorsThatFitOneByOneButNotTogetherNameTheLargest) {
    environment.insert("SHAPEWIRE_MEMORY_MIB", "100");
    writeGraph(R"(
        {"id": "column", "op": "input", "attrs": {"dtype": "float32", "shape": [4000, 1], "fill": "ones"}},
        {"id": "row", "op": "input", "attrs": {"dtype": "float32", "shape": [4000], "fill": "ones"}},
        {"id": "outer", "op": "eltwise", "inputs": ["column", "row"], "attrs": {"mode": "prod"}},
        {"id": "square", "op": "matmul", "inputs": ["outer", "outer"]},
        {"id": "y", "op": "output", "inputs": ["square"]})");
    EXPECT_THAT(refusalOf({"run", "graph.json", "-o", "out"}), AllOf(HasSubstr("122"), HasSubstr(R"(node "outer")")));
    writeGraph(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [20000000], "fill": "noise"}},
        {"id": "half", "op": "cast", "inputs": ["x"], "attrs": {"dtype": "float16"}},
        {"id": "y", "op": "output", "inputs": ["half"]})");
    EXPECT_THAT(refusalOf({"run", "graph.json", "-o", "out"}), AllOf(HasSubstr("114"), HasSubstr(R"(node "x")")));
}

}  // namespace
}  // namespace sw::test
