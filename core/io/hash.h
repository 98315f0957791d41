#pragma once

#include <cstdint>
#include <string_view>

namespace sw {

/// XXH3, which gives the same on every machine and with every compiler, so that it may be stored.
uint64_t hashOf(std::string_view bytes, uint64_t seed = 0);

}  // namespace sw
