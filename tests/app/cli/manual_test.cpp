#include <QImage>
#include <QRegularExpression>

#include "tests/app/cli/command_line.h"

// Runs the commands that the manual shows, page by page, in a folder with the files that it speaks of.
namespace sw::test {
namespace {

namespace fs = std::filesystem;

class Manual : public CommandLine {
protected:
    void SetUp() override {
        fs::create_directory_symlink(sourcePath("resources"), scratch / "resources");
        makeFolder(scratch / "holiday");
        QImage photo(40, 30, QImage::Format_RGB32);
        photo.fill(Qt::darkYellow);
        for (const char* name : {"cat.jpg", "photo.jpg", "holiday/1.jpg", "holiday/2.jpg"})
            photo.save((scratch / name).c_str());
        writeGraph(R"({"id": "x", "op": "input", "attrs": {"dtype": "float32", "shape": [1, 3, 8, 8]}},
                      {"id": "mean", "op": "pool", "inputs": ["x"], "attrs": {"mode": "avg", "kernel": "global", "layout": "NCHW"}},
                      {"id": "y", "op": "output", "inputs": ["mean"]})");
        call({"convert", "graph.json", "model.onnx"});
        environment.insert(
            "PATH", QString(fs::path(SHAPEWIRE_PROGRAM).parent_path().c_str()) + ":" + environment.value("PATH"));
        for (const char* place : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"})
            environment.insert(place, scratch.path().c_str());
        environment.insert("SLURM_ARRAY_TASK_ID", "1");
        environment.insert("SLURM_ARRAY_TASK_COUNT", "10");
    }

    void expectToWork(const QString& line) {
        QString command = line.section(" #", 0, 0).remove("build/bin/").replace("/usr/share/shapewire", "resources");
        // The editor then ends by itself.
        if (command.startsWith("shapewire-editor") && !command.contains("--screenshot"))
            command += " --screenshot window.png";
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(scratch.path().c_str());
        process.start("bash", {"-o", "pipefail", "-c", command});
        ASSERT_TRUE(process.waitForFinished(120000));
        EXPECT_EQ(process.exitCode(), line.contains("exit status 1") ? 1 : 0)
            << line.toStdString() << "\n"
            << process.readAllStandardError().toStdString();
    }
};

TEST_F(Manual, EveryCommandThatItShowsWorks) {
    const QRegularExpression block(R"((?:as `([^`]+)`:\s+)?```(\w+)\n(.*?)```)",
                                   QRegularExpression::DotMatchesEverythingOption);
    const QRegularExpression ours(R"(^(build/bin/)?shapewire|^parallel )");
    std::vector<fs::path> pages{sourcePath("README.md")};
    for (const fs::path& page : fs::directory_iterator(sourcePath("docs")))
        if (page.extension() == ".md") pages.push_back(page);
    int commands = 0;
    for (const fs::path& page : pages) {
        SCOPED_TRACE(page);
        for (const QRegularExpressionMatch& match : block.globalMatch(QString::fromStdString(readFile(page)))) {
            if (match.hasCaptured(1))
                writeFile(scratch / match.captured(1).toStdString(), match.captured(3).toStdString());
            if (match.captured(2) != "sh") continue;
            for (const QString& line : match.captured(3).split('\n').filter(ours)) {
                expectToWork(line);
                ++commands;
            }
        }
    }
    EXPECT_GT(commands, 20);
}

}  // namespace
}  // namespace sw::test
