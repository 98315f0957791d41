#include <sstream>

#include "core/formats/onnx/onnx.h"
#include "core/io/json.h"
#include "core/ops/attributes.h"
#include "tests/onnx/support.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using test::recordedTensor;

Fields headerOf(const std::string& name, const Tensor& tensor) {
    return {{"name", name}, {"dtype", toString(tensor.dtype())}, {"shape", tensor.dims()}};
}

TEST(OldOpsetsAndRuntimeOperators, GiveWhatOnnxRuntimeGave) {
    Session session(BackendKind::Cpu);
    std::istringstream lines(readFile(test::sourcePath("tests/onnx/recorded.jsonl")));
    for (std::string line; std::getline(lines, line);) {
        const Fields each = parseJson(line).fields();
        SCOPED_TRACE(each["name"].text());
        onnx::Model model{.irVersion = 9, .opsets = {{"", each["opset"]}}};
        onnx::Operation operation{.type = each["op_type"].text(), .attributes = each["attributes"].fields()};
        operation.domain = each["domain"].text();
        if (!operation.domain.empty()) model.opsets.set(operation.domain, 1);
        test::NamedTensors inputs;
        test::NamedTensors outputs;
        for (const Value& plain : each["inputs"].list()) {
            const std::string name =
                operation.inputs.emplace_back(plain.isNull() ? "" : fmt::format("x{}", operation.inputs.size()));
            if (name == "x0") {
                model.inputs.push_back(headerOf(name, inputs[name] = recordedTensor(plain)));
            } else if (!name.empty()) {
                model.initializers.push_back({headerOf(name, recordedTensor(plain)), recordedTensor(plain)});
            }
        }
        for (const Value& plain : each["outputs"].list()) {
            const std::string name = operation.outputs.emplace_back(fmt::format("y{}", outputs.size()));
            model.outputs.push_back(headerOf(name, outputs[name] = recordedTensor(plain)));
        }
        model.operations.push_back(operation);
        const Graph graph = onnx::importModel(model);
        test::expectResults(session, graph, inputs, outputs);
        test::expectResults(session, onnx::importModel(onnx::exportModel(graph)), inputs, outputs);
    }
}

}  // namespace
}  // namespace sw
