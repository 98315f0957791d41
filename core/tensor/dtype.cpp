#include "core/tensor/dtype.h"

#include <limits>

namespace sw {

int64_t lowestInteger(DType dtype) {
    return visitDType(dtype,
                      [](auto zero) { return static_cast<int64_t>(std::numeric_limits<decltype(zero)>::min()); });
}

int64_t highestInteger(DType dtype) {
    return visitDType(dtype,
                      [](auto zero) { return static_cast<int64_t>(std::numeric_limits<decltype(zero)>::max()); });
}

std::string_view toString(DType dtype) {
    constexpr std::array names{"float32", "float16", "int8", "uint8", "int32", "int64", "bool"};
    return names[static_cast<size_t>(dtype)];
}

std::optional<DType> parseDType(std::string_view name) {
    for (DType dtype : allDTypes) {
        if (toString(dtype) == name) return dtype;
    }
    return std::nullopt;
}

}  // namespace sw
