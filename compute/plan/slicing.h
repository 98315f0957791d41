#pragma once

#include "compute/plan/scalar_program.h"

// Parts of a kernel that together do its work. A sequential kernel has none.
namespace sw::plan {

/// The sizes of the result's axes, with 1 for any that cannot be cut as things stand.
Dims sliceableDims(const Kernel& kernel);

/// The kernel for `count` indices of one of those axes.
Kernel sliceOf(Kernel kernel, size_t axis, int64_t start, int64_t count);

/// Calls `visitor(buffer, address, dims, isGather)` for the result and for everything that the kernel reads.
template <typename Visitor>
void forEachAccess(Kernel& kernel, BufferId result, Visitor&& visitor) {
    auto* rows = std::get_if<RowKernel>(&kernel);
    const auto loads = [&](ScalarProgram& program, const Dims& dims) {
        for (Instruction& each : program)
            if (each.load.buffer != noBuffer && !(rows && rows->isLocal(each.load.buffer)))
                visitor(each.load.buffer, each.load.address, dims, each.load.indexStride != 0);
    };
    const auto operands = [&](std::initializer_list<Strided*> all) {
        for (Strided* each : all)
            if (each) visitor(each->buffer, each->address, each->dims, false);
    };
    if (auto* loop = std::get_if<LoopKernel>(&kernel)) {
        visitor(result, loop->store, loop->dims, false);
        forEachProgram(*loop, loads);
    } else if (rows) {
        LoopKernel& last = rows->passes.back().kernel;
        visitor(result, last.store, last.dims, false);
        for (RowKernel::Pass& pass : rows->passes) forEachProgram(pass.kernel, loads);
    } else if (auto* attention = std::get_if<AttentionKernel>(&kernel)) {
        operands({&attention->result, &attention->queries, &attention->keys, &attention->values});
        loads(attention->score, scoreDims(*attention));
    } else if (auto* conv = std::get_if<ConvKernel>(&kernel)) {
        operands({&conv->result, &conv->data, &conv->weights, conv->bias ? &*conv->bias : nullptr});
        loads(conv->epilogue, matrixDims(*conv));
    } else {
        auto& product = std::get<MatMulKernel>(kernel);
        operands({&product.result, &product.a, &product.b, product.scales ? &*product.scales : nullptr});
        loads(product.epilogue, matrixDims(product));
    }
}

}  // namespace sw::plan
