#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

void importNormalize(NodeImport& node, std::string_view mode, int inputs) {
    node.become("normalize", inputs, {{"mode", mode}});
    node.copy("epsilon", "epsilon");
    // Statistics are found in float32, or in the data's type if that is wider.
    if (node.integer("stash_type", 1) != typeNumber("float32")) node.ignore("stash_type");
    if (mode == "layer" || mode == "rms") {
        node.copy("axis", "axis");
    } else {
        node.set("layout", "NCHW");
    }
}

/// With statistics that broadcast against the data, as they do for each position, or for a vector.
void composeBatchNormalization(NodeImport& node) {
    Composition& parts = node.parts;
    const Wire data = node.requiredPort(0, "data");
    std::vector<Wire> given;
    for (const char* name : {"scale", "bias", "mean", "variance"})
        given.push_back(parts.castLike(node.requiredPort(static_cast<int>(given.size()) + 1, name), data));
    const Wire padded = parts.combine("sum", given[3], parts.number(node.real("epsilon", 1e-5), data));
    const Wire standard = parts.combine("div", parts.combine("sub", data, given[2]),
                                        parts.add("deviation", "unary", {padded}, {{"mode", "sqrt"}}));
    node.results({{"result", parts.combine("sum", parts.combine("prod", standard, given[0]), given[1])}});
}

void importBatchNormalization(NodeImport& node) {
    // Before opset 14, asking for the running statistics is what says "training".
    const bool trains = node.opset < oldestOpset ? node.integer("is_test", 0) == 0 : node.outputCount() > 1;
    if (trains) throw Unsupported("training is not supported");
    const auto hasRank = [&](int input, int rank) {
        return node.factIfKnown(input) && node.fact(input).rank() == rank;
    };
    if ((node.integer("spatial", 1) == 0 && !hasRank(1, 1)) || hasRank(0, 1))
        composeBatchNormalization(node);
    else
        importNormalize(node, "batch", 5);
    node.require("training_mode", 0);
    node.ignore("momentum");
}

void importLrn(NodeImport& node) {
    node.become("lrn", 1, {{"layout", "NCHW"}});
    for (std::string_view name : {"size", "alpha", "beta", "bias"}) node.copy(name, name);
}

Fields epsilonOf(const NodeExport& node) {
    return {{"epsilon", floatAttribute(node.attrs.real("epsilon"))}};
}

/// Whether every input has the data's type, as ONNX's operators want.
bool isUniform(const NodeExport& node) {
    for (int port = 1; port < node.inputCount(); ++port) {
        if (node.isWired(port) && node.input(port).dtype != node.input(0).dtype) return false;
    }
    return true;
}

Symbol scaleAndShift(NodeExport& node, Symbol x, const std::function<Symbol(int)>& parameter) {
    if (node.isWired(1)) x = node.emit("Mul", {x, parameter(1)});
    return node.isWired(2) ? node.emit("Add", {x, parameter(2)}) : x;
}

/// Whether a parameter is absent or has the very shape of the axes that are covered.
bool coversExactly(const NodeExport& node, int port) {
    if (!node.isWired(port)) return true;
    const Shape& shape = node.fact(0).shape;
    return node.fact(port).shape == Shape(shape.begin() + node.frontAxis("axis"), shape.end());
}

Symbols exportOverLastAxes(NodeExport& node) {
    const bool centres = node.attrs.is("mode", "layer");
    const bool isOwn = centres ? node.opset >= 17 : node.opset >= 23 && !node.isWired(2);
    if (isOwn && node.isWired(1) && isUniform(node) && coversExactly(node, 1) && coversExactly(node, 2)) {
        Fields attributes = epsilonOf(node);
        attributes.set("axis", node.attrs.integer("axis"));
        std::vector<std::optional<DType>> results(node.outputCount(), DType::Float32);
        results[0] = node.input(0).dtype;
        return node.append({.type = centres ? "LayerNormalization" : "RMSNormalization", .attributes = attributes},
                           {node.input(0), node.input(1), node.input(2)}, results);
    }
    const auto real = [&](int port) { return node.cast(node.input(port), node.realType()); };
    const Dims axes = axisRange(node.frontAxis("axis"), node.rank());
    const Symbol x = real(0);
    const Symbol mean = node.reduce("ReduceMean", x, axes);
    const Symbol centred = centres ? node.emit("Sub", {x, mean}) : x;
    const Symbol variance = node.reduce("ReduceMean", node.emit("Mul", {centred, centred}), axes);
    const Symbol inverse =
        node.emit("Reciprocal", {node.emit("Sqrt", {node.withNumber("Add", variance, node.attrs.real("epsilon"))})});
    const Symbol result =
        node.cast(scaleAndShift(node, node.emit("Mul", {centred, inverse}), real), node.fact(0).dtype);
    return node.attrs.boolean("statistics")
               ? Symbols{result, node.cast(mean, DType::Float32), node.cast(inverse, DType::Float32)}
               : Symbols{result};
}

int channelAxisOf(const NodeExport& node) {
    return node.isChannelsFirst() ? 1 : node.rank() - 1;
}

/// As instance normalization of one row for each group.
Symbol normalizeGroups(NodeExport& node, const Symbol& x) {
    const int64_t groups = node.attrs.integer("groups");
    const Symbol real = node.cast(x, node.realType());
    const auto each = [&](Number value) { return node.constant(Tensor::filled(node.realType(), {groups}, value)); };
    const Symbol rows =
        node.emit("InstanceNormalization", {node.reshape(real, {0, groups, -1}), each(1), each(0)}, epsilonOf(node));
    const auto parameter = [&](int port) {
        Symbol vector = node.cast(node.input(port), node.realType());
        if (node.fact(port).shape[0] == groups) {
            const Symbol repeats =
                node.join({node.integers({1}), node.withNumber("Div", node.size(channelAxisOf(node)), groups)});
            vector = node.reshape(node.emit("Tile", {node.reshape(vector, {groups, 1}), repeats}), {-1});
        }
        return node.alongAxis(vector, 1, node.rank());
    };
    return node.cast(
        scaleAndShift(node, node.emit("Reshape", {rows, node.emit("Shape", {x}, {}, DType::Int64)}), parameter),
        typeOf(x));
}

Symbol normalizeChannels(NodeExport& node, const Symbol& x) {
    const bool isGrouped = node.attrs.is("mode", "group");
    Fields attributes = epsilonOf(node);
    if (isGrouped) {
        const auto isByChannel = [&](int port) {
            return !node.isWired(port) || node.fact(port).shape[0] == node.fact(0).shape[channelAxisOf(node)];
        };
        if (node.opset < 21 || !isByChannel(1) || !isByChannel(2)) return normalizeGroups(node, x);
        attributes.set("num_groups", node.attrs.integer("groups"));
    }
    const auto operand = [&](const Symbol& symbol) {
        return isUniform(node) ? symbol : node.cast(symbol, node.realType());
    };
    Symbols inputs{operand(x)};
    for (int port = 1; port < std::max(node.inputCount(), 3); ++port) {
        inputs.push_back(node.isWired(port)
                             ? operand(node.input(port))
                             : node.filled(node.size(channelAxisOf(node)), typeOf(inputs[0]), port == 1 ? 1 : 0));
    }
    const std::string_view type = isGrouped                        ? "GroupNormalization"
                                  : node.attrs.is("mode", "batch") ? "BatchNormalization"
                                                                   : "InstanceNormalization";
    const Symbol result = node.emit(type, inputs, attributes);
    return x.dtype ? node.cast(result, *x.dtype) : result;
}

void importLpNormalization(NodeImport& node) {
    const bool sums = node.integer("p", 2) == 1;
    if (!sums) node.require("p", 2);
    node.become("normalize", 1, {{"mode", sums ? "l1" : "l2"}, {"axes", Dims{node.integer("axis", -1)}}});
}

/// What ONNX adds to the deviation.
constexpr double standardEpsilon = 1e-9;

Symbol exportOverListedAxes(NodeExport& node) {
    const Symbol x = node.input(0);
    const Dims axes = node.attrs.has("axes") ? node.axes("axes") : Dims{node.axis(-1)};
    if (node.attrs.is("mode", "standard")) {
        const Symbol centred = node.emit("Sub", {x, node.reduce("ReduceMean", x, axes)});
        const Symbol deviation =
            node.emit("Sqrt", {node.reduce("ReduceMean", node.emit("Mul", {centred, centred}), axes)});
        return node.emit("Div", {centred, node.withNumber("Add", deviation, node.attrs.real("epsilon"))});
    }
    const bool sums = node.attrs.is("mode", "l1");
    // ONNX Runtime has no kernel for the version of opset 22.
    if (axes.size() == 1 && node.opset < 22)
        return node.emit("LpNormalization", {x}, {{"axis", axes[0]}, {"p", sums ? 1 : 2}});
    const Symbol norm = node.reduce(sums ? "ReduceL1" : "ReduceL2", x, axes);
    return node.emit("Where", {node.compare("Equal", norm, node.scalar(typeOf(x), 0)), x, node.emit("Div", {x, norm})});
}

Symbols exportNormalize(NodeExport& node) {
    if (node.attrs.is("mode", "standard") || node.attrs.is("mode", "l1") || node.attrs.is("mode", "l2"))
        return {exportOverListedAxes(node)};
    if (node.attrs.is("mode", "layer") || node.attrs.is("mode", "rms")) return exportOverLastAxes(node);
    return {node.fromChannelsFirst(normalizeChannels(node, node.toChannelsFirst(node.input(0))))};
}

Symbols exportLrn(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    const int64_t size = attrs.integer("size");
    // ONNX Runtime's takes only rank 4, an odd size and positive factors.
    if (node.rank() == 4 && size % 2 == 1 && attrs.real("alpha") > 0 && attrs.real("beta") > 0) {
        Fields attributes{{"size", size}};
        for (std::string_view name : {"alpha", "beta", "bias"}) attributes.set(name, floatAttribute(attrs.real(name)));
        return {node.fromChannelsFirst(node.emit("LRN", {node.toChannelsFirst(node.input(0))}, attributes))};
    }
    const Symbol x = node.cast(node.input(0), node.realType());
    const int axis = channelAxisOf(node);
    std::vector<Padding> border(node.rank());
    border[axis] = {(size - 1) / 2, size / 2};
    const Symbol squares = node.pad(node.emit("Mul", {x, x}), flatten(border), 0);
    Symbols taps;
    for (int64_t tap = 0; tap < size; ++tap)
        taps.push_back(node.slice(squares, {tap}, {tap + 1 == size ? INT64_MAX : tap + 1 - size}, {axis}));
    const Symbol base = node.withNumber("Add", node.withNumber("Mul", node.emit("Mean", taps), attrs.real("alpha")),
                                        attrs.real("bias"));
    return {node.cast(node.emit("Div", {x, node.withNumber("Pow", base, attrs.real("beta"))}), node.fact(0).dtype)};
}

}  // namespace

void addNormalizeRules(Rules& rules) {
    rules.imports["BatchNormalization"] = importBatchNormalization;
    rules.imports["InstanceNormalization"] = [](NodeImport& node) { importNormalize(node, "instance", 3); };
    rules.imports["LpNormalization"] = importLpNormalization;
    rules.imports["MeanVarianceNormalization"] = [](NodeImport& node) {
        const Dims axes = node.integers("axes");
        node.become(
            "normalize", 1,
            {{"mode", "standard"}, {"axes", axes.empty() ? Dims{0, 2, 3} : axes}, {"epsilon", standardEpsilon}});
    };
    // ONNX Runtime has the second in the standard domain.
    rules.imports["RMSNormalization"] =
        rules.imports["SimplifiedLayerNormalization"] = [](NodeImport& node) { importNormalize(node, "rms", 2); };
    rules.imports["GroupNormalization"] = [](NodeImport& node) {
        importNormalize(node, "group", 3);
        node.copy("num_groups", "groups");
    };
    rules.imports["LayerNormalization"] = [](NodeImport& node) {
        importNormalize(node, "layer", 3);
        node.set("statistics", node.outputCount() > 1);
    };
    rules.imports["LRN"] = importLrn;
    rules.exports["normalize"] = exportNormalize;
    rules.exports["lrn"] = exportLrn;
}

}  // namespace sw::onnx
