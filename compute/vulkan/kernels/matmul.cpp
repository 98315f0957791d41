#include "compute/vulkan/kernels/product.h"

namespace sw::vulkan {
namespace {

// The parameters follow the block in matmul.glsl.
void describeMatrices(Dispatch& dispatch, const plan::MatMulKernel& kernel) {
    const Dims& dims = kernel.result.dims;
    const size_t rowAxis = dims.size() - 2;
    Parameters& parameters = dispatch.parameters;
    const std::array operands{&kernel.a.address, &kernel.b.address};
    for (const plan::Affine* operand : operands) {
        parameters.add(operand->offset);
        parameters.add(operand->strides[rowAxis]);
        parameters.add(operand->strides.back());
    }

    int batchAxes = 0;
    for (size_t axis = rowAxis; axis-- > 0;) {
        if (dims[axis] == 1) continue;
        parameters.addDivisor(dims[axis]);
        for (const plan::Affine* operand : operands) parameters.add(operand->strides[axis]);
        ++batchAxes;
    }
    dispatch.shader.define("BATCH_AXES", batchAxes);
}

}  // namespace

std::vector<Dispatch> dispatchesOf(const plan::MatMulKernel& kernel, const Target& target) {
    const Dims& dims = kernel.result.dims;
    const size_t rowAxis = dims.size() - 2;
    const int64_t terms = kernel.a.dims.back();
    const auto operandOf = [&](const plan::Strided& matrices, size_t axis, int32_t zeroPoint) {
        return Product::Operand{matrices.buffer, matrices.dtype, zeroPoint, runAlong(matrices, axis, terms),
                                matrices.address.strides[axis] == 1};
    };
    return dispatchesOf(Product{.batches = elementCount(Dims(dims.begin(), dims.end() - 2)),
                                .rows = dims[rowAxis],
                                .columns = dims.back(),
                                .terms = terms,
                                .left = operandOf(kernel.a, rowAxis + 1, kernel.zeroPoints.data),
                                .right = operandOf(kernel.b, rowAxis, kernel.zeroPoints.weights),
                                .columnsAdjoin = runAlong(kernel.b, rowAxis + 1, dims.back()) > 1,
                                .matrix = plan::matrixDims(kernel),
                                .store = plan::matrixAddress(kernel),
                                .epilogue = epilogueOr(kernel.epilogue, kernel.a.dtype),
                                .addressing = "matmul.glsl",
                                .describeOperands = [&](Dispatch& each) { describeMatrices(each, kernel); }},
                        target);
}

}  // namespace sw::vulkan
