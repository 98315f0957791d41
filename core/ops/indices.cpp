#include "core/ops/indices.h"

#include <fmt/core.h>

namespace sw::ops {

Ref positionsAlong(prim::Builder& builder, const Dims& dims, int axis) {
    if (dims[axis] > INT32_MAX) throw SizeOverflow();
    return builder.iota(DType::Int32, dims[axis]).alongAxis(axis, static_cast<int>(dims.size()));
}

Ref checkedIndices(Ref given, const Dims& dims, int axis) {
    const int64_t size = dims[axis];
    if (size > INT32_MAX) throw SizeOverflow();
    given.builder().forbid(less(given, -size) | greater(given, size - 1),
                           fmt::format("has an index outside axis {} of {}", axis, toString(dims)));
    return prim::select(less(given, 0), given + size, given).cast(DType::Int32);
}

Ref flatPositions(const Dims& dims, int axis, Ref indices) {
    if (elementCount(dims) > INT32_MAX) throw SizeOverflow();
    const Dims strides = rowMajorStrides(dims);
    Ref flat = indices * strides[axis];
    for (int other = 0; other < std::ssize(dims); ++other)
        if (other != axis && dims[other] > 1)
            flat = flat + positionsAlong(indices.builder(), indices.dims(), other) * strides[other];
    return flat;
}

Ref gatherAlong(Ref data, int axis, Ref indices) {
    return data.flat().gather(0, flatPositions(data.dims(), axis, indices).flat()).reshape(indices.dims());
}

Ref gatherRows(Ref matrix, Ref rows) {
    Dims dims = rows.dims();
    dims.push_back(matrix.dims()[1]);
    return matrix.gather(0, rows.flat()).reshape(std::move(dims));
}

Ref checkedLengths(Ref given, int64_t most) {
    given.builder().forbid(less(given, 0) | greater(given, most), fmt::format("has a length outside 0 to {}", most));
    return given.cast(DType::Int32);
}

Ref reversedWithin(Ref data, int axis, Ref lengths) {
    const Ref position = positionsAlong(data.builder(), data.dims(), axis);
    return gatherAlong(
        data, axis, prim::select(less(position, lengths), lengths - 1 - position, position).broadcastTo(data.dims()));
}

Ref positionsOfTrue(Ref mask) {
    prim::Builder& builder = mask.builder();
    if (mask.count() == 0) return builder.iota(DType::Int32, 0);
    const Ref all = positionsAlong(builder, {mask.count(), 1}, 0);
    const Ref seen = mask.flat().cast(DType::Int32).scan(Reducer::Sum, 0);
    const int64_t count = builder.valueOf(seen.at(0, mask.count() - 1)).at(0).integer();
    return builder.filled(DType::Int32, {count, 1}, 0).scatter(prim::select(mask.flat(), seen - 1, -1), all).flat();
}

}  // namespace sw::ops
