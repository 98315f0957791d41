#include "compute/cpu/jit/routines.h"

#include <numeric>

#ifdef __x86_64__
#include "compute/cpu/jit/step_assembler.h"
#endif

namespace sw::cpu {

// NOLINTNEXTLINE(*-member-init): only the entries of the code's streams are read.
JitJob::JitJob(const JitCode& code, std::span<const int64_t> index, const Frame& frame) {
    for (size_t k = 0; const auto& [buffer, dtype, address] : code.streams) {
        const int64_t first = std::inner_product(index.begin(), index.end(), address.strides.begin(), address.offset);
        starts[k] = reinterpret_cast<uintptr_t>(frame.buffers[buffer]) + first * byteSize(dtype);
        rowStrides[k++] = address.strides.end()[-2] * byteSize(dtype);
    }
}

void Routines::run(size_t routine, JitJob& job) const {
    const auto [function, size] = entries_[routine];
    job.bypassesCaches = job.bypassesCaches && job.columns * size % vectorBytes == 0 &&
                         (job.rows == 1 || job.pitch % vectorBytes == 0) &&
                         reinterpret_cast<uintptr_t>(job.out) % vectorBytes == 0;
    function(&job);
}

#ifdef __x86_64__
namespace {

using Xbyak::Label;
using Xbyak::Reg64;
using Xbyak::RegExp;
using Xbyak::Xmm;
using Xbyak::Ymm;

/// In vectors. The last is for what the others leave of a row.
constexpr std::array unrollWidths{widestUnroll, widestUnroll / 2, 1};

/// The loops around the steps. Above the temporaries, the stack holds the caller's stack pointer.
class Assembler : public StepAssembler {
public:
    void addRoutine(const JitCode& code, int64_t mostColumns) {
        Label literals;
        for (const Reg64& kept : calleeSaved_) push(kept);
        const int frameBytes = code.temporaries * temporaryBytes;
        mov(rax, rsp);
        sub(rsp, frameBytes + vectorBytes);
        and_(rsp, -vectorBytes);
        mov(ptr[rsp + frameBytes], rax);

        for (size_t k = 0; k < code.streams.size(); ++k) mov(streams[k], ptr[job_ + offsetof(JitJob, starts) + 8 * k]);
        mov(out_, ptr[job_ + offsetof(JitJob, out)]);
        mov(rowsLeft_, ptr[job_ + offsetof(JitJob, rows)]);
        Label nextRow;
        L(nextRow);
        addRow(code, literals, mostColumns);
        for (size_t k = 0; k < code.streams.size(); ++k)
            add(streams[k], ptr[job_ + offsetof(JitJob, rowStrides) + 8 * k]);
        add(out_, ptr[job_ + offsetof(JitJob, pitch)]);
        dec(rowsLeft_);
        jnz(nextRow);

        mov(rsp, ptr[rsp + frameBytes]);
        for (auto kept = calleeSaved_.rbegin(); kept != calleeSaved_.rend(); ++kept) pop(*kept);
        vzeroupper();
        ret();
        L(literals);
        for (const uint32_t literal : code.literals) dd(literal);
    }

private:
    Xbyak::Address columns() const { return ptr[job_ + offsetof(JitJob, columns)]; }

    void addRow(const JitCode& code, const Label& literals, int64_t mostColumns) {
        const auto size = static_cast<int>(byteSize(code.result));
        Label done;
        xor_(column, column);
        for (const int width : unrollWidths) {
            if (width > 1 && width * ymmLanes > mostColumns) continue;
            Label next;
            Label tooFew;
            const auto compareEnd = [&] {
                lea(rax, ptr[column + (width > 1 ? width * ymmLanes : 1)]);
                cmp(rax, columns());
            };
            compareEnd();
            jg(tooFew);
            L(next);
            addSteps(code, literals, width);
            for (int v = 0; v < width; ++v) addNarrowing(v, code.result);
            if (width == 1) addPartialStore(size, done);
            addStore(width, size);
            add(column, width * ymmLanes);
            compareEnd();
            jle(next);
            L(tooFew);
        }
        L(done);
    }

    /// Leaves a vector's elements in its first bytes, as they are stored. Each is in the range of its type.
    void addNarrowing(int vector, DType dtype) {
        const Xmm lower(vector);
        if (dtype == DType::Float16) vcvtps2ph(lower, Ymm(vector), 0);
        if (byteSize(dtype) != 1) return;
        vextracti128(xmm8, Ymm(vector), 1);
        vpackssdw(lower, lower, xmm8);
        dtype == DType::Int8 ? vpacksswb(lower, lower, lower) : vpackuswb(lower, lower, lower);
    }

    void addStoreOfBytes(const RegExp& to, int vector, int bytes) {
        switch (bytes) {
            case 1: vpextrb(ptr[to], Xmm(vector), 0); break;
            case 2: vpextrw(ptr[to], Xmm(vector), 0); break;
            case 4: vmovd(ptr[to], Xmm(vector)); break;
            case 8: vmovq(ptr[to], Xmm(vector)); break;
            case 16: vmovups(ptr[to], Xmm(vector)); break;
            default: vmovups(ptr[to], Ymm(vector));
        }
    }

    void addStore(int width, int size) {
        Label cached;
        Label stored;
        const RegExp start = out_ + column * size;
        if (size * ymmLanes == ymmBytes) {
            cmp(byte[job_ + offsetof(JitJob, bypassesCaches)], 0);
            je(cached);
            for (int v = 0; v < width; ++v) vmovntps(ptr[start + v * ymmBytes], Ymm(v));
            jmp(stored);
        }
        L(cached);
        for (int v = 0; v < width; ++v) addStoreOfBytes(start + v * ymmLanes * size, v, ymmLanes * size);
        L(stored);
    }

    /// Where less than a vector is left: four, two and one of its lanes, as the row's length has those bits.
    void addPartialStore(int size, const Label& done) {
        Label whole;
        lea(rax, ptr[column + ymmLanes]);
        cmp(rax, columns());
        jle(whole);
        lea(rax, ptr[out_ + column * size]);
        for (const int lanes : {4, 2, 1}) {
            Label skip;
            test(byte[job_ + offsetof(JitJob, columns)], lanes);
            jz(skip);
            addStoreOfBytes(rax, 0, lanes * size);
            lanes* size == ymmBytes / 2 ? vextractf128(xmm0, ymm0, 1) : vpsrldq(xmm0, xmm0, lanes * size);
            add(rax, lanes * size);
            L(skip);
        }
        jmp(done);
        L(whole);
    }

    const Reg64 job_ = rdi;
    const Reg64 out_ = rsi;
    const Reg64 rowsLeft_ = rdx;
    const std::array<Reg64, 6> calleeSaved_{rbx, rbp, r12, r13, r14, r15};
};

class AssembledRoutines final : public Routines {
public:
    explicit AssembledRoutines(const std::vector<Source>& sources) {
        std::vector<size_t> starts;
        for (const auto& [code, mostColumns] : sources) {
            // Clang's sanitizer reads the eight bytes before a function.
            assembler_.dq(0);
            starts.push_back(assembler_.getSize());
            assembler_.addRoutine(*code, mostColumns);
        }
        // Never writable and executable at once.
        assembler_.readyRE();
        for (size_t k = 0; k < sources.size(); ++k) {
            entries_.push_back({reinterpret_cast<void (*)(const JitJob*)>(assembler_.getCode<uint8_t*>() + starts[k]),
                                byteSize(sources[k].code->result)});
        }
    }

private:
    Assembler assembler_;
};

}  // namespace

std::unique_ptr<Routines> Routines::of(const std::vector<Source>& sources, const VectorKernels& kernels) {
    if (!kernels.includesAvx2) return nullptr;
    try {
        return std::make_unique<AssembledRoutines>(sources);
    } catch (const Xbyak::Error& error) {
        if (error != Xbyak::ERR_CANT_PROTECT && error != Xbyak::ERR_CANT_ALLOC) throw;
        return nullptr;
    }
}
#else
std::unique_ptr<Routines> Routines::of(const std::vector<Source>&, const VectorKernels&) {
    return nullptr;
}
#endif

}  // namespace sw::cpu
