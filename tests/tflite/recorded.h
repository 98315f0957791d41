#pragma once

#include <gmock/gmock.h>

#include "compute/session/session.h"
#include "core/formats/formats.h"
#include "tests/support/scratch.h"

namespace sw::test {

/// As record_models.py made it. One that does not run has no inputs and no outputs.
struct RecordedModel {
    std::string bytes;
    std::map<std::string, Tensor> inputs;
    std::map<std::string, Tensor> outputs;
};

const std::map<std::string, RecordedModel>& recordedModels();

class WithRecordedModels : public testing::Test {
protected:
    std::filesystem::path fileOf(const std::string& name);
    Graph opened(const std::string& name) { return openGraph(fileOf(name)); }
    /// Saved under that name, and opened again.
    Graph through(const std::string& file, const Graph& graph);

    Scratch scratch;
    Session cpu{BackendKind::Cpu};
};

/// Quantized results must be equal, unless they may be some `steps` away.
void expectRecordedResults(Session& session, const Graph& graph, const std::string& name, int steps = 0);

}  // namespace sw::test
