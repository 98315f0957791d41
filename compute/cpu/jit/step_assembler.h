#pragma once

#include <xbyak/xbyak.h>

#include "compute/cpu/jit/jit_code.h"

namespace sw::cpu {

inline constexpr int ymmLanes = 8;
inline constexpr int ymmBytes = 32;
/// In vectors, which are the first registers.
inline constexpr int widestUnroll = 8;
inline constexpr int temporaryBytes = widestUnroll * ymmBytes;

/// The AVX2 instructions for the steps of a program, for the System V calling convention. The temporaries are at the
/// top of the stack.
class StepAssembler : public Xbyak::CodeGenerator {
protected:
    StepAssembler() : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow) { setDefaultJmpNEAR(true); }

    void addSteps(const JitCode& code, const Xbyak::Label& literals, int width);

    /// The accumulator's first column, and where each stream's row starts.
    const Xbyak::Reg64 column = rcx;
    const std::array<Xbyak::Reg64, mostStreams> streams{r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15};

private:
    /// How a step's operand lies.
    struct Source {
        const Place& place;
        const Xbyak::Label& literals;
        DType dtype;
        /// In elements.
        int stride;
    };

    Xbyak::Address addressOf(const Source& source, int bytes) const;
    void addStep(const JitStep& step, const Source& source, int width);
    void addLoad(const Xbyak::Ymm& to, const Source& source, int vector);
    void addWidening(const Xbyak::Ymm& to, const Xbyak::Operand& from, DType dtype);
    void addUnary(JitOp op, const Xbyak::Ymm& s);
    void addOnFloats(JitOp op, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addOnIntegers(JitOp op, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addQuotient(const Xbyak::Ymm& s, const Xbyak::Ymm& dividend, const Xbyak::Ymm& divisor);
    void addCall(MapFunction function, int width);

    const Xbyak::Ymm operand_ = ymm8;
    const std::array<Xbyak::Ymm, 3> spares_{ymm9, ymm10, ymm11};
};

}  // namespace sw::cpu
