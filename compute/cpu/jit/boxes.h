#pragma once

#include "compute/plan/plan.h"

// A kernel's indices, cut into boxes within each of which every guard of every tap holds throughout or nowhere.
namespace sw::cpu {

/// By axis: where each range starts, and then the axis's size.
using Cuts = std::vector<Dims>;

/// Empty if that takes more than `mostBoxes`.
std::optional<Cuts> cutAtGuards(const plan::LoopKernel& kernel, int64_t mostBoxes);

/// What the kernel computes within a box, with no guards and with its reduction written out tap by tap. Addresses
/// keep their meaning. A constant that is the same throughout the box becomes a literal.
plan::ScalarProgram programWithin(const plan::Plan& plan, const plan::LoopKernel& kernel, const Dims& first,
                                  const Dims& extents);

}  // namespace sw::cpu
