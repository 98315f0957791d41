#include "core/infer/inlining.h"

#include <algorithm>
#include <unordered_set>

#include "core/ops/layer.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

class Inliner {
public:
    Inliner(const Graph& graph, const Inference& inference, const Inlining& options)
        : options_(options), outerPrefix_(inference.scope().prefix.size()) {
        for (const Slot slot : graph.nodeSlots()) taken_.insert(graph.idOf(slot));
        add(graph, inference, nullptr);
    }

    std::vector<NodePtr> nodes;

private:
    std::string freeId(std::string wanted) {
        while (!taken_.insert(wanted).second) wanted += "'";
        return wanted;
    }

    /// Returns the wires that the outputs of a block pass on. `arguments` is null for the outermost graph.
    std::vector<Wire> add(const Graph& graph, const Inference& inference, const std::vector<Wire>* arguments) {
        const Block* block = inference.scope().block;
        std::vector<std::string> ids(graph.slotCount());
        for (Slot slot = 0; slot < graph.slotCount(); ++slot)
            ids[slot] = arguments ? freeId(inference.pathOf(graph, slot).substr(outerPrefix_)) : graph.idOf(slot);
        // What stands for each output of the nodes that are gone.
        std::vector<std::vector<Wire>> replacements(graph.slotCount());
        for (size_t k = 0; arguments && k < arguments->size(); ++k) replacements[block->inputs[k]] = {(*arguments)[k]};
        const auto inputsOf = [&](Slot slot) {
            std::vector<Wire> wires;
            for (const auto [source, port] : graph.sources(slot))
                wires.push_back(source == noSlot                          ? Wire()
                                : port < std::ssize(replacements[source]) ? replacements[source][port]
                                                                          : Wire{ids[source], port});
            return wires;
        };
        std::vector<bool> isGone(graph.slotCount());
        for (const Slot slot : inference.topology().order) {
            const NodeAt at{graph, inference, slot};
            if (at.checked().is(Role::Block) && !hasErrors(inference.problems(slot)) && options_.opens(at)) {
                replacements[slot] = open(at, ids[slot], inputsOf(slot));
                isGone[slot] = true;
            } else if (at.checked().ownsWeights && options_.wiresWeights) {
                replacements[slot] = wireWeights(at, ids[slot], inputsOf(slot));
                isGone[slot] = true;
            }
        }
        std::vector<Wire> outputs;
        for (const Slot slot : graph.nodeSlots()) {
            const CheckedNode& checked = inference.checked(slot);
            if (arguments && checked.is(Role::Output)) outputs.push_back(inputsOf(slot)[0]);
            if (isGone[slot] || (arguments && (checked.is(Role::Output) || checked.is(Role::Input)))) continue;
            keep({graph, inference, slot}, ids[slot], inputsOf(slot), arguments != nullptr);
        }
        return outputs;
    }

    void keep(const NodeAt& at, const std::string& id, std::vector<Wire> inputs, bool isLifted) {
        const CheckedNode& checked = at.checked();
        Node node = at.node();
        node.id = id;
        node.inputs = std::move(inputs);
        if (checked.op) node.attrs = withParams(checked.op->attributes, node.attrs, at.inference.scope().params);
        if (checked.ownership && isLifted) node.extras.set(weightsNameKey, checked.ownership->name);
        nodes.push_back(std::make_shared<const Node>(std::move(node)));
    }

    /// The node that gives the layer's first output takes its id.
    std::vector<Wire> wireWeights(const NodeAt& at, const std::string& id, const std::vector<Wire>& inputs) {
        if (at.inference.outputs(at.slot).empty())
            throw Error("the weights of {} have no size, since the shape of its input is not known", quote(at.path()));
        WiredNodes wired = withWeightsWired(at.checked(), at.inputFacts());
        std::map<std::string, Wire> actual{{"", Wire()}};
        for (int port = 0; const Wire& input : inputs) actual[WiredForm::input(port++).node] = input;
        const auto resolve = [&](Wire& wire) {
            wire = {actual.at(wire.node).node, actual.at(wire.node).port + wire.port};
        };
        for (Node& node : wired.nodes) {
            std::ranges::for_each(node.inputs, resolve);
            const bool isResult = node.id == wired.outputs[0].node;
            node.id =
                (actual[node.id] = {isResult ? id : freeId(node.inputs.empty() ? node.id : id + "/" + node.id)}).node;
            nodes.push_back(std::make_shared<const Node>(std::move(node)));
        }
        std::ranges::for_each(wired.outputs, resolve);
        return wired.outputs;
    }

    std::vector<Wire> open(const NodeAt& at, const std::string& id, std::vector<Wire> arguments) {
        std::vector<Wire> outputs;
        for (const Use& use : at.inference.uses(at.slot)) {
            std::ranges::copy(outputs, arguments.begin());
            outputs = add(*use.graph, *use.inference, &arguments);
        }
        for (size_t port = 0; options_.keepsOutputs && port < outputs.size(); ++port) {
            const Node kept{port == 0 ? id : freeId(id + ":" + std::to_string(port)),
                            "identity",
                            {outputs[port]},
                            {},
                            port == 0 ? at.node().extras : Fields()};
            nodes.push_back(std::make_shared<const Node>(kept));
            outputs[port] = {kept.id};
        }
        return outputs;
    }

    const Inlining& options_;
    size_t outerPrefix_;
    std::unordered_set<std::string> taken_;
};

}  // namespace

Graph inlineBlocks(const Graph& graph, const Inference& inference, const Inlining& options) {
    Graph flat(Snapshot{Inliner(graph, inference, options).nodes, {}, graph.blocks(), inference.scope().weights});
    flat.apply({{Patch::SetExtras{graph.extras()}}});
    return flat;
}

}  // namespace sw
