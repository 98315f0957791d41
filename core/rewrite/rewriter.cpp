#include "core/rewrite/rewriter.h"

#include <algorithm>
#include <set>

#include "core/graph/edits.h"
#include "core/ops/block_library.h"
#include "core/ops/constants.h"
#include "core/ops/quantized_form.h"
#include "core/rewrite/canonical.h"

namespace sw {
namespace {

bool canStandFor(const Fact& a, const Fact& b) {
    return a.dtype == b.dtype && a.quantization == b.quantization && a.items == b.items &&
           std::ranges::equal(a.shape, b.shape, std::not_fn(knownDifferent));
}

std::optional<Fact> commonArgument(const std::optional<Fact>& a, const std::optional<Fact>& b,
                                   const std::string& name) {
    if (a == b) return a;
    if (!a || !b || a->typeName() != b->typeName() || a->rank() != b->rank() || a->quantization != b->quantization ||
        a->items || b->items)
        return std::nullopt;
    Fact common{static_cast<const TensorType&>(*a)};
    for (size_t axis = 0; axis < common.shape.size(); ++axis)
        if (common.shape[axis] != b->shape[axis]) common.shape[axis] = ownSize(name, 0, axis);
    return common;
}

class ScopeSurvey {
public:
    explicit ScopeSurvey(const Dialect& dialect) : dialect_(dialect) {}

    void visit(const Graph& graph, const Inference& inference, bool isWithinSealed) {
        for (const Slot slot : inference.topology().order) {
            const bool isSealed =
                isWithinSealed || (!inference.uses(slot).empty() && dialect_.isSealed(*graph.node(slot)));
            for (const Use& use : inference.uses(slot)) {
                note(use.inference->scope(), isSealed);
                visit(*use.graph, *use.inference, isSealed);
            }
        }
    }

    std::map<std::string, Scope> take() {
        for (const std::string& name : sealed_) scopes_.erase(name);
        return std::move(scopes_);
    }

private:
    void note(const Scope& scope, bool isSealed) {
        const Block& block = *scope.block;
        if (isSealed) sealed_.insert(block.name);
        Scope& common = scopes_.try_emplace(block.name, scope).first->second;
        for (size_t k = 0; k < common.arguments.size(); ++k)
            common.arguments[k] = commonArgument(common.arguments[k], scope.arguments[k],
                                                 "any " + block.name + "/" + block.graph->idOf(block.inputs[k]));
    }

    const Dialect& dialect_;
    std::map<std::string, Scope> scopes_;
    std::set<std::string> sealed_;
};

}  // namespace

Rewriter::Rewriter(Graph graph, Scope scope) : graph_(std::move(graph)), inference_(graph_, std::move(scope)) {
    for (Slot slot = 0; slot < graph_.slotCount(); ++slot) ids_.claim(graph_.idOf(slot));
}

Wire Rewriter::wireOf(Source source) const {
    return source.slot == noSlot ? Wire() : Wire{graph_.idOf(source.slot), source.port};
}

std::optional<Tensor> Rewriter::constant(Source source) const {
    return constantAt(graph_, inference_, source);
}

bool Rewriter::comesFrom(Source source, std::string_view op) const {
    if (!fact(source) || source.port != 0) return false;
    const CheckedNode& checked = inference_.checked(source.slot);
    return checked.op->name == op && !checked.ownsWeights && !isInQuantizedForm(checked);
}

bool Rewriter::readsParams(Slot slot) const {
    const Operator* op = inference_.checked(slot).op;
    return op && withParams(op->attributes, node(slot).attrs, inference_.scope().params) != node(slot).attrs;
}

bool Rewriter::walk(const std::function<void(Slot)>& visit) {
    const Topology topology = topologyOf(graph_);
    bool hasAnyChanged = false;
    for (const Slot slot : topology.order) {
        if (!graph_.node(slot) || topology.onCycle[slot]) continue;
        if (hasAnyChanged) inference_.revisit(graph_, slot);
        visited_ = slot;
        firstNew_ = graph_.slotCount();
        hasChanged_ = false;
        visit(slot);
        hasAnyChanged = hasAnyChanged || hasChanged_;
        removeUnread();
    }
    visited_ = noSlot;
    isEdited_ = isEdited_ || hasAnyChanged;
    return hasAnyChanged;
}

void Rewriter::put(Node node, std::optional<int64_t> order) {
    const std::string id = node.id;
    graph_.apply({{Patch::SetNode{id, std::make_shared<const Node>(std::move(node)), order}}});
}

Wire Rewriter::add(Node node) {
    node.id = ids_.fresh(node.id);
    Wire wire{node.id};
    put(std::move(node), visited_ == noSlot ? std::nullopt : std::optional(graph_.orderOf(visited_)));
    perhapsUnread_.push_back(graph_.slotOf(wire.node));
    inference_.revisit(graph_, perhapsUnread_.back());
    return wire;
}

Wire Rewriter::add(std::string_view role, std::string_view op, std::vector<Wire> inputs, Fields attrs) {
    return add({graph_.idOf(visited_) + "_" + std::string(role), std::string(op), std::move(inputs), std::move(attrs)});
}

Wire Rewriter::addConstant(std::string_view role, const Tensor& data) {
    Node node = constantNode(data);
    node.id = graph_.idOf(visited_) + "_" + std::string(role);
    return add(std::move(node));
}

Wire Rewriter::addIntegers(std::string_view role, const Dims& values) {
    return addConstant(role, Tensor::of(DType::Int64, {std::ssize(values)}, {values.begin(), values.end()}));
}

std::vector<Wire> Rewriter::splice(const Graph& part, const std::vector<Wire>& arguments, const std::string& idPrefix,
                                   const Fields& params) {
    std::vector<Wire> values(part.slotCount());
    for (size_t k = 0; const Slot input : nodesWithRole(part, Role::Input)) values[input] = arguments[k++];
    const auto valueOf = [&](Source source) {
        return source.slot == noSlot ? Wire() : Wire{values[source.slot].node, values[source.slot].port + source.port};
    };
    for (const Slot slot : topologyOf(part).order) {
        Node node = *part.node(slot);
        if (roleOf(node) == Role::Input || roleOf(node) == Role::Output) continue;
        std::ranges::transform(part.sources(slot), node.inputs.begin(), valueOf);
        if (const Operator* op = findOperator(node.op)) node.attrs = withParams(op->attributes, node.attrs, params);
        node.id = idPrefix + node.id;
        values[slot] = add(std::move(node));
    }
    std::vector<Wire> results;
    for (const Slot output : nodesWithRole(part, Role::Output)) results.push_back(valueOf(part.sources(output)[0]));
    return results;
}

void Rewriter::releaseSourcesOf(Slot slot) {
    for (const Source source : graph_.sources(slot)) perhapsUnread_.push_back(source.slot);
}

void Rewriter::become(Slot slot, Node other) {
    other.id = graph_.idOf(slot);
    other.extras = node(slot).extras;
    if (other.op != node(slot).op) other.extras.erase(importWarningsKey);
    releaseSourcesOf(slot);
    put(std::move(other));
    inference_.revisit(graph_, slot);
    hasChanged_ = true;
}

bool Rewriter::attempt(Slot slot, Node other, const std::function<bool(const NodeAt&)>& isWanted) {
    Node original = node(slot);
    const std::vector<Fact> before = inference_.outputs(slot);
    const bool hadChanged = hasChanged_;
    become(slot, std::move(other));
    if (!hasErrors(inference_.problems(slot)) && std::ranges::equal(before, inference_.outputs(slot), canStandFor) &&
        (!isWanted || isWanted(at(slot))))
        return true;
    put(std::move(original));
    inference_.revisit(graph_, slot);
    hasChanged_ = hadChanged;
    return false;
}

void Rewriter::setInput(Slot slot, size_t port, const Wire& wire) {
    Node changed = node(slot);
    changed.inputs[port] = wire;
    become(slot, std::move(changed));
}

void Rewriter::bypass(Slot slot, const std::vector<Wire>& values) {
    const std::string id = graph_.idOf(slot);
    const std::vector<Slot> readers = graph_.consumers(slot);
    // The graph looks for a reader from the back.
    for (auto reader = readers.rbegin(); reader != readers.rend(); ++reader) {
        Node changed = node(*reader);
        for (Wire& wire : changed.inputs)
            if (wire.node == id && wire.port < std::ssize(values) && values[wire.port].isWired())
                wire = values[wire.port];
        put(std::move(changed));
    }
    perhapsUnread_.push_back(slot);
    hasChanged_ = true;
}

void Rewriter::substitute(Source value, const Wire& other) {
    const Slot maker = graph_.slotOf(other.node);
    if (maker >= firstNew_ && graph_.consumers(maker).empty() && inference_.checked(maker).outputCount == 1 &&
        inference_.checked(value.slot).outputCount == 1) {
        become(value.slot, node(maker));
        return;
    }
    std::vector<Wire> values(value.port + 1);
    values.back() = other;
    bypass(value.slot, values);
}

void Rewriter::removeUnread() {
    while (!perhapsUnread_.empty()) {
        const Slot slot = perhapsUnread_.back();
        perhapsUnread_.pop_back();
        if (!graph_.node(slot) || !graph_.consumers(slot).empty() || inference_.checked(slot).isPort()) continue;
        releaseSourcesOf(slot);
        graph_.apply(Patch().remove(graph_.idOf(slot)).place(graph_.idOf(slot), std::nullopt));
    }
}

void Rewriter::removeDeadNodes() {
    const int countBefore = graph_.nodeCount();
    perhapsUnread_ = graph_.nodeSlots();
    removeUnread();
    isEdited_ = isEdited_ || graph_.nodeCount() != countBefore;
}

std::map<std::string, Scope> commonScopesOf(const Graph& model, const Inference& inference, const Dialect& dialect) {
    ScopeSurvey survey(dialect);
    survey.visit(model, inference, false);
    return survey.take();
}

Graph rewriteModel(const Graph& model, const Dialect& dialect,
                   const std::function<void(Rewriter&, const std::string& block)>& rewrite) {
    Rewriter main(model, Scope::of(model));
    rewrite(main, "");
    Graph result = main.finish();
    if (result.blocks().empty()) return result;
    for (const auto& [name, scope] : commonScopesOf(result, Inference(result), dialect)) {
        Rewriter block(*scope.block->graph, scope);
        rewrite(block, name);
        if (block.isEdited()) result.apply(Patch().define(name, block.finish()));
    }
    dropAbandonedBlocks(result, model);
    return result;
}

void dropAbandonedBlocks(Graph& model, const Graph& before) {
    const Blocks wereUsed = blocksUsedBy(before.nodes(), before.blocks());
    std::vector<NodePtr> users = model.nodes();
    for (const auto& [name, block] : model.blocks())
        if (!wereUsed.contains(name)) std::ranges::copy(block->nodes(), std::back_inserter(users));
    const Blocks used = blocksUsedBy(users, model.blocks());
    for (const auto& entry : wereUsed)
        if (!used.contains(entry.first)) model.apply({{Patch::SetBlock{entry.first, nullptr}}});
}

std::vector<bool> liveNodesOf(const Graph& graph) {
    std::vector<bool> isLive(graph.slotCount());
    std::vector<Slot> roots = nodesWithRole(graph, Role::Output);
    // Such as an assignment to a variable, which is there for its effect.
    for (const Slot slot : nodesWithRole(graph, Role::Opaque))
        if (graph.node(slot)->attrs["outputs"] == Value::List{}) roots.push_back(slot);
    for (const Slot slot : topologyOf(graph, roots).order) isLive[slot] = true;
    return isLive;
}

Patch renameKeepingWeights(const NodeAt& at, const std::string& newId) {
    Patch patch = renameNode(at.graph, at.node().id, newId);
    if (at.inference.scope().block || trainingOf(at.inference, at.slot) == Training::NoWeights) return patch;
    Node node = at.node();
    node.id = newId;
    node.extras.set(weightsNameKey, at.checked().ownership->name);
    return patch.put(std::move(node));
}

std::vector<Slot> nodesWithRole(const Graph& graph, Role role) {
    std::vector<Slot> slots = graph.nodeSlots();
    std::erase_if(slots, [&](Slot slot) { return roleOf(*graph.node(slot)) != role; });
    return slots;
}

}  // namespace sw
