#pragma once

#include <cstdint>
#include <vector>

namespace sw::vulkan {

/// What a device can be asked to do with float32. It is never asked to keep subnormals, which on older AMD cards nearly
/// doubles the instructions of a product.
struct FloatControls {
    /// NaN, the infinities and the sign of zero.
    bool keepsSpecialValues = false;

    bool roundsToEven = false;
};

/// Makes every float operation of a module round as written, never fused or reordered, and asks for the controls.
/// Without this a driver may do algebra on floats as if they were real numbers.
std::vector<uint32_t> withStrictFloats(std::vector<uint32_t> spirv, const FloatControls& controls);

}  // namespace sw::vulkan
