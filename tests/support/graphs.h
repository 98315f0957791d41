#pragma once

#include <filesystem>
#include <random>

#include "core/graph/graph.h"

namespace sw::test {

/// From the JSON of a graph's nodes, without the brackets around them.
Graph graphOf(std::string_view nodes);

/// Such JSON for a model named as an exporter would: "/stem/norm", "/stem/act", and in each "/layer.N/" the nodes
/// "attn/relu", "attn/map", "attn/mix", "mlp/up" with its constant, "mlp/act" and "add". It leads from "x" to "y".
std::string layeredNodes(int layers = 6);

/// A whole graph file: "stage" is three copies of the block "twice", whose node "sum" doubles `x`, which is [1, 2].
extern const char* const repeatedBlockFile;

std::filesystem::path sourcePath(const std::filesystem::path& relative);

/// A node with random attributes and inputs from among `sources`. It may well be wrong.
Node randomNode(std::mt19937& random, const std::string& id, const std::vector<std::string>& sources);

/// A graph without errors whose inputs carry data, and in which no rounding error meets a step function.
Graph randomGraph(std::mt19937& random, int nodeCount);

}  // namespace sw::test
