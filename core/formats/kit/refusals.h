#pragma once

#include "core/infer/inference.h"
#include "core/tensor/error.h"

namespace sw {

/// Says why an operation must stay opaque, or why a node cannot be written.
class Unsupported : public Error {
public:
    using Error::Error;
};

/// Throws an Error that describes the first.
inline void requireNoErrors(const Graph& graph, const Inference& inference) {
    for (const Slot slot : inference.topology().order)
        for (const Problem& problem : inference.problems(slot))
            if (problem.severity == Severity::Error) throw Error("{}", describe(*graph.node(slot), problem));
}

}  // namespace sw
