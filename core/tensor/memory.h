#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace sw {

using Bytes = std::shared_ptr<std::byte>;

/// Uninitialised memory aligned to 64 bytes, with 128 more after the end that vector loads may touch.
/// Throws Error if the machine does not have it.
Bytes allocateBytes(int64_t count);

/// The most that this process could hold.
int64_t memoryLimit();

}  // namespace sw
