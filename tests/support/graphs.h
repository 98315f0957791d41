#pragma once

#include <filesystem>
#include <random>

#include "core/graph/graph.h"

namespace sw::test {

/// From the JSON of a graph's nodes, without the brackets around them.
Graph graphOf(std::string_view nodes);

std::filesystem::path sourcePath(const std::filesystem::path& relative);

/// A node with random attributes and inputs from among `sources`. It may well be wrong.
Node randomNode(std::mt19937& random, const std::string& id, const std::vector<std::string>& sources);

/// A graph without errors whose inputs carry data, and in which no rounding error meets a step function.
Graph randomGraph(std::mt19937& random, int nodeCount);

}  // namespace sw::test
