#include "compute/vulkan/glsl/compiler.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <map>
#include <mutex>

#include "core/io/hash.h"
#include "core/tensor/error.h"

namespace sw::vulkan {
namespace {

const std::map<std::string_view, std::string_view>& shaderFiles() {
    static const std::map<std::string_view, std::string_view> files{
#include "shader_files.inc"
    };
    return files;
}

std::string_view shaderFile(std::string_view name) {
    return shaderFiles().at(name);
}

class EmbeddedIncluder final : public glslang::TShader::Includer {
public:
    explicit EmbeddedIncluder(std::string_view generated) : generated_(generated) {}

    IncludeResult* includeLocal(const char* name, const char*, size_t) override {
        const std::string_view text = std::string_view(name) == "generated" ? generated_ : shaderFile(name);
        return new IncludeResult(name, text.data(), text.size(), nullptr);
    }
    void releaseInclude(IncludeResult* result) override { delete result; }

private:
    std::string_view generated_;
};

constexpr auto vulkanRules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);

bool parse(glslang::TShader& shader, std::string_view text, std::string_view generated) {
    const char* start = text.data();
    const int length = static_cast<int>(text.size());
    shader.setStringsWithLengths(&start, &length, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
    EmbeddedIncluder includer(generated);
    return shader.parse(GetDefaultResources(), 450, false, vulkanRules, includer);
}

}  // namespace

void ShaderSource::define(std::string_view name, int64_t value) {
    macros += fmt::format("#define {} {}\n", name, value);
}

uint64_t shaderFilesHash() {
    uint64_t hash = 0;
    for (const auto& file : shaderFiles()) hash = hashOf(file.second, hash);
    return hash;
}

void warmUpCompiler() {
    static std::once_flag once;
    std::call_once(once, [] {
        glslang::InitializeProcess();
        glslang::TShader shader(EShLangCompute);
        parse(shader, "#version 450\nvoid main() {}\n", "");
    });
}

std::vector<uint32_t> compileShader(const ShaderSource& source) {
    warmUpCompiler();
    glslang::TShader shader(EShLangCompute);
    shader.setPreamble(source.macros.c_str());
    glslang::TProgram program;
    program.addShader(&shader);
    if (!parse(shader, shaderFile(source.skeleton), source.generated) || !program.link(vulkanRules))
        throw Error("the shader {} does not compile, which is a fault in Shapewire: {}{}", source.skeleton,
                    shader.getInfoLog(), program.getInfoLog());
    std::vector<uint32_t> spirv;
    glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), spirv);
    return spirv;
}

}  // namespace sw::vulkan
