#pragma once

#include <map>
#include <memory>

#include "core/graph/graph.h"
#include "core/ops/fact.h"

namespace sw {

/// A named graph, with its ports.
struct Block {
    Block(std::string itsName, BlockPtr itsGraph);

    std::string name;
    BlockPtr graph;
    /// In file order.
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
};

/// A model's blocks, and what can be told of them without going into each use.
class BlockIndex {
public:
    explicit BlockIndex(const Blocks& blocks);

    void add(const std::string& name, const BlockPtr& graph);
    /// Null if there is none.
    const Block* find(std::string_view name) const;
    std::vector<std::string_view> names() const;

    /// How many nodes one use comes to, or something past `maxNodes`. Fails as a shape rule does if the block uses
    /// itself, or nests too deeply.
    int64_t expandedCount(const Block& block, const Fields& params) const;

private:
    struct Extent {
        int64_t nodes = 0;
        int depth = 0;
    };

    Extent measure(const Block& block, const Fields& params, std::vector<std::string_view>& open) const;

    std::map<std::string, Block, std::less<>> blocks_;
    mutable std::map<std::pair<const Block*, std::string>, Extent> extents_;
};

/// Where a graph stands in its model: what the names in its attributes mean, and what its inputs are given.
struct Scope {
    /// The scope of a model's main graph.
    static Scope of(const Graph& model);

    std::shared_ptr<const BlockIndex> blocks;
    Fields params;
    /// A node's path is this and then its id: "stage/1/".
    std::string prefix;
    /// Null in the main graph.
    const Block* block = nullptr;
    /// One for each input of the block; empty where it is not known.
    std::vector<std::optional<Fact>> arguments;
    /// Numbers to take some of the inputs' named sizes for.
    std::map<std::string, Size> sizes;
    WeightsPtr weights;
    /// As `prefix`, for the names of weights: "stage.1.".
    std::string weightsPrefix;
};

/// The block's params, with those that a use gives in place of their defaults.
Fields paramsOfUse(const Block& block, const Value& given);

}  // namespace sw
