#include "core/tensor/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/tensor/error.h"
#include "core/tensor/shape.h"

namespace sw {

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
        return static_cast<int64_t>(
            std::min<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), addressSpace.rlim_cur));
    }();
    return limit;
}

}  // namespace sw
