#pragma once

#include "compute/cpu/strip/strip_code.h"

namespace sw::cpu {

inline constexpr int noTerm = -1;

/// A value in memory, or a step on earlier terms, of which the first is the strip and the second the operand.
struct Term {
    std::optional<Place> place;
    StripStep step;
    int first = noTerm;
    int second = noTerm;
};

/// Words a program in the operations of strips, and adds its literals and walks to `code`. The last term is the
/// result. Empty if strips lack something that it needs.
std::vector<Term> termsOf(const plan::ScalarProgram& program, const VectorKernels& kernels, StripCode& code);

}  // namespace sw::cpu
