#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "app/cli/printing.h"
#include "app/cli/run_request.h"
#include "compute/cpu/cpu_backend.h"
#include "compute/session/prepared_run.h"
#include "core/formats/formats.h"
#include "core/infer/trial_sizes.h"
#include "core/ops/operator.h"
#include "core/ops/spelling.h"
#include "core/tensor/stopwatch.h"

namespace sw::cli {
namespace {

/// After the first run, which is part of preparing.
constexpr int warmUpRuns = 2;
/// So that the table takes the same time however many runs are asked for.
constexpr int mostKernelRuns = 9;

double billionsPerSecond(double amount, double milliseconds) {
    return milliseconds > 0 ? amount / milliseconds / 1e6 : 0;
}

/// What this processor's products could reach at most.
class Peaks {
public:
    explicit Peaks(BackendKind backend) : isKnown_(backend == BackendKind::Cpu) {}

    std::optional<double> shareOf(const KernelTime& kernel) {
        if (!isKnown_ || !kernel.work.isProduct) return std::nullopt;
        double& peak = kernel.work.multipliesBytes ? ofBytes_ : ofFloats_;
        if (peak == 0) peak = cpu::peakProductSpeed(kernel.work.multipliesBytes);
        return billionsPerSecond(kernel.work.operations, kernel.milliseconds) * 1e9 / peak;
    }

private:
    bool isKnown_;
    double ofFloats_ = 0;
    double ofBytes_ = 0;
};

Value::List kernelsReport(const std::vector<KernelTime>& kernels, Peaks peaks) {
    Value::List report;
    for (const KernelTime& kernel : kernels) {
        const auto& [nodes, milliseconds, work] = kernel;
        const std::optional<double> share = peaks.shareOf(kernel);
        report.emplace_back(Fields{{"nodes", nodes},
                                   {"median_ms", milliseconds},
                                   {"bytes", work.bytes},
                                   {"operations", work.operations},
                                   {"gb_per_s", billionsPerSecond(static_cast<double>(work.bytes), milliseconds)},
                                   {"gflop_per_s", billionsPerSecond(work.operations, milliseconds)},
                                   {"share_of_peak", share ? Value(*share) : Value()}});
    }
    return report;
}

std::string briefNodeList(const std::vector<std::string>& nodes) {
    constexpr size_t mostNamed = 4;
    if (nodes.size() <= mostNamed) return escape(fmt::to_string(fmt::join(nodes, ", ")));
    return escape(fmt::format("{}, {} more, {}", nodes.front(), nodes.size() - 2, nodes.back()));
}

void printKernels(const std::vector<KernelTime>& kernels, Peaks peaks) {
    double total = 0;
    for (const KernelTime& kernel : kernels) total += kernel.milliseconds;
    std::vector<Row> rows{{"kernel", "ms", "share", "GB/s", "GFLOP/s", "of peak"}};
    for (const KernelTime& kernel : kernels) {
        const auto& [nodes, milliseconds, work] = kernel;
        const std::optional<double> share = peaks.shareOf(kernel);
        rows.push_back({briefNodeList(nodes), fmt::format("{:.3f}", milliseconds),
                        fmt::format("{:.1f}%", total > 0 ? 100 * milliseconds / total : 0),
                        fmt::format("{:.1f}", billionsPerSecond(static_cast<double>(work.bytes), milliseconds)),
                        work.isProduct ? fmt::format("{:.1f}", billionsPerSecond(work.operations, milliseconds)) : "",
                        share ? fmt::format("{:.0f}%", 100 * *share) : ""});
    }
    printTable(rows, 1);
    fmt::print("\n");
}

/// Beforehand, so that making up data does not count as preparing.
void supplySamples(const Graph& graph, Request& request) {
    const Inference inference(graph);
    Request inputs{.feeds = request.feeds,
                   .sampleMissing = true,
                   .trialSizes = chooseTrialSizes(graph, inference, withSizesOf(request.feeds, graph, inference, {}))};
    for (const NodePtr& node : graph.nodes())
        if (roleOf(*node) == Role::Input) inputs.observed.push_back({node->id});
    const Results samples = Session(BackendKind::Cpu).run(graph, inputs);
    for (size_t k = 0; k < samples.tensors.size(); ++k)
        if (samples.tensors[k]) request.feeds.try_emplace(inputs.observed[k].node, *samples.tensors[k]);
}

}  // namespace

int bench(const Arguments& arguments) {
    Graph graph;
    const double readTime = millisecondsOf([&] { graph = openGivenGraph(arguments); });
    Request request = makeRunRequest(graph, arguments);
    requireOutputs(arguments.graph, request);
    supplySamples(graph, request);
    Session session(arguments.backend);

    std::optional<PreparedRun> prepared;
    const double prepareTime = millisecondsOf([&] {
        prepared.emplace(session, graph, request, plan::Runs::Many);
        throwOnFailures(arguments.graph, prepared->failures());
        prepared->run();
    });
    for (int run = 0; run < warmUpRuns; ++run) prepared->run();
    std::vector<double> times;
    for (int run = 0; run < arguments.runs; ++run) times.push_back(millisecondsOf([&] { prepared->run(); }));
    const std::vector<KernelTime> kernels = prepared->timeKernels(std::min(arguments.runs, mostKernelRuns));
    const Results results = prepared->takeResults();
    reportWarnings(results);
    throwOnFailures(arguments.graph, results.failures);

    const Value::List fallbacks = reportFallbacks(results.fallbacks);
    if (arguments.json) {
        printJson({{"backend", toString(session.kind())},
                   {"device", session.deviceName()},
                   {"fallbacks", fallbacks},
                   {"median_ms", medianOf(times)},
                   {"min_ms", std::ranges::min(times)},
                   {"read_ms", readTime},
                   {"prepare_ms", prepareTime},
                   {"kernels", kernelsReport(kernels, Peaks(session.kind()))}});
        return exitDone;
    }
    if (!kernels.empty()) printKernels(kernels, Peaks(session.kind()));
    fmt::print("Ran on {}: {}\n", toString(session.kind()), session.deviceName());
    fmt::print("Median of {}: {:.3f} ms; minimum {:.3f} ms\n", counted(arguments.runs, "run"), medianOf(times),
               std::ranges::min(times));
    fmt::print("Reading the graph took {:.1f} ms, and preparing, with the first run, {:.1f} ms\n", readTime,
               prepareTime);
    return exitDone;
}

}  // namespace sw::cli
