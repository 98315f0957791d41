#include <gmock/gmock.h>

#include "tests/app/cli/command_line.h"

namespace sw::test {
namespace {

using testing::HasSubstr;
using OutlineCommand = CommandLine;

TEST_F(OutlineCommand, ListsGroupsToADepth) {
    writeGraph(layeredNodes());
    const Value::List groups = call({"outline", "graph.json", "--json", "--depth", "2"}).json()["groups"].list();
    ASSERT_EQ(groups.size(), 8);
    const Fields& last = groups.back().fields();
    EXPECT_EQ(last["path"], "layer/5");
    EXPECT_EQ(last["parent"], "layer");
    EXPECT_EQ(last["like"], "layer/0");
    EXPECT_EQ(last["parameters"], 8);
    EXPECT_EQ(last["nodes"].list().size(), 7);
    EXPECT_THAT(call({"outline", "graph.json"}).out, testing::ContainsRegex("layer ×6 .* 4×8 +48 "));
}

TEST_F(OutlineCommand, ListsEachUseOfABlock) {
    writeFile(scratch / "graph.json", repeatedBlockFile);
    const Value::List groups = call({"outline", "graph.json", "--json"}).json()["groups"].list();
    ASSERT_EQ(groups.size(), 3);
    EXPECT_EQ(groups[2].fields()["like"], "stage/0");
    EXPECT_THAT(groups[2].fields()["nodes"].list(), testing::Contains(Value("stage/2/sum")));
}

TEST_F(OutlineCommand, ADrawingAtADepthHidesWhatLiesDeeper) {
    writeGraph(layeredNodes());
    for (const char* drawing : {"a.svg", "a.dot"}) {
        ASSERT_EQ(call({"convert", "graph.json", drawing, "--depth", "1"}).status, 0);
        EXPECT_THAT(readFile(scratch / drawing),
                    testing::AllOf(HasSubstr("layer ×6"), testing::Not(HasSubstr("softmax"))));
    }
}

}  // namespace
}  // namespace sw::test
