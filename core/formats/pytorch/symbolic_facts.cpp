#include "core/formats/pytorch/symbolic_facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/ops/expression.h"

namespace sw::pytorch {
namespace {

bool isCode(const std::string& name) {
    return !keysIn(name, Mark::Param).empty() || !keysIn(name, Mark::InputSize).empty();
}

Shape symbolicSizes(const NodeAt& at, std::string_view attribute) {
    const Value::List& values = at.checked().attrs[attribute].list();
    Shape sizes;
    for (size_t k = 0; k < values.size(); ++k)
        sizes.push_back(symbolicSize(at, at.node().attrs[attribute].list()[k], values[k]));
    return sizes;
}

/// The layers' own rules want numbers for the sizes that their weights have.
std::vector<Fact> factsOfLayer(const NodeAt& at, std::vector<Fact> inputs) {
    const Attributes& attrs = at.checked().attrs;
    const std::string_view op = at.checked().op->name;
    if (op == "normalize" || op == "attention") return {inputs[0]};
    const int axis = op == "conv" && attrs.is("layout", "NCHW") ? 1 : inputs[0].rank() - 1;
    const Size features = op == "embedding" ? Size() : inputs[0].shape[axis];
    if (op != "embedding") inputs[0].shape[axis] = at.inputFacts()[0]->shape[axis];
    std::vector<const Fact*> facts = at.inputFacts();
    facts[0] = inputs.data();
    std::vector<Fact> outputs = applyRule(at.checked(), facts).outputs;
    const std::string_view attribute = op == "conv" ? "filters" : "units";
    const Size units =
        attrs.is(attribute, "same") ? features : symbolicSize(at, at.node().attrs[attribute], attrs[attribute]);
    for (Fact& output : outputs) (op == "conv" ? output.shape[axis] : output.shape.back()) = units;
    if (outputs.size() > 1 && attrs.is("direction", "both")) outputs[0].shape.back() = units * 2;
    return outputs;
}

/// A rule takes sizes with names in them from a wire, so attributes that are expressions are wired for it.
std::vector<Fact> factsOfNode(const NodeAt& at, const std::vector<const Fact*>& given) {
    Node node = at.node();
    std::vector<const Fact*> facts = given;
    std::vector<std::unique_ptr<Fact>> wired;
    bool isPlain = true;
    for (const AttributeSpec& spec : at.checked().op->attributes) {
        if (!isExpression(at, node.attrs[spec.name])) continue;
        isPlain = false;
        const bool isList = spec.type == AttributeType::Integers;
        if (spec.wiring != Wiring::DecidesShape || !at.checked().attrs.wired().empty() ||
            (!isList && spec.type != AttributeType::Integer))
            continue;
        Fact& sizes = *wired.emplace_back(std::make_unique<Fact>());
        sizes.dtype = DType::Int64;
        sizes.elements = isList ? symbolicSizes(at, spec.name)
                                : Shape{symbolicSize(at, node.attrs[spec.name], at.checked().attrs[spec.name])};
        sizes.shape = {std::ssize(*sizes.elements)};
        node.attrs.set(spec.name, "wired");
        node.inputs.resize(at.checked().inputs.ports.size() + wired.size() - 1);
        node.inputs.push_back({"sizes"});
        facts.resize(node.inputs.size());
        facts.back() = &sizes;
    }
    const CheckedNode checked = wired.empty() ? at.checked() : CheckedNode(node, at.inference.scope());
    std::vector<Fact> outputs = checked.isSound() ? applyRule(checked, facts).outputs : std::vector<Fact>();
    for (Fact& output : outputs)
        if (!isPlain) output = {static_cast<const TensorType&>(output)};
    return outputs;
}

/// A name in a size inside a use, in the terms of the graph that holds the node.
Size outerSizeOf(const std::string& name, const NodeAt& at, const Scope& scope, const std::vector<Fact>& arguments) {
    if (const Texts sizes = keysIn(name, Mark::InputSize); !sizes.empty())
        return arguments[inputSizeOf(sizes[0]).port].shape[inputSizeOf(sizes[0]).axis];
    const Texts params = keysIn(name, Mark::Param);
    if (params.empty()) return Size::unknown();
    const Fields& given = fieldsOf(at.node().attrs["params"]);
    if (name == markOf(Mark::Param, params[0])) return symbolicSize(at, given[params[0]], scope.params[params[0]]);
    return Size::named(withMarks(name, [&](Mark, const std::string& key) {
        const Size param = isExpression(at, given[key]) ? symbolicSize(at, given[key], scope.params[key])
                                                        : Size::named(toJson(scope.params[key]));
        return grouped(*codeOf(param, [](const std::string& code) { return code; }));
    }));
}

/// Of a size of a block's output, which becomes the size `carried` of the next copy's input.
bool changesWithEachCopy(const Size& size, PortAxis carried) {
    return size.name() != inputSizeName(carried) && std::ranges::any_of(size.names(), [](const std::string& name) {
               return !keysIn(name, Mark::InputSize).empty();
           });
}

/// Where the rule lost track of a size, an input that has the same now is taken to have passed it on.
Size recoveredSize(const NodeAt& at, const std::vector<const Fact*>& symbolic, int port, int axis) {
    const Shape& actual = at.inference.outputs(at.slot)[port].shape;
    for (size_t k = 0; const Fact* input : at.inputFacts()) {
        const int own = input ? axis + input->rank() - static_cast<int>(actual.size()) : -1;
        if (own >= 0 && symbolic[k] && input->shape[own] == actual[axis] &&
            at.checked().op->family == Family::Arithmetic)
            return symbolic[k]->shape[own];
        ++k;
    }
    return actual[axis].isNumber() ? ownSize(std::to_string(at.slot), port, axis) : actual[axis];
}

}  // namespace

SymbolicFacts::SymbolicFacts(const Graph& graph, const Inference& inference, bool callerVaries)
    : inference_(inference) {
    const Scope& scope = inference.scope();
    if (!callerVaries && scope.params.empty() && (!scope.block || !holdsLayers(inference))) return;
    facts_.resize(graph.slotCount());
    for (const Slot slot : inference.topology().order) {
        const NodeAt at{graph, inference, slot};
        std::vector<const Fact*> inputs;
        for (const Source source : graph.sources(slot)) inputs.push_back(fact(source));
        std::vector<Fact>& outputs = facts_[slot] = inference.outputs(slot).empty() ? std::vector<Fact>() : infer(at);
        outputs.resize(inference.outputs(slot).size());
        for (int port = 0; Fact & output : outputs) {
            const Fact& actual = inference.outputs(slot)[port];
            if (output.rank() != actual.rank() || output.dtype != actual.dtype || actual.items) {
                output = {static_cast<const TensorType&>(actual)};
                output.shape.assign(actual.rank(), Size::unknown());
            }
            for (int axis = 0; axis < actual.rank(); ++axis)
                if (output.shape[axis].isOwnOrUnknown()) output.shape[axis] = recoveredSize(at, inputs, port, axis);
            ++port;
        }
    }
}

const Fact* SymbolicFacts::fact(Source source) const {
    if (facts_.empty() || source.slot == noSlot) return inference_.fact(source);
    return source.port < std::ssize(facts_[source.slot]) ? &facts_[source.slot][source.port] : nullptr;
}

std::vector<Fact> SymbolicFacts::infer(const NodeAt& at) const {
    const CheckedNode& checked = at.checked();
    Fact own{static_cast<const TensorType&>(at.inference.outputs(at.slot)[0])};
    if (const Block* block = at.inference.scope().block; block && checked.is(Role::Input)) {
        const auto port = static_cast<int>(std::ranges::find(block->inputs, at.slot) - block->inputs.begin());
        for (int axis = 0; axis < own.rank(); ++axis) own.shape[axis] = Size::named(inputSizeName({port, axis}));
        return {own};
    }
    if (checked.is(Role::Input) || checked.is(Role::Constant)) {
        if (!isExpression(at, at.node().attrs)) return at.inference.outputs(at.slot);
        for (int axis = 0; const Value& written : at.node().attrs["shape"].list()) {
            if (isExpression(at, written)) own.shape[axis] = symbolicSize(at, written, own.shape[axis].number());
            ++axis;
        }
        return {own};
    }
    if (checked.is(Role::Block)) return ofUse(at);
    if (!checked.op->infer && !checked.ownsWeights) return {};
    std::vector<const Fact*> inputs;
    for (const Source source : at.graph.sources(at.slot)) inputs.push_back(fact(source));
    return checked.ownsWeights ? factsOfLayer(at, {*inputs[0]}) : factsOfNode(at, inputs);
}

std::vector<Fact> SymbolicFacts::ofUse(const NodeAt& at) const {
    std::vector<Fact> arguments;
    for (const Source source : at.graph.sources(at.slot)) arguments.push_back(fact(source) ? *fact(source) : Fact());
    const bool isCountFree = isExpression(at, at.node().attrs["repeat"]);
    std::vector<Fact> outputs;
    for (const Use& use : at.inference.uses(at.slot)) {
        const Scope& scope = use.inference->scope();
        const SymbolicFacts inner(*use.graph, *use.inference, true);
        outputs.clear();
        for (const Slot slot : scope.block->outputs) {
            Fact& output = outputs.emplace_back(
                inner.fact({slot}) ? Fact{static_cast<const TensorType&>(*inner.fact({slot}))} : Fact());
            for (int axis = 0; Size & size : output.shape) {
                const PortAxis carried{static_cast<int>(outputs.size()) - 1, axis++};
                std::map<std::string, Size> outer;
                for (const std::string& name : size.names()) outer[name] = outerSizeOf(name, at, scope, arguments);
                size = isCountFree && changesWithEachCopy(size, carried) ? Size::unknown() : size.substituted(outer);
            }
        }
        if (at.inference.uses(at.slot).size() > 1) std::ranges::copy(outputs, arguments.begin());
    }
    return outputs;
}

bool isExpression(const NodeAt& at, const Value& written) {
    const auto isOne = [&](const Value& item) { return isExpression(at, item); };
    if (at.inference.scope().params.empty()) return false;
    if (written.isFields()) return std::ranges::any_of(written.fields(), isOne, &Fields::Entry::second);
    return written.isText() ? mentionsParam(written.text(), at.inference.scope().params)
                            : std::ranges::any_of(sw::listOf(written), isOne);
}

Size symbolicSize(const NodeAt& at, const Value& written, const Value& value) {
    if (!isExpression(at, written)) return value.isWhole() ? Size(value.integer()) : Size::unknown();
    const Fields& params = at.inference.scope().params;
    // A product is kept open, so that 16 * (2 * width) reads 32 * width.
    Size product = 1;
    for (size_t k = 0; const std::string_view token : tokensOf(written.text())) {
        const bool isWholeNumber = token.size() < 10 && token.find_first_not_of("0123456789") == std::string_view::npos;
        if (k++ % 2 == 1 ? token != "*" : !isWholeNumber && !params[token].isInteger())
            return Size::named(grouped(translatedExpression(written.text(), params, value.isWhole())));
        if (token != "*")
            product = product *
                      (isWholeNumber ? Size(std::stoi(std::string(token))) : Size::named(markOf(Mark::Param, token)));
    }
    return product;
}

bool isKnownAhead(const Size& size) {
    return !size.isUnknown() && std::ranges::all_of(size.names(), isCode);
}

std::optional<std::string> codeOf(const Size& size,
                                  const std::function<std::optional<std::string>(const std::string&)>& name) {
    if (size.isUnknown()) return std::nullopt;
    Texts pieces;
    std::map<std::string, Size> marked;
    for (const std::string& each : size.names()) {
        const std::optional<std::string> piece = name(each);
        if (!piece) return std::nullopt;
        marked[each] = Size::named(markOf(Mark::Value, std::to_string(pieces.size())));
        pieces.push_back(*piece);
    }
    const Size renamed = size.substituted(marked);
    if (renamed.isUnknown()) return std::nullopt;
    // Python would take -n // 2 to be (-n) // 2.
    std::string code;
    for (const char c : !renamed.isNumber() && toString(renamed).starts_with('-') ? "0 - " + toString(renamed).substr(1)
                                                                                  : toString(renamed))
        code += c == '*' ? " * " : c == '/' ? " // " : std::string(1, c);
    return withMarks(code, [&](Mark, const std::string& key) { return pieces[std::stoul(key)]; });
}

std::string inputSizeName(PortAxis size) {
    return markOf(Mark::InputSize, fmt::format("{}.{}", size.port, size.axis));
}

PortAxis inputSizeOf(const std::string& key) {
    return {std::stoi(key), std::stoi(key.substr(key.find('.') + 1))};
}

}  // namespace sw::pytorch
