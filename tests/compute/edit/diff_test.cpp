#include "core/rewrite/diff.h"

#include "compute/session/expected_values.h"
#include "core/formats/formats.h"
#include "core/graph/edits.h"
#include "tests/compute/edit/surgery_test.h"
#include "tests/support/scratch.h"

namespace sw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Like layers in a row. Each is "PREFIXk" and then "PREFIXk+", which adds the layer's input.
Graph tower(const std::string& prefix, int seed = 0) {
    std::string lines = prefix + R"(0+ = input {"dtype": "float32", "shape": [1, 2]})";
    for (int k = 1; k <= 12; ++k)
        lines += fmt::format(R"(
            {0}w{1} = constant {{"dtype": "float32", "shape": [2, 2], "fill": "noise", "seed": {3}}}
            {0}{1} = dense {0}{2}+ {0}w{1}
            {0}{1}+ = eltwise {0}{1} {0}{2}+ {{"mode": "sum"}})",
                             prefix, k, k - 1, seed);
    return modelOf(lines + fmt::format("\n {0}y = output {0}12+", prefix));
}

void insertBefore(Graph& model, const std::string& reader, const std::string& id) {
    model.apply(Patch().put({id, "softmax", {model.find(reader)->inputs[0]}}));
    model.apply(setInput(model, reader, 0, {id}));
}

std::vector<std::string> changedIds(const ModelDiff& diff) {
    std::vector<std::string> ids;
    for (const auto& change : diff.changed) ids.push_back(change.after);
    return ids;
}

TEST(Diff, NamesAndSpellingsDoNotCount) {
    Graph other = tower("b");
    other.apply(setAttribute(other, "b3", "alpha", 1));
    other.apply(Patch().put({"b5+", "eltwise", {{"b4+"}, {"b5"}}, {{"mode", "sum"}}}));
    EXPECT_TRUE(diffModels(tower("a"), other, {}).isEmpty());
}

TEST(Diff, ReportsCausesAmongLayersThatAreAllAlike) {
    Graph other = tower("b");
    insertBefore(other, "b3", "first");
    insertBefore(other, "b10", "second");
    other.apply(setAttribute(other, "b6", "activation", "relu"));
    other.apply(setAttribute(other, "bw7", "seed", 1));
    other.apply(setInput(other, "b12+", 1, {"b1+"}));
    const ModelDiff diff = diffModels(tower("a"), other, {});
    EXPECT_THAT(diff.added, ElementsAre("first", "second"));
    EXPECT_TRUE(diff.removed.empty());
    ASSERT_THAT(changedIds(diff), ElementsAre("b6", "b7", "b12+"));
    EXPECT_THAT(diff.changed[0].what, ElementsAre(R"(activation is "relu", not "none")"));
    EXPECT_THAT(diff.changed[1].what, ElementsAre(HasSubstr("differs in 4 of 4 elements")));
    EXPECT_THAT(diff.changed[2].what, ElementsAre(HasSubstr(R"(reads "b1+", not "a11+")")));
    EXPECT_THAT(diffModels(other, tower("a"), {}).removed, ElementsAre("first", "second"));
}

TEST(Diff, FollowsTheStructureWhereEveryWeightHasChanged) {
    Graph other = tower("b", 1);
    insertBefore(other, "b5+", "extra");
    const ModelDiff diff = diffModels(tower("a"), other, {});
    EXPECT_THAT(diff.added, ElementsAre("extra"));
    ASSERT_EQ(diff.changed.size(), 12);
    for (const auto& change : diff.changed) EXPECT_EQ(change.before.substr(1), change.after.substr(1));
}

TEST(Diff, ShapesThatFollowFromAChangeAreNotReported) {
    Graph other = tower("a");
    other.apply(setAttribute(other, "a0+", "shape", Dims{4, 5, 2}));
    EXPECT_THAT(changedIds(diffModels(tower("a"), other, {})), ElementsAre("a0+"));
}

TEST(Diff, NaNIsEqualToItselfAndToNothingElse) {
    const auto holding = [](const char* values) {
        return modelOf(fmt::format(R"(x = input {{"dtype": "float32", "shape": [2]}}
                                      k = constant {{"dtype": "float32", "shape": [2], "values": {}}}
                                      sum = eltwise x k {{"mode": "sum"}}
                                      y = output sum)",
                                   values));
    };
    EXPECT_TRUE(diffModels(holding(R"(["nan", 1])"), holding(R"(["nan", 1])"), {}).isEmpty());
    EXPECT_THAT(changedIds(diffModels(holding(R"(["nan", 1])"), holding("[0, 1]"), {})), ElementsAre("sum"));
}

TEST(Diff, OutputsThatChangePlacesAreReported) {
    const auto giving = [](const std::string& outputs) {
        return modelOf(
            "x = input {\"dtype\": \"float32\", \"shape\": [2]}\n a = softmax x\n b = unary x {\"mode\": \"abs\"}\n" +
            outputs);
    };
    const Graph model = giving("p = output a\n q = output b");
    EXPECT_FALSE(diffModels(model, giving("p = output b\n q = output a"), {}).isEmpty());
    EXPECT_FALSE(diffModels(model, giving("q = output b\n p = output a"), {}).isEmpty());
}

TEST(Diff, LooksIntoBranches) {
    const auto branching = [](const char* mode) {
        return modelOf(R"(c = input {"dtype": "bool", "shape": []}
                          x = input {"dtype": "float32", "shape": [2]}
                          choice = if c x {"then": "a", "else": "b"}
                          y = output choice)",
                       {{"a", "v = input\n r = output v"},
                        {"b", fmt::format("v = input\n f = unary v {{\"mode\": \"{}\"}}\n r = output f", mode)}});
    };
    EXPECT_THAT(changedIds(diffModels(branching("abs"), branching("neg"), {})), ElementsAre("choice/else/f"));
}

TEST(QuantizedTwin, EachLayerGetsItsOwnErrorInEitherDirection) {
    const Graph real = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 2], "values": [1, 2]}
        w1 = constant {"dtype": "float32", "shape": [2, 2], "values": [1.25, 0, 0, 1]}
        w2 = constant {"dtype": "float32", "shape": [2, 2], "values": [8, 0, 0, 1]}
        first = dense x w1
        second = dense first w2
        y = output second)");
    const Graph stored = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 2], "values": [1, 2]}
        w1_quantized = constant {"dtype": "int8", "shape": [2, 2], "values": [1, 0, 0, 1]}
        w2_quantized = constant {"dtype": "int8", "shape": [2, 2], "values": [8, 0, 0, 1]}
        d1 = dequantize w1_quantized {"scale": 1}
        d2 = dequantize w2_quantized {"scale": 1}
        first = dense x d1
        q = quantize first {"dtype": "int8", "scale": 0.25}
        d = dequantize q
        second = dense d d2
        y = output second)");
    const Scratch scratch;
    saveGraph(real, scratch / "real.json");
    saveGraph(stored, scratch / "stored.json");
    Session session(BackendKind::Cpu);
    for (const Compared& compared : {compareAgainst(session, stored, {}, scratch / "real.json"),
                                     compareAgainst(session, real, {}, scratch / "stored.json")}) {
        std::map<std::string, ValueError> rows;
        for (const ValueError& row : compared.comparison.rows) rows[row.value.node] = row;
        EXPECT_EQ(compared.comparison.worstFirst()[0].value.node, "first");
        // It gives 1 and 2 for 1.25 and 2.
        EXPECT_DOUBLE_EQ(rows["first"].own, 0.25 / 2);
        EXPECT_DOUBLE_EQ(rows["first"].cosine, 5.25 / std::sqrt(5 * 5.5625));
        EXPECT_DOUBLE_EQ(rows["first"].signalToNoise, 10 * std::log10(5.5625 / 0.0625));
        EXPECT_EQ(rows["second"].own, 0);
        EXPECT_DOUBLE_EQ(rows["second"].total, 2.0 / 10);
        EXPECT_TRUE(rows["d1"].isWeight);
        EXPECT_DOUBLE_EQ(rows["d1"].own, 0.25 / 1.25);
    }
}

}  // namespace
}  // namespace sw::test
