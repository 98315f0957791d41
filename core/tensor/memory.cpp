#include "core/tensor/memory.h"

#include <algorithm>
#include <cstdlib>
#include "core/system/system.h"

#include "core/tensor/error.h"
#include "core/tensor/shape.h"

namespace sw {
namespace {

int64_t chosenLimit() {
    const char* text = std::getenv("SHAPEWIRE_MEMORY_MIB");
    const int64_t mebibytes = text ? std::strtoll(text, nullptr, 10) : 0;
    return mebibytes > 0 && mebibytes < INT32_MAX ? mebibytes << 20 : INT64_MAX;
}

}  // namespace

Bytes allocateBytes(int64_t count) {
    constexpr size_t spareBytes = 128;
    Bytes memory = count > memoryLimit() ? nullptr : os::allocate(static_cast<size_t>(count) + spareBytes);
    if (!memory) throw Error("there is not enough memory for {}", describeBytes(static_cast<double>(count)));
    return memory;
}

int64_t memoryLimit() {
    static const int64_t limit = std::min(os::usableMemoryBytes(), chosenLimit());
    return limit;
}

}  // namespace sw
