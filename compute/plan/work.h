#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// The least that a step must do, by which its speed is judged.
struct Work {
    /// Read and written, each element once.
    int64_t bytes = 0;
    /// A multiply-add counts as two.
    double operations = 0;
    /// Whether it holds a convolution or a matrix product, whose bound is arithmetic rather than memory.
    bool isProduct = false;
    bool multipliesBytes = false;
};

Work workOf(const Plan& plan, const Step& step);

}  // namespace sw::plan
