#pragma once

#include <set>
#include <stop_token>

#include "compute/plan/stages.h"

namespace sw::plan {

struct Failure {
    NodeNote note;
    prim::Origin origin = prim::noOrigin;
};

struct LoweredGraph {
    /// Its outputs are the observed values that can be computed, in order, and then a flag for each of `deferred`.
    prim::Program program;
    /// Its inputs, and what earlier stages have left for the last.
    std::set<prim::ValueId> held;
    std::shared_ptr<const LoweredNodes> nodes;

    struct Observed {
        Port port;
        TensorType type;
    };
    /// Empty where it needs a node in `failures`, or lies in a branch that does not run.
    std::vector<std::optional<Observed>> observed;
    std::vector<Failure> failures;
    /// Where the run bends a rule, or reads data that is in doubt. Inference may have told of some already.
    std::vector<NodeNote> warnings;
    /// Faults that only running can reveal.
    std::vector<Failure> deferred;

    prim::Stage stageFor(const std::vector<prim::ValueId>& outputs) const;
};

struct LoweringOptions {
    /// Lowers even the nodes whose values inference knows, and keeps every stage's outputs, so that any value can be
    /// traced to how it was made.
    bool isForTracing = false;
    std::stop_token stop;
};

/// Infers anew, with the sizes that the data has, and lowers what the observed values need. All stages but the last
/// have run on return.
LoweredGraph lowerGraph(const Graph& model, const Request& request, StageRunner& runner,
                        const LoweringOptions& options = {});

/// Likewise for the outputs of a loop's body. The arguments without a fixed value are its first values, in order.
LoweredGraph lowerBody(const Scope& scope, const std::vector<Argument>& arguments, StageRunner& runner,
                       const LoweringOptions& options);

/// The node that a path leads into, or the node with that very id; `noSlot` if there is neither.
Slot holderOf(const Graph& graph, std::string_view path);

}  // namespace sw::plan
