#include "core/ops/catalogue.h"
#include "core/ops/functions.h"
#include "core/ops/indices.h"
#include "core/ops/windows.h"
#include "core/primitives/products.h"

// Operators that read channels-first pictures at positions which are themselves values.
namespace sw::ops {
namespace {

/// Along one spatial axis, the cells that go into each sample, and their weights. The last axis counts those.
struct AxisSamples {
    Ref cells;
    Ref weights;
};

/// The cells about each position: 1 for the nearest, 2 for linear and 4 for cubic interpolation. They are a new first
/// axis, since vectors run along the last.
AxisSamples samplesAbout(Ref position, int taps) {
    // Far past any picture, and still an int32.
    const Ref near = clamped(position, -1e9, 1e9).withAxis(0);
    if (taps == 1) return {mapped<ScalarOp::RoundEven>(near).cast(DType::Int32), near.like(1).broadcastTo(near.dims())};
    const Ref cells =
        mapped<ScalarOp::Floor>(near) +
        (position.builder().iota(DType::Int32, taps) - (taps / 2 - 1)).cast(near.dtype()).alongAxis(0, near.rank());
    const Ref distance = magnitude(near - cells);
    if (taps == 2) return {cells.cast(DType::Int32), near.like(1) - distance};
    constexpr double a = -0.75;
    const Ref inner = (distance * (a + 2) - (a + 3)) * distance * distance + 1;
    const Ref outer = ((distance - 5) * distance + 8) * distance * a - 4 * a;
    return {cells.cast(DType::Int32), prim::select(lessEqual(distance, 1), inner, outer)};
}

AxisSamples withZerosOutside(const AxisSamples& samples, int64_t size) {
    return {clamped(samples.cells, 0, size - 1),
            prim::select(greaterEqual(samples.cells, 0) & less(samples.cells, size), samples.weights, 0)};
}

/// Each cell that goes into each sample, times its weight: [cells, samples..., channels]. `item` says which picture
/// of the batch each sample is from.
Ref weightedCells(Ref pictures, Ref item, const std::vector<AxisSamples>& axes) {
    const int64_t channels = pictures.dims()[1];
    if (pictures.count() / std::max<int64_t>(channels, 1) > INT32_MAX) throw SizeOverflow();
    Ref rows = item.withAxis(0);
    Ref weights = pictures.like(1).broadcastTo(rows.dims());
    const auto merged = [&](Ref pairs) {
        Dims dims(pairs.dims().begin() + 1, pairs.dims().end());
        dims.front() *= pairs.dims().front();
        return pairs.reshape(dims);
    };
    for (size_t k = 0; k < axes.size(); ++k) {
        rows = merged(rows.withAxis(1) * pictures.dims()[k + 2] + axes[k].cells.withAxis(0));
        weights = merged(weights.withAxis(1) * axes[k].weights.withAxis(0));
    }
    const int64_t positions = pictures.count() / std::max<int64_t>(channels, 1);
    Dims byChannel = rows.dims();
    byChannel.insert(byChannel.begin(), channels);
    // Vectors run along the channels if those fill them, and else along the samples.
    constexpr int64_t fewestChannels = 8;
    const Ref cells = channels >= fewestChannels || pictures.count() == 0
                          ? gatherRows(pictures.moveAxis(1, pictures.rank() - 1).reshape({positions, channels}), rows)
                          : pictures.moveAxis(1, 0)
                                .reshape({channels, positions})
                                .gather(1, rows.flat())
                                .reshape(byChannel)
                                .moveAxis(0, rows.rank());
    // A cell without weight must not bring in its infinity or NaN.
    const Ref each = weights.withAxis(weights.rank());
    return prim::select(equal(each, 0), cells.like(0), cells * each);
}

Ref interpolated(Ref pictures, Ref item, const std::vector<AxisSamples>& axes) {
    return weightedCells(pictures, item, axes).reduce(Reducer::Sum, {0}).at(0, 0);
}

int spatialAxesOf(const Rule& rule) {
    rule.requireFloat(0);
    rule.requireRankFrom(0, 3, "batch, channels and spatial axes");
    return rule.input(0).rank() - 2;
}

std::vector<Fact> inferGridSample(const Rule& rule) {
    const int spatial = spatialAxesOf(rule);
    rule.requireFloat(1);
    rule.requireRank(1, spatial + 2, "a grid of batch, spatial axes and coordinates");
    rule.requireSize({1, spatial + 1}, spatial, "a coordinate for each spatial axis");
    rule.requireEqualSizes({0, 0}, {1, 0}, "has a grid for another batch", "Both begin with the batch.");
    Shape shape = rule.input(0).shape;
    std::copy_n(rule.input(1).shape.begin() + 1, spatial, shape.begin() + 2);
    return {withShape(rule.input(0), shape)};
}

AxisSamples gridSamples(Ref coordinate, int64_t size, const Attributes& attrs) {
    const bool aligned = attrs.boolean("align_corners");
    const Ref position = aligned ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
    const AxisSamples samples = samplesAbout(position, attrs.is("mode", "nearest")  ? 1
                                                       : attrs.is("mode", "linear") ? 2
                                                                                    : 4);
    if (attrs.is("outside", "zeros")) return withZerosOutside(samples, size);
    if (attrs.is("outside", "border") || size <= 1) return {clamped(samples.cells, 0, size - 1), samples.weights};
    const int64_t period = aligned ? 2 * (size - 1) : 2 * size;
    const Ref phase = prim::map(ScalarOp::FloorMod, {samples.cells, samples.cells.like(period)});
    return {prim::select(less(phase, size), phase, phase.like(aligned ? period : period - 1) - phase), samples.weights};
}

std::vector<Ref> lowerGridSample(const Lowering& node) {
    const Ref pictures = node.input(0).widen();
    const Ref grid = node.input(1).cast(pictures.dtype());
    const int last = grid.rank() - 1;
    std::vector<AxisSamples> axes;
    // The grid has x first, and the picture has it last.
    for (int axis = 2; axis <= last; ++axis)
        axes.push_back(gridSamples(grid.at(last, last - axis), pictures.dims()[axis], node.attrs));
    const Ref item = positionsAlong(node.builder, {grid.dims().begin(), grid.dims().end() - 1}, 0);
    return {interpolated(pictures, item, axes).moveAxis(last, 1).cast(node.resultType())};
}

std::vector<Fact> inferAffineGrid(const Rule& rule) {
    rule.requireFloat(0);
    rule.requireRank(0, 3, "a batch of matrices");
    const std::optional<Shape> sizes = rule.counts("shape");
    if (!sizes) return {};
    const int64_t spatial = std::ssize(*sizes) - 2;
    if (spatial < 1) Rule::failAttribute("shape", R"(needs batch, channels and spatial sizes in "shape")");
    rule.requireSize({0, 0}, (*sizes)[0], "a matrix for each item of the batch");
    rule.requireSize({0, 1}, spatial, "a row for each coordinate");
    rule.requireSize({0, 2}, spatial + 1, "a column for each coordinate and one for the shift");
    Shape shape(sizes->begin() + 1, sizes->end());
    shape[0] = rule.input(0).shape[0];
    shape.emplace_back(spatial);
    return {withShape(rule.input(0), shape)};
}

std::vector<Ref> lowerAffineGrid(const Lowering& node) {
    const Dims dims = node.resultDims();
    const int spatial = static_cast<int>(dims.back());
    const Ref theta = node.input(0).widen();
    Dims column(dims.size(), 1);
    column.front() = dims.front();
    column.back() = spatial;
    Ref grid = theta.at(2, spatial).reshape(column);
    for (int axis = 1; axis <= spatial; ++axis) {
        const Ref cell = positionsAlong(node.builder, dims, axis).cast(theta.dtype());
        const Ref coordinate = (node.attrs.boolean("align_corners") ? cell * 2 / std::max<int64_t>(dims[axis] - 1, 1)
                                                                    : (cell * 2 + 1) / dims[axis]) -
                               1;
        grid = grid + coordinate * theta.at(2, spatial - axis).reshape(column);
    }
    return {grid.cast(node.resultType())};
}

std::vector<Fact> inferRoiAlign(const Rule& rule) {
    rule.requireFloat(0);
    rule.requireRank(0, 4, "batch, channels, rows and columns");
    rule.requireFloat(1);
    rule.requireRank(1, 2, "a row for each box");
    rule.requireSize({1, 1}, 4, "x1, y1, x2 and y2");
    rule.requireIndices(2);
    rule.requireRank(2, 1, "an item of the batch for each box");
    rule.requireEqualSizes({1, 0}, {2, 0}, "has items that do not fit its boxes", "Each box needs one.");
    return {withShape(rule.input(0), {rule.input(1).shape[0], rule.input(0).shape[1], rule.attrs.integer("rows"),
                                      rule.attrs.integer("columns")})};
}

/// Along one axis of the boxes. All are shaped [samples down, samples across, bins] to broadcast.
struct BinSamples {
    AxisSamples samples;
    Ref count;
    Ref isUsed;
};

/// A vector along the boxes, the rows or the columns, repeated over the other two and flattened.
Ref forEachBin(const Lowering& node, Ref values, int axis) {
    const Dims result = node.resultDims();
    return values.alongAxis(axis, 3).broadcastTo({result[0], result[2], result[3]}).flat().alongAxis(2, 3);
}

BinSamples binSamples(const Lowering& node, int axis) {
    const DType real = widened(node.resultType());
    const int64_t size = node.input(0).dims()[2 + axis];
    const int64_t bins = node.resultDims()[2 + axis];
    const bool aligned = node.attrs.boolean("half_pixel");
    const auto edge = [&](int column) {
        return forEachBin(node, node.input(1).cast(real).at(1, column), 0) * node.attrs.real("scale") -
               (aligned ? 0.5 : 0);
    };
    const Ref start = edge(1 - axis);
    const Ref bin = (aligned ? edge(3 - axis) - start : maximum(edge(3 - axis) - start, 1)) / bins;
    const int64_t fixed = node.attrs.integer("samples");
    const Ref count = fixed > 0 ? bin.like(fixed).broadcastTo(bin.dims()) : maximum(mapped<ScalarOp::Ceil>(bin), 0);
    const int64_t most =
        fixed > 0 ? fixed : std::max<int64_t>(node.builder.valueOf(count.reduce(Reducer::Max, {2})).at(0).integer(), 1);
    const Ref index = node.builder.iota(DType::Int32, most).alongAxis(axis, 3).cast(real);
    const Ref position = start + forEachBin(node, node.builder.iota(DType::Int32, bins).cast(real), 1 + axis) * bin +
                         (index + 0.5) * bin / maximum(count, 1);
    // Up to a cell outside counts as the edge, and anything further as zero.
    const AxisSamples about = samplesAbout(clamped(position, 0, size - 1), 2);
    const Ref isNear = greaterEqual(position, -1) & lessEqual(position, size);
    const Ref isUsed = less(index, count);
    return {{minimum(about.cells, size - 1), prim::select(isNear & isUsed, about.weights, 0)}, count, isUsed};
}

std::vector<Ref> lowerRoiAlign(const Lowering& node) {
    const Ref pictures = node.input(0).widen();
    const BinSamples down = binSamples(node, 0);
    const BinSamples across = binSamples(node, 1);
    const Ref item = forEachBin(node, checkedIndices(node.input(2), pictures.dims(), 0), 0);
    const Ref cells = weightedCells(pictures, item, {down.samples, across.samples});
    const Ref isUsed = (down.isUsed & across.isUsed).withAxis(3);
    const Ref count = (down.count * across.count).withAxis(3);
    const Ref pooled = node.attrs.is("mode", "avg")
                           ? cells.reduce(Reducer::Sum, {0, 1, 2}) / maximum(count, 1)
                           : prim::select(greater(count, 0),
                                          prim::select(isUsed, cells, -INFINITY).reduce(Reducer::Max, {0, 1, 2}), 0);
    const Dims result = node.resultDims();
    return {pooled.reshape({result[0], result[2], result[3], result[1]}).moveAxis(3, 1).cast(node.resultType())};
}

enum DeformPort { DeformData, DeformWeights, DeformOffsets, DeformBias, DeformMask };

std::vector<Fact> inferDeformConv(const Rule& rule) {
    const int spatial = spatialAxesOf(rule);
    rule.requireAllOfOneType({DeformData, DeformWeights, DeformOffsets, DeformBias, DeformMask});
    validateWindowLists(rule, spatial);
    for (const int port : {DeformWeights, DeformOffsets, DeformMask})
        if (rule.isWired(port)) rule.requireRank(port, spatial + 2, "weights, offsets and a mask, like its data");
    const Shape& weights = rule.input(DeformWeights).shape;
    Shape shape = rule.input(DeformData).shape;
    rule.requireSize({DeformData, 1}, weights[1] * rule.attrs.integer("groups"), "the channels that its weights take");
    for (const auto& [at, name] :
         {std::pair{PortAxis{DeformWeights, 0}, "groups"}, {PortAxis{DeformData, 1}, "offset_groups"}}) {
        const Size& size = rule.input(at.port).shape[at.axis];
        if (size.isNumber() && size.number() % rule.attrs.integer(name) != 0)
            Rule::failAtSize(Code::NotDivisible, at, "cannot share {} channels among {} {}", size.number(),
                             rule.attrs.integer(name), quote(name));
    }
    shape[1] = weights[0];
    for (int axis = 2; axis < spatial + 2; ++axis) {
        if (weights[axis] == 0)
            Rule::fail(Code::ShapeMismatch, {DeformWeights}, "has weights, {}, with an empty window",
                       toString(weights));
        shape[axis] = weights[axis].isNumber()
                          ? WindowAxis(rule.attrs, axis - 2, weights[axis].number()).outputSize(shape[axis], axis)
                          : Size::unknown();
    }
    const Size taps = elementCount(Shape(weights.begin() + 2, weights.end())) * rule.attrs.integer("offset_groups");
    for (const int port : {DeformOffsets, DeformMask}) {
        for (int axis = 0; rule.isWired(port) && axis < spatial + 2; ++axis)
            rule.requireSize({port, axis},
                             axis != 1            ? shape[axis]
                             : port == DeformMask ? taps
                                                  : taps * spatial,
                             "a value for each tap of each cell of the result");
    }
    if (rule.isWired(DeformBias)) {
        rule.requireRank(DeformBias, 1, "the bias");
        rule.requireSize({DeformBias, 0}, shape[1], "a bias for each filter");
    }
    return {withShape(rule.input(0), shape)};
}

std::vector<Ref> lowerDeformConv(const Lowering& node) {
    const Dims result = node.resultDims();
    const Ref weights = node.input(DeformWeights).widen();
    const Dims kernel(weights.dims().begin() + 2, weights.dims().end());
    const Dims cells(result.begin() + 2, result.end());
    const int64_t groups = node.attrs.integer("groups");
    // Each group of offsets moves its own channels, so those count as a picture of their own.
    Dims split = node.input(DeformData).dims();
    split[0] *= node.attrs.integer("offset_groups");
    split[1] /= node.attrs.integer("offset_groups");
    const Dims samples{split[0], elementCount(kernel), elementCount(cells)};
    const Ref offsets =
        node.input(DeformOffsets).widen().reshape({samples[0], samples[1], std::ssize(kernel), samples[2]});
    const auto along = [&](const Dims& dims, int k, int axis) {
        return positionsAlong(node.builder, dims, k).broadcastTo(dims).alongAxis(axis, 3);
    };
    std::vector<AxisSamples> axes;
    for (int k = 0; k < std::ssize(kernel); ++k) {
        const prim::Taps taps = WindowAxis(node.attrs, k, kernel[k]).tapsFor(split[k + 2]);
        const Ref regular = along(cells, k, 2) * taps.stride + along(kernel, k, 1) * taps.dilation - taps.before;
        axes.push_back(
            withZerosOutside(samplesAbout(regular.cast(offsets.dtype()) + offsets.at(2, k), 2), split[k + 2]));
    }
    Ref read =
        interpolated(node.input(DeformData).widen().reshape(split), positionsAlong(node.builder, samples, 0), axes);
    if (node.isWired(DeformMask)) read = read * node.input(DeformMask).widen().reshape(samples).withAxis(3);
    const int64_t depth = weights.count() / result[1];
    const Ref sums = prim::matmul(weights.reshape({groups, result[1] / groups, depth}),
                                  read.moveAxis(3, 1).reshape({result[0], groups, depth, samples[2]}))
                         .reshape(result);
    return {(node.isWired(DeformBias) ? sums + node.input(DeformBias).widen().alongAxis(1, sums.rank()) : sums)
                .cast(node.resultType())};
}

Starter startDeformConv(const Fact* input) {
    const Fields weights = starterConstant(floatTypeOf(input), {8, sizeOr(input, 1, 3), 3, 3});
    return {{{"padding", "same"}},
            {weights,
             starterConstant(floatTypeOf(input), {sizeOr(input, 0, 1), 18, sizeOr(input, 2, 1), sizeOr(input, 3, 1)})}};
}

AttributeSpec alignCornersAttribute() {
    return {"align_corners", AttributeType::Bool,
            "-1 and 1 are the centres of the outer cells, rather than their edges.", false};
}

}  // namespace

Operator gridSample() {
    using enum AttributeType;
    return {.name = "grid_sample",
            .family = Family::Window,
            .help = "Reads channels-first pictures at the positions in a grid, which run from -1 to 1 with x first.",
            .aliases = "warp remap flow spatial_transformer",
            .inputs = {{{"data"}, {"grid"}}},
            .attributes = {{.name = "mode",
                            .type = Choice,
                            .help = "How cells are interpolated.",
                            .fallback = "linear",
                            .words = {"linear", "nearest", "cubic"}},
                           {.name = "outside",
                            .type = Choice,
                            .help = "What lies beyond the picture.",
                            .fallback = "zeros",
                            .words = {"zeros", "border", "reflection"}},
                           alignCornersAttribute()},
            .infer = inferGridSample,
            .lower = lowerGridSample,
            .caption = modeCaption,
            .start =
                [](const Fact* input) {
                    return Starter{{}, {starterConstant(floatTypeOf(input), {sizeOr(input, 0, 1), 8, 8, 2})}};
                },
            .work = workOf(8),
            .isRare = true};
}

Operator affineGrid() {
    return {.name = "affine_grid",
            .family = Family::Window,
            .help = "The grid with which grid_sample applies a batch of affine matrices.",
            .aliases = "rotate spatial_transformer",
            .inputs = {{{"matrices"}}},
            .attributes = {sizesAttribute("shape", "That of the pictures to make: batch, channels and spatial sizes.",
                                          true),
                           alignCornersAttribute()},
            .infer = inferAffineGrid,
            .lower = lowerAffineGrid,
            .start = [](const Fact* input) { return Starter{{{"shape", Dims{sizeOr(input, 0, 1), 1, 8, 8}}}}; },
            .work = workOf(4),
            .isRare = true};
}

Operator roiAlign() {
    using enum AttributeType;
    return {.name = "roi_align",
            .family = Family::Window,
            .help = "Pools each box of channels-first pictures into a fixed grid of bins, by linear samples.",
            .aliases = "crop region detection",
            .inputs = {{{"data"}, {"boxes"}, {"items"}}},
            .attributes = {{.name = "mode",
                            .type = Choice,
                            .help = "max is the highest weighted cell, as ONNX has it.",
                            .fallback = "avg",
                            .words = {"avg", "max"}},
                           {.name = "rows", .help = "Bins down each box.", .fallback = 1, .minimum = 1},
                           {.name = "columns", .help = "Bins across each box.", .fallback = 1, .minimum = 1},
                           {.name = "samples",
                            .help = "Along each side of a bin. 0 takes as many as it has cells.",
                            .fallback = 0,
                            .minimum = 0},
                           {"scale", Real, "From the boxes' coordinates to cells.", 1},
                           {"half_pixel", Bool,
                            "Takes whole coordinates to be the cells' edges, rather than their centres.", true}},
            .infer = inferRoiAlign,
            .lower = lowerRoiAlign,
            .caption = modeCaption,
            .start =
                [](const Fact* input) {
                    return Starter{{{"rows", 7}, {"columns", 7}},
                                   {starterConstant(floatTypeOf(input), {1, 4}, Dims{0, 0, 8, 8}),
                                    starterConstant(DType::Int64, {1}, Dims{0})}};
                },
            .work = workOf(32),
            .isRare = true};
}

Operator deformConv() {
    return {.name = "deform_conv",
            .family = Family::Layer,
            .help = "A channels-first convolution whose taps are each moved by an offset, and weighted by a mask.",
            .aliases = "deformable dcn",
            .inputs = {{{"data"}, {"weights"}, {"offsets"}, {"bias", true}, {"mask", true}}},
            .attributes = {stridesAttribute(),
                           windowPaddingAttribute(),
                           dilationsAttribute(),
                           {.name = "groups", .help = "As in conv.", .fallback = 1, .minimum = 1},
                           {.name = "offset_groups",
                            .help = "How many groups of channels have offsets of their own.",
                            .fallback = 1,
                            .minimum = 1}},
            .infer = inferDeformConv,
            .lower = lowerDeformConv,
            .start = startDeformConv,
            .work =
                [](const Rule& rule) {
                    return elementCount(Shape(rule.input(1).shape.begin() + 1, rule.input(1).shape.end())) * 2;
                },
            .isRare = true};
}

}  // namespace sw::ops
