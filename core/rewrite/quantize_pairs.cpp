#include "core/rewrite/quantize_pairs.h"

#include <algorithm>

#include "core/infer/inlining.h"
#include "core/ops/block_library.h"
#include "core/ops/quantized_form.h"
#include "core/ops/spelling.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw {
namespace {

bool hasRoundingRule(const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [](const NodePtr& node) { return node->attrs.find("rounding_rule"); }) ||
           std::ranges::any_of(graph.blocks(), [](const auto& block) { return hasRoundingRule(*block.second); });
}

class PairWriter {
public:
    PairWriter(Rewriter& rewriter, Slot slot)
        : rewriter_(rewriter),
          slot_(slot),
          node_(rewriter.node(slot)),
          attrs_(rewriter.at(slot).checked().attrs),
          results_(rewriter.inference().outputs(slot)) {
        for (const Fact* fact : rewriter.at(slot).inputFacts())
            known_.push_back(fact ? std::optional(*fact) : std::nullopt);
        for (const std::optional<Fact>& fact : known_) facts_.push_back(fact ? &*fact : nullptr);
    }

    /// Returns whether its result is rounded to steps.
    bool write() {
        if (results_.empty())
            throw Error("the types at the quantized node {} are not known", quote(rewriter_.at(slot_).path()));
        Node real = node_;
        for (const char* name : {"rounding_rule", "output_scale", "output_zero_point", "weight_scales"})
            real.attrs.erase(name);
        for (int port = 0; port < std::ssize(real.inputs); ++port) real.inputs[port] = realInput(port);
        if (node_.attrs["weight_scales"] == "wired") real.inputs.pop_back();
        while (!real.inputs.back().isWired()) real.inputs.pop_back();
        const Fact& result = results_[0];
        if (!result.quantization || !attrs_.isInSchema("output_scale")) {
            rewriter_.become(slot_, std::move(real));
            return result.quantization.has_value();
        }
        const Wire computed = rewriter_.add("real", real.op, real.inputs, real.attrs);
        if (results_.size() > 1) rewriter_.bypass(slot_, {{}, {computed.node, 1}});
        rewriter_.become(slot_, {.op = "quantize",
                                 .inputs = {computed},
                                 .attrs = {{"dtype", toString(result.dtype)},
                                           {"scale", result.quantization->scale},
                                           {"zero_point", result.quantization->zeroPoint}}});
        return true;
    }

private:
    Wire realInput(int port) {
        const NodeView view(attrs_, facts_, nullptr);
        const Wire& stored = node_.inputs[port];
        switch (storageOf(view, port)) {
            case Stored::AsItIs: return stored;
            case Stored::Quantized: return rewriter_.add("input", "dequantize", {stored});
            case Stored::Weights:
                return dequantized("weights", stored, facts_[port]->dtype, weightScales(), filterAxisOf(view));
            case Stored::Bias: break;
        }
        const Tensor scales = weightScales();
        Tensor steps(DType::Float32, scales.dims());
        for (int64_t k = 0; k < steps.count(); ++k)
            steps.set(k, scales.at(k).real() * static_cast<float>(facts_[0]->quantization->scale));
        const bool isWide = facts_[port]->dtype == DType::Int64;
        return dequantized("bias", isWide ? rewriter_.add("bias", "cast", {stored}, {{"dtype", "int32"}}) : stored,
                           isWide ? DType::Int32 : facts_[port]->dtype, steps, facts_[port]->rank() - 1);
    }

    Wire dequantized(const char* role, const Wire& stored, DType dtype, const Tensor& scales, int axis) {
        if (scales.count() == 1) return rewriter_.add(role, "dequantize", {stored}, {{"scale", scales.at(0).real()}});
        // ONNX Runtime fuses these into an operator that needs as many zero points as scales.
        const Wire steps = rewriter_.addConstant("scales", scales);
        const Wire zeros = rewriter_.addConstant("zero_points", Tensor::filled(dtype, scales.dims(), 0));
        return rewriter_.add(role, "dequantize", {stored, steps, zeros},
                             {{"scale", "wired"}, {"zero_point", "wired"}, {"axis", axis}});
    }

    Tensor weightScales() const {
        if (!attrs_.has("weight_scales")) return Tensor::filled(DType::Float32, {}, facts_[1]->quantization->scale);
        if (!attrs_.isWired("weight_scales")) return toTensor(attrs_["weight_scales"], DType::Float32);
        const std::optional<Tensor> scales = rewriter_.constant(rewriter_.sourceOf(node_.inputs.back()));
        if (!scales) throw Error(R"(the "weight_scales" of {} are not a constant)", quote(rewriter_.at(slot_).path()));
        return scales->castTo(DType::Float32);
    }

    Rewriter& rewriter_;
    Slot slot_;
    // These are copies, since each node that is added moves what inference holds.
    Node node_;
    Attributes attrs_;
    std::vector<Fact> results_;
    std::vector<std::optional<Fact>> known_;
    std::vector<const Fact*> facts_;
};

}  // namespace

std::optional<QuantizePairs> withQuantizePairs(const Graph& model) {
    if (!hasRoundingRule(model)) return std::nullopt;
    int64_t changedCount = 0;
    Graph flat = inlineBlocks(model, Inference(model));
    flat.apply({{Patch::SetExtras{model.extras()}}});
    QuantizePairs paired{rewriteModel(flat, {}, [&](Rewriter& rewriter, const std::string&) {
        rewriter.walk([&](Slot slot) {
            if (!rewriter.node(slot).attrs.find("rounding_rule")) return;
            const bool wasFixedPoint = rewriter.at(slot).checked().attrs.is("rounding_rule", "tflite");
            changedCount += PairWriter(rewriter, slot).write() && wasFixedPoint ? 1 : 0;
        });
    })};
    const Blocks used = blocksUsedBy(paired.model.nodes(), paired.model.blocks());
    for (const auto& block : Blocks(paired.model.blocks()))
        if (!used.contains(block.first)) paired.model.apply({{Patch::SetBlock{block.first, nullptr}}});
    if (hasRoundingRule(paired.model))
        throw Error("a branch that never runs has a rounding rule. Simplifying drops it");
    if (changedCount > 0)
        paired.note = fmt::format(
            "{} TFLite's fixed-point rounding, which this format lacks, so a result may be a step away after each",
            counted(changedCount, "node has", "nodes have"));
    return paired;
}

}  // namespace sw
