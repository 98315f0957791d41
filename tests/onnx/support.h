#pragma once

#include <gmock/gmock.h>
#include <onnx/onnx_pb.h>

#include "compute/session/session.h"
#include "core/formats/formats.h"
#include "core/io/files.h"
#include "tests/support/scratch.h"

namespace sw::test {

using NamedTensors = std::map<std::string, Tensor>;

/// As the scripts here write one.
Tensor recordedTensor(const Value& plain);

/// From protobuf's text format.
::onnx::ModelProto modelOf(const std::string& text);
/// In that format, the declaration of a tensor. A size is a number, a name, or empty for neither.
std::string declared(std::string_view name, int type, const std::vector<std::string>& sizes);

::onnx::ModelProto loadModel(const std::filesystem::path& path);
std::vector<std::string> operatorsOf(const ::onnx::ModelProto& model);
/// Each as "id: op".
std::vector<std::string> outlineOf(const Graph& graph);
bool hasOpaque(const Graph& graph);

/// Fails the test for whatever does not run, or is not within the tolerance.
void expectResults(Session& session, const Graph& graph, const NamedTensors& inputs, const NamedTensors& outputs,
                   double relative = 1e-4, double absolute = 1e-5);

/// Takes models through files in a scratch folder.
class ThroughFiles : public testing::Test {
protected:
    Graph imported(const ::onnx::ModelProto& model) {
        writeFile(scratch / "model.onnx", model.SerializeAsString());
        return openGraph(scratch / "model.onnx");
    }

    ::onnx::ModelProto exported(const Graph& graph) {
        saveGraph(graph, scratch / "exported.onnx");
        return loadModel(scratch / "exported.onnx");
    }

    Graph throughJson(const Graph& graph) {
        saveGraph(graph, scratch / "graph.json");
        return openGraph(scratch / "graph.json");
    }

    Scratch scratch;
    Session reference{BackendKind::Reference};
};

}  // namespace sw::test
