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

AttributeSpec dtypeAttribute(std::string_view help, std::span<const DType> choices = allDTypes);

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
/// For a new node: whether the shape looks like NCHW.
bool looksChannelsFirst(const Fact* fact);

}  // namespace sw::ops
