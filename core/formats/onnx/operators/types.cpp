#include "core/formats/onnx/kernels.h"
#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

/// Ours always saturate, which is ONNX's default.
void requireSaturation(NodeImport& node, const Value& dtype) {
    const std::optional<DType> own = dtype.isText() ? parseDType(dtype.text()) : std::nullopt;
    if (own && (!isFloat(*own) || byteSize(*own) > 1))
        node.ignore("saturate");
    else
        node.require("saturate", 1);
}

void importCast(NodeImport& node) {
    const bool isLike = node.operation.type == "CastLike";
    const Fact* like = isLike ? node.factIfKnown(1) : nullptr;
    if (like && !like->foreignType.empty()) throw Unsupported("the type {} is not supported", like->foreignType);
    node.become("cast");
    if (isLike && !like)
        node.wire(1, "dtype");
    else
        node.set("dtype", like ? toString(like->dtype) : supportedType(node.integer("to", 0)));
    if (like) node.ignoreInput(1);
    requireSaturation(node, node.soFar().attrs["dtype"]);
    // It is about a type that we lack.
    node.ignore("round_mode");
}

void importQuantization(NodeImport& node) {
    node.wire(1, "scale");
    node.wire(2, "zero_point");
    node.copy("axis", "axis");
    node.copy("block_size", "block");
}

void importQuantize(NodeImport& node) {
    const int64_t stated = node.integer("output_dtype", 0);
    node.become("quantize");
    if (stated != 0 || !node.has(2) || node.factIfKnown(2))
        node.set("dtype", stated != 0 ? supportedType(stated) : node.has(2) ? toString(node.fact(2).dtype) : "uint8");
    importQuantization(node);
    if (node.integer("precision", 0) != typeNumber("float32")) node.require("precision", 0);
    requireSaturation(node, node.soFar().attrs["dtype"]);
}

void importDequantize(NodeImport& node) {
    node.become("dequantize");
    importQuantization(node);
    if (const int64_t stated = node.integer("output_dtype", 0); stated != 0) node.set("dtype", supportedType(stated));
}

Symbols exportCast(NodeExport& node) {
    const Symbol x = node.input(0);
    if (node.attrs.isWired("dtype") && !node.input(1).dtype) {
        node.need(15);
        return node.append({.type = "CastLike"}, {x, node.input(1)}, {std::nullopt});
    }
    const DType dtype = node.attrs.isWired("dtype") ? *node.input(1).dtype : node.attrs.dtype("dtype");
    node.need(firstOpsetWith(dtype));
    if (x.dtype && isFloat(*x.dtype) && isInteger(dtype)) return {node.saturate(x, dtype)};
    return {node.emit("Cast", {x}, {{"to", typeNumber(toString(dtype))}}, dtype)};
}

/// ONNX wants the scale and the zero point in one shape.
Symbol applyQuantization(NodeExport& node, std::string_view type, const Symbol& x, DType stored, bool needsZeroPoint,
                         DType result) {
    const auto isVector = [&](std::string_view name) {
        return node.attrs.isWired(name) && node.fact(node.portOf(name)).rank() > 0 &&
               node.fact(node.portOf(name)).shape != Shape{1};
    };
    const auto shapeOfOperand = [&](std::string_view name) {
        return node.attrs.isWired(name) ? node.fact(node.portOf(name)).shape : Shape();
    };
    const bool alongAxis = isVector("scale") || isVector("zero_point");
    const bool inBlocks = alongAxis && node.attrs.integer("block") > 0;
    node.need(inBlocks || traitsOf(stored).bits == 16 ? 21 : std::max(alongAxis ? 13 : 10, firstOpsetWith(stored)));
    Symbol scale = node.operand("scale", DType::Float32);
    Symbol zeroPoint = needsZeroPoint || node.attrs["zero_point"] != 0 ? node.operand("zero_point", stored) : Symbol();
    if (!zeroPoint.name.empty() && shapeOfOperand("scale") != shapeOfOperand("zero_point")) {
        const Symbol shape = inBlocks    ? node.emit("Shape", {isVector("scale") ? scale : zeroPoint}, {}, DType::Int64)
                             : alongAxis ? node.size(node.frontAxis("axis"))
                                         : node.integers({});
        for (Symbol* symbol : {&scale, &zeroPoint})
            *symbol = node.emit(alongAxis ? "Expand" : "Reshape", {*symbol, shape});
    }
    Fields attributes = alongAxis ? Fields{{"axis", node.attrs.integer("axis")}} : Fields();
    if (inBlocks) attributes.set("block_size", node.attrs.integer("block"));
    return node.emit(type, {x, scale, zeroPoint}, attributes, result);
}

Symbols exportQuantize(NodeExport& node) {
    const DType stored = node.attrs.has("dtype") ? node.attrs.dtype("dtype") : node.result().dtype;
    return {applyQuantization(node, "QuantizeLinear", node.cast(node.input(0), DType::Float32), stored,
                              stored != DType::UInt8, stored)};
}

Symbols exportDequantize(NodeExport& node) {
    const Fact& data = node.fact(0);
    if (data.quantization) {
        node.need(10);
        const Symbols inputs{node.input(0), node.scalar(DType::Float32, data.quantization->scale),
                             node.scalar(data.dtype, data.quantization->zeroPoint)};
        if (traitsOf(data.dtype).bits == 16) node.need(21);
        return {node.cast(node.emit("DequantizeLinear", inputs, {}, DType::Float32), node.result().dtype)};
    }
    if (data.dtype != DType::Int32 || node.attrs["zero_point"] == 0) {
        return {node.cast(applyQuantization(node, "DequantizeLinear", node.input(0), data.dtype, false, DType::Float32),
                          node.result().dtype)};
    }
    // ONNX allows int32 no zero point.
    const auto along = [&](std::string_view name, DType dtype) {
        Symbol symbol = node.operand(name, dtype);
        if (!node.attrs.isWired(name) || node.fact(node.portOf(name)).rank() == 0) return symbol;
        return node.fact(node.portOf(name)).shape == Shape{1}
                   ? node.reshape(symbol, {})
                   : node.alongAxis(symbol, node.frontAxis("axis"), node.rank());
    };
    const Symbol steps =
        node.cast(node.emit("Sub", {node.input(0), along("zero_point", DType::Int32)}), DType::Float32);
    return {node.cast(node.emit("Mul", {steps, along("scale", DType::Float32)}), node.result().dtype)};
}

}  // namespace

void addTypeRules(Rules& rules) {
    rules.imports["Cast"] = rules.imports["CastLike"] = importCast;
    rules.imports["QuantizeLinear"] = rules.imports["com.microsoft.QuantizeLinear"] = importQuantize;
    rules.imports["DequantizeLinear"] = rules.imports["com.microsoft.DequantizeLinear"] = importDequantize;
    rules.add({"DynamicQuantizeLinear", 11, "quantize", {0}, {{"dtype", "uint8"}, {"scale", "dynamic"}}});
    rules.add({"BitCast", 26, "cast", {0}, {{"reinterpret", true}}, {{"to", "dtype", {}, typeWords()}}});
    rules.exports["cast"] = exportCast;
    rules.exports["quantize"] = exportQuantize;
    rules.exports["dequantize"] = exportDequantize;
}

}  // namespace sw::onnx
