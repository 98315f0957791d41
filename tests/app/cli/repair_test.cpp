#include "core/formats/graph/graph_file.h"
#include "tests/app/cli/command_line.h"

namespace sw::test {
namespace {

using testing::HasSubstr;

TEST_F(CommandLine, CheckOffersFixesAndAppliesTheFirst) {
    const std::string broken = example("broken_broadcast.json");
    EXPECT_THAT(call({"check", broken}).out,
                testing::AllOf(HasSubstr(R"(256 comes from input "photo", 3 from constant "gain".)"),
                               HasSubstr(R"(Reshape "gain" to run along axis 1)")));
    EXPECT_EQ(call({"check", broken, "--fix", "fixed.json"}).status, 0);
    EXPECT_EQ(toJson(readGraphFile(scratch / "fixed.json").find("gain")->attrs["shape"]), "[3, 1, 1]");
}

constexpr std::string_view twoLayers = R"(
    {"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 3]}},
    {"id": "layer/twice", "op": "eltwise", "inputs": ["x", "x"], "attrs": {"mode": "sum"}},
    {"id": "layer/square", "op": "eltwise", "inputs": ["layer/twice", "layer/twice"], "attrs": {"mode": "prod"}})";

TEST_F(CommandLine, CompareFindsEachBackendTrueToTheReference) {
    for (const char* backend : {"cpu", "vulkan"}) {
        const Finished done = call({"compare", example("edges.json"), "--backend", backend});
        EXPECT_EQ(done.status, 0) << done.err;
        EXPECT_THAT(done.out, HasSubstr("7 values compared"));
    }
}

TEST_F(CommandLine, CompareAgainstDumpsSavesAGraphThatReplaysTheFault) {
    writeGraph(twoLayers);
    // NumPy's savez_compressed of [2, 6] and [4, 30], where the square is [4, 36].
    const std::string dumps = sourcePath("tests/app/cli/dumps.npz");
    const Finished done = call({"compare", "graph.json", "--against", dumps, "--save-failure", "fault.json", "--json"});
    EXPECT_EQ(done.status, 1);
    EXPECT_THAT(done.out, HasSubstr(R"({"node": "layer/square", "port": 0, "own": 0.2, "inherited": 0, "total": 0.2)"));
    EXPECT_EQ(call({"compare", "fault.json", "--against", "fault.expected", "--json"}).json()["first_failing"].text(),
              "layer/square");
    EXPECT_EQ(call({"compare", "graph.json", "--against", dumps, "--tolerance", "0.3"}).status, 0);

    writeFile(scratch / "cut.npz", readFile(dumps).substr(0, 200));
    EXPECT_THAT(call({"compare", "graph.json", "--against", "cut.npz"}).err, HasSubstr("cut.npz"));
}

TEST_F(CommandLine, CompareAgainstAnotherVersionNamesTheNodeThatChanged) {
    std::string changed(twoLayers);
    writeGraph(changed.replace(changed.find("sum"), 3, "max"));
    std::filesystem::rename(scratch / "graph.json", scratch / "old.json");
    writeGraph(twoLayers);
    EXPECT_EQ(call({"compare", "graph.json", "--against", "old.json", "--json"}).json()["first_failing"].text(),
              "layer/twice");
}

}  // namespace
}  // namespace sw::test
