#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/indices.h"

// Operators that choose elements by their values. For most, so is how many there are.
namespace sw::ops {
namespace {

std::vector<Fact> inferTopK(const Rule& rule) {
    rule.requireNumbers(0);
    Shape shape = rule.input(0).shape;
    const int axis = rule.axis("axis", rule.input(0).rank());
    const Size count = rule.attrs.has("k") ? rule.size("k") : shape[axis];
    if (count.isNumber() && (count.number() < 0 || (shape[axis].isNumber() && count.number() > shape[axis].number())))
        Rule::failAtSize(Code::ShapeMismatch, {0, axis}, "is to keep {} along axis {} of {}", count.number(), axis,
                         toString(shape));
    shape[axis] = count;
    return {withShape(rule.input(0), shape), makeFact(DType::Int64, shape)};
}

std::vector<Ref> lowerTopK(const Lowering& node) {
    const int axis = node.axis("axis", node.input(0).rank());
    const Ref order =
        node.input(0).sortOrder(axis, node.attrs.boolean("largest")).narrow(axis, 0, node.resultDims()[axis]);
    return {gatherAlong(node.input(0), axis, order), order.cast(DType::Int64)};
}

std::vector<Fact> inferNonZero(const Rule& rule) {
    rule.requireUnquantized(0);
    return {makeFact(DType::Int64, {std::max(rule.input(0).rank(), 1), foundSize()})};
}

/// The coordinates of flat positions, along `axis` of the result.
Ref coordinatesOf(Ref positions, const Dims& dims, int axis) {
    std::vector<Ref> coordinates;
    for (size_t k = 0; const int64_t stride : rowMajorStrides(dims))
        coordinates.push_back(prim::map(ScalarOp::Mod, {positions / stride, positions.like(dims[k++])}).withAxis(axis));
    return prim::concat(coordinates, axis).cast(DType::Int64);
}

std::vector<Ref> lowerNonZero(const Lowering& node) {
    const Ref data = node.input(0);
    return {coordinatesOf(positionsOfTrue(data.cast(DType::Bool)), data.rank() == 0 ? Dims{1} : data.dims(), 0)};
}

/// The shape with a found size along the `axis` attribute; without one, the data is taken flat.
Shape shapeWithFoundSize(const Rule& rule) {
    if (!rule.attrs.has("axis")) return {foundSize()};
    Shape shape = rule.input(0).shape;
    shape[rule.axis("axis", rule.input(0).rank())] = foundSize();
    return shape;
}

std::pair<Ref, int> dataAndAxis(const Lowering& node) {
    return node.attrs.has("axis") ? std::pair(node.input(0), node.axis("axis", node.input(0).rank()))
                                  : std::pair(node.input(0).flat(), 0);
}

std::vector<Fact> inferCompress(const Rule& rule) {
    rule.requireBool(1);
    rule.requireRank(1, 1, "its condition");
    return {withShape(rule.input(0), shapeWithFoundSize(rule))};
}

std::vector<Ref> lowerCompress(const Lowering& node) {
    const auto [data, axis] = dataAndAxis(node);
    return {data.gather(
        axis, positionsOfTrue(node.input(1).narrow(0, 0, std::min(node.input(1).count(), data.dims()[axis]))))};
}

std::vector<Fact> inferUnique(const Rule& rule) {
    const Fact& data = rule.input(0);
    const Size all = rule.attrs.has("axis") ? data.shape[rule.axis("axis", data.rank())] : elementCount(data.shape);
    const Fact each = makeFact(DType::Int64, {foundSize()});
    return {withShape(data, shapeWithFoundSize(rule)), each, makeFact(DType::Int64, {all}), each};
}

/// Where each row of a matrix stands in their lexical order, with equal rows at one place. Neighbouring columns are
/// merged in pairs, so that wide rows take few sorts.
Ref ranksOfRows(Ref rows) {
    const int64_t count = rows.dims()[0];
    for (;;) {
        const int64_t width = rows.dims()[1];
        const Ref order = rows.sortOrder(0, false);
        const Ref sorted = gatherAlong(rows, 0, order);
        const Ref rises =
            logicalNot(equal(sorted.narrow(0, 1, count - 1), sorted.narrow(0, 0, count - 1))).cast(DType::Int32);
        const Ref ranks = gatherAlong(rises.pad({1, 0}, {0, 0}, 0).scan(Reducer::Sum, 0), 0, order.sortOrder(0, false));
        if (width == 1) return ranks.flat();
        const Ref pairs = ranks.cast(DType::Int64).pad({0, 0}, {0, width % 2}, 0).reshape({count, (width + 1) / 2, 2});
        rows = pairs.at(2, 0) * count + pairs.at(2, 1);
    }
}

std::vector<Ref> lowerUnique(const Lowering& node) {
    const auto [data, axis] = dataAndAxis(node);
    const int64_t count = data.dims()[axis];
    Ref inverse = data.count() == 0 ? node.builder.filled(DType::Int32, {count}, 0)
                                    : ranksOfRows(data.moveAxis(axis, 0).reshape({count, data.count() / count}));
    const int64_t distinct =
        count == 0 ? 0 : node.builder.valueOf(inverse.reduce(Reducer::Max, {0})).at(0).integer() + 1;
    const auto over = [&](Ref values, Reducer reducer) {
        return node.builder.filled(DType::Int32, {distinct, 1}, identityOf(reducer, DType::Int32))
            .scatter(inverse, values, reducer)
            .flat();
    };
    Ref first = over(positionsAlong(node.builder, {count, 1}, 0), Reducer::Min);
    Ref counts = over(node.builder.filled(DType::Int32, {count, 1}, 1), Reducer::Sum);
    if (!node.attrs.boolean("sorted")) {
        const Ref order = first.sortOrder(0, false);
        first = first.gather(0, order);
        counts = counts.gather(0, order);
        inverse = order.sortOrder(0, false).gather(0, inverse);
    }
    return {data.gather(axis, first), first.cast(DType::Int64), inverse.cast(DType::Int64), counts.cast(DType::Int64)};
}

std::vector<Fact> inferNms(const Rule& rule) {
    for (const int port : {0, 1}) {
        rule.requireFloat(port);
        rule.requireRank(port, 3, port == 0 ? "boxes as batch × boxes × 4" : "scores as batch × classes × boxes");
    }
    rule.requireSize({0, 2}, 4, "the coordinates of a box");
    rule.requireEqualSizes({0, 0}, {1, 0}, "has scores for another batch",
                           "Boxes and scores begin with the same batch.");
    rule.requireEqualSizes({0, 1}, {1, 2}, "has scores that do not fit its boxes",
                           "Each class needs a score for each box.");
    if (rule.attrs.has("limit")) rule.size("limit");
    for (const std::string_view name : {"iou_threshold", "score_threshold"})
        rule.requireWiredScalar(name, DType::Float32);
    return {makeFact(DType::Int64, {foundSize(), 3})};
}

std::vector<Ref> lowerNms(const Lowering& node) {
    const Dims dims = node.input(1).dims();
    const int64_t rows = dims[0] * dims[1];
    if (elementCount(dims) == 0) return {node.builder.filled(DType::Int64, {0, 3}, 0)};
    const Ref first = node.input(0).cast(DType::Float32).narrow(2, 0, 2);
    const Ref second = node.input(0).cast(DType::Float32).narrow(2, 2, 2);
    const Ref corners = node.attrs.boolean("centred")
                            ? prim::concat({first - second * 0.5, first + second * 0.5}, 2)
                            : prim::concat({minimum(first, second), maximum(first, second)}, 2);
    const Ref scores = node.input(1).cast(DType::Float32);
    const Ref order = scores.sortOrder(2, true);
    const Ref boxes =
        gatherRows(corners.reshape({dims[0] * dims[2], 4}), order + positionsAlong(node.builder, dims, 0) * dims[2]);
    const Ref candidates = node.attrs.has("score_threshold")
                               ? greater(gatherAlong(scores, 2, order), node.scalar("score_threshold", DType::Float32))
                               : node.builder.filled(DType::Bool, dims, true);
    const Ref kept = positionsOfTrue(prim::suppress(
        boxes.reshape({rows, dims[2], 4}), candidates.reshape({rows, dims[2]}),
        node.scalar("iou_threshold", DType::Float32), node.attrs.has("limit") ? node.integer("limit") : dims[2]));
    const Ref box = order.flat().gather(0, kept).withAxis(1).cast(DType::Int64);
    return {prim::concat({coordinatesOf(kept / dims[2], {dims[0], dims[1]}, 1), box}, 1)};
}

}  // namespace

Operator topK() {
    using enum AttributeType;
    return {
        .name = "top_k",
        .family = Family::Window,
        .help =
            "The highest or lowest values along an axis, in order, and their int64 indices. Equals keep their order.",
        .aliases = "sort argsort best rank",
        .inputs = {{{"data"}}},
        .attributes = {wirable(Wiring::DecidesShape,
                               {.name = "k", .help = "How many. All of them if left out, which sorts.", .minimum = 0}),
                       {"axis", Integer, "The axis to choose along.", -1},
                       {"largest", Bool, "The highest first, rather than the lowest.", true}},
        .outputCount = [](const Attributes&) { return 2; },
        .infer = inferTopK,
        .lower = lowerTopK,
        .caption =
            [](const Attributes& attrs) { return attrs["k"].isNumber() ? std::to_string(attrs.integer("k")) : ""; },
        .start = [](const Fact* input) { return Starter{{{"k", std::min<int64_t>(sizeOr(input, -1, 1), 5)}}}; }};
}

Operator nonZero() {
    return {.name = "nonzero",
            .family = Family::Window,
            .help = "The coordinates of the elements that are not zero: a row for each axis.",
            .aliases = "argwhere find",
            .inputs = {{{"data"}}},
            .infer = inferNonZero,
            .lower = lowerNonZero,
            .isRare = true};
}

Operator compress() {
    return {.name = "compress",
            .family = Family::Window,
            .help = "Keeps the slices for which a vector of bools is true. It may be shorter than the axis.",
            .aliases = "filter masked_select boolean_mask",
            .inputs = {{{"data"}, {"condition"}}},
            .attributes = {{"axis", AttributeType::Integer,
                            "The axis to choose along. The data is flattened if left out."}},
            .infer = inferCompress,
            .lower = lowerCompress,
            .start = [](const Fact*) { return Starter{{}, {starterConstant(DType::Bool, {1}, "ones")}}; },
            .isRare = true};
}

Operator unique() {
    return {
        .name = "unique",
        .family = Family::Window,
        .help =
            "The distinct slices; where each first stands; which of them each slice of the input is; and how often "
            "each occurs.",
        .aliases = "distinct count",
        .inputs = {{{"data"}}},
        .attributes = {{"axis", AttributeType::Integer, "The axis of the slices. The data is flattened if left out."},
                       {"sorted", AttributeType::Bool, "In rising order, rather than as they first occur.", true}},
        .outputCount = [](const Attributes&) { return 4; },
        .infer = inferUnique,
        .lower = lowerUnique,
        .isRare = true};
}

Operator nms() {
    using enum AttributeType;
    return {
        .name = "nms",
        .family = Family::Window,
        .help =
            "Non-maximum suppression: the boxes that no better one of their class overlaps too much, as rows of batch, "
            "class and box.",
        .aliases = "nonmaxsuppression detection boxes",
        .inputs = {{{"boxes"}, {"scores"}}},
        .attributes =
            {wirable(Wiring::DecidesShape,
                     {.name = "limit", .help = "The most boxes for each class. No limit if left out.", .minimum = 0}),
             wirable(Wiring::Data,
                     {"iou_threshold", Real, "The intersection over union past which a box is suppressed.", 0}),
             wirable(Wiring::Data, {"score_threshold", Real, "Only boxes that score more than this count."}),
             {"centred", Bool, "A box is its centre, width and height, rather than two opposite corners.", false}},
        .infer = inferNms,
        .lower = lowerNms,
        .start =
            [](const Fact* input) {
                return Starter{{{"iou_threshold", 0.5}},
                               {starterConstant(DType::Float32, {sizeOr(input, 0, 1), 1, sizeOr(input, 1, 1)})}};
            },
        .isRare = true};
}

}  // namespace sw::ops
