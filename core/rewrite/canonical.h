#pragma once

#include "core/infer/place.h"

// A node as it is meant, rather than as it is spelled, so that nodes can be compared.
namespace sw {

/// The value of a `constant` that does not train, or of a small tensor that inference has followed.
std::optional<Tensor> constantAt(const Graph& graph, const Inference& inference, Source source);

/// The node with each wired attribute written out whose value is known. Quantization stays wired, since written it
/// means another thing.
Node withAttributesWritten(const NodeAt& at);

struct Canonical {
    const Operator* op = nullptr;
    /// Those that apply and differ from their defaults, with axes counted from the end where the rank is known.
    Fields attrs;
    /// Its inputs, but for those that became attributes.
    std::vector<Source> operands;
    /// What its axes are counted in, or 0 if that is not known.
    int rank = 0;

    /// Whether its two operands may change places.
    bool isCommutative() const;
    /// With its axes counted from the end, for a rank that was not known when it was made.
    Fields attrsAtRank(int otherRank) const;
    /// The operator and the attributes, as one text.
    std::string key() const;
};

/// Of a node whose operator is known. A wired attribute counts as written if its value is known, and depends on no more
/// than `most`.
Canonical canonicalOf(const NodeAt& at, Dependence most = Dependence::Data);

/// For each attribute that differs: "strides is [1, 1], not [2, 2]".
std::vector<std::string> describeDifferences(const Operator& op, const Fields& expected, const Fields& found);

/// Equal for equal tensors. It reads only a few elements of a large one.
uint64_t sampleHashOf(const Tensor& tensor);

}  // namespace sw
