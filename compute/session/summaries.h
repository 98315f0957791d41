#pragma once

#include "compute/session/session.h"
#include "core/tensor/statistics.h"

namespace sw {

struct SampleRequest {
    /// It has elements.
    Tensor tensor;
    /// The sample takes every so many cells along each axis, from the first, and has these dims.
    Dims steps;
    Dims dims;
};

struct Summary {
    Statistics statistics;
    Tensor sample;
};

/// Reduces tensors where they lie, so that of one on the session's device only the summary crosses to the host. The
/// mean and the deviation are summed in float32.
std::vector<Summary> summarise(Session& session, const std::vector<SampleRequest>& requests,
                               const std::stop_token& stop);

}  // namespace sw
