#pragma once

#include "compute/cpu/jit/jit_code.h"

namespace sw::cpu {

inline constexpr int noValue = -1;

/// A value in memory, or a step on earlier values, of which the first is the accumulator and the second the operand.
struct JitValue {
    std::optional<Place> place;
    JitStep step;
    int first = noValue;
    int second = noValue;
};

/// Words a program in the JIT's operations, and adds its literals and streams to `code`. The last value is the
/// result. Empty if the JIT lacks something that it needs.
std::vector<JitValue> jitValuesOf(const plan::ScalarProgram& program, const VectorKernels& kernels, JitCode& code);

}  // namespace sw::cpu
