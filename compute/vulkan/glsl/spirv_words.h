#pragma once

#include <cstddef>
#include <cstdint>
#include <spirv/unified1/spirv.hpp>
#include <vector>

namespace sw::vulkan {

inline constexpr size_t spirvHeaderWords = 5;

/// Calls `visitor(op, at, end)` with the positions of each instruction's first word and of the word after its last.
template <typename Visitor>
void forEachInstruction(const std::vector<uint32_t>& spirv, Visitor&& visitor) {
    for (size_t at = spirvHeaderWords, end = 0; at < spirv.size(); at = end) {
        end = at + (spirv[at] >> spv::WordCountShift);
        visitor(static_cast<spv::Op>(spirv[at] & spv::OpCodeMask), at, end);
    }
}

}  // namespace sw::vulkan
