#include "tests/tflite/recorded.h"

#include "compute/session/compare.h"
#include "core/io/files.h"
#include "core/io/named_arrays.h"
#include "tests/support/graphs.h"
#include "tests/support/tensors.h"

namespace sw::test {

const std::map<std::string, RecordedModel>& recordedModels() {
    static const auto models = [] {
        std::map<std::string, RecordedModel> all;
        for (const auto& [key, tensor] : readNamedArrays(sourcePath("tests/tflite/recorded.npz"))) {
            RecordedModel& model = all[key.substr(0, key.find('/'))];
            const std::string part = key.substr(key.find('/') + 1);
            if (part == "model")
                model.bytes = tensor.byteView();
            else
                (part.starts_with("in/") ? model.inputs : model.outputs)[part.substr(part.find('/') + 1)] = tensor;
        }
        return all;
    }();
    return models;
}

std::filesystem::path WithRecordedModels::fileOf(const std::string& name) {
    writeFile(scratch / (name + ".tflite"), recordedModels().at(name).bytes);
    return scratch / (name + ".tflite");
}

Graph WithRecordedModels::through(const std::string& file, const Graph& graph) {
    saveGraph(graph, scratch / file);
    return openGraph(scratch / file);
}

void expectRecordedResults(Session& session, const Graph& graph, const std::string& name, int steps) {
    const RecordedModel& model = recordedModels().at(name);
    Request request{.feeds = model.inputs};
    for (const auto& output : model.outputs) request.observed.push_back({output.first});
    const Results results = session.run(graph, request);
    ASSERT_TRUE(results.failures.empty()) << name << ": " << results.failures[0].reason;
    for (size_t k = 0; const auto& [output, want] : model.outputs) {
        const Tensor& got = *results.tensors[k++];
        ASSERT_EQ(got.dtype(), want.dtype()) << name;
        // TFLite quantizes a hybrid model's activations as it runs, to 255 levels.
        if (name.ends_with("hybrid"))
            EXPECT_LT(errorBetween(got, want), 4.0 / 255) << name;
        else if (isFloat(want.dtype()))
            EXPECT_TRUE(isClose(got, want)) << name;
        else
            EXPECT_TRUE(isClose(got.withQuantization({}).castTo(DType::Float32), want.castTo(DType::Float32), 0, steps))
                << name;
    }
}

}  // namespace sw::test
