#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "core/system/system.h"

namespace sw::os {
namespace {

/// What a container or a scheduler allows: the least in this process's control group and those above it.
int64_t controlGroupLimit() {
    int64_t least = INT64_MAX;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        for (std::string group = line.substr(3) + "/"; !group.empty();) {
            group.erase(group.rfind('/'));
            int64_t bytes = 0;
            if (std::ifstream("/sys/fs/cgroup" + group + "/memory.max") >> bytes) least = std::min(least, bytes);
        }
    }
    return least;
}

}  // namespace

int64_t usableMemoryBytes() {
    rlimit addressSpace{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &addressSpace);
    const auto machine = std::min<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), addressSpace.rlim_cur);
    return std::min(static_cast<int64_t>(machine), controlGroupLimit());
}

std::shared_ptr<std::byte> allocate(size_t bytes) {
    constexpr size_t lineBytes = 64;
    constexpr size_t hugePageBytes = size_t{2} << 20;
    const bool isLarge = bytes >= 2 * hugePageBytes;
    void* memory = nullptr;
    if (posix_memalign(&memory, isLarge ? hugePageBytes : lineBytes, bytes) != 0) return nullptr;
    // Fewer page faults and TLB misses while streaming through a tensor.
    if (isLarge) madvise(memory, bytes, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(memory), std::free};
}

std::shared_ptr<void> mapFile(std::FILE* file, size_t bytes) {
    void* start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (start == MAP_FAILED) return nullptr;
    return {start, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

bool flushToDisk(std::FILE* file) {
    return std::fflush(file) == 0 && fdatasync(fileno(file)) == 0;
}

std::shared_ptr<const std::filesystem::path> makeTemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "shapewire-XXXXXX";
    if (!mkdtemp(name.data())) return nullptr;
    return {new std::filesystem::path(name), [](const std::filesystem::path* folder) {
                std::error_code ignored;
                std::filesystem::remove_all(*folder, ignored);
                delete folder;
            }};
}

bool isWritableFolder(const std::filesystem::path& folder) {
    return access(folder.c_str(), W_OK | X_OK) == 0;
}

Lock lockAlone(const std::filesystem::path& file) {
    int descriptor = -1;
    // The one before may have removed the file while this one waited for it.
    for (struct stat status{}; status.st_nlink == 0;) {
        if (descriptor >= 0) close(descriptor);
        descriptor = open(file.c_str(), O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0) return nullptr;
        if (flock(descriptor, LOCK_EX) != 0 || fstat(descriptor, &status) != 0) break;
    }
    return {nullptr, [descriptor, file](void*) {
                unlink(file.c_str());
                close(descriptor);
            }};
}

Lock lockShared(const std::filesystem::path& folder, const std::function<void()>& whenAlone) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return nullptr;
    Lock lock(nullptr, [descriptor](void*) { close(descriptor); });
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) whenAlone();
    // Not for ever, since another program may hold the lock for reasons of its own.
    for (int tries = 0; tries < 1000 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return lock;
}

void onInterrupt(std::function<void()> tidy) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction current{};
        // One that is ignored, as under nohup, stays so.
        if (sigaction(number, nullptr, &current) == 0 && current.sa_handler != SIG_IGN) sigaddset(&signals, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([signals, tidy = std::move(tidy)] {
        int number = 0;
        sigwait(&signals, &number);
        tidy();
        pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
        raise(number);
    }).detach();
}

void ignoreBrokenPipes() {
    std::signal(SIGPIPE, SIG_IGN);
}

bool isErrorOutputOnTerminal() {
    return isatty(STDERR_FILENO) != 0;
}

std::string processorName() {
    std::ifstream description("/proc/cpuinfo");
    for (std::string line; std::getline(description, line);) {
        const size_t separator = line.find(": ");
        if (line.starts_with("model name") && separator != std::string::npos) return line.substr(separator + 2);
    }
    return "CPU";
}

void* findSymbol(const char* library, const char* symbol) {
    void* loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    return loaded ? dlsym(loaded, symbol) : nullptr;
}

}  // namespace sw::os
