#include "core/io/hash.h"

#include <xxhash.h>

namespace sw {

uint64_t hashOf(std::string_view bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace sw
