#include "core/formats/onnx/rules.h"

// Operators that trade blocks of space for batch or depth.
namespace sw::onnx {
namespace {

/// A size as (size of an axis of the input + added) * factor / divisor, so that it can be said for named sizes too.
struct Length {
    /// Negative for none, where the size is just `factor`.
    int axis = -1;
    int64_t factor = 1;
    int64_t divisor = 1;
    int64_t added = 0;
};

using Lengths = std::vector<Length>;

Symbol lengthSymbol(NodeExport& node, const Length& length) {
    Symbol size = node.size(length.axis);
    if (length.added != 0) size = node.withNumber("Add", size, length.added);
    if (length.factor != 1) size = node.withNumber("Mul", size, length.factor);
    return length.divisor == 1 ? size : node.withNumber("Div", size, length.divisor);
}

Symbol reshapeTo(NodeExport& node, const Symbol& x, const Lengths& lengths) {
    Symbols parts;
    Dims numbers;
    for (const Length& length : lengths) {
        const Size size = length.axis < 0 ? Size(1) : node.fact(0).shape[length.axis];
        if (size.isNumber()) {
            numbers.push_back((size.number() + length.added) * length.factor / length.divisor);
            continue;
        }
        if (!numbers.empty()) parts.push_back(node.integers(std::exchange(numbers, {})));
        parts.push_back(lengthSymbol(node, length));
    }
    if (!numbers.empty()) parts.push_back(node.integers(numbers));
    return node.emit("Reshape", {x, node.join(parts)});
}

Symbol rearrange(NodeExport& node, const Symbol& x, const Lengths& split, const Dims& order, const Lengths& merged) {
    return reshapeTo(node, node.transpose(reshapeTo(node, x, split), order), merged);
}

Symbols exportSpaceToBatch(NodeExport& node) {
    if (const auto empty = node.emptyResult()) return {*empty};
    const Dims block = node.attrs.integers("block");
    const int first = node.isChannelsFirst() ? 2 : 1;
    std::vector<Padding> border(node.rank());
    std::ranges::copy(node.attrs.pairs("padding"), border.begin() + first);
    Lengths split;
    Lengths merged;
    Dims offsets;
    Dims others;
    for (int axis = 0; axis < node.rank(); ++axis) {
        const bool isSpatial = axis >= first && axis < first + std::ssize(block);
        merged.push_back({axis, 1, isSpatial ? block[axis - first] : 1, border[axis].before + border[axis].after});
        others.push_back(std::ssize(split));
        split.push_back(merged.back());
        if (!isSpatial) continue;
        offsets.push_back(std::ssize(split));
        split.push_back({.factor = block[axis - first]});
    }
    merged[0].factor = elementCount(block);
    offsets.insert(offsets.end(), others.begin(), others.end());
    return {rearrange(node, node.pad(node.input(0), flatten(border), node.realZero()), split, offsets, merged)};
}

Symbols exportBatchToSpace(NodeExport& node) {
    if (const auto empty = node.emptyResult()) return {*empty};
    const Dims block = node.attrs.integers("block");
    const int count = static_cast<int>(block.size());
    const int first = node.isChannelsFirst() ? 2 : 1;
    Lengths split;
    for (int64_t size : block) split.push_back({.factor = size});
    Lengths merged;
    Dims order;
    for (int axis = 0; axis < node.rank(); ++axis) {
        split.push_back({axis, 1, axis == 0 ? elementCount(block) : 1});
        merged.push_back(split.back());
        order.push_back(count + axis);
        if (axis < first || axis >= first + count) continue;
        merged.back().factor = block[axis - first];
        order.push_back(axis - first);
    }
    const Symbol whole = rearrange(node, node.input(0), split, order, merged);
    if (!node.attrs.has("crops")) return {whole};
    Dims starts;
    Dims ends;
    for (const Padding& crop : node.attrs.pairs("crops")) {
        starts.push_back(crop.before);
        ends.push_back(crop.after == 0 ? INT64_MAX : -crop.after);
    }
    return {node.slice(whole, starts, ends, axisRange(first, first + count))};
}

/// ONNX Runtime has the depth operators for floats only.
bool hasDepthKernel(const Symbol& x) {
    return !x.dtype || isFloat(*x.dtype);
}

/// Of the input's channels, height and width.
std::array<int, 3> pictureAxesOf(const NodeExport& node) {
    return node.isChannelsFirst() ? std::array{1, 2, 3} : std::array{3, 1, 2};
}

Symbols exportSpaceToDepth(NodeExport& node) {
    const int64_t block = node.attrs.integer("block");
    const Symbol x = node.toChannelsFirst(node.input(0));
    if (hasDepthKernel(x)) return {node.fromChannelsFirst(node.emit("SpaceToDepth", {x}, {{"blocksize", block}}))};
    const auto [channels, height, width] = pictureAxesOf(node);
    const Length rows{height, 1, block};
    const Length columns{width, 1, block};
    const Length offset{.factor = block};
    return {node.fromChannelsFirst(rearrange(node, x, {{0}, {channels}, rows, offset, columns, offset},
                                             {0, 3, 5, 1, 2, 4}, {{0}, {channels, block * block}, rows, columns}))};
}

Symbols exportDepthToSpace(NodeExport& node) {
    const int64_t block = node.attrs.integer("block");
    const bool depthFirst = node.attrs.is("order", "CRD");
    const Symbol x = node.toChannelsFirst(node.input(0));
    if (hasDepthKernel(x) && (!depthFirst || node.opset >= 11)) {
        Fields attributes{{"blocksize", block}};
        if (depthFirst) attributes.set("mode", "CRD");
        return {node.fromChannelsFirst(node.emit("DepthToSpace", {x}, attributes))};
    }
    const auto [channels, height, width] = pictureAxesOf(node);
    const Length depth{channels, 1, block * block};
    const Length offset{.factor = block};
    const Lengths split{{0}, depthFirst ? depth : offset, offset, depthFirst ? offset : depth, {height}, {width}};
    const Dims order = depthFirst ? Dims{0, 1, 4, 2, 5, 3} : Dims{0, 3, 4, 1, 5, 2};
    return {node.fromChannelsFirst(rearrange(node, x, split, order, {{0}, depth, {height, block}, {width, block}}))};
}

}  // namespace

void addBlockRules(Rules& rules) {
    rules.imports["SpaceToDepth"] = [](NodeImport& node) {
        node.become("space_to_depth", 1, {{"block", node.take("blocksize")}, {"layout", "NCHW"}});
    };
    rules.imports["DepthToSpace"] = [](NodeImport& node) {
        node.become("depth_to_space", 1,
                    {{"block", node.take("blocksize")}, {"layout", "NCHW"}, {"order", node.text("mode", "DCR")}});
    };
    rules.exports["space_to_batch"] = exportSpaceToBatch;
    rules.exports["batch_to_space"] = exportBatchToSpace;
    rules.exports["space_to_depth"] = exportSpaceToDepth;
    rules.exports["depth_to_space"] = exportDepthToSpace;
}

}  // namespace sw::onnx
