#include "compute/vulkan/glsl/matrix_types.h"

#include <map>
#include <span>

#include "compute/vulkan/glsl/spirv_words.h"

namespace sw::vulkan {

std::vector<uint32_t> withMatrixTypes(const std::vector<uint32_t>& spirv) {
    constexpr uint32_t matrixType = 4456;
    std::map<uint32_t, std::span<const uint32_t>> floatsByWidth;
    forEachInstruction(spirv, [&](spv::Op op, size_t at, size_t end) {
        if (op == spv::OpTypeFloat) floatsByWidth[spirv[at + 2]] = std::span(spirv).subspan(at, end - at);
    });
    std::vector<uint32_t> words(spirv.begin(), spirv.begin() + spirvHeaderWords);
    bool areDeclared = false;
    forEachInstruction(spirv, [&](spv::Op op, size_t at, size_t end) {
        // The float types move before all others, since a type must be declared before it is used.
        if (op >= spv::OpTypeVoid && op <= spv::OpTypeFunction && !areDeclared) {
            for (const auto& [width, type] : floatsByWidth) words.insert(words.end(), type.begin(), type.end());
            areDeclared = true;
        }
        if (op == spv::OpTypeFloat) return;
        words.insert(words.end(), spirv.data() + at, spirv.data() + end);
        if (op == matrixType) words[words.size() - (end - at) + 2] = floatsByWidth.at(spirv[at + 2])[1];
    });
    return words;
}

}  // namespace sw::vulkan
