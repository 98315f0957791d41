#include "core/ops/common.h"

#include <cmath>
#include "core/ops/quantization.h"

namespace sw::ops {

AttributeSpec elementAttribute(std::string_view name, std::string_view help, Value fallback) {
    return {.name = name,
            .type = AttributeType::Real,
            .help = help,
            .fallback = std::move(fallback),
            .words = {"inf", "-inf", "nan"}};
}

AttributeSpec sizesAttribute(std::string_view name, std::string_view help, bool required) {
    return wirable(Wiring::DecidesShape,
                   {.name = name, .type = AttributeType::Integers, .help = help, .required = required});
}

std::string listCaption(const Attributes& attrs, std::string_view name, std::string_view label) {
    return attrs[name].isList() ? std::string(label) + toBriefJson(attrs[name]) : "";
}

Fields starterConstant(DType dtype, const Dims& dims, const Value& values) {
    const Fields data =
        values.isList() ? Fields{{"values", values}} : Fields{{"fill", values.isText() ? values : "noise"}};
    return merged({{"dtype", toString(dtype)}, {"shape", dims}}, data);
}

AttributeSpec dtypeAttribute(std::string_view help, std::span<const DType> choices) {
    AttributeSpec spec{.name = "dtype", .type = AttributeType::Choice, .help = help, .required = true};
    for (DType dtype : choices) spec.words.push_back(toString(dtype));
    return spec;
}

AttributeSpec scaleAttribute(bool required) {
    return {.name = "scale",
            .type = AttributeType::Real,
            .help = "Makes a tensor of a narrow type quantized: q stands for (q - zero_point) * scale.",
            .required = required};
}

AttributeSpec zeroPointAttribute() {
    return {"zero_point", AttributeType::Integer, "The stored value that stands for 0.", 0};
}

void validateQuantization(const Rule& rule) {
    const DType dtype = rule.attrs.dtype("dtype");
    const int64_t zeroPoint = rule.attrs.isWired("zero_point") ? 0 : rule.attrs.integer("zero_point");
    if (!rule.attrs.has("scale")) {
        if (zeroPoint != 0) Rule::failAttribute("zero_point", R"(has a "zero_point", but no "scale" to go with it)");
        return;
    }
    if (!isQuantizable(dtype)) {
        Rule::failAttribute(
            "scale", R"(has a "scale", but only integers of up to 16 bits and 8-bit floats can be quantized, not {})",
            toString(dtype));
    }
    const auto scale = static_cast<float>(rule.attrs.isWired("scale") ? 1 : rule.attrs.real("scale"));
    if (scale <= 0 || std::isinf(scale)) {
        Rule::failAttribute("scale", R"(has {} for "scale", which must be a positive float32)",
                            rule.attrs.real("scale"));
    }
    if (!Number(zeroPoint).fits(dtype)) {
        Rule::failAttribute("zero_point", R"(has {} for "zero_point", but {} holds {} to {})", zeroPoint,
                            toString(dtype), lowestInteger(dtype), highestInteger(dtype));
    }
}

std::optional<Quantization> quantizationOf(const Attributes& attrs) {
    if (!attrs["scale"].isNumber() || attrs.isWired("zero_point")) return std::nullopt;
    return Quantization{attrs.real("scale"), attrs.integer("zero_point")};
}

AttributeSpec activationAttribute() {
    return {.name = "activation",
            .type = AttributeType::Choice,
            .help = "Clamps the result: relu from 0, relu1 to -1..1, relu6 to 0..6.",
            .fallback = "none",
            .words = {"none", "relu", "relu1", "relu6"}};
}

Ref activate(Ref value, const Attributes& attrs, const std::optional<Quantization>& quantization) {
    if (attrs.is("activation", "none")) return value;
    const auto stored = [&](float real) -> double {
        if (!quantization) return real;
        return static_cast<double>(quantization->zeroPoint) +
               std::round(real / static_cast<float>(quantization->scale));
    };
    if (attrs.is("activation", "relu1")) return minimum(maximum(value, stored(-1)), stored(1));
    const Ref positive = maximum(value, stored(0));
    return attrs.is("activation", "relu6") ? minimum(positive, stored(6)) : positive;
}

std::string activationCaption(const Attributes& attrs) {
    return attrs.is("activation", "none") ? "" : " " + attrs.word("activation");
}

AttributeSpec layoutAttribute() {
    return {.name = "layout",
            .type = AttributeType::Choice,
            .help = "Whether channels come after the spatial axes or before them.",
            .fallback = "NHWC",
            .words = {"NHWC", "NCHW"}};
}

bool isChannelsFirst(const Attributes& attrs) {
    return attrs.is("layout", "NCHW");
}

int firstSpatialAxis(const Attributes& attrs) {
    return isChannelsFirst(attrs) ? 2 : 1;
}

int channelAxis(const Attributes& attrs, int rank) {
    return isChannelsFirst(attrs) ? 1 : rank - 1;
}

Ref toChannelsFirst(Ref value, const Attributes& attrs) {
    std::vector<int> order = allAxes(value.rank());
    if (!isChannelsFirst(attrs)) std::rotate(order.begin() + 1, order.end() - 1, order.end());
    return value.transpose(order);
}

Ref fromChannelsFirst(Ref value, const Attributes& attrs) {
    std::vector<int> order = allAxes(value.rank());
    if (!isChannelsFirst(attrs)) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return value.transpose(order);
}

Fields withLayoutOf(const Fact* fact, Fields attrs) {
    if (looksChannelsFirst(fact)) attrs.set("layout", "NCHW");
    return attrs;
}

int64_t sizeOr(const Fact* fact, int axis, int64_t otherwise) {
    if (!fact || axis >= fact->rank() || axis < -fact->rank()) return otherwise;
    const Size& size = fact->shape[(axis + fact->rank()) % fact->rank()];
    return size.isNumber() ? size.number() : otherwise;
}

bool looksChannelsFirst(const Fact* fact) {
    if (!fact || fact->rank() < 3) return false;
    if (const std::optional<int> channels = fact->roles.find(AxisRole::Channels)) return channels == 1;
    const Shape& shape = fact->shape;
    const auto isColours = [](const Size& size) { return size == 1 || size == 3 || size == 4; };
    if (fact->rank() > 3 && (shape[1] == shape[2]) != (shape.back() == shape[fact->rank() - 2])) {
        return shape[1] != shape[2];  // Feature maps tend to be square.
    }
    return isColours(shape[1]) && !isColours(shape.back());
}

}  // namespace sw::ops
