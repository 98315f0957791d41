#include "compute/vulkan/glsl/strict_floats.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "compute/vulkan/glsl/spirv_words.h"

namespace sw::vulkan {
namespace {

using Words = std::vector<uint32_t>;

void appendInstruction(Words& words, spv::Op op, const Words& operands) {
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
    words.insert(words.end(), operands.begin(), operands.end());
}

Words wordsOf(std::string_view text) {
    Words words(text.size() / sizeof(uint32_t) + 1);
    std::memcpy(words.data(), text.data(), text.size());
    return words;
}

bool isFloatArithmetic(spv::Op op) {
    return op == spv::OpFAdd || op == spv::OpFSub || op == spv::OpFMul || op == spv::OpFDiv ||
           op == spv::OpVectorTimesScalar;
}

/// New instructions for one of a module's sections, which SPIR-V wants in a fixed order.
struct Insertion {
    size_t position = 0;
    Words words;
};

}  // namespace

std::vector<uint32_t> withStrictFloats(std::vector<uint32_t> spirv, const FloatControls& controls) {
    Insertion capabilities;
    Insertion modes;
    Insertion decorations;
    uint32_t entryPoint = 0;

    forEachInstruction(spirv, [&](spv::Op op, size_t at, size_t next) {
        if (op == spv::OpCapability) capabilities.position = next;
        if (op == spv::OpDecorate) decorations.position = next;
        if (op == spv::OpEntryPoint) {
            entryPoint = spirv[at + 2];
            modes.position = next;
        }
        if (isFloatArithmetic(op))
            appendInstruction(decorations.words, spv::OpDecorate, {spirv[at + 2], spv::DecorationNoContraction});
    });

    const auto ask = [&](spv::Capability capability, spv::ExecutionMode mode) {
        appendInstruction(capabilities.words, spv::OpCapability, {capability});
        appendInstruction(modes.words, spv::OpExecutionMode, {entryPoint, mode, 32});
    };
    if (controls.keepsSpecialValues)
        ask(spv::CapabilitySignedZeroInfNanPreserve, spv::ExecutionModeSignedZeroInfNanPreserve);

    if (controls.roundsToEven) ask(spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE);
    if (!modes.words.empty())
        appendInstruction(capabilities.words, spv::OpExtension, wordsOf("SPV_KHR_float_controls"));

    // Last first, so that the positions stay true.
    for (const Insertion* insertion : {&decorations, &modes, &capabilities})
        spirv.insert(spirv.begin() + insertion->position, insertion->words.begin(), insertion->words.end());
    return spirv;
}

}  // namespace sw::vulkan
