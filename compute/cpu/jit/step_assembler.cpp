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

Xmm lowerHalfOf(const Ymm& vector) {
    return Xmm(vector.getIdx());
}

}  // namespace

void StepAssembler::addSteps(const JitCode& code, const Xbyak::Label& literals, int width) {
    for (const JitStep& step : code.steps) {
        Source source{step.place, literals, DType::Float32, step.place.kind == Place::Kind::Temporary ? 1 : 0};
        if (step.place.kind == Place::Kind::Stream) {
            source.dtype = code.streams[step.place.index].dtype;
            source.stride = static_cast<int>(code.streams[step.place.index].address.strides.back());
        }
        addStep(step, source, width);
    }
}

Xbyak::Address StepAssembler::addressOf(const Source& source, int bytes) const {
    const auto [kind, index, offset] = source.place;
    const auto size = static_cast<int>(byteSize(source.dtype));
    if (kind == Place::Kind::Literal) return ptr[rip + source.literals + index * size];
    if (kind == Place::Kind::Temporary) return ptr[rsp + index * temporaryBytes + bytes];
    const Xbyak::RegExp start = streams[index] + (offset * size + bytes);
    return ptr[source.stride == 0 ? start : start + column * (source.stride * size)];
}

void StepAssembler::addStep(const JitStep& step, const Source& source, int width) {
    if (step.op == JitOp::Call) {
        addCall(step.function, width);
    } else if (step.op == JitOp::Prefetch) {
        const int64_t span = width * ymmLanes * source.stride * byteSize(source.dtype);
        for (int bytes = 0; bytes < span; bytes += vectorBytes) prefetcht0(addressOf(source, bytes));
    } else if (step.op == JitOp::Save) {
        for (int v = 0; v < width; ++v) vmovaps(addressOf(source, v * ymmBytes), Ymm(v));
    } else if (step.op >= JitOp::Square) {
        for (int v = 0; v < width; ++v) addUnary(step.op, Ymm(v));
    } else if (step.op == JitOp::Take) {
        for (int v = 0; v < width; ++v) addLoad(Ymm(v), source, v);
    } else {
        for (int v = 0; v < width; ++v) {
            if (v == 0 || source.stride > 0) addLoad(operand_, source, v);
            step.onIntegers ? addOnIntegers(step.op, Ymm(v), operand_) : addOnFloats(step.op, Ymm(v), operand_);
        }
    }
}

void StepAssembler::addLoad(const Ymm& to, const Source& source, int vector) {
    const auto size = static_cast<int>(byteSize(source.dtype));
    const int bytes = vector * ymmLanes * source.stride * size;
    const Xbyak::Address address = addressOf(source, bytes);
    if (size == 4) {
        source.stride == 0 ? vbroadcastss(to, address) : vmovups(to, address);
        if (source.stride < 2) return;
        vshufps(to, to, addressOf(source, bytes + ymmBytes), 0b10'00'10'00);
        vpermpd(to, to, 0b11'01'10'00);
    } else if (source.stride == 0) {
        size == 1 ? vpbroadcastb(lowerHalfOf(to), address) : vpbroadcastw(lowerHalfOf(to), address);
        addWidening(to, lowerHalfOf(to), source.dtype);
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
    switch (op) {
        case JitOp::Square: vmulps(s, s, s); break;
        case JitOp::Sqrt: vsqrtps(s, s); break;
        case JitOp::Floor: vroundps(s, s, down); break;
        case JitOp::Ceil: vroundps(s, s, up); break;
        case JitOp::RoundEven: vroundps(s, s, nearest); break;
        case JitOp::ToFloat: vcvtdq2ps(s, s); break;
        case JitOp::Truncate: vcvttps2dq(s, s); break;
        default: vcvtps2ph(lowerHalfOf(s), s, 0); vcvtph2ps(s, lowerHalfOf(s));
    }
}

void StepAssembler::addOnFloats(JitOp op, const Ymm& s, const Ymm& x) {
    using enum JitOp;
    const auto& [mask, product, unused] = spares_;
    // Where either is NaN, the processor's minimum and maximum give their second operand.
    if (op == Min || op == Max) vcmpunordps(mask, x, x);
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
            vxorps(mask, mask, mask);
            vcmpltps(mask, s, mask);
            vmulps(product, s, x);
            vblendvps(s, s, product, mask);
            break;
        case Equal: vcmpeqps(s, s, x); break;
        case Less: vcmpltps(s, s, x); break;
        case LessEqual: vcmpleps(s, s, x); break;
        case And: vandps(s, s, x); break;
        case Unless: vandnps(s, x, s); break;
        case Or: vorps(s, s, x); break;
        default: vxorps(s, s, x);
    }
    if (op == Min || op == Max) vorps(s, s, mask);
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
        case JitOp::Equal: vpcmpeqd(s, s, x); break;
        default: vpcmpgtd(s, x, s);
    }
}

// In double precision, which is exact. The one quotient that is out of range converts to the lowest value, as it
// should.
void StepAssembler::addQuotient(const Ymm& s, const Ymm& dividend, const Ymm& divisor) {
    const auto& [lower, upper, spare] = spares_;
    vcvtdq2pd(lower, lowerHalfOf(dividend));
    vcvtdq2pd(spare, lowerHalfOf(divisor));
    vdivpd(lower, lower, spare);
    vextracti128(lowerHalfOf(upper), dividend, 1);
    vextracti128(lowerHalfOf(spare), divisor, 1);
    vcvtdq2pd(upper, lowerHalfOf(upper));
    vcvtdq2pd(spare, lowerHalfOf(spare));
    vdivpd(upper, upper, spare);
    vcvttpd2dq(lowerHalfOf(lower), lower);
    vcvttpd2dq(lowerHalfOf(upper), upper);
    vinserti128(lower, lower, lowerHalfOf(upper), 1);
    vpxor(spare, spare, spare);
    vpcmpeqd(spare, spare, divisor);
    vpandn(s, spare, lower);
}

void StepAssembler::addCall(MapFunction function, int width) {
    // An even number, which keeps the stack aligned.
    const std::array callerSaved{rdi, rsi, rcx, rdx, r8, r9, r10, r11};
    for (int v = 0; v < width; ++v) vmovaps(ptr[rsp + v * ymmBytes], Ymm(v));
    mov(rax, rsp);
    for (const Xbyak::Reg64& lost : callerSaved) push(lost);
    mov(rdi, reinterpret_cast<uintptr_t>(function));
    mov(rsi, rax);
    mov(edx, width * ymmLanes);
    mov(rax, reinterpret_cast<uintptr_t>(callInPlace));
    vzeroupper();
    call(rax);
    for (auto lost = callerSaved.rbegin(); lost != callerSaved.rend(); ++lost) pop(*lost);
    for (int v = 0; v < width; ++v) vmovaps(Ymm(v), ptr[rsp + v * ymmBytes]);
}

}  // namespace sw::cpu
#endif
