#include <sstream>

#include "core/io/json.h"
#include "core/ops/attributes.h"
#include "tests/onnx/support.h"
#include "tests/support/graphs.h"

namespace sw {
namespace {

using RecordedModels = test::ThroughFiles;

test::NamedTensors recordedTensors(const Value& byName) {
    test::NamedTensors tensors;
    for (const auto& [name, plain] : byName.fields()) tensors[name] = test::recordedTensor(plain);
    return tensors;
}

// Models from bug reports and seeded random ones, as record_models.py made them.
TEST_F(RecordedModels, GiveWhatOnnxRuntimeGave) {
    Session cpu(BackendKind::Cpu);
    Session vulkan(BackendKind::Vulkan);
    std::istringstream lines(readFile(test::sourcePath("tests/onnx/models.jsonl")));
    for (std::string line; std::getline(lines, line);) {
        const Fields each = parseJson(line).fields();
        SCOPED_TRACE(each["name"].text());
        const Graph graph = imported(test::modelOf(each["model"].text()));
        const test::NamedTensors inputs = recordedTensors(each["inputs"]);
        const test::NamedTensors outputs = recordedTensors(each["outputs"]);
        for (Session* session : {&reference, &cpu, &vulkan})
            test::expectResults(*session, graph, inputs, outputs, 1e-4, 1e-4);
        test::expectResults(cpu, imported(exported(throughJson(graph))), inputs, outputs, 1e-4, 1e-4);

        std::string warnings;
        for (const NodeNote& note : cpu.run(graph, {{{outputs.begin()->first}}, inputs}).warnings)
            warnings += note.reason;
        if (each["warning"].isText()) {
            EXPECT_THAT(warnings, testing::HasSubstr(each["warning"].text()));
        } else if (!each["name"].text().starts_with("random")) {
            EXPECT_EQ(warnings, "");
        }
    }
}

TEST_F(RecordedModels, KeepAnAttributesDocStringAndAPrivateAttribute) {
    const auto back = exported(throughJson(imported(test::modelOf(R"(ir_version: 8 opset_import { version: 17 } graph {
        node { op_type: "Softmax" input: "x" output: "y" attribute { name: "axis" type: INT i: 0 doc_string: "rows" }
               attribute { name: "__origin" type: STRING s: "block 1" } }
        input )" + test::declared("x", 1, {"2", "3"}) + " output " +
                                                                  test::declared("y", 1, {"2", "3"}) + "}"))));
    ASSERT_EQ(back.graph().node(0).attribute_size(), 2);
    EXPECT_EQ(back.graph().node(0).attribute(0).s(), "block 1");
    EXPECT_EQ(back.graph().node(0).attribute(1).doc_string(), "rows");
}

}  // namespace
}  // namespace sw
