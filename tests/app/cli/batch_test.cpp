#include <sstream>

#include "core/io/npy.h"
#include "tests/app/cli/command_line.h"
#include "tests/support/graphs.h"

namespace sw::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Batch : public CommandLine {
protected:
    void SetUp() override { writeModel("prod"); }

    void writeModel(const std::string& mode) {
        writeGraph(fmt::format(R"(
            {{"id": "x", "op": "input", "attrs": {{"dtype": "int32", "shape": ["n"]}}}},
            {{"id": "z", "op": "input", "attrs": {{"dtype": "int32", "shape": [1], "values": [2]}}}},
            {{"id": "both", "op": "eltwise", "inputs": ["x", "z"], "attrs": {{"mode": "{}"}}}},
            {{"id": "y", "op": "output", "inputs": ["both"]}})",
                               mode));
    }

    static Tensor array(int value, int64_t length = 3) { return Tensor::filled(DType::Int32, {length}, value); }

    void writeItem(const fs::path& name, const Tensor& values) {
        makeFolder((scratch / name).parent_path());
        writeNpy(scratch / name, values);
    }

    void writeItems(int count, int64_t length = 3) {
        for (int k = 0; k < count; ++k) writeItem(fmt::format("in/{}.npy", k), array(k, length));
    }

    Tensor resultOf(const std::string& item) { return readNpy(scratch / "out" / item / "y.npy"); }

    /// Each item's status.
    std::map<std::string, std::string> batch(const std::vector<std::string>& flags,
                                             const std::string& pattern = "x=in/*.npy") {
        std::vector<std::string> words{"batch", "graph.json", "-i", pattern, "-o", "out"};
        words.insert(words.end(), flags.begin(), flags.end());
        last = call(words);
        std::map<std::string, std::string> statuses;
        std::istringstream lines(last.out);
        for (std::string line; std::getline(lines, line);) {
            const Fields fields = parseJson(line).fields();
            statuses[fields["item"].text()] = fields["status"].text();
        }
        return statuses;
    }

    int shell(const QString& command) {
        QProcess process;
        environment.insert("SHAPEWIRE", SHAPEWIRE_PROGRAM);
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(scratch.path().c_str());
        process.start("bash", {"-c", command});
        EXPECT_TRUE(process.waitForFinished(120000));
        last.err = process.readAllStandardError().toStdString();
        last.out = process.readAllStandardOutput().toStdString();
        return process.exitCode();
    }

    Finished last;
};

TEST_F(Batch, GoesOnPastABadItemAndFollowsChangingSizes) {
    for (int k = 0; k < 9; ++k) writeItem(fmt::format("in/{}.npy", k), array(k, 1 + k / 3));
    writeFile(scratch / "in/4.npy", "damaged");
    writeFile(scratch / "in/._0.npy", "what macOS leaves behind");
    const auto statuses = batch({});
    EXPECT_EQ(last.status, 1);
    EXPECT_THAT(last.err, HasSubstr("in/4.npy"));
    ASSERT_EQ(statuses.size(), 9);
    for (int k = 0; k < 9; ++k) {
        EXPECT_EQ(statuses.at(std::to_string(k)), k == 4 ? "failed" : "done");
        if (k != 4) {
            EXPECT_EQ(resultOf(std::to_string(k)), array(2 * k, 1 + k / 3));
        }
    }
}

TEST_F(Batch, AnInputThatDecidesAShapeIsHeededForEachItem) {
    writeGraph(R"(
        {"id": "x", "op": "input", "attrs": {"dtype": "int64", "shape": [2]}},
        {"id": "data", "op": "constant", "attrs": {"dtype": "int32", "shape": [60], "fill": "count"}},
        {"id": "folded", "op": "reshape", "inputs": ["data", "x"], "attrs": {"shape": "wired"}},
        {"id": "y", "op": "output", "inputs": ["folded"]})");
    for (int k = 1; k <= 6; ++k) writeItem(fmt::format("in/{}.npy", k), Tensor::of(DType::Int64, {2}, {k, 60 / k}));
    batch({});
    for (int k = 1; k <= 6; ++k) EXPECT_EQ(resultOf(std::to_string(k)).dims(), (Dims{k, 60 / k}));
}

TEST_F(Batch, PatternsPairUpByStemAndAPlainFileServesAll) {
    writeItems(2);
    writeItem("other/[1]/1.npy", array(10, 1));
    writeItem("other/[1]/=1+1 <b>.npy", array(20, 1));
    EXPECT_THAT(batch({"-i", "z=other/*/*.npy"}),
                ElementsAre(Pair("0", "failed"), Pair("1", "done"), Pair("=1+1 <b>", "failed")));
    EXPECT_EQ(resultOf("1"), array(10));
    EXPECT_THAT(batch({"-i", "z=other/[1]/=1+1 <b>.npy"}, "x=in"), ElementsAre(Pair("0", "done"), Pair("1", "done")));
    EXPECT_EQ(resultOf("1"), array(20));
}

TEST_F(Batch, NoMatchTwinStemsAndABadShardAreRefused) {
    batch({});
    EXPECT_THAT(last.err, HasSubstr("matches no file"));
    writeItem("a/same.npy", array(1));
    writeItem("b/same.npy", array(1));
    batch({}, "x=?/same.npy");
    EXPECT_EQ(last.status, 1);
    EXPECT_THAT(last.err, HasSubstr("one stem"));
    for (const char* shard : {"3/3", "0/0", "1", "-1/2", "a/b"}) {
        batch({"--shard", shard}, "x=a");
        EXPECT_EQ(last.status, 2) << shard;
    }
}

TEST_F(Batch, ResumingRedoesOnlyWhatHasChangedOrIsGone) {
    writeItems(4);
    batch({});
    writeItem("in/1.npy", array(7));
    fs::remove(scratch / "out/2/y.npy");
    fs::resize_file(scratch / "out/3/y.npy", 130);
    EXPECT_THAT(batch({"--resume"}),
                ElementsAre(Pair("0", "skipped"), Pair("1", "done"), Pair("2", "done"), Pair("3", "done")));
    EXPECT_EQ(resultOf("1"), array(14));
    writeModel("sum");
    EXPECT_THAT(batch({"--resume"}), testing::Each(Pair(testing::_, "done")));
    EXPECT_EQ(resultOf("1"), array(9));
}

TEST_F(Batch, ResumesFromTheReceiptsOfTheFirstRelease) {
    fs::copy(test::sourcePath("tests/fixtures/version_1_batch"), scratch.path(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    EXPECT_THAT(batch({"--resume"}), ElementsAre(Pair("0", "skipped")));
    writeItem("in/0.npy", array(7));
    EXPECT_THAT(batch({"--resume"}), ElementsAre(Pair("0", "done")));
}

TEST_F(Batch, AfterASignalNothingIsHalfWrittenAndResumingFinishes) {
    constexpr int items = 60;
    constexpr int64_t length = 100'000;
    writeItems(items, length);
    for (const QString signal : {"INT", "KILL"}) {
        fs::remove_all(scratch / "out");
        shell(
            R"(set -m; coproc { exec "$SHAPEWIRE" batch graph.json -i 'x=in/*.npy' -o out; }; read -r -u "${COPROC[0]}";)"
            "kill -" +
            signal + " $COPROC_PID; wait");
        for (int k = 0; k < items; ++k) {
            if (!fs::exists(scratch / "out" / std::to_string(k) / "y.npy")) continue;
            EXPECT_EQ(resultOf(std::to_string(k)), array(2 * k, length));
        }
        EXPECT_THAT(batch({"--resume"}), testing::Contains(Pair(testing::_, "skipped")));
        EXPECT_EQ(last.status, 0);
        for (int k = 0; k < items; ++k) EXPECT_EQ(resultOf(std::to_string(k)), array(2 * k, length));
        for (const fs::path& file : fs::recursive_directory_iterator(scratch / "out"))
            EXPECT_NE(file.extension(), ".part");
    }
}

TEST_F(Batch, AWriteThatFailsHalfwayLeavesTheEarlierResult) {
    writeItems(2, 1000);
    batch({});
    writeModel("sum");
    EXPECT_EQ(shell(R"(trap '' XFSZ; ulimit -f 2; "$SHAPEWIRE" batch graph.json -i x=in -o out)"), 1);
    EXPECT_THAT(last.err, HasSubstr("cannot be written"));
    EXPECT_EQ(resultOf("1"), array(2, 1000));
    batch({"--resume"});
    EXPECT_EQ(resultOf("1"), array(3, 1000));
}

TEST_F(Batch, ShardsUnderGnuParallelCoverEachFileOnce) {
    writeItems(7);
    EXPECT_EQ(shell(R"(parallel "$SHAPEWIRE" batch graph.json -i x=in -o out --shard {}/3 ::: 0 1 2)"), 0) << last.err;
    EXPECT_EQ(std::ranges::count(last.out, '\n'), 7);
    for (int k = 0; k < 7; ++k) EXPECT_EQ(resultOf(std::to_string(k)), array(2 * k));
    EXPECT_THAT(batch({"--shard", "1/3", "--resume"}), ElementsAre(Pair("1", "skipped"), Pair("4", "skipped")));
}

}  // namespace
}  // namespace sw::test
