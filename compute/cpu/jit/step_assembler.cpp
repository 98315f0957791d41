#ifdef __x86_64__
#include "compute/cpu/jit/step_assembler.h"

namespace sw::cpu {
namespace {

using Xbyak::Xmm;
using Xbyak::Ymm;

void callInPlace(MapFunction function, std::byte* values, int64_t count) {
    const Operand argument{values};
    function(values, &argument, count);
}

}  // namespace

StepAssembler::StepAssembler(int vectorLanes)
    : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow), lanes(vectorLanes) {
    setDefaultJmpNEAR(true);
    L(evenLanes_);
    for (int lane = 0; lane < lanes; ++lane) dd(2 * lane);
    L(half_);
    dq(1 << 30);
    L(one_);
    dd(1);
    L(highestShift_);
    dd(31);
}

void StepAssembler::addSteps(const JitCode& code, Xbyak::Label& literals, Unroll unroll) {
    for (const JitStep& step : code.steps) {
        Source source{step.place, literals};
        if (step.place.kind == Place::Kind::Temporary) source.stride = 1;
        if (step.place.kind == Place::Kind::Stream) {
            const Stream& stream = code.streams[step.place.index];
            source.dtype = stream.dtype;
            source.stride = static_cast<int>(stream.address.strides.back());
            source.rowStride = stream.address.strides.end()[-2];
        }
        addStep(step, source, unroll);
    }
}

int StepAssembler::offsetOf(const Source& source, Unroll unroll, int vector) const {
    if (source.place.kind == Place::Kind::Temporary) return vector * lanes * 4;
    const int64_t elements = unroll.rowOf(vector) * source.rowStride + unroll.columnOf(vector) * lanes * source.stride;
    return static_cast<int>(elements * byteSize(source.dtype));
}

Xbyak::Address StepAssembler::addressOf(const Source& source, int bytes) const {
    const auto [kind, index, offset] = source.place;
    const auto size = static_cast<int>(byteSize(source.dtype));
    if (kind == Place::Kind::Literal) return ptr[rip + source.literals + index * size];
    if (kind == Place::Kind::Temporary) return ptr[rsp + index * temporaryBytes() + bytes];
    const Xbyak::RegExp start = streams[index] + (offset * size + bytes);
    return ptr[source.stride == 0 ? start : start + column * (source.stride * size)];
}

void StepAssembler::addStep(const JitStep& step, const Source& source, Unroll unroll) {
    if (step.op == JitOp::Call) return addCall(step.function, unroll.count());
    if (isWide() && source.stride == 2 && byteSize(source.dtype) == 4) vmovups(permutation_, ptr[rip + evenLanes_]);
    addConstantsFor(step.op);
    for (int v = 0; v < unroll.count(); ++v) {
        const Ymm s = vectorAt(v);
        const int bytes = offsetOf(source, unroll, v);
        if (step.op == JitOp::Prefetch) {
            const auto span = static_cast<int>(lanes * source.stride * byteSize(source.dtype));
            for (int within = -unroll.columnOf(v) * span & (vectorBytes - 1); within < span; within += vectorBytes)
                prefetcht0(addressOf(source, bytes + within));
        } else if (step.op == JitOp::Save) {
            vmovaps(addressOf(source, bytes), s);
        } else if (step.op >= JitOp::Square) {
            addUnary(step.op, s);
        } else if (step.op == JitOp::Take) {
            addLoad(s, source, bytes);
        } else {
            if (v == 0 || bytes != offsetOf(source, unroll, v - 1)) {
                addLoad(operand_, source, bytes);
                addPreparation(step.op, operand_);
            }
            step.onIntegers ? addOnIntegers(step.op, s, operand_) : addOnFloats(step.op, s, operand_);
        }
    }
}

void StepAssembler::addLoad(const Ymm& to, const Source& source, int bytes) {
    const auto size = static_cast<int>(byteSize(source.dtype));
    const Xbyak::Address address = addressOf(source, bytes);
    if (size == 4) {
        source.stride == 0 ? vbroadcastss(to, address) : vmovups(to, address);
        if (source.stride < 2) return;
        if (isWide()) return vpermt2ps(to, permutation_, addressOf(source, bytes + lanes * size));
        vshufps(to, to, addressOf(source, bytes + lanes * size), 0b10'00'10'00);
        vpermpd(to, to, 0b11'01'10'00);
    } else if (source.stride == 0) {
        const Xmm narrow = size == 1 ? Xmm(to.getIdx()) : lowerHalfOf(to);
        size == 1 ? vpbroadcastb(narrow, address) : vpbroadcastw(narrow, address);
        addWidening(to, narrow, source.dtype);
    } else if (source.stride == 1) {
        addWidening(to, address, source.dtype);
    } else {
        // Pairs of bytes, of which the second is shifted out.
        vpmovzxwd(to, address);
        vpslld(to, to, 24);
        source.dtype == DType::Int8 ? vpsrad(to, to, 24) : vpsrld(to, to, 24);
    }
}

void StepAssembler::addWidening(const Ymm& to, const Xbyak::Operand& from, DType dtype) {
    if (dtype == DType::Float16) {
        vcvtph2ps(to, from);
    } else {
        dtype == DType::Int8 ? vpmovsxbd(to, from) : vpmovzxbd(to, from);
    }
}

void StepAssembler::addUnary(JitOp op, const Ymm& s) {
    constexpr int nearest = 8;
    constexpr int down = 9;
    constexpr int up = 10;
    const auto round = [&](int mode) { isWide() ? vrndscaleps(s, s, mode) : vroundps(s, s, mode); };
    switch (op) {
        case JitOp::Square: vmulps(s, s, s); break;
        case JitOp::Sqrt: vsqrtps(s, s); break;
        case JitOp::Floor: round(down); break;
        case JitOp::Ceil: round(up); break;
        case JitOp::RoundEven: round(nearest); break;
        case JitOp::ToFloat: vcvtdq2ps(s, s); break;
        case JitOp::Truncate: vcvttps2dq(s, s); break;
        default: vcvtps2ph(lowerHalfOf(s), s, 0); vcvtph2ps(s, lowerHalfOf(s));
    }
}

void StepAssembler::addConstantsFor(JitOp op) {
    const auto& [first, second] = constants_;
    if (op == JitOp::ScaleNegatives || op == JitOp::ShiftRound) vxorps(first, first, first);
    if (op == JitOp::ShiftRound) vbroadcastss(second, ptr[rip + highestShift_]);
    if (op != JitOp::MulHigh) return;
    vpbroadcastq(first, ptr[rip + half_]);
    if (!isWide()) return;
    mov(eax, 0xaaaa);
    kmovw(k1, eax);
}

void StepAssembler::addPreparation(JitOp op, const Ymm& x) {
    if (op == JitOp::MulHigh) vpsrlq(prepared_, x, 32);
    if (op != JitOp::ShiftRound) return;
    // Half of what the shift divides by.
    vpmaxsd(x, x, constants_[0]);
    vpminsd(x, x, constants_[1]);
    vbroadcastss(prepared_, ptr[rip + one_]);
    vpsllvd(prepared_, prepared_, x);
    vpsrld(prepared_, prepared_, 1);
}

void StepAssembler::addOnFloats(JitOp op, const Ymm& s, const Ymm& x) {
    using enum JitOp;
    const auto& [mask, product, unused] = spares_;
    // Where either is NaN, the processor's minimum and maximum give their second operand.
    if (op == Min || op == Max) isWide() ? vcmpunordps(k1, x, x) : vcmpunordps(mask, x, x);
    switch (op) {
        case Add: vaddps(s, s, x); break;
        case Sub: vsubps(s, s, x); break;
        case SubFrom: vsubps(s, x, s); break;
        case Mul: vmulps(s, s, x); break;
        case Div: vdivps(s, s, x); break;
        case DivInto: vdivps(s, x, s); break;
        case Min:
        case AtMost: vminps(s, x, s); break;
        case Max:
        case AtLeast: vmaxps(s, x, s); break;
        case ScaleNegatives:
            if (isWide()) {
                vcmpltps(k1, s, constants_[0]);
                vmulps(s | k1, s, x);
            } else {
                vcmpltps(mask, s, constants_[0]);
                vmulps(product, s, x);
                vblendvps(s, s, product, mask);
            }
            break;
        case And: vandps(s, s, x); break;
        case Unless: vandnps(s, x, s); break;
        case Or: vorps(s, s, x); break;
        case Xor: vxorps(s, s, x); break;
        default: addComparison(op, false, s, x);
    }
    if (op == Min || op == Max) isWide() ? vmovaps(s | k1, x) : vorps(s, s, mask);
}

void StepAssembler::addComparison(JitOp op, bool onIntegers, const Ymm& s, const Ymm& x) {
    const auto compare = [&](const auto& into) {
        if (onIntegers) return op == JitOp::Equal ? vpcmpeqd(into, s, x) : vpcmpgtd(into, x, s);
        if (op == JitOp::Equal) return vcmpeqps(into, s, x);
        return op == JitOp::Less ? vcmpltps(into, s, x) : vcmpleps(into, s, x);
    };
    if (!isWide()) return compare(s);
    compare(k1);
    vpmovm2d(s, k1);
}

void StepAssembler::addOnIntegers(JitOp op, const Ymm& s, const Ymm& x) {
    switch (op) {
        case JitOp::Add: vpaddd(s, s, x); break;
        case JitOp::Sub: vpsubd(s, s, x); break;
        case JitOp::SubFrom: vpsubd(s, x, s); break;
        case JitOp::Mul: vpmulld(s, s, x); break;
        case JitOp::Div: addQuotient(s, s, x); break;
        case JitOp::DivInto: addQuotient(s, x, s); break;
        case JitOp::Min: vpminsd(s, s, x); break;
        case JitOp::Max: vpmaxsd(s, s, x); break;
        case JitOp::ShiftLeft: vpsllvd(s, s, x); break;
        case JitOp::ShiftRight: vpsravd(s, s, x); break;
        case JitOp::MulHigh: addHighProduct(s, x); break;
        case JitOp::ShiftRound: addRoundingShift(s, x); break;
        default: addComparison(op, true, s, x);
    }
}

// The even and the odd lanes are multiplied apart, in 64 bits.
void StepAssembler::addHighProduct(const Ymm& s, const Ymm& x) {
    const Ymm& odd = spares_[0];
    vpsrlq(odd, s, 32);
    vpmuldq(s, s, x);
    vpmuldq(odd, odd, prepared_);
    vpaddq(s, s, constants_[0]);
    vpaddq(odd, odd, constants_[0]);
    vpsrlq(s, s, 31);
    vpaddq(odd, odd, odd);
    isWide() ? vmovdqa32(s | k1, odd) : vpblendd(s, s, odd, 0b1010'1010);
}

// The magnitude is rounded as an unsigned number, which cannot overflow.
void StepAssembler::addRoundingShift(const Ymm& s, const Ymm& x) {
    const Ymm& size = spares_[0];
    vpabsd(size, s);
    vpaddd(size, size, prepared_);
    if (isWide()) {
        vpmovd2m(k1, s);
        vpsrlvd(s, size, x);
        vpsubd(s | k1, constants_[0], s);
    } else {
        vpsrlvd(size, size, x);
        vpsignd(s, size, s);
    }
}

// In double precision, which is exact. The one quotient that is out of range converts to the lowest value, as it
// should.
void StepAssembler::addQuotient(const Ymm& s, const Ymm& dividend, const Ymm& divisor) {
    const auto& [lower, upper, spare] = spares_;
    const auto widenUpperHalf = [&](const Ymm& to, const Ymm& from) {
        isWide() ? vextracti64x4(lowerHalfOf(to), Xbyak::Zmm(from.getIdx()), 1)
                 : vextracti128(lowerHalfOf(to), from, 1);
        vcvtdq2pd(to, lowerHalfOf(to));
    };
    vcvtdq2pd(lower, lowerHalfOf(dividend));
    vcvtdq2pd(spare, lowerHalfOf(divisor));
    vdivpd(lower, lower, spare);
    widenUpperHalf(upper, dividend);
    widenUpperHalf(spare, divisor);
    vdivpd(upper, upper, spare);
    vcvttpd2dq(lowerHalfOf(lower), lower);
    vcvttpd2dq(lowerHalfOf(upper), upper);
    if (isWide()) {
        const Xbyak::Zmm both(lower.getIdx());
        vinserti64x4(both, both, lowerHalfOf(upper), 1);
        vptestmd(k1, divisor, divisor);
        vmovdqa32(s | k1 | T_z, both);
    } else {
        vinserti128(lower, lower, lowerHalfOf(upper), 1);
        vpxor(spare, spare, spare);
        vpcmpeqd(spare, spare, divisor);
        vpandn(s, spare, lower);
    }
}

void StepAssembler::addCall(MapFunction function, int count) {
    // An even number, which keeps the stack aligned.
    const std::array callerSaved{rdi, rsi, rcx, rdx, r8, r9, r10, r11};
    for (int v = 0; v < count; ++v) vmovaps(ptr[rsp + v * lanes * 4], vectorAt(v));
    mov(rax, rsp);
    for (const Xbyak::Reg64& lost : callerSaved) push(lost);
    mov(rdi, reinterpret_cast<uintptr_t>(function));
    mov(rsi, rax);
    mov(edx, count * lanes);
    mov(rax, reinterpret_cast<uintptr_t>(callInPlace));
    vzeroupper();
    call(rax);
    for (auto lost = callerSaved.rbegin(); lost != callerSaved.rend(); ++lost) pop(*lost);
    for (int v = 0; v < count; ++v) vmovaps(vectorAt(v), ptr[rsp + v * lanes * 4]);
}

}  // namespace sw::cpu
#endif
