#include "compute/session/compare.h"
#include "compute/session/placeholders.h"
#include "core/formats/graph/graph_file.h"
#include "core/formats/graph/side_files.h"
#include "core/graph/edits.h"
#include "core/io/npy.h"
#include "core/ops/checked_node.h"

namespace sw {

void saveReplay(const Graph& graph, const Comparison& comparison, const ExpectedValues& expected,
                const std::string& node, const std::filesystem::path& path) {
    StagedFiles files;
    const auto stage = [&](const char* kind, const std::string& stem, const Tensor& tensor) {
        const std::filesystem::path folder = path.stem().string() + kind;
        makeFolder(path.parent_path() / folder);
        stageNpy(files, path.parent_path() / folder / (stem + ".npy"), tensor);
        return (folder / (stem + ".npy")).generic_string();
    };

    Graph replay(Snapshot{{}, graph.params(), usesBlocks(roleOf(*graph.find(node))) ? graph.blocks() : Blocks()});
    Node alone = *graph.find(node);
    if (alone.inputs.empty() && findOperator(alone.op)->family == Family::Data) {
        throw Error("{} {} is data, and has no computation to replay", alone.op, quote(node));
    }
    alone.extras = pick(alone.extras, {weightsNameKey});
    if (graph.weights()) replay.apply({{Patch::SetExtras{{{std::string(weightsKey), graph.weights()->file}}}}});
    for (size_t port = 0; port < alone.inputs.size(); ++port) {
        Wire& wire = alone.inputs[port];
        if (!wire.isWired()) continue;
        const Tensor& tensor = comparison.given.at(nameOf(wire));
        wire = {nameOf(wire)};
        Node input = placeholderFor(wire.node, tensor);
        input.attrs.set("file", stage(".inputs", std::to_string(port), tensor));
        replay.apply(Patch().put(std::move(input)));
    }
    replay.apply(Patch().put(alone));
    for (int port = 0; port < CheckedNode(alone, Scope::of(graph)).outputCount; ++port) {
        const std::string name = nameOf({node, port});
        replay.apply(Patch().put({freshId(replay, "result"), "output", {{node, port}}}));
        if (expected.contains(name)) stage(".expected", safeStems({name})[0], expected.at(name));
    }
    replay.apply(stageSideFiles(replay, path, files));
    files.add(path, {formatGraph(replay)});
    files.commit();
}

}  // namespace sw
