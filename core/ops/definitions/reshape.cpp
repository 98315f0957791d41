#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferReshape(const Rule& rule) {
    const Fact& data = rule.input(0);
    auto shape = rule.sizes("shape");
    if (!shape) return {};
    const std::string asked = toString(*shape);
    Size* open = nullptr;
    for (size_t axis = 0; axis < shape->size(); ++axis) {
        Size& size = (*shape)[axis];
        if (size == 0 && !rule.attrs.boolean("allow_zero")) {
            if (axis >= data.shape.size())
                Rule::failAttribute("shape", "is to copy axis {}, which {} lacks", axis, toString(data.shape));
            size = data.shape[axis];
        } else if (size.isNumber() && size.number() < 0) {
            if (open || size != -1)
                Rule::failAttribute("shape", "is asked for {}, but only one size may be negative, and that -1", asked);
            open = &size;
            size = 1;
        }
    }
    const Size count = elementCount(data.shape);
    if (open) *open = exactDiv(count, elementCount(*shape));
    const bool undetermined = open && count.isNumber() && std::ranges::count(*shape, Size(0)) > 0 && open->isUnknown();
    if (undetermined || knownDifferent(count, elementCount(*shape))) {
        Rule::fail(
            {Code::ShapeMismatch,
             fmt::format("cannot arrange the {} elements of {} as {}", toString(count), toString(data.shape), asked),
             {0},
             "shape"});
    }
    return {withShape(data, std::move(*shape))};
}

std::vector<Fact> inferFlatten(const Rule& rule) {
    const Shape& shape = rule.input(0).shape;
    const int rank = rule.input(0).rank();
    const auto split = shape.begin() + (rule.attrs.integer("axis") == rank ? rank : rule.axis("axis", rank));
    return {
        withShape(rule.input(0), {elementCount(Shape(shape.begin(), split)), elementCount(Shape(split, shape.end()))})};
}

std::vector<Fact> inferSqueeze(const Rule& rule) {
    const Fact& data = rule.input(0);
    const auto axes = rule.axes("axes", data.rank(), Severity::Warning);
    if (!axes) {
        const auto count = rule.sizes("axes");
        if (!count || count->size() > data.shape.size()) return {};
        return {withShape(data, unknownShape(data.shape.size() - count->size()))};
    }
    const bool named = rule.attrs.has("axes") && !axes->empty();
    if (!named && !toDims(data.shape)) return {};
    Shape shape;
    for (int axis = 0; axis < data.rank(); ++axis) {
        const Size& size = data.shape[axis];
        if (named ? std::ranges::count(*axes, axis) == 0 : size != 1) {
            shape.push_back(size);
        } else if (knownDifferent(size, 1)) {
            Rule::fail({Code::ShapeMismatch,
                        fmt::format("cannot drop axis {} of {}, whose size is not 1", axis, toString(data.shape)),
                        {0},
                        "axes"});
        }
    }
    return {withShape(data, std::move(shape))};
}

std::vector<Fact> inferUnsqueeze(const Rule& rule) {
    const auto count = rule.sizes("axes");
    if (!count) return {};
    const int rank = rule.input(0).rank() + static_cast<int>(count->size());
    auto axes = rule.axes("axes", rank);
    if (!axes) return {withShape(rule.input(0), unknownShape(rank))};
    Shape shape = rule.input(0).shape;
    std::ranges::sort(*axes);
    for (int axis : *axes) shape.insert(shape.begin() + axis, 1);
    return {withShape(rule.input(0), std::move(shape))};
}

std::vector<int> transposedOrder(const Attributes& attrs, std::vector<int> listed) {
    if (!attrs.has("order")) std::ranges::reverse(listed);
    return listed;
}

std::vector<Fact> inferTranspose(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireLength("order", data.rank(), "axis of " + toString(data.shape));
    Shape shape;
    for (int axis : transposedOrder(rule.attrs, *rule.axes("order", data.rank()))) shape.push_back(data.shape[axis]);
    return {withShape(data, std::move(shape))};
}

std::vector<Ref> lowerTranspose(const Lowering& node) {
    return {node.input(0).transpose(transposedOrder(node.attrs, node.axes("order", node.input(0).rank())))};
}

Starter startTranspose(const Fact* input) {
    const int rank = input ? input->rank() : 0;
    if (rank < 3) return {};
    // Between the two layouts of a picture, or else the last two axes.
    std::vector<int> order = allAxes(rank);
    if (rank == 3) {
        std::swap(order[1], order[2]);
    } else {
        std::rotate(order.begin() + 1, looksChannelsFirst(input) ? order.begin() + 2 : order.end() - 1, order.end());
    }
    return {{{"order", order}}};
}

/// An operator that only changes the shape.
Operator reshaping(Operator op) {
    op.family = Family::Layout;
    op.inputs = {{{"data"}}};
    op.lower = [](const Lowering& node) { return std::vector{node.input(0).reshape(node.resultDims())}; };
    op.axes = Axes::Reshaped;
    op.moves = Moves::First;
    return op;
}

std::string axesCaption(const Attributes& attrs) {
    return listCaption(attrs, "axes", "axes ");
}

}  // namespace

Operator reshape() {
    return reshaping(
        {.name = "reshape",
         .help = "The same elements, in the same order, in another shape.",
         .aliases = "view",
         .attributes = {sizesAttribute(
                            "shape", "The new sizes. 0 copies the input's size, and one -1 takes what is left.", true),
                        {"allow_zero", AttributeType::Bool, "Takes 0 to mean 0.", false}},
         .infer = inferReshape,
         .caption = [](const Attributes& attrs) { return listCaption(attrs, "shape"); },
         .start =
             [](const Fact* input) {
                 return Starter{{{"shape", input && input->rank() < 2 ? Dims{1, -1} : Dims{0, -1}}}};
             }});
}

Operator flatten() {
    return reshaping({.name = "flatten",
                      .help = "Makes a matrix: the axes before one become rows, and the rest columns.",
                      .attributes = {{"axis", AttributeType::Integer, "The first axis of the columns.", 1}},
                      .infer = inferFlatten,
                      .caption = axisCaption});
}

Operator squeeze() {
    return reshaping(
        {.name = "squeeze",
         .help = "Drops axes of size 1.",
         .attributes = {sizesAttribute("axes", "The axes to drop. All of size 1 if there are none.", false)},
         .infer = inferSqueeze,
         .caption = axesCaption});
}

Operator unsqueeze() {
    return reshaping({.name = "unsqueeze",
                      .help = "Adds axes of size 1.",
                      .aliases = "expand_dims newaxis",
                      .attributes = {sizesAttribute("axes", "Where the new axes stand in the result.", true)},
                      .infer = inferUnsqueeze,
                      .caption = axesCaption,
                      .start = [](const Fact*) { return Starter{{{"axes", Dims{0}}}}; }});
}

Operator transpose() {
    return {.name = "transpose",
            .family = Family::Layout,
            .help = "Puts the axes in another order.",
            .aliases = "permute swap nchw nhwc",
            .inputs = {{{"data"}}},
            .attributes = {{"order", AttributeType::Integers,
                            "For each axis of the result, the input's. Reversed if left out."}},
            .infer = inferTranspose,
            .lower = lowerTranspose,
            .caption = [](const Attributes& attrs) { return listCaption(attrs, "order"); },
            .start = startTranspose,
            .axes = Axes::Permuted,
            .moves = Moves::First};
}

}  // namespace sw::ops
