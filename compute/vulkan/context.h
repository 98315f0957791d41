#pragma once

#include "compute/vulkan/pipeline_cache.h"
#include "compute/vulkan/staging.h"

namespace sw::vulkan {

/// An open device and what its executables share. They keep it alive, as the backend replaces one that is lost.
struct Context {
    explicit Context(Options options) : device(std::move(options)) {}

    Device device;
    PipelineCache pipelines{device};
    Staging staging{device};
};

}  // namespace sw::vulkan
