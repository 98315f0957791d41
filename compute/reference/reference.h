#pragma once

#include <stop_token>

#include "core/primitives/program.h"

namespace sw {

/// Runs a program as written, one primitive at a time and without the planner, and returns its outputs.
std::vector<Tensor> runReference(const prim::Program& program, const std::vector<Tensor>& inputs,
                                 const std::stop_token& stop = {});

}  // namespace sw
