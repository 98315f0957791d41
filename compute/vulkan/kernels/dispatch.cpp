#include "compute/vulkan/kernels/dispatch.h"

#include <algorithm>

namespace sw::vulkan {

std::vector<Dispatch> dispatchesOf(const plan::Plan& plan, const plan::Step& step) {
    const auto lower = [&]<typename Kernel>(const Kernel& kernel) {
        if constexpr (std::is_same_v<Kernel, plan::LoopKernel>)
            return dispatchesOf(kernel, plan.buffers[step.result]);
        else
            return dispatchesOf(kernel);
    };
    std::vector<Dispatch> dispatches;
    for (const plan::Kernel& kernel : step.kernels)
        std::ranges::move(std::visit(lower, kernel), std::back_inserter(dispatches));
    return dispatches;
}

}  // namespace sw::vulkan
