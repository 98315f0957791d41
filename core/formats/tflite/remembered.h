#pragma once

#include "core/formats/tflite/model.h"
#include "core/infer/place.h"

// What a graph keeps of its TFLite model, under the key "tflite". docs/tflite.md lists the entries.
namespace sw::tflite {

inline constexpr std::string_view extrasKey = "tflite";

inline const Fields& rememberedOf(const Fields& extras) {
    return fieldsOf(extras[extrasKey]);
}

/// Empty unless the tensor has one scale that our types can carry.
std::optional<Quantization> quantizationOf(const TensorEntry& tensor);

Fields scalesFields(const Scales& scales);
Scales scalesFrom(const Fields& fields);

/// A tensor that is no node: a small constant that became attributes, a variable, or an intermediate.
Fields tensorFields(const TensorEntry& tensor);
TensorEntry tensorFrom(const Fields& fields);

/// It changes with whatever decides whether a node still means the operator that it was: its attributes, its blocks and
/// the ranks of its inputs. With `hasState`, their sizes count too.
std::string digestOf(const Node& node, std::span<const Fact* const> inputs, const Scope& scope, bool hasState);

/// What the node remembers of that operator; empty once it has been edited.
const Fields& originalOf(const NodeAt& at);

}  // namespace sw::tflite
