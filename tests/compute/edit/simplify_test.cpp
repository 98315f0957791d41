#include "tests/compute/edit/surgery_test.h"

namespace sw::test {
namespace {

using testing::ElementsAre;

/// Simplifies it, and expects the reference to give the same before and after, for each of the shapes of x.
Graph simplifiedAlike(const Graph& model, const std::vector<Dims>& shapes, bool isForRuntime = false) {
    Graph simple = applied(model, surgery::simplify(model, isForRuntime));
    for (const Dims& dims : shapes)
        EXPECT_TRUE(
            isClose(resultOf(simple, {{"x", noiseOf(dims)}}), resultOf(model, {{"x", noiseOf(dims)}}), 1e-4, 1e-4));
    return simple;
}

TEST(Simplify, ShapeArithmeticGoesAndNamedSizesStayFree) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": ["batch", "length", 6]}
        shape = shape_of x
        front = slice shape {"starts": [0], "ends": [2]}
        heads = constant {"dtype": "int64", "shape": [2], "values": [2, 3]}
        target = concat front heads {"axis": 0}
        split = reshape x target {"shape": "wired"}
        same = identity split
        unused = unary x {"mode": "exp"}
        y = output same)");
    EXPECT_THAT(operatorsOf(simplifiedAlike(model, {{1, 4, 6}, {3, 1, 6}, {2, 0, 6}})), ElementsAre("reshape"));
}

TEST(Simplify, TwinsMergeAndChainsJoin) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [2, 3, 4]}
        one = constant {"dtype": "float32", "shape": [], "values": [1]}
        there = transpose x {"order": [1, 2, 0]}
        back = transpose there {"order": [2, 0, 1]}
        scaled = eltwise one back {"mode": "prod"}
        a = softmax scaled {"axis": 2}
        b = softmax x
        sum = eltwise a b {"mode": "sum"}
        rows = slice sum {"starts": [1], "ends": [3], "axes": [1]}
        columns = slice rows {"starts": [0], "ends": [4], "axes": [2], "steps": [2]}
        y = output columns)");
    EXPECT_THAT(operatorsOf(simplifiedAlike(model, {{2, 3, 4}})), ElementsAre("softmax", "eltwise sum", "slice"));
}

TEST(Simplify, ANormalizationAndAPaddingFoldIntoTheirLayer) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 1, 1, 1]}
        w = constant {"dtype": "float32", "shape": [2, 1, 1, 1], "values": [1, 2]}
        scale = constant {"dtype": "float32", "shape": [2], "values": [2, 3]}
        variance = constant {"dtype": "float32", "shape": [2], "values": [4, 16]}
        padded = pad x {"padding": [[0, 0], [0, 0], [0, 0], [1, 0]]}
        conv = conv padded w {"layout": "NCHW"}
        norm = normalize conv scale scale scale variance {"mode": "batch", "layout": "NCHW", "epsilon": 0}
        y = output norm)");
    const Graph simple = applied(model, surgery::simplify(model, false));
    EXPECT_THAT(operatorsOf(simple), ElementsAre("conv"));
    // (w x - mean) / deviation * scale + bias, for x of 0 and 4.
    EXPECT_TRUE(
        isClose(resultOf(simple, {{"x", floats({1, 1, 1, 1}, {4})}}), floats({1, 2, 1, 2}, {0, 4, 0.75, 6.75})));
}

TEST(Simplify, ALayerWhoseResultIsAlsoReadElsewhereKeepsItsWeights) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [2, 3]}
        w = constant {"dtype": "float32", "shape": [3, 3], "fill": "noise"}
        k = constant {"dtype": "float32", "shape": [3], "values": [1, 2, 3]}
        dense = dense x w
        scaled = eltwise dense k {"mode": "prod"}
        sum = eltwise dense scaled {"mode": "sum"}
        y = output sum)");
    EXPECT_TRUE(surgery::simplify(model, false).patch.empty());
}

constexpr const char* spelledOutFunctions = R"(
    x = input {"dtype": "float32", "shape": ["n", 4]}
    root = constant {"dtype": "float32", "shape": [], "values": [1.4142135]}
    one = constant {"dtype": "float32", "shape": [], "values": [1]}
    half = constant {"dtype": "float32", "shape": [], "values": [0.5]}
    tiny = constant {"dtype": "float32", "shape": [], "values": [0.001]}
    gain = constant {"dtype": "float32", "shape": [4], "values": [1, 2, 3, 4]}
    a = eltwise x root {"mode": "div"}
    b = unary a {"mode": "erf"}
    c = eltwise one b {"mode": "sum"}
    d = eltwise half x {"mode": "prod"}
    gelu = eltwise c d {"mode": "prod"}
    mean = reduce gelu {"mode": "mean", "axes": [1]}
    centred = eltwise gelu mean {"mode": "sub"}
    square = eltwise centred centred {"mode": "prod"}
    variance = reduce square {"mode": "mean", "axes": [-1]}
    padded = eltwise variance tiny {"mode": "sum"}
    deviation = unary padded {"mode": "sqrt"}
    standard = eltwise centred deviation {"mode": "div"}
    scaled = eltwise gain standard {"mode": "prod"}
    shifted = eltwise scaled gain {"mode": "sum"}
    y = output shifted)";

TEST(Simplify, SpelledOutFunctionsBecomeOneNodeWhereTheOpsetHasIt) {
    EXPECT_THAT(operatorsOf(simplifiedAlike(modelOf(spelledOutFunctions), {{3, 4}})),
                ElementsAre("activation gelu", "normalize layer"));
    EXPECT_EQ(operatorsOf(simplifiedAlike(modelOf(spelledOutFunctions, {}, R"("opset": 17,)"), {{3, 4}})).size(), 6);
    EXPECT_EQ(operatorsOf(simplifiedAlike(modelOf(spelledOutFunctions, {}, R"("opset": 13,)"), {{3, 4}})).size(), 14);
}

TEST(Simplify, ABlockIsSimplifiedForAllItsUsesAndAKnownBranchIsTaken) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [2, 6]}
        yes = constant {"dtype": "bool", "shape": [], "values": [true]}
        narrow = slice x {"starts": [0], "ends": [2], "axes": [1]}
        a = block x {"name": "flat"}
        b = block narrow {"name": "flat"}
        both = concat a b {"axis": 0}
        choice = if yes both {"then": "grow", "else": "shrink"}
        y = output choice)",
                                {{"flat", R"(v = input
                                             same = identity v
                                             count = shape_of same {"count": true}
                                             flat = reshape same count {"shape": "wired"}
                                             r = output flat)"},
                                 {"grow", "v = input\n e = unary v {\"mode\": \"abs\"}\n r = output e"},
                                 {"shrink", "v = input\n e = unary v {\"mode\": \"neg\"}\n r = output e"}});
    const Graph simple = simplifiedAlike(model, {{2, 6}});
    EXPECT_THAT(operatorsOf(simple), ElementsAre("slice", "block", "block", "concat", "unary abs"));
    ASSERT_EQ(simple.blocks().size(), 1);
    EXPECT_THAT(operatorsOf(*simple.blocks().at("flat")), ElementsAre("reshape"));
}

TEST(Simplify, LayersAndParamsStayUnlessARuntimeIsToGetThem) {
    const Graph model = modelOf(R"(
        x = input {"dtype": "float32", "shape": [1, 4, 4, 2]}
        conv = conv x {"filters": "width", "kernel": [1, 1]}
        twin = conv x {"filters": "width", "kernel": [1, 1]}
        norm = normalize conv {"mode": "batch", "learned": true}
        sum = eltwise norm twin {"mode": "sum"}
        y = output sum)",
                                {}, R"("params": {"width": 3},)");
    EXPECT_TRUE(surgery::simplify(model, false).patch.empty());
    EXPECT_THAT(operatorsOf(simplifiedAlike(model, {{1, 4, 4, 2}}, true)),
                testing::UnorderedElementsAre("conv", "conv", "eltwise sum"));
}

TEST(Simplify, StoredWeightsStayNarrow) {
    const Graph model = modelOf(R"(
        q = constant {"dtype": "int8", "shape": [100], "fill": "count"}
        h = constant {"dtype": "float16", "shape": [100], "fill": "count"}
        a = dequantize q {"scale": 0.5}
        b = cast h {"dtype": "float32"}
        sum = eltwise a b {"mode": "sum"}
        y = output sum)");
    EXPECT_TRUE(surgery::simplify(model, false).patch.empty());
}

TEST(Simplify, RandomGraphsKeepTheirResults) {
    for (unsigned seed = 0; seed < 150; ++seed) {
        std::mt19937 random(seed);
        Graph model = randomGraph(random, 14);
        model.apply(Patch().put({"the result", "output", {{model.nodes().back()->id}}}));
        const Graph simple = applied(model, surgery::simplify(model, false));
        EXPECT_NO_THROW(surgery::prove(model, simple, surgery::Claim::Same, {})) << seed;
    }
}

}  // namespace
}  // namespace sw::test
