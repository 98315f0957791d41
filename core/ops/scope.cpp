#include "core/ops/scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/ops/checked_node.h"
#include "core/ops/rule.h"
#include "core/tensor/limits.h"

namespace sw {

BlockIndex::BlockIndex(const Blocks& blocks) {
    for (const auto& [name, graph] : blocks) add(name, graph);
}

Block::Block(std::string itsName, BlockPtr itsGraph) : name(std::move(itsName)), graph(std::move(itsGraph)) {
    for (const Slot slot : graph->nodeSlots()) {
        const Role role = roleOf(*graph->node(slot));
        if (role == Role::Input) inputs.push_back(slot);
        if (role == Role::Output) outputs.push_back(slot);
    }
}

void BlockIndex::add(const std::string& name, const BlockPtr& graph) {
    blocks_.try_emplace(name, name, graph);
}

const Block* BlockIndex::find(std::string_view name) const {
    const auto found = blocks_.find(name);
    return found == blocks_.end() ? nullptr : &found->second;
}

std::vector<std::string_view> BlockIndex::names() const {
    std::vector<std::string_view> names;
    for (const auto& entry : blocks_) names.push_back(entry.first);
    return names;
}

int64_t BlockIndex::expandedCount(const Block& block, const Fields& params) const {
    std::vector<std::string_view> open;
    return measure(block, params, open).nodes;
}

BlockIndex::Extent BlockIndex::measure(const Block& block, const Fields& params,
                                       std::vector<std::string_view>& open) const {
    if (const auto first = std::ranges::find(open, block.name); first != open.end()) {
        Rule::fail(Code::Cycle, {}, "leads to the block {}, which uses itself: {} → {}", quote(block.name),
                   escape(fmt::to_string(fmt::join(first, open.end(), " → "))), escape(block.name));
    }
    const auto key = std::pair(&block, toJson(params));
    const auto known = extents_.find(key);
    if (std::ssize(open) + (known == extents_.end() ? 1 : known->second.depth) > maxBlockDepth)
        Rule::fail(Code::TooLarge, {}, "nests blocks more than {} deep", maxBlockDepth);
    if (known != extents_.end()) return known->second;

    open.push_back(block.name);
    Extent extent{block.graph->nodeCount() + 1, 1};
    for (const NodePtr& node : block.graph->nodes()) {
        const Operator* op = findOperator(node->op);
        if (!op || !usesBlocks(op->role) || extent.nodes > maxNodes) continue;
        std::vector<Problem> ignored;
        const Attributes attrs(op->attributes, node->attrs, ignored, params);
        for (const std::string_view attribute : blockAttributesOf(*op)) {
            const Block* inner = attrs.has(attribute) ? find(attrs.word(attribute)) : nullptr;
            if (!inner) continue;
            const Extent part = measure(*inner, paramsOfUse(*inner, attrs["params"]), open);
            extent.nodes = std::min(extent.nodes + part.nodes * copiesOf(op->role, attrs), maxNodes + 1);
            extent.depth = std::max(extent.depth, part.depth + 1);
        }
    }
    open.pop_back();
    return extents_[key] = extent;
}

Scope Scope::of(const Graph& model) {
    return {.blocks = std::make_shared<const BlockIndex>(model.blocks()),
            .params = model.params(),
            .weights = model.weights()};
}

Fields paramsOfUse(const Block& block, const Value& given) {
    Fields params = block.graph->params();
    for (const auto& [name, value] : fieldsOf(given))
        if (params.find(name)) params.set(name, value);
    return params;
}

}  // namespace sw
