#pragma once

#include <stop_token>

#include "compute/plan/request.h"
#include "core/primitives/program.h"
#include "core/tensor/error.h"

namespace sw::plan {

/// A fault that only running can reveal.
struct DeferredFailure {
    NodeNote failure;
    Slot origin;
};

struct LoweredGraph {
    /// Its outputs are the observed values that can be computed, in order, and then a flag for each of `deferred`.
    prim::Program program;
    std::vector<Tensor> inputs;
    std::vector<std::string> inputNodes;
    /// Whether the program holds only for these inputs' values, and not for any of their shapes.
    bool inputsDecideShapes = false;
    /// One for each observed value; empty where it needs a node in `failures`.
    std::vector<std::optional<TensorType>> types;
    std::vector<NodeNote> failures;
    std::vector<DeferredFailure> deferred;
    /// By slot and port.
    std::vector<std::vector<prim::ValueId>> values;
};

Error notEnoughMemory(double bytes, const std::string& largestNode, double itsBytes);

/// Whether a node whose value inference knows becomes a constant, which loses how it was made.
enum class KnownValues { Substitute, Compute };

/// Infers anew, with the sizes that the data has, and lowers what the observed values need.
LoweredGraph lowerGraph(const Graph& graph, const Request& request, const std::stop_token& stop = {},
                        KnownValues knownValues = KnownValues::Substitute);

}  // namespace sw::plan
