#pragma once

#include <gmock/gmock.h>

#include "compute/edit/proof.h"
#include "compute/session/session.h"
#include "core/formats/graph/graph_file.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"
#include "tests/support/graphs.h"
#include "tests/support/tensors.h"

namespace sw::test {

/// From lines such as `sum = eltwise x b {"mode": "sum"}`. An input `a:1` is that node's second output.
inline std::string nodesFrom(const std::string& lines) {
    std::string nodes;
    std::istringstream text(lines);
    for (std::string line; std::getline(text, line);) {
        const size_t brace = std::min(line.find('{'), line.size());
        std::istringstream words(line.substr(0, brace));
        std::string id;
        std::string op;
        if (!(words >> id >> op >> op)) continue;
        Value::List inputs;
        for (std::string input; words >> input;)
            inputs.push_back(input.ends_with(":1") ? Value(Value::List{input.substr(0, input.size() - 2), 1})
                                                   : Value(input));
        nodes += fmt::format(R"({}{{"id": "{}", "op": "{}", "inputs": {}, "attrs": {}}})", nodes.empty() ? "" : ",", id,
                             op, toJson(inputs), brace < line.size() ? line.substr(brace) : "{}");
    }
    return nodes;
}

inline Graph modelOf(const std::string& lines, const std::map<std::string, std::string>& blocks = {},
                     const std::string& more = "") {
    std::string defined;
    for (const auto& [name, block] : blocks)
        defined += fmt::format(R"({}"{}": {{"nodes": [{}]}})", defined.empty() ? "" : ",", name, nodesFrom(block));
    return parseGraph(
        fmt::format(R"({{"shapewire": 1, {} "blocks": {{{}}}, "nodes": [{}]}})", more, defined, nodesFrom(lines)), {});
}

inline Graph applied(Graph model, const surgery::Step& step) {
    model.apply(step.patch);
    return model;
}

/// Each with its mode, sources first, without constants, inputs and outputs.
inline std::vector<std::string> operatorsOf(const Graph& model) {
    std::vector<std::string> names;
    for (const Slot slot : topologyOf(model).order) {
        const Node& node = *model.node(slot);
        if (node.op != "constant" && node.op != "input" && node.op != "output")
            names.push_back(node.op + (node.attrs["mode"].isText() ? " " + node.attrs["mode"].text() : ""));
    }
    return names;
}

/// The first output, on the reference backend.
inline Tensor resultOf(const Graph& model, const std::map<std::string, Tensor>& feeds = {}) {
    const Results results =
        Session(BackendKind::Reference).run(model, {{{model.idOf(nodesWithRole(model, Role::Output).at(0))}}, feeds});
    if (!results.tensors[0]) throw Error("{}", results.failures.at(0).reason);
    return *results.tensors[0];
}

inline Tensor floats(const Dims& dims, const std::vector<Number>& values) {
    return Tensor::of(DType::Float32, dims, values);
}

inline Tensor noiseOf(const Dims& dims) {
    std::mt19937 random(dims.size());
    return randomTensor(random, DType::Float32, dims);
}

inline auto refusesWith(const std::string& words) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace sw::test
