#include "core/ops/catalogue.h"
#include "core/ops/windows.h"
#include "core/primitives/indexing.h"
#include "core/primitives/products.h"

namespace sw::ops {
namespace {

constexpr int mostPooledAxes = 3;

bool isGlobal(const Attributes& attrs) {
    return attrs["kernel"].isText();
}

void validatePool(const Rule& rule) {
    const Attributes& attrs = rule.attrs;
    if (attrs.boolean("indices") && (!attrs.is("mode", "max") || isGlobal(attrs)))
        Rule::failAttribute("indices", R"(has "indices", which only the mode "max" with a kernel gives)");
    if (attrs.real("p") <= 0) Rule::failAttribute("p", R"(needs a positive "p")");
    if (isGlobal(attrs)) {
        for (std::string_view name : {"dilations", "padding"}) {
            if (attrs[name].isList()) rule.warnUnused(name, "its kernel is global");
        }
        return;
    }
    const Dims kernel = attrs.integers("kernel");
    if (kernel.empty() || kernel.size() > mostPooledAxes) {
        Rule::failAttribute("kernel", R"(has {} sizes in "kernel", but pools over 1 to {} axes)", kernel.size(),
                            mostPooledAxes);
    }
    validateWindowLists(rule, std::ssize(kernel));
    for (size_t k = 0; k < kernel.size(); ++k) {
        const WindowAxis window(attrs, k, kernel[k]);
        const int64_t widest = std::max(window.given.before, window.given.after);
        if (widest < window.span()) continue;
        Rule::failAttribute("padding", R"(has {} in "padding", which must be less than the window's span of {})",
                            widest, window.span());
    }
}

std::vector<Fact> inferPool(const Rule& rule) {
    const Attributes& attrs = rule.attrs;
    const Fact& data = rule.input(0);
    if (attrs.is("mode", "l2") || attrs.is("mode", "lp")) rule.requireFloat(0);
    if (data.dtype == DType::Bool) rule.requireNumbers(0);
    if (data.dtype == DType::UInt64 && attrs.is("mode", "avg"))
        Rule::fail(Code::DTypeMismatch, {0}, "cannot average uint64. Cast it first.");
    Shape shape = data.shape;
    const int first = firstSpatialAxis(attrs);
    if (isGlobal(attrs)) {
        if (data.rank() < 3 || data.rank() > mostPooledAxes + 2) {
            Rule::fail(Code::BadRank, {0},
                       "needs rank 3 to 5 for batch, channels and spatial axes, but is given {}, of rank {}",
                       toString(shape), data.rank());
        }
        std::fill_n(shape.begin() + first, data.rank() - 2, 1);
        return {withShape(data, std::move(shape))};
    }
    const Value::List& kernel = attrs["kernel"].list();
    rule.requireRank(0, static_cast<int>(kernel.size()) + 2, "batch, channels and its kernel's axes");
    for (int k = 0; k < std::ssize(kernel); ++k) {
        const WindowAxis window(attrs, k, kernel[k].integer());
        Size& size = shape[first + k];
        const bool bends = attrs.boolean("partial_window") && window.justOverhangs(size);
        if (bends)
            rule.warn({Code::Nonstandard,
                       fmt::format("has a window that spans {} along axis {}, where its input has only {}. It pools "
                                   "those, as ONNX Runtime does",
                                   window.span(), first + k, toString(size))});
        size = window.outputSize(size, first + k, bends || attrs.boolean("ceil_mode"));
    }
    if (attrs.boolean("indices")) return {withShape(data, shape), makeFact(DType::Int64, shape)};
    return {withShape(data, std::move(shape))};
}

/// The windows of one node, over all axes of its input.
class PoolWindows {
public:
    explicit PoolWindows(const Lowering& node)
        : builder_(node.builder),
          input_(node.input(0).dims()),
          output_(node.resultDims()),
          taps_(input_.size()),
          padding_(input_.size()) {
        const Dims kernel = node.attrs.integers("kernel");
        for (size_t k = 0; k + 2 < input_.size(); ++k) {
            const size_t axis = firstSpatialAxis(node.attrs) + k;
            if (kernel.empty()) {
                taps_[axis].count = input_[axis];
            } else {
                const WindowAxis window(node.attrs, k, kernel[k]);
                taps_[axis] = window.tapsFor(input_[axis]);
                padding_[axis] = window.paddingFor(input_[axis]);
            }
        }
    }

    Ref combine(Ref cells, Reducer reducer) const { return cells.window(reducer, taps_, output_); }

    /// For each window, the `position` of its first cell that equals `highest`.
    Ref positionOfHighest(Ref cells, Ref highest, Ref position) const {
        constexpr double mostTaps = 1 << 16;
        if (size() > mostTaps) throw SizeOverflow();
        // Counted from 1, so that 0 is a tap outside the data, or none found yet.
        Ref found = position.like(0);
        prim::forEachIndex(prim::tapCounts(taps_), [&](const Dims& tap, int64_t) {
            const Ref cell = prim::cellsUnderTap(cells, taps_, tap, output_);
            const Ref wins = equal(found, 0) & (equal(cell, highest) | logicalNot(equal(cell, cell)));
            found = prim::select(wins, prim::cellsUnderTap(position + 1, taps_, tap, output_), found);
        });
        return found - 1;
    }

    double size() const {
        double cells = 1;
        for (const prim::Taps& taps : taps_) cells *= static_cast<double>(taps.count);
        return cells;
    }

    /// How many cells each window covers, in a shape that broadcasts to the result.
    Ref cellCounts(DType dtype, bool withPadding) const {
        Ref counts = builder_.scalar(dtype, 1);
        for (int axis = 0; axis < std::ssize(taps_); ++axis) {
            const prim::Taps& taps = taps_[axis];
            if (taps.count == 1 && input_[axis] > 0) continue;
            const int64_t low = withPadding ? -padding_[axis].before : 0;
            const int64_t high = input_[axis] + (withPadding ? padding_[axis].after : 0);
            const auto countAt = [&](int64_t cell) {
                const int64_t start = cell * taps.stride - taps.before;
                const auto tapsBefore = [&](int64_t position) {
                    return std::clamp<int64_t>(ceilDiv(position - start, taps.dilation).number(), 0, taps.count);
                };
                return tapsBefore(high) - tapsBefore(low);
            };
            const bool allWhole = countAt(0) == taps.count && countAt(output_[axis] - 1) == taps.count;
            Tensor along(dtype, {allWhole ? 1 : output_[axis]});
            for (int64_t cell = 0; cell < along.count(); ++cell) along.set(cell, countAt(cell));
            counts = counts * builder_.constant(along).alongAxis(axis, static_cast<int>(taps_.size()));
        }
        return counts;
    }

private:
    prim::Builder& builder_;
    Dims input_;
    Dims output_;
    std::vector<prim::Taps> taps_;
    std::vector<Padding> padding_;
};

/// Sums the high and low halves apart and divides as by hand, because the whole sum may need more than 64 bits.
Ref averageOfInt64(Ref cells, const PoolWindows& windows, Ref divisor) {
    constexpr int64_t half = int64_t{1} << 32;
    const Ref high = windows.combine(cells / half, Reducer::Sum);
    const Ref low = windows.combine(prim::map(ScalarOp::Mod, {cells, cells.like(half)}), Reducer::Sum);
    const Ref rest = prim::map(ScalarOp::Mod, {high, divisor}) * half + low;
    const Ref remainder = prim::map(ScalarOp::FloorMod, {rest, divisor});
    const Ref floor = high / divisor * half + (rest - remainder) / divisor;
    const Ref tieGoesUp = greater(floor, -1).cast(DType::Int64);
    return floor + greater(remainder * 2 + tieGoesUp, divisor).cast(DType::Int64);
}

Ref integerAverage(const Lowering& node, const PoolWindows& windows) {
    const DType stored = node.resultType();
    const bool fits32 = byteSize(stored) == 1 && windows.size() < (1 << 22);
    const Ref cells = node.input(0).cast(fits32 ? DType::Int32 : DType::Int64);
    const Ref divisor = maximum(windows.cellCounts(cells.dtype(), node.attrs.boolean("count_include_pad")), 1);
    if (stored == DType::Int64) return averageOfInt64(cells, windows, divisor);

    Ref sum = windows.combine(cells, Reducer::Sum);
    if (const int64_t zeroPoint = node.realZero(0).integer(); zeroPoint != 0) {
        sum = sum + (divisor - windows.cellCounts(cells.dtype(), false)) * zeroPoint;
    }
    const Ref half = divisor / 2;
    return prim::select(less(sum, 0), sum - half, sum + half) / divisor;
}

Ref pooled(const Lowering& node, const PoolWindows& windows) {
    const DType stored = node.resultType();
    if (node.attrs.is("mode", "max")) {
        const Ref highest = windows.combine(node.input(0).widen(), Reducer::Max);
        // An empty window gives the widened type's lowest value, which would wrap.
        return isInteger(stored) && widened(stored) != stored ? maximum(highest, lowestInteger(stored)) : highest;
    }
    if (!isFloat(stored)) return integerAverage(node, windows);
    const Ref cells = node.input(0).widen();
    if (node.attrs.is("mode", "lp")) {
        const double p = node.attrs.real("p");
        if (p == 2) return prim::map(ScalarOp::Sqrt, {windows.combine(cells * cells, Reducer::Sum)});
        return power(windows.combine(power(prim::map(ScalarOp::Abs, {cells}), p), Reducer::Sum), 1 / p);
    }
    const Ref divisor = maximum(windows.cellCounts(cells.dtype(), node.attrs.boolean("count_include_pad")), 1);
    if (node.attrs.is("mode", "avg")) return windows.combine(cells, Reducer::Sum) / divisor;
    return prim::map(ScalarOp::Sqrt, {windows.combine(cells * cells, Reducer::Sum) / divisor});
}

std::vector<Ref> lowerPool(const Lowering& node) {
    const PoolWindows windows(node);
    const Ref result = pooled(node, windows);
    std::vector outputs{activate(result, node.attrs, node.fact(0).quantization).cast(node.resultType())};
    if (!node.attrs.boolean("indices")) return outputs;
    const Ref data = node.input(0);
    std::vector<int> order = allAxes(data.rank());
    const auto spatial = order.begin() + firstSpatialAxis(node.attrs);
    if (node.attrs.boolean("column_major")) std::reverse(spatial, spatial + data.rank() - 2);
    const Ref position =
        node.builder.iota(DType::Int64, data.count()).reshape(data.transpose(order).dims()).transpose(order);
    outputs.push_back(windows.positionOfHighest(data.widen(), result, position));
    return outputs;
}

Size poolWork(const Rule& rule) {
    if (!isGlobal(rule.attrs)) return elementCount(rule.attrs.integers("kernel"));
    const auto first = rule.input(0).shape.begin() + firstSpatialAxis(rule.attrs);
    return elementCount(Shape(first, first + rule.input(0).rank() - 2));
}

std::string poolCaption(const Attributes& attrs) {
    const std::string window = isGlobal(attrs) ? "global" : toString(attrs.integers("kernel")) + windowCaption(attrs);
    return attrs.word("mode") + " " + window + activationCaption(attrs);
}

Starter startPool(const Fact* input) {
    const Dims twos(input ? std::clamp(input->rank() - 2, 1, mostPooledAxes) : 2, 2);
    return {withLayoutOf(input, {{"mode", "avg"}, {"kernel", twos}, {"strides", twos}, {"padding", "same"}})};
}

}  // namespace

Operator pool() {
    using enum AttributeType;
    return {
        .name = "pool",
        .family = Family::Window,
        .help = "The average, maximum or root mean square under a sliding window.",
        .aliases = "average blur downsample",
        .inputs = {{{"data"}}},
        .attributes =
            {
                {.name = "mode",
                 .type = Choice,
                 .help = "l2 is the root of the mean square, and lp the p-norm.",
                 .required = true,
                 .words = {"avg", "max", "l2", "lp"}},
                {.name = "kernel",
                 .type = Integers,
                 .help = "The window's size along each of 1 to 3 spatial axes.",
                 .required = true,
                 .words = {"global"},
                 .minimum = 1},
                stridesAttribute(),
                windowPaddingAttribute(),
                dilationsAttribute(),
                layoutAttribute(),
                {"ceil_mode", Bool, "Keeps a last window that overhangs the padded input.", false},
                {"partial_window", Bool,
                 "Gives one result, with a warning, where even the first window overhangs by less than a stride.",
                 false},
                {"count_include_pad", Bool, "Counts padding in an average, as zeros.", false},
                {"p", Real, "The power, for lp.", 2},
                activationAttribute(),
                {"indices", Bool,
                 "For max, also gives where each maximum is, as a position in the whole flattened input.", false},
                {"column_major", Bool, "Counts those positions with the spatial axes in reverse order.", false},
            },
        .conditions = {{{"count_include_pad"}, "mode", {"avg", "l2"}},
                       {{"p"}, "mode", {"lp"}},
                       {{"indices"}, "mode", {"max"}},
                       {{"column_major"}, "indices", {true}},
                       {{"partial_window"}, "ceil_mode", {false}}},
        .outputCount = [](const Attributes& attrs) { return attrs.boolean("indices") ? 2 : 1; },
        .validate = validatePool,
        .infer = inferPool,
        .lower = lowerPool,
        .caption = poolCaption,
        .start = startPool,
        .work = poolWork,
    };
}

}  // namespace sw::ops
