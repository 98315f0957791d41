#include "compute/cpu/cpu_backend.h"

#include "compute/cpu/cpu_executable.h"
#include "compute/plan/speed.h"
#include "core/system/system.h"

namespace sw::cpu {
namespace {

class CpuBackend final : public plan::Backend {
public:
    explicit CpuBackend(const VectorKernels& kernels) : kernels_(&kernels) {}

    std::string deviceName() const override {
        static const std::string processor = os::processorName();
        const int threads = threadCount();
        return fmt::format("{}, {}, {} thread{}", processor, kernels_->target, threads, threads == 1 ? "" : "s");
    }

    std::optional<std::string> whyUnsupported(const plan::Plan&, const plan::Step&) const override {
        return std::nullopt;
    }

    double productSpeed() override {
        if (speed_ == 0) speed_ = plan::measureProductSpeed([this](const plan::Plan& plan) { return prepare(plan); });
        return speed_;
    }

    std::unique_ptr<plan::Executable> prepare(const plan::Plan& plan) override {
        return makeExecutable(plan, *kernels_);
    }

private:
    const VectorKernels* kernels_;
    double speed_ = 0;
};

}  // namespace

std::unique_ptr<plan::Backend> makeBackend() {
    return std::make_unique<CpuBackend>(supportedKernels().front());
}

std::vector<std::string> vectorTargets() {
    std::vector<std::string> targets;
    for (const VectorKernels& kernels : supportedKernels()) targets.emplace_back(kernels.target);
    return targets;
}

std::unique_ptr<plan::Backend> makeBackend(std::string_view vectorTarget) {
    for (const VectorKernels& kernels : supportedKernels()) {
        if (kernels.target == vectorTarget) return std::make_unique<CpuBackend>(kernels);
    }
    throw Error("this processor does not run {} vectors", vectorTarget);
}

}  // namespace sw::cpu
