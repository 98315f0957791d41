#include <csignal>

#include "core/io/npy.h"
#include "tests/app/cli/command_line.h"
#include "tests/support/tensors.h"

namespace sw {
namespace {

using testing::HasSubstr;

class Folders : public test::CommandLine {
protected:
    void SetUp() override {
        writeGraph(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": ["n"]}},
                      {"id": "y", "op": "output", "inputs": ["x"]})");
    }

    void writeItems(int count) {
        for (int k = 0; k < count; ++k)
            writeNpy(scratch / fmt::format("item{}.npy", k), Tensor::filled(DType::Float32, {50'000}, k));
    }

    std::unique_ptr<QProcess> startBatch(const QString& log = QProcess::nullDevice()) {
        auto process = std::make_unique<QProcess>();
        process->setWorkingDirectory(QString::fromStdString(scratch.path()));
        process->setStandardOutputFile(log);
        process->start(SHAPEWIRE_PROGRAM,
                       {"batch", "graph.json", "-i", "x=item*.npy", "-o", "out", "--backend", "cpu"});
        return process;
    }

    /// A graph file whose constant of so many floats lies in a weight file.
    std::filesystem::path saveWithWeights(int count) {
        writeGraph(fmt::format(
            R"({{"id": "w", "op": "constant", "attrs": {{"dtype": "float32", "shape": [{}], "fill": "ones"}}}},
                                  {{"id": "y", "op": "output", "inputs": ["w"]}})",
            count));
        call({"convert", "graph.json", "model.onnx"});
        call({"convert", "model.onnx", "saved.json"});
        return std::filesystem::directory_iterator(scratch / "saved.weights")->path();
    }
};

TEST_F(Folders, TwoBatchesShareOne) {
    writeItems(60);
    const std::array batches{startBatch(), startBatch()};
    for (const auto& batch : batches) {
        ASSERT_TRUE(batch->waitForFinished(120'000));
        EXPECT_EQ(batch->exitCode(), 0) << batch->readAllStandardError().toStdString();
    }
}

TEST_F(Folders, AnInterruptLeavesNothingHalfWritten) {
    writeItems(100);
    const auto batch = startBatch();
    while (!exists(scratch / "out/item0") && !batch->waitForFinished(1)) continue;
    if (batch->state() == QProcess::Running) kill(static_cast<pid_t>(batch->processId()), SIGTERM);
    batch->waitForFinished(120'000);
    for (const std::filesystem::path& file : std::filesystem::recursive_directory_iterator(scratch / "out"))
        EXPECT_NE(file.extension(), ".part");
}

TEST_F(Folders, ABatchWhoseLogCannotBeWrittenFails) {
    writeItems(1);
    const auto batch = startBatch("/dev/full");
    batch->waitForFinished(120'000);
    EXPECT_EQ(batch->exitCode(), 1);
    EXPECT_THAT(batch->readAllStandardError().toStdString(), HasSubstr("the log cannot be written"));
}

TEST_F(Folders, ResumingRedoesAResultThatWasOverwritten) {
    writeItems(3);
    const std::vector<std::string> resume{"batch", "graph.json", "-i", "x=item*.npy", "-o", "out", "--resume"};
    call(resume);
    call({"run", "graph.json", "-i", "x=item2.npy", "-o", "out/item0"});
    writeNpy(scratch / "out/item1/y.npy", readNpy(scratch / "item2.npy"));
    EXPECT_THAT(call(resume).err, HasSubstr("2 done, 1 skipped"));
    EXPECT_TRUE(readNpy(scratch / "out/item0/y.npy") == readNpy(scratch / "item0.npy"));
}

TEST_F(Folders, AWeightThatChangedInPlaceIsNamed) {
    const std::filesystem::path weight = saveWithWeights(4096);
    EXPECT_EQ(call({"run", "saved.json", "-o", "out"}).err, "");
    writeNpy(weight, Tensor::filled(DType::Float32, {4096}, 2));
    EXPECT_THAT(call({"run", "saved.json", "-o", "out"}).err, HasSubstr(weight.filename().string()));
    EXPECT_THAT(call({"convert", "saved.json", "again.onnx"}).err, HasSubstr("has changed since it was saved"));
}

TEST_F(Folders, WeightsBeyondTheMemoryAreBlamedAndNotRead) {
    saveWithWeights(3 << 20);
    environment.insert("SHAPEWIRE_MEMORY_MIB", "8");
    for (const char* model : {"saved.json", "model.onnx"}) {
        EXPECT_EQ(call({"check", model}).status, 0);
        EXPECT_THAT(call({"run", model, "-o", "out"}).err, HasSubstr("the weights that the run needs take 12"));
    }
}

TEST_F(Folders, ATildeIsHome) {
    environment.insert("HOME", QString::fromStdString(scratch / "home"));
    makeFolder(scratch / "home");
    writeNpy(scratch / "home/w.npy", Tensor::filled(DType::Float32, {1}, 3));
    writeGraph(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1]}},
                  {"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [1], "file": "~/w.npy"}},
                  {"id": "sum", "op": "eltwise", "inputs": ["x", "w"], "attrs": {"mode": "sum"}},
                  {"id": "y", "op": "output", "inputs": ["sum"]})");
    EXPECT_EQ(call({"convert", "graph.json", "~/moved.json"}).status, 0);
    EXPECT_EQ(call({"run", "~/moved.json", "-i", "x=~/w.npy", "-o", "~/out"}).status, 0);
    EXPECT_EQ(readNpy(scratch / "home/out/y.npy"), Tensor::filled(DType::Float32, {1}, 6));
}

TEST_F(Folders, GivenDataOverridesAnInitializerThatIsAlsoAnInput) {
    writeGraph(
        R"({"id": "w", "op": "constant", "attrs": {"dtype": "float32", "shape": [2], "values": [1, 2]}, "onnx": {"input": {}}},
                  {"id": "y", "op": "output", "inputs": ["w"]})");
    call({"convert", "graph.json", "model.onnx"});
    writeFile(scratch / "w.csv", "5,6\n");
    EXPECT_EQ(call({"run", "model.onnx", "-i", "w=w.csv", "-o", "out"}).status, 0);
    EXPECT_EQ(readNpy(scratch / "out/y.npy"), Tensor::of(DType::Float32, {2}, {5, 6}));
}

}  // namespace
}  // namespace sw
