#include "core/formats/onnx/export_changes.h"

#include "core/ops/spelling.h"
#include "core/rewrite/rewriter.h"

namespace sw::onnx {

void ExportChanges::noteFragment(const TypedNode& node, const Fragment& fragment, int opset) {
    if (fragment.operations.size() < 2) return;
    SpelledOut& kind = spelledOut_[std::string(node.checked.op->name)];
    kind.operations += std::ssize(fragment.operations);
    if (kind.nodes++ > 0) return;
    for (int later = newestOpset; later > opset; --later) {
        const std::optional<Fragment> there = tryExportNode(node, later);
        if (!there || there->operations.size() > 1) break;
        kind.wholeSince = later;
    }
}

void ExportChanges::noteDeadNodes(const Graph& graph) {
    const std::vector<bool> isLive = liveNodesOf(graph);
    for (const Slot slot : graph.nodeSlots()) {
        const Role role = roleOf(*graph.node(slot));
        deadCount_ += !isLive[slot] && role != Role::Input && role != Role::Constant ? 1 : 0;
    }
}

std::vector<std::string> ExportChanges::sentences() const {
    std::vector<std::string> all;
    if (deadCount_ > 0)
        all.push_back(fmt::format("{} no output, and {} written all the same. Simplifying drops such nodes",
                                  counted(deadCount_, "node reaches", "nodes reach"), deadCount_ == 1 ? "is" : "are"));
    for (const auto& [op, kind] : spelledOut_)
        all.push_back(fmt::format(
            "{} {} spelled out as {} ONNX nodes{}", counted(kind.nodes, op + " node"), kind.nodes == 1 ? "is" : "are",
            kind.operations,
            kind.wholeSince > 0 ? fmt::format(". Opset {} has one operator for that", kind.wholeSince) : ""));
    if (denseCount_ > 0)
        all.push_back(
            fmt::format("{} {} written dense", counted(denseCount_, "sparse tensor"), denseCount_ == 1 ? "is" : "are"));
    return all;
}

}  // namespace sw::onnx
