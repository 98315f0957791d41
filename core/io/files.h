#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Failures are thrown as an Error that names the file.
namespace sw {

std::string readFile(const std::filesystem::path& path);

/// Files that appear whole or not at all. Each is first written beside its target, and `commit` moves them all into
/// place; without it, the targets stay as they were.
class StagedFiles {
public:
    StagedFiles() = default;
    StagedFiles(const StagedFiles&) = delete;
    StagedFiles& operator=(const StagedFiles&) = delete;
    ~StagedFiles();

    /// The file's content is the parts, one after another.
    void add(const std::filesystem::path& path, const std::vector<std::string_view>& parts);
    void commit();

private:
    struct Staged {
        std::filesystem::path temporary;
        std::filesystem::path target;
    };
    std::vector<Staged> staged_;
};

/// Whole or not at all.
void writeFile(const std::filesystem::path& path, std::string_view content);

/// In lower case, with its dot.
std::string extensionOf(const std::filesystem::path& path);

/// A file name stem for each of the names: the name itself where that is safe, and no two alike in any letter case.
std::vector<std::string> safeStems(const std::vector<std::string>& names);

}  // namespace sw
