#include <fmt/format.h>

#include <algorithm>

#include "core/formats/pytorch/rules.h"
#include "core/formats/pytorch/symbolic_facts.h"
#include "core/ops/windows.h"

// Layers become PyTorch's own modules where they own their weights, or where those are constants that nothing else
// reads. Otherwise they are calls of its functions.
namespace sw::pytorch {
namespace {

using Tensors = std::vector<StoredTensor>;

/// The constants at these ports, under these names. Empty if one that is wired cannot be the layer's own.
std::optional<Tensors> wiredWeights(const NodeCode& node, std::initializer_list<std::pair<int, const char*>> ports) {
    Tensors tensors;
    for (const auto& [port, name] : ports) {
        std::optional<StoredTensor> weight = node.wiredWeight(port);
        if (!weight && node.isWired(port)) return std::nullopt;
        if (!weight) continue;
        weight->name = name;
        tensors.push_back(std::move(*weight));
    }
    return tensors.empty() ? std::nullopt : std::optional(tensors);
}

std::string outputsCode(NodeCode& node, std::string_view attribute, const std::string& inputs) {
    return node.attrs.is(attribute, "same") ? inputs : node.number(attribute);
}

std::string listArgument(NodeCode& node, std::string_view attribute, std::string_view name, std::string_view usual) {
    return node.attrs.has(attribute) ? keyword(name, compactTuple(textsOf(node.attrs.integers(attribute))), usual) : "";
}

/// A transposed convolution's surplus, before and after, for each spatial axis.
std::vector<Padding> croppingOf(const NodeCode& node, const Dims& kernel) {
    if (node.attrs["padding"].isList() && !node.attrs.has("output_shape")) return node.attrs.pairs("padding");
    std::vector<Padding> crops(kernel.size());
    for (size_t k = 0; k < kernel.size() && (!node.attrs.is("padding", "valid") || node.attrs.has("output_shape"));
         ++k) {
        const auto entry = [&](const char* name, int64_t usual) {
            return node.attrs.has(name) ? node.attrs.integers(name)[k] : usual;
        };
        Size surplus = (kernel[k] - 1) * entry("dilations", 1) + 1 + entry("output_padding", 0) - entry("strides", 1);
        if (node.attrs.has("output_shape"))
            surplus = surplus + node.fact(0).shape[2 + k] * entry("strides", 1) - entry("output_shape", 0);
        if (!surplus.isNumber()) throw Error(R"(it has an "output_shape", and the sizes of its input are not known)");
        const int64_t total = std::max<int64_t>(surplus.number(), 0);
        crops[k].before = node.attrs.is("padding", "same") ? total / 2 : total - total / 2;
        crops[k].after = surplus.number() - crops[k].before;
    }
    return crops;
}

/// Bytes less their zero point, as doubles, which hold the sums of their products exactly. A vector of zero points
/// runs along the axis that has `axesAfter` after it.
std::string centred(NodeCode& node, int port, const char* attribute, size_t axesAfter) {
    if (!node.attrs.has(attribute)) return node.input(port) + ".double()";
    std::string zeroPoint = node.number(attribute);
    if (const int own = node.attrs.isWired(attribute) ? node.portOf(attribute) : 0;
        own > 0 && !node.scalar(own, maxRank)) {
        Texts index(axesAfter + 1, "None");
        index[0] = ":";
        zeroPoint = node.input(own) + (node.fact(own).rank() == 1 && axesAfter > 0 ? listOf(index) : "");
    }
    return fmt::format("({}.double() - {})", node.input(port), grouped(zeroPoint));
}

struct ConvGeometry {
    Texts arguments;
    std::string input;
    /// For `F.pad` afterwards.
    std::string cropping;
};

ConvGeometry geometryOf(NodeCode& node, const Dims& kernel, const std::string& input) {
    ConvGeometry geometry{{listArgument(node, "strides", "stride", "1")}, input};
    if (node.attrs.boolean("transposed")) {
        std::vector<Padding> crops = croppingOf(node, kernel);
        Texts symmetric;
        bool isRest = false;
        for (size_t k = 0; k < crops.size(); ++k) {
            const int64_t shared = std::max<int64_t>(std::min(crops[k].before, crops[k].after), 0);
            symmetric.push_back(std::to_string(shared));
            if (crops[k].after < 0) throw Error("its window is narrower than its stride, and its result is padded");
            crops[k] = {shared - crops[k].before, shared - crops[k].after};
            isRest = isRest || crops[k].before != 0 || crops[k].after != 0;
        }
        geometry.arguments.insert(geometry.arguments.end(),
                                  {keyword("padding", compactTuple(symmetric), "0"),
                                   listArgument(node, "output_padding", "output_padding", "0")});
        if (isRest) geometry.cropping = padAmounts(crops);
    } else if (const Dims strides = node.attrs.integers("strides");
               node.attrs.is("padding", "same") && std::ranges::count(strides, 1) == std::ssize(strides) &&
               isExpression(node.at, node.at.node().attrs["kernel"])) {
        geometry.arguments.emplace_back(R"(padding="same")");
    } else {
        const std::optional<std::vector<Padding>> pairs = paddingOf(node, kernel);
        Dims spans = kernel;
        for (size_t k = 0; k < spans.size(); ++k) spans[k] = ops::WindowAxis(node.attrs, k, kernel[k]).span();
        if (const std::optional<std::string> padding = symmetricPadding(pairs))
            geometry.arguments.push_back(keyword("padding", *padding, "0"));
        else
            geometry.input = pairs
                                 ? call("F.pad", {geometry.input, padAmounts(*pairs)})
                                 : call("pad_same", {geometry.input, tupleOf(textsOf(spans)), tupleOf(textsOf(strides)),
                                                     node.attrs.is("padding", "same") ? "" : "lower=True"});
    }
    geometry.arguments.push_back(listArgument(node, "dilations", "dilation", "1"));
    return geometry;
}

Dims convKernelOf(const NodeCode& node) {
    if (node.at.checked().ownsWeights) return node.attrs.integers("kernel");
    if (std::optional<Dims> kernel = toDims(Shape(node.fact(1).shape.begin() + 2, node.fact(1).shape.end())))
        return *kernel;
    // Only "same" padding and "output_shape" depend on it.
    if (node.attrs.has("output_shape") || !(node.attrs["padding"].isList() || node.attrs.is("padding", "valid")))
        throw Error("the size of its window is not known");
    return Dims(node.fact(1).rank() - 2, 1);
}

std::string convCode(NodeCode& node) {
    const Attributes& attrs = node.attrs;
    if (!attrs.is("layout", "NCHW")) throw Error("the rank of its input is not known");
    const bool sumsBytes = attrs.has("zero_point") || attrs.has("weights_zero_point");
    const bool owns = node.at.checked().ownsWeights;
    const bool transposed = attrs.boolean("transposed");
    const Dims kernel = convKernelOf(node);
    const ConvGeometry geometry =
        geometryOf(node, kernel, sumsBytes ? centred(node, 0, "zero_point", 0) : node.input(0));
    const std::string module = fmt::format("nn.Conv{}{}d", transposed ? "Transpose" : "", kernel.size());
    const bool isDepthwise = attrs.is("groups", "depthwise");
    std::string value;
    if (owns) {
        const std::string channels = node.sizeAhead(0, 1);
        const Texts window =
            std::ranges::count(geometry.arguments, R"(padding="same")") > 0 ? *node.entries("kernel") : textsOf(kernel);
        value = call(node.layer(call(module, {channels, outputsCode(node, "filters", channels), compactTuple(window),
                                              joined(geometry.arguments),
                                              keyword("groups", isDepthwise ? channels : node.number("groups"), "1"),
                                              keyword("bias", literal(attrs.boolean("use_bias")), "True"),
                                              dtypeArgument(node.fact(0).dtype)})),
                     {geometry.input});
    } else if (const auto tensors = attrs.boolean("trim_bias") || isDepthwise
                                        ? std::nullopt
                                        : wiredWeights(node, {{1, "weight"}, {2, "bias"}})) {
        const Tensor& weight = tensors->front().data;
        const int64_t groups = attrs.integer("groups");
        Dims channels{weight.dims()[1] * groups, weight.dims()[0]};
        if (transposed) std::ranges::reverse(channels);
        value =
            call(node.member(
                     Member::Module,
                     call(module, {joined(textsOf(channels)), compactTuple(textsOf(kernel)), joined(geometry.arguments),
                                   keyword("groups", std::to_string(groups), "1"),
                                   keyword("bias", literal(node.isWired(2)), "True"), dtypeArgument(weight.dtype())}),
                     *tensors),
                 {geometry.input});
    } else {
        const std::string bias = attrs.boolean("trim_bias") && node.isWired(2)
                                     ? fmt::format("{}[:{}]", node.input(2), toString(node.result()->shape[1]))
                                     : node.input(2);
        value =
            call(fmt::format("F.conv{}{}d", transposed ? "_transpose" : "", kernel.size()),
                 {geometry.input, sumsBytes ? centred(node, 1, "weights_zero_point", kernel.size() + 1) : node.input(1),
                  bias + (sumsBytes && node.isWired(2) ? ".double()" : ""), joined(geometry.arguments),
                  keyword("groups", isDepthwise ? node.size(0, 1) : node.number("groups"), "1")}) +
            (sumsBytes ? ".int()" : "");
    }
    return activated(node, geometry.cropping.empty() ? value : call("F.pad", {value, geometry.cropping}));
}

std::string denseCode(NodeCode& node) {
    if (node.at.checked().ownsWeights) {
        const std::string features = node.sizeAhead(0, -1);
        const std::string layer =
            node.layer(call("nn.Linear", {features, outputsCode(node, "units", features),
                                          keyword("bias", literal(node.attrs.boolean("use_bias")), "True"),
                                          dtypeArgument(node.fact(0).dtype)}));
        return activated(node, call(layer, {node.input(0)}));
    }
    if (const std::optional<std::string> linear = asLinear(node, node.isWired(2) ? &node : nullptr, 2))
        return activated(node, *linear);
    const auto scaled = [&](const std::string& value, const char* factor) {
        return node.attrs.real(factor) == 1 ? value : grouped(node.number(factor)) + " * " + grouped(value);
    };
    const std::string product = scaled(node.input(0) + (node.attrs.boolean("transpose_data") ? ".mT @ " : " @ ") +
                                           node.input(1) + (node.attrs.boolean("transpose_weights") ? ".T" : ""),
                                       "alpha");
    return activated(node, node.isWired(2) && node.attrs.real("beta") != 0
                               ? product + " + " + scaled(node.input(2), "beta")
                               : product);
}

std::string matmulCode(NodeCode& node) {
    if (!node.attrs.has("zero_point") && !node.attrs.has("weights_zero_point"))
        return asLinear(node, nullptr, 0).value_or(node.input(0) + " @ " + node.input(1));
    return method(centred(node, 0, "zero_point", 1) + " @ " + centred(node, 1, "weights_zero_point", 0), "int");
}

/// The constructor of the module for the node's mode.
std::string normalizer(NodeCode& node, const Texts& sizes, bool hasBias, DType dtype) {
    const std::string& mode = node.attrs.word("mode");
    const std::string epsilon = node.number("epsilon");
    const std::string rest = joined({keyword("eps", epsilon, mode == "rms" ? "" : "1e-05"), dtypeArgument(dtype)});
    const std::string size = sizes.size() == 1 ? sizes[0] : tupleOf(sizes);
    if (mode == "layer") return call("nn.LayerNorm", {size, rest, hasBias ? "" : "bias=False"});
    if (mode == "rms") return call("nn.RMSNorm", {size, rest});
    if (mode == "group") return call("nn.GroupNorm", {node.number("groups"), size, rest});
    if (node.rank() > 5) throw Error("it has more than three spatial axes");
    const int spatial = std::max(node.rank() - 2, 1);
    return call(fmt::format("nn.{}Norm{}d", mode == "batch" ? "Batch" : "Instance", spatial),
                {size, rest, mode == "batch" ? "" : "affine=True"});
}

std::optional<std::string> normalizeByModule(NodeCode& node, bool coversLast) {
    const bool isBatch = node.attrs.is("mode", "batch");
    const int64_t axis = node.attrs.integer("axis");
    const StoredTensor steps{"num_batches_tracked", Tensor::filled(DType::Int64, {}, 0)};
    if (node.at.checked().ownsWeights) {
        Texts sizes;
        for (int each = coversLast ? static_cast<int>((axis + node.rank()) % node.rank()) : 1;
             each < (coversLast ? node.rank() : 2); ++each)
            sizes.push_back(node.sizeAhead(0, each));
        return node.layer(normalizer(node, sizes, true, node.fact(0).dtype), isBatch ? Tensors{steps} : Tensors());
    }
    std::optional<Tensors> tensors =
        wiredWeights(node, {{1, "weight"}, {2, "bias"}, {3, "running_mean"}, {4, "running_var"}});
    const bool hasItsParts =
        node.isWired(1) && (node.attrs.is("mode", "layer") || node.isWired(2) != node.attrs.is("mode", "rms"));
    if (!tensors || !hasItsParts || !node.factIfKnown(0) || (!coversLast && node.rank() > 5)) return std::nullopt;
    const Shape& shape = node.fact(0).shape;
    const Shape covered =
        coversLast ? Shape(shape.begin() + (axis + node.rank()) % node.rank(), shape.end()) : Shape{shape[1]};
    const Tensor first = tensors->front().data;
    const auto fits = [&](const StoredTensor& each) {
        return each.data.dims() == first.dims() && each.data.dtype() == node.fact(0).dtype;
    };
    const bool isSizeSure =
        toDims(covered) || (covered.size() == 1 && first.count() > 1 && !node.attrs.is("mode", "group"));
    if (!isSizeSure || !admits(covered, first.dims()) || !std::ranges::all_of(*tensors, fits)) return std::nullopt;
    if (isBatch) tensors->push_back(steps);
    return node.member(Member::Module, normalizer(node, textsOf(first.dims()), node.isWired(2), first.dtype()),
                       *tensors);
}

std::string normalizeOverAxes(NodeCode& node) {
    const std::string x = node.input(0);
    const std::string axes = node.attrs.has("axes") ? tupleOf(*node.entries("axes")) : "-1";
    if (node.attrs.is("mode", "standard"))
        return fmt::format("({0} - {0}.mean({1}, keepdim=True)) / ({0}.std({1}, correction=0, keepdim=True) + {2})", x,
                           axes, node.number("epsilon"));
    return call("F.normalize",
                {x, node.attrs.is("mode", "l1") ? "1" : "2", axes, "eps=torch.finfo(" + x + ".dtype).tiny"});
}

std::string normalizeCode(NodeCode& node) {
    const std::string& mode = node.attrs.word("mode");
    if (mode == "standard" || mode == "l1" || mode == "l2") return normalizeOverAxes(node);
    node.giveFirstOnly("the statistics of a normalization");
    const bool coversLast = mode == "layer" || mode == "rms";
    if (!coversLast && !node.attrs.is("layout", "NCHW") && node.rank() > 2)
        throw Error("the rank of its input is not known");
    const auto spatialCount = [&] {
        return elementCount(Shape(node.fact(0).shape.begin() + 2, node.fact(0).shape.end()));
    };
    if (node.factIfKnown(0) &&
        ((mode == "instance" && spatialCount() == 1) ||
         (mode == "group" && elementCount(node.fact(0).shape) == node.attrs.integer("groups") * node.fact(0).shape[0])))
        throw Error("PyTorch does not normalize a single value");
    const std::string x = node.input(0);
    if (const std::optional<std::string> module = normalizeByModule(node, coversLast)) return call(*module, {x});
    const std::string epsilon = keyword("eps", node.number("epsilon"));
    if (mode == "batch")
        return call("F.batch_norm", {x, node.input(3) + ".detach()", node.input(4) + ".detach()", node.input(1),
                                     node.input(2), epsilon});
    if (mode == "instance")
        return call("F.instance_norm", {x, keyword("weight", node.input(1)), keyword("bias", node.input(2)), epsilon});
    if (mode == "group") {
        const auto forChannels = [&](int port) {
            const bool isWhole = !node.isWired(port) || knownEqual(node.fact(port).shape[0], node.fact(0).shape[1]);
            return isWhole
                       ? node.input(port)
                       : method(node.input(port), "repeat_interleave", {node.size(0, 1) + " // " + node.size(port, 0)});
        };
        return call("F.group_norm", {x, node.number("groups"), forChannels(1), forChannels(2), epsilon});
    }
    return call(fmt::format("F.{}_norm", mode),
                {x, fmt::format("{}.shape[{}:]", x, node.attrs.integer("axis")), epsilon}) +
           (node.isWired(1) ? " * " + node.input(1) : "") + (node.isWired(2) ? " + " + node.input(2) : "");
}

std::string lrnCode(NodeCode& node) {
    if (!node.attrs.is("layout", "NCHW") || node.attrs.integer("size") % 2 == 0)
        throw Error("PyTorch centres a window of even size differently");
    return call("F.local_response_norm", {node.input(0), std::to_string(node.attrs.integer("size")),
                                          node.number("alpha"), node.number("beta"), node.number("bias")});
}

}  // namespace

std::optional<std::string> asLinear(NodeCode& product, const NodeCode* sum, int biasPort) {
    const Attributes& attrs = product.attrs;
    const bool isDense =
        product.at.checked().op->name == "dense" && (!sum || sum == &product) && !product.at.checked().ownsWeights;
    if (isDense ? attrs.boolean("transpose_data") || attrs.real("alpha") != 1 || attrs.real("beta") != 1
                : product.at.checked().op->name != "matmul")
        return std::nullopt;
    std::optional<StoredTensor> weight = product.wiredWeight(1);
    std::optional<StoredTensor> bias = sum ? sum->wiredWeight(biasPort) : std::nullopt;
    if (!weight || weight->data.rank() != 2 || (sum && !bias)) return std::nullopt;
    const bool isAsStored = isDense && attrs.boolean("transpose_weights");
    const int64_t features = weight->data.dims()[isAsStored ? 1 : 0];
    const int64_t units = weight->data.count() / features;
    if (bias && bias->data.dims() != Dims{units}) return std::nullopt;
    weight->name = "weight";
    Tensors tensors{isAsStored ? *weight : rearranged("weight", *weight, {units, features}, [=](int64_t i) {
        return i % features * units + i / features;
    })};
    if (bias) tensors.emplace_back(*bias).name = "bias";
    const std::string constructor = call("nn.Linear", {joined(textsOf({features, units})), bias ? "" : "bias=False",
                                                       dtypeArgument(weight->data.dtype())});
    return call(product.member(Member::Module, constructor, tensors), {product.input(0)});
}

void addLayerRules(Rules& rules) {
    rules["conv"] = convCode;
    rules["dense"] = denseCode;
    rules["matmul"] = matmulCode;
    rules["normalize"] = normalizeCode;
    rules["lrn"] = lrnCode;
    rules["dropout"] = [](NodeCode& node) {
        return call(node.member(Member::Module, call("nn.Dropout", {node.number("rate")})), {node.input(0)});
    };
    rules["embedding"] = [](NodeCode& node) {
        return call(node.layer(call("nn.Embedding", {node.number("count"), node.number("units"),
                                                     dtypeArgument(node.attrs.dtype("dtype"))})),
                    {node.input(0)});
    };
}

}  // namespace sw::pytorch
