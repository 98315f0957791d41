#pragma once

#include <deque>

#include "compute/plan/request.h"
#include "core/ops/checked_node.h"
#include "core/primitives/stage.h"

// Where a shape or a branch depends on values, a run is cut: what leads to them runs as a stage, and lowering goes on
// with what it gave. Lowering depends on nothing else, so the same answers lead to the same next stage.
namespace sw::plan {

/// An output of a lowered node.
struct Port {
    prim::Origin node = prim::noOrigin;
    int index = 0;
};

/// One node in one use of its graph.
struct LoweredNode {
    struct Input {
        enum Reading {
            Cells,    ///< The node's primitives show which.
            Whole,    ///< On the host.
            Nothing,  ///< Its shape at most. A block's own nodes read what it is given.
            Result,   ///< It comes through a block's port, and is one of the node's results as it stands.
        };

        Port source;

        Reading reading = Cells;
    };

    std::string path;
    std::vector<Input> inputs;
    /// Empty if it has no value.
    std::vector<prim::ValueId> values;
};

/// By origin, so each is after those that it reads.
using LoweredNodes = std::deque<LoweredNode>;

/// What a block is given.
struct Argument {
    Fact fact;
    /// Its value, where no input has a say in it.
    std::optional<Tensor> fixed;
};

/// A loop or a scan, which runs its body by itself. Scanned inputs and stacked results have their slices first.
struct LoopCall {
    Node node;
    /// Its path is this and then its id.
    std::string prefix;
    CheckedNode checked;
    Scope bodyScope;
    /// For each port; empty where it is not wired. Those without a fixed value are among the stage's values.
    std::vector<std::optional<Argument>> arguments;
    std::vector<prim::ValueId> values;
    /// The id of its first result. The others follow.
    prim::ValueId firstResult = 0;
};

/// What lowering learns from a loop.
struct LoopOutcome {
    std::vector<TensorType> types;
    std::vector<NodeNote> failures;
};

/// The work between two cuts.
struct Cut {
    prim::Stage stage;
    /// Held values that nothing needs once the cut's question is answered.
    std::vector<prim::ValueId> spent;
    std::shared_ptr<const LoweredNodes> nodes;
};

/// Runs stages for the lowering, and holds their outputs.
class StageRunner {
public:
    virtual ~StageRunner() = default;

    /// The data that lowering found for an `input` node. These come before all other values.
    virtual void feed(const std::string& id, const Tensor& data) = 0;
    /// Both run the stage first.
    virtual Tensor read(Cut cut, prim::ValueId value) = 0;
    virtual LoopOutcome loop(Cut cut, LoopCall call) = 0;
};

}  // namespace sw::plan
