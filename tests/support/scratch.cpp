#include "tests/support/scratch.h"

#include <system_error>

#include "core/system/system.h"

namespace sw::test {

Scratch::Scratch() : folder_(os::makeTemporaryFolder()) {
    if (!folder_) throw std::system_error(errno, std::generic_category(), "a temporary folder");
}

}  // namespace sw::test
