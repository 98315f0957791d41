#include "compute/plan/plan.h"

#include <algorithm>

namespace sw::plan {
namespace {

void collectReads(const LoopKernel& kernel, std::vector<BufferId>& buffers) {
    const auto collect = [&](const ScalarProgram& program) {
        for (const Instruction& instruction : program) {
            if (instruction.load.buffer != noBuffer) buffers.push_back(instruction.load.buffer);
        }
    };
    if (kernel.reduction) collect(kernel.reduction->term);
    collect(kernel.program);
}

void collectReads(const ConvKernel& kernel, std::vector<BufferId>& buffers) {
    buffers.insert(buffers.end(), {kernel.data.buffer, kernel.weights.buffer});
    if (kernel.bias) buffers.push_back(kernel.bias->buffer);
}

void collectReads(const MatMulKernel& kernel, std::vector<BufferId>& buffers) {
    buffers.insert(buffers.end(), {kernel.a.buffer, kernel.b.buffer});
}

std::vector<BufferId> distinctReads(std::span<const Kernel> kernels) {
    std::vector<BufferId> buffers;
    for (const Kernel& kernel : kernels) std::visit([&](const auto& each) { collectReads(each, buffers); }, kernel);
    std::ranges::sort(buffers);
    buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
    return buffers;
}

}  // namespace

std::vector<BufferId> buffersReadBy(const Kernel& kernel) {
    return distinctReads({&kernel, 1});
}

std::vector<BufferId> buffersReadBy(const Step& step) {
    return distinctReads(step.kernels);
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
