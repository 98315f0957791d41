
#include <algorithm>
#include <mutex>
#include <random>
#include <set>
#include "core/io/files.h"
#include "core/system/system.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stagedPrefix = ".shapewire-";
constexpr std::string_view stagedExtension = ".part";

[[noreturn]] void failToWrite(const fs::path& path, std::string_view complaint, std::error_code cause) {
    const Error error = fileError(path, "{}: {}", complaint, cause.message());
    if (cause.value() == ENOSPC || cause.value() == EDQUOT) throw DiskFull(error);
    throw Error(error);
}

/// All that this process has staged. Whoever holds the mutex is not interrupted.
struct Litter {
    std::mutex mutex;
    std::set<fs::path> files;

    /// Never destroyed, since a signal may come while the program ends.
    static Litter& all() {
        static auto* const litter = new Litter;
        return *litter;
    }

    void remove(const fs::path& path) {
        std::error_code ignored;
        const std::scoped_lock lock(mutex);
        if (files.erase(path) > 0) fs::remove(path, ignored);
    }
};

/// Everyone who has files staged in a folder shares a lock on it. So whoever gets it alone knows that any staged
/// files there have been abandoned.
os::Lock claimFolder(const fs::path& folder) {
    return os::lockShared(folder, [&] {
        std::error_code ignored;
        for (const fs::path& path : fs::directory_iterator(folder, ignored))
            if (path.filename().string().starts_with(stagedPrefix) && path.extension() == stagedExtension)
                fs::remove(path, ignored);
    });
}

}  // namespace

StagedFiles::~StagedFiles() {
    for (const Staged& staged : staged_) Litter::all().remove(staged.temporary);
}

void StagedFiles::add(const fs::path& path, const std::vector<std::string_view>& parts) {
    // Through a link, it is the file linked to that is replaced.
    std::error_code failure;
    const fs::path target = fs::weakly_canonical(fs::absolute(path), failure);
    if (failure) throw fileError(path, "cannot be written: {}", failure.message());
    const fs::file_status old = fs::status(target, failure);
    if (fs::exists(old) && !fs::is_regular_file(old))
        throw fileError(path, "cannot be written: it is not a plain file");

    const fs::path folder = target.parent_path();
    if (!claims_.contains(folder)) claims_[folder] = claimFolder(folder);
    const fs::path temporary =
        folder / fmt::format("{}{:08x}{}", stagedPrefix, std::random_device()(), stagedExtension);
    std::unique_lock lock(Litter::all().mutex);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(temporary.c_str(), "wbx"), std::fclose);
    if (!file) failToWrite(path, "cannot be written", {errno, std::generic_category()});
    Litter::all().files.insert(temporary);
    lock.unlock();
    staged_.push_back({temporary, target});

    const auto write = [&](std::string_view part) {
        return std::fwrite(part.data(), 1, part.size(), file.get()) == part.size();
    };
    if (!std::ranges::all_of(parts, write) || !os::flushToDisk(file.get()))
        failToWrite(path, "cannot be written", {errno, std::generic_category()});
    if (fs::exists(old)) fs::permissions(temporary, old.permissions(), failure);
}

void StagedFiles::commit() {
    if (staged_.empty()) return;
    // An interrupt waits for the whole of this, which lasts only as long as some renames here and in other processes.
    const std::scoped_lock uninterrupted(Litter::all().mutex);
    const os::Lock turn =
        os::lockAlone(staged_.back().target.parent_path() / fmt::format("{}lock{}", stagedPrefix, stagedExtension));
    std::error_code failure;
    for (const fs::path& path : removed_) {
        fs::remove(path, failure);
        if (failure) failToWrite(path, "cannot be removed", failure);
    }
    for (const Staged& staged : staged_) {
        fs::rename(staged.temporary, staged.target, failure);
        if (failure) failToWrite(staged.target, "cannot be written", failure);
        Litter::all().files.erase(staged.temporary);
    }
    staged_.clear();
}

void removeStagedFilesOnInterrupt() {
    os::onInterrupt([] {
        Litter::all().mutex.lock();
        std::error_code ignored;
        for (const fs::path& path : Litter::all().files) fs::remove(path, ignored);
    });
}

void requireWritable(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
    if (!fs::is_directory(existing, ignored))
        failToWrite(folder, "cannot be made a folder", std::make_error_code(std::errc::not_a_directory));
    if (!os::isWritableFolder(existing)) failToWrite(folder, "cannot be written", {errno, std::generic_category()});
}

void makeFolder(const fs::path& folder) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) failToWrite(folder, "cannot be made a folder", failure);
}

void writeFile(const fs::path& path, std::string_view content) {
    StagedFiles files;
    files.add(path, {content});
    files.commit();
}

}  // namespace sw
