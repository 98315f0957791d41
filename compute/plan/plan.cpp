#include "compute/plan/plan.h"

#include <algorithm>

namespace sw::plan {
namespace {

void collectReads(const ScalarProgram& program, std::vector<BufferId>& buffers) {
    for (const Instruction& instruction : program) {
        if (instruction.load.buffer != noBuffer) buffers.push_back(instruction.load.buffer);
    }
}

void collectReads(const LoopKernel& kernel, std::vector<BufferId>& buffers) {
    if (kernel.reduction) collectReads(kernel.reduction->term, buffers);
    collectReads(kernel.program, buffers);
}

void collectReads(const RowKernel& kernel, std::vector<BufferId>& buffers) {
    for (const RowKernel::Pass& pass : kernel.passes) collectReads(pass.kernel, buffers);
    std::erase_if(buffers, [&](BufferId buffer) { return kernel.isLocal(buffer); });
}

void collectReads(const AttentionKernel& kernel, std::vector<BufferId>& buffers) {
    buffers.insert(buffers.end(), {kernel.queries.buffer, kernel.keys.buffer, kernel.values.buffer});
    collectReads(kernel.score, buffers);
}

void collectReads(const ConvKernel& kernel, std::vector<BufferId>& buffers) {
    buffers.insert(buffers.end(), {kernel.data.buffer, kernel.weights.buffer});
    if (kernel.bias) buffers.push_back(kernel.bias->buffer);
    collectReads(kernel.epilogue, buffers);
}

void collectReads(const MatMulKernel& kernel, std::vector<BufferId>& buffers) {
    buffers.insert(buffers.end(), {kernel.a.buffer, kernel.b.buffer});
    if (kernel.scales) buffers.push_back(kernel.scales->buffer);
    collectReads(kernel.epilogue, buffers);
}

void collectReads(const SequentialKernel& kernel, std::vector<BufferId>& buffers) {
    for (const Strided& operand : kernel.operands) buffers.push_back(operand.buffer);
}

std::vector<BufferId> distinctReads(std::span<const Kernel> kernels) {
    std::vector<BufferId> buffers;
    for (const Kernel& kernel : kernels) std::visit([&](const auto& each) { collectReads(each, buffers); }, kernel);
    std::ranges::sort(buffers);
    buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
    return buffers;
}

/// Rows are evenly spaced, so the last axis along which they move tells their pitch.
Affine addressOfRows(const Strided& result, size_t columnAxis) {
    int64_t pitch = 0;
    for (size_t axis = 0; axis < result.dims.size(); ++axis)
        if (axis != columnAxis && result.dims[axis] > 1) pitch = result.address.strides[axis];
    return {result.address.offset, {pitch, 1}};
}

}  // namespace

bool RowKernel::isLocal(BufferId buffer) const {
    return std::any_of(passes.begin(), passes.end() - 1, [&](const Pass& pass) { return pass.result == buffer; });
}

std::vector<BufferId> buffersReadBy(const Kernel& kernel) {
    return distinctReads({&kernel, 1});
}

std::vector<BufferId> buffersReadBy(const Step& step) {
    return distinctReads(step.kernels);
}

Dims matrixDims(const ConvKernel& kernel) {
    return {elementCount(kernel.result.dims) / kernel.result.dims[1], kernel.result.dims[1]};
}

Dims matrixDims(const MatMulKernel& kernel) {
    return {elementCount(kernel.result.dims) / kernel.result.dims.back(), kernel.result.dims.back()};
}

Affine matrixAddress(const ConvKernel& kernel) {
    return addressOfRows(kernel.result, 1);
}

Affine matrixAddress(const MatMulKernel& kernel) {
    return addressOfRows(kernel.result, kernel.result.dims.size() - 1);
}

Dims scoreDims(const AttentionKernel& kernel) {
    Dims dims = kernel.queries.dims;
    dims.back() = kernel.keys.dims.back();
    return dims;
}

std::pair<int64_t, int64_t> rangeOf(const Affine& affine, const Dims& dims) {
    std::pair range{affine.offset, affine.offset};
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        const int64_t reach = affine.strides[axis] * (dims[axis] - 1);
        (reach < 0 ? range.first : range.second) += reach;
    }
    return range;
}

}  // namespace sw::plan
