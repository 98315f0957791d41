#pragma once

#include <xbyak/xbyak.h>

#include "compute/cpu/jit/jit_code.h"

namespace sw::cpu {

/// In vectors, which are the first registers.
inline constexpr int widestUnroll = 8;

/// The vectors of the accumulator: some neighbours in each of some rows.
struct Unroll {
    int rows = 1;
    int vectors = 1;

    int count() const { return rows * vectors; }
    // The rows come first, so that an operand which they share is loaded once.
    int rowOf(int vector) const { return vector % rows; }
    int columnOf(int vector) const { return vector / rows; }
};

/// The AVX2 or AVX-512 instructions for the steps of a program, for the System V calling convention. The temporaries
/// are at the top of the stack. A step may overwrite `rax`.
class StepAssembler : public Xbyak::CodeGenerator {
protected:
    explicit StepAssembler(int vectorLanes);

    void addSteps(const JitCode& code, Xbyak::Label& literals, Unroll unroll);

    bool isWide() const { return lanes == 16; }
    /// With AVX-512, this and the next are twice as wide as their types say.
    Xbyak::Ymm vectorAt(int index) const { return isWide() ? Xbyak::Zmm(index) : Xbyak::Ymm(index); }
    Xbyak::Xmm lowerHalfOf(const Xbyak::Ymm& whole) const {
        return isWide() ? Xbyak::Ymm(whole.getIdx()) : Xbyak::Xmm(whole.getIdx());
    }
    int temporaryBytes() const { return widestUnroll * lanes * 4; }

    const int lanes;
    /// The accumulator's first column, and where each stream's row starts.
    const Xbyak::Reg64 column = rcx;
    const std::array<Xbyak::Reg64, mostStreams> streams{r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15};

private:
    /// How a step's operand lies.
    struct Source {
        const Place& place;
        Xbyak::Label& literals;
        DType dtype = DType::Float32;
        /// In elements.
        int stride = 0;
        int64_t rowStride = 0;
    };

    /// In bytes from the operand's first element.
    int offsetOf(const Source& source, Unroll unroll, int vector) const;
    Xbyak::Address addressOf(const Source& source, int bytes) const;
    void addStep(const JitStep& step, const Source& source, Unroll unroll);
    void addLoad(const Xbyak::Ymm& to, const Source& source, int bytes);
    void addWidening(const Xbyak::Ymm& to, const Xbyak::Operand& from, DType dtype);
    void addUnary(JitOp op, const Xbyak::Ymm& s);
    void addOnFloats(JitOp op, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addComparison(JitOp op, bool onIntegers, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addOnIntegers(JitOp op, const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addQuotient(const Xbyak::Ymm& s, const Xbyak::Ymm& dividend, const Xbyak::Ymm& divisor);
    /// What an operation needs in registers, once for the step and once for each operand.
    void addConstantsFor(JitOp op);
    void addPreparation(JitOp op, const Xbyak::Ymm& x);
    void addHighProduct(const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addRoundingShift(const Xbyak::Ymm& s, const Xbyak::Ymm& x);
    void addCall(MapFunction function, int count);

    const Xbyak::Ymm operand_ = vectorAt(8);
    const std::array<Xbyak::Ymm, 3> spares_{vectorAt(9), vectorAt(10), vectorAt(11)};
    const Xbyak::Ymm prepared_ = vectorAt(12);
    const std::array<Xbyak::Ymm, 2> constants_{vectorAt(13), vectorAt(14)};
    const Xbyak::Ymm permutation_ = vectorAt(15);
    // Data at the start of the code.
    Xbyak::Label evenLanes_;
    Xbyak::Label half_;
    Xbyak::Label one_;
    Xbyak::Label highestShift_;
};

}  // namespace sw::cpu
