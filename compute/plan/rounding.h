#pragma once

#include <cstdint>

namespace sw {

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr int64_t roundUp(int64_t value, int64_t multiple) {
    return divideUp(value, multiple) * multiple;
}

/// The size of the fewest parts of about equal size, none larger than `most`.
constexpr int64_t evenPart(int64_t count, int64_t most) {
    return divideUp(count, divideUp(count, most));
}

}  // namespace sw
