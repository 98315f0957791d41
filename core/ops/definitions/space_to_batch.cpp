#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

/// What both operators are told: blocks, and a border that one adds and the other removes.
struct Blocking {
    Blocking(const Attributes& attrs, std::string_view border)
        : sizes(attrs.integers("block")), borders(attrs.pairs(border)), first(firstSpatialAxis(attrs)) {
        borders.resize(sizes.size());
    }

    int count() const { return static_cast<int>(sizes.size()); }

    /// `dims` with each spatial axis split into the block's index and the offset within it.
    Dims split(Dims dims) const {
        for (int k = count() - 1; k >= 0; --k) {
            dims[first + k] /= sizes[k];
            dims.insert(dims.begin() + first + k + 1, sizes[k]);
        }
        return dims;
    }

    /// The order of split axes that brings the offsets to the front.
    std::vector<int> offsetsFirst(int rank) const {
        std::vector<int> axes = allAxes(rank + count());
        std::ranges::stable_partition(
            axes, [&](int axis) { return axis > first && axis < first + 2 * count() && (axis - first) % 2 == 1; });
        return axes;
    }

    Dims sizes;
    std::vector<Padding> borders;
    int first;
};

void validateBlocks(const Rule& rule, std::string_view border) {
    const int64_t count = std::ssize(rule.attrs["block"].list());
    if (count == 0) Rule::failAttribute("block", R"(needs at least one size in "block")");
    rule.requireLength(border, count, "size of the block");
}

void requireBlockRank(const Rule& rule, const Blocking& blocks) {
    if (isChannelsFirst(rule.attrs)) rule.requireRank(0, blocks.count() + 2, "batch, channels and its block's axes");
    rule.requireRankFrom(0, blocks.count() + 1, "the batch and its block's axes");
}

std::vector<Fact> inferSpaceToBatch(const Rule& rule) {
    const Blocking blocks(rule.attrs, "padding");
    requireBlockRank(rule, blocks);
    Shape shape = rule.input(0).shape;
    for (int k = 0; k < blocks.count(); ++k) {
        Size& size = shape[blocks.first + k];
        const Size padded = size + blocks.borders[k].before + blocks.borders[k].after;
        const int64_t block = blocks.sizes[k];
        if (padded.isNumber() && padded.number() % block != 0) {
            Rule::failAtSize(Code::NotDivisible, {0, blocks.first + k},
                             "cannot cut axis {} of {} into blocks of {}: its size{} is {}. Pad it by {} more.",
                             blocks.first + k, toString(rule.input(0).shape), block,
                             padded == size ? "" : " with padding", padded.number(), block - padded.number() % block);
        }
        size = floorDiv(padded, block);
        shape[0] = shape[0] * block;
    }
    return {withShape(rule.input(0), std::move(shape))};
}

std::vector<Ref> lowerSpaceToBatch(const Lowering& node) {
    const Blocking blocks(node.attrs, "padding");
    const Ref data = node.input(0);
    Dims before(data.rank());
    Dims after(data.rank());
    for (int k = 0; k < blocks.count(); ++k) {
        before[blocks.first + k] = blocks.borders[k].before;
        after[blocks.first + k] = blocks.borders[k].after;
    }
    const Ref padded = data.pad(before, after, node.realZero(0));
    return {padded.reshape(blocks.split(padded.dims()))
                .transpose(blocks.offsetsFirst(data.rank()))
                .reshape(node.resultDims())};
}

std::vector<Fact> inferBatchToSpace(const Rule& rule) {
    const Blocking blocks(rule.attrs, "crops");
    requireBlockRank(rule, blocks);
    Shape shape = rule.input(0).shape;
    const int64_t cells = elementCount(blocks.sizes);
    if (shape[0].isNumber() && shape[0].number() % cells != 0) {
        Rule::failAtSize(Code::NotDivisible, {0, 0},
                         "needs a batch that is a multiple of {}, for blocks of {}, but is given {}", cells,
                         toString(blocks.sizes), toString(shape));
    }
    shape[0] = floorDiv(shape[0], cells);
    for (int k = 0; k < blocks.count(); ++k) {
        Size& size = shape[blocks.first + k];
        const Size whole = size * blocks.sizes[k];
        const Size cropped = Size(blocks.borders[k].before) + blocks.borders[k].after;
        size = whole - cropped;
        if (size.isNumber() && size.number() < 0) {
            Rule::failAttribute("crops", "would crop {} from axis {}, which has only {}", toString(cropped),
                                blocks.first + k, toString(whole));
        }
    }
    return {withShape(rule.input(0), std::move(shape))};
}

std::vector<Ref> lowerBatchToSpace(const Lowering& node) {
    const Blocking blocks(node.attrs, "crops");
    const Ref data = node.input(0);
    Dims whole = node.resultDims();
    Dims starts(data.rank());
    for (int k = 0; k < blocks.count(); ++k) {
        whole[blocks.first + k] = data.dims()[blocks.first + k] * blocks.sizes[k];
        starts[blocks.first + k] = blocks.borders[k].before;
    }
    const Dims split = blocks.split(whole);
    const std::vector<int> forward = blocks.offsetsFirst(data.rank());
    Dims stored;
    std::vector<int> backward(forward.size());
    for (int axis = 0; axis < std::ssize(forward); ++axis) {
        stored.push_back(split[forward[axis]]);
        backward[forward[axis]] = axis;
    }
    return {
        data.reshape(stored).transpose(backward).reshape(whole).slice(starts, Dims(data.rank(), 1), node.resultDims())};
}

Starter startBlocks(const Fact* input) {
    return {withLayoutOf(input, {{"block", Dims(input ? std::max(input->rank() - 2, 1) : 2, 2)}})};
}

/// The borders, with enough more after each for its block to divide the axis.
Value paddingThatDivides(const Shape& shape, const Blocking& blocks) {
    std::vector<Dims> padding;
    for (int k = 0; k < blocks.count(); ++k) {
        const auto [before, after] = blocks.borders[k];
        const Size& size = shape[blocks.first + k];
        const int64_t block = blocks.sizes[k];
        const auto over = static_cast<int64_t>((static_cast<uint64_t>(size.number()) + before + after) % block);
        padding.push_back({before, static_cast<int64_t>(static_cast<uint64_t>(after) +
                                                        (size.isNumber() && over > 0 ? block - over : 0))});
    }
    return padding;
}

std::vector<Remedy> spaceToBatchRemedies(const NodeView& node, const Problem& problem) {
    if (problem.code != Code::NotDivisible) return {};
    const Value padding = paddingThatDivides(node.fact(0).shape, Blocking(node.attrs, "padding"));
    return {{"Pad by " + toJson(padding) + " so that the block divides", {{"padding", padding}}}};
}

Starter startSpaceToBatch(const Fact* input) {
    Starter starter = startBlocks(input);
    if (!input || input->rank() < 2) return starter;
    std::vector<Problem> none;
    const Blocking blocks(Attributes(findOperator("space_to_batch")->attributes, starter.attrs, none), "padding");
    const Value padding = paddingThatDivides(input->shape, blocks);
    if (padding != std::vector(blocks.count(), Dims{0, 0})) starter.attrs.set("padding", padding);
    return starter;
}

std::vector<AttributeSpec> blockAttributes(std::string_view border, std::string_view help) {
    return {{.name = "block",
             .type = AttributeType::Integers,
             .help = "The block's size along each spatial axis.",
             .required = true,
             .minimum = 1},
            {.name = border, .type = AttributeType::Pairs, .help = help, .minimum = 0},
            layoutAttribute()};
}

std::string blockCaption(const Attributes& attrs) {
    return "block " + toString(attrs.integers("block"));
}

}  // namespace

Operator spaceToBatch() {
    return {.name = "space_to_batch",
            .family = Family::Layout,
            .help = "Cuts space into blocks, and makes a batch item of each position within a block.",
            .aliases = "atrous subsample",
            .inputs = {{{"data"}}},
            .attributes = blockAttributes("padding", "Zeros around each spatial axis, so that the block divides it."),
            .validate = [](const Rule& rule) { validateBlocks(rule, "padding"); },
            .infer = inferSpaceToBatch,
            .lower = lowerSpaceToBatch,
            .caption = blockCaption,
            .start = startSpaceToBatch,
            .remedies = spaceToBatchRemedies};
}

Operator batchToSpace() {
    return {.name = "batch_to_space",
            .family = Family::Layout,
            .help = "Interleaves batch items into space: the inverse of space_to_batch.",
            .aliases = "interleave",
            .inputs = {{{"data"}}},
            .attributes = blockAttributes("crops", "Cells to drop from the ends of each spatial axis of the result."),
            .validate = [](const Rule& rule) { validateBlocks(rule, "crops"); },
            .infer = inferBatchToSpace,
            .lower = lowerBatchToSpace,
            .caption = blockCaption,
            .start = startBlocks};
}

}  // namespace sw::ops
