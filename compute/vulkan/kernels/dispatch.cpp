#include "compute/vulkan/kernels/dispatch.h"

namespace sw::vulkan {

std::vector<Dispatch> dispatchesOf(const plan::Kernel& kernel, const plan::Buffer& result) {
    const auto lower = [&]<typename Kernel>(const Kernel& each) {
        if constexpr (std::is_same_v<Kernel, plan::LoopKernel>)
            return dispatchesOf(each, result);
        else if constexpr (std::is_same_v<Kernel, plan::SequentialKernel>)
            return std::vector<Dispatch>();
        else
            return dispatchesOf(each);
    };
    return std::visit(lower, kernel);
}

}  // namespace sw::vulkan
