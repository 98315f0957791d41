#include "compute/cpu/dense/product.h"

#include <algorithm>
#include <numeric>

#include "core/primitives/indexing.h"

namespace sw::cpu {
namespace {

bool isPointwise(const Product::Axis& axis) {
    return axis.taps.count == 1 && axis.taps.before == 0 && (axis.cells - 1) * axis.taps.stride < axis.dataSize;
}

/// Makes one axis of neighbours along which cells just follow each other.
void mergeCells(Product& product) {
    std::vector<Product::Axis> merged;
    for (Product::Axis axis : product.axes) {
        if (isPointwise(axis)) {
            if (axis.cells == 1) continue;
            axis = {axis.cells, axis.cells, {}, axis.dataStride * axis.taps.stride, 0, axis.resultStride};
            if (!merged.empty() && isPointwise(merged.back()) &&
                merged.back().dataStride == axis.cells * axis.dataStride &&
                merged.back().resultStride == axis.cells * axis.resultStride) {
                axis.dataSize = axis.cells *= merged.back().cells;
                merged.pop_back();
            }
        }
        merged.push_back(axis);
    }
    product.axes = merged.empty() ? std::vector<Product::Axis>(1) : std::move(merged);
}

/// Narrows an axis of a transposed convolution to the cells `phase`, `phase + stride` and so on. Every so many taps
/// reach those, from ever earlier cells of the data.
void takePhase(Product& product, Product::Axis& axis, int64_t phase) {
    const auto [count, stride, dilation, before] = axis.taps;
    const int64_t common = std::gcd(stride, dilation);
    const int64_t tapStep = stride / common;
    int64_t first = 0;
    while (first < count && (phase + before - first * dilation) % stride != 0) ++first;
    axis.taps = {(count - first + tapStep - 1) / tapStep, 1, -dilation / common,
                 -(phase + before - first * dilation) / stride};
    axis.cells = (axis.cells - phase + stride - 1) / stride;
    product.weights.start.offset += first * axis.weightStride;
    product.result.start.offset += phase * axis.resultStride;
    axis.weightStride *= tapStep;
    axis.resultStride *= stride;
}

Product::Operand batchOperand(const plan::Strided& matrices) {
    const Dims& strides = matrices.address.strides;
    return {matrices.buffer, {matrices.address.offset, {strides.begin(), strides.end() - 2}}, 0, 0, matrices.dtype};
}

}  // namespace

int64_t Product::cellCount() const {
    int64_t count = 1;
    for (const Axis& axis : axes) count *= axis.cells;
    return count;
}

Dims Product::tapCounts() const {
    Dims counts;
    for (const Axis& axis : axes) counts.push_back(axis.taps.count);
    return counts;
}

int64_t Product::startOf(const Operand& operand, int64_t item) const {
    int64_t start = operand.start.offset;
    for (size_t axis = batch.size(); axis-- > 0 && item > 0; item /= batch[axis])
        start += item % batch[axis] * operand.start.strides[axis];
    return start;
}

int64_t Product::resultAddress(int64_t item, int64_t cell) const {
    int64_t address = startOf(result, item);
    for (auto axis = axes.rbegin(); axis != axes.rend() && cell > 0; cell /= axis++->cells)
        address += cell % axis->cells * axis->resultStride;
    return address;
}

std::vector<Product> productsOf(const plan::ConvKernel& kernel) {
    const auto& [geometry, data, weights, bias, result, epilogue] = kernel;
    const Dims& dataStrides = data.address.strides;
    const Dims& weightStrides = weights.address.strides;
    const Dims& resultStrides = result.address.strides;
    const int64_t channels = data.dims[1] / geometry.groups;
    const int64_t columns = result.dims[1] / geometry.groups;
    const bool transposed = geometry.transposed;
    Product whole{.batch = {geometry.groups},
                  .axes = {{data.dims[0], data.dims[0], {}, dataStrides[0], 0, resultStrides[0]}},
                  .channels = channels,
                  .columns = columns,
                  .data = {data.buffer, {data.address.offset, {channels}}, 1, 0, data.dtype, geometry.zeroPoints.data},
                  .weights = {weights.buffer,
                              {weights.address.offset, {weightStrides[0] * (transposed ? channels : columns)}},
                              weightStrides[transposed ? 0 : 1],
                              weightStrides[transposed ? 1 : 0],
                              weights.dtype,
                              geometry.zeroPoints.weights},
                  .result = {result.buffer, {result.address.offset, {columns}}, 0, 1, result.dtype},
                  .epilogue = epilogue,
                  .itemsAreGroups = true};
    if (bias) whole.bias = {bias->buffer, {bias->address.offset, {columns}}, 0, 1};
    Dims phases;
    for (size_t axis = 2; axis < result.dims.size(); ++axis) {
        const prim::Taps& taps = geometry.axes[axis - 2];
        whole.axes.push_back(
            {result.dims[axis], data.dims[axis], taps, dataStrides[axis], weightStrides[axis], resultStrides[axis]});
        phases.push_back(transposed ? std::min(taps.stride, result.dims[axis]) : 1);
    }
    std::vector<Product> products;
    prim::forEachIndex(phases, [&](const Dims& phase, int64_t) {
        Product& product = products.emplace_back(whole);
        for (size_t k = 0; transposed && k < phase.size(); ++k) takePhase(product, product.axes[k + 1], phase[k]);
        mergeCells(product);
    });
    return products;
}

std::vector<Product> productsOf(const plan::MatMulKernel& kernel) {
    const auto& [a, b, result, epilogue, zeroPoints, scales, scaleBlock, spansFourBits] = kernel;
    const int64_t rows = a.dims.end()[-2];
    Product product{.batch = {result.dims.begin(), result.dims.end() - 2},
                    .axes = {{rows, rows, {}, a.address.strides.end()[-2], 0, result.address.strides.end()[-2]}},
                    .channels = a.dims.back(),
                    .columns = result.dims.back(),
                    .data = batchOperand(a),
                    .weights = batchOperand(b),
                    .result = batchOperand(result),
                    .epilogue = epilogue};
    if (scales) {
        product.scales = {scales->buffer, {scales->address.offset}, scales->address.strides[0], 1};
        product.scaleBlock = scaleBlock;
        product.spansFourBits = spansFourBits;
    }
    product.data.zeroPoint = zeroPoints.data;
    product.weights.zeroPoint = zeroPoints.weights;
    product.data.depthStride = product.channels > 1 ? a.address.strides.back() : 1;
    product.weights.depthStride = b.address.strides.end()[-2];
    product.weights.columnStride = b.address.strides.back();
    // Matrices that meet the same right-hand side are more rows of one.
    while (!product.batch.empty() && (product.batch.back() == 1 || product.weights.start.strides.back() == 0)) {
        const int64_t count = product.batch.back();
        product.axes.insert(
            product.axes.begin(),
            {count, count, {}, product.data.start.strides.back(), 0, product.result.start.strides.back()});
        product.batch.pop_back();
        for (Product::Operand* operand : {&product.data, &product.weights, &product.result})
            operand->start.strides.pop_back();
    }
    mergeCells(product);
    return {product};
}

std::pair<int64_t, int64_t> cellsReaching(const Product::Axis& axis, int64_t tap, int64_t first, int64_t end) {
    const int64_t stride = axis.taps.stride;
    const auto firstAtOrPast = [&](int64_t position) {
        const int64_t distance = std::max<int64_t>(position - positionOf(axis, 0, tap), 0);
        return std::clamp(stride == 1 ? distance : (distance + stride - 1) / stride, first, end);
    };
    return {firstAtOrPast(0), firstAtOrPast(axis.dataSize)};
}

}  // namespace sw::cpu
