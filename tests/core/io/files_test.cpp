#include <gmock/gmock.h>

#include "core/io/npy.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace sw {
namespace {

using namespace std::string_literals;

class Npy : public testing::Test {
protected:
    /// Laid out by hand, as NumPy's format document describes version 1.
    Tensor read(const std::string& descr, const std::string& rest, const std::string& data,
                std::optional<DType> wanted = {}) {
        const std::string header = "{'descr': '" + descr + "', 'fortran_order': " + rest + ", }\n";
        writeFile(path, "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data);
        return readNpy(path, wanted).tensor;
    }

    test::Scratch scratch;
    std::filesystem::path path = scratch / "array.npy";
};

TEST_F(Npy, ReadsOtherOrdersAndTypes) {
    EXPECT_EQ(read(">i2", "False, 'shape': (2,)", "\x01\x02\xFF\xFE"), Tensor::of(DType::Int16, {2}, {258, -2}));
    EXPECT_EQ(read("|u1", "True, 'shape': (2, 3)", "\1\2\3\4\5\6"),
              Tensor::of(DType::UInt8, {2, 3}, {1, 3, 5, 2, 4, 6}));
    EXPECT_EQ(read("<f8", "False, 'shape': ()", "\0\0\0\0\0\0\0\x40"s, DType::Int8), Tensor::of(DType::Int8, {}, {2}));
    EXPECT_EQ(read("|b1", "False, 'shape': (2,)", "\0\7"s), Tensor::of(DType::Bool, {2}, {false, true}));
}

TEST_F(Npy, RefusesWhatItCannotReadRightly) {
    const auto refusal = [](const char* cause) {
        return testing::ThrowsMessage<Error>(
            testing::AllOf(testing::HasSubstr("array.npy"), testing::HasSubstr(cause)));
    };
    EXPECT_THAT([&] { read("<f4", "False, 'shape': (2,)", "1234567"); }, refusal("cut off"));
    EXPECT_THAT([&] { read("<f4", "False, 'shape': (9000000000, 9000000000)", ""); }, refusal("cut off"));
    EXPECT_THAT([&] { read("<f4", "False, 'shape': (-1,)", ""); }, refusal("damaged"));
    EXPECT_THAT([&] { read("|O", "False, 'shape': (1,)", "12345678"); }, refusal("pickled"));
    EXPECT_THAT([&] { read("<i2", "False, 'shape': (1,)", "\0\1"s, DType::UInt8); }, refusal("256"));
}

TEST_F(Npy, WritesTheHeaderThatNumPyWrites) {
    writeNpy(path, Tensor::of(DType::UInt8, {2}, {65, 66}));
    const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }";
    EXPECT_EQ(readFile(path), "\x93NUMPY\x01\0\x76\0"s + header + std::string(117 - header.size(), ' ') + "\nAB");
}

TEST_F(Npy, EveryTypeComesBackAsWritten) {
    std::mt19937 random(1);
    for (DType dtype : allDTypes) {
        for (const Dims& dims : {Dims{}, Dims{0, 2}, Dims{3, 2, 5}}) {
            const Tensor tensor = test::randomTensor(random, dtype, dims);
            writeNpy(path, tensor);
            EXPECT_EQ(readNpy(path, dtype).tensor, tensor) << toString(dtype);
        }
    }
}

TEST(StagedFiles, AFailureLeavesEveryTargetAsItWas) {
    const test::Scratch scratch;
    writeFile(scratch / "kept", "old");
    {
        StagedFiles files;
        files.add(scratch / "kept", {"new"});
        EXPECT_THROW(files.add(scratch / "no such folder/other", {"new"}), Error);
    }
    EXPECT_EQ(readFile(scratch / "kept"), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(SafeStems, StayInTheirFolderAndDiffer) {
    EXPECT_THAT(safeStems({"a/b", "a_b", "../up", "a:b", "größe 图", std::string(400, 'x')}),
                testing::ElementsAre("a_b_2", "a_b", "_.._up", "a_b_3", "größe 图", std::string(150, 'x')));
}

}  // namespace
}  // namespace sw
