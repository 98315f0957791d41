#include "tests/fuzz/readers.h"

#include <cstdlib>
#include <fstream>

#include <condition_variable>
#include <thread>
#include "compute/cpu/cpu_backend.h"
#include "compute/plan/planner.h"
#include "compute/plan/work.h"
#include "compute/session/placeholders.h"
#include "compute/session/prepared_run.h"
#include "core/formats/formats.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/tflite/tflite.h"
#include "core/infer/costs.h"
#include "core/infer/fixes.h"
#include "core/infer/origins.h"
#include "core/io/conversion.h"
#include "core/io/npy.h"
#include "core/outline/drawn_view.h"
#include "tests/support/scratch.h"
#include "tests/support/single_stage.h"

namespace sw::fuzz {
namespace {

/// So that large sizes meet the memory checks, rather than the fuzzer's own.
[[maybe_unused]] const int memoryIsLimited = setenv("SHAPEWIRE_MEMORY_MIB", "2", 1);

template <typename Work>
void allowingErrors(Work work) {
    try {
        work();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
}

std::filesystem::path written(std::string_view bytes, const char* name) {
    static const test::Scratch scratch;
    std::ofstream(scratch / name, std::ios::binary) << bytes;
    return scratch / name;
}

/// How long stages and loops take is not known beforehand.
void runForASecond(const Graph& graph, const Request& request) {
    std::stop_source deadline;
    const std::jthread timer([&](const std::stop_token& done) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, done, std::chrono::seconds(1), [] { return false; });
        deadline.request_stop();
    });
    try {
        Session(BackendKind::Cpu).run(graph, request, deadline.get_token());
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch)
    }
}

void planAndRun(const Graph& graph) {
    constexpr double mostOperations = 2e5;
    Request request{everyValueOf(graph), {}, true};
    std::erase_if(request.observed,
                  [&](const Wire& wire) { return !graph.consumers(graph.slotOf(wire.node)).empty(); });
    const std::optional<prim::Program> program = test::lowerSingleStage(graph, request);
    if (!program) {
        runForASecond(graph, request);
        return;
    }
    const plan::Plan plan = plan::makePlan(*program).plan;
    double operations = 0;
    for (const plan::Step& step : plan.steps) operations += plan::workOf(plan, step).operations;
    if (operations < mostOperations) Session(BackendKind::Cpu).run(graph, request);
}

void exerciseGraph(Graph graph) {
    const std::string saved = formatGraph(graph);
    Inference inference(graph);
    totalCost(graph, inference);
    formatDot(graph);
    allowingErrors([&] { planAndRun(graph); });
    allowingErrors([&] { onnx::exportModel(graph); });
    allowingErrors([&] { tflite::exportModel(graph); });
    for (const Slot slot : graph.nodeSlots()) {
        if (inference.problems(slot).empty()) continue;
        const Problem first = inference.problems(slot).front();
        describeWithOrigins(graph, inference, slot, first);
        fixesFor(graph, inference, slot, first);
        break;
    }
    if (formatGraph(graph) != saved) throw std::logic_error("trying fixes changed the graph");
}

void readGraph(std::string_view bytes) {
    allowingErrors([&] { exerciseGraph(openGraph(written(bytes, "graph.json"))); });
}

void readOnnxModel(std::string_view bytes) {
    allowingErrors([&] { exerciseGraph(openGraph(written(bytes, "model.onnx"))); });
}

void readTfliteModel(std::string_view bytes) {
    allowingErrors([&] { exerciseGraph(openGraph(written(bytes, "model.tflite"))); });
}

void readArray(std::string_view bytes) {
    std::string copy(bytes);
    const auto read = [&](std::optional<DType> wanted) {
        allowingErrors([&] {
            const Tensor array = readNpy(InputFile("array.npy", std::as_writable_bytes(std::span(copy))));
            convertArray(array, std::optional<DType>(wanted).value_or(array.dtype()), "array.npy");
        });
    };
    read({});
    for (const DType dtype : allDTypes) read(dtype);
}

}  // namespace

const std::array<Reader, 4> readers{
    {{"graph", readGraph}, {"npy", readArray}, {"onnx", readOnnxModel}, {"tflite", readTfliteModel}}};

}  // namespace sw::fuzz
