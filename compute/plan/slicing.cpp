#include "compute/plan/slicing.h"

#include <algorithm>

namespace sw::plan {
namespace {

/// The rows of a product's result stay one run only if its outermost axis of cells is the one that is cut.
Dims outermostRowsAndColumns(const Dims& dims, size_t columnAxis) {
    Dims sliceable(dims.size(), 1);
    sliceable[columnAxis] = dims[columnAxis];
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (axis == columnAxis || dims[axis] == 1) continue;
        sliceable[axis] = dims[axis];
        break;
    }
    return sliceable;
}

void narrow(Strided& operand, size_t axis, int64_t start, int64_t count) {
    operand.address.offset += start * operand.address.strides[axis];
    operand.dims[axis] = count;
}

template <typename Product>
void narrowResult(Product& product, size_t columnAxis, size_t axis, int64_t start, int64_t count) {
    const int64_t rowsPerIndex = matrixDims(product)[0] / product.result.dims[axis];
    forEachAffine(product.epilogue, [&](Affine& affine) {
        affine.offset += start * (axis == columnAxis ? affine.strides[1] : affine.strides[0] * rowsPerIndex);
    });
    narrow(product.result, axis, start, count);
}

void slice(LoopKernel& kernel, size_t axis, int64_t start, int64_t count) {
    forEachAffine(kernel, [&](Affine& affine) { affine.offset += start * affine.strides[axis]; });
    kernel.dims[axis] = count;
}

void slice(RowKernel& kernel, size_t axis, int64_t start, int64_t count) {
    for (RowKernel::Pass& pass : kernel.passes) slice(pass.kernel, axis, start, count);
    kernel.rows[axis] = count;
}

void slice(AttentionKernel& kernel, size_t axis, int64_t start, int64_t count) {
    forEachAffine(kernel.score, [&](Affine& affine) { affine.offset += start * affine.strides[axis]; });
    narrow(kernel.queries, axis, start, count);
    narrow(kernel.result, axis, start, count);
    if (axis + 2 == kernel.result.dims.size()) return;
    narrow(kernel.keys, axis, start, count);
    narrow(kernel.values, axis, start, count);
}

void slice(ConvKernel& kernel, size_t axis, int64_t start, int64_t count) {
    narrowResult(kernel, 1, axis, start, count);
    if (axis == 0) {
        narrow(kernel.data, 0, start, count);
    } else if (axis == 1) {
        narrow(kernel.weights, kernel.geometry.transposed ? 1 : 0, start, count);
        if (kernel.bias) narrow(*kernel.bias, 0, start, count);
    } else {
        prim::Taps& taps = kernel.geometry.axes[axis - 2];
        const int64_t span = (taps.count - 1) * taps.dilation;
        const int64_t last = start + count - 1;
        const bool transposed = kernel.geometry.transposed;
        const int64_t low = transposed ? (start + taps.before - span) / taps.stride : start * taps.stride - taps.before;
        const int64_t high = transposed ? (last + taps.before) / taps.stride : last * taps.stride - taps.before + span;
        const int64_t first = std::clamp<int64_t>(low, 0, kernel.data.dims[axis] - 1);
        narrow(kernel.data, axis, first, std::clamp(high, first, kernel.data.dims[axis] - 1) - first + 1);
        taps.before += transposed ? start - first * taps.stride : first - start * taps.stride;
    }
}

void slice(MatMulKernel& kernel, size_t axis, int64_t start, int64_t count) {
    const size_t columnAxis = kernel.result.dims.size() - 1;
    narrowResult(kernel, columnAxis, axis, start, count);
    if (axis != columnAxis) narrow(kernel.a, axis, start, count);
    if (axis != columnAxis - 1) narrow(kernel.b, axis, start, count);
}

}  // namespace

Dims sliceableDims(const Kernel& kernel) {
    if (const auto* loop = std::get_if<LoopKernel>(&kernel)) return loop->dims;
    if (const auto* rows = std::get_if<RowKernel>(&kernel)) return rows->rows;
    if (const auto* attention = std::get_if<AttentionKernel>(&kernel))
        return {attention->result.dims.begin(), attention->result.dims.end() - 1};
    if (const auto* product = std::get_if<MatMulKernel>(&kernel))
        return outermostRowsAndColumns(product->result.dims, product->result.dims.size() - 1);
    const auto& conv = std::get<ConvKernel>(kernel);
    Dims dims = outermostRowsAndColumns(conv.result.dims, 1);
    if (conv.geometry.groups > 1) dims[1] = 1;
    return dims;
}

Kernel sliceOf(Kernel kernel, size_t axis, int64_t start, int64_t count) {
    const auto cut = [&]<typename Each>(Each& each) {
        if constexpr (!std::is_same_v<Each, SequentialKernel>) slice(each, axis, start, count);
    };
    std::visit(cut, kernel);
    return kernel;
}

}  // namespace sw::plan
