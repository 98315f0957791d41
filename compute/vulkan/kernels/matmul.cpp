#include "compute/vulkan/kernels/product.h"

namespace sw::vulkan {

// The parameters follow the block in matmul.glsl.
std::vector<Dispatch> dispatchesOf(const plan::MatMulKernel& kernel) {
    const Dims& dims = kernel.result.dims;
    const size_t rowAxis = dims.size() - 2;
    const Product product{.batches = elementCount(Dims(dims.begin(), dims.end() - 2)),
                          .rows = dims[rowAxis],
                          .columns = dims.back(),
                          .terms = kernel.a.dims.back()};
    Dispatch dispatch = startProduct(product, "matmul.glsl");
    dispatch.reads = {kernel.a.buffer, kernel.b.buffer};

    Parameters& parameters = dispatch.parameters;
    const std::array operands{&kernel.a.address, &kernel.b.address, &kernel.result.address};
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
    addEpilogue(dispatch, kernel.epilogue, plan::matrixDims(kernel));
    return inPasses(product, dispatch);
}

}  // namespace sw::vulkan
