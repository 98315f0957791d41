#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/indices.h"

// Picking and placing elements by indices. The modes of the two mirror each other.
namespace sw::ops {
namespace {

/// Positions that count up to a named size are meant for an axis of that size.
void relateIndexedSizes(const Rule& rule, Shape indexed) {
    Shape ends = rule.input(1).rangeEnds;
    std::erase_if(ends, [&](const Size& end) { return std::erase(indexed, end) > 0; });
    std::erase_if(indexed, [](const Size& size) { return size.isNumber(); });
    if (ends.size() == 1 && indexed.size() == 1) rule.relate(indexed[0], ends[0]);
}

Shape shapeAlongAxis(const Rule& rule) {
    const Fact& indices = rule.input(1);
    Shape shape = rule.input(0).shape;
    const int axis = rule.axis("axis", rule.input(0).rank());
    relateIndexedSizes(rule, {shape[axis]});
    if (shape[axis].isNumber()) {
        const int64_t size = shape[axis].number();
        if (size > INT32_MAX) Rule::fail(Code::TooLarge, {0}, "cannot pick from an axis of more than {}", INT32_MAX);
        for (const Size& index : elementsOf(indices).value_or(Shape())) {
            if (!index.isNumber() || (index.number() >= -size && index.number() < size)) continue;
            Rule::fail(Code::BadIndex, {0, 1}, "has the index {}, outside axis {} of {}", index.number(), axis,
                       toString(shape));
        }
    }
    shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
    return shape;
}

Shape shapeOfElements(const Rule& rule) {
    const Fact& data = rule.input(0);
    const Shape& indices = rule.input(1).shape;
    const int axis = rule.axis("axis", data.rank());
    rule.requireRank(1, data.rank(), "its indices, like its data");
    for (int k = 0; k < data.rank(); ++k) {
        if (k == axis || !knownDifferent(indices[k], data.shape[k]) || indices[k].number() < data.shape[k].number())
            continue;
        rule.requireEqualSizes({0, k}, {1, k}, "has more indices than data",
                               fmt::format("Only along axis {} may there be more.", axis));
    }
    return indices;
}

/// Empty while the count of coordinates is not known.
std::optional<Shape> shapeOfPoints(const Rule& rule, int batch) {
    const Fact& data = rule.input(0);
    const Fact& indices = rule.input(1);
    rule.requireRankFrom(1, batch + 1, "indices whose last axis holds coordinates");
    rule.requireRankFrom(0, batch, "its batch axes");
    for (int k = 0; k < batch; ++k)
        rule.requireEqualSizes({0, k}, {1, k}, "has indices for another batch", "Their batch axes must be the data's.");
    if (!indices.shape.back().isNumber()) return std::nullopt;
    const int64_t coordinates = indices.shape.back().number();
    if (coordinates > data.rank() - batch)
        Rule::failAtSize(Code::ShapeMismatch, {1, indices.rank() - 1},
                         "has {} coordinates in each index, but {} has {} axes to index", coordinates,
                         toString(data.shape), data.rank() - batch);
    const auto rest = data.shape.begin() + batch + coordinates;
    relateIndexedSizes(rule, {data.shape.begin() + batch, rest});
    Shape shape(indices.shape.begin(), indices.shape.end() - 1);
    shape.insert(shape.end(), rest, data.shape.end());
    return shape;
}

/// The data as a matrix, and which of its rows the indices name.
struct IndexedRows {
    Ref matrix;
    Ref rows;
};

IndexedRows rowsOfElements(const Lowering& node) {
    const Ref data = node.input(0);
    const int axis = node.axis("axis", data.rank());
    return {data.reshape({data.count(), 1}),
            flatPositions(data.dims(), axis, checkedIndices(node.input(1), data.dims(), axis))};
}

IndexedRows rowsOfPoints(const Lowering& node, int batch) {
    const Ref data = node.input(0);
    const Ref indices = node.input(1);
    const Dims points(indices.dims().begin(), indices.dims().end() - 1);
    const int end = batch + static_cast<int>(indices.dims().back());
    const int64_t count = elementCount(Dims(data.dims().begin(), data.dims().begin() + end));
    if (count > INT32_MAX) throw SizeOverflow();
    Ref rows = node.builder.filled(DType::Int32, points, 0);
    for (int axis = 0; axis < end; ++axis) {
        rows = rows * data.dims()[axis] +
               (axis < batch ? positionsAlong(node.builder, points, axis)
                             : checkedIndices(indices.at(indices.rank() - 1, axis - batch), data.dims(), axis));
    }
    return {data.reshape({count, elementCount(Dims(data.dims().begin() + end, data.dims().end()))}), rows};
}

int batchAxesOf(const Attributes& attrs) {
    return static_cast<int>(std::min<int64_t>(attrs.integer("batch_axes"), maxRank));
}

std::vector<Fact> inferGather(const Rule& rule) {
    rule.requireIndices(1);
    const std::optional<Shape> shape = rule.attrs.is("mode", "axis") ? shapeAlongAxis(rule)
                                       : rule.attrs.is("mode", "elements")
                                           ? shapeOfElements(rule)
                                           : shapeOfPoints(rule, batchAxesOf(rule.attrs));
    if (!shape) return {};
    return {withShape(rule.input(0), *shape)};
}

std::vector<Ref> lowerGather(const Lowering& node) {
    if (!node.attrs.is("mode", "axis")) {
        const auto [matrix, rows] =
            node.attrs.is("mode", "nd") ? rowsOfPoints(node, batchAxesOf(node.attrs)) : rowsOfElements(node);
        return {matrix.gather(0, rows.flat()).reshape(node.resultDims())};
    }
    const Ref data = node.input(0);
    const int axis = node.axis("axis", data.rank());
    const int64_t size = data.dims()[axis];
    const auto& known = node.fact(1).constant;
    if (known && known->count() == 1)
        return {data.narrow(axis, (known->at(0).integer() + size) % size, 1).reshape(node.resultDims())};
    return {data.gather(axis, checkedIndices(node.input(1).flat(), data.dims(), axis)).reshape(node.resultDims())};
}

std::vector<Fact> inferScatter(const Rule& rule) {
    rule.requireIndices(1);
    rule.requireSameType(0, 2);
    if (!rule.attrs.is("reduction", "none")) rule.requireUnquantized(0);
    const std::optional<Shape> wanted =
        rule.attrs.is("mode", "elements") ? shapeOfElements(rule) : shapeOfPoints(rule, 0);
    if (wanted) rule.requireRank(2, static_cast<int>(wanted->size()), "updates of shape " + toString(*wanted));
    for (int axis = 0; wanted && axis < std::ssize(*wanted); ++axis)
        rule.requireSize({2, axis}, (*wanted)[axis], "updates of shape " + toString(*wanted));
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerScatter(const Lowering& node) {
    static const std::map<std::string, Reducer> reducers{
        {"sum", Reducer::Sum}, {"prod", Reducer::Product}, {"min", Reducer::Min}, {"max", Reducer::Max}};
    const auto [matrix, rows] = node.attrs.is("mode", "nd") ? rowsOfPoints(node, 0) : rowsOfElements(node);
    const auto reducer =
        node.attrs.is("reduction", "none") ? std::nullopt : std::optional(reducers.at(node.attrs.word("reduction")));
    return {matrix.scatter(rows, node.input(2).reshape({rows.count(), matrix.dims()[1]}), reducer)
                .reshape(node.resultDims())};
}

/// There, the indices and any updates have the data's rank.
void startByElements(Starter& starter, const Fact* input) {
    if (starter.attrs["mode"] != "elements") return;
    for (Fields& constant : starter.constants) constant.set("shape", Dims(input ? input->rank() : 1, 1));
}

Starter startScatter(const Fact* input) {
    Dims updates;
    for (int axis = 1; input && axis < input->rank(); ++axis) updates.push_back(sizeOr(input, axis, 1));
    return {{},
            {starterConstant(DType::Int64, {1}, Dims{0}),
             starterConstant(input ? input->dtype : DType::Float32, updates, "zeros")}};
}

std::vector<Fact> inferUpdateCache(const Rule& rule) {
    const Fact& cache = rule.input(0);
    const int axis = rule.axis("axis", cache.rank());
    if (axis == 0) Rule::failAttribute("axis", "cannot write along the batch axis");
    rule.requireSameType(0, 1);
    rule.requireRank(1, cache.rank(), "its update, like its cache");
    for (int k = 0; k < cache.rank(); ++k) {
        const bool isShorter = k == axis && (!knownDifferent(cache.shape[k], rule.input(1).shape[k]) ||
                                             rule.input(1).shape[k].number() < cache.shape[k].number());
        if (!isShorter)
            rule.requireEqualSizes({0, k}, {1, k}, "has an update that does not fit its cache",
                                   fmt::format("It may only be shorter, along axis {}.", axis));
    }
    if (rule.isWired(2)) {
        rule.requireIndices(2);
        rule.requireRank(2, 1, "a start for each item of the batch");
        rule.requireEqualSizes({0, 0}, {2, 0}, "has starts for another batch", "It needs one for each item.");
    }
    return {alike(cache)};
}

std::vector<Ref> lowerUpdateCache(const Lowering& node) {
    const Ref cache = node.input(0);
    const int axis = node.axis("axis", cache.rank());
    const int64_t room = cache.dims()[axis];
    const int64_t length = node.input(1).dims()[axis];
    if (length == 0) return {cache};
    const Ref start = (node.isWired(2) ? node.input(2).cast(DType::Int64) : node.builder.filled(DType::Int64, {1}, 0))
                          .alongAxis(0, cache.rank());
    // Which position of the update each position of the cache takes.
    Ref from = positionsAlong(node.builder, cache.dims(), axis).cast(DType::Int64) - start;
    if (node.attrs.boolean("circular"))
        from = prim::map(ScalarOp::FloorMod, {from, from.like(room)});
    else
        node.builder.forbid(less(start, 0) | greater(start, room - length),
                            fmt::format("would write past axis {} of {}", axis, toString(cache.dims())));
    const Dims outer(cache.dims().begin(), cache.dims().begin() + axis + 1);
    Dims rows = outer;
    rows[axis] = length;
    const Ref position = minimum(maximum(from, 0), length - 1)
                             .cast(DType::Int32)
                             .reshape({from.dims().begin(), from.dims().begin() + axis + 1});
    const Ref update = node.input(1).reshape({elementCount(rows), cache.count() / elementCount(outer)});
    const Ref taken = gatherRows(update, flatPositions(rows, axis, position.broadcastTo(outer))).reshape(cache.dims());
    return {prim::select(greaterEqual(from, 0) & less(from, length), taken, cache)};
}

std::vector<Fact> inferOneHot(const Rule& rule) {
    rule.requireNumbers(0);
    Shape shape = rule.input(0).shape;
    const int axis = rule.axis("axis", rule.input(0).rank() + 1);
    const bool isReal = rule.attrs.isWired("depth") && isFloat(rule.input(rule.portOf("depth")).dtype);
    const auto real = isReal ? rule.numbers("depth", DType::Int64) : std::nullopt;
    const Size depth = !isReal                      ? rule.size("depth")
                       : real && real->count() == 1 ? real->at(0).integer()
                                                    : Size::unknown();
    if ((depth.isNumber() && depth.number() < 0) || (real && real->count() != 1))
        Rule::failAttribute("depth", R"(needs one number for "depth" that is not negative)");
    shape.insert(shape.begin() + axis, depth);
    if (!rule.isWired(1)) return {makeFact(DType::Float32, shape)};
    rule.requireRank(1, 1, "its two values");
    rule.requireSize({1, 0}, 2, "the value for off and the value for on");
    return {withShape(rule.input(1), shape)};
}

std::vector<Ref> lowerOneHot(const Lowering& node) {
    const Dims dims = node.resultDims();
    const int axis = node.axis("axis", static_cast<int>(dims.size()));
    const Ref given = node.input(0).cast(DType::Int64).withAxis(axis);
    const Ref isOn = equal(prim::select(less(given, 0), given + dims[axis], given),
                           positionsAlong(node.builder, dims, axis).cast(DType::Int64));
    return {node.isWired(1) ? prim::select(isOn, node.input(1).at(0, 1), node.input(1).at(0, 0))
                            : isOn.cast(DType::Float32)};
}

std::vector<Fact> inferReverseSequence(const Rule& rule) {
    const int batch = rule.axis("batch_axis", rule.input(0).rank());
    if (batch == rule.axis("time_axis", rule.input(0).rank()))
        Rule::failAttribute("time_axis", "needs different axes for the batch and for time");
    rule.requireIndices(1);
    rule.requireRank(1, 1, "a length for each item of the batch");
    rule.requireEqualSizes({0, batch}, {1, 0}, "has lengths for another batch", "It needs one for each item.");
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerReverseSequence(const Lowering& node) {
    const Ref data = node.input(0);
    const int time = node.axis("time_axis", data.rank());
    return {reversedWithin(
        data, time,
        checkedLengths(node.input(1), data.dims()[time]).alongAxis(node.axis("batch_axis", data.rank()), data.rank()))};
}

}  // namespace

Operator gather() {
    using enum AttributeType;
    return {.name = "gather",
            .family = Family::Layout,
            .help = "Picks by indices. Negative ones count from the end, and one out of range is an error.",
            .aliases = "take index embedding lookup take_along_axis",
            .inputs = {{{"data"}, {"indices"}}},
            .attributes = {{"axis", Integer, "The axis to pick along.", 0},
                           {.name = "mode",
                            .type = Choice,
                            .help = "axis picks whole slices, and the indices' shape takes the axis's place. elements "
                                    "picks one element for each index. "
                                    "For nd the indices' last axis holds coordinates along the data's first axes.",
                            .fallback = "axis",
                            .words = {"axis", "elements", "nd"}},
                           {.name = "batch_axes",
                            .help = "For nd, how many leading axes the data and the indices share.",
                            .fallback = 0,
                            .minimum = 0}},
            .conditions = {{{"axis"}, "mode", {"axis", "elements"}}},
            .infer = inferGather,
            .lower = lowerGather,
            .caption =
                [](const Attributes& attrs) {
                    return attrs.is("mode", "nd") ? "nd"
                                                  : (attrs.is("mode", "axis") ? "" : "elements, ") + axisCaption(attrs);
                },
            .start = [](const Fact*) { return Starter{{}, {starterConstant(DType::Int64, {1}, Dims{0})}}; },
            .startMode = startByElements,
            .moves = Moves::First};
}

Operator scatter() {
    using enum AttributeType;
    return {
        .name = "scatter",
        .family = Family::Layout,
        .help = "A copy of the data with updates where gather, in the same mode, would pick. Later updates come later.",
        .aliases = "put index_put assign index_add",
        .inputs = {{{"data"}, {"indices"}, {"updates"}}},
        .attributes =
            {{.name = "mode", .type = Choice, .help = "As in gather.", .fallback = "nd", .words = {"nd", "elements"}},
             {"axis", Integer, "For elements, the axis that the indices run along.", 0},
             {.name = "reduction",
              .type = Choice,
              .help = "How an update meets what is there. none replaces it.",
              .fallback = "none",
              .words = {"none", "sum", "prod", "min", "max"}}},
        .conditions = {{{"axis"}, "mode", {"elements"}}},
        .infer = inferScatter,
        .lower = lowerScatter,
        .caption = modeCaption,
        .start = startScatter,
        .startMode = startByElements};
}

Operator updateCache() {
    return {.name = "update_cache",
            .family = Family::Layout,
            .help = "Writes new keys or values into a cache of fixed size, from a start for each item of the batch.",
            .aliases = "tensorscatter kv",
            .inputs = {{{"cache"}, {"update"}, {"starts", true}}},
            .attributes = {{"axis", AttributeType::Integer, "The axis of positions.", -2},
                           {"circular", AttributeType::Bool, "Wraps around at the end.", false}},
            .infer = inferUpdateCache,
            .lower = lowerUpdateCache,
            .caption = axisCaption,
            .start = [](const Fact*) { return Starter{.sharedInputs = 2}; },
            .isRare = true};
}

Operator oneHot() {
    return {.name = "one_hot",
            .family = Family::Layout,
            .help = "For each index, a new axis that is on at that position and off elsewhere: 1 and 0, unless given.",
            .aliases = "indicator encode",
            .inputs = {{{"indices"}, {"off and on", true}}},
            .attributes = {wirable(Wiring::DecidesShape,
                                   {.name = "depth",
                                    .help = "The new axis's size. An index outside it is off throughout.",
                                    .required = true,
                                    .minimum = 0}),
                           {"axis", AttributeType::Integer, "Where the new axis stands in the result.", -1}},
            .infer = inferOneHot,
            .lower = lowerOneHot,
            .start = [](const Fact*) { return Starter{{{"depth", 10}}}; },
            .isRare = true};
}

Operator reverseSequence() {
    return {.name = "reverse_sequence",
            .family = Family::Layout,
            .help = "Reverses the first steps of each item of a batch, as many as its length.",
            .inputs = {{{"data"}, {"lengths"}}},
            .attributes = {{"batch_axis", AttributeType::Integer, "The axis of the items.", 1},
                           {"time_axis", AttributeType::Integer, "The axis of the steps.", 0}},
            .infer = inferReverseSequence,
            .lower = lowerReverseSequence,
            .start =
                [](const Fact* input) {
                    return Starter{{}, {starterConstant(DType::Int64, {sizeOr(input, 1, 1)}, "ones")}};
                },
            .isRare = true};
}

}  // namespace sw::ops
