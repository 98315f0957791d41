#pragma once

#include "core/ops/common.h"
#include "core/ops/layer.h"

// What the operators that can own weights share.
namespace sw::ops {

/// Adds the layer's rules to an operator, with the attributes that every layer has.
Operator withLayer(Operator op, LayerRules layer);

/// A count of outputs, which may be "same" for as many as there are inputs.
AttributeSpec outputsAttribute(std::string_view name, std::string_view help);
int64_t outputsOf(const Attributes& attrs, std::string_view name, int64_t inputs);
AttributeSpec useBiasAttribute();
AttributeSpec learnedAttribute(std::string_view help);

/// The size of an input's axis, on which the size of a weight depends. Fails unless it is a number.
int64_t fixedSize(const Rule& rule, PortAxis at, std::string_view what);
/// Fails if one of them differs from its default.
void requireDefaults(const Rule& rule, const Operator& op, std::initializer_list<std::string_view> names);
/// Those of the attributes that have a value.
Fields givenAttributes(const Attributes& attrs, std::initializer_list<std::string_view> names);

/// Seeded by He's rule for sums of this many terms, which keeps the signal's strength through a relu.
Weight productWeight(std::string name, Dims dims, int64_t terms);
/// As `nn.Linear`, whose weight is outputs × features.
Wire addLinear(WiredForm& form, const Wire& data, const Wire& weight, const Wire& bias, const Fields& attrs = {});

}  // namespace sw::ops
