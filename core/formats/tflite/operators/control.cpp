#include "core/formats/tflite/rules.h"

// Operators that run blocks: branches, loops, and the LSTM, whose cell is one.
namespace sw::tflite {
namespace {

Parts importIf(OperationImport& op) {
    return op.addAll("if", op.inputs(),
                     {{"then", op.target.subgraph(op.integer("then_subgraph"))},
                      {"else", op.target.subgraph(op.integer("else_subgraph"))}});
}

/// Our loop's body gives the condition for the next iteration, so the first is found before it.
Parts importWhile(OperationImport& op) {
    const Fields condition{{"name", op.target.subgraph(op.integer("condition_subgraph"))}};
    Node step{"step", "block", {}, {{"name", op.target.subgraph(op.integer("body_subgraph"))}}};
    Node test{"test", "block", {}, condition};
    std::vector<Node> inputs{{"iteration", "input"}, {"condition", "input"}};
    std::vector<Node> outputs{{"goes_on", "output", {{"test"}}}};
    for (int k = 0; k < op.inputCount(); ++k) {
        inputs.push_back({fmt::format("value_{}", k), "input"});
        step.inputs.push_back({inputs.back().id});
        test.inputs.push_back({"step", k});
        outputs.push_back({fmt::format("next_{}", k), "output", {{"step", k}}});
    }
    inputs.insert(inputs.end(), {step, test});
    inputs.insert(inputs.end(), outputs.begin(), outputs.end());
    Parts operands = op.inputs();
    const Part first = op.add("block", operands, condition);
    operands.insert(operands.begin(), {Part(), first});
    return op.addAll("loop", operands,
                     {{"body", op.target.addBlock("WHILE_iteration", inputs)}, {"carried", op.inputCount()}});
}

/// Its inputs are the state, the cell, what one step of the data gives the four gates, and their recurrence.
std::vector<Node> lstmCell(const Value& clip) {
    std::vector<Node> nodes{{"state", "input"}, {"cell", "input"}, {"driven", "input"}, {"recurrence", "input"}};
    const auto add = [&](const std::string& id, const std::string& op, const std::vector<std::string>& inputs,
                         const Fields& attrs) {
        nodes.push_back({id, op, {}, attrs});
        for (const std::string& input : inputs) nodes.back().inputs.push_back({input});
    };
    add("recalled", "dense", {"state", "recurrence"}, {{"transpose_weights", true}});
    add("sums", "eltwise", {"driven", "recalled"}, {{"mode", "sum"}});
    add("gates", "split", {"sums"}, {{"axis", 1}, {"parts", 4}});
    for (int port = 0; const std::string gate : {"input", "forget", "new", "output"})
        nodes.push_back(
            {gate + "_gate", "activation", {{"gates", port++}}, {{"mode", gate == "new" ? "tanh" : "sigmoid"}}});
    add("kept", "eltwise", {"forget_gate", "cell"}, {{"mode", "prod"}});
    add("let_in", "eltwise", {"input_gate", "new_gate"}, {{"mode", "prod"}});
    add("mixed", "eltwise", {"kept", "let_in"}, {{"mode", "sum"}});
    if (clip.isNumber() && clip.real() > 0) add("clipped", "clip", {"mixed"}, {{"min", -clip.real()}, {"max", clip}});
    const std::string cell = nodes.back().id;
    add("squashed", "activation", {cell}, {{"mode", "tanh"}});
    add("shown", "eltwise", {"output_gate", "squashed"}, {{"mode", "prod"}});
    add("next_state", "output", {"shown"}, {});
    add("next_cell", "output", {cell}, {});
    add("result", "output", {"shown"}, {});
    return nodes;
}

/// Each run starts from zeros, as TFLite's first does.
Parts importLstm(OperationImport& op) {
    constexpr int tanhCode = 4;
    enum Input : uint8_t { FirstWeights = 1, FirstRecurrence = 5, FirstBias = 12, State = 18, Cell = 19 };
    const Part data = op.input(0);
    if (op.tensor(FirstWeights).type != "float32" || data.fact.rank() != 3) throw Unsupported("it is quantized");
    for (const int input : {9, 10, 11, 16, 17, 20, 21, 22, 23})
        if (op.has(input)) throw Unsupported("it has peepholes, a projection or layer normalization");
    if (op.integer("activation") != tanhCode || op.flag("diagonal") || !op.tensor(State).isVariable ||
        !op.tensor(Cell).isVariable)
        throw Unsupported("it has another activation than tanh, a diagonal recurrence, or a state that is given");
    const int64_t time = op.flag("time_major") ? 0 : 1;
    const Part batch = op.add("shape_of", {data}, {{"start", 1 - time}, {"end", 2 - time}});
    const Part sizes = op.add("concat", {batch, op.add("shape_of", {op.input(FirstBias)})}, {{"axis", 0}});
    const Part zeros = op.add("filled", {sizes}, {{"dtype", "float32"}, {"shape", "wired"}});
    const auto ofAllGates = [&](int first) {
        return op.add("concat", {op.input(first), op.input(first + 1), op.input(first + 2), op.input(first + 3)},
                      {{"axis", 0}});
    };
    const Part driven =
        op.add("dense", {data, ofAllGates(FirstWeights), ofAllGates(FirstBias)}, {{"transpose_weights", true}});
    const Parts operands{zeros, zeros, driven, ofAllGates(FirstRecurrence)};
    const std::string cell = op.target.addBlock("LSTM_cell", lstmCell(op.option("cell_clip")));
    return {op.addAll("scan", operands,
                      {{"body", cell}, {"carried", 2}, {"input_axes", Dims{time}}, {"output_axes", Dims{time}}})[2]};
}

Symbols exportIf(NodeExport& node) {
    const auto branch = [&](std::string_view name) {
        return node.writer.subgraphOf(node.attrs.word(name), std::span(node.typed.inputs).subspan(1),
                                      node.attrs["params"]);
    };
    const int first = branch("then");
    return node.emit("IF", node.inputs, {{"then_subgraph", first}, {"else_subgraph", branch("else")}});
}

}  // namespace

void addControlRules(Rules& rules) {
    rules.imports.insert(
        {{"IF", {importIf}}, {"WHILE", {importWhile}}, {"UNIDIRECTIONAL_SEQUENCE_LSTM", {importLstm}}});
    rules.exports["if"] = exportIf;
}

}  // namespace sw::tflite
