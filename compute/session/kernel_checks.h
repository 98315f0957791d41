#pragma once

#include "compute/plan/backend.h"

namespace sw {

/// A small program for one kind of kernel, with seeded data.
struct KernelCheck {
    std::string_view name;
    prim::Program program;
    std::vector<Tensor> inputs;
};

/// One for each shader, and for each way in which a shader moves or multiplies its data.
std::vector<KernelCheck> kernelChecks();

struct KernelOutcome {
    /// The largest difference from the reference, as a share of the largest value.
    double error = 0;
    /// Empty if it ran and is right.
    std::string fault;
    /// The device says that it cannot run it, so the CPU would.
    bool isUnsupported = false;
};

KernelOutcome runCheck(const KernelCheck& check, plan::Backend& device);

}  // namespace sw
