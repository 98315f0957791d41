#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/indices.h"

namespace sw::ops {
namespace {

/// Exporters write "to the end" as the largest integer of 32 or 64 bits, or as a billion.
constexpr int64_t pastAnyEnd = 1'000'000'000;

/// A slice's start or end as a position, clamped as Python does. A named bound is taken to be in range.
Size boundWithin(const Size& bound, const Size& size, int64_t lowest, int64_t fromEnd) {
    if (!bound.isNumber()) return bound;
    const int64_t given = bound.number();
    if (size.isNumber()) {
        const int64_t highest = size.number() - fromEnd;
        return std::min(std::max(given < 0 ? given + size.number() : given, lowest), highest);
    }
    if (given >= pastAnyEnd) return size - fromEnd;
    if (given <= -pastAnyEnd) return lowest;
    return given < 0 ? size + given : given;
}

struct Span {
    Size first;
    Size count;
};

Span spanOf(const Size& start, const Size& end, int64_t step, const Size& size) {
    if (size == 0) return {};
    const bool backwards = step < 0;
    const Size first = boundWithin(start, size, 0, backwards ? 1 : 0);
    const Size stop = boundWithin(end, size, backwards ? -1 : 0, backwards ? 1 : 0);
    // A count between two numbers is only a guess while the axis may be shorter than that.
    const Size count = ceilDiv(backwards ? first - stop : stop - first, backwards ? -std::max(step, -INT64_MAX) : step);
    if (!count.isNumber()) return {first, count};
    return {first, size.isNumber() ? Size(std::max<int64_t>(count.number(), 0)) : Size::unknown()};
}

std::vector<Fact> inferSlice(const Rule& rule) {
    const Fact& data = rule.input(0);
    const auto starts = rule.sizes("starts");
    const auto ends = rule.sizes("ends");
    const auto steps = rule.integers("steps");
    auto axes = rule.axes("axes", data.rank());
    if (!starts || !ends || !axes) return {withShape(data, unknownShape(data.rank()))};
    if (!rule.attrs.has("axes") && starts->size() < axes->size()) axes->resize(starts->size());
    const bool hasSteps = steps && rule.attrs.has("steps");
    if (starts->size() != axes->size() || ends->size() != axes->size() || (hasSteps && steps->size() != axes->size())) {
        Rule::failAttribute("starts", "needs one start, end and step for each of the {} axes that it slices",
                            axes->size());
    }
    if (hasSteps && std::ranges::count(*steps, 0) > 0) Rule::failAttribute("steps", "cannot take steps of 0");
    Shape shape = data.shape;
    for (size_t k = 0; k < axes->size(); ++k) {
        Size& size = shape[(*axes)[k]];
        size = steps ? spanOf((*starts)[k], (*ends)[k], hasSteps ? (*steps)[k] : 1, size).count : Size::unknown();
    }
    return {withShape(data, std::move(shape))};
}

std::vector<Ref> lowerSlice(const Lowering& node) {
    Ref x = node.input(0);
    const Dims starts = node.integers("starts");
    const Dims ends = node.integers("ends");
    const Dims steps = node.attrs.has("steps") ? node.integers("steps") : Dims(starts.size(), 1);
    const std::vector<int> axes = node.axes("axes", x.rank());
    for (size_t k = 0; k < starts.size(); ++k) {
        const auto [first, count] = spanOf(starts[k], ends[k], steps[k], x.dims()[axes[k]]);
        x = x.narrow(axes[k], first.number(), count.number(), steps[k]);
    }
    return {x};
}

Starter startSlice(const Fact* input) {
    const int axis = looksChannelsFirst(input) ? 1 : -1;
    return {{{"starts", Dims{0}}, {"ends", Dims{(sizeOr(input, axis, 2) + 1) / 2}}, {"axes", Dims{axis}}}};
}

std::string sliceCaption(const Attributes& attrs) {
    const Dims starts = attrs.integers("starts");
    const Dims ends = attrs.integers("ends");
    if (starts.size() != 1 || ends.size() != 1) return listCaption(attrs, "axes", "axes ");
    return fmt::format("{}:{}{}", starts[0], ends[0] >= pastAnyEnd ? "" : std::to_string(ends[0]),
                       listCaption(attrs, "axes", " of "));
}

std::vector<Fact> inferEye(const Rule& rule) {
    rule.requireRank(0, 2, "a matrix");
    return {makeFact(rule.attrs.has("dtype") ? rule.attrs.dtype("dtype") : rule.input(0).dtype, rule.input(0).shape)};
}

std::vector<Ref> lowerEye(const Lowering& node) {
    const Dims dims = node.resultDims();
    const Ref offset = positionsAlong(node.builder, dims, 1) - positionsAlong(node.builder, dims, 0);
    return {equal(offset, std::clamp(node.attrs.integer("diagonal"), -dims[0], dims[1])).cast(node.resultType())};
}

std::vector<Fact> inferTriangle(const Rule& rule) {
    rule.requireRankFrom(0, 2, "matrices");
    rule.requireWiredScalar("diagonal", DType::Int64);
    return {alike(rule.input(0))};
}

std::vector<Ref> lowerTriangle(const Lowering& node) {
    const Ref x = node.input(0);
    const int64_t rows = x.dims()[x.rank() - 2];
    const int64_t columns = x.dims().back();
    const DType index = std::max(rows, columns) < INT32_MAX ? DType::Int32 : DType::Int64;
    const Ref diagonal = minimum(maximum(node.scalar("diagonal", DType::Int64), -rows), columns).cast(index);
    const Ref offset = node.builder.iota(index, columns) - node.builder.iota(index, rows).alongAxis(0, 2);
    const Ref cleared = node.attrs.boolean("upper") ? less(offset, diagonal) : greater(offset, diagonal);
    return {prim::select(cleared, x.like(node.realZero(0)), x)};
}

}  // namespace

Operator slice() {
    return {.name = "slice",
            .family = Family::Layout,
            .help = "Keeps a range of each of some axes, as Python's start:end:step does.",
            .aliases = "crop narrow flip reverse",
            .inputs = {{{"data"}}},
            .attributes = {sizesAttribute("starts",
                                          "The first position on each axis. Negative ones count from the end.", true),
                           sizesAttribute("ends", "The position to stop before. Past the end is the end.", true),
                           sizesAttribute("axes", "The axes to slice. The first few if left out.", false),
                           sizesAttribute("steps", "Negative ones go backwards. Ones if left out.", false)},
            .infer = inferSlice,
            .lower = lowerSlice,
            .caption = sliceCaption,
            .start = startSlice,
            .moves = Moves::First};
}

Operator eye() {
    return {.name = "eye",
            .family = Family::Sizes,
            .help = "A matrix of its input's shape, with ones on one diagonal and zeros elsewhere.",
            .aliases = "eyelike identity diagonal",
            .inputs = {{{"like"}}},
            .attributes = {optional(dtypeAttribute("The type of the result. The input's if left out.")),
                           {"diagonal", AttributeType::Integer, "How far above the main one that diagonal is.", 0}},
            .infer = inferEye,
            .lower = lowerEye,
            .role = Role::ShapeOf,
            .isRare = true};
}

Operator triangle() {
    return {.name = "triangle",
            .family = Family::Layout,
            .help = "Keeps the upper or lower triangle of each matrix, and zeroes the rest.",
            .aliases = "trilu triu tril causal mask",
            .inputs = {{{"data"}}},
            .attributes = {{"upper", AttributeType::Bool, "Keeps the diagonal and what is above it, rather than below.",
                            true},
                           wirable(Wiring::Data, {"diagonal", AttributeType::Integer,
                                                  "How far above the main one that diagonal is.", 0})},
            .infer = inferTriangle,
            .lower = lowerTriangle,
            .caption = [](const Attributes& attrs) { return std::string(attrs.boolean("upper") ? "upper" : "lower"); }};
}

}  // namespace sw::ops
