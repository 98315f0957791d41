#include "core/ops/catalogue.h"
#include "core/ops/indices.h"
#include "core/ops/windows.h"

// Operators that put the cells of sliding windows back into channels-first pictures.
namespace sw::ops {
namespace {

std::vector<Fact> inferColToImage(const Rule& rule) {
    rule.requireNumbers(0);
    rule.requireRank(0, 3, "batch, channels times taps, and windows");
    const std::optional<Shape> image = rule.counts("shape");
    const std::optional<Shape> kernel = rule.counts("kernel");
    if (!image || !kernel) return {};
    if (kernel->size() != image->size() || std::ranges::count(*kernel, Size(0)) > 0)
        Rule::failAttribute("kernel", "needs a positive size for each of the {} spatial axes", image->size());
    validateWindowLists(rule, std::ssize(*image));
    const Shape& data = rule.input(0).shape;
    const Size taps = elementCount(*kernel);
    if (data[1].isNumber() && taps.isNumber() && data[1].number() % taps.number() != 0)
        Rule::failAtSize(Code::NotDivisible, {0, 1}, "needs a multiple of its {} taps along axis 1 of {}",
                         taps.number(), toString(data));
    Size windows = 1;
    for (size_t k = 0; k < image->size(); ++k) {
        if (!(*kernel)[k].isNumber()) {
            windows = Size::unknown();
            continue;
        }
        const WindowAxis window(rule.attrs, k, (*kernel)[k].number());
        const Size slack = (*image)[k] + window.given.before + window.given.after - window.span();
        if (slack.isNumber() && slack.number() < 0)
            Rule::failAttribute("kernel", "has a window that spans {}, for a picture of {}", window.span(),
                                toString(*image));
        windows = windows * window.outputSize((*image)[k], 2);
    }
    rule.requireSize({0, 2}, windows, "the windows of a picture of " + toString(*image));
    Shape shape{data[0], exactDiv(data[1], taps)};
    shape.insert(shape.end(), image->begin(), image->end());
    return {withShape(rule.input(0), shape)};
}

std::vector<Ref> lowerColToImage(const Lowering& node) {
    const Dims result = node.resultDims();
    const Dims kernel = node.integers("kernel");
    const int spatial = static_cast<int>(kernel.size());
    Dims cells = kernel;
    for (int k = 0; k < spatial; ++k)
        cells.push_back(WindowAxis(node.attrs, k, kernel[k]).outputSize(result[k + 2], k).number());
    Ref target = node.builder.scalar(DType::Int32, 0);
    Ref inside = node.builder.scalar(DType::Bool, true);
    for (int k = 0; k < spatial; ++k) {
        const prim::Taps taps = WindowAxis(node.attrs, k, kernel[k]).tapsFor(result[k + 2]);
        const Ref along = positionsAlong(node.builder, cells, k) * taps.dilation +
                          positionsAlong(node.builder, cells, spatial + k) * taps.stride - taps.before;
        target = target * result[k + 2] + along;
        inside = inside & greaterEqual(along, 0) & less(along, result[k + 2]);
    }
    const int64_t planes = result[0] * result[1];
    const Ref updates = node.input(0).reshape({planes, elementCount(cells)}).transpose({1, 0});
    const Ref blank = node.builder.filled(node.resultType(), {elementCount(result) / planes, planes}, 0);
    return {blank.scatter(prim::select(inside, target, -1), updates, Reducer::Sum).transpose({1, 0}).reshape(result)};
}

/// That of the smallest input that pools to the data.
Shape unpooledShape(Shape shape, const Attributes& attrs) {
    for (size_t k = 0; const int64_t taps : attrs.integers("kernel")) {
        const WindowAxis window(attrs, k, taps);
        Size& size = shape[2 + k++];
        size = (size - 1) * window.stride + window.span() - window.given.before - window.given.after;
        if (size.isNumber() && size.number() < 0) Rule::failAttribute("padding", "has more padding than it has output");
    }
    return shape;
}

std::vector<Fact> inferUnpool(const Rule& rule) {
    const Fact& data = rule.input(0);
    const int spatial = static_cast<int>(rule.attrs.integers("kernel").size());
    rule.requireNumbers(0);
    rule.requireRank(0, spatial + 2, "batch, channels and its kernel's axes");
    validateWindowLists(rule, spatial);
    rule.requireIndices(1);
    rule.requireRank(1, data.rank(), "its indices, like its data");
    for (int axis = 0; axis < data.rank(); ++axis)
        rule.requireEqualSizes({0, axis}, {1, axis}, "has indices that do not fit its data", "Each element needs one.");
    const Shape least = unpooledShape(data.shape, rule.attrs);
    if (!rule.attrs.has("shape")) return {withShape(data, least)};
    const Shape shape = rule.counts("shape").value_or(unknownShape(data.rank()));
    const auto isEnough = [](const Size& size, const Size& needed) {
        return !knownDifferent(size, needed) || size.number() > needed.number();
    };
    if (!std::ranges::equal(shape, least, isEnough))
        Rule::failAttribute("shape", "is asked for {}, but needs {} or more", toString(shape), toString(least));
    return {withShape(data, shape)};
}

std::vector<Ref> lowerUnpool(const Lowering& node) {
    const Dims least = *toDims(unpooledShape(node.fact(0).shape, node.attrs));
    const Dims flat{elementCount(least), 1};
    const Ref placed =
        node.builder.filled(node.resultType(), flat, 0)
            .scatter(checkedIndices(node.input(1), {flat[0]}, 0), node.input(0).reshape({node.input(0).count(), 1}));
    Dims after = node.resultDims();
    for (size_t axis = 0; axis < after.size(); ++axis) after[axis] -= least[axis];
    return {placed.reshape(least).pad(Dims(after.size()), after, 0)};
}

}  // namespace

Operator colToImage() {
    return {
        .name = "col2im",
        .family = Family::Window,
        .help = "Adds columns of window cells back into channels-first pictures.",
        .aliases = "fold overlap_add",
        .inputs = {{{"data"}}},
        .attributes = {sizesAttribute("shape", "The spatial sizes of the pictures.", true),
                       sizesAttribute("kernel", "The window's size along each spatial axis.", true), stridesAttribute(),
                       windowPaddingAttribute(), dilationsAttribute()},
        .infer = inferColToImage,
        .lower = lowerColToImage,
        .start = [](const Fact* input) { return Starter{{{"shape", Dims{sizeOr(input, 2, 1)}}, {"kernel", Dims{1}}}}; },
        .work = workOf(1),
        .isRare = true};
}

Operator unpool() {
    return {
        .name = "unpool",
        .family = Family::Window,
        .help = "Puts the maxima of a channels-first pool back at their indices, among zeros.",
        .aliases = "maxunpool",
        .inputs = {{{"data"}, {"indices"}}},
        .attributes =
            {{.name = "kernel", .type = AttributeType::Integers, .help = "The pool's.", .required = true, .minimum = 1},
             stridesAttribute(),
             windowPaddingAttribute(),
             dilationsAttribute(),
             sizesAttribute("shape", "A larger shape to pad the result to, at the ends of its axes.", false)},
        .infer = inferUnpool,
        .lower = lowerUnpool,
        .start =
            [](const Fact* input) {
                Dims dims;
                for (int axis = 0; axis < 4; ++axis) dims.push_back(sizeOr(input, axis, 1));
                return Starter{{{"kernel", Dims{2, 2}}, {"strides", Dims{2, 2}}},
                               {starterConstant(DType::Int64, dims, "count")}};
            },
        .isRare = true};
}

}  // namespace sw::ops
