#include "core/ops/block_library.h"

#include "core/ops/checked_node.h"
#include "core/tensor/limits.h"

namespace sw {
namespace {

bool isSameNode(const NodePtr& a, const NodePtr& b) {
    const auto dataOf = [](const NodePtr& node) { return node->attachment ? node->attachment->tensor : std::nullopt; };
    return a == b || (a->id == b->id && a->op == b->op && a->inputs == b->inputs && a->attrs == b->attrs &&
                      a->extras == b->extras && dataOf(a) == dataOf(b));
}

/// The attributes of a node that name one of the blocks.
std::vector<std::string_view> blockReferences(const Node& node, const Blocks& blocks) {
    const Operator* op = findOperator(node.op);
    std::vector<std::string_view> attributes = op ? blockAttributesOf(*op) : std::vector<std::string_view>();
    std::erase_if(attributes, [&](std::string_view name) {
        return !node.attrs[name].isText() || !blocks.contains(node.attrs[name].text());
    });
    return attributes;
}

/// `names` has the new name of each block that has come over, or is on its way.
void bring(Node& node, const Blocks& from, Blocks& to, std::map<std::string, std::string>& names, int depth) {
    for (const std::string_view attribute :
         depth < maxBlockDepth ? blockReferences(node, from) : std::vector<std::string_view>()) {
        const std::string name = node.attrs[attribute].text();
        if (names.try_emplace(name, name).second) {
            Graph block = *from.at(name);
            for (const NodePtr& inner : block.nodes()) {
                Node user = *inner;
                bring(user, from, to, names, depth + 1);
                if (user.attrs != inner->attrs) block.apply(Patch().put(std::move(user)));
            }
            names[name] = addBlock(to, name, std::make_shared<const Graph>(std::move(block)));
        }
        node.attrs.set(attribute, names[name]);
    }
}

}  // namespace

bool isSameBlock(const Graph& a, const Graph& b) {
    return a.params() == b.params() && a.nodeCount() == b.nodeCount() &&
           std::ranges::equal(a.nodes(), b.nodes(), isSameNode);
}

std::string addBlock(Blocks& blocks, const std::string& wanted, const BlockPtr& block) {
    std::string name = wanted;
    for (int number = 2; !blocks.try_emplace(name, block).second && !isSameBlock(*blocks.at(name), *block); ++number)
        name = wanted + "_" + std::to_string(number);
    return name;
}

Blocks blocksUsedBy(const std::vector<NodePtr>& nodes, const Blocks& blocks) {
    Blocks used;
    for (std::vector<NodePtr> pending = nodes; !pending.empty() && !blocks.empty();) {
        const NodePtr node = pending.back();
        pending.pop_back();
        for (const std::string_view attribute : blockReferences(*node, blocks)) {
            const auto [entry, isNew] = used.insert(*blocks.find(node->attrs[attribute].text()));
            if (isNew) std::ranges::copy(entry->second->nodes(), std::back_inserter(pending));
        }
    }
    return used;
}

void bringBlocks(Node& node, const Blocks& from, Blocks& to) {
    std::map<std::string, std::string> names;
    bring(node, from, to, names, 0);
}

Patch defineBlocks(const Graph& model, const Blocks& blocks) {
    Patch patch;
    for (const auto& [name, block] : blocks)
        if (!model.blocks().contains(name)) patch.edits.emplace_back(Patch::SetBlock{name, block});
    return patch;
}

}  // namespace sw
