#include "compute/cpu/cpu_executable.h"

#include <algorithm>
#include <utility>

#include "compute/cpu/step_tasks.h"
#include "compute/cpu/threads/thread_pool.h"
#include "compute/plan/arena.h"
#include "core/tensor/stopwatch.h"

namespace sw::cpu {
namespace {

class CpuExecutable final : public plan::Executable {
public:
    CpuExecutable(const plan::Plan& plan, const VectorKernels& kernels)
        : plan_(plan), kernels_(&kernels), buffers_(plan.buffers.size(), nullptr) {
        const plan::Arena arena = plan::planArena(plan, vectorBytes);
        arena_ = allocateBytes(arena.byteCount);
        for (size_t id = 0; id < plan.buffers.size(); ++id) {
            if (auto& constant = plan_.buffers[id].constant) {
                buffers_[id] = constant->bytes();
            } else if (arena.offsets[id] != plan::Arena::outside) {
                buffers_[id] = arena_.get() + arena.offsets[id];
            }
        }
        if (plan.runs == plan::Runs::Many) {
            for (const plan::Step& step : plan.steps) kept_.push_back(prepare(step));
        }
    }

    void setInputs(const std::vector<Tensor>& inputs) override {
        assert(inputs.size() == plan_.inputs.size());
        inputs_ = inputs;
        for (size_t i = 0; i < inputs_.size(); ++i) buffers_[plan_.inputs[i]] = inputs_[i].bytes();
    }

    void run(const std::stop_token& stop) override {
        throwIfCancelled(stop);
        if (results_.empty()) allocateResults();
        withThreads([&] {
            for (size_t step = 0; step < plan_.steps.size(); ++step) runStep(step, stop);
        });
    }

    std::vector<double> timeSteps(const std::stop_token& stop) override {
        if (results_.empty()) allocateResults();
        std::vector<double> times;
        withThreads([&] {
            for (size_t step = 0; step < plan_.steps.size(); ++step)
                times.push_back(millisecondsOf([&] { runStep(step, stop); }));
        });
        return times;
    }

    std::vector<Tensor> takeOutputs() override { return std::exchange(results_, {}); }

private:
    /// The first run shows whether the threads are called for often enough to keep them waiting.
    template <typename Body>
    void withThreads(const Body& body) {
        if (sharesOften_) return withPoolStandingBy(body);
        const int64_t callsBefore = poolCallCount();
        body();
        sharesOften_ = !kept_.empty() && poolCallCount() > callsBefore + 1;
    }

    Tasks prepare(const plan::Step& step) {
        Tasks tasks = makeTasks(plan_, step, *kernels_, packed_);
        for (const auto& task : tasks) {
            if (task->scratchBytes() <= scratchBytes_) continue;
            scratch_ = allocateBytes(task->scratchBytes());
            scratchBytes_ = task->scratchBytes();
        }
        return tasks;
    }

    void runStep(size_t step, const std::stop_token& stop) {
        // A single run holds one step's tasks at a time.
        const Tasks passing = kept_.empty() ? prepare(plan_.steps[step]) : Tasks();
        for (const auto& task : kept_.empty() ? passing : kept_[step]) {
            task->run({buffers_.data(), scratch_.get()}, stop);
            throwIfCancelled(stop);
        }
    }

    void allocateResults() {
        std::vector<Tensor> results;
        results.reserve(plan_.outputs.size());
        for (const plan::BufferId id : plan_.outputs) {
            buffers_[id] = results.emplace_back(plan_.buffers[id].dtype, Dims{plan_.buffers[id].count}).bytes();
        }
        results_ = std::move(results);
    }

    plan::Plan plan_;
    const VectorKernels* kernels_;
    std::vector<std::byte*> buffers_;
    /// By step, in a plan for many runs.
    std::vector<Tasks> kept_;
    bool sharesOften_ = false;

    // The memory that `buffers_` points into.
    std::vector<Tensor> inputs_;
    /// Empty once they are handed over, until the next run.
    std::vector<Tensor> results_;
    Bytes arena_;
    PackedWeights packed_;
    Bytes scratch_;
    int64_t scratchBytes_ = -1;
};

}  // namespace

std::unique_ptr<plan::Executable> makeExecutable(const plan::Plan& plan, const VectorKernels& kernels) {
    return std::make_unique<CpuExecutable>(plan, kernels);
}

}  // namespace sw::cpu
