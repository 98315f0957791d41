#include "core/tensor/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/tensor/error.h"
#include "core/tensor/shape.h"

namespace sw {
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

int64_t chosenLimit() {
    const char* text = std::getenv("SHAPEWIRE_MEMORY_MIB");
    const int64_t mebibytes = text ? std::strtoll(text, nullptr, 10) : 0;
    return mebibytes > 0 && mebibytes < INT32_MAX ? mebibytes << 20 : INT64_MAX;
}

}  // namespace

Bytes allocateBytes(int64_t count) {
    constexpr size_t vectorBytes = 64;
    constexpr size_t hugePageBytes = size_t{2} << 20;
    const size_t padded = static_cast<size_t>(count) + 2 * vectorBytes;
    const bool large = padded >= 2 * hugePageBytes;
    void* memory = nullptr;
    if (count > memoryLimit() || posix_memalign(&memory, large ? hugePageBytes : vectorBytes, padded) != 0) {
        throw Error("there is not enough memory for {}", describeBytes(static_cast<double>(count)));
    }
    // Fewer page faults and TLB misses while streaming through a tensor.
    if (large) madvise(memory, padded, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(memory), std::free};
}

int64_t memoryLimit() {
    static const int64_t limit = [] {
        rlimit addressSpace{RLIM_INFINITY, RLIM_INFINITY};
        getrlimit(RLIMIT_AS, &addressSpace);
        const auto machine = std::min<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), addressSpace.rlim_cur);
        return std::min({static_cast<int64_t>(machine), controlGroupLimit(), chosenLimit()});
    }();
    return limit;
}

}  // namespace sw
