#include "compute/session/split_run.h"

#include <chrono>
#include <set>

namespace sw {
namespace {

using plan::BufferId;

class SplitRunner {
public:
    SplitRunner(const plan::Plan& plan, const std::vector<Tensor>& inputs, const std::stop_token& stop, Timing timing)
        : plan_(plan), stop_(stop), timing_(timing), lastReader_(plan.buffers.size()) {
        for (const plan::Buffer& buffer : plan.buffers) result.buffers.push_back(buffer.constant);
        for (size_t k = 0; k < inputs.size(); ++k) result.buffers[plan.inputs[k]] = inputs[k];
        for (size_t step = 0; step < plan.steps.size(); ++step) {
            for (BufferId buffer : plan::buffersReadBy(plan.steps[step])) lastReader_[buffer] = step;
        }
        for (BufferId kept : plan.inputs) lastReader_[kept] = plan.steps.size();
        for (BufferId kept : plan.outputs) lastReader_[kept] = plan.steps.size();
    }

    /// Runs steps `begin` to `end` as a plan of their own, between tensors on the host.
    void run(size_t begin, size_t end, plan::Backend& backend) {
        plan::Plan part{plan_.buffers, {}, {plan_.steps.begin() + begin, plan_.steps.begin() + end}};
        std::set<BufferId> fromHost;
        for (const plan::Step& step : part.steps) {
            for (BufferId buffer : plan::buffersReadBy(step)) {
                if (result.buffers[buffer] && !plan_.buffers[buffer].constant) fromHost.insert(buffer);
            }
            if (lastReader_[step.result] >= end) part.outputs.push_back(step.result);
        }
        part.inputs.assign(fromHost.begin(), fromHost.end());
        std::vector<Tensor> inputs;
        for (BufferId buffer : part.inputs) inputs.push_back(*result.buffers[buffer]);

        const auto executable = backend.prepare(part);
        executable->setInputs(inputs);
        executable->run(stop_);
        if (timing_ == Timing::EachStep) {
            const auto start = std::chrono::steady_clock::now();
            executable->run(stop_);
            result.milliseconds.push_back(
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
        }
        const std::vector<Tensor> outputs = executable->takeOutputs();
        for (size_t k = 0; k < outputs.size(); ++k) result.buffers[part.outputs[k]] = outputs[k];
        for (BufferId buffer : part.inputs) {
            if (lastReader_[buffer] < end) result.buffers[buffer].reset();
        }
    }

    void noteFallback(size_t step, const std::string& reason) {
        for (Slot origin : plan_.steps[step].origins) {
            if (noted_.insert(origin).second) result.fallbacks.push_back({origin, reason});
        }
    }

    SplitRun result;

private:
    const plan::Plan& plan_;
    const std::stop_token& stop_;
    Timing timing_;
    std::vector<size_t> lastReader_;
    std::set<Slot> noted_;
};

}  // namespace

SplitRun runSplit(const plan::Plan& plan, const std::vector<Tensor>& inputs, plan::Backend* device, plan::Backend& cpu,
                  const std::stop_token& stop, Timing timing) {
    SplitRunner runner(plan, inputs, stop, timing);
    std::vector<std::optional<std::string>> obstacles;
    obstacles.reserve(plan.steps.size());
    for (const plan::Step& step : plan.steps) obstacles.push_back(device ? device->obstacle(plan, step) : std::nullopt);

    for (size_t begin = 0, end = 0; begin < obstacles.size(); begin = end) {
        ++end;
        while (timing == Timing::Off && end < obstacles.size() &&
               obstacles[end].has_value() == obstacles[begin].has_value())
            ++end;
        if (device && !obstacles[begin]) {
            try {
                runner.run(begin, end, *device);
                continue;
            } catch (const plan::DeviceFailure& failure) {
                std::fill(obstacles.begin() + begin, obstacles.begin() + end, failure.what());
            }
        }
        for (size_t step = begin; device && step < end; ++step) runner.noteFallback(step, *obstacles[step]);
        runner.run(begin, end, cpu);
    }
    return std::move(runner.result);
}

}  // namespace sw
