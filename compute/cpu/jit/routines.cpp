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
    job.lastLanes = (1 << job.columns % 16) - 1;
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
    explicit Assembler(int vectorLanes) : StepAssembler(vectorLanes) {}

    void addRoutine(const Routines::Source& source) {
        const JitCode& code = *source.code;
        Label literals;
        for (const Reg64& kept : calleeSaved_) push(kept);
        const int frameBytes = code.temporaries * temporaryBytes();
        mov(rax, rsp);
        sub(rsp, frameBytes + vectorBytes);
        and_(rsp, -vectorBytes);
        mov(ptr[rsp + frameBytes], rax);

        for (size_t k = 0; k < code.streams.size(); ++k) mov(streams[k], ptr[job_ + offsetof(JitJob, starts) + 8 * k]);
        mov(out_, ptr[job_ + offsetof(JitJob, out)]);
        mov(rowsLeft_, ptr[job_ + offsetof(JitJob, rows)]);
        Label nextRow;
        Label finished;
        if (const Unroll unroll = tileFor(source); unroll.rows > 1) addTiles(source, literals, unroll, finished);
        L(nextRow);
        addRow(code, literals, source.mostColumns);
        for (size_t k = 0; k < code.streams.size(); ++k)
            add(streams[k], ptr[job_ + offsetof(JitJob, rowStrides) + 8 * k]);
        add(out_, ptr[job_ + offsetof(JitJob, pitch)]);
        dec(rowsLeft_);
        jnz(nextRow);

        L(finished);
        mov(rsp, ptr[rsp + frameBytes]);
        for (auto kept = calleeSaved_.rbegin(); kept != calleeSaved_.rend(); ++kept) pop(*kept);
        vzeroupper();
        ret();
        L(literals);
        for (const uint32_t literal : code.literals) dd(literal);
    }

private:
    Xbyak::Address columns() const { return ptr[job_ + offsetof(JitJob, columns)]; }

    /// Where a row does not fill whole accumulators, the fullest one that divides it.
    Unroll tileFor(const Routines::Source& source) const {
        constexpr int64_t farthestRow = 1 << 24;
        const auto isFar = [](const Stream& stream) {
            return std::abs(stream.address.strides.end()[-2]) > farthestRow;
        };
        const int64_t vectors = (source.mostColumns + lanes - 1) / lanes;
        if (!source.rowStride || *source.rowStride > farthestRow || std::ranges::any_of(source.code->streams, isFar) ||
            vectors > 2 * widestUnroll)
            return {};
        const auto across = static_cast<int>(std::gcd(vectors, widestUnroll));
        return {widestUnroll / across, across};
    }

    /// For jobs of the full width, until too few rows are left.
    void addTiles(const Routines::Source& source, Label& literals, Unroll unroll, const Label& finished) {
        const JitCode& code = *source.code;
        const auto pitch = static_cast<int>(*source.rowStride * byteSize(code.result));
        Label nextRows;
        Label nextColumns;
        Label rest;
        cmp(qword[job_ + offsetof(JitJob, columns)], static_cast<uint32_t>(source.mostColumns));
        jne(rest);
        L(nextRows);
        cmp(rowsLeft_, unroll.rows);
        jl(rest);
        xor_(column, column);
        L(nextColumns);
        addSteps(code, literals, unroll);
        addStores(code.result, unroll, pitch, source.mostColumns % lanes != 0);
        add(column, unroll.vectors * lanes);
        cmp(column, columns());
        jl(nextColumns);
        for (size_t k = 0; const Stream& stream : code.streams)
            add(streams[k++],
                static_cast<int>(unroll.rows * stream.address.strides.end()[-2] * byteSize(stream.dtype)));
        add(out_, unroll.rows * pitch);
        sub(rowsLeft_, unroll.rows);
        jnz(nextRows);
        jmp(finished);
        L(rest);
    }

    void addRow(const JitCode& code, Label& literals, int64_t mostColumns) {
        xor_(column, column);
        for (const int width : unrollWidths) {
            if (width > 1 && width * lanes > mostColumns) continue;
            Label next;
            Label tooFew;
            const auto compareEnd = [&] {
                lea(rax, ptr[column + (width > 1 ? width * lanes : 1)]);
                cmp(rax, columns());
            };
            compareEnd();
            jg(tooFew);
            L(next);
            addSteps(code, literals, {1, width});
            addStores(code.result, {1, width}, 0, width == 1);
            add(column, width * lanes);
            compareEnd();
            jle(next);
            L(tooFew);
        }
    }

    void addStores(DType dtype, Unroll unroll, int pitch, bool mayBePartial) {
        const auto size = static_cast<int>(byteSize(dtype));
        const auto placeOf = [&](int v) {
            return out_ + column * size + (unroll.rowOf(v) * pitch + unroll.columnOf(v) * lanes * size);
        };
        Label whole;
        Label cached;
        Label stored;
        for (int v = 0; v < unroll.count(); ++v) addNarrowing(v, dtype);
        if (mayBePartial) {
            lea(rax, ptr[column + unroll.vectors * lanes]);
            cmp(rax, columns());
            jle(whole);
            if (isWide()) kmovw(k1, ptr[job_ + offsetof(JitJob, lastLanes)]);
            for (int v = 0; v < unroll.count(); ++v)
                unroll.columnOf(v) + 1 < unroll.vectors ? addStoreOfBytes(placeOf(v), v, lanes * size)
                                                        : addPartialStore(placeOf(v), v, size);
            jmp(stored);
        }
        L(whole);
        if (size == 4) {
            cmp(byte[job_ + offsetof(JitJob, bypassesCaches)], 0);
            je(cached);
            for (int v = 0; v < unroll.count(); ++v) vmovntps(ptr[placeOf(v)], vectorAt(v));
            jmp(stored);
        }
        L(cached);
        for (int v = 0; v < unroll.count(); ++v) addStoreOfBytes(placeOf(v), v, lanes * size);
        L(stored);
    }

    /// Leaves a vector's elements in its first bytes, as they are stored. Each is in the range of its type.
    void addNarrowing(int vector, DType dtype) {
        const Xmm lower(vector);
        if (dtype == DType::Float16) vcvtps2ph(lowerHalfOf(vectorAt(vector)), vectorAt(vector), 0);
        if (byteSize(dtype) != 1) return;
        if (isWide()) return vpmovdb(lower, vectorAt(vector));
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
            case 32: vmovups(ptr[to], Ymm(vector)); break;
            default: vmovups(ptr[to], vectorAt(vector));
        }
    }

    /// Without masks: four, two and one of the lanes, as the row's length has those bits.
    void addPartialStore(const RegExp& to, int vector, int size) {
        if (isWide() && size == 1) return vmovdqu8(ptr[to] | k1, Xmm(vector));
        if (isWide()) return size == 2 ? vmovdqu16(ptr[to] | k1, Ymm(vector)) : vmovups(ptr[to] | k1, vectorAt(vector));
        lea(rax, ptr[to]);
        for (const int count : {4, 2, 1}) {
            const int bytes = count * size;
            Label skip;
            test(byte[job_ + offsetof(JitJob, columns)], count);
            jz(skip);
            addStoreOfBytes(rax, vector, bytes);
            bytes == 16 ? vextractf128(Xmm(vector), Ymm(vector), 1) : vpsrldq(Xmm(vector), Xmm(vector), bytes);
            add(rax, bytes);
            L(skip);
        }
    }

    const Reg64 job_ = rdi;
    const Reg64 out_ = rsi;
    const Reg64 rowsLeft_ = rdx;
    const std::array<Reg64, 6> calleeSaved_{rbx, rbp, r12, r13, r14, r15};
};

class AssembledRoutines final : public Routines {
public:
    AssembledRoutines(const std::vector<Source>& sources, int lanes) : assembler_(lanes) {
        std::vector<size_t> starts;
        for (const Source& source : sources) {
            // Clang's sanitizer reads the eight bytes before a function.
            assembler_.dq(0);
            starts.push_back(assembler_.getSize());
            assembler_.addRoutine(source);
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

std::unique_ptr<Routines> Routines::of(const std::vector<Source>& sources, const VectorKernels& kernels,
                                       int64_t mostLanes) {
    if (!kernels.includesAvx2) return nullptr;
    try {
        return std::make_unique<AssembledRoutines>(sources, static_cast<int>(std::min(mostLanes, kernels.floatLanes)));
    } catch (const Xbyak::Error& error) {
        if (error != Xbyak::ERR_CANT_PROTECT && error != Xbyak::ERR_CANT_ALLOC) throw;
        return nullptr;
    }
}
#else
std::unique_ptr<Routines> Routines::of(const std::vector<Source>&, const VectorKernels&, int64_t) {
    return nullptr;
}
#endif

}  // namespace sw::cpu
