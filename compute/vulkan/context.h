#pragma once

#include "compute/vulkan/pipeline_cache.h"
#include "compute/vulkan/staging.h"

namespace sw::vulkan {

/// An open device and what its executables share. They keep it alive, as the backend replaces one that is lost.
struct Context {
    explicit Context(const Options& options) : device(options), pipelines(device, options.cacheFolder) {}

    Device device;
    PipelineCache pipelines;
    Staging staging{device};
};

}  // namespace sw::vulkan
