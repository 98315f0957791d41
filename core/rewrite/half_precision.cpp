#include "core/rewrite/half_precision.h"

#include <algorithm>
#include <cmath>

#include "core/ops/constants.h"
#include "core/ops/quantized_form.h"
#include "core/rewrite/rewriter.h"

namespace sw {
namespace {

class Halving {
public:
    Halving(Rewriter& rewriter, const std::set<std::string>& excepted, Halved& report)
        : rewriter_(rewriter), excepted_(excepted), report_(report), wasSingle_(rewriter.graph().slotCount()) {
        for (const Slot slot : rewriter.graph().nodeSlots())
            for (const Fact& fact : rewriter.inference().outputs(slot))
                wasSingle_[slot].push_back(fact.dtype == DType::Float32 && fact.foreignType.empty() && !fact.items);
    }

    void visit(Slot slot) {
        const CheckedNode& checked = rewriter_.at(slot).checked();
        if (checked.is(Role::Constant) && !checked.ownsWeights) {
            halveWeights(slot);
            return;
        }
        const Node original = rewriter_.node(slot);
        const std::vector<Source> sources = rewriter_.graph().sources(slot);
        const bool touchesSingles =
            wasSingle({slot}) || std::ranges::any_of(sources, [&](Source source) { return wasSingle(source); });
        const bool computes = !checked.isPort() && rewriter_.inference().dependence(slot) == Dependence::Data;
        if (!touchesSingles || checked.is(Role::ShapeOf)) return;
        if (computes && mayHalve(slot)) {
            rewriter_.become(slot, withType(slot, original, sources, DType::Float16));
            if (rewriter_.fact({slot})) {
                ++report_.nodeCount;
                return;
            }
        }
        report_.keptCount += computes && !usesBlocks(roleOf(original)) ? 1 : 0;
        rewriter_.become(slot, withType(slot, original, sources, DType::Float32));
    }

private:
    bool wasSingle(Source source) const {
        return source.slot != noSlot && source.slot < std::ssize(wasSingle_) &&
               source.port < std::ssize(wasSingle_[source.slot]) && wasSingle_[source.slot][source.port];
    }

    bool needsSingles(Slot slot) const {
        const std::string_view op = rewriter_.at(slot).checked().op->name;
        return op == "quantize" || op == "dequantize" || op == "nms" ||
               isInQuantizedForm(rewriter_.at(slot).checked()) || excepted_.contains(rewriter_.graph().idOf(slot));
    }

    bool mayHalve(Slot slot) const {
        const NodeAt at = rewriter_.at(slot);
        const bool wasKnown = !wasSingle_[slot].empty();
        const bool makesSequence = at.checked().op->takesSequences && at.checked().op->family == Family::Control;
        return wasKnown && at.checked().is(Role::Compute) && !makesSequence && !needsSingles(slot) &&
               at.node().attrs["reinterpret"] != true;
    }

    Node withType(Slot slot, Node node, const std::vector<Source>& sources, DType dtype) {
        const std::vector<InputSpec> ports = rewriter_.at(slot).checked().inputs.ports;
        for (size_t port = 0; port < sources.size(); ++port) {
            const bool decidesShape = port < ports.size() && ports[port].wiring == Wiring::DecidesShape;
            if (wasSingle(sources[port]))
                node.inputs[port] = valueAs(sources[port], decidesShape ? DType::Float32 : dtype);
        }
        if (dtype == DType::Float16 && node.attrs["dtype"] == "float32") node.attrs.set("dtype", "float16");
        if (dtype == DType::Float16 && node.attrs["exponent_dtype"] == "float32") node.attrs.erase("exponent_dtype");
        return node;
    }

    Wire valueAs(Source source, DType dtype) {
        const Fact* fact = rewriter_.fact(source);
        if (!fact || fact->dtype == dtype) return rewriter_.wireOf(source);
        Wire& other = converted_[{source.slot, source.port}];
        if (rewriter_.graph().find(other.node)) return other;
        const bool isCopied =
            dtype == DType::Float16 && rewriter_.comesFrom(source, "constant") && !rewriter_.readsParams(source.slot);
        Node node =
            isCopied ? constantNode(halved(source))
                     : Node{.op = "cast", .inputs = {rewriter_.wireOf(source)}, .attrs = {{"dtype", toString(dtype)}}};
        node.id = rewriter_.graph().idOf(source.slot) + "_" + std::string(toString(dtype));
        other = rewriter_.add(std::move(node));
        return other;
    }

    /// A mask's "very negative" must not become infinite, nor an epsilon 0.
    Tensor halved(Source constant) {
        constexpr float highest = 65504;
        constexpr float least = 0x1p-24F;
        const Tensor data = *rewriter_.constant(constant);
        Tensor result(DType::Float16, data.dims());
        const auto halves = result.elements<Half>();
        bool isClamped = false;
        for (size_t i = 0; const float x : data.elements<float>()) {
            const float size = std::clamp(std::abs(x), data.count() == 1 ? least : 0.0F, highest);
            const bool changes = x != 0 && std::isfinite(x) && size != std::abs(x);
            halves[i++] = Half(changes ? std::copysign(size, x) : x);
            isClamped = isClamped || changes;
        }
        if (isClamped) report_.clamped.push_back(rewriter_.at(constant.slot).path());
        return result;
    }

    /// Small ones are copied for the readers that want them so.
    void halveWeights(Slot slot) {
        if (!wasSingle({slot}) || rewriter_.fact({slot})->constant || rewriter_.readsParams(slot) ||
            std::ranges::any_of(rewriter_.graph().consumers(slot), [&](Slot reader) { return needsSingles(reader); }))
            return;
        rewriter_.become(slot, constantNode(halved({slot})));
    }

    Rewriter& rewriter_;
    const std::set<std::string>& excepted_;
    Halved& report_;
    /// By slot and port: whether it was float32.
    std::vector<std::vector<bool>> wasSingle_;
    /// Each value in the type that it does not have.
    std::map<std::pair<Slot, int>, Wire> converted_;
};

}  // namespace

Halved inHalfPrecision(const Graph& model, const std::set<std::string>& excepted, const Dialect& dialect) {
    Halved report;
    const std::set<std::string> none;
    report.model = rewriteModel(model, dialect, [&](Rewriter& rewriter, const std::string& block) {
        Halving halving(rewriter, block.empty() ? excepted : none, report);
        rewriter.walk([&](Slot slot) { halving.visit(slot); });
    });
    return report;
}

}  // namespace sw
