#pragma once

#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <functional>
#include <map>
#include "core/graph/value.h"
#include "core/tensor/error.h"

// Failures are thrown as an Error that names the file.
namespace sw {

/// The complaint continues a sentence that begins with the file's name.
template <typename... Args>
Error fileError(const std::filesystem::path& path, fmt::format_string<Args...> complaint, Args&&... args) {
    return Error("{} {}", quote(path.string()), fmt::format(complaint, std::forward<Args>(args)...));
}

class DiskFull : public Error {
public:
    explicit DiskFull(const Error& error) : Error(error) {}
};

class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);
    /// Over bytes that outlive it, such as an archive's member. The path is only for messages.
    InputFile(std::filesystem::path path, std::span<std::byte> bytes);

    const std::filesystem::path& path() const { return path_; }
    int64_t size() const { return size_; }
    /// All of these bytes, or an error.
    void read(int64_t offset, int64_t count, void* target) const;
    std::string read(int64_t offset, int64_t count) const;

private:
    friend class MappedFile;
    std::filesystem::path path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    int64_t size_ = 0;
};

/// A file's bytes, of which only those that are looked at are read.
class MappedFile {
public:
    explicit MappedFile(const std::filesystem::path& path);

    std::string_view bytes() const { return bytes_; }

private:
    std::string_view bytes_;
    std::shared_ptr<void> mapping_;
};

/// Smaller tensors are read at once, and larger ones only when their elements are needed.
inline constexpr int64_t leastDeferredBytes = 4096;

/// A file to be opened later, which must then still be as it is now.
class DeferredFile {
public:
    explicit DeferredFile(const std::filesystem::path& path);

    InputFile open() const;

private:
    std::filesystem::path path_;
    std::filesystem::file_time_type modified_;
};

std::string readFile(const std::filesystem::path& path);

/// Also that the file can be read. `kind` is for the message: "a graph file".
void requireAtMost(const std::filesystem::path& path, int64_t bytes, std::string_view kind);

/// Files that appear whole or not at all. Each is first written beside its target, and `commit` moves them all into
/// place; without it, the targets stay as they were. What a killed process left in a folder is cleared on the way.
class StagedFiles {
public:
    struct Staged {
        std::filesystem::path temporary;
        std::filesystem::path target;
    };

    StagedFiles() = default;
    StagedFiles(const StagedFiles&) = delete;
    StagedFiles& operator=(const StagedFiles&) = delete;
    ~StagedFiles();

    /// The file's content is the parts, one after another.
    void add(const std::filesystem::path& path, const std::vector<std::string_view>& parts);
    /// Has `commit` remove this file, if it is there, before it moves any.
    void removeFirst(std::filesystem::path path) { removed_.push_back(std::move(path)); }
    const std::vector<Staged>& staged() const { return staged_; }
    /// Processes whose last files go to one folder take turns, so that it never holds some files of each.
    void commit();

private:
    std::vector<Staged> staged_;
    std::vector<std::filesystem::path> removed_;
    std::map<std::filesystem::path, std::shared_ptr<void>> claims_;
};

/// From now on, Ctrl+C and its like first remove what is staged. Call it before any thread starts.
void removeStagedFilesOnInterrupt();

/// Before work whose results will go to this folder, which need not exist yet.
void requireWritable(const std::filesystem::path& folder);

/// With any that are missing above it.
void makeFolder(const std::filesystem::path& folder);

/// Whole or not at all.
void writeFile(const std::filesystem::path& path, std::string_view content);

/// A path as a user wrote it, from a folder. A leading "~/" is the home folder.
std::filesystem::path resolvePath(const std::filesystem::path& written, const std::filesystem::path& folder = {});

/// In lower case, with its dot.
std::string extensionOf(const std::filesystem::path& path);

/// A file name stem for each of these different names: the name itself where that is safe, and no two alike.
std::vector<std::string> safeStems(const std::vector<std::string>& names);

}  // namespace sw
