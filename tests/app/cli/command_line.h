#pragma once

#include <gmock/gmock.h>

#include <QProcess>

#include "core/io/files.h"
#include "core/io/json.h"
#include "tests/support/graphs.h"
#include "tests/support/scratch.h"

namespace sw::test {

struct Finished {
    int status;
    std::string out;
    std::string err;

    Fields json() const { return parseJson(out).fields(); }
};

/// Runs the built program in a scratch folder, with no display.
class CommandLine : public testing::Test {
protected:
    Finished call(const std::vector<std::string>& arguments) {
        QStringList words;
        for (const std::string& argument : arguments) words << QString::fromStdString(argument);
        environment.remove("DISPLAY");
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(QString::fromStdString(scratch.path()));
        process.start(SHAPEWIRE_PROGRAM, words);
        EXPECT_TRUE(process.waitForFinished(120000));
        EXPECT_EQ(process.exitStatus(), QProcess::NormalExit);
        return {process.exitCode(), process.readAllStandardOutput().toStdString(),
                process.readAllStandardError().toStdString()};
    }

    static std::string example(const std::string& name) { return sourcePath("resources/examples") / name; }

    void writeGraph(std::string_view nodes) {
        writeFile(scratch / "graph.json", fmt::format(R"({{"shapewire": 1, "nodes": [{}]}})", nodes));
    }

    Scratch scratch;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
};

}  // namespace sw::test
