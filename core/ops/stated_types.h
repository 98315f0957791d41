#pragma once

#include "core/ops/attributes.h"
#include "core/ops/fact.h"

namespace sw {

/// The facts in a `TensorTypes` attribute, up to the first whose rank it does not give.
std::vector<Fact> statedFacts(const Value& types);

}  // namespace sw
