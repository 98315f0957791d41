#include "tests/support/scratch.h"

#include <cstdlib>
#include <system_error>

namespace sw::test {

Scratch::Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "shapewire-XXXXXX";
    if (!mkdtemp(pattern.data())) throw std::system_error(errno, std::generic_category(), pattern);
    path_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace sw::test
