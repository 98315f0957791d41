#include "core/primitives/products.h"

#include <algorithm>
#include <cmath>

#include "core/primitives/indexing.h"

namespace sw::prim {
namespace {

/// The ordinary convolution that equals a transposed one: of data with zeros between its cells, and flipped weights.
Ref untransposed(Ref data, Ref weights, Conv geometry, const Dims& dims) {
    Dims grouped = weights.dims();
    grouped[0] /= geometry.groups;
    grouped.insert(grouped.begin(), geometry.groups);
    Dims swapped = weights.dims();
    swapped[0] = dims[1];
    swapped[1] = grouped[1];
    weights = weights.reshape(grouped).moveAxis(2, 1).reshape(swapped);
    for (int axis = 2; Taps & taps : geometry.axes) {
        Dims spread = data.dims();
        spread[axis] *= taps.stride;
        Dims after(data.rank() + 1);
        after[axis + 1] = taps.stride - 1;
        data = data.withAxis(axis + 1).pad(Dims(after.size()), after, 0).reshape(spread);
        weights = weights.reversed(axis++);
        taps = {taps.count, 1, taps.dilation, (taps.count - 1) * taps.dilation - taps.before};
    }
    geometry.transposed = false;
    return conv(data, weights, {}, geometry, dims);
}

/// A matrix product for each tap.
Ref convByTaps(Ref data, Ref weights, const Conv& geometry, const Dims& dims) {
    constexpr int64_t mostTaps = 1 << 16;
    const int64_t tapCount = elementCount(tapCounts(geometry.axes));
    if (tapCount > mostTaps) throw SizeOverflow();
    const int64_t channels = weights.dims()[1];
    const Dims cells(dims.begin() + 2, dims.end());
    const Ref filters = weights.reshape({geometry.groups, dims[1] / geometry.groups, channels, tapCount});
    Ref sum = data.like(0);
    forEachIndex(tapCounts(geometry.axes), [&](const Dims& tap, int64_t flat) {
        const Ref read = cellsUnderTap(data, geometry.axes, tap, cells);
        sum =
            sum + matmul(filters.at(3, flat), read.reshape({dims[0], geometry.groups, channels, elementCount(cells)}));
    });
    return sum.reshape(dims);
}

/// The value of all its elements, if they are equal and it is a view of a constant or a cast of one.
std::optional<int32_t> uniformValueOf(Ref ref) {
    const Definition* definition = &ref.builder().definitionOf(ref.id());
    const auto keepsValues = [&] {
        const auto* map = std::get_if<Map>(&definition->primitive);
        return isView(definition->primitive) || (map && map->op == ScalarOp::Cast && definition->dtype == DType::Int32);
    };
    while (keepsValues()) definition = &ref.builder().definitionOf(definition->operands[0]);
    const auto* constant = std::get_if<Constant>(&definition->primitive);
    if (!constant || constant->tensor.count() == 0) return std::nullopt;
    const Tensor& tensor = constant->tensor;
    for (int64_t k = 1; k < tensor.count(); ++k)
        if (tensor.at(k) != tensor.at(0)) return std::nullopt;
    return tensor.at(0).as<int32_t>();
}

/// A kernel takes each zero point as one number. Any other is taken off afterwards, times the sums with ones in place
/// of its operand. `spread` shapes the weights' zero point to broadcast against the result.
template <typename Product, typename Spread>
Ref withAnyZeroPoints(const OffsetBytes& data, const OffsetBytes& weights, const Dims& dataOnes, const Dims& weightOnes,
                      Product product, Spread spread) {
    Builder& builder = data.stored.builder();
    const std::optional<int32_t> dataZero = uniformValueOf(data.zeroPoint);
    const std::optional<int32_t> weightsZero = uniformValueOf(weights.zeroPoint);
    const auto timesWeights = [&](Ref bytes, int32_t zero) {
        const Ref sums = product(bytes, weights.stored, ZeroPoints{zero, weightsZero.value_or(0)});
        if (weightsZero) return sums;
        const Ref ones = builder.filled(DType::Int8, weightOnes, 1);
        return sums - product(bytes, ones, ZeroPoints{zero, 0}) * spread(weights.zeroPoint);
    };
    const Ref sums = timesWeights(data.stored, dataZero.value_or(0));
    return dataZero ? sums : sums - timesWeights(builder.filled(DType::UInt8, dataOnes, 1), 0) * data.zeroPoint;
}

/// Drops the steps that are never taken, which may be too large to multiply.
void settle(Conv& geometry, const Dims& data, const Dims& dims) {
    for (size_t k = 0; k < geometry.axes.size(); ++k) {
        if (!geometry.transposed && dims[k + 2] == 1) geometry.axes[k].stride = 1;
        if (geometry.axes[k].count == 1) geometry.axes[k].dilation = 1;
    }
    requireAddressable(geometry.axes, data, dims);
}

/// Broadcasts the batch axes. The depth is not 0.
Ref matmulKernel(Ref a, Ref b, ZeroPoints zeroPoints) {
    const auto batchOf = [](Ref x) { return Dims(x.dims().begin(), x.dims().end() - 2); };
    const Dims batch = broadcastDims(batchOf(a), batchOf(b));
    const auto batched = [&](int64_t rows, int64_t columns) {
        Dims dims = batch;
        dims.insert(dims.end(), {rows, columns});
        return dims;
    };
    const int64_t rows = a.dims()[a.rank() - 2];
    const int64_t depth = a.dims().back();
    const int64_t columns = b.dims().back();
    const Dims dims = batched(rows, columns);
    const DType dtype = widened(a.dtype());
    if (b.count() == depth * columns && elementCount(dims) > 0) {
        // One matrix serves the whole batch, which is then just more rows.
        const int64_t allRows = a.count() / depth;
        const std::vector operands{a.reshape({allRows, depth}), b.reshape({depth, columns})};
        return a.builder().define(MatMul{zeroPoints}, operands, dtype, {allRows, columns}).reshape(dims);
    }
    const std::vector operands{a.broadcastTo(batched(rows, depth)), b.broadcastTo(batched(depth, columns))};
    return a.builder().define(MatMul{zeroPoints}, operands, dtype, dims);
}

}  // namespace

Ref cellsUnderTap(Ref data, const std::vector<Taps>& axes, const Dims& tap, const Dims& cells) {
    for (size_t k = 0; k < axes.size(); ++k) {
        const int axis = data.rank() - static_cast<int>(axes.size() - k);
        const int64_t first = tap[k] * axes[k].dilation - axes[k].before;
        Dims before(data.rank());
        Dims after(data.rank());
        before[axis] = std::max<int64_t>(-first, 0);
        after[axis] = std::max<int64_t>(first + (cells[k] - 1) * axes[k].stride + 1 - data.dims()[axis], 0);
        data = data.pad(before, after, 0).narrow(axis, first + before[axis], cells[k], axes[k].stride);
    }
    return data;
}

Ref conv(Ref data, Ref weights, std::optional<Ref> bias, Conv geometry, Dims dims) {
    Builder& builder = data.builder();
    if (data.count() == 0 || weights.count() == 0) {
        return bias ? bias->alongAxis(1, data.rank()).broadcastTo(dims) : builder.filled(data.dtype(), dims, 0);
    }
    settle(geometry, data.dims(), dims);
    if (data.dtype() != DType::Float32) {
        const Ref sums = geometry.transposed ? untransposed(data, weights, geometry, dims)
                                             : convByTaps(data, weights, geometry, dims);
        return bias ? sums + bias->alongAxis(1, data.rank()) : sums;
    }
    std::vector operands{data, weights};
    if (bias) operands.push_back(*bias);
    return builder.define(std::move(geometry), operands, DType::Float32, std::move(dims));
}

Ref matmul(Ref a, Ref b) {
    if (a.dtype() == DType::Float32 && a.dims().back() > 0) return matmulKernel(a, b, {});
    const Ref terms = a.withAxis(a.rank()) * b.withAxis(b.rank() - 2);
    Dims dims = terms.dims();
    dims.erase(dims.end() - 2);
    return terms.reduce(Reducer::Sum, {terms.rank() - 2}).reshape(dims);
}

Ref convOfBytes(const OffsetBytes& data, const OffsetBytes& weights, Conv geometry, const Dims& dims) {
    if (geometry.transposed || data.stored.count() == 0 || weights.stored.count() == 0)
        return conv(data.centred(), weights.centred(), {}, geometry, dims);
    settle(geometry, data.stored.dims(), dims);
    const auto product = [&](Ref bytes, Ref filters, ZeroPoints zeroPoints) {
        geometry.zeroPoints = zeroPoints;
        Dims result = dims;
        result[0] = bytes.dims()[0];
        return bytes.builder().define(geometry, {bytes, filters}, DType::Int32, result);
    };
    Dims image = data.stored.dims();
    image[0] = 1;
    return withAnyZeroPoints(data, weights, image, weights.stored.dims(), product,
                             [&](Ref zeroPoint) { return zeroPoint.flat().alongAxis(1, data.stored.rank()); });
}

Ref matmulOfBytes(const OffsetBytes& a, const OffsetBytes& b) {
    const int64_t depth = a.stored.dims().back();
    if (depth == 0) return matmul(a.centred(), b.centred());
    return withAnyZeroPoints(a, b, {1, depth}, {depth, 1}, matmulKernel, std::identity());
}

}  // namespace sw::prim
