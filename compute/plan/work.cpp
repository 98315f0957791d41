#include "compute/plan/work.h"

#include <algorithm>
#include <map>

#include "compute/plan/scalar_program.h"

namespace sw::plan {
namespace {

class WorkCounter {
public:
    void operator()(const LoopKernel& kernel) {
        count(kernel.program, kernel.dims);
        if (!kernel.reduction) return;
        const Dims terms = joined(kernel.dims, kernel.reduction->dims);
        count(kernel.reduction->term, terms);
        work.operations += cellsOf(terms);
    }

    void operator()(const RowKernel& kernel) {
        for (const RowKernel::Pass& pass : kernel.passes) (*this)(pass.kernel);
        std::erase_if(reads, [&](const auto& entry) { return kernel.isLocal(entry.first); });
    }

    void operator()(const AttentionKernel& kernel) {
        const Dims scores = scoreDims(kernel);
        countProduct(cellsOf(scores) * static_cast<double>(kernel.queries.dims.back() + kernel.values.dims.back()));
        for (const Strided* operand : {&kernel.queries, &kernel.keys, &kernel.values}) read(*operand);
        count(kernel.score, scores);
    }

    void operator()(const ConvKernel& kernel) {
        const Dims& windows = kernel.geometry.transposed ? kernel.data.dims : kernel.result.dims;
        countProduct(cellsOf(windows) / static_cast<double>(windows[1]) * cellsOf(kernel.weights.dims));
        work.multipliesBytes = !isFloat(kernel.data.dtype);
        read(kernel.data);
        read(kernel.weights);
        if (kernel.bias) read(*kernel.bias);
        count(kernel.epilogue, matrixDims(kernel));
    }

    void operator()(const MatMulKernel& kernel) {
        countProduct(cellsOf(kernel.result.dims) * static_cast<double>(kernel.a.dims.back()));
        work.multipliesBytes = !isFloat(kernel.a.dtype);
        read(kernel.a);
        read(kernel.b);
        if (kernel.scales) read(*kernel.scales);
        count(kernel.epilogue, matrixDims(kernel));
    }

    void operator()(const SequentialKernel& kernel) {
        work.operations += cellsOf(kernel.dims);
        for (const Strided& operand : kernel.operands) read(operand);
    }

    Work work;
    /// Elements, by buffer. Those that are read again are counted again.
    std::map<BufferId, double> reads;

private:
    static double cellsOf(const Dims& dims) { return static_cast<double>(elementCount(dims)); }

    void countProduct(double multiplyAdds) {
        work.operations += 2 * multiplyAdds;
        work.isProduct = true;
    }

    void read(const Strided& operand) {
        double cells = 1;
        for (size_t axis = 0; axis < operand.dims.size(); ++axis)
            if (operand.address.strides[axis] != 0) cells *= static_cast<double>(operand.dims[axis]);
        reads[operand.buffer] += cells;
    }

    void count(const ScalarProgram& program, const Dims& dims) {
        for (const Instruction& each : program) {
            if (each.kind == Instruction::Kind::Apply) work.operations += cellsOf(dims);
            if (each.load.indexStride != 0)
                reads[each.load.buffer] += cellsOf(dims);
            else if (each.load.buffer != noBuffer)
                read({each.load.buffer, dims, each.load.address});
        }
    }
};

}  // namespace

Work workOf(const Plan& plan, const Step& step) {
    WorkCounter counter;
    for (const Kernel& kernel : step.kernels) std::visit(counter, kernel);
    Work work = counter.work;
    work.bytes = plan.buffers[step.result].byteCount();
    for (const auto& [id, cells] : counter.reads) {
        const Buffer& buffer = plan.buffers[id];
        work.bytes += static_cast<int64_t>(std::min(cells, static_cast<double>(buffer.count))) * byteSize(buffer.dtype);
    }
    return work;
}

}  // namespace sw::plan
