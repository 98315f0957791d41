#include "core/infer/use_path.h"

#include "core/graph/edits.h"
#include "core/graph/topology.h"
#include "core/infer/uses.h"
#include "core/tensor/error.h"

#include <algorithm>

namespace sw {
namespace {

/// Lifts one use out of the graph that holds it.
class Unwrapper {
public:
    Unwrapper(const Graph& outer, const UseStep& step)
        : outer_(outer), inference_(outer), holder_(outer.slotOf(step.node)), use_(step.use) {
        if (!outer.node(holder_) || use_ >= std::ssize(inference_.uses(holder_)))
            throw Error("There are no values in here until {} can run.", quote(step.node));
    }

    Graph finish() {
        const Scope& scope = inference_.uses(holder_)[use_].inference->scope();
        for (const Slot slot : topologyOf(outer_, {holder_}).order)
            if (slot != holder_) add(outerCopyOf(slot));
        const std::vector<Wire> wires = arguments();
        for (const Slot slot : scope.block->graph->nodeSlots()) {
            Node original = *scope.block->graph->node(slot);
            if (const auto& ownership = inference_.uses(holder_)[use_].inference->checked(slot).ownership)
                original.extras.set(weightsNameKey, ownership->name);
            const auto port = std::ranges::find(scope.block->inputs, slot);
            if (port == scope.block->inputs.end())
                add(std::move(original));
            else
                add({original.id, "identity", {wires[port - scope.block->inputs.begin()]}});
        }
        return Graph(Snapshot{nodes_, scope.params, outer_.blocks(), outer_.weights()});
    }

private:
    Node outerCopyOf(Slot slot) const {
        Node node = *outer_.node(slot);
        node.id.insert(0, outerPrefix);
        if (const auto& ownership = inference_.checked(slot).ownership)
            node.extras.set(weightsNameKey, ownership->name);
        for (Wire& wire : node.inputs)
            if (wire.isWired()) wire.node.insert(0, outerPrefix);
        if (const Operator* op = inference_.checked(slot).op)
            node.attrs = withParams(op->attributes, node.attrs, outer_.params());
        return node;
    }

    Wire add(Node node) { return {nodes_.emplace_back(std::make_shared<const Node>(std::move(node)))->id}; }

    std::string nextId() const { return fmt::format("{}{} {}", outerPrefix, outer_.idOf(holder_), nodes_.size()); }

    Wire addScalar(const char* dtype, const Value& value) {
        return add({nextId(),
                    "constant",
                    {},
                    {{"dtype", dtype}, {"shape", Value::List()}, {"values", Value::List(1, value)}}});
    }

    std::vector<Wire> arguments() {
        const CheckedNode& checked = inference_.checked(holder_);
        Node holder = outerCopyOf(holder_);
        std::vector<Wire> wires = holder.inputs;
        if (checked.is(Role::If)) {
            wires.erase(wires.begin());
        } else if (checked.is(Role::Loop)) {
            wires.resize(std::max<size_t>(wires.size(), 2));
            wires[0] = addScalar("int64", 0);
            wires[1] = addScalar("bool", true);
        } else if (checked.is(Role::Scan)) {
            for (int64_t k = 0; k < checked.attrs.integer("scanned"); ++k) {
                const int64_t port = checked.attrs.integer("carried") + k;
                const Fact* whole = inference_.fact(outer_.sources(holder_)[port]);
                const ScanAxis cut = scannedAxis(checked.attrs, k, whole ? whole->rank() : maxRank);
                const Wire index = addScalar("int64", cut.isReversed ? -1 : 0);
                wires[port] = add({nextId(), "gather", {wires[port], index}, {{"axis", cut.axis}}});
            }
        } else if (use_ > 0) {
            holder.attrs.set("repeat", use_);
            // A single copy has no number in its name, and this one must keep it.
            if (use_ == 1) holder.extras.set(weightsNameKey, checked.ownership->name + ".0");
            const Wire earlier = add(std::move(holder));
            for (int port = 0; port < checked.outputCount; ++port) wires[port] = {earlier.node, port};
        }
        return wires;
    }

    const Graph& outer_;
    Inference inference_;
    Slot holder_;
    int use_;
    std::vector<NodePtr> nodes_;
};

}  // namespace

int useCountOf(const CheckedNode& node) {
    if (!node.op || !usesBlocks(node.op->role)) return 0;
    if (node.is(Role::If)) return 2;
    return node.is(Role::Block) && node.isSound() ? static_cast<int>(node.attrs.integer("repeat")) : 1;
}

std::string nameOfUse(const CheckedNode& node, int use) {
    if (node.is(Role::If)) return use == 0 ? "then" : "else";
    return useCountOf(node) > 1 ? std::to_string(use) : "";
}

std::optional<std::string> blockAt(const Graph& model, const UsePath& path) {
    const Graph* graph = &model;
    std::optional<std::string> name;
    for (const auto& [id, use] : path) {
        const Node* node = graph->find(id);
        if (!node || use < 0 || !usesBlocks(roleOf(*node))) return std::nullopt;
        const std::vector<std::string_view> attributes = blockAttributesOf(*findOperator(node->op));
        const Value& named = node->attrs[attributes[std::min<size_t>(use, attributes.size() - 1)]];
        if (!named.isText() || !model.blocks().contains(named.text())) return std::nullopt;
        name = named.text();
        graph = model.blocks().at(*name).get();
    }
    return name;
}

std::optional<Place> placeAt(const Graph& model, const Inference& inference, const UsePath& path,
                             const std::string& id) {
    Place place;
    for (const UseStep& step : path) {
        const std::optional<NodeAt> at = nodeAt(model, inference, place);
        place.slot = at->graph.slotOf(step.node);
        if (!at->graph.node(place.slot) || step.use >= std::ssize(at->inference.uses(place.slot))) return std::nullopt;
        place = place.within(step.use, noSlot);
    }
    place.slot = nodeAt(model, inference, place)->graph.slotOf(id);
    return place;
}

UsePath pathTo(const Graph& model, const Inference& inference, const Place& place) {
    if (place.entries.empty()) return {};
    UsePath path = pathTo(model, inference, place.holder());
    path.push_back({nodeAt(model, inference, place.holder())->node().id, place.entries.back().use});
    return path;
}

Graph unwrapUse(Graph model, const UsePath& path) {
    for (const UseStep& step : path) model = Unwrapper(model, step).finish();
    return model;
}

}  // namespace sw
