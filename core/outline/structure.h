#pragma once

#include "core/infer/inference.h"
#include "core/outline/exporter_notes.h"

// What a graph's wiring alone says of its parts.
namespace sw {

/// Whether a node computes on the data. Ports, shape arithmetic, work on weights and quantization only serve those that
/// do.
bool isPrincipal(const Inference& inference, Slot slot);

bool isQuantize(const CheckedNode& node);
bool isDequantize(const CheckedNode& node);

/// Equal for sets of nodes that have the same principal operators, attributes, sizes of weights and wiring.
class StructureHasher {
public:
    StructureHasher(const Graph& graph, const Inference& inference);

    uint64_t hashOf(const std::vector<Slot>& nodes) const;

private:
    const Graph& graph_;
    const Inference& inference_;
    /// By slot: of each principal node by itself.
    std::vector<uint64_t> own_;
};

/// By slot, scopes for the principal nodes of a graph that has none: one for each repetition of a run of nodes.
std::vector<std::vector<ExporterScope>> scopesFromRepeats(const Graph& graph, const Inference& inference,
                                                          const StructureHasher& hasher);

}  // namespace sw
