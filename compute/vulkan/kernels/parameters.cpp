#include "compute/vulkan/kernels/parameters.h"

#include <algorithm>
#include <bit>

namespace sw::vulkan {

int Parameters::add(int64_t value) {
    if (used_ == std::ssize(words_)) words_.resize(words_.size() + 4);
    set(used_, value);
    return used_++;
}

// Division by multiplying: n / size = (n + high32(n * multiplier)) >> shift, for any n below 2^31.
int Parameters::addDivisor(int64_t size) {
    const uint64_t divisor = std::clamp<int64_t>(size, 1, INT32_MAX);
    const int shift = static_cast<int>(std::bit_width(divisor - 1));
    const uint64_t multiplier = (((uint64_t{1} << shift) - divisor) << 32) / divisor + 1;

    startVector();
    const int position = add(static_cast<int64_t>(divisor));
    add(static_cast<int64_t>(multiplier));
    add(shift);
    add(0);
    return position;
}

}  // namespace sw::vulkan
