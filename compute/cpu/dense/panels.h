#pragma once

#include <map>
#include "compute/cpu/dense/patches.h"
#include "compute/cpu/task.h"

namespace sw::cpu {

/// By where in which buffer the weights lie. The steps of a recurrent layer all read the same ones.
using PackedWeights = std::map<Dims, Bytes>;

/// A product's weights as the inner loop takes them. Constant ones of a plan for many runs are packed once, and others
/// panel by panel as they are needed, so that a single run does not hold a model twice.
class Panels {
public:
    Panels(const plan::Plan& plan, const Product& product, const std::vector<Terms>& parts,
           const VectorKernels& kernels, PackedWeights& packed);

    bool areKept() const { return kept_ != nullptr; }
    int64_t scratchBytes() const;
    /// `column` is a multiple of the panels' width.
    const float* panelAt(int64_t item, size_t part, int64_t column, const Frame& frame, float* scratch) const;

private:
    Dims key() const;
    int64_t widthAt(int64_t column) const;
    int64_t keptPlace(int64_t item, size_t part, int64_t column) const;
    int64_t panelBytes() const;
    /// `out` has `scratchBytes` of a panel that is not kept.
    void pack(const std::byte* weights, int64_t item, const Terms& terms, int64_t column, float* out) const;
    void packAll(const std::byte* weights);

    Product product_;
    std::vector<Terms> parts_;
    const VectorKernels* kernels_;
    int64_t paddedColumns_;
    /// By tap, in the weights.
    Dims tapOffsets_;
    /// For each part, and for all of them.
    Dims wordsBefore_{0};
    Bytes kept_;
};

}  // namespace sw::cpu
