#include "core/infer/new_node.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/graphs.h"

namespace sw {
namespace {

/// The result of a new node that reads an input of this shape.
std::string resultOfNew(std::string_view op, std::string_view shape) {
    Graph graph = test::graphOf(
        fmt::format(R"({{"id": "x", "op": "input", "attrs": {{"dtype": "float32", "shape": {}}}}})", shape));
    const std::vector<Node> nodes = newNode(graph, Inference(graph), *findOperator(op), {"x"});
    for (const Node& node : nodes) graph.apply(Patch().put(node));
    const Inference inference(graph);
    const Slot slot = graph.slotOf(nodes[0].id);
    if (inference.outputs(slot).empty()) return describe(nodes[0], inference.problems(slot).at(0));
    return toString(inference.outputs(slot)[0].shape);
}

TEST(NewNode, SuitsItsInput) {
    EXPECT_EQ(resultOfNew("bias_add", "[1, 5, 7, 3]"), "1×5×7×3");
    EXPECT_EQ(resultOfNew("bias_add", "[1, 64, 7, 7]"), "1×64×7×7");
    EXPECT_EQ(resultOfNew("pool", "[1, 5, 7, 3]"), "1×3×4×3");
    EXPECT_EQ(resultOfNew("pool", "[1, 3, 10, 8]"), "1×3×5×4");
    EXPECT_EQ(resultOfNew("pool", "[2, 10, 5]"), "2×5×5");
    EXPECT_EQ(resultOfNew("space_to_batch", "[1, 427, 640, 3]"), "4×214×320×3");
    EXPECT_EQ(resultOfNew("space_to_batch", "[1, 16, 7, 7]"), "4×16×4×4");
    EXPECT_EQ(resultOfNew("conv", "[1, 5, 7, 3]"), "1×5×7×16");
    EXPECT_EQ(resultOfNew("conv", R"(["n", 64, 7, 7])"), "n×64×7×7");
    EXPECT_EQ(resultOfNew("dense", "[2, 9, 20]"), "2×9×10");
}

TEST(NewNode, OfAnyOperatorOnDataOfItsKindLacksAtMostAnotherInput) {
    const std::map<std::string_view, std::string_view> notForPictures{
        {"lstm", "[5, 2, 4]"}, {"gru", "[5, 2, 4]"},         {"rnn", "[5, 2, 4]"},      {"determinant", "[2, 4, 4]"},
        {"nms", "[1, 9, 4]"},  {"affine_grid", "[1, 2, 3]"}, {"col2im", "[1, 4, 16]"},  {"eye", "[3, 4]"},
        {"dft", "[1, 64, 1]"}, {"stft", "[1, 64, 1]"},       {"attention", "[2, 5, 8]"}};
    for (const Operator& op : allOperators()) {
        if (op.family == Family::Foreign || usesBlocks(op.role) || op.name == "dequantize" || op.name == "embedding")
            continue;
        EXPECT_THAT(
            resultOfNew(op.name, notForPictures.contains(op.name) ? notForPictures.at(op.name) : "[4, 8, 8, 4]"),
            testing::AnyOf(testing::Not(testing::StartsWith(std::string(op.name))),
                           testing::HasSubstr("nothing wired")));
    }
}

}  // namespace
}  // namespace sw
