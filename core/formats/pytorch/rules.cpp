#include "core/formats/pytorch/rules.h"

namespace sw::pytorch {

std::string codeFor(NodeCode& node) {
    static const Rules rules = [] {
        Rules all;
        for (auto* add : {addArithmeticRules, addControlRules, addDataRules, addLayerRules, addLayoutRules,
                          addSequenceLayerRules, addSignalRules, addWindowRules})
            add(all);
        return all;
    }();
    if (node.at.checked().is(Role::Opaque))
        throw Error("it is a {}, which cannot run here either", quote(node.attrs.word("op_type")));
    if (std::optional<std::string> known = node.at.checked().ownership ? std::nullopt : node.knownResult())
        return *known;
    const auto rule = rules.find(node.at.checked().op->name);
    if (rule == rules.end()) throw Error("the export has no rule for that operator");
    // Weights of 4 bits are stored in 8, and stay so until they are dequantized.
    if (node.result() && !node.at.checked().is(Role::Constant)) literal(node.result()->dtype);
    if (node.factIfKnown(0) && node.at.checked().op->family != Family::Type) literal(node.fact(0).dtype);
    return rule->second(node);
}

std::string activated(const NodeCode& node, const std::string& value) {
    if (node.attrs.is("activation", "none")) return value;
    if (node.result() && node.result()->quantization) throw Error("it has an activation of quantized values");
    if (node.attrs.is("activation", "relu1")) return method(value, "clamp", {"-1", "1"});
    return call("F." + node.attrs.word("activation"), {value});
}

}  // namespace sw::pytorch
