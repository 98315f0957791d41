#pragma once

#include "compute/cpu/jit/jit_code.h"
#include "compute/cpu/threads/task.h"

namespace sw::cpu {

/// Rows of a result. Exactly its elements are written, each after its own operands were read, so a stream may be the
/// result itself. Up to two vectors are read past a stream's last element.
struct JitJob {
    /// Each stream starts at this index.
    JitJob(const JitCode& code, std::span<const int64_t> index, const Frame& frame);

    // In bytes. An address is an integer, since only with a step's offset need it be in a buffer.
    std::array<uintptr_t, mostStreams> starts;
    std::array<int64_t, mostStreams> rowStrides;
    std::byte* out = nullptr;
    int64_t pitch = 0;

    int64_t rows = 1;
    int64_t columns = 1;
    /// Honoured where the rows are whole cache lines.
    bool bypassesCaches = false;
    /// AVX-512's mask for the end of a row, which `run` sets.
    uint16_t lastLanes = 0;
};

/// Compiled programs as AVX2 or AVX-512 machine code. An interpreter would spend longer between its steps than in them.
class Routines {
public:
    struct Source {
        const JitCode* code;
        /// No job's rows are longer.
        int64_t mostColumns;
        /// The result's row stride, if all jobs have it and the streams' own. Short rows can then be taken several at
        /// once.
        std::optional<int64_t> rowStride;
    };

    /// Null where the target lacks AVX2, or the system allows no new code.
    static std::unique_ptr<Routines> of(const std::vector<Source>& sources, const VectorKernels& kernels,
                                        int64_t mostLanes = 16);
    virtual ~Routines() = default;

    /// By its place among the sources.
    void run(size_t routine, JitJob& job) const;

protected:
    struct Entry {
        void (*function)(const JitJob*);
        int64_t elementSize;
    };

    std::vector<Entry> entries_;
};

}  // namespace sw::cpu
