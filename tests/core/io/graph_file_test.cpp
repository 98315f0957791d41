#include "core/formats/graph/graph_file.h"

#include <gmock/gmock.h>

#include "core/infer/inference.h"
#include "core/io/npy.h"
#include "tests/support/graphs.h"
#include "tests/support/scratch.h"

namespace sw {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view withMistakes = R"({
  "shapewire": 1,
  "nodes": [
    {"id": "a \"<b>\"\n图", "op": "Future", "inputs": [null, ["gone", 2]], "attrs": {"k": [1.5, -0.0, {"deep": null}]}, "tag": true},
    {"id": "b", "op": "pool", "attrs": {"kernel": "wrong", "big": 9007199254740993}}
  ],
  "author": "me",
  "editor": {
    "notes": [
      {"text": "hello"}
    ],
    "positions": {
      "b": [10, -2.5],
      "a \"<b>\"\n图": "unreadable"
    }
  }
}
)";

TEST(GraphFile, MistakesAndUnknownKeysSurviveSaving) {
    EXPECT_EQ(formatGraph(parseGraph(withMistakes, {})), withMistakes);
}

TEST(GraphFile, IsReadAsPeopleTypeIt) {
    const Graph graph = parseGraph(
        "\xEF\xBB\xBF// mine\r\n{\"shapewire\": 1.0, /* two */ \"nodes\": [\r\n"
        R"({"id": "x", "op": "INPUT", "attrs": {"dtype": "Float32", "shape": [2.0]}}]})",
        {});
    EXPECT_EQ(toString(Inference(graph).outputs(graph.slotOf("x")).at(0)), "float32 2");
}

TEST(GraphFile, WhatIsNoGraphIsRefusedWithTheFileAndTheCause) {
    const test::Scratch scratch;
    const std::string start = R"({"shapewire": 1, "nodes": [)";
    const std::vector<std::pair<std::string, std::string>> faults{
        {"", "it is empty"},
        {start + "\n{\"id\": \"a\"", "line 2"},
        {"[1, 2]", "format version"},
        {R"({"shapewire": 99, "nodes": []})", "version 99"},
        {R"({"shapewire": 1})", "nodes"},
        {std::string(100000, '['), "nested"},
        {start + R"({"op": "pool"}]})", "entry 1"},
        {start + R"({"id": "twin", "op": "a"}, {"id": "twin", "op": "b"}]})", "twin"},
        {start + R"({"id": "a", "op": "b", "op": "c"}]})", "twice"},
        {start + R"({"id": "a", "op": "b", "inputs": [3]}]})", R"(node "a")"},
        {start + "{\"id\": \"caf\xE9\"}]}", "UTF-8"},
    };
    for (const auto& [text, cause] : faults) {
        writeFile(scratch / "bad.json", text);
        EXPECT_THAT([&] { readGraphFile(scratch / "bad.json"); },
                    ThrowsMessage<Error>(AllOf(HasSubstr("bad.json"), HasSubstr(cause))));
    }
}

TEST(GraphFile, AConstantsFileIsRelativeToTheGraphAndFollowsAMove) {
    const test::Scratch scratch;
    const Tensor weights = Tensor::of(DType::Int32, {2}, {4, 5});
    writeNpy(scratch / "w.npy", weights);
    Graph graph =
        test::graphOf(R"({"id": "w", "op": "constant", "attrs": {"dtype": "int32", "shape": [2], "file": "w.npy"}})");
    EXPECT_THAT(Inference(graph).problems(0).at(0).complaint, HasSubstr("w.npy"));

    std::filesystem::create_directory(scratch / "below");
    graph.apply(rebasePaths(graph, scratch.path(), scratch / "below"));
    writeGraphFile(graph, scratch / "below/graph.json");
    const Graph moved = readGraphFile(scratch / "below/graph.json");
    EXPECT_EQ(moved.find("w")->attrs["file"].text(), "../w.npy");
    EXPECT_EQ(moved.find("w")->attachment->tensor, weights);
}

}  // namespace
}  // namespace sw
