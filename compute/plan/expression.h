#pragma once

#include "compute/plan/scalar_program.h"

namespace sw::plan {

/// A value that is not in memory: how to compute its element at each index of `dims`.
/// A view rewrites the addresses, and a map extends the program.
struct Expression {
    Dims dims;
    std::optional<Reduction> reduction;
    ScalarProgram program;
    /// Sorted.
    std::vector<prim::Origin> origins;

    static Expression literal(DType dtype, Dims dims, Number number);
    static Expression load(BufferId buffer, DType dtype, Dims dims, Dims strides);

    DType dtype() const { return program.back().dtype; }
    /// The load, if this is a single unguarded one from a buffer.
    const Load* plainLoad() const;
    /// Whether it leaves room, within the limits of a kernel, for the guards that may yet be added.
    bool isWithinLimits() const;
    void addOrigins(const std::vector<prim::Origin>& more);

    void transpose(const std::vector<int>& axes);
    void slice(const prim::Slice& slice, Dims newDims);
    /// Returns false, and changes nothing, if some address would no longer be affine.
    bool reshape(const Dims& newDims);
    void pad(const prim::Pad& pad, Dims newDims);
    /// For an expression without a reduction.
    void window(const prim::Window& window, Dims newDims);

    /// Calls `visitor` on every address and guard. Those of the reduction's term have its strides at their end.
    template <typename Visitor>
    void forEachAffine(Visitor&& visitor) {
        if (reduction) plan::forEachAffine(reduction->term, visitor);
        plan::forEachAffine(program, visitor);
    }

private:
    void simplify();
};

/// `last` applied to operands of equal dims, sharing what they have in common. Empty if that passes a limit.
std::optional<Expression> combine(const std::vector<const Expression*>& operands, Instruction last);

}  // namespace sw::plan
