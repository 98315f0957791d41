#include <gmock/gmock.h>

#include "core/io/conversion.h"
#include "core/io/json.h"
#include "core/io/named_arrays.h"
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
        return wanted ? convertArray(readNpy(path), *wanted, path).tensor : readNpy(path);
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

TEST_F(Npy, ReadsTheHeaderHoweverItIsSpacedOrSpelt) {
    EXPECT_EQ(read("u1", "\tTrue, 'shape':\n(2,\t2)", "\1\2\3\4"), Tensor::of(DType::UInt8, {2, 2}, {1, 3, 2, 4}));
    for (const char* descr : {"f4", "=f4", "<f", "float32"})
        EXPECT_EQ(read(descr, "False, 'shape': ()", "\0\0\0\x40"s), Tensor::of(DType::Float32, {}, {2})) << descr;
    EXPECT_THROW(read("u1", "1, 'shape': ()", "\1"), Error);
}

TEST_F(Npy, AConversionSaysWhenItOverflows) {
    const Tensor large = Tensor::of(DType::Float64, {3}, {65504, 1e5, -INFINITY});
    EXPECT_EQ(convertArray(large, DType::Float16, path).overflow, "1 value overflowed float16, and became infinite");
    EXPECT_EQ(convertArray(large, DType::Float32, path).overflow, "");
}

TEST_F(Npy, ALargeArrayIsReadWhenItIsNeededAndOnlyFromTheSameFile) {
    writeNpy(path, Tensor::filled(DType::Float32, {2000}, 1));
    const Tensor early = readNpyLater(path);
    const Tensor late = readNpyLater(path);
    early.load();
    last_write_time(path, last_write_time(path) + std::chrono::seconds(1));
    EXPECT_EQ(early.at(1999).real(), 1);
    EXPECT_THAT([&] { late.load(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("has changed")));
}

TEST(Safetensors, AreReadByName) {
    const test::Scratch scratch;
    const std::string header = R"({"__metadata__": {}, "a": {"dtype": "BF16", "shape": [1], "data_offsets": [0, 2]},
                                   "b": {"dtype": "I8", "shape": [2], "data_offsets": [2, 4]}})";
    const std::string bytes = static_cast<char>(header.size()) + "\0\0\0\0\0\0\0"s + header + "\x80\x3F\x05\xFF";
    writeFile(scratch / "w.safetensors", bytes);
    const auto arrays = readNamedArrays(scratch / "w.safetensors");
    EXPECT_EQ(arrays.at("a"), Tensor::of(DType::BFloat16, {1}, {1}));
    EXPECT_EQ(arrays.at("b"), Tensor::of(DType::Int8, {2}, {5, -1}));
    writeFile(scratch / "w.safetensors", bytes.substr(0, bytes.size() - 1));
    EXPECT_THAT([&] { readNamedArrays(scratch / "w.safetensors"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("cut off")));
}

TEST(Json, NamesCommonMistakesAndWhatToWrite) {
    for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
             {"{\"a\": [1,\n 2,\n]}", "trailing comma at line 2, column 3"},
             {"{“a”: 1}", "curly quote at line 1, column 2"},
             {"{\"a”: 1,\n\"b\": 2}", "curly quote at line 1, column 4"},
             {"{'a': 1}", "single quote"},
             {R"({"é": NaN})", R"(line 1, column 7. Write "nan")"},
             {"[nan]", R"(Write "nan")"},
             {"[-Infinity]", R"("-inf")"},
             {"[True]", "Write true"},
             {" \n", "it is empty"},
             {"{\"caf\xE9\": 1}", "not UTF-8 at line 1, column 6"},
             {"\xFF\xFE{\0}\0"s, "UTF-16"},
             {R"({"a": [1)", "cut off"}})
        EXPECT_THAT([given = text] { parseJson(given); }, testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
}

TEST(StagedFiles, ClearWhatWasAbandonedButNotWhatAnotherIsWriting) {
    const test::Scratch scratch;
    writeFile(scratch / "left", "");
    std::filesystem::rename(scratch / "left", scratch / ".shapewire-0badf00d.part");
    StagedFiles first;
    first.add(scratch / "a", {"first"});
    EXPECT_FALSE(exists(scratch / ".shapewire-0badf00d.part"));
    writeFile(scratch / "b", "second");
    first.commit();
    EXPECT_EQ(readFile(scratch / "a"), "first");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 2);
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
            EXPECT_EQ(convertArray(readNpy(path), dtype, path).tensor, tensor) << toString(dtype);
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
