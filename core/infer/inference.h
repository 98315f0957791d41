#pragma once

#include "core/graph/graph.h"
#include "core/graph/ranking.h"
#include "core/infer/infer_node.h"

namespace sw {

/// The types, shapes and problems of every node of a graph, kept up to date edit by edit.
/// A node that uses a block has an inference of its own for each use.
class Inference {
public:
    Inference() = default;
    explicit Inference(const Graph& model) : Inference(model, Scope::of(model)) {}
    Inference(const Graph& graph, Scope scope);

    /// Catches up with a patch. It revisits only what changed, stops where facts stay the same, and returns the
    /// slots that it revisited. Within a block, the patch must keep the params, the blocks and the ports.
    std::vector<Slot> update(const Graph& graph, const Changes& changes);
    /// Infers one node from what is known of its sources, for a pass that goes through the graph itself, sources first.
    /// The topology stays as it was, so `update` must not follow.
    void revisit(const Graph& graph, Slot slot);

    const CheckedNode& checked(Slot slot) const { return nodes_[slot].checked; }
    /// Empty if the node is faulty or follows a faulty one. An `output` node lists the tensor that it receives.
    const std::vector<Fact>& outputs(Slot slot) const { return nodes_[slot].findings.outputs; }
    Dependence dependence(Slot slot) const { return nodes_[slot].dependence; }
    /// The node's own faults.
    const std::vector<Problem>& problems(Slot slot) const { return nodes_[slot].findings.problems; }
    /// Null if it is not known.
    const Fact* fact(Source source) const { return factOf(nodes_, source); }

    const std::vector<Relation>& relations(Slot slot) const { return nodes_[slot].findings.relations; }
    const std::vector<Use>& uses(Slot slot) const { return nodes_[slot].uses; }
    const Scope& scope() const { return scope_; }
    std::string pathOf(const Graph& graph, Slot slot) const { return scope_.prefix + graph.idOf(slot); }

    /// With those inside blocks.
    int errorCount() const { return errorCount_; }
    const Topology& topology() const { return ranking_.topology(); }

private:
    void prefetchAfter(const Graph& graph, size_t rank) const;
    void check(const Graph& graph, Slot slot);
    /// Returns whether the outputs changed.
    bool infer(const Graph& graph, Slot slot, bool onCycle);

    Scope scope_;
    int64_t expandedCount_ = 0;

    // By slot.
    std::vector<InferredNode> nodes_;
    std::vector<bool> queued_;

    Ranking ranking_;
    int errorCount_ = 0;
};

/// The problems that `patch` would leave on the node `id`. Graph and inference are as before on return.
std::vector<Problem> problemsAfter(Graph& graph, Inference& inference, const Patch& patch, const std::string& id);

}  // namespace sw
