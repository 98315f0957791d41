#include "compute/vulkan/context.h"

#include <cmath>

#include "compute/plan/speed.h"
#include "compute/vulkan/executable.h"
#include "compute/vulkan/placement.h"

namespace sw::vulkan {

Allocation Context::allocate(int64_t byteCount) {
    try {
        return pool.allocate(byteCount);
    } catch (const plan::DeviceFailure&) {
        if (!residents.sweep(true)) throw;
        return pool.allocate(byteCount);
    }
}

Arrival Context::place(const Tensor& tensor) {
    std::shared_ptr<Resident> resident = residents.find(tensor);
    if (!resident) {
        resident = std::make_shared<Resident>(Resident{allocate(boundBytes({tensor.dtype(), tensor.count()}))});
        residents.add(tensor, resident, true);
    }
    return {tensor, resident};
}

Tensor Context::leaveOnDevice(DType dtype, int64_t count, Allocation memory) {
    // The entry among the residents keeps the memory for as long as the tensor lives.
    const BufferRange range{memory->buffer, memory->offset, static_cast<VkDeviceSize>(count * byteSize(dtype))};
    Tensor tensor = Tensor::deferred(dtype, {count}, [=, context = shared_from_this()] {
        Tensor onHost(dtype, {count});
        context->staging.download({{onHost.bytes(), range}});
        return onHost;
    });
    residents.add(tensor, std::make_shared<Resident>(Resident{std::move(memory), true}), false);
    return tensor;
}

double Context::productSpeed() {
    const std::scoped_lock lock(measuring_);
    if (speed_ == 0) {
        speed_ = plan::measureProductSpeed([&](const plan::Plan& plan) {
            return makeExecutable(shared_from_this(), plan, {.workPerSubmission = INFINITY});
        });
    }
    return speed_;
}

double Context::workPerSubmission(double total) {
    constexpr double seconds = 0.05;
    // No device is slower than this, so a small run needs no measuring.
    constexpr double leastSpeed = 1e9;
    if (device.limits().workPerSubmission > 0) return device.limits().workPerSubmission;
    return seconds * (total <= seconds * leastSpeed ? leastSpeed : productSpeed());
}

}  // namespace sw::vulkan
