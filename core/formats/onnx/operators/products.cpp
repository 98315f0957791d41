#include "core/formats/onnx/operators/windows.h"
#include "core/ops/quantization.h"

// Convolution and matrix products.
namespace sw::onnx {
namespace {

std::optional<Dims> kernelOf(const Fact* weights) {
    if (!weights || weights->rank() < 3) return std::nullopt;
    return toDims(Shape(weights->shape.begin() + 2, weights->shape.end()));
}

/// Of ConvInteger and MatMulInteger.
void importZeroPoints(NodeImport& node) {
    if (!node.has(2) && !node.has(3)) node.set("zero_point", 0);
    node.wire(2, "zero_point");
    node.wire(3, "weights_zero_point");
}

Symbols withZeroPoints(NodeExport& node, const Symbol& data) {
    node.need(10);
    const auto zeroPoint = [&](int port, std::string_view name) {
        return node.attrs.isWired(name)                         ? node.input(node.portOf(name))
               : !node.attrs.has(name) || node.attrs[name] == 0 ? Symbol()
                                                                : node.operand(name, typeOf(node.input(port)));
    };
    return {data, node.input(1), zeroPoint(0, "zero_point"), zeroPoint(1, "weights_zero_point")};
}

void importConv(NodeImport& node) {
    const bool sumsBytes = node.operation.type == "ConvInteger";
    node.become("conv", sumsBytes ? 2 : 3);
    importWindow(node);
    node.copy("group", "groups");
    if (const auto kernel = kernelOf(node.factIfKnown(1))) {
        node.require("kernel_shape", *kernel);
    } else {
        node.ignore("kernel_shape");
    }
    if (sumsBytes) {
        node.connect(noInput);
        importZeroPoints(node);
        return;
    }
    if (node.operation.type == "Conv") {
        // PyTorch's exporter may give two convolutions of one tensor the same bias, which is too long for one of them.
        const auto firstSize = [&](int input) {
            return node.factIfKnown(input) && node.fact(input).rank() > 0 ? node.fact(input).shape[0] : Size::unknown();
        };
        node.set("trim_bias", knownDifferent(firstSize(1), firstSize(2)));
        return;
    }
    node.set("transposed", true);
    node.copy("output_padding", "output_padding");
    node.copy("output_shape", "output_shape");
    const Dims shape = node.integers("output_shape");
    const Fact* weights = node.factIfKnown(1);
    if (!weights || weights->rank() < 3 || std::ssize(shape) != weights->rank()) return;
    node.set("output_shape", Dims(shape.begin() + 2, shape.end()));
    node.warn(R"(has the batch and the channels in "output_shape" in its model. As in ONNX Runtime, they are ignored)");
}

void importGemm(NodeImport& node) {
    node.become("dense", 3);
    if (node.factIfKnown(0) && node.fact(0).rank() != 2) throw Unsupported("its data is not a matrix");
    node.copyFlag("transA", "transpose_data");
    node.copyFlag("transB", "transpose_weights");
    node.copy("alpha", "alpha");
    node.copy("beta", "beta");
}

Fields withGroups(const NodeExport& node, Fields attributes) {
    const Size groups = node.attrs.is("groups", "depthwise")
                            ? node.fact(0).shape[node.isChannelsFirst() ? 1 : node.rank() - 1]
                            : node.attrs.integer("groups");
    if (!groups.isNumber()) throw Error("ONNX needs a number of groups, and the channels are {}", toString(groups));
    if (groups != 1) attributes.set("group", groups.number());
    return attributes;
}

Symbol convBias(NodeExport& node) {
    if (!node.isWired(2) || !node.attrs.boolean("trim_bias")) return node.input(2);
    const Size& filters = node.result().shape[node.isChannelsFirst() ? 1 : node.rank() - 1];
    return filters.isNumber() ? node.slice(node.input(2), {0}, {filters.number()}, {0}) : node.input(2);
}

/// With the padding always spelt out: readers of ONNX disagree on how auto_pad and output_shape share it.
Symbol convTranspose(NodeExport& node, const Window& window, const Symbol& x) {
    Dims extra = node.attrs.integers("output_padding");
    extra.resize(window.axes.size());
    const Dims wanted = node.attrs.integers("output_shape");
    std::vector<Padding> crops;
    std::vector<Padding> added(extra.size());
    for (size_t k = 0; k < extra.size(); ++k) {
        const ops::WindowAxis& axis = window.axes[k];
        crops.push_back(axis.given);
        if (window.isFitted() || !wanted.empty()) {
            Size surplus = axis.span() + extra[k] - axis.stride;
            if (!wanted.empty())
                surplus = surplus + node.fact(0).shape[k + (node.isChannelsFirst() ? 2 : 1)] * axis.stride - wanted[k];
            if (!surplus.isNumber())
                throw Error(R"(its "output_shape" needs an input whose spatial sizes are numbers)");
            const int64_t total = std::max<int64_t>(surplus.number(), 0);
            crops[k].before = axis.fit == ops::WindowAxis::Fit::Same ? total / 2 : total - total / 2;
            crops[k].after = total - crops[k].before;
            extra[k] += total - surplus.number();
        }
        // ONNX wants less output padding than the stride. More is less cropping, and then cells of bias alone.
        if (extra[k] < axis.stride) continue;
        const int64_t uncropped = std::min(extra[k], crops[k].after);
        crops[k].after -= uncropped;
        added[k].after = std::exchange(extra[k], 0) - uncropped;
    }
    Fields attributes = withGroups(node, window.steps());
    attributes.set("pads", flatten(crops));
    if (node.attrs.has("output_padding") || std::ranges::max(extra) > 0) attributes.set("output_padding", extra);
    const Dims amounts = spatialAmounts(added);
    if (std::ranges::max(amounts) == 0)
        return node.emit("ConvTranspose", {x, node.input(1), convBias(node)}, attributes);
    const Symbol spread = node.pad(node.emit("ConvTranspose", {x, node.input(1)}, attributes), amounts, 0);
    return node.isWired(2) ? node.emit("Add", {spread, node.alongAxis(convBias(node), 1, node.rank())}) : spread;
}

Symbols exportConv(NodeExport& node) {
    if (const auto empty = node.emptyResult()) return {*empty};
    const auto kernel = kernelOf(node.factIfKnown(1));
    if (!kernel) throw Error("the size of its window is not known");
    for (std::string_view name : {"strides", "dilations", "padding", "output_padding", "output_shape"}) {
        if (node.attrs[name].isList() && node.attrs[name].list().size() != kernel->size())
            throw Error("its {} does not fit its weights", quote(name));
    }
    const Window window(node, *kernel);
    Symbol x = node.toChannelsFirst(node.input(0));
    if (ops::sumsBytes(node.attrs)) {
        const std::optional<Fields> own = window.attributes();
        if (!own || node.attrs.boolean("transposed")) throw Error("ONNX's ConvInteger cannot say its window");
        x = node.emit("ConvInteger", withZeroPoints(node, x), withGroups(node, *own), DType::Int32);
        if (node.isWired(2))
            x = node.emit("Add", {x, node.alongAxis(convBias(node), 1, static_cast<int>(kernel->size()) + 2)});
    } else if (node.attrs.boolean("transposed")) {
        x = convTranspose(node, window, x);
    } else {
        const std::optional<Fields> own = window.attributes();
        x = node.emit("Conv", {own ? x : window.pad(x, 0), node.input(1), convBias(node)},
                      withGroups(node, own.value_or(window.steps())));
    }
    return {node.fromChannelsFirst(node.activate(x))};
}

Symbol gemm(NodeExport& node) {
    Fields attributes;
    for (std::string_view name : {"alpha", "beta"}) {
        if (node.attrs.real(name) != 1) attributes.set(name, floatAttribute(node.attrs.real(name)));
    }
    if (node.attrs.boolean("transpose_data")) attributes.set("transA", 1);
    if (node.attrs.boolean("transpose_weights")) attributes.set("transB", 1);
    const Symbol bias = node.isWired(2) || node.opset >= 11 ? node.input(2) : node.scalar(node.fact(0).dtype, 0);
    return node.emit("Gemm", {node.input(0), node.input(1), bias}, attributes);
}

Symbols exportDense(NodeExport& node) {
    if (node.rank() == 2) return {node.activate(gemm(node))};
    const auto matrix = [&](int port, std::string_view transposed) {
        Dims order = axisRange(0, node.fact(port).rank());
        if (node.attrs.boolean(transposed)) std::reverse(order.end() - 2, order.end());
        return node.transpose(node.input(port), order);
    };
    const auto scaled = [&](const Symbol& x, std::string_view factor) {
        return node.attrs.real(factor) == 1 ? x : node.withNumber("Mul", x, node.attrs.real(factor));
    };
    const Symbol product =
        scaled(node.emit("MatMul", {matrix(0, "transpose_data"), matrix(1, "transpose_weights")}), "alpha");
    const bool hasBias = node.isWired(2) && node.attrs.real("beta") != 0;
    return {node.activate(hasBias ? node.emit("Add", {product, scaled(node.input(2), "beta")}) : product)};
}

Symbols exportMatmul(NodeExport& node) {
    if (ops::sumsBytes(node.attrs))
        return {node.emit("MatMulInteger", withZeroPoints(node, node.input(0)), {}, DType::Int32)};
    if (node.input(0).dtype && !isFloat(*node.input(0).dtype)) node.need(9);
    return {node.emit("MatMul", {node.input(0), node.input(1)})};
}

}  // namespace

void addProductRules(Rules& rules) {
    rules.imports["MatMulInteger"] = [](NodeImport& node) {
        node.become("matmul", 2);
        importZeroPoints(node);
    };
    rules.imports["ConvInteger"] = rules.imports["Conv"] = rules.imports["ConvTranspose"] = importConv;
    rules.imports["Gemm"] = importGemm;
    rules.imports["MatMul"] = [](NodeImport& node) { node.become("matmul", 2); };
    rules.exports["conv"] = exportConv;
    rules.exports["dense"] = exportDense;
    rules.exports["matmul"] = exportMatmul;
}

}  // namespace sw::onnx
