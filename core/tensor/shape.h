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

/// The tensors of a sequence, or of an optional, which is a sequence of one at most. They lie one after another in a
/// vector, so that to everything but their own operators a sequence is a tensor like any other.
struct Items {
    bool isOptional = false;
    /// The shape of each, where it is known how many there are.
    std::optional<std::vector<Shape>> shapes;
    /// What holds for all of them, where their rank is known.
    std::optional<Shape> common;

    bool operator==(const Items&) const = default;
};

/// Compares by value. Null for a plain tensor.
struct ItemsPtr : std::shared_ptr<const Items> {
    ItemsPtr() = default;
    ItemsPtr(Items items) : shared_ptr(std::make_shared<const Items>(std::move(items))) {}

    bool operator==(const ItemsPtr& other) const {
        return get() == other.get() || (*this && other && **this == *other);
    }
};

struct TensorType {
    DType dtype = DType::Float32;
    Shape shape;
    std::optional<Quantization> quantization;
    /// The name of a type that we do not compute with, from an imported file. `dtype` then means nothing.
    std::string foreignType;
    ItemsPtr items;

    int rank() const { return static_cast<int>(shape.size()); }
    std::string_view typeName() const { return foreignType.empty() ? toString(dtype) : foreignType; }
    bool operator==(const TensorType&) const = default;
};

Shape toShape(const Dims& dims);
/// Empty unless every size is a number.
std::optional<Dims> toDims(const Shape& shape);

/// Whether the ranks agree, and every size that is a number.
bool admits(const Shape& shape, const Dims& dims);

/// The sizes on which two shapes agree, with the others unknown. Empty if their ranks differ.
std::optional<Shape> commonShape(const Shape& a, const Shape& b);

/// These two throw SizeOverflow.
int64_t elementCount(const Dims& dims);
Size elementCount(const Shape& shape);

/// 0, 1, ... up to the rank.
std::vector<int> allAxes(size_t rank);
Dims rowMajorStrides(const Dims& dims);
/// The index of the element at a row-major position.
Dims indexOf(int64_t flat, const Dims& dims);
/// Steps `index` to the next in row-major order. After the last it returns false, with `index` back at zeros.
bool nextIndex(Dims& index, const Dims& dims);

/// "1×299×299×3", or "scalar".
std::string toString(const Shape& shape, std::string_view separator = "×");
std::string toString(const Dims& dims, std::string_view separator = "×");
/// With "?" for the sizes whose names we made up, which tell a reader nothing.
std::string toBriefString(Shape shape);
/// "uint8 1×4×4×3 (scale 0.5, zero point 10)".
std::string toString(const TensorType& type);
/// "1.5 GiB".
std::string describeBytes(double bytes);

}  // namespace sw
