#pragma once

#include <functional>

#include "compute/plan/backend.h"

namespace sw::plan {

/// Multiply-adds a second, in square matrix products that grow until one takes a few milliseconds. So none is long,
/// however slow the backend.
double measureProductSpeed(const std::function<std::unique_ptr<Executable>(const Plan&)>& prepare);

}  // namespace sw::plan
