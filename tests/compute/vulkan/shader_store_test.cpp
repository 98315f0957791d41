#include "compute/vulkan/shader_store.h"

#include <gmock/gmock.h>

#include "core/io/files.h"
#include "tests/compute/vulkan/harness.h"
#include "tests/support/fed_builder.h"
#include "tests/support/scratch.h"

namespace sw::vulkan {
namespace {

namespace fs = std::filesystem;

fs::path onlyFileIn(const fs::path& folder) {
    const std::vector<fs::path> files(fs::directory_iterator(folder), {});
    EXPECT_EQ(files.size(), 1);
    return files.at(0);
}

TEST(ShaderStore, GivesBackWhatItKeptAndNothingThatIsDamaged) {
    const test::Scratch scratch;
    ShaderStore(scratch / "cache").keep("key", {{1, 2, 3}, "driver"});
    const ShaderStore store(scratch / "cache");
    EXPECT_THAT(store.find("key"), testing::Optional(testing::FieldsAre(testing::ElementsAre(1, 2, 3), "driver")));
    EXPECT_FALSE(store.find("other"));

    const fs::path file = onlyFileIn(scratch / "cache");
    const std::string whole = readFile(file);
    for (size_t at = 0; at < whole.size(); ++at) {
        std::string changed = whole;
        changed[at] ^= 4;
        for (const std::string& damaged : {changed, whole.substr(0, at)}) {
            writeFile(file, damaged);
            EXPECT_FALSE(store.find("key")) << at;
        }
    }
}

TEST(ShaderStore, ASecondProcessCompilesNothingAndADamagedOrUnusableCacheChangesNoResult) {
    const test::Scratch scratch;
    const test::ProgramCase halving{"halving", [](test::FedBuilder& b) { return Refs{noise(b, {9}) / 2}; }};
    const auto compilesAnew = [&](const fs::path& folder) {
        CommandCounts counts;
        Options options = countingInto(counts);
        options.cacheFolder = folder;
        test::expectMatchesReference(*makeBackend(options), halving);
        return counts.contains("vkGetPipelineCacheData");
    };
    EXPECT_TRUE(compilesAnew(scratch / "cache"));
    EXPECT_FALSE(compilesAnew(scratch / "cache"));

    const fs::path file = onlyFileIn(scratch / "cache");
    fs::resize_file(file, fs::file_size(file) - 9);
    EXPECT_TRUE(compilesAnew(scratch / "cache"));
    EXPECT_FALSE(compilesAnew(scratch / "cache"));
    EXPECT_TRUE(compilesAnew(file / "not a folder"));
}

}  // namespace
}  // namespace sw::vulkan
