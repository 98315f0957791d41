#pragma once

#include <array>
#include <string_view>

// Each gives a reader some bytes, and puts what it accepts through all that the programs would do with it. An Error is
// a fair answer to any bytes. Any other exception, a crash or a sanitizer's report is a fault.
namespace sw::fuzz {

struct Reader {
    std::string_view name;
    void (*exercise)(std::string_view bytes);
};

extern const std::array<Reader, 4> readers;

}  // namespace sw::fuzz
