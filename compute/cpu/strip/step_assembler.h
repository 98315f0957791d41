#pragma once

#include <xbyak/xbyak.h>

#include "compute/cpu/strip/strip_code.h"

namespace sw::cpu {

inline constexpr int ymmLanes = 8;
inline constexpr int ymmBytes = 32;
/// In vectors, which are the first registers.
inline constexpr int widestStrip = 8;
inline constexpr int temporaryBytes = widestStrip * ymmBytes;

/// The AVX2 instructions for the steps of a strip, for the System V calling convention. The temporaries are at the top
/// of the stack.
class StepAssembler : public Xbyak::CodeGenerator {
protected:
    StepAssembler() : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow) { setDefaultJmpNEAR(true); }

    void addSteps(const StripCode& code, const Xbyak::Label& literals, int width);

    /// The strip's first column, and where each walk's row starts.
    const Xbyak::Reg64 column = rcx;
    const std::array<Xbyak::Reg64, mostWalks> walks{r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15};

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
    void addStep(const StripStep& step, const Source& source, int width);
    void addLoad(const Xbyak::Ymm& to, const Source& source, int vector);
    void addWidening(const Xbyak::Ymm& to, const Xbyak::Operand& from, DType dtype);
    void addUnary(StripOp op, const Xbyak::Ymm& s);
    void addOnFloats(StripOp op, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addOnIntegers(StripOp op, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addQuotient(const Xbyak::Ymm& s, const Xbyak::Ymm& dividend, const Xbyak::Ymm& divisor);
    void addCall(MapFunction function, int width);

    const Xbyak::Ymm operand_ = ymm8;
    const std::array<Xbyak::Ymm, 3> spares_{ymm9, ymm10, ymm11};
};

}  // namespace sw::cpu
