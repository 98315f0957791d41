#include "core/rewrite/channels_first.h"

#include <algorithm>
#include <set>

#include "core/graph/unique_names.h"
#include "core/ops/block_library.h"
#include "core/rewrite/turned_attributes.h"

namespace sw {
namespace {

using Flags = std::vector<bool>;

/// Rewrites one use of one graph.
class Turner {
public:
    /// With `blocks`, it goes into the uses of blocks, and adds what they become there.
    /// A probe only tells what a use would do, and so does not probe the uses within it in turn.
    Turner(const Graph& graph, const Inference& inference, Blocks* blocks, bool isProbe = false,
           Turn turn = Turn::ChannelsFirst)
        : graph_(graph),
          inference_(inference),
          blocks_(blocks),
          isProbe_(isProbe),
          turn_(turn),
          turned_(graph.slotCount()),
          isPooled_(graph.slotCount()) {
        for (Slot slot = 0; slot < graph.slotCount(); ++slot) ids_.claim(graph.idOf(slot));
        result.graph = graph;
    }

    /// The flags say which inputs and outputs of a block are turned. Returns those of the outputs, which are left as
    /// they come unless `outputs` is given.
    Flags run(const Flags& inputs, const std::optional<Flags>& outputs) {
        const Block* block = inference_.scope().block;
        for (size_t k = 0; k < inputs.size(); ++k) turned_[block->inputs[k]] = {inputs[k]};
        Flags given(block ? block->outputs.size() : 0);
        for (const Slot slot : inference_.topology().order) {
            const NodeAt at{graph_, inference_, slot};
            Node node = at.node();
            if (block && at.checked().is(Role::Output)) {
                const size_t k = std::ranges::find(block->outputs, slot) - block->outputs.begin();
                given[k] = outputs ? (*outputs)[k] : isTurned(graph_.sources(slot)[0]);
                connect(node, slot, {given[k]});
            } else if (blocks_ && !at.checked().bodies.empty()) {
                turnUse(node, at);
            } else if (!node.inputs.empty()) {
                turn(node, at);
            }
            if (node.attrs != at.node().attrs) result.formerAttributes.append(node.id, at.node().attrs);
            if (node.attrs != at.node().attrs || node.inputs != at.node().inputs) result.graph.apply(Patch().put(node));
        }
        return given;
    }

    ChannelsFirst result;

private:
    bool isTurned(Source source) const {
        return source.slot != noSlot && source.port < std::ssize(turned_[source.slot]) &&
               turned_[source.slot][source.port];
    }

    int rankOf(Source source) const {
        const Fact* fact = inference_.fact(source);
        return fact && !fact->items ? fact->rank() : 0;
    }

    void turn(Node& node, const NodeAt& at) {
        const std::vector<Source>& sources = graph_.sources(at.slot);
        const std::string_view op = at.checked().op->name;
        int rank = 0;
        for (const Source source : sources) rank = isTurned(source) ? std::max(rank, rankOf(source)) : rank;
        const bool follows = rank > 0;
        if (!follows) rank = rankOf(sources[0]);
        std::optional<TurnedNode> turned =
            rank > 2 && !at.inference.outputs(at.slot).empty() ? turnedNode(at, rank, turn_) : std::nullopt;
        const bool keepsSpace =
            (op == "dense" && turn_ == Turn::ChannelsFirst) || op == "activation" || op == "dropout";
        isPooled_[at.slot] = poolsAllOfSpace(at, turn_) ||
                             (keepsSpace && isPooled_[sources[0].slot] && (op == "dense" || sources.size() == 1));
        if (turned && turned->staysTurned && rankOf({at.slot}) != rank) turned.reset();
        const auto operands = std::span(sources).first(turned ? turned->operands : 0);
        if (turned &&
            (turned->isNeeded || std::ranges::any_of(operands, [&](Source source) { return isTurned(source); }))) {
            node.attrs = turned->attrs;
            turned_[at.slot].assign(at.checked().outputCount,
                                    turned->staysTurned && rankOf({at.slot, at.checked().outputCount - 1}) == rank);
            turned_[at.slot][0] = turned->staysTurned;
            result.turnedCount += turned->isNeeded ? 1 : 0;
            connect(node, at.slot, Flags(turned->operands, true), rank);
        } else if (op != "flatten" || at.checked().attrs.integer("axis") != 1 || !isPooled_[sources[0].slot]) {
            connect(node, at.slot, {});
        }
    }

    void turnUse(Node& node, const NodeAt& at) {
        const CheckedNode& checked = at.checked();
        const std::vector<Use>& uses = inference_.uses(at.slot);
        const std::vector<std::string_view> attributes = blockAttributesOf(*checked.op);
        Flags inputs;
        for (size_t body = 0; body < checked.bodies.size(); ++body) {
            const Block& block = *checked.bodies[body];
            // A branch that is known not to run may have faults, and is not exported.
            if (!uses[body].isTaken) {
                Node user{node.id, node.op, {}, {{std::string(attributes[body]), block.name}}};
                bringBlocks(user, blocksOfModel(), *blocks_);
                node.attrs.set(attributes[body], user.attrs[attributes[body]]);
                continue;
            }
            std::optional<Flags> outputs;
            if (checked.is(Role::Block))
                for (const Source source : graph_.sources(at.slot)) inputs.push_back(isTurned(source));
            else
                outputs = Flags(block.outputs.size());
            if (checked.is(Role::Block) && !isProbe_) turnAhead(block, uses[0], inputs);
            if (checked.is(Role::Block) && (uses.size() > 1 || node.attrs["repeat"].isText()) && !isProbe_) {
                // Each copy must give its outputs as it takes its inputs.
                Blocks ignored;
                Turner probe(*block.graph, *uses[0].inference, &ignored, true);
                outputs = probe.run(inputs, {});
                for (size_t k = 0; k < outputs->size(); ++k)
                    inputs[k] = (*outputs)[k] =
                        (*outputs)[k] && rankOf(graph_.sources(at.slot)[k]) == rankOf({at.slot, static_cast<int>(k)});
            }
            Turner inner(*block.graph, *uses[body].inference, blocks_, isProbe_);
            turned_[at.slot] = inner.run(inputs, outputs);
            node.attrs.set(attributes[body], addBlock(*blocks_, block.name,
                                                      std::make_shared<const Graph>(std::move(inner.result.graph))));
        }
        connect(node, at.slot, inputs);
    }

    /// An input that the block would only turn is turned before it, so that all uses come out alike.
    static void turnAhead(const Block& block, const Use& use, Flags& inputs) {
        Blocks ignored;
        Turner probe(*block.graph, *use.inference, &ignored, true);
        probe.run(inputs, {});
        for (size_t k = 0; k < inputs.size(); ++k) {
            const std::vector<Slot>& readers = probe.result.graph.consumers(block.inputs[k]);
            const Node* only = readers.size() == 1 ? probe.result.graph.node(readers[0]) : nullptr;
            inputs[k] =
                inputs[k] || (only && only->op == "transpose" && std::ranges::count(probe.result.added, only->id) > 0);
        }
    }

    Blocks blocksOfModel() const {
        Blocks all;
        const BlockIndex& index = *inference_.scope().blocks;
        for (const std::string_view name : index.names()) all.emplace(name, index.find(name)->graph);
        return all;
    }

    /// Gives the first inputs as `wanted` says, and the others as they were.
    void connect(Node& node, Slot slot, const Flags& wanted, int rank = 0) {
        for (size_t port = 0; port < node.inputs.size(); ++port) {
            const Source source = graph_.sources(slot)[port];
            const bool isWanted = port < wanted.size() && wanted[port];
            const int wantedRank = std::max(rank, rankOf(source));
            Wire& wire = node.inputs[port];
            if (isTurned(source) && (!isWanted || wantedRank != rankOf(source)))
                wire = moved(wire, source, rankOf(source), false);
            else if (isTurned(source))
                continue;
            if (isWanted && source.slot != noSlot) wire = moved(wire, source, wantedRank, true);
        }
    }

    /// Where only the channels are long, a reshape does it for nothing.
    Wire moved(Wire wire, Source source, int rank, bool isTurning) {
        const bool toFirst = isTurning == (turn_ == Turn::ChannelsFirst);
        const Shape& shape = inference_.fact(source)->shape;
        const auto longAxes = std::ranges::count_if(shape, [](const Size& size) { return size != 1; });
        const bool isFixed = inference_.dependence(source.slot) == Dependence::Constants;
        if (shape.empty() || (isFixed && longAxes == 0)) return wire;
        Dims dims(rank, 1);
        dims[toFirst ? 1 : rank - 1] = -1;
        if (isPooled_[source.slot] && std::ssize(shape) == rank) dims[0] = 0;
        const bool isAlongChannels = shape.size() == 1 || (isFixed && longAxes == 1 && shape.back() != 1);
        if (dims[0] == 0 || (isAlongChannels && turn_ == Turn::ChannelsFirst))
            return add(wire, toFirst, "reshape", {{"shape", dims}});
        if (std::ssize(shape) < rank) wire = add(wire, toFirst, "unsqueeze", {{"axes", allAxes(rank - shape.size())}});
        std::vector<int> order = allAxes(rank);
        std::rotate(order.begin() + 1, toFirst ? order.end() - 1 : order.begin() + 2, order.end());
        return add(wire, toFirst, "transpose", {{"order", order}});
    }

    Wire add(const Wire& wire, bool toFirst, const std::string& op, const Fields& attrs) {
        Wire& made = made_[toJson(Value::List{wire.node, wire.port, op, attrs})];
        if (made.isWired()) return made;
        made = {ids_.fresh(wire.node + (toFirst ? "_nchw" : "_nhwc"))};
        result.graph.apply(Patch().put({made.node, op, {wire}, attrs}));
        result.added.push_back(made.node);
        result.transposeCount += op == "transpose" ? 1 : 0;
        return made;
    }

    const Graph& graph_;
    const Inference& inference_;
    Blocks* blocks_;
    bool isProbe_;
    Turn turn_;
    // By slot.
    std::vector<Flags> turned_;
    Flags isPooled_;
    UniqueNames ids_;
    std::map<std::string, Wire> made_;
};

bool computesAlike(const Node& a, const Node* b) {
    if (!b || a.op != b->op || a.inputs != b->inputs) return false;
    if (a.attrs == b->attrs) return true;
    const CheckedNode first(a);
    const CheckedNode second(*b);
    return first.isSound() && second.isSound() &&
           std::ranges::all_of(first.op->attributes, [&](const AttributeSpec& spec) {
               return first.attrs[spec.name] == second.attrs[spec.name];
           });
}

}  // namespace

ChannelsFirst withChannelsFirst(const Graph& model, const Inference& inference, BlockUses uses) {
    Blocks blocks;
    Turner turner(model, inference, uses == BlockUses::Rewrite ? &blocks : nullptr);
    turner.run({}, Flags(inference.scope().block ? inference.scope().block->outputs.size() : 0));
    for (const auto& [name, block] : blocks) turner.result.graph.apply({{Patch::SetBlock{name, block}}});
    return std::move(turner.result);
}

Graph withChannelsLast(const Graph& graph, const Inference& inference) {
    Turner turner(graph, inference, nullptr, false, Turn::ChannelsLast);
    turner.run({}, Flags(inference.scope().block ? inference.scope().block->outputs.size() : 0));
    return std::move(turner.result.graph);
}

std::optional<Graph> withChannelsAsBefore(const Graph& turned, const std::vector<std::string>& added,
                                          const Fields& formerAttributes) {
    const std::set<std::string> isAdded(added.begin(), added.end());
    Patch patch;
    for (const NodePtr& original : turned.nodes()) {
        Node node = *original;
        for (Wire& wire : node.inputs) {
            // One value passes through three of them at most.
            for (int step = 0; step < 3 && isAdded.contains(wire.node); ++step) {
                const Node* mover = turned.find(wire.node);
                if (!mover || mover->inputs.size() != 1) return std::nullopt;
                wire = mover->inputs[0];
            }
        }
        if (const Value* former = formerAttributes.find(node.id)) node.attrs = fieldsOf(*former);
        if (isAdded.contains(node.id))
            patch.remove(node.id);
        else
            patch.put(std::move(node));
    }
    Graph edited = turned;
    edited.apply(patch);
    // The ids of the removed nodes must be free again.
    Graph before(edited.snapshot());
    before.apply({{Patch::SetExtras{turned.extras()}}});
    const Inference inference(before);
    if (inference.errorCount() > 0) return std::nullopt;
    const Graph again = withChannelsFirst(before, inference, BlockUses::Keep).graph;
    const auto isAsImported = [&](const NodePtr& node) { return computesAlike(*node, turned.find(node->id)); };
    if (again.nodeCount() != turned.nodeCount() || !std::ranges::all_of(again.nodes(), isAsImported))
        return std::nullopt;
    return before;
}

}  // namespace sw
