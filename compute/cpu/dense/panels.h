#pragma once

#include <map>

#include "compute/cpu/dense/patches.h"

namespace sw::cpu {

/// By where in which buffer the weights lie. The steps of a recurrent layer all read the same ones.
using PackedWeights = std::map<Dims, Bytes>;

/// A product's weights as the inner loop takes them. Constant ones that serve many runs or several steps are packed
/// once, and others panel by panel as they are needed, so that a single run does not hold a model twice. Those that
/// recur, as attention's keys do from one block of queries to the next, are also left in the thread's scratch memory.
/// Narrow weights of a product of floats stay narrow until their panel is needed.
class Panels {
public:
    Panels(const plan::Plan& plan, const Product& product, Words words, const std::vector<SumPart>& parts,
           const VectorKernels& kernels, PackedWeights& packed);

    int64_t scratchBytes() const { return 2 * panelBytes_ + (recur_ ? totalBytes() : 0); }
    /// Whether narrow panels have two weights in a byte, as `PanelProduct::holdsNibbles` says.
    bool holdNibbles() const { return holdNibbles_; }
    /// `column` is a multiple of the panels' width.
    const float* panelAt(int64_t item, size_t part, int64_t column, const Frame& frame, std::byte* scratch) const;
    /// Empty if they are not kept.
    std::span<const std::byte> keptPanel(int64_t item, size_t part, int64_t column, const Frame& frame,
                                         const std::byte* scratch) const;
    /// As `panelAt`, but not widened.
    const std::byte* narrowPanelAt(int64_t item, size_t part, int64_t column, const Frame& frame,
                                   std::byte* scratch) const;
    /// Quads of weights keep their zero point. This is a panel of one vector that holds nothing else, so that its sums
    /// can be taken from all others. Null if they would be 0.
    const float* zeroPointPanel(size_t part) const;

private:
    Dims key() const;
    int64_t widthAt(int64_t column) const;
    /// In bytes.
    int64_t keptPlace(int64_t item, size_t part, int64_t column) const;
    int64_t bytesOf(size_t part, int64_t column) const;
    int64_t totalBytes() const { return keptPlace(elementCount(product_.batch), 0, 0); }
    /// Into the start of `scratch`.
    void pack(const std::byte* weights, int64_t item, size_t part, int64_t column, std::byte* scratch) const;
    /// As they are stored, with a row for each term.
    void packTerms(const std::byte* weights, const Terms& terms, int64_t column, std::byte* out) const;
    /// From such rows of bytes, which it fills up to whole words. Returns the end of what it wrote.
    float* interleave(std::byte* rows, int64_t terms, int64_t width, float* out, float* panel) const;
    /// Moves a panel that was just packed to its place among all of them.
    void keep(const std::byte* panel, int64_t item, size_t part, int64_t column, std::byte* all) const;
    void packAll(const std::byte* weights);
    void packZeroPoints();
    void dequantize(const std::byte* in, size_t part, int64_t column, const Frame& frame, float* out) const;

    Product product_;
    Words words_;
    std::vector<SumPart> parts_;
    const VectorKernels* kernels_;
    int64_t paddedColumns_;
    /// Of one word of a packed panel.
    int64_t wordBytes_;
    int64_t panelBytes_ = 0;
    /// By tap, in the weights.
    Dims tapOffsets_;
    /// The rows of the panels before each part, and of all of them.
    Dims rowsBefore_{0};
    /// What is taken from each byte weight as it is packed.
    int32_t centre_;
    bool recur_;
    bool holdNibbles_;
    /// By part, for weights with scales: the runs of terms that share them.
    std::vector<std::vector<Terms>> scaleRuns_;
    Bytes kept_;
    Bytes zeroPoints_;
};

}  // namespace sw::cpu
