#include "core/ops/common.h"

#include <cmath>

namespace sw::ops {

AttributeSpec dtypeAttribute(std::string_view help, std::span<const DType> choices) {
    AttributeSpec spec{.name = "dtype", .type = AttributeType::Choice, .help = help, .required = true};
    for (DType dtype : choices) spec.words.push_back(toString(dtype));
    return spec;
}

AttributeSpec scaleAttribute(bool required) {
    return {.name = "scale",
            .type = AttributeType::Real,
            .help = "Makes an int8 or uint8 tensor quantized: q stands for (q - zero_point) * scale.",
            .required = required};
}

AttributeSpec zeroPointAttribute() {
    return {"zero_point", AttributeType::Integer, "The stored value that stands for 0.", 0};
}

void validateQuantization(const Rule& rule) {
    const DType dtype = rule.attrs.dtype("dtype");
    const int64_t zeroPoint = rule.attrs.integer("zero_point");
    if (!rule.attrs.has("scale")) {
        if (zeroPoint != 0) Rule::failAttribute("zero_point", R"(has a "zero_point", but no "scale" to go with it)");
        return;
    }
    if (dtype != DType::Int8 && dtype != DType::UInt8) {
        Rule::failAttribute("scale", R"(has a "scale", but only int8 and uint8 can be quantized, not {})",
                            toString(dtype));
    }
    const auto scale = static_cast<float>(rule.attrs.real("scale"));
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
    if (!attrs.has("scale")) return std::nullopt;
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

bool looksChannelsFirst(const Fact* fact) {
    if (!fact || fact->rank() < 3) return false;
    const Shape& shape = fact->shape;
    const auto isColours = [](const Size& size) { return size == 1 || size == 3 || size == 4; };
    if (fact->rank() > 3 && (shape[1] == shape[2]) != (shape.back() == shape[fact->rank() - 2])) {
        return shape[1] != shape[2];  // Feature maps tend to be square.
    }
    return isColours(shape[1]) && !isColours(shape.back());
}

}  // namespace sw::ops
