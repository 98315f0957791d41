#include "core/formats/onnx/rules.h"
#include <algorithm>
#include "core/ops/block_library.h"

namespace sw::onnx {
namespace {

const Rules& allRules() {
    static const Rules rules = [] {
        Rules all;
        for (auto* add : {addAttentionRules, addFusedRules, addIndexRules, addLayerRules, addQuantizedRules,
                          addSamplingRules, addSequenceRules, addSignalRules, addBlockRules, addEltwiseRules,
                          addFunctionRules, addNormalizeRules, addPartRules, addPoolRules, addProductRules,
                          addReduceRules, addResizeRules, addShapeRules, addTypeRules}) {
            add(all);
        }
        return all;
    }();
    return rules;
}

}  // namespace

void Rules::add(const DirectRule& rule) {
    imports[rule.type] = [rule](NodeImport& node) { rule.importOperation(node); };
    direct.emplace(rule.op, rule);
}

Translation translate(const Operation& operation, std::span<const Fact* const> facts, int opset) {
    const bool isStandard = isStandardDomain(operation.domain);
    const auto rule = allRules().imports.find(isStandard ? operation.type : operation.domain + "." + operation.type);
    if (rule == allRules().imports.end() || (isStandard && operation.type.find('.') != std::string::npos))
        throw Unsupported("there is no such operator here");
    // ONNX Runtime's own operators have one version.
    if (!isStandard) opset = newestOpset;
    if (opset < 1 || opset > newestOpset)
        throw Unsupported("opset {} is not known, and the newest that is known is {}", opset, newestOpset);
    NodeImport node(operation, facts, opset);
    rule->second(node);
    return node.finish();
}

Fragment exportNode(const TypedNode& node, int opset) {
    NodeExport builder(node, opset);
    builder.need(oldestOpset);
    for (auto [direct, end] = allRules().direct.equal_range(node.checked.op->name); direct != end; ++direct)
        if (direct->second.fits(node.checked.attrs)) return builder.finish(direct->second.exportNode(builder));
    const auto rule = allRules().exports.find(node.checked.op->name);
    if (rule == allRules().exports.end()) throw Error("ONNX cannot say {}", quote(node.checked.op->name));
    return builder.finish(rule->second(builder));
}

std::optional<Fragment> tryExportNode(const TypedNode& node, int opset) {
    try {
        return exportNode(node, opset);
    } catch (const NeedsOpset&) {
        return std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool importsAs(const Operation& operation, const std::vector<int>& ports, std::span<const Fact* const> facts,
               const TypedNode& node, int opset) {
    Translation translation;
    try {
        translation = translate(operation, facts, opset);
    } catch (const Unsupported&) {
        return false;
    }
    if (node.checked.op != findOperator(translation.op) || node.touchesQuantized()) return false;
    if (translation.block) {
        if (node.checked.bodies.empty() || !isSameBlock(*translation.block, *node.checked.bodies[0]->graph))
            return false;
        translation.attrs.set("name", node.checked.bodies[0]->name);
    }
    translation.inputs.resize(std::max(translation.inputs.size(), node.inputs.size()), noInput);
    for (int port = 0; int input : translation.inputs) {
        if ((input == noInput ? noInput : ports[input]) != (node.isWired(port) ? port : noInput)) return false;
        ++port;
    }
    const std::vector<AttributeSpec>& specs = node.checked.op->attributes;
    std::vector<Problem> problems;
    const Attributes attrs(specs, translation.attrs, problems);
    return problems.empty() && std::ranges::all_of(specs, [&](const AttributeSpec& spec) {
               return attrs[spec.name] == node.checked.attrs[spec.name];
           });
}

std::optional<std::vector<int>> portsIfPlain(const Fragment& fragment, const TypedNode& node, int opset) {
    if (fragment.operations.size() != 1 || !fragment.constants.empty()) return std::nullopt;
    std::map<std::string, int> portByName{{"", noInput}};
    for (int port = 0; port < std::ssize(node.inputs); ++port) portByName[Fragment::inputName(port)] = port;
    std::vector<int> ports;
    std::vector<const Fact*> facts;
    for (const std::string& name : fragment.operations[0].inputs) {
        ports.push_back(portByName.at(name));
        facts.push_back(name.empty() ? nullptr : node.inputs[ports.back()]);
    }
    return importsAs(fragment.operations[0], ports, facts, node, opset) ? std::optional(ports) : std::nullopt;
}

}  // namespace sw::onnx
