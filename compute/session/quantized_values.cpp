#include "compute/session/quantized_values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/formats/source_model.h"
#include "core/graph/edits.h"

namespace sw {
namespace {

bool hasOperator(const Node* node, std::string_view name) {
    const Operator* op = node ? findOperator(node->op) : nullptr;
    return op && op->name == name && !node->inputs.empty();
}

}  // namespace

const Node* quantizerOf(const Graph& graph, const Wire& value) {
    const std::vector<Slot>& readers = graph.consumers(graph.slotOf(value.node));
    const auto stores = [&](Slot slot) {
        const Node* reader = graph.node(slot);
        return hasOperator(reader, "quantize") && reader->inputs[0] == value && reader->attrs["scale"] != "dynamic";
    };
    if (readers.empty() || graph.find(value.node)->inputs.empty() || !std::ranges::all_of(readers, stores))
        return nullptr;
    return graph.node(std::ranges::min(readers));
}

Wire quantizedWeightOf(const Graph& graph, const Wire& value) {
    const Node* node = graph.find(value.node);
    if (!hasOperator(node, "dequantize")) return {};
    // Training with quantization leaves the weights as floats, and quantizes them in the graph.
    if (hasOperator(graph.find(node->inputs[0].node), "quantize")) node = graph.find(node->inputs[0].node);
    const Node* source = graph.find(node->inputs[0].node);
    return source && roleOf(*source) == Role::Constant ? node->inputs[0] : Wire();
}

Graph withRealResults(const Graph& graph) {
    const Inference inference(graph);
    Graph result = graph;
    for (const Slot slot : graph.nodeSlots()) {
        const std::string& id = graph.idOf(slot);
        const std::vector<Wire> grid = resultQuantizationOf(graph, *result.node(slot));
        if (grid.empty() || !inference.fact({slot})) continue;
        Node layer = *result.node(slot);
        Node real{id, "dequantize", {{freshId(result, id + " steps")}}, {{"scale", "wired"}}, layer.extras};
        real.inputs.insert(real.inputs.end(), grid.begin(), grid.end());
        if (grid.size() > 1) real.attrs.set("zero_point", "wired");
        Node stored{freshId(result, id + " stored"), "quantize", real.inputs,
                    merged(real.attrs, {{"dtype", toString(inference.fact({slot})->dtype)}})};
        layer.id = std::exchange(stored.inputs[0], {id}).node;
        layer.extras = {};
        result.apply(renameNode(result, id, stored.id));
        result.apply(Patch().put(std::move(layer)).put(std::move(real)).put(std::move(stored)));
    }
    return result;
}

bool hasQuantization(const Graph& graph) {
    const auto quantizes = [](const NodePtr& node) {
        return hasOperator(node.get(), "quantize") || hasOperator(node.get(), "dequantize") ||
               node->attrs.find("rounding_rule");
    };
    return std::ranges::any_of(graph.nodes(), quantizes) ||
           std::ranges::any_of(graph.blocks(), [](const auto& block) { return hasQuantization(*block.second); });
}

Tensor realsOf(const Tensor& tensor) {
    const std::optional<Quantization>& grid = tensor.quantization();
    if (!grid) return tensor;
    Tensor reals(DType::Float32, tensor.dims());
    for (int64_t i = 0; i < tensor.count(); ++i)
        reals.set(i, (tensor.at(i).real() - static_cast<double>(grid->zeroPoint)) * grid->scale);
    return reals;
}

Tensor storedAs(const Tensor& reals, DType dtype, const Quantization& grid) {
    Tensor stored(dtype, reals.dims());
    for (int64_t i = 0; i < stored.count(); ++i)
        stored.set(i, std::nearbyint(reals.at(i).real() / grid.scale) + static_cast<double>(grid.zeroPoint));
    return stored.withQuantization(grid);
}

}  // namespace sw
