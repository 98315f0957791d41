#include "tests/app/cli/command_line.h"

// Every command, flag and JSON key that the manual of release 064ab2e offered, on files that it saved.
namespace sw::test {
namespace {

struct ReleasedCommand {
    std::vector<std::string> arguments;
    /// Paths through its JSON, where a list stands for its first item.
    std::string keys;
};

void expectKeys(const Value& report, const std::string& keys) {
    for (const QString& path : QString::fromStdString(keys).split(' ')) {
        const Value* value = &report;
        for (const QString& key : path.split('.')) {
            if (value->isList()) value = &value->list().at(0);
            value = value->fields().find(key.toStdString());
            ASSERT_NE(value, nullptr) << path.toStdString();
        }
    }
}

TEST_F(CommandLine, EveryCommandOfTheFirstReleaseStillWorks) {
    std::filesystem::copy(sourcePath("tests/fixtures/version_1_batch"), scratch.path(),
                          std::filesystem::copy_options::recursive);
    const std::string imported = sourcePath("tests/fixtures/version_1_imported.json");
    const std::vector<ReleasedCommand> commands{
        {{"check", imported, "--json"},
         "nodes.id nodes.op nodes.outputs.dtype nodes.outputs.shape nodes.parameters nodes.arithmetic nodes.bytes "
         "diagnostics.severity diagnostics.code diagnostics.node diagnostics.message diagnostics.fixes "
         "total.parameters total.arithmetic total.bytes"},
        {{"check", "graph.json", "--fix", "fixed.json"}},
        {{"run", "graph.json", "-i", "x=in/0.npy", "-o", "results", "--backend", "reference", "--png", "--json"},
         "backend device fallbacks outputs.y.dtype outputs.y.shape outputs.y.file"},
        {{"batch", "graph.json", "-i", "x=in/*.npy", "-o", "out", "--backend", "cpu", "--shard", "0/1", "--resume",
          "--png"}},
        {{"compare", "graph.json", "-i", "x=in/0.npy", "--backend", "auto", "--against", "out/0", "--tolerance", "0",
          "--save-failure", "fault.json", "--json"},
         "backend device tolerance first_failing first_non_finite "
         "values.node values.port values.own values.inherited values.total values.non_finite"},
        {{"convert", imported, "model.png"}},
        {{"bench", example("edges.json"), "-i", "photo=model.png", "--backend", "cpu", "--runs", "2", "--json"},
         "backend device fallbacks median_ms min_ms read_ms prepare_ms kernels.nodes kernels.median_ms kernels.bytes "
         "kernels.operations kernels.gb_per_s kernels.gflop_per_s"},
        {{"convert", imported, "model.onnx", "--json"}, "file"},
        {{"convert", "model.onnx", "model.json"}},
        {{"convert", imported, "model.dot"}},
        {{"convert", imported, "model.svg"}},
        {{"ops", "--json"},
         "operators.name operators.family operators.help operators.inputs operators.more_inputs "
         "operators.attributes.name "
         "operators.attributes.type operators.attributes.required operators.attributes.default "
         "operators.attributes.words operators.attributes.help"},
        {{"ops", "--markdown"}},
        {{"ops", "--schema"}, "$schema"},
        {{"devices", "--json"}, "devices.backend devices.name auto"}};
    for (const auto& [arguments, keys] : commands) {
        SCOPED_TRACE(testing::PrintToString(arguments));
        const Finished done = call(arguments);
        EXPECT_EQ(done.status, 0) << done.err;
        if (!keys.empty()) expectKeys(done.json(), keys);
    }
    EXPECT_EQ(readFile(scratch / "results/y.npy"), readFile(sourcePath("tests/fixtures/version_1_batch/out/0/y.npy")));
}

}  // namespace
}  // namespace sw::test
