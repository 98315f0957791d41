#pragma once

#include "core/infer/inference.h"

// ONNX and PyTorch convolve, pool and normalize with the channels first. A stretch of NHWC nodes is turned as a whole,
// so that it needs one transpose at each end rather than two for each node.
namespace sw {

struct ChannelsFirst {
    /// Its inputs and outputs are as before, and every node has kept its id.
    Graph graph;
    /// Of the main graph: the ids of the new nodes, each of which moves the axes of its one input, and the attributes
    /// that the changed nodes had.
    std::vector<std::string> added;
    Fields formerAttributes;
    /// How many of its nodes could not have run with the channels last, and how many transposes it now has for them.
    int turnedCount = 0;
    int transposeCount = 0;
};

enum class BlockUses { Keep, Rewrite };

/// Of a graph without errors.
ChannelsFirst withChannelsFirst(const Graph& model, const Inference& inference, BlockUses uses);

/// The other way, for TFLite: stretches of NCHW nodes are turned. Blocks stay as they are.
Graph withChannelsLast(const Graph& graph, const Inference& inference);

/// The inverse of `withChannelsFirst`, for a graph whose blocks were kept. Empty unless turning the result again gives
/// this very graph.
std::optional<Graph> withChannelsAsBefore(const Graph& turned, const std::vector<std::string>& added,
                                          const Fields& formerAttributes);

}  // namespace sw
