#pragma once

#include "compute/vulkan/pipeline_cache.h"
#include "compute/vulkan/residents.h"

namespace sw::vulkan {

/// An open device and all that its backends share, on any thread. Executables and values on the device keep it alive.
class Context : public std::enable_shared_from_this<Context> {
public:
    explicit Context(const Options& options) : device(options), pipelines(device, options.cacheFolder) {}

    /// Makes room, if it must, by dropping copies of the host's tensors.
    Allocation allocate(int64_t byteCount);
    /// The tensor's place on the device, which may have yet to be filled.
    Arrival place(const Tensor& tensor);
    /// A flat tensor whose elements stay in this memory until the host asks for them.
    Tensor leaveOnDevice(DType dtype, int64_t count, Allocation memory);

    /// As `plan::Backend::productSpeed`.
    double productSpeed();
    /// How much of a run of `total` work may be submitted at once. That takes about 50 ms: a desktop stays fluid, a
    /// driver's watchdog, which resets the device after about two seconds, is far off, and a run can be stopped.
    double workPerSubmission(double total);

    Device device;
    PipelineCache pipelines;
    Staging staging{device};
    MemoryPool pool{device};
    Residents residents;

private:
    std::mutex measuring_;
    double speed_ = 0;
};

}  // namespace sw::vulkan
