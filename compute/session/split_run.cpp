#include "compute/session/split_run.h"

#include <algorithm>
#include <utility>

namespace sw {

using plan::BufferId;

SplitRun::SplitRun(plan::Plan plan, plan::Backend* device, plan::Backend& cpu)
    : plan_(std::move(plan)), device_(device), cpu_(&cpu) {
    for (size_t step = 0; step < plan_.steps.size(); ++step) {
        unsupported_.push_back(device ? device->whyUnsupported(plan_, plan_.steps[step]) : std::nullopt);
        const bool onDevice = device && !unsupported_.back();
        if (parts_.empty() || parts_.back().onDevice != onDevice)
            parts_.push_back(
                {.begin = step, .end = step, .onDevice = onDevice, .collectsAtOnce = plan_.runs == plan::Runs::Once});
        ++parts_.back().end;
    }
    connectParts();
}

void SplitRun::connectParts() {
    std::vector<Part*> writers(plan_.buffers.size());
    std::vector<bool> leavesPart(plan_.buffers.size());
    for (BufferId output : plan_.outputs) leavesPart[output] = true;
    for (Part& part : parts_) {
        std::set<BufferId> fromHost;
        for (size_t step = part.begin; step < part.end; ++step) {
            for (BufferId buffer : plan::buffersReadBy(plan_.steps[step])) {
                if (plan_.buffers[buffer].constant || writers[buffer] == &part) continue;
                fromHost.insert(buffer);
                if (writers[buffer])
                    leavesPart[buffer] = part.readsEarlierPart = writers[buffer]->collectsAtOnce = true;
            }
            writers[plan_.steps[step].result] = &part;
        }
        part.inputs.assign(fromHost.begin(), fromHost.end());
    }
    for (const plan::Step& step : plan_.steps)
        if (leavesPart[step.result]) writers[step.result]->outputs.push_back(step.result);

    std::set<BufferId> stillNeeded(plan_.outputs.begin(), plan_.outputs.end());
    for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
        for (BufferId buffer : part->inputs)
            if (writers[buffer] && stillNeeded.insert(buffer).second) part->spent.push_back(buffer);
    }
}

void SplitRun::setInputs(const std::vector<Tensor>& inputs) {
    for (size_t k = 0; k < inputs.size(); ++k) onHost_.insert_or_assign(plan_.inputs[k], inputs[k]);
    for (Part& part : parts_) part.hasInputs = false;
}

void SplitRun::run(const std::stop_token& stop) {
    runParts(false, stop);
}

std::vector<double> SplitRun::timeSteps(const std::stop_token& stop) {
    return runParts(true, stop);
}

std::vector<double> SplitRun::runParts(bool timed, const std::stop_token& stop) {
    std::vector<double> times;
    for (Part& part : parts_) {
        std::vector<double> own;
        try {
            own = runPart(part, timed, stop);
        } catch (const plan::DeviceFailure& failure) {
            moveToCpu(part, failure.what());
            own = runPart(part, timed, stop);
        }
        times.insert(times.end(), own.begin(), own.end());
    }
    return times;
}

std::vector<double> SplitRun::runPart(Part& part, bool timed, const std::stop_token& stop) {
    if (!part.executable) {
        for (size_t step = part.begin; step < part.end; ++step)
            if (unsupported_[step]) noteFallback(step, *unsupported_[step]);
        const auto steps = plan_.steps.begin();
        part.executable =
            (part.onDevice ? device_ : cpu_)
                ->prepare(
                    {plan_.buffers, part.inputs, {steps + part.begin, steps + part.end}, part.outputs, plan_.runs});
    }
    if (!part.hasInputs || part.readsEarlierPart) {
        std::vector<Tensor> inputs;
        for (BufferId buffer : part.inputs) inputs.push_back(onHost_.at(buffer));
        part.executable->setInputs(inputs);
        part.hasInputs = true;
    }
    std::vector<double> times;
    if (timed) {
        times = part.executable->timeSteps(stop);
    } else {
        part.executable->run(stop);
    }
    if (part.collectsAtOnce) collect(part);
    return times;
}

void SplitRun::collect(Part& part) {
    const std::vector<Tensor> outputs = part.executable->takeOutputs();
    for (size_t k = 0; k < outputs.size(); ++k) onHost_.insert_or_assign(part.outputs[k], outputs[k]);
    if (plan_.runs == plan::Runs::Many) return;
    part.executable.reset();
    for (BufferId buffer : part.spent) onHost_.erase(buffer);
}

std::vector<Tensor> SplitRun::take(const std::vector<BufferId>& buffers, const std::stop_token& stop) {
    for (Part& part : parts_) {
        if (part.collectsAtOnce) continue;
        try {
            collect(part);
        } catch (const plan::DeviceFailure& failure) {
            moveToCpu(part, failure.what());
            runPart(part, false, stop);
            collect(part);
        }
    }
    std::vector<Tensor> tensors;
    for (BufferId buffer : buffers) {
        const std::optional<Tensor>& constant = plan_.buffers[buffer].constant;
        tensors.push_back(constant ? *constant : onHost_.at(buffer));
    }
    for (BufferId output : plan_.outputs) onHost_.erase(output);
    return tensors;
}

void SplitRun::moveToCpu(Part& part, const std::string& reason) {
    std::fill(unsupported_.begin() + part.begin, unsupported_.begin() + part.end, reason);
    part.onDevice = part.hasInputs = false;
    part.executable.reset();
}

void SplitRun::noteFallback(size_t step, const std::string& reason) {
    for (prim::Origin origin : plan_.steps[step].origins)
        if (noted_.insert(origin).second) fallbacks_.emplace_back(origin, reason);
}

void foldConstantSteps(plan::Plan& plan, plan::Backend& cpu, const std::stop_token& stop) {
    std::vector<bool> isFixed;
    for (const plan::Buffer& buffer : plan.buffers) isFixed.push_back(buffer.constant.has_value());
    std::vector<bool> isWanted(plan.buffers.size());
    for (BufferId output : plan.outputs) isWanted[output] = true;
    plan::Plan fixed{plan.buffers};
    for (plan::Step& step : std::exchange(plan.steps, {})) {
        const std::vector<BufferId> reads = plan::buffersReadBy(step);
        isFixed[step.result] = std::ranges::all_of(reads, [&](BufferId read) { return isFixed[read]; });
        for (BufferId read : reads) isWanted[read] = isWanted[read] || !isFixed[step.result];
        (isFixed[step.result] ? fixed : plan).steps.push_back(std::move(step));
    }
    for (const plan::Step& step : fixed.steps)
        if (isWanted[step.result]) fixed.outputs.push_back(step.result);
    std::erase_if(plan.outputs, [&](BufferId output) { return isFixed[output]; });

    SplitRun once(std::move(fixed), nullptr, cpu);
    once.run(stop);
    const std::vector<BufferId>& folded = once.plan().outputs;
    for (size_t k = 0; const Tensor& value : once.take(folded, stop)) plan.buffers[folded[k++]].constant = value;
}

}  // namespace sw
