#include <algorithm>
#include "core/formats/onnx/rules.h"
#include "core/ops/constants.h"

// Operators that rearrange a whole tensor, and those that make tensors from sizes.
namespace sw::onnx {
namespace {

/// Outside training, the mask keeps everything.
void importDropoutWithMask(NodeImport& node) {
    const Wire data = node.requiredPort(0, "data");
    node.port(1, "ratio");
    node.port(2, "training");
    const Wire shape = node.parts.add("shape", "shape_of", {data});
    const Wire kept = node.parts.add("kept", "filled", {shape}, {{"dtype", "bool"}, {"value", 1}, {"shape", "wired"}});
    node.results({{"result", data}, {"mask", node.opset < 10 ? node.parts.castLike(kept, data) : kept}});
}

void importDropout(NodeImport& node) {
    if (node.usesOutput(1))
        importDropoutWithMask(node);
    else
        node.become("identity");
    const bool trains = node.opset < oldestOpset
                            ? node.integer("is_test", 0) == 0
                            : node.has(2) && node.fact(2).constant != Tensor::filled(DType::Bool, {}, false);
    const Fact* ratio = node.factIfKnown(1);
    const bool dropsNothing = node.opset < oldestOpset ? node.real("ratio", 0.5) == 0
                                                       : ratio && ratio->constant && ratio->constant->count() == 1 &&
                                                             ratio->constant->at(0).real() == 0;
    if (trains && !dropsNothing) throw Unsupported("it may be training, which is not supported");
    node.ignore("ratio");
    node.ignore("seed");
    node.ignoreInput(1);
    node.ignoreInput(2);
}

void importConstantOfShape(NodeImport& node) {
    const std::optional<Tensor> element =
        node.take("value").isNull() ? Tensor::filled(DType::Float32, {1}, 0) : node.operation.data;
    const Value& attribute = node.operation.attributes["value"];
    const Value& header = attribute.isFields() ? attribute.fields()["tensor"] : attribute;
    const bool isOurs = element && (attribute.isNull() ||
                                    (header.isFields() && header.fields()["dtype"] == toString(element->dtype())));
    if (!isOurs || element->count() != 1) throw Unsupported("its value is not one element of a supported type");
    const DType dtype = element->dtype();
    if (!isFloat(dtype) && !element->at(0).fits(DType::Int64)) throw Unsupported("its value does not fit 63 bits");
    node.become("filled", 0,
                {{"dtype", toString(dtype)},
                 {"value", elementValue(element->at(0), dtype == DType::Bool ? DType::Int8 : dtype)}});
    node.wire(0, "shape");
}

void importRange(NodeImport& node) {
    node.become("range", 0);
    if (node.factIfKnown(0)) node.set("dtype", toString(node.fact(0).dtype));
    for (int input = 0; std::string_view name : {"start", "limit", "step"}) node.wire(input++, name);
}

Symbols exportReshape(NodeExport& node) {
    Fields attributes;
    if (node.attrs.boolean("allow_zero") &&
        (node.opset >= 14 || node.attrs.isWired("shape") || std::ranges::count(node.attrs.integers("shape"), 0) > 0)) {
        node.need(14);
        attributes.set("allowzero", 1);
    }
    return {node.emit("Reshape", {node.input(0), node.operand("shape", DType::Int64)}, attributes)};
}

Symbols exportWithAxes(NodeExport& node, std::string_view type) {
    const Dims written = node.attrs.integers("axes");
    if (written.empty() && !node.attrs.isWired("axes"))
        return {type == "Squeeze" ? node.emit(type, {node.input(0)}) : node.input(0)};
    if (node.attrs.isWired("axes")) node.need(13);
    if (node.opset >= 13) return {node.emit(type, {node.input(0), node.operand("axes", DType::Int64)})};
    return {node.emit(type, {node.input(0)},
                      {{"axes", node.axes("axes", type == "Unsqueeze" ? static_cast<int>(written.size()) : 0)}})};
}

Symbols exportTranspose(NodeExport& node) {
    Dims order = node.attrs.integers("order");
    for (int64_t& axis : order) axis = axis < 0 ? axis + std::ssize(order) : axis;
    return {node.emit("Transpose", {node.input(0)}, order.empty() ? Fields() : Fields{{"perm", order}})};
}

Symbols exportShapeOf(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    const bool isWhole = attrs.integer("start") == 0 && !attrs.has("end");
    if (isWhole) return {node.emit(attrs.boolean("count") ? "Size" : "Shape", {node.input(0)}, {}, DType::Int64)};
    Fields bounds{{"start", attrs.integer("start")}};
    if (attrs.has("end")) bounds.set("end", attrs.integer("end"));
    Symbol sizes = node.emit("Shape", {node.input(0)}, node.opset >= 15 ? bounds : Fields(), DType::Int64);
    if (node.opset < 15)
        sizes = node.slice(sizes, {attrs.integer("start")}, {attrs.has("end") ? attrs.integer("end") : INT64_MAX}, {0});
    return {attrs.boolean("count") ? node.reduce("ReduceProd", sizes, {}, {{"keepdims", 0}}) : sizes};
}

}  // namespace

void addShapeRules(Rules& rules) {
    auto& imports = rules.imports;
    auto& exports = rules.exports;
    imports["Identity"] = [](NodeImport& node) { node.become("identity"); };
    imports["Dropout"] = importDropout;
    exports["dropout"] = exports["identity"] = [](NodeExport& node) { return Symbols{node.input(0)}; };

    imports["Reshape"] = [](NodeImport& node) {
        node.become("reshape");
        node.wire(1, "shape");
        node.copyFlag("allowzero", "allow_zero");
    };
    exports["reshape"] = exportReshape;

    imports["Flatten"] = [](NodeImport& node) { node.become("flatten", 1, {{"axis", node.integer("axis", 1)}}); };
    exports["flatten"] = [](NodeExport& node) {
        return Symbols{node.emit("Flatten", {node.input(0)}, {{"axis", node.axis(node.attrs.integer("axis"))}})};
    };

    for (const auto& names : {std::pair{"squeeze", "Squeeze"}, {"unsqueeze", "Unsqueeze"}}) {
        imports[names.second] = [names](NodeImport& node) {
            node.become(names.first);
            node.copyOrWire("axes", "axes", 13);
        };
        exports[names.first] = [names](NodeExport& node) { return exportWithAxes(node, names.second); };
    }

    imports["Transpose"] = [](NodeImport& node) { node.become("transpose", 1, {{"order", node.take("perm")}}); };
    exports["transpose"] = exportTranspose;

    for (const auto& names : {std::array{"expand", "Expand", "shape"}, {"tile", "Tile", "repeats"}}) {
        imports[names[1]] = [names](NodeImport& node) {
            node.become(names[0]);
            node.wire(1, names[2]);
        };
        exports[names[0]] = [names](NodeExport& node) {
            return Symbols{node.emit(names[1], {node.input(0), node.operand(names[2], DType::Int64)})};
        };
    }

    imports["Shape"] = [](NodeImport& node) {
        node.become("shape_of", 1, {{"start", node.integer("start", 0)}, {"end", node.take("end")}});
    };
    imports["Size"] = [](NodeImport& node) { node.become("shape_of", 1, {{"count", true}}); };
    exports["shape_of"] = exportShapeOf;

    imports["ConstantOfShape"] = importConstantOfShape;
    exports["filled"] = [](NodeExport& node) {
        return Symbols{
            node.filled(node.operand("shape", DType::Int64), node.attrs.dtype("dtype"), toNumber(node.attrs["value"]))};
    };

    imports["Range"] = importRange;
    exports["range"] = [](NodeExport& node) {
        const DType dtype = node.attrs.has("dtype") ? node.attrs.dtype("dtype") : node.result().dtype;
        return Symbols{node.emit(
            "Range", {node.operand("start", dtype), node.operand("limit", dtype), node.operand("step", dtype)})};
    };
}

}  // namespace sw::onnx
