#include "core/primitives/sequential.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace sw::prim {
namespace {

template <typename Visitor>
void visitWidened(DType dtype, Visitor visitor) {
    switch (dtype) {
        case DType::Float32: return visitor(float{});
        case DType::Float64: return visitor(double{});
        case DType::Int32: return visitor(int32_t{});
        case DType::Int64: return visitor(int64_t{});
        default: return visitor(uint64_t{});
    }
}

template <typename T>
bool isNan(T value) {
    if constexpr (std::floating_point<T>) return std::isnan(value);
    return false;
}

template <typename T>
T reduced(Reducer reducer, T a, T b) {
    // Unsigned, so that integers wrap.
    using Arithmetic = std::conditional_t<std::integral<T>, uint64_t, T>;
    if (reducer == Reducer::Sum) return static_cast<T>(static_cast<Arithmetic>(a) + static_cast<Arithmetic>(b));
    if (reducer == Reducer::Product) return static_cast<T>(static_cast<Arithmetic>(a) * static_cast<Arithmetic>(b));
    return isNan(b) ? b : reducer == Reducer::Min ? std::min(a, b) : std::max(a, b);
}

template <typename T>
void scanRow(Reducer reducer, std::span<const T> row, T* out) {
    // A long row of floats would drift if each step were rounded.
    std::conditional_t<std::floating_point<T>, double, T> total = out[0] = row[0];
    for (size_t i = 1; i < row.size(); ++i)
        out[i] = static_cast<T>(total = reduced<decltype(total)>(reducer, total, row[i]));
}

template <typename T>
void sortRow(bool descending, std::span<const T> row, int32_t* out) {
    std::iota(out, out + row.size(), 0);
    std::stable_sort(out, out + row.size(), [&](int32_t a, int32_t b) {
        if (descending) std::swap(a, b);
        return row[a] < row[b] || (isNan(row[b]) && !isNan(row[a]));
    });
}

void scatter(const Sequential& primitive, std::span<const Tensor> operands, Tensor& result) {
    const int64_t width = result.dims()[1];
    const int64_t rowBytes = width * byteSize(result.dtype());
    std::memcpy(result.bytes(), operands[0].bytes(), result.byteCount());
    for (int64_t from = -1; const int32_t to : operands[1].elements<int32_t>()) {
        ++from;
        if (to < 0 || to >= result.dims()[0]) continue;
        if (!primitive.reducer) {
            std::memcpy(result.bytes() + to * rowBytes, operands[2].bytes() + from * rowBytes, rowBytes);
            continue;
        }
        visitWidened(result.dtype(), [&]<typename T>(T) {
            T* row = &result.elements<T>()[to * width];
            const T* update = &operands[2].elements<T>()[from * width];
            for (int64_t i = 0; i < width; ++i) row[i] = reduced(*primitive.reducer, row[i], update[i]);
        });
    }
}

float intersectionOverUnion(const float* a, const float* b) {
    const auto overlap = [&](int k) { return std::max(0.0F, std::min(a[k + 2], b[k + 2]) - std::max(a[k], b[k])); };
    const auto area = [](const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); };
    const float shared = overlap(0) * overlap(1);
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

void suppressRow(int64_t limit, std::span<const Tensor> operands, int64_t row, std::span<bool> kept,
                 const std::stop_token& stop) {
    const int64_t first = row * std::ssize(kept);
    const float threshold = operands[2].elements<float>()[0];
    std::vector<const float*> winners;
    for (int64_t i = 0; i < std::ssize(kept); ++i) {
        const float* box = &operands[0].elements<float>()[(first + i) * 4];
        kept[i] = operands[1].elements<bool>()[first + i] && std::ssize(winners) < limit && !stop.stop_requested() &&
                  std::ranges::none_of(
                      winners, [&](const float* winner) { return intersectionOverUnion(winner, box) > threshold; });
        if (kept[i]) winners.push_back(box);
    }
}

}  // namespace

int64_t independentRows(const Sequential& primitive, const Dims& result) {
    return primitive.kind == Sequential::Kind::Scatter ? 1 : result[0];
}

void runSequential(const Sequential& primitive, std::span<const Tensor> operands, Tensor& result, int64_t firstRow,
                   int64_t endRow, const std::stop_token& stop) {
    const int64_t length = result.dims()[1];
    for (int64_t row = firstRow; row < endRow; ++row) {
        if (primitive.kind == Sequential::Kind::Scatter) {
            scatter(primitive, operands, result);
        } else if (primitive.kind == Sequential::Kind::Suppress) {
            suppressRow(primitive.limit, operands, row, result.elements<bool>().subspan(row * length, length), stop);
        } else {
            visitWidened(operands[0].dtype(), [&]<typename T>(T) {
                const std::span<const T> given = operands[0].elements<T>().subspan(row * length, length);
                if (primitive.kind == Sequential::Kind::Scan) {
                    scanRow(*primitive.reducer, given, &result.elements<T>()[row * length]);
                } else {
                    sortRow(primitive.descending, given, &result.elements<int32_t>()[row * length]);
                }
            });
        }
    }
}

}  // namespace sw::prim
