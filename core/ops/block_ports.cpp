#include "core/ops/block_ports.h"

#include "core/ops/rule.h"
#include "core/ops/spelling.h"
#include "core/tensor/limits.h"

namespace sw {
namespace {

const Block& namedBlock(const CheckedNode& node, const Scope& scope, std::string_view attribute) {
    const std::string& name = node.attrs.word(attribute);
    if (const Block* block = scope.blocks ? scope.blocks->find(name) : nullptr) return *block;
    const std::vector<std::string_view> names = scope.blocks ? scope.blocks->names() : std::vector<std::string_view>();
    Rule::failAttribute(attribute, "uses the block {}, which the model lacks. {}", quote(name),
                        names.empty() ? "It has none." : "Did you mean " + quote(nearestWord(name, names)) + "?");
}

void checkParams(const Attributes& attrs, const std::vector<const Block*>& bodies) {
    std::vector<std::string_view> names;
    for (const Block* body : bodies)
        for (const auto& param : body->graph->params()) names.push_back(param.first);
    for (const auto& given : fieldsOf(attrs["params"])) {
        if (std::ranges::count(names, given.first) > 0) continue;
        Rule::failAttribute(
            "params", "sets the param {}, which the block {} lacks. {}", quote(given.first), quote(bodies[0]->name),
            names.empty() ? "It has none." : "Did you mean " + quote(nearestWord(given.first, names)) + "?");
    }
}

void checkPortCounts(Role role, const Attributes& attrs, const std::vector<const Block*>& bodies) {
    const Block& body = *bodies[0];
    const int64_t inputs = std::ssize(body.inputs);
    const int64_t outputs = std::ssize(body.outputs);
    const std::string has =
        fmt::format("{} has {} and {}", quote(body.name), counted(inputs, "input"), counted(outputs, "output"));
    if (role == Role::Block) {
        if (attrs.integer("repeat") > 1 && outputs > inputs)
            Rule::failAttribute("repeat", "cannot repeat its block: each output must have an input to go to, and {}",
                                has);
    } else if (role == Role::If) {
        if (std::ssize(bodies[1]->inputs) != inputs || std::ssize(bodies[1]->outputs) != outputs) {
            Rule::failAttribute("else", "needs the same ports in both branches, but {}, and {} has {} and {}", has,
                                quote(bodies[1]->name), bodies[1]->inputs.size(), bodies[1]->outputs.size());
        }
    } else if (const int64_t carried = attrs.integer("carried"); role == Role::Loop) {
        if (inputs - 2 < carried || outputs - 1 < carried) {
            Rule::failAttribute("body",
                                "needs a body that takes the iteration, the condition and {0}, and gives the condition "
                                "and {0}, but {1}",
                                counted(carried, "carried value"), has);
        }
    } else if (inputs - carried < attrs.integer("scanned") || outputs < carried) {
        Rule::failAttribute("body", "needs a body that takes {0} and {1}, and gives {0}, but {2}",
                            counted(carried, "carried value"), counted(attrs.integer("scanned"), "slice"), has);
    }
}

}  // namespace

void connectBlocks(CheckedNode& node, const Scope& scope, int writtenInputs) {
    const Role role = node.op->role;
    std::vector<const Block*> bodies;
    if (node.isSound()) {
        collectFailure(node.problems, [&] {
            for (const std::string_view attribute : blockAttributesOf(*node.op))
                bodies.push_back(&namedBlock(node, scope, attribute));
            checkParams(node.attrs, bodies);
            checkPortCounts(role, node.attrs, bodies);
            // Within a block, the outermost use has answered for all that it holds.
            if (scope.block) return;
            for (const Block* body : bodies)
                node.expandedCount += scope.blocks->expandedCount(*body, paramsOfUse(*body, node.attrs["params"])) *
                                      copiesOf(role, node.attrs);
        });
    }
    std::vector<InputSpec>& ports = node.inputs.ports;
    if (!node.isSound()) {
        while (std::ssize(ports) < writtenInputs) ports.push_back({std::to_string(ports.size()), true});
        return;
    }
    const Block& body = *bodies[0];
    for (size_t k = role == Role::Loop ? 2 : 0; k < body.inputs.size(); ++k)
        ports.push_back({body.graph->idOf(body.inputs[k])});
    node.outputCount = static_cast<int>(body.outputs.size()) - (role == Role::Loop ? 1 : 0);
    node.bodies = std::move(bodies);
}

std::vector<std::string_view> blockAttributesOf(const Operator& op) {
    std::vector<std::string_view> names;
    for (const AttributeSpec& spec : op.attributes)
        if (spec.type == AttributeType::Block) names.push_back(spec.name);
    return names;
}

int64_t copiesOf(Role role, const Attributes& attrs) {
    if (role == Role::Block) return std::min(attrs.integer("repeat"), maxNodes + 1);
    return role == Role::If ? 1 : 2;
}

void admitExpansion(CheckedNode& node, int64_t& total) {
    if (total + node.expandedCount <= maxNodes) {
        total += node.expandedCount;
        return;
    }
    node.expandedCount = 0;
    node.problems.push_back(
        {Code::TooLarge,
         fmt::format("would take the model past {} nodes, with each use of a block written out", maxNodes)});
}

Scope scopeWithin(const Scope& outer, const std::string& id, const CheckedNode& node, size_t body, int64_t copy) {
    std::string use;
    if (node.is(Role::If)) use = body == 0 ? "then" : "else";
    if (node.is(Role::Block) && node.attrs.integer("repeat") > 1) use = std::to_string(copy);
    return {.blocks = outer.blocks,
            .params = paramsOfUse(*node.bodies[body], node.attrs["params"]),
            .prefix = outer.prefix + id + "/" + (use.empty() ? "" : use + "/"),
            .block = node.bodies[body],
            .weights = outer.weights,
            .weightsPrefix = node.ownership->name + "." + (use.empty() ? "" : use + ".")};
}

}  // namespace sw
