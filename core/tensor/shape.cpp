#include "core/tensor/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace sw {

Shape toShape(const Dims& dims) {
    return {dims.begin(), dims.end()};
}

std::optional<Dims> toDims(const Shape& shape) {
    Dims dims;
    dims.reserve(shape.size());
    for (const Size& size : shape) {
        if (!size.isNumber()) return std::nullopt;
        dims.push_back(size.number());
    }
    return dims;
}

bool admits(const Shape& shape, const Dims& dims) {
    return std::ranges::equal(shape, dims,
                              [](const Size& size, int64_t given) { return !knownDifferent(size, given); });
}

std::optional<Shape> commonShape(const Shape& a, const Shape& b) {
    if (a.size() != b.size()) return std::nullopt;
    Shape common;
    for (size_t axis = 0; axis < a.size(); ++axis) common.push_back(a[axis] == b[axis] ? a[axis] : Size::unknown());
    return common;
}

int64_t elementCount(const Dims& dims) {
    if (std::ranges::count(dims, 0) > 0) return 0;
    int64_t count = 1;
    for (int64_t size : dims) {
        if (__builtin_mul_overflow(count, size, &count)) throw SizeOverflow();
    }
    return count;
}

Size elementCount(const Shape& shape) {
    if (std::ranges::count(shape, Size(0)) > 0) return 0;
    Size count = 1;
    for (const Size& size : shape) count = count * size;
    return count;
}

std::vector<int> allAxes(size_t rank) {
    std::vector<int> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Dims rowMajorStrides(const Dims& dims) {
    Dims strides(dims.size());
    uint64_t stride = 1;  // Unsigned: an empty tensor's other sizes may multiply to anything.
    for (size_t axis = dims.size(); axis-- > 0;) {
        strides[axis] = static_cast<int64_t>(stride);
        stride *= dims[axis];
    }
    return strides;
}

Dims indexOf(int64_t flat, const Dims& dims) {
    Dims index(dims.size());
    for (size_t axis = dims.size(); axis-- > 0; flat /= dims[axis]) index[axis] = flat % dims[axis];
    return index;
}

bool nextIndex(Dims& index, const Dims& dims) {
    for (size_t axis = dims.size(); axis-- > 0;) {
        if (++index[axis] < dims[axis]) return true;
        index[axis] = 0;
    }
    return false;
}

std::string toBriefString(Shape shape) {
    std::ranges::replace_if(shape, &Size::isOwnOrUnknown, Size::unknown());
    return toString(shape);
}

std::string toString(const Shape& shape, std::string_view separator) {
    if (shape.empty()) return "scalar";
    std::string text;
    for (const Size& size : shape) {
        if (!text.empty()) text += separator;
        const std::string part = toString(size);
        const bool isSum = !size.name() && shape.size() > 1 && part.find(' ') != std::string::npos;
        text += isSum ? "(" + part + ")" : part;
    }
    return text;
}

std::string toString(const Dims& dims, std::string_view separator) {
    return toString(toShape(dims), separator);
}

std::string toString(const TensorType& type) {
    if (const Items* items = type.items.get()) {
        const std::string count = items->shapes ? fmt::format("{} ", items->shapes->size()) : "";
        return fmt::format("{} of {}{}{}", items->isOptional ? "optional" : "sequence", count, type.typeName(),
                           items->common ? " " + toString(*items->common) : "");
    }
    std::string text = fmt::format("{} {}", type.typeName(), toString(type.shape));
    if (const auto& quantization = type.quantization) {
        text += fmt::format(" (scale {:g}, zero point {})", quantization->scale, quantization->zeroPoint);
    }
    return text;
}

std::string describeBytes(double bytes) {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
    return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

}  // namespace sw
