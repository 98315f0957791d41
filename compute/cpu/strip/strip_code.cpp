#include "compute/cpu/strip/strip_code.h"

#include <algorithm>
#include <climits>

#include "compute/cpu/strip/terms.h"

namespace sw::cpu {
namespace {

/// The operation with its operands exchanged, if there is one.
std::optional<StripOp> mirrorOf(const StripStep& step) {
    using enum StripOp;
    const StripOp op = step.op;
    if (step.onIntegers && (op == Min || op == Max)) return op;
    if (op == Sub || op == Div) return op == Sub ? SubFrom : DivInto;
    const bool commutes = op == Add || op == Mul || op == Equal || op == And || op == Or || op == Xor;
    return commutes ? std::optional(op) : std::nullopt;
}

/// Keeps the latest value in the strip, and saves it only if a later term wants it too.
class Emitter {
public:
    Emitter(std::vector<Term> terms, StripCode& code)
        : terms_(std::move(terms)), code_(code), lastUse_(terms_.size(), noTerm), busyUntil_(1, INT_MAX) {
        lastUse_.back() = static_cast<int>(terms_.size());
        for (int id = lastUse_.back() - 1; id >= 0; --id) {
            for (const int used : {terms_[id].first, terms_[id].second})
                if (lastUse_[id] != noTerm && used != noTerm) lastUse_[used] = std::max(lastUse_[used], id);
        }
    }

    void run() {
        for (int id = 0; id < std::ssize(terms_); ++id)
            if (!terms_[id].place && lastUse_[id] != noTerm) compute(id);
        hold(static_cast<int>(terms_.size()) - 1);
        code_.temporaries = static_cast<int>(busyUntil_.size());
    }

private:
    void compute(int id) {
        Term term = terms_[id];
        if (const auto mirror = mirrorOf(term.step); mirror && term.second == held_ && held_ != noTerm) {
            term.step.op = *mirror;
            std::swap(term.first, term.second);
        }
        if (held_ != noTerm && (lastUse_[held_] > id || term.second == held_)) saveHeld(id);
        hold(term.first);
        if (term.second != noTerm) term.step.place = *terms_[term.second].place;
        code_.steps.push_back(term.step);
        held_ = id;
    }

    void saveHeld(int now) {
        auto free = std::ranges::find_if(busyUntil_, [&](int until) { return until < now; });
        if (free == busyUntil_.end()) free = busyUntil_.insert(free, 0);
        *free = lastUse_[held_];
        terms_[held_].place = {Place::Kind::Temporary, static_cast<int>(free - busyUntil_.begin())};
        code_.steps.push_back({StripOp::Save, *terms_[held_].place});
    }

    void hold(int id) {
        if (held_ != id) code_.steps.push_back({StripOp::Take, *terms_[id].place});
    }

    std::vector<Term> terms_;
    StripCode& code_;
    std::vector<int> lastUse_;
    /// By temporary. The first is for calls.
    std::vector<int> busyUntil_;
    int held_ = noTerm;
};

}  // namespace

std::optional<StripCode> compileStrips(const plan::ScalarProgram& program, const VectorKernels& kernels) {
    StripCode code{.result = program.back().dtype};
    std::vector<Term> terms = termsOf(program, kernels, code);
    if (terms.empty()) return std::nullopt;
    Emitter(std::move(terms), code).run();
    return code;
}

}  // namespace sw::cpu
