#include <cmath>
#include <numeric>

#include "core/ops/catalogue.h"
#include "core/ops/functions.h"
#include "core/ops/indices.h"
#include "core/ops/layer_kit.h"
#include "core/primitives/products.h"

namespace sw::ops {
namespace {

enum AttentionPort { Query, Key, Values, Mask, PastKey, PastValues, KeyLengths };

/// As batch × heads × positions × width. At rank 3 the heads lie side by side in the last axis.
Shape shapeByHeads(const Rule& rule, int port, const Size& heads) {
    const Shape& shape = rule.input(port).shape;
    if (shape.size() == 4) return shape;
    if (shape.size() != 3)
        Rule::fail(Code::BadRank, {port},
                   "needs batch × positions × features, or batch × heads × positions × width, but is given {}",
                   toString(shape));
    if (shape[2].isNumber() && heads.isNumber() && (heads == 0 || shape[2].number() % heads.number() != 0))
        Rule::failAtSize(Code::NotDivisible, {port, 2}, "cannot share {} features among {} heads", shape[2].number(),
                         heads.number());
    return {shape[0], heads, shape[1], exactDiv(shape[2], heads)};
}

Ref byHeads(Ref x, int64_t heads) {
    if (x.rank() == 4) return x;
    return x.reshape({x.dims()[0], x.dims()[1], heads, x.dims()[2] / heads}).moveAxis(2, 1);
}

Ref withHeadsAsGiven(Ref x, const Dims& result) {
    return result.size() == 4 ? x : x.moveAxis(1, 2).reshape(result);
}

int64_t headsOf(const Attributes& attrs, int port) {
    return attrs.integer(port != Query && attrs.has("key_heads") ? "key_heads" : "heads");
}

void requireAlike(const Size& a, const Size& b, std::vector<int> ports, std::string_view what) {
    if (knownDifferent(a, b))
        Rule::fail(Code::ShapeMismatch, std::move(ports), "needs the same {}, but has {} and {}", what, a.number(),
                   b.number());
}

void checkMask(const Rule& rule, const Shape& scores) {
    const Fact& mask = rule.input(Mask);
    rule.requireUnquantized(Mask);
    if (mask.rank() > 4) Rule::fail(Code::BadRank, {Mask}, "has a mask of rank {}, for scores of rank 4", mask.rank());
    for (int axis = 0; axis < mask.rank(); ++axis) {
        const Size& size = mask.shape[axis];
        const Size& wanted = scores[4 - mask.rank() + axis];
        const bool isShort = axis + 1 == mask.rank() && knownDifferent(size, wanted) && size.number() < wanted.number();
        if (size != 1 && !isShort)
            rule.requireSize({Mask, axis}, wanted, "a mask of scores that are " + toString(scores));
    }
}

int attentionOutputs(const Attributes& attrs) {
    return !attrs.is("scores", "none") ? 4 : attrs.boolean("cache") ? 3 : 1;
}

std::vector<Fact> inferAttention(const Rule& rule) {
    rule.requireFloat(Query);
    rule.requireFloat(Values);
    rule.requireAllOfOneType({Query, Key, PastKey});
    rule.requireAllOfOneType({Values, PastValues});
    const Shape query = shapeByHeads(rule, Query, headsOf(rule.attrs, Query));
    Shape key = shapeByHeads(rule, Key, headsOf(rule.attrs, Key));
    Shape values = shapeByHeads(rule, Values, headsOf(rule.attrs, Values));
    requireAlike(query[0], key[0], {Query, Key}, "batch in queries and keys");
    requireAlike(query[3], key[3], {Query, Key}, "width of a head in queries and keys");
    for (int axis = 0; const char* what : {"batch", "heads", "positions"}) {
        requireAlike(key[axis], values[axis], {Key, Values}, fmt::format("{} in keys and values", what));
        ++axis;
    }
    if (query[1].isNumber() && key[1].isNumber() && (key[1] == 0 || query[1].number() % key[1].number() != 0))
        Rule::fail(Code::NotDivisible, {Query, Key}, "cannot share {} heads of keys among {} of queries",
                   key[1].number(), query[1].number());
    if (rule.isWired(PastKey) != rule.isWired(PastValues))
        Rule::fail(Code::MissingInput, {rule.isWired(PastKey) ? PastValues : PastKey},
                   "needs past keys and past values together");
    for (const auto& [port, shape] : {std::pair{PastKey, &key}, {PastValues, &values}}) {
        if (!rule.isWired(port)) continue;
        rule.requireRank(port, 4, "a past of batch × heads × positions × width");
        for (const int axis : {0, 1, 3}) rule.requireSize({port, axis}, (*shape)[axis], "a past that fits the present");
        rule.requireEqualSizes({PastKey, 2}, {port, 2}, "has a past whose keys and values differ",
                               "Both need the same positions.");
        (*shape)[2] = (*shape)[2] + rule.input(port).shape[2];
    }
    const Shape scores{query[0], query[1], query[2], key[2]};
    if (rule.isWired(Mask)) checkMask(rule, scores);
    if (rule.isWired(KeyLengths)) {
        rule.requireIndices(KeyLengths);
        rule.requireRank(KeyLengths, 1, "a length for each item of the batch");
        rule.requireSize({KeyLengths, 0}, query[0], "a length for each item of the batch");
    }
    const Shape result = rule.input(Query).rank() == 4 ? Shape{query[0], query[1], query[2], values[3]}
                                                       : Shape{query[0], query[2], query[1] * values[3]};
    std::vector outputs{withShape(rule.input(Query), result), withShape(rule.input(Key), key),
                        withShape(rule.input(Values), values), withShape(rule.input(Query), scores)};
    outputs.resize(attentionOutputs(rule.attrs));
    return outputs;
}

Ref maskedScores(const Lowering& node, Ref scores) {
    const Dims dims = scores.dims();
    const Ref key = positionsAlong(node.builder, dims, 3);
    if (node.isWired(Mask)) {
        const Ref mask = node.input(Mask).rank() == 0 ? node.input(Mask).flat() : node.input(Mask);
        const Ref bias =
            mask.dtype() == DType::Bool ? prim::select(mask, scores.like(0), -INFINITY) : mask.cast(scores.dtype());
        Dims after(bias.rank());
        after.back() = bias.dims().back() == 1 ? 0 : dims[3] - bias.dims().back();
        scores = scores + bias.pad(Dims(bias.rank()), after, -INFINITY);
    }
    if (node.attrs.boolean("causal")) {
        const int64_t past = node.isWired(PastKey) ? node.input(PastKey).dims()[2] : 0;
        scores = prim::select(lessEqual(key, positionsAlong(node.builder, dims, 2) + past), scores, -INFINITY);
    }
    if (node.isWired(KeyLengths))
        scores =
            prim::select(less(key, checkedLengths(node.input(KeyLengths), dims[3]).alongAxis(0, 4)), scores, -INFINITY);
    return scores;
}

/// A query that may see no key gives zeros, as in PyTorch. Only the masks are asked, so the scores need not be stored.
Ref zeroedWhereBlind(const Lowering& node, Ref mixed, int64_t keys) {
    if (!node.isWired(Mask) && !node.isWired(KeyLengths)) return mixed;
    const Ref none = mixed.like(0).broadcastTo({1, 1, node.attrs.boolean("causal") ? mixed.dims()[2] : 1, keys});
    return prim::select(equal(maskedScores(node, none).reduce(Reducer::Max, {3}), -INFINITY), mixed.like(0), mixed);
}

std::vector<Ref> lowerAttention(const Lowering& node) {
    const Attributes& attrs = node.attrs;
    const auto present = [&](int port, int past) {
        const Ref now = byHeads(node.input(port), headsOf(attrs, port));
        return node.isWired(past) ? prim::concat({node.input(past), now}, 2) : now;
    };
    const Ref query = byHeads(node.input(Query), headsOf(attrs, Query)).widen();
    const Ref key = present(Key, PastKey);
    const Ref values = present(Values, PastValues);
    const Dims& dims = query.dims();
    // The heads of queries that share one of keys are more rows of the same product, so that no key is copied.
    const auto product = [&](Ref a, Ref b) {
        const Dims grouped{dims[0], key.dims()[1], dims[1] / key.dims()[1] * dims[2], a.dims()[3]};
        return prim::matmul(a.reshape(grouped), b.cast(query.dtype()))
            .reshape({dims[0], dims[1], dims[2], b.dims()[3]});
    };
    const auto capped = [&](Ref x, bool now) {
        return now && attrs.real("softcap") > 0 ? hyperbolicTangent(x / attrs.real("softcap")) * attrs.real("softcap")
                                                : x;
    };
    const double scale = attrs.has("scale") ? attrs.real("scale") : 1 / std::sqrt(static_cast<double>(dims[3]));
    const Ref scaled = product(query, key.moveAxis(2, 3)) * scale;
    const Ref masked = maskedScores(node, capped(scaled, attrs.boolean("cap_first")));
    const Ref last = capped(masked, !attrs.boolean("cap_first"));
    const Ref weights = softmaxOver(last, {3});
    const Ref shown = attrs.is("scores", "scaled")   ? scaled
                      : attrs.is("scores", "masked") ? masked
                      : attrs.is("scores", "capped") ? last
                                                     : weights;
    const Ref mixed = zeroedWhereBlind(node, product(weights, values), key.dims()[2]);
    std::vector outputs{withHeadsAsGiven(mixed, node.resultDims()).cast(node.resultType()), key, values,
                        shown.cast(node.resultType())};
    outputs.erase(outputs.begin() + std::ssize(node.results), outputs.end());
    return outputs;
}

Size attentionWork(const Rule& rule) {
    const Size past = rule.isWired(PastKey) ? rule.input(PastKey).shape[2] : 0;
    return (shapeByHeads(rule, Key, headsOf(rule.attrs, Key))[2] + past) * 4;
}

/// As `nn.MultiheadAttention`, which keeps its three projections in one tensor where they have one shape.
WiredForm attentionForm(const Rule& rule) {
    const int key = rule.isWired(Key) ? Key : Query;
    const std::array<int, 3> ports{Query, key, rule.isWired(Values) ? Values : key};
    Dims features;
    for (const int port : ports) {
        rule.requireFloat(port);
        rule.requireSameType(Query, port);
        rule.requireRank(port, 3, "batch, positions and features");
        features.push_back(fixedSize(rule, {port, 2}, "features"));
    }
    const int64_t units = features[0];
    const int64_t allUnits = elementCount(Dims{3, units});
    WiredForm form{rule.input(Query).dtype};
    // No relu follows a projection, so each is seeded as if it had twice the terms.
    const auto own = [&](const std::string& name, int64_t rows, int64_t columns) {
        return form.own(productWeight(name, {rows, columns}, elementCount(Dims{2, columns})));
    };
    const bool isPacked = features == Dims(3, units);
    const Wire packed = isPacked ? own("in_proj_weight", allUnits, units) : Wire();
    const Wire biases = rule.attrs.boolean("use_bias") ? form.own({"in_proj_bias", {allUnits}}) : Wire();
    std::vector<Wire> inputs;
    for (int k = 0; k < 3; ++k) {
        const auto third = [&](const Wire& all) {
            return all.isWired() ? form.steps.slice(all, 0, k * units, (k + 1) * units) : Wire();
        };
        const Wire weight = isPacked ? third(packed) : own(fmt::format("{}_proj_weight", "qkv"[k]), units, features[k]);
        inputs.push_back(addLinear(form, WiredForm::input(ports[k]), weight, third(biases)));
    }
    if (rule.isWired(Mask)) inputs.push_back(WiredForm::input(Mask));
    const Wire mixed =
        form.steps.add("attention", "attention", inputs, givenAttributes(rule.attrs, {"heads", "causal"}));
    const Wire weight = own("out_proj.weight", units, units);
    form.outputs = {addLinear(form, mixed, weight, biases.isWired() ? form.own({"out_proj.bias", {units}}) : Wire())};
    return form;
}

void validateAttention(const Rule& rule) {
    if (rule.attrs.boolean("learned"))
        requireDefaults(rule, *findOperator("attention"),
                        {"key_heads", "scale", "softcap", "cap_first", "cache", "scores"});
}

Starter startAttention(const Fact* input) {
    // At rank 4 the heads are apart already, unless it is a picture.
    if (input && input->rank() == 4 && !input->roles.find(AxisRole::Height)) return {.sharedInputs = 3};
    return {{{"learned", true}, {"heads", std::gcd(sizeOr(input, -1, 1), int64_t{4})}}};
}

enum RotaryPort { Turned, Cosines, Sines, Positions };

/// Without "heads", a head is as wide as the tables turn.
Size rotaryHeads(const NodeView& node) {
    if (node.attrs.has("heads") || node.fact(Turned).rank() != 3)
        return node.attrs.has("heads") ? node.attrs.integer("heads") : 1;
    const Size& features = node.fact(Turned).shape[2];
    const Size width = node.fact(Cosines).shape.back() * 2;
    return features.isNumber() && width.isNumber() && width != 0 ? features.number() / width.number()
                                                                 : exactDiv(features, width);
}

std::vector<Fact> inferRotary(const Rule& rule) {
    rule.requireFloat(Turned);
    rule.requireAllOfOneType({Turned, Cosines, Sines});
    const bool looksUp = rule.isWired(Positions);
    for (const int port : {Cosines, Sines})
        rule.requireRank(port, looksUp ? 2 : 3,
                         looksUp ? "a table with a row for each position" : "batch × positions × angles");
    const Shape shape = shapeByHeads(rule, Turned, rotaryHeads(rule));
    const Size width = rule.attrs.integer("width") > 0 ? rule.attrs.integer("width") : shape[3];
    if (width.isNumber() && (width.number() % 2 != 0 || (shape[3].isNumber() && width.number() > shape[3].number())))
        Rule::fail({Code::ShapeMismatch,
                    fmt::format("cannot turn {} of a head's {} features in pairs", width.number(), toString(shape[3])),
                    {Turned},
                    "width"});
    const int last = rule.input(Cosines).rank() - 1;
    for (int axis = 0; axis <= last; ++axis)
        rule.requireEqualSizes({Cosines, axis}, {Sines, axis}, "has tables that differ",
                               "Cosines and sines need one shape.");
    const Size& angles = rule.input(Cosines).shape[last];
    if (angles.isNumber() && width.isNumber() && angles.number() * 2 < width.number())
        rule.requireSize({Cosines, last}, width.number() / 2, "an angle for each pair");
    const int source = looksUp ? Positions : Cosines;
    if (looksUp) rule.requireIndices(Positions);
    if (looksUp && rule.input(Positions).rank() < 2) {
        if (rule.input(Positions).rank() == 1) rule.requireSize({Positions, 0}, 1, "the first position");
        return {alike(rule.input(Turned))};
    }
    if (looksUp) rule.requireRank(Positions, 2, "batch × positions");
    for (const int axis : {0, 1})
        if (rule.input(source).shape[axis] != 1)
            rule.requireSize({source, axis}, shape[2 * axis], "each position of each item");
    return {alike(rule.input(Turned))};
}

std::vector<Ref> lowerRotary(const Lowering& node) {
    const Ref x = byHeads(node.input(Turned).widen(), rotaryHeads(node).number());
    const int64_t width = node.attrs.integer("width") > 0 ? node.attrs.integer("width") : x.dims()[3];
    const int64_t pairs = width / 2;
    std::optional<Ref> rows = node.optionalInput(Positions);
    if (rows && rows->rank() < 2) rows = rows->reshape({1, 1}) + node.builder.iota(rows->dtype(), x.dims()[2]);
    if (rows) rows = checkedIndices(*rows, node.input(Cosines).dims(), 0);
    const auto table = [&](int port) {
        return (rows ? gatherRows(node.input(port), *rows) : node.input(port)).widen().narrow(2, 0, pairs).withAxis(1);
    };
    const bool interleaved = node.attrs.boolean("interleaved");
    const Ref first = x.narrow(3, 0, pairs, interleaved ? 2 : 1);
    const Ref second = interleaved ? x.narrow(3, 1, pairs, 2) : x.narrow(3, pairs, pairs);
    const Ref cosine = table(Cosines);
    const Ref sine = table(Sines);
    const int axis = interleaved ? 4 : 3;
    const Ref turned = prim::concat(
        {(cosine * first - sine * second).withAxis(axis), (sine * first + cosine * second).withAxis(axis)}, axis);
    const Ref whole = prim::concat(
        {turned.reshape({x.dims()[0], x.dims()[1], x.dims()[2], width}), x.narrow(3, width, x.dims()[3] - width)}, 3);
    return {withHeadsAsGiven(whole, node.resultDims()).cast(node.resultType())};
}

Starter startRotary(const Fact* input) {
    const Dims angles{1, 1, sizeOr(input, -1, 2) / 2};
    return {
        {},
        {starterConstant(floatTypeOf(input), angles, "ones"), starterConstant(floatTypeOf(input), angles, "zeros")}};
}

}  // namespace

Operator attention() {
    using enum AttributeType;
    Operator op{
        .name = "attention",
        .family = Family::Layer,
        .help =
            "Scaled dot-product attention, on batch × positions × features or batch × heads × positions × width. A "
            "mask is added, or as bool says what is seen. A query that sees no key gives zeros.",
        .aliases = "sdpa multiheadattention groupqueryattention transformer",
        .inputs = {{{"query"},
                    {"key"},
                    {"value"},
                    {"mask", true},
                    {"past key", true},
                    {"past value", true},
                    {"key lengths", true}}},
        .attributes =
            {{.name = "heads", .help = "How many the features of rank-3 queries form.", .fallback = 1, .minimum = 1},
             learnedAttribute("Makes it own projections of its three inputs and of its result. The key is then the "
                              "query if left out, and the value is the key."),
             useBiasAttribute(),
             {.name = "key_heads", .help = "Likewise for keys and values, if they have fewer.", .minimum = 1},
             {"causal", Bool, "Each query sees only the past and the keys up to its own position.", false},
             {"scale", Real, "Multiplies the scores. One over the root of a head's width if left out."},
             {"softcap", Real, "If positive, bounds the scores by softcap * tanh(score / softcap).", 0},
             {"cap_first", Bool, "Does that before the mask, rather than after it as ONNX does.", false},
             {"cache", Bool, "Also gives the keys and the values, with the past before them.", false},
             {.name = "scores",
              .type = Choice,
              .help = "Gives those two, and then the scores at this step.",
              .fallback = "none",
              .words = {"none", "scaled", "masked", "capped", "weights"}}},
        .conditions = {{{"key_heads", "scale", "softcap", "cap_first", "cache", "scores"}, "learned", {false}}},
        .outputCount = attentionOutputs,
        .validate = validateAttention,
        .infer = inferAttention,
        .lower = lowerAttention,
        .caption =
            [](const Attributes& attrs) {
                return fmt::format("{}{}",
                                   attrs.integer("heads") > 1 ? fmt::format("{} heads ", attrs.integer("heads")) : "",
                                   attrs.boolean("causal") ? "causal" : "");
            },
        .start = startAttention,
        .work = attentionWork};
    return withLayer(
        std::move(op),
        {"learned", {"use_bias"}, {{{"query"}, {"key", true}, {"value", true}, {"mask", true}}}, attentionForm});
}

Operator rotary() {
    return {
        .name = "rotary",
        .family = Family::Layer,
        .help =
            "Rotary position embedding: turns pairs of each head's features by angles from tables. One position alone "
            "is the first of a run.",
        .aliases = "rope rotaryembedding",
        .inputs = {{{"data"}, {"cosines"}, {"sines"}, {"positions", true}}},
        .attributes =
            {{.name = "heads",
              .help = "How many the features of rank-3 data form. As many as the tables fit if left out.",
              .minimum = 1},
             {.name = "width", .help = "How many of a head's features turn. 0 is all.", .fallback = 0, .minimum = 0},
             {"interleaved", AttributeType::Bool, "Pairs are neighbours, rather than half the width apart.", false}},
        .infer = inferRotary,
        .lower = lowerRotary,
        .start = startRotary,
        .work = workOf(3),
        .isRare = true};
}

}  // namespace sw::ops
