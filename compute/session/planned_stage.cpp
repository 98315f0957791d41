#include "compute/session/planned_stage.h"

#include <algorithm>
#include "compute/plan/footprint.h"
#include "compute/plan/memory_checks.h"
#include "compute/plan/planner.h"
#include "compute/reference/reference.h"
#include "core/tensor/stopwatch.h"

namespace sw {
namespace {

bool isTiny(const prim::Program& program) {
    return std::ranges::all_of(program.values, [](const prim::Definition& each) {
        return elementCount(each.dims) <= mostKnownElements && !std::holds_alternative<prim::Conv>(each.primitive) &&
               !std::holds_alternative<prim::MatMul>(each.primitive);
    });
}

}  // namespace

PlannedStage::PlannedStage(Session& session, prim::Stage stage, std::shared_ptr<const plan::LoweredNodes> nodes,
                           plan::Runs runs, bool steers, const std::stop_token& stop)
    : stage_(std::move(stage)), nodes_(std::move(nodes)) {
    if (session.kind() == BackendKind::Reference) return;
    plan::Backend* device = steers && isTiny(stage_.program) ? nullptr : session.device();
    plan::Planned planned =
        plan::makePlan(std::move(stage_.program), runs, device ? plan::Processor::Gpu : plan::Processor::Cpu);
    if (const auto [bytes, step] = plan::footprintOf(planned.plan);
        step && !step->origins.empty() && bytes > static_cast<double>(memoryLimit())) {
        const auto itsBytes = static_cast<double>(planned.plan.buffers[step->result].byteCount());
        double weights = 0;
        for (const plan::Buffer& buffer : planned.plan.buffers)
            weights += buffer.constant ? static_cast<double>(buffer.byteCount()) : 0;
        throw plan::notEnoughMemory(bytes, pathsOf(*step).back(), itsBytes, weights);
    }
    // A single run gains nothing by it, and would hold all the folded values at once.
    if (runs == plan::Runs::Many) foldConstantSteps(planned.plan, session.cpu(), stop);
    resultBuffers_ = std::move(planned.results);
    split_.emplace(std::move(planned.plan), device, session.cpu());
}

void PlannedStage::setInputs(const HeldValues& held) {
    given_.clear();
    for (const prim::ValueId id : stage_.inputs) given_.push_back(held.at(id));
    if (split_) split_->setInputs(std::exchange(given_, {}));
}

void PlannedStage::run(const std::stop_token& stop) {
    if (split_) {
        split_->run(stop);
        return;
    }
    for (const prim::Definition& each : stage_.program.values)
        if (const auto* input = std::get_if<prim::Input>(&each.primitive))
            given_[input->index] = given_[input->index].reshaped(each.dims);
    computed_ = runReference(stage_.program, given_, stop);
}

std::vector<Tensor> PlannedStage::take(const std::stop_token& stop) {
    return split_ ? split_->take(resultBuffers_, stop) : std::move(computed_);
}

void PlannedStage::runOn(HeldValues& held, const std::stop_token& stop) {
    setInputs(held);
    run(stop);
    for (size_t k = 0; const Tensor& value : take(stop)) held.insert_or_assign(stage_.outputs[k++], value);
}

std::vector<NodeNote> PlannedStage::fallbacks() const {
    std::vector<NodeNote> notes;
    if (!split_) return notes;
    for (const auto& [origin, reason] : split_->fallbacks()) notes.push_back({(*nodes_)[origin].path, reason});
    return notes;
}

std::vector<std::string> PlannedStage::pathsOf(const plan::Step& step) const {
    std::vector<std::string> paths;
    for (const prim::Origin origin : std::set(step.origins.begin(), step.origins.end()))
        paths.push_back((*nodes_)[origin].path);
    return paths;
}

std::vector<KernelTime> PlannedStage::timeKernels(int runs, const std::stop_token& stop) {
    if (!split_) return {};
    const plan::Plan& plan = split_->plan();
    std::vector<std::vector<double>> times(plan.steps.size());
    for (int run = 0; run < runs; ++run) {
        for (size_t step = 0; const double time : split_->timeSteps(stop)) times[step++].push_back(time);
    }
    std::vector<KernelTime> kernels;
    for (size_t step = 0; step < plan.steps.size(); ++step)
        kernels.push_back({pathsOf(plan.steps[step]), medianOf(times[step]), plan::workOf(plan, plan.steps[step])});
    return kernels;
}

}  // namespace sw
