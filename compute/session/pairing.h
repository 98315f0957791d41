#pragma once

#include "compute/session/compare.h"

// Two versions of a model that share no names, and perhaps no layout, as when one is ONNX and the other TFLite.
namespace sw {

/// A request for `graph`, as one for `other`. Inputs go by name or else by position, in the layout and the quantization
/// that `other` takes.
Request requestForTwin(const Graph& graph, Request request, const Graph& other);

struct Pairing {
    /// The other's values, under our names and in our layout.
    ExpectedValues expected;
    /// By our names, the other's.
    std::map<std::string, std::string> partners;
};

/// Two values are paired if as many weighted layers lead to both, and each is the most like the other of all such.
Pairing pairByPlace(const Graph& graph, const ExpectedValues& values, const Graph& other,
                    const ExpectedValues& otherValues);

}  // namespace sw
