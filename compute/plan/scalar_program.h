#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

template <typename Visitor>
void forEachAffine(ScalarProgram& program, Visitor&& visitor) {
    for (Instruction& instruction : program) {
        if (instruction.kind != Instruction::Kind::Load) continue;
        visitor(instruction.load.address);
        for (Guard& guard : instruction.load.guards) visitor(guard.position);
    }
}

/// The store's too.
template <typename Visitor>
void forEachAffine(LoopKernel& kernel, Visitor&& visitor) {
    if (kernel.reduction) forEachAffine(kernel.reduction->term, visitor);
    forEachAffine(kernel.program, visitor);
    visitor(kernel.store);
}

/// Calls `visitor(program, dims)` for the term, if there is one, and then for the program.
template <typename Loops, typename Visitor>
void forEachProgram(Loops& kernel, Visitor&& visitor) {
    if (kernel.reduction) {
        Dims dims = kernel.dims;
        dims.insert(dims.end(), kernel.reduction->dims.begin(), kernel.reduction->dims.end());
        visitor(kernel.reduction->term, dims);
    }
    visitor(kernel.program, kernel.dims);
}

/// The program with `definition` in place of its loads of a buffer.
ScalarProgram withInlined(const ScalarProgram& program, BufferId buffer, const ScalarProgram& definition);

/// The program with a load in place of its `Reduced`.
ScalarProgram withSumsFrom(ScalarProgram program, BufferId buffer, const Affine& address);

/// Roughly how many additions take as long as its operations.
int costOf(const ScalarProgram& program);

/// Adds the instructions of `part` that `program` lacks, and returns the position of its value.
int appendShared(ScalarProgram& program, const ScalarProgram& part);

/// Makes the program give `fill`, and read nothing, wherever a guard fails. It grows by at most three instructions.
void addGuards(ScalarProgram& program, const Dims& dims, std::vector<Guard> guards, Number fill);

/// Whether it is one load, perhaps with a cast.
bool isWidenedLoad(const ScalarProgram& program);

/// Makes each load give 0, and read nothing, wherever a guard fails. The guards lack the last `furtherAxes` strides.
void guardLoads(ScalarProgram& program, const std::vector<Guard>& guards, size_t furtherAxes);

/// Drops guards that always hold, and zeroes the strides of axes of size 1, so that equal loads look equal.
void simplifyLoads(ScalarProgram& program, const Dims& dims);

inline Dims joined(Dims first, const Dims& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}  // namespace sw::plan
