#include "compute/vulkan/shader_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/io/files.h"
#include "core/io/hash.h"

namespace sw::vulkan {
namespace {

namespace fs = std::filesystem;

constexpr size_t mostFiles = 2000;
constexpr size_t fieldLength = 16;

std::string hexField(uint64_t number) {
    return fmt::format("{:016x}", number);
}

std::string hashField(std::string_view text) {
    return hexField(hashOf(text));
}

}  // namespace

// A file is the hash of its rest, the key, the number of SPIR-V words, those words, and the driver's data. Drivers are
// known to crash on damaged data, hence the hash.

std::optional<CompiledShader> ShaderStore::find(const std::string& key) const {
    if (folder_.empty()) return std::nullopt;
    std::string file;
    try {
        file = readFile(pathOf(key));
    } catch (const Error&) {
        return std::nullopt;
    }
    if (file.size() < 2 * fieldLength + key.size()) return std::nullopt;
    std::string_view rest = std::string_view(file).substr(fieldLength);
    if (!file.starts_with(hashField(rest)) || !rest.starts_with(key)) return std::nullopt;
    const size_t words = std::strtoull(std::string(rest.substr(key.size(), fieldLength)).c_str(), nullptr, 16);
    rest.remove_prefix(key.size() + fieldLength);
    if (words == 0 || words > rest.size() / sizeof(uint32_t)) return std::nullopt;
    CompiledShader shader{std::vector<uint32_t>(words), std::string(rest.substr(words * sizeof(uint32_t)))};
    std::memcpy(shader.spirv.data(), rest.data(), words * sizeof(uint32_t));
    return shader;
}

void ShaderStore::keep(const std::string& key, const CompiledShader& shader) {
    if (folder_.empty()) return;
    std::string rest = key + hexField(shader.spirv.size());
    rest.append(reinterpret_cast<const char*>(shader.spirv.data()), shader.spirv.size() * sizeof(uint32_t));
    rest += shader.driverData;
    try {
        fs::create_directories(folder_);
        if (!std::exchange(isTrimmed_, true)) dropOldest();
        writeFile(pathOf(key), hashField(rest) + rest);
    } catch (const std::runtime_error&) {
        folder_.clear();
    }
}

fs::path ShaderStore::pathOf(const std::string& key) const {
    return folder_ / (hashField(key) + ".pipeline");
}

void ShaderStore::dropOldest() const {
    std::vector<std::pair<fs::file_time_type, fs::path>> files;
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
        if (entry.path().extension() == ".pipeline") files.emplace_back(entry.last_write_time(gone), entry.path());
    std::ranges::sort(files);
    for (size_t k = 0; k + mostFiles < files.size(); ++k) fs::remove(files[k].second, gone);
}

}  // namespace sw::vulkan
