#include <cmath>

#include <numeric>
#include "core/ops/catalogue.h"
#include "core/ops/common.h"

// Sizes and positions are found in float32, as ONNX Runtime finds them, so that ties fall the same way.
namespace sw::ops {
namespace {

struct AxisScale {
    Size size;
    float scale = 1;
};

Size scaledSize(const Size& size, float scale) {
    if (size.isNumber()) return Number(static_cast<float>(size.number()) * scale).integer();
    if (Number(scale).fits(DType::Int32)) return size * Number(scale).integer();
    return Number(1 / scale).fits(DType::Int32) ? floorDiv(size, Number(1 / scale).integer()) : Size::unknown();
}

/// For each of `axes`, from the scales or else from the sizes.
std::vector<AxisScale> axisScales(const Shape& input, const std::vector<int>& axes, const std::optional<Tensor>& scales,
                                  const Shape& sizes, const Attributes& attrs) {
    std::vector<AxisScale> result;
    bool allNumbers = true;
    for (size_t k = 0; k < axes.size(); ++k) {
        const Size& size = input[axes[k]];
        if (scales) {
            const float scale = scales->elements<float>()[k];
            result.push_back({scaledSize(size, scale), scale});
        } else if (size.isNumber() && sizes[k].isNumber()) {
            result.push_back({sizes[k], static_cast<float>(sizes[k].number()) / static_cast<float>(size.number())});
        } else {
            result.push_back({sizes[k]});
            allNumbers = false;
        }
    }
    if (scales || attrs.is("aspect", "stretch") || axes.empty()) return result;
    const auto [least, most] = std::ranges::minmax(result, {}, &AxisScale::scale);
    const float scale = attrs.is("aspect", "not_larger") ? least.scale : most.scale;
    for (size_t k = 0; k < axes.size(); ++k) {
        const auto length = static_cast<float>(input[axes[k]].number());
        result[k] = {allNumbers ? Number(std::round(scale * length)).integer() : Size::unknown(), scale};
    }
    return result;
}

void validateResize(const Rule& rule) {
    if (rule.attrs.has("scales") == rule.attrs.has("sizes"))
        Rule::failAttribute("scales", R"(needs either "scales" or "sizes")");
}

std::vector<Fact> inferResize(const Rule& rule) {
    const Fact& data = rule.input(0);
    if (!rule.attrs.is("mode", "nearest")) rule.requireNumbers(0);
    const std::vector<int> axes = *rule.axes("axes", data.rank());
    const std::string_view given = rule.attrs.has("scales") ? "scales" : "sizes";
    const auto scales = rule.attrs.has("scales") ? rule.numbers("scales", DType::Float32) : std::nullopt;
    const Shape sizes =
        rule.attrs.has("sizes") ? rule.sizes("sizes").value_or(unknownShape(axes.size())) : unknownShape(axes.size());
    const int64_t count = scales ? scales->count() : std::ssize(sizes);
    if (count != std::ssize(axes)) Rule::failAttribute(given, "has {} {} for {} axes", count, given, axes.size());
    for (int64_t k = 0; k < count; ++k) {
        const bool valid = scales ? scales->at(k).real() > 0 : !sizes[k].isNumber() || sizes[k].number() >= 0;
        if (!valid) Rule::failAttribute(given, "needs positive {}", quote(given));
    }
    if (const auto region = rule.attrs.has("region") ? rule.numbers("region", DType::Float32) : std::nullopt) {
        if (region->count() != 2 * count)
            Rule::failAttribute("region", "needs a start and an end for each of {} axes, but has {} numbers", count,
                                region->count());
        if (!std::ranges::all_of(region->elements<float>(), [](float bound) { return std::isfinite(bound); }))
            Rule::failAttribute("region", R"(needs a finite "region")");
    }
    Shape shape = data.shape;
    for (size_t k = 0; const AxisScale& scaled : axisScales(data.shape, axes, scales, sizes, rule.attrs)) {
        Size& size = shape[axes[k++]];
        if (size == 0 && knownDifferent(scaled.size, 0))
            Rule::fail(Code::ShapeMismatch, {0}, "cannot stretch an empty axis");
        size = scaled.size;
    }
    return {withShape(data, std::move(shape))};
}

/// The part of an axis that tf_crop_and_resize covers, from 0 to 1.
struct Region {
    float start = 0;
    float end = 1;
};

/// Where in the input a cell of the result lies.
float sourcePosition(float cell, float from, float to, float scale, Region region, const Attributes& attrs) {
    const std::string& rule = attrs.word("coordinates");
    if (rule == "tf_crop_and_resize") {
        if (to == 1) return 0.5F * (region.start + region.end) * (from - 1);
        return region.start * (from - 1) + cell * (region.end - region.start) * (from - 1) / (to - 1);
    }
    if (rule == "asymmetric") return cell / scale;
    if (rule == "align_corners") return to == 1 ? 0 : cell * (from - 1) / (to - 1);
    if (rule == "tf_half_pixel_for_nn") return (cell + 0.5F) / scale;
    if (rule == "pytorch_half_pixel" && to == 1) return 0;
    const float offset = rule == "half_pixel_symmetric" ? from / 2 * (1 - to / (scale * from)) : 0;
    return offset + (cell + 0.5F) / scale - 0.5F;
}

float nearestCell(float position, float scale, const std::string& rounding) {
    if (rounding == "by_scale") return scale < 1 ? std::ceil(position) : std::floor(position);
    if (rounding == "floor") return std::floor(position);
    if (rounding == "ceil") return std::ceil(position);
    return rounding == "round_prefer_ceil" ? std::floor(position + 0.5F) : std::ceil(position - 0.5F);
}

/// Keys' cubic kernel, or the triangle.
double tapWeight(double distance, const Attributes& attrs) {
    if (attrs.is("mode", "linear")) return std::max(1 - distance, 0.0);
    if (distance >= 2) return 0;
    const double a = attrs.real("cubic_a");
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return ((distance - 5) * distance + 8) * distance * a - 4 * a;
}

/// For each cell of a resized axis, the cells of the input that go into it: [taps, cells].
struct ResizeTaps {
    Tensor cells;
    Tensor weights;
    /// Whether the cell lies within the input at all.
    Tensor inside;
};

ResizeTaps resizeTaps(int64_t from, const AxisScale& scaled, Region region, DType real, const Attributes& attrs) {
    const int64_t to = scaled.size.number();
    const bool picks = attrs.is("mode", "nearest");
    // Against aliasing, the kernel is as much wider as the axis shrinks.
    const double narrowing = attrs.boolean("antialias") && !picks ? std::min<double>(scaled.scale, 1) : 1;
    const auto reach = static_cast<int64_t>(std::ceil((attrs.is("mode", "linear") ? 1 : 2) / narrowing));
    const int64_t taps = picks ? 1 : 2 * reach;
    ResizeTaps table{Tensor(DType::Int32, {taps, to}), Tensor(real, {taps, to}), Tensor(DType::Bool, {to})};
    for (int64_t cell = 0; cell < to; ++cell) {
        const float position = sourcePosition(static_cast<float>(cell), static_cast<float>(from),
                                              static_cast<float>(to), scaled.scale, region, attrs);
        table.inside.set(cell, position >= 0 && position <= static_cast<float>(from - 1));
        const double first = picks ? nearestCell(position, scaled.scale, attrs.word("rounding"))
                                   : std::floor(position) - static_cast<double>(reach - 1);
        std::vector<double> weights(taps);
        for (int64_t tap = 0; tap < taps; ++tap) {
            const double source = first + static_cast<double>(tap);
            const double inside = std::clamp(source, 0.0, static_cast<double>(from - 1));
            table.cells.set(tap * to + cell, inside);
            if (inside == source || !attrs.boolean("exclude_outside"))
                weights[tap] = tapWeight(std::abs(position - source) * narrowing, attrs);
        }
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        for (int64_t tap = 0; tap < taps; ++tap) table.weights.set(tap * to + cell, weights[tap] / total);
    }
    return table;
}

Ref resizeAxis(Ref x, int axis, const ResizeTaps& table) {
    const Ref cells = x.builder().constant(table.cells);
    const Ref weights = x.builder().constant(table.weights);
    const auto picked = [&](int64_t tap) { return x.gather(axis, cells.at(0, tap)); };
    if (cells.dims()[0] == 1) return picked(0);
    const auto weighted = [&](int64_t tap) { return picked(tap) * weights.at(0, tap).alongAxis(axis, x.rank()); };
    Ref sum = weighted(0);
    for (int64_t tap = 1; tap < cells.dims()[0]; ++tap) sum = sum + weighted(tap);
    return sum;
}

std::vector<Ref> lowerResize(const Lowering& node) {
    Ref x = node.attrs.is("mode", "nearest") ? node.input(0) : node.input(0).cast(realTypeFor(node.resultType()));
    const std::vector<int> axes = node.axes("axes", x.rank());
    const auto scales = node.attrs.has("scales") ? node.numbers("scales", DType::Float32) : std::nullopt;
    const bool crops = node.attrs.is("coordinates", "tf_crop_and_resize");
    const auto bounds = crops && node.attrs.has("region") ? node.numbers("region", DType::Float32) : std::nullopt;
    Ref inside = node.builder.scalar(DType::Bool, true);
    for (size_t k = 0; const AxisScale& scaled :
                       axisScales(node.fact(0).shape, axes, scales, toShape(node.integers("sizes")), node.attrs)) {
        const Region region =
            bounds ? Region{bounds->elements<float>()[k], bounds->elements<float>()[axes.size() + k]} : Region();
        const int axis = axes[k++];
        if (scaled.scale == 1 && scaled.size == x.dims()[axis] && region.start == 0 && region.end == 1) continue;
        const ResizeTaps table = resizeTaps(x.dims()[axis], scaled, region, realTypeFor(x.dtype()), node.attrs);
        x = resizeAxis(x, axis, table);
        if (crops) inside = inside & node.builder.constant(table.inside).alongAxis(axis, x.rank());
    }
    if (crops) x = prim::select(inside, x, node.attrs.real("outside"));
    if (isFloat(x.dtype()) && isInteger(node.resultType())) x = prim::map(ScalarOp::RoundEven, {x});
    return {x.cast(node.resultType())};
}

Starter startResize(const Fact* input) {
    const int rank = input ? input->rank() : 4;
    Dims axes;
    for (int k = 0; k + 2 < rank; ++k) axes.push_back((looksChannelsFirst(input) ? 2 : 1) + k);
    if (axes.empty()) axes = {-1};
    return {{{"mode", input && !isFloat(input->dtype) ? "nearest" : "linear"},
             {"scales", Dims(axes.size(), 2)},
             {"axes", axes}}};
}

}  // namespace

Operator resize() {
    using enum AttributeType;
    return {
        .name = "resize",
        .family = Family::Window,
        .help = "Stretches or shrinks axes, picking or interpolating cells.",
        .aliases = "upsample interpolate bilinear scale zoom",
        .inputs = {{{"data"}}},
        .attributes =
            {{.name = "mode",
              .type = Choice,
              .help = "linear and cubic round integers to the nearest.",
              .fallback = "nearest",
              .words = {"nearest", "linear", "cubic"}},
             wirable(Wiring::DecidesShape, {"scales", Reals, "A factor for each axis: n becomes floor(n * factor)."}),
             sizesAttribute("sizes", "In place of scales, the new size of each axis.", false),
             {"axes", Integers, "The axes that scales or sizes speak of. All of them if left out."},
             {.name = "coordinates",
              .type = Choice,
              .help = "How a cell of the result is placed in the input, as in ONNX.",
              .fallback = "half_pixel",
              .words = {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                        "tf_half_pixel_for_nn", "tf_crop_and_resize"}},
             {.name = "rounding",
              .type = Choice,
              .help = "Which cell is the nearest. by_scale is floor where an axis grows, and ceil where it shrinks.",
              .fallback = "round_prefer_floor",
              .words = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "by_scale"}},
             {.name = "aspect",
              .type = Choice,
              .help = "With sizes, whether one factor serves all axes, to fit within them or to cover them.",
              .fallback = "stretch",
              .words = {"stretch", "not_larger", "not_smaller"}},
             {"cubic_a", Real, "The cubic kernel's parameter.", -0.75},
             {"exclude_outside", Bool, "Gives cells beyond the edge no weight, instead of repeating the edge.", false},
             {"antialias", Bool, "When shrinking, widens the linear or cubic kernel to match.", false},
             wirable(
                 Wiring::DecidesShape,
                 {"region", Reals, "For tf_crop_and_resize, each axis's start and then each one's end, from 0 to 1."}),
             {"outside", Real, "What that gives beyond the input.", 0}},
        .conditions = {{{"rounding"}, "mode", {"nearest"}},
                       {{"cubic_a"}, "mode", {"cubic"}},
                       {{"exclude_outside", "antialias"}, "mode", {"linear", "cubic"}},
                       {{"aspect"}, "sizes"},
                       {{"region", "outside"}, "coordinates", {"tf_crop_and_resize"}}},
        .validate = validateResize,
        .infer = inferResize,
        .lower = lowerResize,
        .caption =
            [](const Attributes& attrs) {
                return attrs.word("mode") + listCaption(attrs, "scales", " ×") + listCaption(attrs, "sizes", " to ");
            },
        .start = startResize,
        .work =
            [](const Rule& rule) {
                return Size(rule.attrs.is("mode", "nearest") ? 0 : rule.attrs.is("mode", "linear") ? 6 : 14);
            }};
}

}  // namespace sw::ops
