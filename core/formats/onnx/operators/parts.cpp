#include "core/formats/onnx/rules.h"

// Operators that join, cut, pick from and pad tensors.
namespace sw::onnx {
namespace {

void importSplit(NodeImport& node) {
    node.become("split", 1, {{"axis", node.integer("axis", 0)}});
    node.copyOrWire("split", "sizes", 13);
    node.require("num_outputs", node.outputCount());
    const Value& sizes = node.operation.attributes["split"];
    if (!sizes.isList() || std::ssize(sizes.list()) != node.outputCount()) node.set("parts", node.outputCount());
}

void importSlice(NodeImport& node) {
    node.become("slice");
    for (int input = 1; std::string_view name : {"starts", "ends", "axes", "steps"}) {
        if (node.opset < 10) {
            node.copy(name, name);
        } else {
            node.wire(input++, name);
        }
    }
}

void importPad(NodeImport& node) {
    node.become("pad", 1, {{"mode", node.text("mode", "constant")}});
    if (node.opset < 11) {
        node.set("padding", pairsOf(node.integers("pads")));
        if (const Value value = node.take("value"); value != 0) node.set("value", value);
        return;
    }
    for (int input = 1; std::string_view name : {"padding", "value", "axes"}) node.wire(input++, name);
}

Symbols exportConcat(NodeExport& node) {
    Symbols parts;
    for (int port = 0; port < node.inputCount(); ++port) parts.push_back(node.input(port));
    return {node.emit("Concat", parts, {{"axis", node.axis(node.attrs.integer("axis"))}})};
}

Symbols exportSplit(NodeExport& node) {
    const int parts = node.outputCount();
    Fields attributes{{"axis", node.axis(node.attrs.integer("axis"))}};
    Dims sizes = node.attrs.integers("sizes");
    if (!node.attrs.has("sizes")) {
        // Before opset 18 the parts are all alike, and ONNX Runtime never lets the last be empty.
        const Size whole = node.factIfKnown(0) ? node.fact(0).shape[node.frontAxis("axis")] : Size::unknown();
        if (!whole.isNumber()) node.need(18);
        const int64_t each = whole.isNumber() ? ceilDiv(whole, parts).number() : 0;
        const int64_t last = whole.isNumber() ? whole.number() - each * (parts - 1) : 1;
        if (node.opset >= 18 && last > 0) {
            attributes.set("num_outputs", parts);
        } else if (node.opset >= 18 || last != each) {
            sizes.assign(parts, each);
            sizes.back() = last;
        }
    }
    Symbol listed;
    if (node.attrs.isWired("sizes")) {
        node.need(13);
        listed = node.operand("sizes", DType::Int64);
    } else if (!sizes.empty() && node.opset >= 13) {
        listed = node.integers(sizes);
    } else if (!sizes.empty()) {
        attributes.set("split", sizes);
    }
    return node.append({.type = "Split", .attributes = attributes}, {node.input(0), listed},
                       std::vector(parts, node.input(0).dtype));
}

Symbols exportSlice(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    if (node.inputCount() == 1) {
        const Dims starts = attrs.integers("starts");
        if (starts.empty()) return {node.input(0)};
        const Dims axes = attrs.has("axes") ? node.axes("axes") : axisRange(0, static_cast<int>(starts.size()));
        return {node.slice(node.input(0), starts, attrs.integers("ends"), axes, attrs.integers("steps"))};
    }
    node.need(10);
    Symbols inputs{node.input(0)};
    for (std::string_view name : {"starts", "ends", "axes", "steps"})
        inputs.push_back(node.operand(name, DType::Int64));
    return {node.emit("Slice", inputs)};
}

/// Where neither the amounts nor their axes are wired.
std::optional<Dims> amountsForAllAxes(const NodeExport& node) {
    if (node.attrs.isWired("padding") || node.attrs.isWired("axes")) return std::nullopt;
    const std::vector<Padding> written = node.attrs.pairs("padding");
    if (!node.attrs.has("axes")) return flatten(written);
    std::vector<Padding> pairs(node.rank());
    for (size_t k = 0; int64_t axis : node.attrs.integers("axes"))
        pairs[(axis + node.rank()) % node.rank()] = written[k++];
    return flatten(pairs);
}

Symbols exportPad(NodeExport& node) {
    const Attributes& attrs = node.attrs;
    const std::optional<Dims> amounts = amountsForAllAxes(node);
    if (attrs.is("mode", "wrap")) node.need(19);
    if (!amounts && attrs.has("axes")) node.need(18);
    if (!amounts || attrs.isWired("value")) node.need(11);
    Fields attributes{{"mode", attrs.word("mode")}};
    const bool hasValue = attrs.has("value") || node.realZero() != 0;
    const Number written =
        attrs.has("value") && !attrs.isWired("value") ? toNumber(attrs["value"]) : Number(node.realZero());
    if (node.opset < 11) {
        attributes.set("pads", *amounts);
        if (hasValue) attributes.set("value", floatAttribute(written.real()));
        return {node.emit("Pad", {node.input(0)}, attributes)};
    }
    const Symbol value = attrs.isWired("value") ? node.input(node.portOf("value"))
                         : hasValue             ? node.scalar(node.fact(0).dtype, written)
                                                : Symbol();
    if (amounts) return {node.emit("Pad", {node.input(0), node.integers(*amounts), value}, attributes)};
    const Symbol listed = attrs.isWired("padding") ? node.operand("padding", DType::Int64)
                                                   : node.integers(flatten(attrs.pairs("padding")));
    return {node.emit("Pad", {node.input(0), listed, value, node.operand("axes", DType::Int64)}, attributes)};
}

Symbols exportTriangle(NodeExport& node) {
    const Symbol diagonal = node.attrs["diagonal"] == 0 ? Symbol() : node.operand("diagonal", DType::Int64);
    const Fields side{{"upper", node.attrs.boolean("upper") ? 1 : 0}};
    if (node.realZero() == 0) return {node.emit("Trilu", {node.input(0), diagonal}, side)};
    const Symbol real = node.withNumber("Sub", node.cast(node.input(0), DType::Int64), node.realZero());
    return {node.cast(node.withNumber("Add", node.emit("Trilu", {real, diagonal}, side), node.realZero()),
                      node.fact(0).dtype)};
}

}  // namespace

void addPartRules(Rules& rules) {
    rules.imports["Concat"] = [](NodeImport& node) {
        node.become("concat", node.inputCount(), {{"axis", node.integer("axis", 1)}});
    };
    rules.imports["Split"] = importSplit;
    rules.imports["Slice"] = importSlice;
    rules.imports["Gather"] = [](NodeImport& node) { node.become("gather", 2, {{"axis", node.integer("axis", 0)}}); };
    rules.imports["Pad"] = importPad;
    rules.imports["Trilu"] = [](NodeImport& node) {
        node.become("triangle");
        node.copyFlag("upper", "upper");
        node.wire(1, "diagonal");
    };
    rules.exports["concat"] = exportConcat;
    rules.exports["split"] = exportSplit;
    rules.exports["slice"] = exportSlice;
    rules.exports["gather"] = [](NodeExport& node) {
        const Symbol indices = node.input(1).dtype && byteSize(*node.input(1).dtype) == 1
                                   ? node.cast(node.input(1), DType::Int32)
                                   : node.input(1);
        return Symbols{
            node.emit("Gather", {node.input(0), indices}, {{"axis", node.axis(node.attrs.integer("axis"))}})};
    };
    rules.exports["pad"] = exportPad;
    rules.exports["triangle"] = exportTriangle;
}

}  // namespace sw::onnx
