#include <algorithm>
#include <cmath>

#include "core/rewrite/simplify/rules.h"

// What a layer can do itself: the scaling and shifting after it, and the padding before it.
namespace sw::simplify {
namespace {

using Reals = std::vector<double>;

/// x * scale + shift, with one of each for every position along an axis.
struct Affine {
    Source data;
    int axis = 0;
    Reals scale;
    Reals shift;
};

/// Of a constant with one finite value for each channel, or one for all. An input that is not wired gives `absent`.
std::optional<Reals> perChannel(const Visit& visit, const Canonical& node, size_t operand, int64_t channels,
                                double absent) {
    if (operand >= node.operands.size() || node.operands[operand].slot == noSlot) return Reals(channels, absent);
    const std::optional<Tensor> data = visit.rewriter.constant(node.operands[operand]);
    if (!data || !isFloat(data->dtype()) || (data->count() != channels && data->count() != 1)) return std::nullopt;
    Reals values;
    for (int64_t k = 0; k < channels; ++k) values.push_back(data->at(k % data->count()).real());
    return std::ranges::all_of(values, [](double x) { return std::isfinite(x); }) ? std::optional(values)
                                                                                  : std::nullopt;
}

/// Whether an operand, broadcast against a tensor of that rank, varies along no other axis.
bool runsAlong(const Fact& operand, int axis, int rank) {
    for (int own = 0; own < operand.rank(); ++own)
        if (operand.shape[own] != 1 && own + rank - operand.rank() != axis) return false;
    return operand.rank() <= rank;
}

int channelAxisOf(const Canonical& node, int rank) {
    return node.attrs["layout"] == "NCHW" && node.attrs["mode"] != "layer" && node.attrs["mode"] != "rms" ? 1
                                                                                                          : rank - 1;
}

std::optional<Affine> affineOfBatchNorm(const Visit& visit, Affine affine, int64_t channels) {
    const auto scale = perChannel(visit, visit.meaning, 1, channels, 1);
    const auto bias = perChannel(visit, visit.meaning, 2, channels, 0);
    const auto mean = perChannel(visit, visit.meaning, 3, channels, 0);
    const auto variance = perChannel(visit, visit.meaning, 4, channels, 1);
    if (!scale || !bias || !mean || !variance || channelAxisOf(visit.meaning, visit.result().rank()) != affine.axis)
        return std::nullopt;
    const double epsilon = visit.rewriter.at(visit.slot).checked().attrs.real("epsilon");
    for (int64_t k = 0; k < channels; ++k) {
        affine.scale[k] = (*scale)[k] / std::sqrt((*variance)[k] + epsilon);
        affine.shift[k] = (*bias)[k] - (*mean)[k] * affine.scale[k];
    }
    return affine;
}

/// What the visited node does to one of its operands, if that is all that it does.
std::optional<Affine> affineOf(const Visit& visit, size_t operand, int axis) {
    const Fact data = visit.input(operand);
    if (!data.shape[axis].isNumber() || data.shape != visit.result().shape) return std::nullopt;
    const int64_t channels = data.shape[axis].number();
    Affine affine{visit.operand(operand), axis, Reals(channels, 1), Reals(channels, 0)};
    if (visit.is("normalize")) return operand == 0 ? affineOfBatchNorm(visit, affine, channels) : std::nullopt;
    const bool fits =
        visit.is("bias_add")
            ? (visit.rewriter.at(visit.slot).checked().attrs.integer("axis") + data.rank()) % data.rank() == axis
            : runsAlong(visit.input(1 - operand), axis, data.rank());
    const auto values = fits && (operand == 0 || visit.meaning.isCommutative())
                            ? perChannel(visit, visit.meaning, 1 - operand, channels, 0)
                            : std::nullopt;
    if (!values) return std::nullopt;
    const bool scales = visit.isPlain("prod") || visit.isPlain("div");
    std::ranges::transform(*values, (scales ? affine.scale : affine.shift).begin(), [&](double x) {
        return visit.isPlain("div") ? 1 / x : visit.isPlain("sub") ? -x : x;
    });
    return affine;
}

/// The axis of a layer's weights that has a position for each channel of its result.
std::optional<int> filterAxisOf(const Visit& visit, const Canonical& layer) {
    const Fields& attrs = layer.attrs;
    const Fact* weights = layer.operands.size() > 1 ? visit.rewriter.fact(layer.operands[1]) : nullptr;
    if (!weights || attrs.find("activation") || attrs.find("trim_bias") || attrs.find("beta")) return std::nullopt;
    if (layer.op->name == "dense") return attrs.find("transpose_weights") ? 0 : 1;
    if (layer.op->name == "conv" && !attrs.find("transposed")) return 0;
    if (layer.op->name == "conv") return attrs.find("groups") ? std::nullopt : std::optional(1);
    const bool coversLastAxis = (attrs["mode"] == "layer" || attrs["mode"] == "rms") && !attrs.find("axis");
    return (coversLastAxis || attrs["mode"] == "batch") && weights->rank() == 1 ? std::optional(0) : std::nullopt;
}

/// Empty if an element would no longer be finite.
std::optional<Tensor> scaledAlong(const Tensor& weights, int axis, const Reals& factors) {
    Tensor scaled(weights.dtype(), weights.dims());
    const int64_t run = rowMajorStrides(weights.dims())[axis];
    const bool isFinite = visitDType(weights.dtype(), [&]<typename T>(T) {
        const auto from = weights.elements<T>();
        const auto to = scaled.elements<T>();
        bool fits = true;
        for (int64_t start = 0; start < weights.count(); start += run) {
            const double factor = factors[start / run % factors.size()];
            for (int64_t i = start; i < start + run; ++i) {
                to[i] = Number(Number(from[i]).real() * factor).as<T>();
                fits = fits && std::isfinite(Number(to[i]).real());
            }
        }
        return fits;
    });
    return isFinite ? std::optional(scaled) : std::nullopt;
}

bool absorb(const Visit& visit, const Canonical& layer, int filterAxis, const Affine& affine) {
    Rewriter& rewriter = visit.rewriter;
    const int64_t channels = std::ssize(affine.scale);
    const std::optional<Tensor> weights = rewriter.constant(layer.operands[1]);
    const std::optional<Reals> bias = perChannel(visit, layer, 2, channels, 0);
    if (!weights || !bias || !isFloat(weights->dtype()) || weights->dims()[filterAxis] != channels) return false;
    Node node = rewriter.node(affine.data.slot);
    const bool hasBias = node.inputs.size() > 2 && node.inputs[2].isWired();
    const int rank = visit.result().rank();
    if (hasBias && layer.op->name == "dense" && !runsAlong(*rewriter.fact(layer.operands[2]), rank - 1, rank))
        return false;
    if (std::ranges::count(affine.scale, 1) < channels) {
        const std::optional<Tensor> scaled = scaledAlong(*weights, filterAxis, affine.scale);
        if (!scaled) return false;
        node.inputs[1] = rewriter.addConstant("weight", *scaled);
    }
    if (hasBias || std::ranges::count(affine.shift, 0) < channels) {
        Tensor shifted(weights->dtype(), {channels});
        for (int64_t k = 0; k < channels; ++k) shifted.set(k, (*bias)[k] * affine.scale[k] + affine.shift[k]);
        node.inputs.resize(std::max<size_t>(node.inputs.size(), 3));
        node.inputs[2] = rewriter.addConstant("bias", shifted);
    }
    // A format's own RMS normalization may have no bias.
    return layer.attrs["mode"] == "rms" ? visit.become(std::move(node)) : rewriter.attempt(visit.slot, std::move(node));
}

/// For each axis; empty unless the node adds zeros, by amounts that are known.
std::vector<Padding> zeroPaddingOf(const Canonical& pad) {
    std::vector<Padding> amounts(pad.rank);
    const Value& value = pad.attrs["value"];
    if (pad.operands.size() > 1 || pad.attrs.find("mode") || (!value.isNull() && value != 0)) return {};
    const Dims axes = integersOf(pad.attrs["axes"]);
    for (size_t k = 0; const Value& pair : listOf(pad.attrs["padding"])) {
        const Dims both = integersOf(pair);
        if (both[0] < 0 || both[1] < 0) return {};
        amounts[axes.empty() ? k : axes[k] + pad.rank] = {both[0], both[1]};
        ++k;
    }
    return amounts;
}

}  // namespace

bool foldIntoLayer(const Visit& visit) {
    const bool isAffine = visit.is("bias_add") || (visit.is("normalize") && visit.meaning.attrs["mode"] == "batch") ||
                          std::ranges::any_of(std::array{"sum", "sub", "prod", "div"},
                                              [&](const char* mode) { return visit.isPlain(mode); });
    for (size_t operand = 0; isAffine && operand < 2 && isFloat(visit.result().dtype); ++operand) {
        const Source data = visit.operand(operand);
        const auto makes = [&](const char* op) { return visit.rewriter.comesFrom(data, op); };
        if (!std::ranges::any_of(std::array{"conv", "dense", "normalize"}, makes) || !visit.rewriter.hasOneReader(data))
            continue;
        const Canonical layer = canonicalOf(visit.rewriter.at(data.slot));
        const std::optional<int> filterAxis = filterAxisOf(visit, layer);
        const auto affine =
            filterAxis ? affineOf(visit, operand, channelAxisOf(layer, visit.input(operand).rank())) : std::nullopt;
        if (affine && absorb(visit, layer, *filterAxis, *affine)) return true;
    }
    return false;
}

bool foldPadding(const Visit& visit) {
    const Fields& attrs = visit.meaning.attrs;
    if (!visit.is("conv") || !visit.rewriter.comesFrom(visit.operand(0), "pad") || attrs.find("transposed") ||
        attrs["padding"].isText() || !isFloat(visit.input(0).dtype))
        return false;
    const Canonical pad = canonicalOf(visit.rewriter.at(visit.operand(0).slot));
    const std::vector<Padding> added = zeroPaddingOf(pad);
    std::vector<Padding> own = visit.rewriter.at(visit.slot).checked().attrs.pairs("padding");
    own.resize(pad.rank - 2);
    Value::List padding;
    for (int axis = 0; axis < std::ssize(added); ++axis) {
        const auto [before, after] = added[axis];
        if (axis != 0 && axis != channelAxisOf(visit.meaning, pad.rank))
            padding.emplace_back(Dims{own[padding.size()].before + before, own[padding.size()].after + after});
        else if (before != 0 || after != 0)
            return false;
    }
    Node conv = visit.rewriter.node(visit.slot);
    conv.inputs[0] = visit.rewriter.wireOf(pad.operands[0]);
    conv.attrs.set("padding", padding);
    return !added.empty() && visit.rewriter.attempt(visit.slot, std::move(conv));
}

bool joinProductAndBias(const Visit& visit) {
    Rewriter& rewriter = visit.rewriter;
    for (size_t operand = 0; visit.isPlain("sum") && operand < 2; ++operand) {
        const Source product = visit.operand(operand);
        if (!rewriter.comesFrom(product, "matmul") || !rewriter.hasOneReader(product) ||
            !isFloat(visit.result().dtype) || visit.input(1 - operand).rank() != 1 ||
            !rewriter.constant(visit.operand(1 - operand)))
            continue;
        const std::vector<Source> factors = rewriter.graph().sources(product.slot);
        // Quantized products are known to runtimes as they stand.
        if (rewriter.comesFrom(factors[1], "constant") && rewriter.fact(factors[1])->rank() == 2 &&
            visit.become({.op = "dense",
                          .inputs = {rewriter.wireOf(factors[0]), rewriter.wireOf(factors[1]),
                                     rewriter.wireOf(visit.operand(1 - operand))}}))
            return true;
    }
    return false;
}

}  // namespace sw::simplify
