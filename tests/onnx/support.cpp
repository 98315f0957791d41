#include "tests/onnx/support.h"

#include <google/protobuf/text_format.h>

#include "core/ops/attributes.h"
#include "tests/support/tensors.h"

namespace sw::test {

Tensor recordedTensor(const Value& plain) {
    const Fields& fields = plain.fields();
    return toTensor(fields["values"], *parseDType(fields["dtype"].text())).reshaped(integersOf(fields["shape"]));
}

::onnx::ModelProto modelOf(const std::string& text) {
    ::onnx::ModelProto model;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &model));
    return model;
}

std::string declared(std::string_view name, int type, const std::vector<std::string>& sizes) {
    std::string dims;
    for (const std::string& size : sizes) {
        const bool isNumber = size.find_first_not_of("-0123456789") == std::string::npos;
        dims += size.empty() ? "dim {}"
                : isNumber   ? "dim { dim_value: " + size + " }"
                             : "dim { dim_param: '" + size + "' }";
    }
    return fmt::format("{{ name: '{}' type {{ tensor_type {{ elem_type: {} shape {{ {} }} }} }} }}", name, type, dims);
}

::onnx::ModelProto loadModel(const std::filesystem::path& path) {
    ::onnx::ModelProto model;
    EXPECT_TRUE(model.ParseFromString(readFile(path)));
    return model;
}

std::vector<std::string> operatorsOf(const ::onnx::ModelProto& model) {
    std::vector<std::string> types;
    for (const auto& node : model.graph().node()) types.push_back(node.op_type());
    return types;
}

std::vector<std::string> outlineOf(const Graph& graph) {
    std::vector<std::string> outline;
    for (const NodePtr& node : graph.nodes()) outline.push_back(node->id + ": " + node->op);
    return outline;
}

bool hasOpaque(const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [](const NodePtr& node) { return node->op == "opaque"; });
}

void expectResults(Session& session, const Graph& graph, const NamedTensors& inputs, const NamedTensors& outputs,
                   double relative, double absolute) {
    Request request{.feeds = inputs};
    for (const auto& output : outputs) request.observed.push_back({output.first});
    const Results results = session.run(graph, request);
    for (const NodeNote& note : results.failures) ADD_FAILURE() << note.reason;
    for (size_t k = 0; const auto& [name, want] : outputs) {
        EXPECT_TRUE(isClose(results.tensors[k++].value_or(Tensor()).withQuantization({}), want, relative, absolute))
            << name;
    }
}

}  // namespace sw::test
