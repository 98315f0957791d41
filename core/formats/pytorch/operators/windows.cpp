#include "core/ops/windows.h"

#include <fmt/format.h>

#include <cmath>

#include "core/formats/pytorch/rules.h"

// Pooling, resizing and sampling.
namespace sw::pytorch {
namespace {

std::string globalPoolCode(NodeCode& node, const std::string& x) {
    const std::string& mode = node.attrs.word("mode");
    const int spatial = node.rank() - 2;
    const auto mean = [&](const std::string& cells) {
        return call(fmt::format("F.adaptive_avg_pool{}d", spatial), {cells, "1"});
    };
    Dims axes;
    for (int axis = 2; axis < node.rank(); ++axis) axes.push_back(axis);
    if (mode == "avg") return mean(x);
    if (mode == "l2") return mean(x + ".square()") + ".sqrt()";
    if (mode == "max") return method(x, "amax", {tupleOf(textsOf(axes)), "keepdim=True"});
    return call("torch.linalg.vector_norm", {x, node.number("p"), tupleOf(textsOf(axes)), "keepdim=True"});
}

Dims stepsOf(const Attributes& attrs, std::string_view name, size_t spatial) {
    return attrs.has(name) ? attrs.integers(name) : Dims(spatial, 1);
}

std::string windowPoolCode(NodeCode& node, const std::string& x) {
    const Attributes& attrs = node.attrs;
    const std::string& mode = attrs.word("mode");
    const Dims kernel = attrs.integers("kernel");
    const Dims strides = stepsOf(attrs, "strides", kernel.size());
    const Dims dilations = stepsOf(attrs, "dilations", kernel.size());
    const bool isDilated = elementCount(dilations) > 1;
    const bool isSame = attrs["padding"].isText() && !attrs.is("padding", "valid");
    // Halving with "same" adds at most one cell, at the end.
    const bool halves = attrs.is("padding", "same") && kernel == Dims(kernel.size(), 2) && strides == kernel &&
                        !isDilated && !attrs.boolean("count_include_pad") && mode != "lp";
    const bool ceils = halves || (attrs.boolean("ceil_mode") && !isSame);
    const std::optional<std::vector<Padding>> pairs =
        halves ? std::vector<Padding>(kernel.size()) : paddingOf(node, kernel);
    bool isNative = symmetricPadding(pairs) && (mode == "max" || !isDilated) && (mode != "lp" || !ceils);
    Texts amounts;
    for (size_t k = 0; pairs && k < kernel.size(); ++k) {
        isNative = isNative && 2 * (*pairs)[k].before <= kernel[k];
        amounts.push_back(tupleOf(textsOf({(*pairs)[k].before, (*pairs)[k].after})));
    }
    const std::string function = fmt::format("F.{}_pool{}d", mode == "max" ? "max" : "avg", kernel.size());
    const std::string dilation = keyword("dilation", compactTuple(textsOf(dilations)), "1");
    const std::string pads = pairs ? tupleOf(amounts) : quote(attrs.word("padding"));
    const auto pooled = [&](const std::string& cells, bool countsPadding) {
        const std::string padding = *symmetricPadding(pairs);
        return call(function,
                    {cells, compactTuple(textsOf(kernel)),
                     keyword("stride", compactTuple(textsOf(strides)), compactTuple(textsOf(kernel))),
                     keyword("padding", padding, "0"), dilation, keyword("ceil_mode", literal(ceils), "False"),
                     padding != "0" && !countsPadding ? "count_include_pad=False" : ""});
    };
    const auto combined = [&](const std::string& cells, const std::string& more) {
        return call("pool_windows", {cells, tupleOf(textsOf(kernel)), tupleOf(textsOf(strides)),
                                     tupleOf(textsOf(dilations)), pads, ceils ? "ceil=True" : "", more});
    };
    const auto mean = [&](const std::string& cells, bool countsPadding) {
        return isNative
                   ? pooled(cells, countsPadding)
                   : combined(cells, "") + " / " +
                         combined(call("torch.ones_like", {x}), countsPadding ? "filler=1.0" : "") + ".clamp(min=1)";
    };
    if (mode == "max") return isNative ? pooled(x, true) : combined(x, "maximum=True");
    if (mode == "avg") return mean(x, attrs.boolean("count_include_pad"));
    if (mode == "l2") return method(mean(x + ".square()", attrs.boolean("count_include_pad")), "sqrt");
    const std::string p = grouped(node.number("p"));
    const std::string powers = fmt::format("{}.abs() ** {}", x, p);
    return fmt::format(
        "{} ** (1 / {})",
        isNative ? fmt::format("({} * {})", pooled(powers, true), elementCount(kernel)) : combined(powers, ""), p);
}

std::string poolCode(NodeCode& node) {
    node.giveFirstOnly("the indices of maxima as ONNX counts them");
    if (!node.attrs.is("layout", "NCHW")) throw Error("the rank of its input is not known");
    const bool isWhole = node.factIfKnown(0) && !isFloat(node.fact(0).dtype);
    if (isWhole && node.fact(0).quantization && node.attrs.boolean("count_include_pad"))
        throw Error("it pads with a zero point");
    const std::string x = node.input(0) + (isWhole ? ".double()" : "");
    const std::string value = node.attrs.is("kernel", "global") ? globalPoolCode(node, x) : windowPoolCode(node, x);
    return activated(node, isWhole ? call("round_away", {value, literal(node.fact(0).dtype)}) : value);
}

/// What `F.interpolate` calls the node's rule, with its further arguments. Empty if it lacks it.
std::string interpolationOf(const NodeCode& node, size_t spatial, bool growsByWholeFactors) {
    const Attributes& attrs = node.attrs;
    const bool isHalfPixel = attrs.is("coordinates", "half_pixel") || attrs.is("coordinates", "pytorch_half_pixel");
    if (attrs.is("mode", "nearest")) {
        const bool floors = attrs.is("rounding", "floor") || (attrs.is("rounding", "by_scale") && growsByWholeFactors);
        const bool rounds = attrs.word("rounding").starts_with("round");
        return (attrs.is("coordinates", "asymmetric") && floors) || (isHalfPixel && rounds && growsByWholeFactors)
                   ? R"(mode="nearest")"
                   : "";
    }
    const bool isCubic = attrs.is("mode", "cubic");
    if (isCubic && (spatial != 2 || attrs.real("cubic_a") != -0.75 || attrs.boolean("exclude_outside"))) return "";
    const bool alignsCorners = attrs.is("coordinates", "align_corners");
    if (!attrs.is("coordinates", "half_pixel") && !alignsCorners && !(isHalfPixel && (isCubic || growsByWholeFactors)))
        return "";
    return joined(
        {keyword("mode", quote(isCubic ? "bicubic" : std::array{"linear", "bilinear", "trilinear"}[spatial - 1])),
         alignsCorners ? "align_corners=True" : ""});
}

/// Code for each axis, which is empty where the axis stays.
struct Resizing {
    Texts sizes;
    Texts scales;
    bool hasScales = false;
    bool growsByWholeFactors = false;
};

Resizing resizingOf(NodeCode& node) {
    const Attributes& attrs = node.attrs;
    const int rank = node.rank();
    const bool hasScales = attrs.has("scales") && (!attrs.has("sizes") || !node.reals("scales").empty());
    const std::vector<double> factors = hasScales ? node.reals("scales") : std::vector<double>();
    const std::optional<Texts> given = hasScales ? std::nullopt : node.entries("sizes");
    Texts sizes(rank);
    Texts scales(rank);
    bool growsByWholeFactors = hasScales;
    const Dims axes = attrs.integers("axes");
    for (int k = 0; k < (axes.empty() ? rank : std::ssize(axes)); ++k) {
        const auto axis = static_cast<int>(axes.empty() ? k : (axes[k] + rank) % rank);
        if (hasScales && factors[k] != 1) {
            growsByWholeFactors = growsByWholeFactors && factors[k] == std::floor(factors[k]);
            scales[axis] = literal(static_cast<double>(static_cast<float>(factors[k])), DType::Float64);
            sizes[axis] = fmt::format("int({} * {})", node.size(0, axis), scales[axis]);
        } else if (!hasScales && !(node.result() && knownEqual(node.result()->shape[axis], node.fact(0).shape[axis]))) {
            sizes[axis] = given ? (*given)[k] : fmt::format("int({}[{}])", node.input(node.portOf("sizes")), k);
            scales[axis] = grouped(sizes[axis]) + " / " + node.size(0, axis);
        }
    }
    return {sizes, scales, hasScales, growsByWholeFactors};
}

std::string interpolateCode(const NodeCode& node, const Resizing& resizing, const std::string& mode) {
    Texts amounts;
    for (int axis = 2; axis < node.rank(); ++axis) {
        const std::string& amount = (resizing.hasScales ? resizing.scales : resizing.sizes)[axis];
        amounts.push_back(!amount.empty() ? amount : resizing.hasScales ? "1.0" : node.size(0, axis));
    }
    return call("F.interpolate",
                {node.input(0), keyword(resizing.hasScales ? "scale_factor" : "size", compactTuple(amounts)), mode});
}

std::string resizeCode(NodeCode& node) {
    const Attributes& attrs = node.attrs;
    if (attrs.boolean("antialias") || !attrs.is("aspect", "stretch") || attrs.is("coordinates", "tf_crop_and_resize") ||
        attrs.is("coordinates", "half_pixel_symmetric"))
        throw Error("PyTorch does not antialias, keep the aspect or crop as ONNX does");
    const int rank = node.rank();
    const Resizing resizing = resizingOf(node);
    const auto& [sizes, scales, hasScales, growsByWholeFactors] = resizing;
    const bool isSpatial = rank > 2 && rank < 6 && sizes[0].empty() && sizes[1].empty() && isFloat(node.fact(0).dtype);
    if (const std::string mode = isSpatial ? interpolationOf(node, rank - 2, growsByWholeFactors) : ""; !mode.empty())
        return interpolateCode(node, resizing, mode);
    if (!attrs.is("mode", "nearest") && (!isFloat(node.fact(0).dtype) || attrs.boolean("exclude_outside")))
        throw Error("PyTorch does not interpolate integers, or leave out what lies beyond the edge");
    std::string value = node.input(0);
    for (int axis = 0; axis < rank; ++axis) {
        const std::string pick = !attrs.is("mode", "nearest") ? quote(attrs.word("mode"))
                                 : attrs.is("rounding", "by_scale")
                                     ? fmt::format(R"("floor" if {} > 1 else "ceil")", scales[axis])
                                     : quote(attrs.word("rounding"));
        if (!sizes[axis].empty())
            value = call("resample",
                         {value, std::to_string(axis), scales[axis], sizes[axis], quote(attrs.word("coordinates")),
                          pick, keyword("a", node.number("cubic_a"), "-0.75")});
    }
    return value;
}

std::string roiAlignCode(NodeCode& node) {
    if (node.attrs.is("mode", "max")) throw Error("torchvision only averages the samples of a bin");
    const std::string boxes =
        call("torch.cat",
             {listOf({method(node.input(2) + "[:, None]", "to", {node.input(1) + ".dtype"}), node.input(1)}), "1"});
    return call("torchvision.ops.roi_align",
                {node.input(0), boxes, tupleOf({node.number("rows"), node.number("columns")}), node.number("scale"),
                 node.number("samples"), literal(node.attrs.boolean("half_pixel"))});
}

std::string deformConvCode(NodeCode& node) {
    const std::optional<Dims> weights = toDims(node.fact(1).shape);
    const auto padding = weights && weights->size() == 4
                             ? symmetricPadding(paddingOf(node, {(*weights)[2], (*weights)[3]}))
                             : std::nullopt;
    if (!padding) throw Error("torchvision takes two spatial axes, padded alike at both ends");
    const auto steps = [&](const char* name) { return node.attrs.has(name) ? compactTuple(*node.entries(name)) : "1"; };
    return call("torchvision.ops.deform_conv2d", {node.input(0), node.input(2), node.input(1), node.input(3),
                                                  steps("strides"), *padding, steps("dilations"), node.input(4)});
}

std::string gridSampleCode(NodeCode& node) {
    const std::string& mode = node.attrs.word("mode");
    if (node.rank() != 4 && (node.rank() != 5 || mode == "cubic"))
        throw Error("PyTorch samples only two or three spatial axes");
    return call("F.grid_sample", {node.input(0), node.input(1), quote(mode == "nearest" ? mode : "bi" + mode),
                                  quote(node.attrs.word("outside")), literal(node.attrs.boolean("align_corners"))});
}

}  // namespace

std::string padAmounts(const std::vector<Padding>& pairs) {
    Dims amounts;
    for (const Padding& pair : pairs)
        if (!amounts.empty() || pair.before != 0 || pair.after != 0)
            amounts.insert(amounts.begin(), {pair.before, pair.after});
    return tupleOf(textsOf(amounts));
}

std::optional<std::vector<Padding>> paddingOf(const NodeCode& node, const Dims& kernel) {
    std::vector<Padding> pairs;
    for (size_t k = 0; k < kernel.size(); ++k) {
        const ops::WindowAxis window(node.attrs, k, kernel[k]);
        const Size size = node.factIfKnown(0) ? node.fact(0).shape[2 + k] : Size::unknown();
        if (window.fit != ops::WindowAxis::Fit::Given && window.stride > 1 && window.span() > 1 && !size.isNumber())
            return std::nullopt;
        pairs.push_back(window.paddingFor(size.isNumber() ? size.number() : 1));
    }
    return pairs;
}

std::optional<std::string> symmetricPadding(const std::optional<std::vector<Padding>>& pairs) {
    if (!pairs || std::ranges::any_of(*pairs, [](const Padding& pair) { return pair.before != pair.after; }))
        return std::nullopt;
    Texts amounts;
    for (const Padding& pair : *pairs) amounts.push_back(std::to_string(pair.before));
    return compactTuple(amounts);
}

void addWindowRules(Rules& rules) {
    rules["pool"] = poolCode;
    rules["resize"] = resizeCode;
    rules["roi_align"] = roiAlignCode;
    rules["deform_conv"] = deformConvCode;
    rules["grid_sample"] = gridSampleCode;
    rules["affine_grid"] = [](NodeCode& node) {
        return call("F.affine_grid", {node.input(0), node.list("shape"), literal(node.attrs.boolean("align_corners"))});
    };
    rules["top_k"] = [](NodeCode& node) {
        return call("top_k", {node.input(0), node.attrs.has("k") ? node.number("k") : "None", node.number("axis"),
                              literal(node.attrs.boolean("largest"))});
    };
    rules["nms"] = [](NodeCode& node) {
        const auto orNone = [&](const char* name) { return node.attrs.has(name) ? node.number(name) : "None"; };
        return call("suppress", {node.input(0), node.input(1), orNone("limit"), node.number("iou_threshold"),
                                 orNone("score_threshold"), literal(node.attrs.boolean("centred"))});
    };
}

}  // namespace sw::pytorch
