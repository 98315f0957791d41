#include <fmt/format.h>

#include <algorithm>

#include "core/formats/pytorch/rules.h"

// The operators that only move elements.
namespace sw::pytorch {
namespace {

/// "x[:, :, index]", or for a negative axis "x[..., index, :]".
std::string indexed(const std::string& value, const std::map<int64_t, std::string>& indices) {
    const int64_t first = std::min<int64_t>(indices.begin()->first, 0);
    Texts parts(first < 0 ? -first : indices.rbegin()->first + 1, ":");
    for (const auto& [axis, index] : indices) parts[axis - first] = index;
    return grouped(value) + (first < 0 ? "[..., " : "[") + joined(parts) + "]";
}

std::string reshapeCode(NodeCode& node) {
    std::optional<Texts> sizes = node.entries("shape");
    if (!sizes)
        return node.attrs.boolean("allow_zero") ? method(node.input(0), "reshape", {node.list("shape")})
                                                : call("reshape_to", {node.input(0), node.list("shape")});
    for (int axis = 0; axis < std::ssize(*sizes) && !node.attrs.boolean("allow_zero"); ++axis)
        if ((*sizes)[axis] == "0") (*sizes)[axis] = node.size(0, axis);
    return method(node.input(0), "reshape", sizes->empty() ? Texts{"()"} : *sizes);
}

std::string flattenCode(NodeCode& node) {
    const int64_t axis = node.attrs.integer("axis");
    if (axis == 1 && node.factIfKnown(0) && node.rank() > 1) return method(node.input(0), "flatten", {"1"});
    return fmt::format("{0}.reshape({0}.shape[:{1}].numel(), {0}.shape[{1}:].numel())", node.input(0), axis);
}

std::string unsqueezeCode(NodeCode& node) {
    Dims axes = node.integers("axes");
    if (axes.size() > 1 && std::ranges::min(axes) < 0)
        for (int64_t& axis : axes) axis += axis < 0 ? node.rank() + std::ssize(axes) : 0;
    std::ranges::sort(axes);
    std::string value = node.input(0);
    for (const int64_t axis : axes) value = method(value, "unsqueeze", {std::to_string(axis)});
    return value;
}

std::string transposeCode(NodeCode& node) {
    Dims order = node.attrs.integers("order");
    for (int axis = 0; !node.attrs.has("order") && axis < node.rank(); ++axis) order.push_back(node.rank() - 1 - axis);
    Dims moved;
    for (int64_t axis = 0; axis < std::ssize(order); ++axis)
        if ((order[axis] + std::ssize(order)) % std::ssize(order) != axis) moved.push_back(axis);
    if (moved.empty()) return node.input(0);
    return moved.size() == 2 ? method(node.input(0), "transpose", textsOf(moved))
                             : method(node.input(0), "permute", textsOf(order));
}

std::string splitCode(NodeCode& node) {
    const int parts = node.at.checked().outputCount;
    if (parts == 1) return node.input(0);
    const std::string axis = std::to_string(node.attrs.integer("axis"));
    if (node.attrs.has("sizes")) return method(node.input(0), "split", {node.list("sizes"), axis});
    return method(node.input(0), "chunk", {std::to_string(parts), axis});
}

std::string sliceCode(NodeCode& node) {
    const auto starts = node.entries("starts");
    const auto ends = node.entries("ends");
    const auto axes = node.entries("axes");
    const auto steps = node.entries("steps");
    const auto isCount = [](const std::string& text) {
        return text.find_first_not_of("0123456789") == std::string::npos;
    };
    const auto isNumber = [&](const std::string& text) { return isCount(text.substr(text.starts_with('-') ? 1 : 0)); };
    if (!starts || !ends || !axes || !steps || !std::ranges::all_of(*steps, isCount) ||
        !std::ranges::all_of(*axes, isNumber))
        return call("slice_axes",
                    {node.input(0), node.list("starts"), node.list("ends"), node.list("axes"), node.list("steps")});
    // Axes from the front, and axes from the end.
    std::array<std::map<int64_t, std::string>, 2> ranges;
    for (size_t k = 0; k < starts->size(); ++k) {
        const int64_t axis = axes->empty() ? static_cast<int64_t>(k) : std::stoll((*axes)[k]);
        const bool isOpen = isCount((*ends)[k]) && (*ends)[k].size() > 9;
        ranges[axis < 0 ? 1 : 0][axis] =
            fmt::format("{}:{}{}", (*starts)[k] == "0" ? "" : (*starts)[k], isOpen ? "" : (*ends)[k],
                        steps->empty() || (*steps)[k] == "1" ? "" : ":" + (*steps)[k]);
    }
    std::string value = node.input(0);
    for (const auto& each : ranges) value = each.empty() ? value : indexed(value, each);
    return value;
}

std::string gatherCode(NodeCode& node) {
    const int64_t axis = node.attrs.integer("axis");
    const std::string x = node.input(0);
    if (node.attrs.is("mode", "elements"))
        return fmt::format("{0}.gather({1}, {2}.long() % {0}.shape[{1}])", x, axis, node.input(1));
    if (node.attrs.is("mode", "nd")) {
        if (node.attrs.integer("batch_axes") > 0) throw Error(R"(it has "batch_axes")");
        return fmt::format("{}[{}.unbind(-1)]", x, node.input(1));
    }
    const Slot indices = node.at.graph.sources(node.at.slot)[1].slot;
    const bool looksUp = axis == 0 && node.at.inference.dependence(indices) == Dependence::Data;
    std::optional<StoredTensor> table = looksUp ? node.wiredWeight(0) : std::nullopt;
    if (!table || table->data.rank() != 2) return indexed(x, {{axis, node.scalar(1).value_or(node.input(1))}});
    table->name = "weight";
    return call(
        node.member(Member::Module,
                    call("nn.Embedding", {joined(textsOf(table->data.dims())), dtypeArgument(table->data.dtype())}),
                    {*table}),
        {node.input(1)});
}

std::string scatterCode(NodeCode& node) {
    const std::string& reduction = node.attrs.word("reduction");
    if (node.attrs.is("mode", "nd")) {
        if (reduction != "none" && reduction != "sum") throw Error("PyTorch only replaces or adds at coordinates");
        return method(node.input(0), "index_put",
                      {node.input(1) + ".unbind(-1)", node.input(2), reduction == "sum" ? "accumulate=True" : ""});
    }
    const auto axis = static_cast<int>(node.attrs.integer("axis"));
    return method(
        node.input(0), reduction == "none" ? "scatter" : "scatter_reduce",
        {std::to_string(axis), node.input(1) + ".long() % " + node.size(0, axis), node.input(2),
         reduction == "none" ? "" : quote(reduction == "min" || reduction == "max" ? "a" + reduction : reduction)});
}

std::string padCode(NodeCode& node) {
    const Fact* data = node.factIfKnown(0);
    const std::string value = node.attrs.has("value")      ? node.number("value")
                              : data && data->quantization ? std::to_string(data->quantization->zeroPoint)
                                                           : "";
    const std::optional<Texts> wired = node.attrs.isWired("padding") ? node.entries("padding") : std::nullopt;
    std::vector<Padding> pairs = node.attrs.pairs("padding");
    const bool isKnown = !node.attrs.isWired("padding") || (wired && node.fact(node.portOf("padding")).constant);
    for (size_t k = 0; isKnown && wired && k < wired->size() / 2; ++k)
        pairs.push_back({std::stoll((*wired)[k]), std::stoll((*wired)[wired->size() / 2 + k])});
    if (isKnown && node.attrs.is("mode", "constant") && !node.attrs.has("axes"))
        return padAmounts(pairs) == "()"
                   ? node.input(0)
                   : call("F.pad", {node.input(0), padAmounts(pairs), keyword("value", value, "0.0")});
    Dims amounts(2 * pairs.size());
    for (size_t k = 0; k < pairs.size(); ++k)
        std::tie(amounts[k], amounts[pairs.size() + k]) = std::pair(pairs[k].before, pairs[k].after);
    return call("pad_axes", {node.input(0), isKnown ? listOf(textsOf(amounts)) : node.list("padding"),
                             node.list("axes"), quote(node.attrs.word("mode")), value});
}

std::string expandCode(NodeCode& node) {
    std::optional<Texts> sizes = node.entries("shape");
    const Fact* data = node.factIfKnown(0);
    bool isPlain = sizes && data && !sizes->empty() && std::ssize(*sizes) >= data->rank();
    for (int back = 1; isPlain && back <= data->rank(); ++back) {
        const int axis = data->rank() - back;
        std::string& size = (*sizes)[sizes->size() - back];
        isPlain = data->shape[axis] == 1 || size == "1" || size == node.size(0, axis) ||
                  (data->shape[axis].isNumber() && size == toString(data->shape[axis]));
        if (data->shape[axis] != 1) size = "-1";
    }
    return method(
        node.input(0), "expand",
        isPlain ? *sizes : Texts{call("torch.broadcast_shapes", {node.input(0) + ".shape", node.list("shape")})});
}

std::string blocksCode(NodeCode& node, bool toBatch) {
    const Dims block = node.attrs.integers("block");
    const int first = node.attrs.is("layout", "NCHW") ? 2 : 1;
    std::vector<Padding> pairs = node.attrs.pairs(toBatch ? "padding" : "crops");
    for (Padding& pair : pairs) pair = toBatch ? pair : Padding{-pair.before, -pair.after};
    pairs.resize(node.rank() - first);
    const int64_t zero = node.fact(0).quantization.value_or(Quantization{}).zeroPoint;
    const auto padded = [&](const std::string& value) {
        return padAmounts(pairs) == "()"
                   ? value
                   : call("F.pad", {value, padAmounts(pairs), keyword("value", std::to_string(zero), "0")});
    };
    const std::string rest = joined({tupleOf(textsOf(block)), std::to_string(first)});
    return toBatch ? call("space_to_batch", {padded(node.input(0)), rest})
                   : padded(call("batch_to_space", {node.input(0), rest}));
}

/// PyTorch has the channel before the position within a block, and ONNX after it.
std::string depthCode(NodeCode& node, bool toDepth) {
    if (!node.attrs.is("layout", "NCHW")) throw Error("the rank of its input is not known");
    const int64_t block = node.attrs.integer("block");
    const auto regrouped = [&](const std::string& value) {
        return fmt::format("{}.unflatten(1, ({}, {})).transpose(1, 2).flatten(1, 2)", value,
                           toDepth ? -1 : block * block, toDepth ? block * block : -1);
    };
    if (toDepth) return regrouped(call("F.pixel_unshuffle", {node.input(0), std::to_string(block)}));
    return call("F.pixel_shuffle",
                {node.attrs.is("order", "CRD") ? node.input(0) : regrouped(node.input(0)), std::to_string(block)});
}

std::string oneHotCode(NodeCode& node) {
    const std::string depth = node.attrs.isWired("depth") ? call("int", {node.number("depth")}) : node.number("depth");
    const std::string isOn =
        fmt::format("torch.where({0} < 0, {0} + {1}, {0}).long()[..., None] == torch.arange({1}, {2})", node.input(0),
                    grouped(depth), NodeCode::device());
    const bool hasValues = node.isWired(1) && (!node.attrs.isWired("depth") || node.portOf("depth") != 1);
    const std::string value =
        hasValues ? call("torch.where", {isOn, node.input(1) + "[1]", node.input(1) + "[0]"})
                  : method(isOn, "to", {literal(node.result() ? node.result()->dtype : DType::Float32)});
    return node.attrs.integer("axis") == -1 ? value : method(value, "movedim", {"-1", node.number("axis")});
}

}  // namespace

void addLayoutRules(Rules& rules) {
    rules["reshape"] = reshapeCode;
    rules["flatten"] = flattenCode;
    rules["squeeze"] = [](NodeCode& node) { return method(node.input(0), "squeeze", textsOf(node.integers("axes"))); };
    rules["unsqueeze"] = unsqueezeCode;
    rules["transpose"] = transposeCode;
    rules["concat"] = [](NodeCode& node) {
        return call("torch.cat", {listOf(node.inputs()), std::to_string(node.attrs.integer("axis"))});
    };
    rules["split"] = splitCode;
    rules["slice"] = sliceCode;
    rules["gather"] = gatherCode;
    rules["scatter"] = scatterCode;
    rules["pad"] = padCode;
    rules["expand"] = expandCode;
    rules["tile"] = [](NodeCode& node) { return method(node.input(0), "repeat", {node.list("repeats")}); };
    rules["triangle"] = [](NodeCode& node) {
        return method(node.input(0), node.attrs.boolean("upper") ? "triu" : "tril", {node.number("diagonal")});
    };
    rules["space_to_batch"] = [](NodeCode& node) { return blocksCode(node, true); };
    rules["batch_to_space"] = [](NodeCode& node) { return blocksCode(node, false); };
    rules["space_to_depth"] = [](NodeCode& node) { return depthCode(node, true); };
    rules["depth_to_space"] = [](NodeCode& node) { return depthCode(node, false); };
    rules["one_hot"] = oneHotCode;
    rules["update_cache"] = [](NodeCode& node) {
        return call("update_cache", {node.input(0), node.input(1), node.input(2), node.number("axis")});
    };
    rules["nonzero"] = [](NodeCode& node) { return node.input(0) + ".nonzero().T"; };
    rules["compress"] = [](NodeCode& node) {
        const bool hasAxis = node.attrs.has("axis");
        return method(node.input(0) + (hasAxis ? "" : ".flatten()"), "index_select",
                      {hasAxis ? node.number("axis") : "0", node.input(1) + ".nonzero()[:, 0]"});
    };
}

}  // namespace sw::pytorch
