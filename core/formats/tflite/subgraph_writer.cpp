#include "core/formats/tflite/subgraph_writer.h"

#include <algorithm>
#include <utility>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/rules.h"
#include "core/ops/lowering.h"

namespace sw::tflite {
namespace {

void giveShape(TensorEntry& tensor, const Shape& shape, const std::map<std::string, Size>& sizes) {
    for (const Size& size : shape) {
        const Size usual = size.substituted(sizes);
        tensor.signature.push_back(size.isNumber() ? size.number() : -1);
        if (tensor.shape.size() < shape.size())
            tensor.shape.push_back(usual.isNumber() && usual.number() >= 0 ? usual.number() : 1);
    }
    if (tensor.signature == tensor.shape) tensor.signature.clear();
}

}  // namespace

const Fact& Symbol::fact() const {
    return writer->fact(*this);
}

const Tensor* Symbol::data() const {
    return writer && writer->entry(*this).data && fact().foreignType.empty() ? &*writer->entry(*this).data : nullptr;
}

Symbol Symbol::then(std::string_view op, const Fields& attrs, const std::vector<Symbol>& others) const {
    std::vector<Symbol> inputs{*this};
    inputs.insert(inputs.end(), others.begin(), others.end());
    return writer->apply({.op = std::string(op), .attrs = attrs}, inputs)[0];
}

Symbol Symbol::like(Number value) const {
    return writer->constant(Tensor::filled(fact().dtype, {}, value).withQuantization(fact().quantization));
}

Symbol eltwise(std::string_view mode, Symbol a, Symbol b) {
    return a.then("eltwise", {{"mode", mode}}, {b});
}

Symbol operator+(Symbol a, double b) {
    return b == 0 ? a : a + a.like(b);
}

Symbol operator*(Symbol a, double b) {
    return b == 1 ? a : a * a.like(b);
}

Symbol SubgraphWriter::addTyped(const Fact& fact) {
    TensorEntry tensor{.name = fmt::format("{}_{}", nodeId, tensors_.size()), .type = std::string(fact.typeName())};
    if (fact.items) throw Unsupported("TFLite has no sequences");
    if (fact.quantization)
        tensor.scales = {{static_cast<float>(fact.quantization->scale)}, {fact.quantization->zeroPoint}};
    tensors_.push_back({std::move(tensor), fact});
    return {this, tensorCount() - 1};
}

Symbol SubgraphWriter::addInput(const Fact& fact) {
    return inputs_.emplace_back(addTyped(fact));
}

Symbol SubgraphWriter::addRefused(const Fact& fact, const std::string& reason) {
    tensors_.push_back({.fact = fact, .refusal = reason});
    return {this, tensorCount() - 1};
}

Symbol SubgraphWriter::constant(const Tensor& data) {
    Fact fact{data.type()};
    if (data.count() <= mostKnownElements) fact.constant = data;
    const Symbol symbol = addTyped(fact);
    entry(symbol).data = data;
    return symbol;
}

Symbol SubgraphWriter::integers(const Dims& values) {
    Tensor data(DType::Int32, {std::ssize(values)});
    for (int64_t k = 0; const int64_t value : values) data.set(k++, std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
    return constant(data);
}

Symbol SubgraphWriter::add(TensorEntry tensor) {
    Fact fact = makeFact(tensor.dtype().value_or(DType::UInt8), toShape(tensor.shape));
    tensors_.push_back({std::move(tensor), std::move(fact)});
    return {this, tensorCount() - 1};
}

Symbol SubgraphWriter::sourceOf(Symbol symbol, std::string_view builtin) {
    const int producer = tensors_[symbol.index].producer;
    if (producer < 0 || operations_[producer].isCustom || operations_[producer].type != builtin ||
        operations_[producer].inputs.empty())
        return {};
    return {this, operations_[producer].inputs[0]};
}

void SubgraphWriter::note(const std::string& change) {
    if (std::ranges::count(changes, change) == 0) changes.push_back(change);
}

std::vector<Symbol> SubgraphWriter::emit(Operation operation, const std::vector<Symbol>& inputs,
                                         std::span<const Fact> results) {
    for (const Symbol input : inputs) operation.inputs.push_back(input.index);
    std::vector<Symbol> outputs;
    for (const Fact& result : results) {
        operation.outputs.push_back(outputs.emplace_back(addTyped(result)).index);
        tensors_.back().producer = static_cast<int>(operations_.size());
    }
    if (operation.optionsType == 0 && !operation.options.empty())
        operation.optionsType = optionTableOf(operation.type).type;
    operations_.push_back(std::move(operation));
    return outputs;
}

Symbol SubgraphWriter::widened(Symbol value) {
    if (!value || !isFloat(value.fact().dtype) || value.fact().dtype == DType::Float32 || value.fact().quantization)
        return value;
    const std::array result{makeFact(DType::Float32, value.shape())};
    if (value.data() && value.fact().dtype == DType::Float16)
        return emit({.type = "DEQUANTIZE", .version = 3}, {value}, result)[0];
    note(fmt::format("what was computed in {} is computed in float32, as TFLite's kernels do",
                     toString(value.fact().dtype)));
    if (value.data()) return constant(value.data()->castTo(DType::Float32));
    const Symbol source = sourceOf(value, "CAST");
    return source && source.fact().dtype == DType::Float32 ? source : emit({.type = "CAST"}, {value}, result)[0];
}

std::optional<std::vector<Symbol>> SubgraphWriter::folded(const TypedNode& typed, const std::vector<Symbol>& inputs) {
    if (!typed.checked.is(Role::Compute) || typed.node.op == "dequantize" ||
        !std::ranges::all_of(inputs, [](Symbol input) { return !input || input.data(); }))
        return std::nullopt;
    // A constant must not swell the file.
    int64_t room = 4096;
    for (const Symbol input : inputs) room += input ? input.data()->count() : 0;
    for (const Fact& result : typed.findings.outputs) {
        if (!toDims(result.shape) || result.items) return std::nullopt;
        room -= elementCount(*toDims(result.shape));
        if (room < 0) return std::nullopt;
    }
    prim::Builder builder;
    std::vector<std::optional<Ref>> operands;
    operands.reserve(inputs.size());
    for (const Symbol input : inputs)
        operands.push_back(input ? std::optional(builder.constant(*input.data())) : std::nullopt);
    const std::vector<Ref> values = lowerNode(typed.checked, builder, operands, typed.inputs, typed.findings.outputs);
    if (!builder.checks().empty()) return std::nullopt;
    std::vector<Symbol> results;
    for (size_t port = 0; port < values.size(); ++port)
        results.push_back(
            constant(builder.valueOf(values[port]).withQuantization(typed.findings.outputs[port].quantization)));
    return results;
}

std::vector<Symbol> SubgraphWriter::apply(Node node, std::vector<Symbol> inputs) {
    std::vector<const Fact*> facts;
    node.inputs.clear();
    for (Symbol& input : inputs) {
        input = widened(input);
        node.inputs.push_back({input ? "input" : ""});
        facts.push_back(input ? &input.fact() : nullptr);
    }
    const TypedNode typed(std::move(node), facts, scope_, fmt::format("{}_{}", nodeId, tensors_.size()));
    const auto rule = allRules().exports.find(typed.checked.op->name);
    if (hasErrors(typed.findings.problems) || !typed.result(typed.checked.outputCount - 1))
        throw Unsupported("TFLite has no operator for it, and none that it can be made of for these types and sizes");
    if (std::optional<std::vector<Symbol>> known = folded(typed, inputs)) return *known;
    if (rule == allRules().exports.end()) throw Unsupported("TFLite has no operator for {}", typed.node.op);
    NodeExport exported(typed, std::move(inputs), *this);
    return rule->second(exported);
}

Subgraph SubgraphWriter::finish(const std::vector<Symbol>& outputs, const TrialSizes& sizes) {
    std::vector<bool> isNeeded(tensors_.size());
    for (const auto* ports : {&std::as_const(inputs_), &outputs})
        for (const Symbol port : *ports) isNeeded[port.index] = true;
    Subgraph subgraph;
    for (auto operation = operations_.rbegin(); operation != operations_.rend(); ++operation) {
        // One without outputs is there for its effect.
        if (!operation->outputs.empty() &&
            std::ranges::none_of(operation->outputs, [&](int tensor) { return isNeeded[tensor]; }))
            continue;
        for (const auto* tensors : {&operation->inputs, &operation->outputs, &operation->intermediates})
            for (const int tensor : *tensors)
                if (tensor != noTensor) isNeeded[tensor] = true;
        subgraph.operations.push_back(std::move(*operation));
    }
    std::ranges::reverse(subgraph.operations);
    for (size_t index = 0; index < tensors_.size(); ++index) {
        Written& tensor = tensors_[index];
        if (isNeeded[index] && !tensor.refusal.empty()) throw Error("{}", tensor.refusal);
        giveShape(tensor.entry, tensor.fact.shape, {sizes.begin(), sizes.end()});
        subgraph.tensors.push_back(std::move(tensor.entry));
    }
    for (const Symbol input : inputs_) subgraph.inputs.push_back(input.index);
    for (const Symbol output : outputs) subgraph.outputs.push_back(output.index);
    return subgraph;
}

}  // namespace sw::tflite
