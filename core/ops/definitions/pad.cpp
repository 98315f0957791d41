#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

/// As ONNX orders them: every before, then every after.
Shape flatPadding(const Attributes& attrs) {
    const std::vector<Padding> pairs = attrs.pairs("padding");
    Shape flat;
    for (const Padding& pair : pairs) flat.emplace_back(pair.before);
    for (const Padding& pair : pairs) flat.emplace_back(pair.after);
    return flat;
}

std::vector<Fact> inferPad(const Rule& rule) {
    const Fact& data = rule.input(0);
    rule.requireWiredScalar("value", data.dtype);
    if (const Value& value = rule.attrs["value"];
        !value.isNull() && !rule.attrs.isWired("value") && !toNumber(value).fits(data.dtype)) {
        Rule::failAttribute("value", "pads with {}, which {} cannot hold", toJson(value), toString(data.dtype));
    }
    const auto axes = rule.axes("axes", data.rank());
    const auto flat = rule.attrs.isWired("padding") ? rule.sizes("padding") : flatPadding(rule.attrs);
    if (!axes || !flat) return {withShape(data, unknownShape(data.rank()))};
    if (flat->size() != 2 * axes->size()) {
        Rule::failAttribute("padding", "needs a before and an after for each of {} axes, but has {} numbers",
                            axes->size(), flat->size());
    }
    Shape shape = data.shape;
    for (size_t k = 0; int axis : *axes) {
        const Size& before = (*flat)[k];
        const Size& after = (*flat)[axes->size() + k++];
        const auto cropOf = [](const Size& amount) {
            return amount.isNumber() ? std::min<int64_t>(amount.number(), 0) : 0;
        };
        const Size kept = shape[axis] + cropOf(before) + cropOf(after);
        shape[axis] = shape[axis] + before + after;
        if (kept.isNumber() && kept.number() < 0)
            Rule::failAttribute("padding", "would crop more than all of axis {}", axis);
        if (kept == 0 && knownDifferent(shape[axis], 0) && !rule.attrs.is("mode", "constant")) {
            Rule::fail(Code::ShapeMismatch, {0}, "has nothing along axis {} to repeat", axis);
        }
    }
    return {withShape(data, std::move(shape))};
}

int64_t repeatedCell(int64_t position, int64_t size, const std::string& mode) {
    if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
    const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
    const int64_t phase = (position % period + period) % period;
    return phase < size ? phase : period - phase;
}

Ref padByRepeating(Ref x, int axis, int64_t before, int64_t after, const std::string& mode) {
    const int64_t size = x.dims()[axis];
    Tensor cells(DType::Int32, {before + size + after});
    for (int64_t cell = 0; cell < cells.count(); ++cell) cells.set(cell, repeatedCell(cell - before, size, mode));
    return x.gather(axis, x.builder().constant(cells));
}

std::vector<Ref> lowerPad(const Lowering& node) {
    Ref x = node.input(0);
    const std::vector<int> axes = node.axes("axes", x.rank());
    const Dims flat = node.attrs.isWired("padding") ? node.integers("padding") : *toDims(flatPadding(node.attrs));
    const bool repeats = !node.attrs.is("mode", "constant");
    Dims before(x.rank());
    Dims after(x.rank());
    for (size_t k = 0; k < axes.size(); ++k) {
        const int axis = axes[k];
        before[axis] = std::max<int64_t>(flat[k], 0);
        after[axis] = std::max<int64_t>(flat[axes.size() + k], 0);
        const int64_t start = before[axis] - flat[k];
        x = x.narrow(axis, start, x.dims()[axis] - start - (after[axis] - flat[axes.size() + k]));
        if (repeats && before[axis] + after[axis] > 0)
            x = padByRepeating(x, axis, before[axis], after[axis], node.attrs.word("mode"));
    }
    if (repeats) return {x};
    if (!node.attrs.has("value")) return {x.pad(before, after, node.realZero(0))};
    if (const auto known = node.numbers("value", x.dtype())) return {x.pad(before, after, known->at(0))};
    const Ref inside = node.builder.filled(DType::Bool, x.dims(), true).pad(before, after, false);
    return {prim::select(inside, x.pad(before, after, 0), node.scalar("value", x.dtype()))};
}

std::vector<Fact> inferCropOrPad(const Rule& rule) {
    Shape shape = rule.input(0).shape;
    const std::vector<int> axes = *rule.axes("axes", rule.input(0).rank());
    const Shape sizes = rule.counts("shape").value_or(unknownShape(axes.size()));
    if (sizes.size() != axes.size())
        Rule::failAttribute("shape", "has {} sizes for {} axes", sizes.size(), axes.size());
    for (size_t k = 0; k < axes.size(); ++k) shape[axes[k]] = sizes[k];
    return {withShape(rule.input(0), shape)};
}

std::vector<Ref> lowerCropOrPad(const Lowering& node) {
    Ref x = node.input(0);
    Dims before(x.rank());
    Dims after(x.rank());
    for (int axis = 0; const int64_t size : node.resultDims()) {
        const int64_t surplus = x.dims()[axis] - size;
        if (surplus > 0) x = x.narrow(axis, surplus / 2, size);
        before[axis] = std::max<int64_t>(-surplus, 0) / 2;
        after[axis] = std::max<int64_t>(-surplus, 0) - before[axis];
        ++axis;
    }
    return {x.pad(before, after, node.realZero(0))};
}

Starter startPad(const Fact* input) {
    const int rank = input ? input->rank() : 4;
    std::vector<Dims> padding(rank, {1, 1});
    if (rank > 2) padding[0] = padding[looksChannelsFirst(input) ? 1 : rank - 1] = {0, 0};
    return {{{"padding", padding}}};
}

}  // namespace

Operator pad() {
    using enum AttributeType;
    return {.name = "pad",
            .family = Family::Layout,
            .help = "Adds a border, or with negative amounts crops one.",
            .aliases = "border mirror",
            .inputs = {{{"data"}}},
            .attributes = {wirable(Wiring::DecidesShape,
                                   {.name = "padding",
                                    .type = Pairs,
                                    .help = "A pair for each axis. Wired, it is every before and then every after.",
                                    .required = true}),
                           wirable(Wiring::Data,
                                   elementAttribute("value", "What a constant border stores. Real zero if left out.")),
                           sizesAttribute("axes", "The axes that padding speaks of. All of them if left out.", false),
                           {.name = "mode",
                            .type = Choice,
                            .help = "What the border holds.",
                            .fallback = "constant",
                            .words = {"constant", "edge", "reflect", "wrap"}}},
            .conditions = {{{"value"}, "mode", {"constant"}}},
            .infer = inferPad,
            .lower = lowerPad,
            .caption = modeCaption,
            .start = startPad};
}

Operator cropOrPad() {
    return {
        .name = "crop_or_pad",
        .family = Family::Layout,
        .help = "Crops or pads about the centre, to given sizes. An odd cell is at the end.",
        .aliases = "centercroppad center_crop",
        .inputs = {{{"data"}}},
        .attributes = {sizesAttribute("shape", "The new size of each of the axes.", true),
                       {"axes", AttributeType::Integers, "All of them if left out."}},
        .infer = inferCropOrPad,
        .lower = lowerCropOrPad,
        .caption = [](const Attributes& attrs) { return listCaption(attrs, "shape"); },
        .start = [](const Fact* input) { return Starter{{{"shape", Dims{sizeOr(input, -1, 1)}}, {"axes", Dims{-1}}}}; },
        .isRare = true};
}

}  // namespace sw::ops
