#include "compute/cpu/jit/jit_values.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sw::cpu {

using Kind = plan::Instruction::Kind;

namespace {

using enum JitOp;

/// In elements: how far apart the loads of one stream may be, for that must fit an instruction.
constexpr int64_t widestStream = 1 << 27;
constexpr DTypeSet jitTypes{DType::Float32, DType::Float16, DType::Int8, DType::UInt8, DType::Int32, DType::Bool};
constexpr uint32_t allOnes = ~0U;
constexpr uint32_t signBit = 1U << 31;

std::optional<JitOp> jitOpOf(ScalarOp op) {
    switch (op) {
        case ScalarOp::Add: return Add;
        case ScalarOp::Sub: return Sub;
        case ScalarOp::Mul: return Mul;
        case ScalarOp::Div: return Div;
        case ScalarOp::Min: return Min;
        case ScalarOp::Max: return Max;
        case ScalarOp::Equal: return Equal;
        case ScalarOp::Less: return Less;
        case ScalarOp::LessEqual: return LessEqual;
        case ScalarOp::And: return And;
        case ScalarOp::Or: return Or;
        case ScalarOp::Xor: return Xor;
        case ScalarOp::ShiftLeft: return ShiftLeft;
        case ScalarOp::ShiftRight: return ShiftRight;
        case ScalarOp::MulHigh: return MulHigh;
        case ScalarOp::ShiftRound: return ShiftRound;
        case ScalarOp::Floor: return Floor;
        case ScalarOp::Ceil: return Ceil;
        case ScalarOp::RoundEven: return RoundEven;
        case ScalarOp::Sqrt: return Sqrt;
        default: return std::nullopt;
    }
}

/// Bounds on a value, unless it is NaN. They spare a quantized result most of its saturations.
struct Range {
    double low = -INFINITY;
    double high = INFINITY;

    static Range of(DType dtype) {
        if (isFloat(dtype)) return {};
        return {static_cast<double>(lowestInteger(dtype)), static_cast<double>(highestInteger(dtype))};
    }
    bool fits(DType dtype) const { return low >= of(dtype).low && high <= of(dtype).high; }
};

Range rangeOf(const plan::Instruction& instruction, const std::vector<Range>& earlier) {
    const DType dtype = instruction.dtype;
    if (instruction.kind == Kind::Literal && !std::isnan(instruction.literal.real())) {
        const double value = instruction.literal.castTo(dtype).real();
        return {value, value};
    }
    if (instruction.kind != Kind::Apply || dtype == DType::Bool)
        return dtype == DType::Bool ? Range{0, 1} : Range::of(dtype);
    const Range a = earlier[instruction.arguments[0]];
    const Range b = instruction.arguments[1] == plan::noArgument ? a : earlier[instruction.arguments[1]];
    if (instruction.op == ScalarOp::Min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
    if (instruction.op == ScalarOp::Max) return {std::max(a.low, b.low), std::max(a.high, b.high)};
    Range result;
    // NaN becomes 0.
    if (instruction.op == ScalarOp::Cast) result = {std::min(a.low, 0.0), std::max(a.high, 0.0)};
    if (instruction.op == ScalarOp::Add) result = {a.low + b.low, a.high + b.high};
    return !isFloat(dtype) && result.fits(dtype) ? result : Range::of(dtype);
}

class Translator {
public:
    Translator(const plan::ScalarProgram& program, const VectorKernels& kernels, JitCode& code)
        : program_(program), kernels_(kernels), code_(code) {}

    std::vector<JitValue> run() {
        for (const plan::Instruction& instruction : program_) {
            ranges_.push_back(rangeOf(instruction, ranges_));
            valueOf_.push_back(jitTypes.contains(instruction.dtype) ? translate(instruction) : noValue);
            if (valueOf_.back() == noValue) return {};
        }
        const int result =
            program_.back().dtype == DType::Bool ? onFloats(And, valueOf_.back(), bits(1)) : valueOf_.back();
        values_.resize(result + 1);
        return values_;
    }

private:
    int add(JitValue term) {
        values_.push_back(term);
        return static_cast<int>(values_.size()) - 1;
    }

    int bits(uint32_t pattern) {
        code_.literals.push_back(pattern);
        return add({Place{Place::Kind::Literal, static_cast<int>(code_.literals.size()) - 1}});
    }

    int real(float value) { return bits(std::bit_cast<uint32_t>(value)); }

    bool isBound(int term) const {
        const std::optional<Place>& place = values_[term].place;
        return place && place->kind == Place::Kind::Literal &&
               !std::isnan(std::bit_cast<float>(code_.literals[place->index]));
    }

    int onFloats(JitOp op, int first, int second = noValue) {
        if (op == Mul && first == second) return onFloats(Square, first);
        if ((op == Min || op == Max) && isBound(second)) op = op == Min ? AtMost : AtLeast;
        return add({.step = {op}, .first = first, .second = second});
    }

    int onIntegers(JitOp op, int first, int second) {
        if (op == LessEqual) return negation(onIntegers(Less, second, first));
        return add({.step = {.op = op, .onIntegers = true}, .first = first, .second = second});
    }

    int negation(int truth) { return onFloats(Xor, truth, bits(allOnes)); }

    int translate(const plan::Instruction& instruction) {
        const Number& literal = instruction.literal;
        switch (instruction.kind) {
            case Kind::Load: return load(instruction.load, instruction.dtype);
            case Kind::Apply: return apply(instruction);
            case Kind::Reduced: return noValue;
            case Kind::Literal: break;
        }
        if (instruction.dtype == DType::Bool) return bits(literal.integer() != 0 ? allOnes : 0);
        return isFloat(instruction.dtype) ? real(literal.as<float>()) : bits(literal.as<uint32_t>());
    }

    int load(const plan::Load& load, DType dtype) {
        const int64_t stride = load.address.strides.back();
        if (load.buffer == plan::noBuffer || load.indexStride != 0 || stride < 0 ||
            stride > (dtype == DType::Float16 ? 1 : 2))
            return noValue;
        const auto stream = std::ranges::find_if(code_.streams, [&](const Stream& each) {
            return each.buffer == load.buffer && each.address.strides == load.address.strides &&
                   std::abs(each.address.offset - load.address.offset) < widestStream;
        });
        const auto index = static_cast<size_t>(stream - code_.streams.begin());
        if (index == mostStreams) return noValue;
        if (stream == code_.streams.end()) code_.streams.push_back({load.buffer, dtype, load.address});
        const int loaded = add({Place{Place::Kind::Stream, static_cast<int>(index),
                                      load.address.offset - code_.streams[index].address.offset}});
        return dtype == DType::Bool ? cast(loaded, DType::Int32, dtype) : loaded;
    }

    int truncated(int value, DType to, Range range) {
        const int number = onFloats(And, value, onFloats(Equal, value, value));
        if (range.fits(to)) return onFloats(Truncate, number);
        if (to == DType::Int32) {
            // Any float out of range converts to the lowest integer, which is the highest with its bits turned over.
            const int overflows = onFloats(LessEqual, real(0x1p31f), number);
            return onFloats(Xor, onFloats(Truncate, number), overflows);
        }
        const int raised = onFloats(Max, number, real(static_cast<float>(lowestInteger(to))));
        return onFloats(Truncate, onFloats(Min, raised, real(static_cast<float>(highestInteger(to)))));
    }

    int cast(int value, DType from, DType to, Range range = {}) {
        if (from == DType::Bool) return to == from ? value : onFloats(And, value, isFloat(to) ? real(1) : bits(1));
        if (to == DType::Bool)
            return negation(isFloat(from) ? onFloats(Equal, value, real(0)) : onIntegers(Equal, value, bits(0)));
        if (isFloat(to)) {
            const int wide = isFloat(from) ? value : onFloats(ToFloat, value);
            return to == DType::Float16 ? onFloats(RoundToHalf, wide) : wide;
        }
        if (isFloat(from)) return truncated(value, to, range);
        if (to == DType::Int32 || range.fits(to)) return value;
        const int lowByte = onFloats(And, value, bits(0xff));
        return to == DType::UInt8 ? lowByte : onIntegers(Sub, onFloats(Xor, lowByte, bits(0x80)), bits(0x80));
    }

    bool isLiteral(int position, double value) const {
        return program_[position].kind == Kind::Literal && program_[position].literal.real() == value;
    }

    bool applies(int position, ScalarOp op, int first) const {
        const plan::Instruction& each = program_[position];
        return each.kind == Kind::Apply && each.op == op && each.arguments[0] == first;
    }

    int select(int condition, int ifTrue, int ifFalse) {
        if (isFloat(program_[ifFalse].dtype) && applies(condition, ScalarOp::Less, ifFalse) &&
            isLiteral(program_[condition].arguments[1], 0) && applies(ifTrue, ScalarOp::Mul, ifFalse))
            return onFloats(ScaleNegatives, valueOf_[ifFalse], valueOf_[program_[ifTrue].arguments[1]]);
        const int chosen = onFloats(And, valueOf_[ifTrue], valueOf_[condition]);
        return onFloats(Or, onFloats(Unless, valueOf_[ifFalse], valueOf_[condition]), chosen);
    }

    int magnitude(int value) { return onFloats(And, value, bits(~signBit)); }

    int roundedAway(int value) {
        const int sign = onFloats(And, value, bits(signBit));
        // With exactly a half, the float just below 0.5 would round up too.
        return onFloats(Or, onFloats(Floor, onFloats(Add, magnitude(value), real(0x1.fffffep-2f))), sign);
    }

    int apply(const plan::Instruction& instruction) {
        const auto [first, second, third] = instruction.arguments;
        const DType from = program_[first].dtype;
        const int a = valueOf_[first];
        const int b = second == plan::noArgument ? noValue : valueOf_[second];
        if (instruction.op == ScalarOp::Max && ranges_[first].low > ranges_[second].high &&
            program_[second].kind == Kind::Literal)
            return a;
        if (instruction.op == ScalarOp::Min && ranges_[first].high < ranges_[second].low &&
            program_[second].kind == Kind::Literal)
            return a;
        if (const auto op = jitOpOf(instruction.op)) {
            // One instruction serves the bits of any type.
            const bool isBitwise = op == And || op == Or || op == Xor;
            return from == DType::Int32 && !isBitwise ? onIntegers(*op, a, b) : onFloats(*op, a, b);
        }
        switch (instruction.op) {
            case ScalarOp::Cast: return cast(a, from, instruction.dtype, ranges_[first]);
            case ScalarOp::Reinterpret: return byteSize(from) == 4 ? a : noValue;
            case ScalarOp::Select: return select(first, second, third);
            case ScalarOp::Abs: return magnitude(a);
            case ScalarOp::RoundAway: return roundedAway(a);
            case ScalarOp::Pow: return isFloat(from) && isLiteral(second, 2) ? onFloats(Square, a) : noValue;
            default: break;
        }
        const MapFunction function = b == noValue ? kernels_.mapFor(instruction.op, from, from) : nullptr;
        return function ? add({.step = {.op = Call, .function = function}, .first = a}) : noValue;
    }

    const plan::ScalarProgram& program_;
    const VectorKernels& kernels_;
    JitCode& code_;
    std::vector<JitValue> values_;
    /// By instruction.
    std::vector<int> valueOf_;
    std::vector<Range> ranges_;
};

}  // namespace

std::vector<JitValue> jitValuesOf(const plan::ScalarProgram& program, const VectorKernels& kernels, JitCode& code) {
    return Translator(program, kernels, code).run();
}

}  // namespace sw::cpu
