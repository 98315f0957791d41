#include "core/formats/formats.h"
#include "core/graph/edits.h"
#include "tests/compute/edit/surgery_test.h"

namespace sw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Graph residual() {
    return modelOf(R"(
        x = input {"dtype": "float32", "shape": ["n"]}
        stem = unary x {"mode": "abs"}
        branch = unary stem {"mode": "neg"}
        twice = eltwise branch branch {"mode": "sum"}
        sum = eltwise twice stem {"mode": "sum"}
        y = output sum)");
}

Graph bakedBatch(int batch) {
    return modelOf(fmt::format(R"(
        x = input {{"dtype": "float32", "shape": [{0}, 3, 4]}}
        one = constant {{"dtype": "float32", "shape": [1, 1, 4], "fill": "count"}}
        token = expand one {{"shape": [{0}, 1, 4]}}
        all = concat token x {{"axis": 1}}
        heads = reshape all {{"shape": [{0}, 4, 2, 2]}}
        turned = transpose heads {{"order": [0, 2, 1, 3]}}
        merged = reshape turned {{"shape": [{1}, 4, 2]}}
        soft = softmax merged
        apart = reshape soft {{"shape": [{0}, 2, 8]}}
        y = output apart)",
                               batch, 2 * batch));
}

TEST(Steps, FreeingTheBatchMendsWhatHadItWrittenIn) {
    for (const int batch : {1, 3}) {
        const Graph model = bakedBatch(batch);
        const Graph freed = applied(model, surgery::setShapes(model, {{"x", {Size::named("batch"), 3, 4}}}));
        const Tensor x = noiseOf({5, 3, 4});
        EXPECT_TRUE(isClose(resultOf(freed, {{"x", x}}), resultOf(bakedBatch(5), {{"x", x}}))) << batch;
        EXPECT_EQ(surgery::prove(model, freed, surgery::Claim::Same, {}).difference, 0);
    }
}

TEST(Steps, TheBatchIsFreedWhereSequencesComeFirst) {
    const auto attending = [](int batch) {
        return modelOf(fmt::format(R"(
            x = input {{"dtype": "float32", "shape": [{0}, 5, 6]}}
            steps = transpose x {{"order": [1, 0, 2]}}
            heads = reshape steps {{"shape": [5, {1}, 3]}}
            soft = softmax heads {{"axis": 0}}
            rows = reshape soft {{"shape": [{2}, 6]}}
            apart = reshape rows {{"shape": [5, {0}, 6]}}
            back = transpose apart {{"order": [1, 0, 2]}}
            y = output back)",
                                   batch, 2 * batch, 5 * batch));
    };
    const Graph freed = applied(attending(1), surgery::setShapes(attending(1), {{"x", {Size::named("batch"), 5, 6}}}));
    const Tensor x = noiseOf({4, 5, 6});
    EXPECT_TRUE(isClose(resultOf(freed, {{"x", x}}), resultOf(attending(4), {{"x", x}})));
    EXPECT_THAT(surgery::prove(attending(1), freed, surgery::Claim::Same, {}).report, HasSubstr("twice the batch"));
}

TEST(Steps, AProofFailsIfTheItemsOfAFreedBatchMix) {
    const auto totalled = [](const char* batch) {
        return modelOf(fmt::format(R"(x = input {{"dtype": "float32", "shape": [{}, 6]}}
                                      running = cumulative x {{"axis": 0}}
                                      y = output running)",
                                   batch));
    };
    EXPECT_THAT([&] { surgery::prove(totalled("1"), totalled(R"("batch")"), surgery::Claim::Same, {}); },
                refusesWith(R"(the output "y" changes)"));
}

TEST(Steps, ASizeThatCannotBeFreeNamesTheNodeThatPreventsIt) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 6]}
        positions = constant {"dtype": "float32", "shape": [6], "fill": "count"}
        placed = eltwise x positions {"mode": "sum"}
        first = slice placed {"starts": [0], "ends": [1]}
        flat = reshape placed {"shape": [-1]}
        picks = constant {"dtype": "int64", "shape": [1, 2], "values": [0, 5]}
        picked = gather flat picks
        y = output picked)");
    EXPECT_THAT([&] { surgery::setShapes(model, {{"x", {1, Size::named("length")}}}); },
                refusesWith(R"(eltwise "placed")"));
    EXPECT_THAT([&] { surgery::setShapes(model, {{"x", {Size::named("batch"), 6}}}); },
                refusesWith(R"(gather "picked")"));
}

TEST(Steps, ANamedSizeIsFixed) {
    EXPECT_EQ(applied(residual(), surgery::fixSizes(residual(), {{"n", 7}})).find("x")->attrs["shape"], Value(Dims{7}));
    EXPECT_THAT([] { surgery::fixSizes(residual(), {{"m", 7}}); }, refusesWith(R"(Did you mean "n"?)"));
}

TEST(Steps, ACutKeepsJustWhatLiesBetweenItsEnds) {
    const Graph part = applied(residual(), surgery::cut(residual(), {"stem"}, {"twice"}));
    EXPECT_THAT(operatorsOf(part), ElementsAre("unary neg", "eltwise sum"));
    EXPECT_EQ(part.find("twice")->op, "output");
    EXPECT_TRUE(isClose(resultOf(part, {{"stem", floats({2}, {1, -2})}}), floats({2}, {-2, 4})));
    EXPECT_THAT([] { surgery::cut(residual(), {"branch"}, {}); }, refusesWith(R"(also reads "stem")"));
    EXPECT_THAT([] { surgery::cut(residual(), {"twice"}, {"branch"}); }, refusesWith("nothing in the part reads"));
    EXPECT_THAT([] { surgery::cut(residual(), {}, {"twise"}); }, refusesWith(R"(Did you mean "twice"?)"));
}

TEST(Steps, ACutGivesItsOutputsInTheOrderAsked) {
    const Graph part = applied(residual(), surgery::cut(residual(), {}, {"twice", "stem"}));
    EXPECT_TRUE(isClose(resultOf(part, {{"x", floats({1}, {3})}}), floats({1}, {-6})));
}

TEST(Steps, ACutGoesIntoACopyOfABlock) {
    const Graph model = parseGraph(repeatedBlockFile, {});
    EXPECT_TRUE(isClose(resultOf(applied(model, surgery::cut(model, {}, {"stage/1/sum"}))), floats({2}, {4, 8})));
}

TEST(Steps, ARenamedLayerKeepsItsWeights) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 2], "values": [1, 2]}
        old = dense x {"units": 3}
        y = output old)");
    EXPECT_TRUE(resultOf(applied(model, surgery::rename(model, "old", "new"))) == resultOf(model));
    EXPECT_THAT([&] { surgery::rename(model, "old", "x"); }, refusesWith("is in use"));
}

constexpr const char* doubling = "v = input\n sum = eltwise v v {\"mode\": \"sum\"}\n r = output sum";
constexpr const char* squaring = "v = input\n square = eltwise v v {\"mode\": \"prod\"}\n r = output square";

TEST(Steps, EveryMatchIsReplacedInBlocksToo) {
    const Graph model = parseGraph(repeatedBlockFile, {});
    EXPECT_TRUE(isClose(resultOf(applied(model, surgery::replace(model, modelOf(doubling), modelOf(squaring)))),
                        floats({2}, {1, 256})));
    // The sum of two different values is no match.
    const surgery::Step step = surgery::replace(residual(), modelOf(doubling), modelOf(squaring));
    EXPECT_EQ(step.summary, "Replaced 1 match");
    EXPECT_TRUE(isClose(resultOf(applied(residual(), step), {{"x", floats({1}, {-3})}}), floats({1}, {12})));
    EXPECT_THAT([] { surgery::replace(residual(), modelOf(squaring), modelOf(doubling)); },
                refusesWith(R"(mode is "sum", not "prod")"));
}

TEST(Steps, APatternMayHaveSeveralOutputsAndConstants) {
    const auto pair = [](const char* first, int number) {
        return modelOf(fmt::format(R"(
            x = input {{"dtype": "float32", "shape": [1], "values": [-3]}}
            k = constant {{"dtype": "float32", "shape": [], "values": [{}]}}
            a = unary x {{"mode": "{}"}}
            b = eltwise k x {{"mode": "prod"}}
            y = output a
            z = output b)",
                                   number, first));
    };
    const Graph edited = applied(pair("abs", 2), surgery::replace(pair("abs", 2), pair("abs", 2), pair("sign", 5)));
    EXPECT_TRUE(isClose(resultOf(edited), floats({1}, {-1})));
    EXPECT_TRUE(isClose(resultOf(applied(edited, surgery::cut(edited, {}, {"z"}))), floats({1}, {-15})));
    EXPECT_THAT([&] { surgery::replace(pair("abs", 2), pair("abs", 3), pair("sign", 5)); },
                refusesWith("holds other values"));
}

TEST(Steps, JoinedModelsRunOneAfterTheOther) {
    const Graph both = applied(residual(), surgery::join(residual(), residual(), {}));
    EXPECT_EQ(operatorsOf(both).size(), 8);
    EXPECT_TRUE(isClose(resultOf(both, {{"x", floats({1}, {3})}}), floats({1}, {-3})));
    const auto passing = [](const char* type) { return modelOf(fmt::format("x = input {}\n y = output x", type)); };
    const Graph planes = passing(R"({"dtype": "float32", "shape": [1, 3, 8, 9]})");
    EXPECT_THAT([&] { surgery::join(passing(R"({"dtype": "float32", "shape": [1, 8, 9, 3]})"), planes, {}); },
                refusesWith("transpose with the order [0, 3, 1, 2]"));
    EXPECT_THAT([&] { surgery::join(passing(R"({"dtype": "uint8", "shape": [1, 3, 8, 9]})"), planes, {}); },
                refusesWith("cast to float32"));
    EXPECT_THAT([&] { surgery::join(planes, planes, {{"y", "z"}}); }, refusesWith(R"(Did you mean "x"?)"));
}

TEST(Steps, AByteInputDoesWhatLoadingAPictureDid) {
    const Graph model =
        modelOf(R"(x = input {"dtype": "float32", "shape": [1, 3, 1, 2], "mean": [0, 0.2, 0.4], "std": [0.5]}
                                   y = output x)");
    const Tensor bytes = Tensor::of(DType::UInt8, {1, 1, 2, 3}, {0, 51, 102, 255, 255, 255});
    EXPECT_TRUE(isClose(resultOf(applied(model, surgery::takeBytes(model, "x")), {{"x", bytes}}),
                        floats({1, 3, 1, 2}, {0, 2, 0, 1.6, 0, 1.2})));
}

TEST(Steps, Float16KeepsThePortsAndItsProofFindsAnOverflow) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [100], "fill": "ramp", "range": [0, 1000]}
        w = constant {"dtype": "float32", "shape": [100], "fill": "ones"}
        scaled = eltwise x w {"mode": "prod"}
        square = eltwise scaled scaled {"mode": "prod"}
        root = unary square {"mode": "sqrt"}
        y = output root)");
    const Graph halved = applied(model, surgery::halve(model, {}));
    EXPECT_EQ(halved.find("w")->attrs["dtype"], "float16");
    EXPECT_EQ(resultOf(halved).dtype(), DType::Float32);
    EXPECT_THAT([&] { surgery::prove(model, halved, surgery::Claim::SameInFloat16, {}); },
                refusesWith(R"("square" loses the most)"));
    const Graph careful = applied(model, surgery::halve(model, {"square", "root"}));
    // Half a step of float16 between 512 and 1024.
    EXPECT_LE(surgery::prove(model, careful, surgery::Claim::SameInFloat16, {}).difference.value(), 0.25 / 1000);
}

TEST(Steps, AProofFailsOnAChangedResultAndSaysWhenItCannotRun) {
    Graph other = residual();
    other.apply(setAttribute(other, "branch", "mode", "abs"));
    EXPECT_THAT([&] { surgery::prove(residual(), other, surgery::Claim::Same, {}); },
                refusesWith(R"(the output "y" changes)"));
    const Graph opaque = modelOf("v = opaque {\"op_type\": \"Mystery\"}\n y = output v");
    EXPECT_THAT(surgery::prove(opaque, opaque, surgery::Claim::Same, {}).report, HasSubstr("not compared"));
}

TEST(Steps, AnOpsetIsReachedOrTheNodeThatNeedsMoreIsNamed) {
    const auto withLast = [](const char* node) {
        return modelOf(fmt::format(R"(
            x = input {{"dtype": "float32", "shape": [2, 1, 2], "values": [1, 2, 3, 4]}}
            axes = constant {{"dtype": "int64", "shape": [1], "values": [1]}}
            thin = squeeze x axes {{"axes": "wired"}}
            last = {}
            y = output last)",
                                   node));
    };
    const Graph model = withLast("transpose thin");
    const Graph old = throughOnnx(applied(model, surgery::setOpset(model, 9)));
    EXPECT_EQ(toJson(fieldsOf(old.extras()["onnx"])["opsets"]), R"({"": 9})");
    EXPECT_TRUE(isClose(resultOf(old, {{"x", floats({2, 1, 2}, {1, 2, 3, 4})}}), floats({2, 2}, {1, 3, 2, 4})));
    EXPECT_THAT([&] { surgery::setOpset(withLast("triangle thin"), 9); },
                refusesWith(R"("last" cannot be said in opset 9: it needs 14)"));
    EXPECT_THAT([&] { surgery::setOpset(model, 99); }, refusesWith("from 7 to"));
}

}  // namespace
}  // namespace sw::test
