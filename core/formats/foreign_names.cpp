#include "core/formats/formats.h"
#include "core/formats/onnx/remembered.h"

namespace sw {

std::string foreignNameOf(const Graph& graph, const Wire& value) {
    const Value::List& tensors = listOf(onnx::rememberedOf(graph.find(value.node)->extras)["outputs"]);
    const Value entry = value.port < std::ssize(tensors) ? tensors[value.port] : Value();
    const Value name = entry.isFields() ? entry.fields()["name"] : entry;
    return name.isText() ? name.text() : onnx::usualTensorName(value.node, value.port);
}

}  // namespace sw
