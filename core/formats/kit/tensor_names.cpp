#include "core/formats/kit/tensor_names.h"

#include "core/outline/exporter_notes.h"

namespace sw {

std::string usualTensorName(const std::string& id, int port) {
    return port == 0 ? id : id + ":" + std::to_string(port);
}

std::string foreignNameOf(const Graph& graph, const Wire& value) {
    const Value::List& tensors = listOf(sourceNotesOf(graph.find(value.node)->extras)["outputs"]);
    const Value entry = value.port < std::ssize(tensors) ? tensors[value.port] : Value();
    const Value name = entry.isFields() ? entry.fields()["name"] : entry;
    return name.isText() ? name.text() : usualTensorName(value.node, value.port);
}

}  // namespace sw
