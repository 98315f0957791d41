#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

void importCast(NodeImport& node) {
    const bool isLike = node.operation.type == "CastLike";
    if (isLike && !node.fact(1).foreignType.empty())
        throw Unsupported("the type {} is not supported", node.fact(1).foreignType);
    node.become("cast", 1, {{"dtype", isLike ? toString(node.fact(1).dtype) : supportedType(node.integer("to", 0))}});
    if (isLike) node.ignoreInput(1);
    // Both are about 8-bit floats.
    node.ignore("saturate");
    node.ignore("round_mode");
}

void importQuantization(NodeImport& node) {
    node.wire(1, "scale");
    node.wire(2, "zero_point");
    node.copy("axis", "axis");
    node.require("block_size", 0);
}

void importQuantize(NodeImport& node) {
    const int64_t stated = node.integer("output_dtype", 0);
    const std::string_view dtype = stated != 0   ? supportedType(stated)
                                   : node.has(2) ? toString(node.fact(2).dtype)
                                                 : "uint8";
    node.become("quantize", 1, {{"dtype", dtype}});
    importQuantization(node);
    node.require("precision", 0);
    node.ignore("saturate");
}

void importDequantize(NodeImport& node) {
    node.become("dequantize");
    importQuantization(node);
    const int64_t stated = node.integer("output_dtype", 0);
    if (stated != 0 && supportedType(stated) != toString(node.fact(1).dtype))
        throw Unsupported("its result does not have its scale's type");
}

Symbols exportCast(NodeExport& node) {
    const Symbol x = node.input(0);
    const DType dtype = node.attrs.dtype("dtype");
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
    node.need(alongAxis ? 13 : 10);
    Symbol scale = node.operand("scale", DType::Float32);
    Symbol zeroPoint = needsZeroPoint || node.attrs["zero_point"] != 0 ? node.operand("zero_point", stored) : Symbol();
    if (!zeroPoint.name.empty() && shapeOfOperand("scale") != shapeOfOperand("zero_point")) {
        const Symbol shape = alongAxis ? node.size(node.frontAxis("axis")) : node.integers({});
        for (Symbol* symbol : {&scale, &zeroPoint})
            *symbol = node.emit(alongAxis ? "Expand" : "Reshape", {*symbol, shape});
    }
    return node.emit(type, {x, scale, zeroPoint}, alongAxis ? Fields{{"axis", node.attrs.integer("axis")}} : Fields(),
                     result);
}

Symbols exportQuantize(NodeExport& node) {
    const DType stored = node.attrs.dtype("dtype");
    return {applyQuantization(node, "QuantizeLinear", node.cast(node.input(0), DType::Float32), stored,
                              stored != DType::UInt8, stored)};
}

Symbols exportDequantize(NodeExport& node) {
    const Fact& data = node.fact(0);
    if (data.quantization) {
        node.need(10);
        const Symbols inputs{node.input(0), node.scalar(DType::Float32, data.quantization->scale),
                             node.scalar(data.dtype, data.quantization->zeroPoint)};
        return {node.emit("DequantizeLinear", inputs, {}, DType::Float32)};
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
    rules.imports["QuantizeLinear"] = importQuantize;
    rules.imports["DequantizeLinear"] = importDequantize;
    rules.exports["cast"] = exportCast;
    rules.exports["quantize"] = exportQuantize;
    rules.exports["dequantize"] = exportDequantize;
}

}  // namespace sw::onnx
