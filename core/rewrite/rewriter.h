#pragma once

#include "core/graph/unique_names.h"
#include "core/rewrite/dialect.h"

namespace sw {

/// Edits a copy of a graph while going through it, sources first, in time that grows with its nodes.
///
/// A rule changes only the node that it is visiting, and what it adds before that. So a value keeps its id, and facts
/// are up to date as far as that node.
class Rewriter {
public:
    Rewriter(Graph graph, Scope scope);

    const Graph& graph() const { return graph_; }
    const Inference& inference() const { return inference_; }
    NodeAt at(Slot slot) const { return {graph_, inference_, slot}; }
    const Node& node(Slot slot) const { return *graph_.node(slot); }
    const Fact* fact(Source source) const { return inference_.fact(source); }
    Wire wireOf(Source source) const;
    Source sourceOf(const Wire& wire) const { return {graph_.slotOf(wire.node), wire.port}; }
    std::optional<Tensor> constant(Source source) const;
    /// Whether the value comes from that operator, and from one that neither owns its weights nor is in quantized form.
    bool comesFrom(Source source, std::string_view op) const;
    /// Whether an attribute is an expression in params, so that its number holds only for now.
    bool readsParams(Slot slot) const;
    bool hasOneReader(Source source) const { return graph_.consumers(source.slot).size() == 1; }

    /// Visits the nodes that are there now, but for those on a cycle. Returns whether anything changed.
    bool walk(const std::function<void(Slot)>& visit);

    /// Under its id, or else one like it that is free. Until something reads it, the end of the visit removes it.
    Wire add(Node node);
    /// Named after the node that is being visited.
    Wire add(std::string_view role, std::string_view op, std::vector<Wire> inputs, Fields attrs = {});
    Wire addConstant(std::string_view role, const Tensor& data);
    Wire addIntegers(std::string_view role, const Dims& values);
    /// Adds another graph's nodes, with these in place of its inputs. Returns what its outputs read.
    std::vector<Wire> splice(const Graph& part, const std::vector<Wire>& arguments, const std::string& idPrefix,
                             const Fields& params);

    /// Gives a node another operator, inputs, attributes and data.
    void become(Slot slot, Node other);
    /// Likewise, but only if that gives values of the same types, and `isWanted` agrees.
    bool attempt(Slot slot, Node other, const std::function<bool(const NodeAt&)>& isWanted = {});
    void setInput(Slot slot, size_t port, const Wire& wire);
    /// Makes the readers of each of a node's outputs read another value. An empty wire leaves them as they are.
    void bypass(Slot slot, const std::vector<Wire>& values);
    /// As `bypass` of one output, but a node that has just been added takes over the id.
    void substitute(Source value, const Wire& other);
    /// Removes the nodes that no output needs, but for inputs.
    void removeDeadNodes();

    /// Whether a walk or `removeDeadNodes` has changed anything.
    bool isEdited() const { return isEdited_; }
    Graph finish() { return std::move(graph_); }

private:
    void put(Node node, std::optional<int64_t> order = {});
    void releaseSourcesOf(Slot slot);
    void removeUnread();

    Graph graph_;
    Inference inference_;
    UniqueNames ids_;
    Slot visited_ = noSlot;
    /// Nodes that are new or have lost a reader during this visit.
    std::vector<Slot> perhapsUnread_;
    /// The first slot of this visit's new nodes.
    Slot firstNew_ = 0;
    bool hasChanged_ = false;
    bool isEdited_ = false;
};

/// For each block in use that is not sealed, a scope whose arguments say only what holds in all of its uses.
std::map<std::string, Scope> commonScopesOf(const Graph& model, const Inference& inference, const Dialect& dialect);

/// Rewrites the main graph and then each such block. `rewrite` is given the block's name, which is empty for the
/// former.
Graph rewriteModel(const Graph& model, const Dialect& dialect,
                   const std::function<void(Rewriter&, const std::string& block)>& rewrite);

/// Removes the blocks that `before` used and `model` does not.
void dropAbandonedBlocks(Graph& model, const Graph& before);

/// By slot: whether an output needs the node.
std::vector<bool> liveNodesOf(const Graph& graph);

/// As `renameNode`, but a layer or a block's use keeps its weights, which go by its name.
Patch renameKeepingWeights(const NodeAt& at, const std::string& newId);

/// Of that role, in file order.
std::vector<Slot> nodesWithRole(const Graph& graph, Role role);

}  // namespace sw
