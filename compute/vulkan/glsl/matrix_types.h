#pragma once

#include <cstdint>
#include <vector>

namespace sw::vulkan {

/// Completes the cooperative matrix types of cooperative_product.comp. GLSL's way to spell a SPIR-V type cannot name
/// another type, so each gives the width of its floats, which this replaces.
std::vector<uint32_t> withMatrixTypes(const std::vector<uint32_t>& spirv);

}  // namespace sw::vulkan
