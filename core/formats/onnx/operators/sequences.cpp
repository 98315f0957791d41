#include "core/formats/onnx/rules.h"

namespace sw::onnx {
namespace {

void importOptional(NodeImport& node) {
    node.become("sequence", 1, {{"mode", "optional"}});
    const Value type = node.take("type");
    if (!node.has(0)) node.set("dtype", fieldsOf(fieldsOf(type)["type"])["dtype"]);
}

/// The modes that take any number of inputs.
Symbols exportMake(NodeExport& node) {
    const bool isOptional = node.attrs.is("mode", "optional");
    node.need(isOptional ? 15 : 11);
    Symbols inputs;
    for (int port = 0; port < node.inputCount(); ++port) inputs.push_back(node.input(port));
    Operation operation{.type = isOptional ? "Optional" : inputs.empty() ? "SequenceEmpty" : "SequenceConstruct"};
    if (inputs.empty() && isOptional)
        operation.attributes.set("type", Fields{{"type", Fields{{"dtype", node.attrs["dtype"]}}}});
    if (inputs.empty() && !isOptional) operation.attributes.set("dtype", typeNumber(node.attrs.word("dtype")));
    return node.append(std::move(operation), inputs, node.resultTypes());
}

void exportSplitSizes(NodeExport& node, Fields&, Symbols& inputs) {
    // Here a scalar and a vector of one differ.
    inputs.push_back(node.attrs.isWired("sizes") ? node.input(node.portOf("sizes"))
                                                 : node.operand("sizes", DType::Int64));
}

/// From opset 18 these take a plain tensor too.
void exportOptionalReader(NodeExport& node, Fields&, Symbols&) {
    if (!node.isWired(0) || (node.factIfKnown(0) && !(node.fact(0).items && node.fact(0).items->isOptional)))
        node.need(18);
}

}  // namespace

void addSequenceRules(Rules& rules) {
    const auto mode = [](std::string_view name) { return Fields{{"mode", name}}; };
    rules.add({"SequenceAt",
               11,
               "sequence",
               {0},
               mode("at"),
               {},
               {{1, "position"}},
               {},
               [](NodeExport& node, Fields&, Symbols& inputs) {
                   if (!node.attrs.has("position")) inputs[1] = node.scalar(DType::Int64, -1);
               }});
    rules.add({"SequenceInsert", 11, "sequence", {0, 1}, mode("insert"), {}, {{2, "position"}}});
    rules.add({"SequenceErase", 11, "sequence", {0}, mode("erase"), {}, {{1, "position"}}});
    rules.add({"SequenceLength", 11, "sequence", {0}, mode("length")});
    rules.add({"SplitToSequence",
               11,
               "sequence",
               {0},
               mode("split"),
               {{"axis"}, {"keepdims", "keep_dims"}},
               {},
               [](NodeImport& node) { node.wire(1, "sizes"); },
               exportSplitSizes});
    rules.add(
        {"ConcatFromSequence",
         11,
         "sequence",
         {0},
         mode("join"),
         {{"axis"}, {"new_axis", "stack"}},
         {},
         {},
         [](NodeExport& node, Fields& attributes, Symbols&) { attributes.set("axis", node.attrs.integer("axis")); }});
    rules.add({"OptionalHasElement", 15, "sequence", {0}, mode("has"), {}, {}, {}, exportOptionalReader});
    rules.add({"OptionalGetElement", 15, "sequence", {0}, mode("get"), {}, {}, {}, exportOptionalReader});

    rules.imports["SequenceConstruct"] = [](NodeImport& node) {
        node.become("sequence", node.inputCount(), {{"mode", "make"}});
    };
    rules.imports["SequenceEmpty"] = [](NodeImport& node) {
        node.become("sequence", 0, {{"mode", "make"}, {"dtype", supportedType(node.integer("dtype", 1))}});
    };
    rules.imports["Optional"] = importOptional;
    rules.exports["sequence"] = exportMake;
}

}  // namespace sw::onnx
