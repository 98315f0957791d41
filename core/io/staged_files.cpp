#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "core/io/files.h"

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

/// The right to move files into a folder. Where the file system has no locks, everyone has it.
class CommitLock {
public:
    explicit CommitLock(const fs::path& folder)
        : path_(folder / fmt::format("{}lock{}", stagedPrefix, stagedExtension)) {
        // The one before may have removed the file while this one waited for it.
        for (struct stat status{}; status.st_nlink == 0;) {
            if (descriptor_ >= 0) close(descriptor_);
            descriptor_ = open(path_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0666);
            if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0 || fstat(descriptor_, &status) != 0) break;
        }
    }
    CommitLock(const CommitLock&) = delete;
    CommitLock& operator=(const CommitLock&) = delete;
    ~CommitLock() {
        if (descriptor_ < 0) return;
        unlink(path_.c_str());
        close(descriptor_);
    }

private:
    fs::path path_;
    int descriptor_ = -1;
};

}  // namespace

/// Everyone who has files staged in a folder shares a lock on it. So whoever gets it alone knows that any staged
/// files there have been abandoned.
class StagedFiles::FolderClaim {
public:
    explicit FolderClaim(const fs::path& folder)
        : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
        if (descriptor_ < 0) return;
        if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) clear(folder);
        // Not for ever, since another program may hold the lock for reasons of its own.
        for (int tries = 0; tries < 1000 && flock(descriptor_, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    FolderClaim(const FolderClaim&) = delete;
    FolderClaim& operator=(const FolderClaim&) = delete;
    ~FolderClaim() {
        if (descriptor_ >= 0) close(descriptor_);
    }

private:
    static void clear(const fs::path& folder) {
        std::error_code ignored;
        for (const fs::path& path : fs::directory_iterator(folder, ignored))
            if (path.filename().string().starts_with(stagedPrefix) && path.extension() == stagedExtension)
                fs::remove(path, ignored);
    }

    int descriptor_;
};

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
    if (!claims_.contains(folder)) claims_[folder] = std::make_shared<FolderClaim>(folder);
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
    if (!std::ranges::all_of(parts, write) || std::fflush(file.get()) != 0 || fdatasync(fileno(file.get())) != 0)
        failToWrite(path, "cannot be written", {errno, std::generic_category()});
    if (fs::exists(old)) fs::permissions(temporary, old.permissions(), failure);
}

void StagedFiles::commit() {
    if (staged_.empty()) return;
    // An interrupt waits for the whole of this, which lasts only as long as some renames here and in other processes.
    const std::scoped_lock uninterrupted(Litter::all().mutex);
    const CommitLock turn(staged_.back().target.parent_path());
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
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction current{};
        // One that is ignored, as under nohup, stays so.
        if (sigaction(number, nullptr, &current) == 0 && current.sa_handler != SIG_IGN) sigaddset(&signals, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals] {
        int number = 0;
        sigwait(&signals, &number);
        Litter::all().mutex.lock();
        for (const fs::path& path : Litter::all().files) unlink(path.c_str());
        pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
        raise(number);
    }).detach();
}

void requireWritable(const fs::path& folder) {
    std::error_code ignored;
    fs::path existing = fs::absolute(folder);
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
    if (!fs::is_directory(existing, ignored))
        failToWrite(folder, "cannot be made a folder", std::make_error_code(std::errc::not_a_directory));
    if (access(existing.c_str(), W_OK | X_OK) != 0)
        failToWrite(folder, "cannot be written", {errno, std::generic_category()});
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
