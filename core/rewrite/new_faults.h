#pragma once

#include "core/infer/inference.h"

namespace sw {

/// The first error of a model on a node that had none before it was edited, as a whole message.
std::optional<std::string> firstNewFault(const Graph& before, const Inference& knownBefore, const Graph& after,
                                         const Inference& knownAfter);

}  // namespace sw
