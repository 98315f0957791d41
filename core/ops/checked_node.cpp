#include "core/ops/checked_node.h"

#include <algorithm>

#include "core/ops/axis_flow.h"
#include "core/ops/block_ports.h"
#include "core/ops/known_values.h"
#include "core/ops/layer.h"
#include "core/ops/rule.h"
#include "core/ops/spelling.h"
#include "core/ops/weight_names.h"

namespace sw {
namespace {

Problem unknownOperator(const std::string& name) {
    std::vector<std::string_view> names;
    for (const Operator& op : allOperators()) names.push_back(op.name);
    return {Code::UnknownOp,
            fmt::format("has the unknown operator {}. Did you mean {}?", quote(name), quote(nearestWord(name, names)))};
}

void checkWiring(const Node& node, const InputList& inputs, std::vector<Problem>& problems) {
    const int count = static_cast<int>(inputs.ports.size());
    for (int port = 0; port < count; ++port) {
        if (inputs.ports[port].optional || (port < std::ssize(node.inputs) && node.inputs[port].isWired())) continue;
        problems.push_back({Code::MissingInput,
                            fmt::format("has nothing wired to its input {}", quote(inputs.ports[port].name)),
                            {port}});
    }
    if (std::ssize(node.inputs) > count) {
        Problem problem{Code::BadInputCount,
                        fmt::format("takes {}, but has {}", counted(count, "input"), node.inputs.size())};
        for (int port = count; port < std::ssize(node.inputs); ++port) problem.ports.push_back(port);
        problems.push_back(std::move(problem));
    }
}

void requireOwnTypes(const Operator& op, std::span<const Fact* const> inputs) {
    for (int port = 0; port < std::ssize(inputs); ++port) {
        if (inputs[port] && inputs[port]->items && !op.takesSequences)
            Rule::fail(Code::DTypeMismatch, {port}, "needs a tensor, but is given a {}. Take an item from it first.",
                       toString(*inputs[port]));
        if (!inputs[port] || inputs[port]->foreignType.empty()) continue;
        Rule::fail(Code::DTypeMismatch, {port}, "is given {}, which Shapewire does not compute with",
                   inputs[port]->foreignType);
    }
}

void requireWithinLimits(const Fact& fact) {
    if (!fact.foreignType.empty()) return;
    if (fact.rank() > maxRank) {
        Rule::fail(Code::BadRank, {}, "would have rank {}, and the most is {}", fact.rank(), maxRank);
    }
    if (std::ranges::count(fact.shape, Size(0)) > 0) return;
    Size bytes = byteSize(fact.dtype);
    for (const Size& size : fact.shape) {
        if (size.isNumber()) bytes = bytes * size;
    }
}

}  // namespace

CheckedNode::CheckedNode(const Node& node, const Scope& scope)
    : op(findOperator(node.op)), attachment(node.attachment) {
    const int written = static_cast<int>(node.inputs.size());
    if (!op) {
        problems.push_back(unknownOperator(node.op));
        for (int port = 0; port < written; ++port) inputs.ports.push_back({std::to_string(port), true});
        return;
    }
    attrs = Attributes(op->attributes, node.attrs, problems, scope.params);
    // A block's input takes its type from each use.
    const bool isPort = is(Role::Input) && scope.block;
    if (isPort) std::erase_if(problems, [&](const Problem& problem) { return !node.attrs.find(problem.attribute); });
    const bool attributesHold = problems.empty() && !isPort;
    ownsWeights = op->layer.form && sw::ownsWeights(node);
    if (ownsWeights || usesBlocks(op->role)) {
        const Value& given = node.extras[weightsNameKey];
        // Where a param counts the copies, even a single one has its number, as in PyTorch's list of them.
        const bool isSoleCopy = is(Role::Block) && node.attrs["repeat"].isText() && attrs.integer("repeat") == 1;
        ownership = std::make_shared<const Ownership>(Ownership{
            given.isText() ? given.text() : scope.weightsPrefix + moduleNameOf(node.id) + (isSoleCopy ? ".0" : ""),
            scope.weights});
    }
    inputs = ownsWeights ? op->layer.inputs : op->inputsFor ? op->inputsFor(attrs, written) : op->inputs;
    for (const AttributeSpec* spec : attrs.wired())
        inputs.ports.push_back({std::string(spec->name), false, spec->wiring});
    if (op->outputCount) outputCount = op->outputCount(attrs);
    if (attributesHold && op->validate) {
        const std::vector<const Fact*> unknown(inputs.ports.size());
        collectFailure(problems, [&] { op->validate(Rule(attrs, unknown, attachment.get(), problems)); });
    }
    if (usesBlocks(op->role)) connectBlocks(*this, scope, written);
    checkWiring(node, inputs, problems);
    for (const Value& warning : listOf(node.extras[importWarningsKey]))
        if (warning.isText())
            problems.push_back({.code = Code::Nonstandard, .complaint = warning.text(), .severity = Severity::Warning});
}

std::string CheckedNode::caption() const {
    const bool attributesHold = std::ranges::none_of(
        problems, [](const Problem& problem) { return problem.severity == Severity::Error && problem.ports.empty(); });
    return attributesHold && op->caption ? op->caption(attrs) : "";
}

Findings applyRule(const CheckedNode& node, std::span<const Fact* const> inputs) {
    Findings findings{{}, node.problems};
    collectFailure(findings.problems, [&] {
        if (!node.is(Role::Opaque) && !node.is(Role::Output)) requireOwnTypes(*node.op, inputs);
        std::vector<Fact> outputs = node.ownsWeights ? inferLayer(node, inputs, findings)
                                                     : node.op->infer(Rule(node.attrs, inputs, node.attachment.get(),
                                                                           findings.problems, &findings.relations));
        for (const Fact& fact : outputs) requireWithinLimits(fact);
        if (!node.ownsWeights) propagateValues(node, inputs, outputs);
        propagateRoles(node, inputs, outputs);
        findings.outputs = std::move(outputs);
    });
    return findings;
}

Size arithmeticOf(const CheckedNode& node, std::span<const Fact* const> inputs, const Fact& result) {
    std::vector<Problem> ignored;
    return node.op->work
               ? node.op->work(Rule(node.attrs, inputs, node.attachment.get(), ignored)) * elementCount(result.shape)
               : 0;
}

}  // namespace sw
