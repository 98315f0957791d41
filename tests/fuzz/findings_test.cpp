#include <gmock/gmock.h>

#include "core/io/files.h"
#include "tests/fuzz/readers.h"
#include "tests/support/graphs.h"

namespace sw::fuzz {
namespace {

TEST(Findings, NoneThatAFuzzerMadeIsAFaultAnyMore) {
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(test::sourcePath("tests/fuzz/findings"))) {
        const std::string extension = extensionOf(file);
        const auto* reader =
            std::ranges::find(readers, extension == ".json" ? "graph" : extension.substr(1), &Reader::name);
        ASSERT_NE(reader, readers.end()) << file;
        EXPECT_NO_THROW(reader->exercise(readFile(file))) << file;
        ++count;
    }
    EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace sw::fuzz
