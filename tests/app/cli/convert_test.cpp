#include "tests/app/cli/command_line.h"

namespace sw {
namespace {

using Convert = test::CommandLine;

TEST_F(Convert, MakesAModelThatEveryCommandOpens) {
    const std::string graph = example("dilation.json");
    ASSERT_EQ(call({"convert", graph, "model.ONNX"}).status, 0);
    ASSERT_EQ(call({"convert", "model.ONNX", "back.json"}).status, 0);
    EXPECT_EQ(call({"check", "model.ONNX", "--json"}).json()["total"],
              call({"check", graph, "--json"}).json()["total"]);
    const Fields outputs = call({"run", graph, "-o", "first", "--json"}).json()["outputs"].fields();
    ASSERT_EQ(call({"run", "model.ONNX", "-o", "second"}).status, 0);
    ASSERT_EQ(call({"run", "back.json", "-o", "third"}).status, 0);
    const std::string file = outputs.begin()->second.fields()["file"].text();
    EXPECT_TRUE(readFile(scratch / "second" / file) == readFile(scratch / "first" / file));
    EXPECT_TRUE(readFile(scratch / "third" / file) == readFile(scratch / "first" / file));
}

TEST_F(Convert, NamesWhatItCannotDo) {
    EXPECT_EQ(call({"convert", example("edges.json"), "graph.txt"}).status, 2);
    const test::Finished broken = call({"convert", example("broken_broadcast.json"), "broken.onnx"});
    EXPECT_EQ(broken.status, 1);
    EXPECT_THAT(broken.err, testing::HasSubstr("broadcast"));
    EXPECT_EQ(call({"convert", example("broken_broadcast.json"), "broken.json"}).status, 0);
}

}  // namespace
}  // namespace sw
