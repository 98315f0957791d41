#include <map>
#include <set>

#include "core/formats/formats.h"
#include "core/formats/kit/tensor_names.h"
#include "core/formats/onnx/remembered.h"
#include "core/graph/edits.h"
#include "core/infer/inference.h"
#include "core/ops/block_library.h"
#include "core/ops/constants.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

class Extraction {
public:
    Extraction(const Graph& graph, const std::vector<std::string>& ids)
        : graph_(graph), inference_(graph), kept_(graph.slotCount()) {
        std::vector<Slot> selected;
        for (const std::string& id : ids) {
            if (graph.find(id)) selected.push_back(graph.slotOf(id));
        }
        for (Slot slot : selected) {
            kept_[slot] = true;
            for (Source source : graph.sources(slot)) {
                if (graph.node(source.slot) && graph.sources(source.slot).empty() && isData(source.slot))
                    kept_[source.slot] = true;
            }
            for (Slot reader : graph.consumers(slot))
                kept_[reader] = kept_[reader] || inference_.checked(reader).is(Role::Output);
        }
    }

    Graph take() {
        for (Slot slot : graph_.nodeSlots()) {
            if (!kept_[slot]) continue;
            Node node = *graph_.node(slot);
            for (size_t port = 0; port < node.inputs.size(); ++port) {
                const Source source = graph_.sources(slot)[port];
                if (graph_.node(source.slot) && !kept_[source.slot]) node.inputs[port] = placeholder(source);
            }
            part_.apply(Patch().put(std::move(node)).place(graph_.idOf(slot), graph_.position(slot)));
        }
        for (Slot slot : graph_.nodeSlots()) {
            if (kept_[slot] && !isData(slot) && !inference_.checked(slot).is(Role::Output)) addOutputs(slot);
        }
        part_.apply({{Patch::SetExtras{pick(graph_.extras(), {"onnx", "tflite", weightsKey})},
                      Patch::SetParams{graph_.params()}, Patch::SetWeights{graph_.weights()}}});
        part_.apply(defineBlocks(part_, blocksUsedBy(part_.nodes(), graph_.blocks())));
        return std::move(part_);
    }

private:
    bool isData(Slot slot) const {
        const CheckedNode& checked = inference_.checked(slot);
        return checked.is(Role::Constant) || checked.is(Role::Input) ||
               (checked.is(Role::Opaque) && graph_.sources(slot).empty());
    }

    /// An id that neither graph has.
    std::string unusedId(const std::string& wanted) const {
        std::string id = freshId(graph_, wanted);
        for (int number = 2; part_.find(id); ++number) id = freshId(graph_, fmt::format("{}_{}", wanted, number));
        return id;
    }

    /// An input for a wire that enters, or a constant where its value is known, as that of a computed shape often is.
    Wire placeholder(Source source) {
        Wire& wire = placeholders_[{source.slot, source.port}];
        if (wire.isWired()) return wire;
        const std::string& id = graph_.idOf(source.slot);
        const Fact* fact = inference_.fact(source);
        if (!fact || !fact->foreignType.empty() || fact->items)
            throw Error("the selection reads {}, whose type is not known or not one that an input can have", quote(id));
        Node node = fact->constant ? constantNode(*fact->constant)
                                   : Node{.op = "input",
                                          .attrs = {{"dtype", toString(fact->dtype)}, {"shape", toValue(fact->shape)}}};
        if (const auto& quantization = fact->quantization) {
            node.attrs.set("scale", quantization->scale);
            node.attrs.set("zero_point", quantization->zeroPoint);
        }
        wire.node = node.id = source.port == 0 ? id : unusedId(usualTensorName(id, source.port));
        part_.apply(Patch()
                        .put(std::move(node))
                        .place(wire.node, source.port == 0 ? graph_.position(source.slot) : std::nullopt));
        return wire;
    }

    void addOutputs(Slot slot) {
        std::set<int> leaving;
        std::set<int> shown;
        for (Slot reader : graph_.consumers(slot)) {
            for (Source source : graph_.sources(reader)) {
                if (source.slot == slot && !kept_[reader]) leaving.insert(source.port);
                if (source.slot == slot && inference_.checked(reader).is(Role::Output)) shown.insert(source.port);
            }
        }
        const std::string& id = graph_.idOf(slot);
        for (int port = 0; port < inference_.checked(slot).outputCount; ++port) {
            if (shown.contains(port) || (!leaving.contains(port) && !graph_.consumers(slot).empty())) continue;
            part_.apply(Patch().put({unusedId(usualTensorName(id, port) + "_out"), "output", {{id, port}}}));
        }
    }

    const Graph& graph_;
    Inference inference_;
    /// By slot.
    std::vector<bool> kept_;
    std::map<std::pair<Slot, int>, Wire> placeholders_;
    Graph part_;
};

}  // namespace

Graph extractSelection(const Graph& graph, const std::vector<std::string>& ids) {
    return Extraction(graph, ids).take();
}

}  // namespace sw
