#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/rules.h"
#include "core/ops/constants.h"

// Operators that give the same elements another shape or order, and those that tell or fill a shape.
namespace sw::tflite {
namespace {

/// A builtin whose second input is a list attribute.
ImportRule listRule(std::string_view ours, const std::string& attribute,
                    ImportRule::Memory memory = ImportRule::Implied) {
    return {[=](OperationImport& op) {
                Parts operands{op.input(0)};
                const Value list = op.attribute(1, operands);
                return op.addAll(ours, operands, {{attribute, list}});
            },
            memory};
}

Parts importReshape(OperationImport& op) {
    Parts operands{op.input(0)};
    Value shape = op.option("new_shape");
    if (op.has(1) && op.tensor(1).shape.size() == 1)
        shape = op.attribute(1, operands);
    else if (shape.isNull() || shape == Value(Dims{0}))  // Old files say a scalar so.
        shape = Dims();
    Fields attrs{{"shape", shape}};
    if (!shape.isList() || std::ranges::count(shape.list(), Value(0)) > 0) attrs.append("allow_zero", true);
    return op.addAll("reshape", operands, attrs);
}

Parts importSqueeze(OperationImport& op) {
    const Value axes = op.option("axes");
    return op.addAll("squeeze", {op.input(0)}, listOf(axes).empty() ? Fields() : Fields{{"axes", axes}});
}

std::vector<Dims> pairsIn(const OperationImport& op, int input) {
    const Dims flat = op.requireIntegers(input);
    std::vector<Dims> pairs;
    for (size_t k = 0; k + 1 < flat.size(); k += 2) pairs.push_back({flat[k], flat[k + 1]});
    return pairs;
}

ImportRule batchRule(std::string_view ours, const std::string& border) {
    return {[=](OperationImport& op) {
        return op.addAll(ours, {op.input(0)}, {{"block", op.requireIntegers(1)}, {border, pairsIn(op, 2)}});
    }};
}

ImportRule depthRule(std::string_view ours) {
    return {[=](OperationImport& op) { return op.addAll(ours, {op.input(0)}, {{"block", op.option("block_size")}}); }};
}

Part addPad(OperationImport& op, const Parts& after, const Fields& attrs) {
    Parts operands{op.input(0)};
    // Wired, ours are every before and then every after.
    if (!op.integers(1))
        operands.push_back(op.add("reshape", {op.add("transpose", {op.input(1)})}, {{"shape", Dims{-1}}}));
    operands.insert(operands.end(), after.begin(), after.end());
    return op.add("pad", operands,
                  merged({{"padding", op.integers(1) ? Value(pairsIn(op, 1)) : Value("wired")}}, attrs));
}

Parts importPad(OperationImport& op) {
    if (!op.has(2)) return {addPad(op, {}, {})};
    const Part value = op.input(2);
    if (value.fact.constant && value.fact.constant->count() == 1)
        return {addPad(op, {}, {{"value", elementValues(*value.fact.constant)[0]}})};
    return {addPad(op, {value}, {{"value", "wired"}})};
}

/// A symmetric border is the cells at the edge, backwards.
Parts importMirrorPad(OperationImport& op) {
    if (!op.flag("symmetric")) return {addPad(op, {}, {{"mode", "reflect"}})};
    Part x = op.input(0);
    int64_t axis = 0;
    for (const Dims& pair : pairsIn(op, 1)) {
        const auto backwards = [&](int64_t start, int64_t end) {
            return op.add("slice", {x},
                          {{"starts", Dims{start}}, {"ends", Dims{end}}, {"axes", Dims{axis}}, {"steps", Dims{-1}}});
        };
        Parts parts{x};
        if (pair[0] > 0) parts.insert(parts.begin(), backwards(pair[0] - 1, INT32_MIN));
        if (pair[1] > 0) parts.push_back(backwards(-1, -1 - pair[1]));
        if (parts.size() > 1) x = op.add("concat", parts, {{"axis", axis}});
        ++axis;
    }
    return {x.isInner ? x : op.add("identity", {x})};
}

Parts importRange(OperationImport& op) {
    return op.addAll("range", op.inputs(), {{"start", "wired"}, {"limit", "wired"}, {"step", "wired"}});
}

Parts importFill(OperationImport& op) {
    Parts operands{op.input(1)};
    const Value shape = op.attribute(0, operands);
    return op.addAll("expand", operands, {{"shape", shape}});
}

Symbols exportReshape(NodeExport& node) {
    const Symbol x = node.input();
    const bool isWired = node.typed.checked.op->name == "reshape" && node.attrs.isWired("shape");
    if (isWired && node.attrs.boolean("allow_zero") && node.inputs[1].fact().dtype == DType::Int32)
        return node.emit("RESHAPE", node.inputs);
    if (!isWired || sizesFor(node.result().shape, x, true)) return {reshaped(x, node.result().shape)};
    const std::optional<Shape> sizes = elementsOf(node.fact(1));
    node.require(node.attrs.boolean("allow_zero") || (sizes && std::ranges::count(*sizes, Size(0)) == 0),
                 "a computed shape in which 0 copies a size");
    return node.emit("RESHAPE", {x, node.attribute("shape")});
}

Symbols exportUnsqueeze(NodeExport& node) {
    const Dims axes = node.axes("axes", node.result().rank());
    if (axes.size() != 1) return {reshaped(node.input(), node.result().shape)};
    return node.emit("EXPAND_DIMS", {node.input(), reshaped(node.writer.integers(axes), {})});
}

Symbols exportTranspose(NodeExport& node) {
    constexpr int mostAxes = 6;
    Dims order = node.axes("order", node.input().rank());
    if (!node.attrs.has("order")) std::ranges::reverse(order);
    node.require(order.size() <= mostAxes, "more than 6 axes");
    return node.emit("TRANSPOSE", {node.input(), node.writer.integers(order)}, {}, order.size() > 4 ? 6 : 1);
}

/// Broadcasting only ever makes an axis of 1 longer.
Symbols exportExpand(NodeExport& node) {
    Symbol sizes = sizesFor(node.result().shape, node.input());
    if (!sizes) {
        sizes = node.attribute("shape");
        const Symbol own = sizesFor(node.input().shape(), node.input());
        sizes = node.writer.emit({.type = "BROADCAST_ARGS"}, {own, sizes},
                                 std::array{makeFact(DType::Int32, {node.result().rank()})})[0];
    }
    return node.emit("BROADCAST_TO", {node.input(), sizes}, {}, 2);
}

Symbol pairsTensor(const NodeExport& node, const Dims& flat) {
    return reshaped(node.writer.integers(flat), {std::ssize(flat) / 2, 2});
}

Symbol repeatedEdges(const NodeExport& node, const Dims& flat) {
    Symbol x = node.input();
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
        const Size size = x.shape()[axis];
        if (flat[2 * axis] + flat[2 * axis + 1] == 0) continue;
        node.require(size.isNumber(), "this mode for free sizes");
        Dims cells;
        for (int64_t cell = -flat[2 * axis], count = size.number(); cell < count + flat[2 * axis + 1]; ++cell)
            cells.push_back(node.attrs.is("mode", "edge") ? std::clamp<int64_t>(cell, 0, count - 1)
                                                          : (cell % count + count) % count);
        x = x.then("gather", {{"axis", axis}}, {node.writer.integers(cells)});
    }
    return x;
}

Symbols exportPad(NodeExport& node) {
    constexpr int mostAxes = 5;
    Symbol x = node.input();
    node.require(!node.attrs.isWired("padding") && x.rank() <= mostAxes,
                 "amounts that are computed, or more than 5 axes");
    const Dims axes = node.axes("axes", x.rank());
    Dims flat(size_t{2} * x.rank());
    Dims starts;
    Dims ends;
    for (size_t k = 0; const auto [before, after] : node.attrs.pairs("padding")) {
        flat[2 * axes[k]] = std::max<int64_t>(before, 0);
        flat[2 * axes[k++] + 1] = std::max<int64_t>(after, 0);
        starts.push_back(std::max<int64_t>(-before, 0));
        ends.push_back(after < 0 ? after : INT64_MAX);
    }
    if (starts != Dims(axes.size()) || ends != Dims(axes.size(), INT64_MAX)) {
        node.require(node.attrs.is("mode", "constant"), "this mode and a crop");
        x = x.then("slice", {{"starts", starts}, {"ends", ends}, {"axes", axes}});
        if (flat == Dims(flat.size())) return {x};
    }
    if (node.attrs.is("mode", "reflect")) {
        for (size_t k = 0; k < flat.size(); ++k)
            node.require(!x.shape()[k / 2].isNumber() || flat[k] < x.shape()[k / 2].number(),
                         "a reflection wider than its axis");
        return node.emit("MIRROR_PAD", {x, pairsTensor(node, flat)}, {{"symmetric", 0}});
    }
    if (!node.attrs.is("mode", "constant")) return {repeatedEdges(node, flat)};
    node.require(x.fact().dtype != DType::Bool, "bool");
    if (!node.attrs.has("value")) return node.emit("PAD", {x, pairsTensor(node, flat)});
    return node.emit("PADV2", {x, pairsTensor(node, flat),
                               node.attrs.isWired("value") ? node.inputs[node.portOf("value")]
                                                           : x.like(toNumber(node.attrs["value"]))});
}

auto batchExport(std::string_view builtin, std::string_view border) {
    return [=](NodeExport& node) {
        const Dims block = node.integers("block");
        node.require(
            node.attrs.is("layout", "NHWC") && block.size() <= 2 && node.input().rank() == std::ssize(block) + 2,
            "other axes than a picture's");
        Dims flat;
        for (const auto [before, after] : node.attrs.pairs(border)) flat.insert(flat.end(), {before, after});
        flat.resize(2 * block.size());
        return node.emit(builtin, {node.input(), node.writer.integers(block), pairsTensor(node, flat)});
    };
}

Symbols exportDepthToSpace(NodeExport& node) {
    node.requireDefaults({"layout"});
    Symbol x = node.input();
    if (node.attrs.is("order", "CRD")) {
        node.require(x.shape()[3].isNumber(), "this order for free channels");
        const int64_t cells = node.attrs.integer("block") * node.attrs.integer("block");
        const int64_t depth = x.shape()[3].number() / cells;
        Dims channels;
        for (int64_t channel = 0; channel < cells * depth; ++channel)
            channels.push_back(channel % depth * cells + channel / depth);
        x = x.then("gather", {{"axis", 3}}, {node.writer.integers(channels)});
    }
    return node.emit("DEPTH_TO_SPACE", {x}, {{"block_size", node.attrs["block"]}});
}

Symbols exportShapeOf(NodeExport& node) {
    if (node.result().constant) return {node.writer.constant(*node.result().constant)};
    const std::array type{makeFact(DType::Int32, {node.input().rank()})};
    Symbol sizes =
        node.writer.emit({.type = "SHAPE", .options = {{"output_type", typeCode("int32")}}}, {node.input()}, type)[0];
    if (node.attrs["start"] != 0 || node.attrs.has("end"))
        sizes = sizes.then("slice", {{"starts", node.integers("start")},
                                     {"ends", node.attrs.has("end") ? node.integers("end") : Dims{INT64_MAX}}});
    if (node.attrs.boolean("count")) sizes = sizes.then("reduce", {{"mode", "prod"}, {"keep_dims", false}});
    return node.emit("CAST", {sizes});
}

Symbols exportFilled(NodeExport& node) {
    const DType dtype = isFloat(node.result().dtype) ? DType::Float32 : node.result().dtype;
    const Symbol value = node.writer.constant(Tensor::filled(dtype, {}, toNumber(node.attrs["value"])));
    return node.writer.emit({.type = "FILL"}, {node.attribute("shape"), value},
                            std::array{makeFact(dtype, node.result().shape)});
}

Symbols exportRange(NodeExport& node) {
    const DType dtype = node.result().dtype;
    node.require(DTypeSet{DType::Float32, DType::Int32, DType::Int64}.contains(dtype), toString(dtype));
    Symbols bounds;
    for (const char* name : {"start", "limit", "step"})
        bounds.push_back(node.attrs.isWired(name)
                             ? reshaped(node.inputs[node.portOf(name)], {})
                             : node.writer.constant(Tensor::filled(dtype, {}, toNumber(node.attrs[name]))));
    return node.emit("RANGE", bounds, {}, dtype == DType::Int64 ? 2 : 1);
}

}  // namespace

void addShapeRules(Rules& rules) {
    rules.imports.insert({{"RESHAPE", {importReshape}},
                          {"SQUEEZE", {importSqueeze}},
                          {"EXPAND_DIMS", listRule("unsqueeze", "axes")},
                          {"TILE", listRule("tile", "repeats")},
                          {"BROADCAST_TO", listRule("expand", "shape", ImportRule::Kept)},
                          {"SPACE_TO_BATCH_ND", batchRule("space_to_batch", "padding")},
                          {"BATCH_TO_SPACE_ND", batchRule("batch_to_space", "crops")},
                          {"SPACE_TO_DEPTH", depthRule("space_to_depth")},
                          {"DEPTH_TO_SPACE", depthRule("depth_to_space")},
                          {"PAD", {importPad}},
                          {"PADV2", {importPad}},
                          {"MIRROR_PAD", {importMirrorPad, ImportRule::Kept}},
                          {"RANGE", {importRange, ImportRule::Kept}},
                          {"FILL", {importFill, ImportRule::Kept}}});
    rules.imports["TRANSPOSE"] = {
        [](OperationImport& op) { return op.addAll("transpose", {op.input(0)}, {{"order", op.requireIntegers(1)}}); }};
    rules.imports["SHAPE"] = {[](OperationImport& op) { return Parts{op.asResult(op.add("shape_of", {op.input(0)}))}; },
                              ImportRule::Kept};
    rules.imports["RANK"] = {[](OperationImport& op) {
        return Parts{op.constant(Tensor::filled(DType::Int32, {}, op.input(0).fact.rank()))};
    }};
    rules.imports["ZEROS_LIKE"] = {[](OperationImport& op) {
        return op.addAll("filled", {op.add("shape_of", {op.input(0)})},
                         {{"dtype", op.result().type}, {"shape", "wired"}});
    }};

    rules.exports.insert({{"reshape", exportReshape},
                          {"flatten", exportReshape},
                          {"unsqueeze", exportUnsqueeze},
                          {"transpose", exportTranspose},
                          {"expand", exportExpand},
                          {"pad", exportPad},
                          {"space_to_batch", batchExport("SPACE_TO_BATCH_ND", "padding")},
                          {"batch_to_space", batchExport("BATCH_TO_SPACE_ND", "crops")},
                          {"depth_to_space", exportDepthToSpace},
                          {"shape_of", exportShapeOf},
                          {"filled", exportFilled},
                          {"range", exportRange}});
    rules.exports["squeeze"] = [](NodeExport& node) {
        return node.emit("SQUEEZE", {node.input()}, {{"axes", node.integers("axes")}});
    };
    rules.exports["tile"] = [](NodeExport& node) {
        return node.emit("TILE", {node.input(), node.attribute("repeats")});
    };
    rules.exports["space_to_depth"] = [](NodeExport& node) {
        node.requireDefaults({"layout"});
        return node.emit("SPACE_TO_DEPTH", {node.input()}, {{"block_size", node.attrs["block"]}});
    };
}

}  // namespace sw::tflite
