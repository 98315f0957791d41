#include <fmt/format.h>

#include <QCoreApplication>
#include <QSysInfo>
#include <cmath>

#include "app/cli/devices.h"
#include "app/cli/printing.h"
#include "compute/session/kernel_checks.h"
#include "compute/session/prepared_run.h"
#include "core/formats/graph/graph_file.h"
#include "core/ops/operator.h"
#include "core/tensor/stopwatch.h"

namespace sw::cli {
namespace {

constexpr auto workloadFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "workload_files.inc"
});

/// As many as the founding workloads have, so that the copy meets the same caches.
constexpr int64_t copiedFloats = int64_t{16} * 112 * 112 * 64;

struct Timing {
    double milliseconds = 0;
    plan::Work work;

    double gigabytesPerSecond() const { return static_cast<double>(work.bytes) / milliseconds / 1e6; }
    double gigaflops() const { return work.operations / milliseconds / 1e6; }
};

/// By the device's own clock, with the data on the device.
Timing timingOf(Session& session, const Graph& graph) {
    Request request{.sampleMissing = true};
    for (const NodePtr& node : graph.nodes())
        if (roleOf(*node) == Role::Output) request.observed.push_back({node->id});
    PreparedRun prepared(session, graph, request, plan::Runs::Many);
    Timing timing;
    for (const KernelTime& kernel : prepared.timeKernels(1)) {
        timing.work.bytes += kernel.work.bytes;
        timing.work.operations += kernel.work.operations;
    }
    timing.milliseconds = settledMillisecondsOf([&] {
        double total = 0;
        for (const KernelTime& kernel : prepared.timeKernels(1)) total += kernel.milliseconds;
        return total;
    });
    if (const Results results = prepared.takeResults(); !results.fallbacks.empty())
        throw Error("the device cannot be timed: {}", results.fallbacks.front().reason);
    return timing;
}

/// One node on inputs of these shapes.
Graph graphOf(std::string op, Fields attrs, std::string_view dtype, const std::vector<Dims>& shapes) {
    Node node{"work", std::move(op), {}, std::move(attrs)};
    Patch patch;
    for (const Dims& shape : shapes) {
        node.inputs.push_back({fmt::format("input{}", node.inputs.size())});
        patch.put({node.inputs.back().node, "input", {}, {{"dtype", dtype}, {"shape", shape}, {"fill", "noise"}}});
    }
    Graph graph;
    graph.apply(patch.put(node).put({"result", "output", {{"work"}}}));
    return graph;
}

/// Sized so that each takes the device some milliseconds.
std::vector<std::pair<std::string, Graph>> productsFor(Session& session) {
    int64_t side = 256;
    while (side < 2048 && std::pow(2 * side, 3) < session.device()->productSpeed() * 0.05) side *= 2;
    const int64_t batch = std::max<int64_t>(1, side * side * side >> 28);
    const std::vector<Dims> squares(2, {side, side});
    const std::string sizes = toString(Dims(3, side));
    const Dims image{batch, 28, 28, 128};
    const Dims heads{batch, 12, 256, 64};
    return {{"matmul float32 " + sizes, graphOf("matmul", {}, "float32", squares)},
            {"matmul float16 " + sizes, graphOf("matmul", {}, "float16", squares)},
            {"matmul int8 " + sizes, graphOf("matmul", {{"zero_point", 0}}, "int8", squares)},
            {"conv 3×3 on " + toString(image),
             graphOf("conv", {{"filters", 128}, {"kernel", Dims{3, 3}}, {"padding", "same"}}, "float32", {image})},
            {"attention on " + toString(heads), graphOf("attention", {}, "float32", {heads, heads, heads})}};
}

/// Prints its tables as they come, since a faulty driver may end the process.
class DeviceTest {
public:
    explicit DeviceTest(const Arguments& arguments)
        : session_({BackendKind::Vulkan, arguments.backend.device}),
          device_(arguments.backend.device),
          printsTables_(!arguments.json) {
        const vulkan::DeviceInfo& device = vulkan::listDevices().at(device_);
        const std::string system =
            fmt::format("{}, {} {}", QSysInfo::prettyProductName().toStdString(),
                        QSysInfo::kernelVersion().toStdString(), QSysInfo::currentCpuArchitecture().toStdString());
        report = {{"version", QCoreApplication::applicationVersion().toStdString()},
                  {"system", system},
                  {"device", toFields(device)}};
        const auto answer = [](bool has) { return has ? "yes" : "no"; };
        print({{"Shapewire", report["version"].text()},
               {"System", system},
               {"Device", fmt::format("{} ({}, {})", device.name, device.kind,
                                      describeBytes(static_cast<double>(device.memoryBytes)))},
               {"Driver", fmt::format("{}, Vulkan {}", device.driver, device.apiVersion)},
               {"Features", fmt::format("subgroups of {}; int64 {}; integer dot products {}; cooperative matrices {}",
                                        device.subgroupSize, answer(device.hasInt64), answer(device.hasIntegerDot),
                                        answer(device.hasCooperativeMatrices))}},
              2);
    }

    void checkKernels() {
        Value::List kernels;
        say(fmt::format("{:24}{}\n", "kernel", "against the reference, and its largest error"));
        for (const KernelCheck& check : kernelChecks()) {
            say(fmt::format("{:24}", check.name));
            const KernelOutcome outcome = runCheck(check, *session_.device());
            const std::string status = outcome.isUnsupported ? "skipped" : outcome.fault.empty() ? "right" : "wrong";
            wrongCount += status == "wrong" ? 1 : 0;
            kernels.emplace_back(Fields{{"name", check.name},
                                        {"status", status},
                                        {"error", numberOrWord(outcome.error)},
                                        {"reason", outcome.fault}});
            say(fmt::format("{:9}{}{}\n", status, outcome.isUnsupported ? "" : fmt::format("{:<9.1e}", outcome.error),
                            outcome.fault));
        }
        report.set("kernels", kernels);
        say("\n");
    }

    void timeWorkloads() {
        // The faster of a kernel and the driver. The kernel takes magnitudes, since a plan leaves out a mere copy.
        Timing copy = timingOf(session_, graphOf("unary", {{"mode", "abs"}}, "float32", {{copiedFloats}}));
        copy.milliseconds = std::min(copy.milliseconds, vulkan::timeCopy(device_, copy.work.bytes / 2));
        report.set("copy_gb_per_s", copy.gigabytesPerSecond());
        Value::List workloads;
        std::vector<Row> rows{{"workload", "ms", "GB/s", "of a copy"}};
        const auto addRow = [&](const std::string& name, const Timing& timing) {
            const double share = timing.gigabytesPerSecond() / copy.gigabytesPerSecond();
            rows.push_back({name, fmt::format("{:.3f}", timing.milliseconds),
                            fmt::format("{:.1f}", timing.gigabytesPerSecond()), fmt::format("{:.0f}%", 100 * share)});
            return Fields{{"name", name}, {"ms", timing.milliseconds}, {"share_of_copy", share}};
        };
        addRow("copy", copy);
        for (const auto& [file, text] : workloadFiles)
            workloads.emplace_back(
                addRow(std::filesystem::path(file).stem(), timingOf(session_, parseGraph(text, {}))));
        report.set("workloads", workloads);
        print(rows, 1);
    }

    void timeProducts() {
        Value::List products;
        std::vector<Row> rows{{"product", "ms", "GFLOP/s"}};
        for (const auto& [name, graph] : productsFor(session_)) {
            const Timing timing = timingOf(session_, graph);
            products.emplace_back(
                Fields{{"name", name}, {"ms", timing.milliseconds}, {"gflop_per_s", timing.gigaflops()}});
            rows.push_back(
                {name, fmt::format("{:.3f}", timing.milliseconds), fmt::format("{:.1f}", timing.gigaflops())});
        }
        report.set("products", products);
        print(rows, 1);
    }

    Fields report;
    int wrongCount = 0;

private:
    void print(const std::vector<Row>& rows, size_t textColumns) const {
        if (!printsTables_) return;
        printTable(rows, textColumns);
        say("\n");
    }

    void say(std::string_view text) const {
        if (printsTables_) fmt::print("{}", text);
        std::fflush(stdout);
    }

    Session session_;
    size_t device_;
    bool printsTables_;
};

}  // namespace

int testDevice(const Arguments& arguments) {
    DeviceTest test(arguments);
    test.checkKernels();
    // The speed of a device that computes wrongly means nothing.
    if (test.wrongCount == 0) {
        test.timeWorkloads();
        test.timeProducts();
    }
    test.report.set("ok", test.wrongCount == 0);
    if (arguments.json)
        printJson(test.report);
    else if (test.wrongCount == 0)
        fmt::print("Every kernel that ran is right.\n");
    else
        fmt::print("{} of the kernels are wrong. Please report this, with all of the above.\n", test.wrongCount);
    return test.wrongCount == 0 ? exitDone : exitFault;
}

}  // namespace sw::cli
