#include "compute/cpu/cpu_executable.h"

#include <algorithm>
#include <utility>

#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/loop/loop_task.h"
#include "compute/cpu/strip/strip_task.h"
#include "compute/plan/arena.h"
#include "core/tensor/stopwatch.h"

namespace sw::cpu {
namespace {

using Tasks = std::vector<std::unique_ptr<Task>>;

Tasks makeTasks(const plan::Plan& plan, const plan::Step& step, const VectorKernels& kernels) {
    Tasks tasks;
    const auto add = [&]<typename Kernel>(const Kernel& kernel) {
        if constexpr (std::is_same_v<Kernel, plan::LoopKernel>) {
            std::unique_ptr<Task> strips = makeStripTask(plan, kernel, step.result, kernels);
            tasks.push_back(strips ? std::move(strips) : makeLoopTask(kernel, step.result, kernels));
        } else {
            std::ranges::move(makeProductTasks(plan, productsOf(kernel), kernels), std::back_inserter(tasks));
        }
    };
    for (const plan::Kernel& kernel : step.kernels) std::visit(add, kernel);
    return tasks;
}

class CpuExecutable final : public plan::Executable {
public:
    CpuExecutable(const plan::Plan& plan, const VectorKernels& kernels)
        : buffers_(plan.buffers.size(), nullptr), inputIds_(plan.inputs) {
        const plan::Arena arena = plan::planArena(plan, vectorBytes);
        arena_ = allocateBytes(arena.byteCount);
        for (size_t id = 0; id < plan.buffers.size(); ++id) {
            if (const auto& constant = plan.buffers[id].constant) {
                buffers_[id] = constants_.emplace_back(*constant).bytes();
            } else if (arena.offsets[id] != plan::Arena::outside) {
                buffers_[id] = arena_.get() + arena.offsets[id];
            }
        }
        for (const plan::BufferId id : plan.outputs) {
            outputs_.push_back({id, plan.buffers[id].dtype, plan.buffers[id].count});
        }

        int64_t scratchBytes = 0;
        for (const plan::Step& step : plan.steps) {
            for (const auto& task : steps_.emplace_back(makeTasks(plan, step, kernels)))
                scratchBytes = std::max(scratchBytes, task->scratchBytes());
        }
        scratch_ = allocateBytes(scratchBytes);
    }

    void setInputs(const std::vector<Tensor>& inputs) override {
        assert(inputs.size() == inputIds_.size());
        inputs_ = inputs;
        for (size_t i = 0; i < inputs_.size(); ++i) buffers_[inputIds_[i]] = inputs_[i].bytes();
    }

    void run(const std::stop_token& stop) override {
        throwIfCancelled(stop);
        if (results_.empty()) allocateResults();
        for (const Tasks& tasks : steps_) runStep(tasks, stop);
    }

    std::vector<double> timeSteps(const std::stop_token& stop) override {
        if (results_.empty()) allocateResults();
        std::vector<double> times;
        for (const Tasks& tasks : steps_) times.push_back(millisecondsOf([&] { runStep(tasks, stop); }));
        return times;
    }

    std::vector<Tensor> takeOutputs() override { return std::exchange(results_, {}); }

private:
    struct Output {
        plan::BufferId id;
        DType dtype;
        int64_t count;
    };

    void runStep(const Tasks& tasks, const std::stop_token& stop) {
        for (const auto& task : tasks) {
            task->run({buffers_.data(), scratch_.get()}, stop);
            throwIfCancelled(stop);
        }
    }

    void allocateResults() {
        std::vector<Tensor> results;
        results.reserve(outputs_.size());
        for (const Output& output : outputs_) {
            buffers_[output.id] = results.emplace_back(output.dtype, Dims{output.count}).bytes();
        }
        results_ = std::move(results);
    }

    std::vector<std::byte*> buffers_;
    std::vector<plan::BufferId> inputIds_;
    std::vector<Output> outputs_;
    std::vector<Tasks> steps_;

    // The memory that `buffers_` points into.
    std::vector<Tensor> constants_;
    std::vector<Tensor> inputs_;
    /// Empty once they are handed over, until the next run.
    std::vector<Tensor> results_;
    Bytes arena_;
    Bytes scratch_;
};

}  // namespace

std::unique_ptr<plan::Executable> makeExecutable(const plan::Plan& plan, const VectorKernels& kernels) {
    return std::make_unique<CpuExecutable>(plan, kernels);
}

}  // namespace sw::cpu
