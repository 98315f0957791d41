#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/tensor/dtype.h"
#include "core/tensor/size.h"

namespace sw {

inline constexpr int maxRank = 8;

/// One number for each axis: sizes, strides or an index.
using Dims = std::vector<int64_t>;
/// Sizes that may still be names.
using Shape = std::vector<Size>;

struct TensorType {
    DType dtype = DType::Float32;
    Shape shape;
    std::optional<Quantization> quantization;

    int rank() const { return static_cast<int>(shape.size()); }
    bool operator==(const TensorType&) const = default;
};

Shape toShape(const Dims& dims);
/// Empty unless every size is a number.
std::optional<Dims> toDims(const Shape& shape);

/// Whether the ranks agree, and every size that is a number.
bool admits(const Shape& shape, const Dims& dims);

/// These two throw SizeOverflow.
int64_t elementCount(const Dims& dims);
Size elementCount(const Shape& shape);

Dims rowMajorStrides(const Dims& dims);
/// Steps `index` to the next in row-major order. After the last it returns false, with `index` back at zeros.
bool nextIndex(Dims& index, const Dims& dims);

/// "1×299×299×3", or "scalar".
std::string toString(const Shape& shape, std::string_view separator = "×");
std::string toString(const Dims& dims, std::string_view separator = "×");
/// "uint8 1×4×4×3 (scale 0.5, zero point 10)".
std::string toString(const TensorType& type);
/// "1.5 GiB".
std::string describeBytes(double bytes);

}  // namespace sw
