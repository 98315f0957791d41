#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// Where a kernel of maps is the only reader of a convolution or a matrix product, the product takes its place and
/// runs the maps on each sum.
void attachEpilogues(Plan& plan);

}  // namespace sw::plan
