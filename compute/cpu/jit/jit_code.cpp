#include "compute/cpu/jit/jit_code.h"

#include <algorithm>
#include <climits>

#include "compute/cpu/jit/jit_values.h"

namespace sw::cpu {
namespace {

/// The operation with its operands exchanged, if there is one.
std::optional<JitOp> mirrorOf(const JitStep& step) {
    using enum JitOp;
    const JitOp op = step.op;
    if (step.onIntegers && (op == Min || op == Max)) return op;
    if (op == Sub || op == Div) return op == Sub ? SubFrom : DivInto;
    const bool commutes = op == Add || op == Mul || op == Equal || op == And || op == Or || op == Xor;
    return commutes ? std::optional(op) : std::nullopt;
}

/// Keeps the latest value in the accumulator, and saves it only if a later value wants it too.
class Emitter {
public:
    Emitter(std::vector<JitValue> values, JitCode& code)
        : values_(std::move(values)), code_(code), lastUse_(values_.size(), noValue), busyUntil_(1, INT_MAX) {
        lastUse_.back() = static_cast<int>(values_.size());
        for (int id = lastUse_.back() - 1; id >= 0; --id) {
            for (const int used : {values_[id].first, values_[id].second})
                if (lastUse_[id] != noValue && used != noValue) lastUse_[used] = std::max(lastUse_[used], id);
        }
    }

    void run() {
        for (int id = 0; id < std::ssize(values_); ++id)
            if (!values_[id].place && lastUse_[id] != noValue) compute(id);
        hold(static_cast<int>(values_.size()) - 1);
        code_.temporaries = static_cast<int>(busyUntil_.size());
    }

private:
    void compute(int id) {
        JitValue term = values_[id];
        if (const auto mirror = mirrorOf(term.step); mirror && term.second == held_ && held_ != noValue) {
            term.step.op = *mirror;
            std::swap(term.first, term.second);
        }
        if (held_ != noValue && (lastUse_[held_] > id || term.second == held_)) saveHeld(id);
        hold(term.first);
        if (term.second != noValue) term.step.place = *values_[term.second].place;
        code_.steps.push_back(term.step);
        held_ = id;
    }

    void saveHeld(int now) {
        auto free = std::ranges::find_if(busyUntil_, [&](int until) { return until < now; });
        if (free == busyUntil_.end()) free = busyUntil_.insert(free, 0);
        *free = lastUse_[held_];
        values_[held_].place = {Place::Kind::Temporary, static_cast<int>(free - busyUntil_.begin())};
        code_.steps.push_back({JitOp::Save, *values_[held_].place});
    }

    void hold(int id) {
        if (held_ != id) code_.steps.push_back({JitOp::Take, *values_[id].place});
    }

    std::vector<JitValue> values_;
    JitCode& code_;
    std::vector<int> lastUse_;
    /// By temporary. The first is for calls.
    std::vector<int> busyUntil_;
    int held_ = noValue;
};

}  // namespace

std::optional<JitCode> compileJitCode(const plan::ScalarProgram& program, const VectorKernels& kernels) {
    JitCode code{.result = program.back().dtype};
    std::vector<JitValue> values = jitValuesOf(program, kernels, code);
    if (values.empty()) return std::nullopt;
    Emitter(std::move(values), code).run();
    return code;
}

}  // namespace sw::cpu
