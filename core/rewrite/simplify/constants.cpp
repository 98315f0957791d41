#include "core/ops/constants.h"

#include <algorithm>

#include "core/rewrite/simplify/rules.h"

// What is known before a run: values, branches, and operations that change nothing.
namespace sw::simplify {
namespace {

/// A constant may make the model this much larger than the nodes that computed it.
constexpr int64_t mostGrowthBytes = int64_t{4} << 20;

bool isAll(const Visit& visit, size_t operand, double number) {
    const std::optional<Tensor> data = visit.rewriter.constant(visit.operand(operand));
    for (int64_t i = 0; data && i < data->count(); ++i)
        if (data->at(i).real() != number) return false;
    return data && !data->quantization();
}

bool dropNeutralOperand(const Visit& visit) {
    for (const auto& [mode, neutral] :
         {std::pair{"sum", 0}, {"sub", 0}, {"prod", 1}, {"div", 1}, {"pow", 1}, {"logic_and", 1}, {"logic_or", 0}}) {
        if (!visit.isPlain(mode)) continue;
        return (isAll(visit, 1, neutral) && visit.passOn(visit.operand(0))) ||
               (visit.meaning.isCommutative() && isAll(visit, 0, neutral) && visit.passOn(visit.operand(1)));
    }
    return false;
}

/// Whether the node gives its first input back, provided that the two have one shape and type.
bool keepsEveryElement(const Visit& visit) {
    const Fields& attrs = visit.meaning.attrs;
    if (visit.meaning.op->axes == Axes::Reshaped) return visit.meaning.op->moves == Moves::First;
    if (visit.is("cast") || visit.is("expand") || visit.is("tile")) return true;
    if (visit.is("concat")) return visit.meaning.operands.size() == 1;
    if (visit.is("split")) return visit.rewriter.at(visit.slot).checked().outputCount == 1;
    if (visit.is("slice")) return !attrs.find("steps");
    if (visit.is("bias_add")) return isAll(visit, 1, 0);
    if (!visit.is("pad") || !attrs["padding"].isList()) return false;
    return std::ranges::all_of(attrs["padding"].list(), [](const Value& pair) { return pair == Dims{0, 0}; });
}

bool isWorthStoring(const Visit& visit) {
    int64_t growth = 0;
    for (const Fact& fact : visit.rewriter.inference().outputs(visit.slot)) {
        const Size count = elementCount(fact.shape);
        if (!count.isNumber() || fact.items) return false;
        growth += count.number() * byteSize(fact.dtype);
    }
    for (const Source operand : visit.meaning.operands) {
        const Fact* fact = visit.rewriter.fact(operand);
        if (fact && visit.rewriter.hasOneReader(operand))
            growth -= elementCount(fact->shape).number() * byteSize(fact->dtype);
    }
    // Weights that are stored narrow stay so.
    return growth <= (visit.is("cast") ? 0 : mostGrowthBytes);
}

std::vector<std::optional<Tensor>> computeAlone(const Visit& visit) {
    const Graph& graph = visit.rewriter.graph();
    Graph alone;
    for (const Source source : graph.sources(visit.slot)) {
        if (source.slot == noSlot) continue;
        if (!visit.rewriter.comesFrom(source, "constant")) return {};
        alone.apply(Patch().put(*graph.node(source.slot)));
    }
    if (!isWorthStoring(visit)) return {};
    alone.apply(Patch().put(*graph.node(visit.slot)));
    std::vector<Wire> values;
    for (int port = 0; port < visit.rewriter.at(visit.slot).checked().outputCount; ++port)
        values.push_back({graph.idOf(visit.slot), port});
    return visit.evaluate(alone, values);
}

}  // namespace

bool dropIdentity(const Visit& visit) {
    if (!visit.is("identity")) return false;
    visit.rewriter.bypass(visit.slot, {visit.rewriter.wireOf(visit.operand(0))});
    return true;
}

bool dropNeutralOperation(const Visit& visit) {
    if (visit.is("select"))
        return (isAll(visit, 0, 1) && visit.passOn(visit.operand(1))) ||
               (isAll(visit, 0, 0) && visit.passOn(visit.operand(2)));
    return dropNeutralOperand(visit) || (keepsEveryElement(visit) && visit.passOn(visit.operand(0)));
}

bool foldConstants(const Visit& visit) {
    // Runtimes know a quantized layer by these two.
    if (visit.is("quantize") || visit.is("dequantize") || usesBlocks(visit.meaning.op->role)) return false;
    std::vector<std::optional<Tensor>> values;
    for (int port = 0; visit.rewriter.fact({visit.slot, port}); ++port)
        values.push_back(visit.rewriter.constant({visit.slot, port}));
    const auto areKnown = [&] {
        return !values.empty() && std::ranges::all_of(values, &std::optional<Tensor>::has_value);
    };
    if (!areKnown()) values = computeAlone(visit);
    if (!areKnown()) return false;
    if (values.size() == 1) return visit.rewriter.attempt(visit.slot, constantNode(*values[0]));
    std::vector<Wire> parts;
    for (const std::optional<Tensor>& value : values) parts.push_back(visit.rewriter.addConstant("part", *value));
    visit.rewriter.bypass(visit.slot, parts);
    return true;
}

bool takeKnownBranch(const Visit& visit) {
    if (visit.meaning.op->role != Role::If) return false;
    const std::vector<Use> uses = visit.rewriter.inference().uses(visit.slot);
    if (uses.size() != 2 || uses[0].isTaken == uses[1].isTaken) return false;
    const Use& taken = uses[uses[0].isTaken ? 0 : 1];
    if (holdsLayers(*taken.inference)) return false;
    const Node branch = visit.rewriter.node(visit.slot);
    visit.rewriter.bypass(visit.slot,
                          visit.rewriter.splice(*taken.graph, {branch.inputs.begin() + 1, branch.inputs.end()},
                                                branch.id + "/", taken.inference->scope().params));
    return true;
}

}  // namespace sw::simplify
