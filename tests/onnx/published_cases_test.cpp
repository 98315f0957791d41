#include <set>

#include "core/formats/onnx/proto/tensor_reader.h"
#include "tests/onnx/support.h"

// ONNX's own cases, from Debian's libonnx-testdata.
namespace sw {
namespace {

namespace fs = std::filesystem;

constexpr const char* publishedFolder = "/usr/share/libonnx-testdata/data";

const std::set<fs::path>& publishedCases() {
    static const std::set<fs::path> folders = [] {
        std::set<fs::path> found;
        for (const auto& entry : fs::recursive_directory_iterator(publishedFolder)) {
            if (entry.path().filename() == "model.onnx") found.insert(entry.path().parent_path());
        }
        return found;
    }();
    return folders;
}

/// ONNX Runtime does not give the first kind's results either. The others hold bfloat16 as uint16, cut and not rounded.
bool isDisputed(const fs::path& folder) {
    const std::string name = folder.filename();
    return (name.ends_with("_align_corners") && name.find("downsample_scales") != std::string::npos) ||
           name.find("BFLOAT16") != std::string::npos;
}

/// The commands read and write no sequence or optional.
bool givesOnlyTensors(const fs::path& folder) {
    const ::onnx::ModelProto model = test::loadModel(folder / "model.onnx");
    return std::ranges::all_of(model.graph().output(), [](const auto& each) { return each.type().has_tensor_type(); });
}

test::NamedTensors storedTensors(const Graph& graph, const fs::path& folder, std::string_view op) {
    test::NamedTensors tensors;
    for (const NodePtr& node : graph.nodes()) {
        if (node->op != op) continue;
        ::onnx::TensorProto proto;
        EXPECT_TRUE(
            proto.ParseFromString(readFile(folder / fmt::format("test_data_set_0/{}_{}.pb", op, tensors.size()))));
        tensors[node->id] = *onnx::TensorReader(folder).take(proto).data;
    }
    return tensors;
}

class PublishedCases : public testing::TestWithParam<BackendKind> {};

TEST_P(PublishedCases, GiveTheirResultsUnlessOpaque) {
    if (!fs::exists(publishedFolder)) GTEST_SKIP() << "Only Debian has a package of these cases";
    Session session(GetParam());
    int ran = 0;
    for (const fs::path& folder : publishedCases()) {
        SCOPED_TRACE(folder);
        const Graph graph = openGraph(folder / "model.onnx");
        if (test::hasOpaque(graph) || isDisputed(folder) || !givesOnlyTensors(folder)) continue;
        test::expectResults(session, graph, storedTensors(graph, folder, "input"),
                            storedTensors(graph, folder, "output"), 1e-3);
        ++ran;
    }
    EXPECT_GE(ran, 976) << "cases that once ran have become opaque";
}

INSTANTIATE_TEST_SUITE_P(, PublishedCases,
                         testing::Values(BackendKind::Reference, BackendKind::Cpu, BackendKind::Vulkan),
                         [](const auto& each) { return std::string(toString(each.param)); });

/// All but the attributes and data, which may be spelt another way.
std::string skeletonOf(::onnx::ModelProto model) {
    for (auto& node : *model.mutable_graph()->mutable_node()) {
        node.clear_attribute();
        if (node.domain().empty()) node.clear_domain();
        if (node.name().empty()) node.clear_name();
        if (node.doc_string().empty()) node.clear_doc_string();
        while (!node.input().empty() && node.input().rbegin()->empty()) node.mutable_input()->RemoveLast();
    }
    std::set<std::string> initializers;
    for (const auto& tensor : model.graph().initializer()) initializers.insert(tensor.name());
    model.mutable_graph()->clear_initializer();
    for (auto& opset : *model.mutable_opset_import()) opset.set_domain(opset.domain());
    return model.DebugString() + testing::PrintToString(initializers);
}

using PublishedModels = test::ThroughFiles;

TEST_F(PublishedModels, ComeBackThroughJsonWithTheSameNodes) {
    if (!fs::exists(publishedFolder)) GTEST_SKIP() << "Only Debian has a package of these cases";
    ASSERT_GT(publishedCases().size(), 1000);
    for (const fs::path& folder : publishedCases()) {
        SCOPED_TRACE(folder);
        const Graph graph = openGraph(folder / "model.onnx");
        ASSERT_EQ(skeletonOf(exported(throughJson(graph))), skeletonOf(test::loadModel(folder / "model.onnx")));
        const Graph again = openGraph(scratch / "exported.onnx");
        for (const NodePtr& node : graph.nodes()) EXPECT_TRUE(again.find(node->id)->attrs == node->attrs) << node->id;
    }
}

}  // namespace
}  // namespace sw
