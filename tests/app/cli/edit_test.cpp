#include "tests/app/cli/command_line.h"

namespace sw::test {
namespace {

using testing::HasSubstr;

class Edit : public CommandLine {
protected:
    void SetUp() override {
        writeGraph(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 4]}},
                      {"id": "a=b", "op": "identity", "inputs": ["x"]},
                      {"id": "soft", "op": "softmax", "inputs": ["a=b"]},
                      {"id": "dead", "op": "softmax", "inputs": ["soft"]},
                      {"id": "y", "op": "output", "inputs": ["soft"]})");
    }
};

TEST_F(Edit, StepsGoInTheOrderGivenAndAreProved) {
    const Finished done = call({"edit", "graph.json", "out.onnx", "--rename", "a=b=c", "--rename", "x=v", "--shape",
                                "v=n,4", "--simplify", "--rename", "v=w", "--json"});
    ASSERT_EQ(done.status, 0) << done.err;
    const Fields report = done.json();
    ASSERT_EQ(report["steps"].list().size(), 5);
    EXPECT_EQ(report["steps"].list()[3].fields()["summary"], "Simplified 3 nodes to 1");
    EXPECT_EQ(report["steps"].list()[3].fields()["difference"], 0);
    EXPECT_THAT(call({"check", "out.onnx"}).out, testing::ContainsRegex("w +input +float32 n×4"));
    EXPECT_THAT(call({"edit", "graph.json", "out.json", "--simplify", "--no-verify"}).out,
                testing::Not(HasSubstr("sample data")));
}

TEST_F(Edit, AStepThatCannotBeDoneWritesNothing) {
    const Finished wrong = call({"edit", "graph.json", "out.json", "--simplify", "--to", "sofft"});
    EXPECT_EQ(wrong.status, 1);
    EXPECT_THAT(wrong.err, HasSubstr(R"(--to sofft: the model has no node or tensor "sofft". Did you mean "soft"?)"));
    EXPECT_EQ(call({"edit", "graph.json", "out.json", "--shape", "x=1,4.5"}).status, 1);
    EXPECT_EQ(call({"edit", "graph.json", "out.json", "--wire", "y=x"}).status, 2);
    EXPECT_EQ(call({"edit", "graph.json", "out.json"}).status, 2);
    EXPECT_FALSE(std::filesystem::exists(scratch / "out.json"));
}

TEST_F(Edit, AnExportWarnsOfDeadNodesAndDiffFindsThemGone) {
    EXPECT_THAT(call({"convert", "graph.json", "whole.onnx"}).err, HasSubstr("1 node reaches no output"));
    EXPECT_EQ(call({"diff", "graph.json", "whole.onnx"}).status, 0);
    call({"edit", "graph.json", "part.json", "--to", "y"});
    const Finished differing = call({"diff", "graph.json", "part.json", "--json"});
    EXPECT_EQ(differing.status, 1);
    EXPECT_EQ(toJson(differing.json()), R"({"added": [], "removed": ["dead"], "changed": []})");
}

}  // namespace
}  // namespace sw::test
