#include "core/primitives/products.h"

#include <algorithm>
#include <cmath>

#include "core/primitives/indexing.h"

namespace sw::prim {
namespace {

/// A sum of this many products of bytes stays below 2^24, so float32 holds every step of it exactly.
constexpr int64_t mostExactTerms = (1 << 24) / (255 * 255);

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

/// The sum of `part(start, length)` over even parts of a depth, each of `most` terms at most.
template <typename Part>
Ref sumOfParts(int64_t depth, int64_t most, Part part) {
    const int64_t length = ceilDiv(depth, std::max<int64_t>(ceilDiv(depth, most).number(), 1)).number();
    Ref sum = part(0, length).cast(DType::Int32);
    for (int64_t start = length; start < depth; start += length)
        sum = sum + part(start, std::min(length, depth - start)).cast(DType::Int32);
    return sum;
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
    for (size_t k = 0; k < geometry.axes.size(); ++k) {
        // A step that is never taken may be too large to multiply.
        if (!geometry.transposed && dims[k + 2] == 1) geometry.axes[k].stride = 1;
        if (geometry.axes[k].count == 1) geometry.axes[k].dilation = 1;
    }
    requireAddressable(geometry.axes, data.dims(), dims);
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
    if (depth == 0) return a.builder().filled(a.dtype(), dims, 0);
    if (a.dtype() != DType::Float32) {
        const Ref terms = a.withAxis(a.rank()) * b.withAxis(b.rank() - 2);
        return terms.reduce(Reducer::Sum, {terms.rank() - 2}).reshape(dims);
    }
    if (b.count() == depth * columns && elementCount(dims) > 0) {
        // One matrix serves the whole batch, which is then just more rows.
        const int64_t allRows = a.count() / depth;
        const std::vector operands{a.reshape({allRows, depth}), b.reshape({depth, columns})};
        return a.builder().define(MatMul{}, operands, DType::Float32, {allRows, columns}).reshape(dims);
    }
    const std::vector operands{a.broadcastTo(batched(rows, depth)), b.broadcastTo(batched(depth, columns))};
    return a.builder().define(MatMul{}, operands, DType::Float32, dims);
}

Ref convOfBytes(Ref data, Ref weights, const Conv& geometry, const Dims& dims) {
    const int64_t taps = elementCount(tapCounts(geometry.axes));
    if (taps > mostExactTerms || geometry.transposed) return conv(data, weights, {}, geometry, dims);
    const int64_t channels = weights.dims()[1];
    Dims grouped = data.dims();
    grouped[1] = channels;
    grouped.insert(grouped.begin() + 1, geometry.groups);
    const Ref realData = data.cast(DType::Float32).reshape(grouped);
    const Ref realWeights = weights.cast(DType::Float32);
    return sumOfParts(channels, mostExactTerms / taps, [&](int64_t start, int64_t length) {
        Dims part = data.dims();
        part[1] = geometry.groups * length;
        return conv(realData.narrow(2, start, length).reshape(part), realWeights.narrow(1, start, length), {}, geometry,
                    dims);
    });
}

Ref matmulOfBytes(Ref a, Ref b) {
    const Ref left = a.cast(DType::Float32);
    const Ref right = b.cast(DType::Float32);
    return sumOfParts(a.dims().back(), mostExactTerms, [&](int64_t start, int64_t length) {
        return matmul(left.narrow(a.rank() - 1, start, length), right.narrow(b.rank() - 2, start, length));
    });
}

}  // namespace sw::prim
