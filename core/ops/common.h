#pragma once

#include <algorithm>

#include "core/ops/lowering.h"
#include "core/ops/rule.h"

// Attributes that several operators share, each with what it means.
namespace sw::ops {

/// The names of a table's rows, as an attribute's words.
template <typename Table>
std::vector<std::string_view> namesOf(const Table& table) {
    std::vector<std::string_view> names;
    names.reserve(std::size(table));
    for (const auto& row : table) names.push_back(row.name);
    return names;
}

/// The row that a checked word names.
template <typename Table>
const auto& rowOf(const Table& table, std::string_view name) {
    return *std::ranges::find(table, name, [](const auto& row) { return row.name; });
}

/// The same count of operations for every node.
inline auto workOf(int64_t operations) {
    return [operations](const Rule&) { return Size(operations); };
}

/// For an operator whose caption is its mode.
inline std::string modeCaption(const Attributes& attrs) {
    return attrs.word("mode");
}

inline std::string axisCaption(const Attributes& attrs) {
    return fmt::format("axis {}", attrs.integer("axis"));
}

/// A number that may be infinite or NaN, to be read with `Lowering::scalar`.
AttributeSpec elementAttribute(std::string_view name, std::string_view help, Value fallback = {});
/// A list of integers that decides the result's shape.
AttributeSpec sizesAttribute(std::string_view name, std::string_view help, bool required);
/// "axes [1, 2]" or the like, with `label` in front; nothing if the attribute is absent or wired.
std::string listCaption(const Attributes& attrs, std::string_view name, std::string_view label = "");

/// For a new node: the attributes of a constant, which is seeded noise unless it is given values.
Fields starterConstant(DType dtype, const Dims& dims, const Value& values = {});
/// For a new node: the input's type if that is a float, and else float32.
inline DType floatTypeOf(const Fact* input) {
    return input && isFloat(input->dtype) ? input->dtype : DType::Float32;
}

AttributeSpec dtypeAttribute(std::string_view help, std::span<const DType> choices = allDTypes);

inline AttributeSpec optional(AttributeSpec spec) {
    spec.required = false;
    return spec;
}
AttributeSpec scaleAttribute(bool required);
AttributeSpec zeroPointAttribute();
void validateQuantization(const Rule& rule);
std::optional<Quantization> quantizationOf(const Attributes& attrs);

AttributeSpec activationAttribute();
/// Of a widened value.
Ref activate(Ref value, const Attributes& attrs, const std::optional<Quantization>& quantization = {});
/// " relu", or nothing.
std::string activationCaption(const Attributes& attrs);

AttributeSpec layoutAttribute();
bool isChannelsFirst(const Attributes& attrs);
int firstSpatialAxis(const Attributes& attrs);
int channelAxis(const Attributes& attrs, int rank);
/// Between the node's layout and NCHW.
Ref toChannelsFirst(Ref value, const Attributes& attrs);
Ref fromChannelsFirst(Ref value, const Attributes& attrs);
/// For a new node: whether the channels come first. It is guessed from the sizes only where that is not known.
bool looksChannelsFirst(const Fact* fact);
/// For a new node: `attrs`, with the layout if that is not the default.
Fields withLayoutOf(const Fact* fact, Fields attrs);
/// For a new node: the size of an axis, or `otherwise` where it is not a known number.
int64_t sizeOr(const Fact* fact, int axis, int64_t otherwise);

}  // namespace sw::ops
