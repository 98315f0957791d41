#include "core/formats/kit/typed_node.h"

#include "core/infer/uses.h"

namespace sw {

TypedNode::TypedNode(Node written, std::vector<const Fact*> facts, const Scope& scope, const std::string& id)
    : node(std::move(written)), checked(node, scope), inputs(std::move(facts)), findings{{}, checked.problems} {
    bool allKnown = true;
    for (size_t port = 0; port < inputs.size(); ++port)
        allKnown = allKnown && (inputs[port] || !node.inputs[port].isWired());
    if (checked.isSound() && usesBlocks(checked.op->role)) {
        InferredNode inferred{checked};
        inferUses(inferred, id, inputs, scope);
        findings = std::move(inferred.findings);
    } else if (allKnown && checked.isSound()) {
        findings = applyRule(checked, inputs);
    }
    if (!id.empty()) nameUnknownSizes(findings.outputs, scope.prefix, id);
}

bool TypedNode::touchesQuantized() const {
    return std::ranges::any_of(inputs, [](const Fact* fact) { return fact && fact->quantization; }) ||
           (result(0) && result(0)->quantization);
}

}  // namespace sw
