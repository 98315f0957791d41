#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

Size dividedAxis(const Rule& rule, int axis, int64_t divisor) {
    const Size& size = rule.input(0).shape[axis];
    if (!size.isNumber() || size.number() % divisor == 0) return floorDiv(size, divisor);
    Rule::failAtSize(Code::NotDivisible, {0, axis}, "needs a multiple of {} along axis {} of {}", divisor, axis,
                     toString(rule.input(0).shape));
}

std::vector<Fact> inferDepth(const Rule& rule, bool toDepth) {
    rule.requireRank(0, 4, "batch, channels, rows and columns");
    const int64_t block = rule.attrs.integer("block");
    const int64_t cells = elementCount(Dims{block, block});
    Shape shape = rule.input(0).shape;
    for (int axis = 1; axis < 4; ++axis) {
        const bool isChannels = axis == channelAxis(rule.attrs, 4);
        const int64_t factor = isChannels ? cells : block;
        shape[axis] = isChannels == toDepth ? shape[axis] * factor : dividedAxis(rule, axis, factor);
    }
    return {withShape(rule.input(0), std::move(shape))};
}

std::vector<Ref> lowerSpaceToDepth(const Lowering& node) {
    const Ref x = toChannelsFirst(node.input(0), node.attrs);
    const Dims& dims = x.dims();
    const int64_t block = node.attrs.integer("block");
    const int64_t rows = dims[2] / block;
    const int64_t columns = dims[3] / block;
    const Ref moved = x.reshape({dims[0], dims[1], rows, block, columns, block}).transpose({0, 3, 5, 1, 2, 4});
    return {fromChannelsFirst(moved.reshape({dims[0], dims[1] * block * block, rows, columns}), node.attrs)};
}

std::vector<Ref> lowerDepthToSpace(const Lowering& node) {
    const Ref x = toChannelsFirst(node.input(0), node.attrs);
    const Dims& dims = x.dims();
    const int64_t block = node.attrs.integer("block");
    const int64_t channels = dims[1] / (block * block);
    const Ref moved =
        node.attrs.is("order", "DCR")
            ? x.reshape({dims[0], block, block, channels, dims[2], dims[3]}).transpose({0, 3, 4, 1, 5, 2})
            : x.reshape({dims[0], channels, block, block, dims[2], dims[3]}).transpose({0, 1, 4, 2, 5, 3});
    return {fromChannelsFirst(moved.reshape({dims[0], channels, dims[2] * block, dims[3] * block}), node.attrs)};
}

Operator depthOperator(Operator op, bool toDepth) {
    op.family = Family::Layout;
    op.inputs = {{{"data"}}};
    op.attributes.insert(op.attributes.begin(), {{.name = "block",
                                                  .type = AttributeType::Integer,
                                                  .help = "The side of a square block.",
                                                  .required = true,
                                                  .minimum = 1},
                                                 layoutAttribute()});
    op.infer = [toDepth](const Rule& rule) { return inferDepth(rule, toDepth); };
    op.lower = toDepth ? lowerSpaceToDepth : lowerDepthToSpace;
    op.caption = [](const Attributes& attrs) { return fmt::format("block {}", attrs.integer("block")); };
    op.start = [](const Fact* input) { return Starter{withLayoutOf(input, {{"block", 2}})}; };
    return op;
}

}  // namespace

Operator spaceToDepth() {
    return depthOperator({.name = "space_to_depth",
                          .help = "Makes channels of the positions within each block.",
                          .aliases = "pixel_unshuffle"},
                         true);
}

Operator depthToSpace() {
    const AttributeSpec order{.name = "order",
                              .type = AttributeType::Choice,
                              .help = "DCR undoes space_to_depth. CRD is PyTorch's pixel shuffle.",
                              .fallback = "DCR",
                              .words = {"DCR", "CRD"}};
    return depthOperator({.name = "depth_to_space",
                          .help = "Spreads channels over blocks of positions.",
                          .aliases = "pixel_shuffle",
                          .attributes = {order}},
                         false);
}

}  // namespace sw::ops
