#include "core/formats/pytorch/node_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/formats/pytorch/graph_code.h"
#include "core/ops/constants.h"
#include "core/ops/expression.h"
#include "core/ops/layer.h"
#include "core/ops/node_view.h"
#include "core/ops/weight_names.h"

namespace sw::pytorch {
namespace {

bool isUniform(const Tensor& data) {
    const int64_t each = byteSize(data.dtype());
    return data.count() > 0 && std::memcmp(data.bytes(), data.bytes() + each, data.byteCount() - each) == 0;
}

}  // namespace

NodeCode::NodeCode(GraphCode& graph, Slot slot)
    : at{graph.graph_, graph.inference_, slot}, attrs(at.checked().attrs), graph_(graph) {}

int NodeCode::portOf(std::string_view attribute) const {
    return NodeView(attrs, at.inputFacts(), nullptr).portOf(attribute);
}

const Fact* NodeCode::factIfKnown(int port) const {
    return isWired(port) ? graph_.facts_.fact(sourceOf(port)) : nullptr;
}

const Fact* NodeCode::result() const {
    return graph_.facts_.fact({at.slot});
}

const Fact& NodeCode::fact(int port) const {
    if (!factIfKnown(port)) throw Error("the rank of its input is not known");
    return *factIfKnown(port);
}

std::optional<NodeCode> NodeCode::soleSource(int port) const {
    const bool isSole = isWired(port) && at.graph.consumers(sourceOf(port).slot).size() == 1;
    return isSole ? std::optional<NodeCode>(std::in_place, graph_, sourceOf(port).slot) : std::nullopt;
}

std::string NodeCode::input(int port) const {
    return isWired(port) ? markOf(Mark::Value, keyOf(sourceOf(port))) : "None";
}

Texts NodeCode::inputs(int first, int end) const {
    Texts all;
    for (int port = first; port < std::min(end, inputCount()); ++port) all.push_back(input(port));
    return all;
}

std::optional<std::string> NodeCode::scalar(int port, int rank) const {
    const Fact* known = factIfKnown(port);
    if (!known || known->rank() > rank || elementCount(known->shape) != 1 || known->items) return std::nullopt;
    if (known->elements && !known->constant && known->dtype != DType::Bool)
        return codeInForward(known->elements->front());
    if (!known->constant || (isFloat(known->dtype) && graph_.learns_[sourceOf(port).slot])) return std::nullopt;
    return literal(known->constant->at(0), known->dtype);
}

std::string NodeCode::sizeAhead(int port, int axis) const {
    const int own = (axis + fact(port).rank()) % fact(port).rank();
    if (isKnownAhead(fact(port).shape[own]))
        if (const auto code = codeOf(fact(port).shape[own], [](const std::string& name) { return name; })) return *code;
    // How it follows from the params was lost on the way.
    for (const auto& [name, value] : at.inference.scope().params) graph_.plan_.fixedParams.set(name, value);
    return toString(at.inputFacts()[port]->shape[own]);
}

std::string NodeCode::size(int port, int axis) const {
    return fmt::format("{}.shape[{}]", input(port), axis);
}

std::optional<std::string> NodeCode::codeInForward(const Size& wanted) const {
    const auto nearby = [&](const Size& each) -> std::optional<std::string> {
        const Fact* data = factIfKnown(0);
        const bool hasData = data && !data->items && !at.checked().inputs.ports.empty() &&
                             at.checked().inputs.ports[0].wiring == Wiring::Never && !elementsOf(*data);
        for (int axis = 0; hasData && axis < data->rank(); ++axis)
            if (knownEqual(data->shape[axis], each)) return size(0, axis);
        return std::nullopt;
    };
    if (const auto whole = wanted.isNumber() || wanted.name() ? std::nullopt : nearby(wanted);
        whole && !isKnownAhead(wanted))
        return whole;
    return codeOf(wanted, [&](const std::string& name) -> std::optional<std::string> {
        if (!keysIn(name, Mark::Param).empty()) return name;
        if (const auto near = nearby(Size::named(name))) return near;
        const auto source = graph_.sizeSources_.find(name);
        if (source == graph_.sizeSources_.end() || graph_.ranks_[source->second.value.slot] >= graph_.ranks_[at.slot])
            return std::nullopt;
        return markOf(Mark::Value, keyOfSize(source->second.value, source->second.axis));
    });
}

std::string NodeCode::written(const Value& asWritten, const Value& value, bool isWhole) const {
    if (isExpression(at, asWritten))
        return translatedExpression(asWritten.text(), at.inference.scope().params, isWhole);
    if (value.isBool()) return literal(value.boolean());
    return isWhole || value.isInteger() ? std::to_string(value.integer()) : literal(toNumber(value), DType::Float64);
}

std::string NodeCode::number(std::string_view attribute) {
    followed_.push_back(attribute);
    if (attrs.isWired(attribute))
        return scalar(portOf(attribute), maxRank).value_or(input(portOf(attribute)) + ".item()");
    const AttributeType type = std::ranges::find(at.checked().op->attributes, attribute, &AttributeSpec::name)->type;
    return attrs.has(attribute) ? written(at.node().attrs[attribute], attrs[attribute], type == AttributeType::Integer)
                                : "";
}

std::optional<Texts> NodeCode::entries(std::string_view attribute) {
    followed_.push_back(attribute);
    Texts texts;
    if (!attrs.isWired(attribute)) {
        const bool isWhole = attribute != "values" || !isFloat(attrs.dtype("dtype"));
        for (size_t k = 0; const Value& value : sw::listOf(attrs[attribute]))
            texts.push_back(written(at.node().attrs[attribute].list()[k++], value, isWhole && !value.isBool()));
        return texts;
    }
    const std::optional<Shape> sizes =
        factIfKnown(portOf(attribute)) ? elementsOf(fact(portOf(attribute))) : std::nullopt;
    for (const Size& size : sizes.value_or(Shape{Size::unknown()})) {
        const std::optional<std::string> code = codeInForward(size);
        if (!code) return std::nullopt;
        texts.push_back(*code);
    }
    return texts;
}

std::string NodeCode::list(std::string_view attribute) {
    if (!attrs.has(attribute)) return "None";
    if (const std::optional<Texts> known = entries(attribute)) return listOf(*known);
    const Fact* vector = factIfKnown(portOf(attribute));
    return input(portOf(attribute)) + (vector && vector->rank() == 1 ? "" : ".flatten()") + ".tolist()";
}

Dims NodeCode::integers(std::string_view attribute) const {
    if (!attrs.isWired(attribute))
        return attrs[attribute].isWhole() ? Dims{attrs.integer(attribute)} : attrs.integers(attribute);
    const Fact* wired = factIfKnown(portOf(attribute));
    if (!wired || !wired->constant) throw Error("its {} must be known before it runs", quote(attribute));
    return *toDims(*elementsOf(*wired));
}

std::vector<double> NodeCode::reals(std::string_view attribute) const {
    if (!attrs.isWired(attribute)) return attrs.reals(attribute);
    const Fact* wired = factIfKnown(portOf(attribute));
    if (!wired || !wired->constant) throw Error("its {} must be known before it runs", quote(attribute));
    std::vector<double> values;
    for (int64_t i = 0; i < wired->constant->count(); ++i) values.push_back(wired->constant->at(i).real());
    return values;
}

std::optional<std::string> NodeCode::knownResult() {
    constexpr int64_t mostWritten = 16;
    const Fact* known = result();
    if (!known || known->items || at.checked().outputCount != 1 || (isFloat(known->dtype) && graph_.learns_[at.slot]))
        return std::nullopt;
    const DType dtype = known->dtype == DType::BFloat16 ? known->dtype : traitsOf(known->dtype).npy;
    Texts elements;
    if (known->constant) {
        const Tensor data = known->constant->castTo(dtype);
        if (data.count() > mostWritten)
            return member(
                Member::Buffer,
                call("torch.zeros", {tupleOf(textsOf(data.dims())), keyword("dtype", literal(dtype), "torch.float32")}),
                {{"", data}});
        for (int64_t i = 0; i < data.count(); ++i) elements.push_back(literal(data.at(i), dtype));
        return member(Member::WrittenBuffer, tensorLiteral(elements, data.dims(), dtype));
    }
    if (!known->elements || dtype == DType::Bool) return std::nullopt;
    for (const Size& size : *known->elements) {
        const std::optional<std::string> code = codeInForward(size);
        if (!code) return std::nullopt;
        elements.push_back(*code);
    }
    return tensorLiteral(elements, *toDims(known->shape), dtype, device());
}

void NodeCode::fixUnwrittenParams() {
    const Fields& params = at.inference.scope().params;
    const std::function<void(const Value&)> fix = [&](const Value& value) {
        std::ranges::for_each(sw::listOf(value), fix);
        for (const auto& entry : fieldsOf(value)) fix(entry.second);
        for (const std::string_view token :
             value.isText() && isExpression(at, value) ? tokensOf(value.text()) : std::vector<std::string_view>())
            if (params[token].isNumber()) graph_.plan_.fixedParams.set(token, params[token]);
    };
    for (const auto& [name, value] : at.node().attrs)
        if (std::ranges::count(followed_, name) == 0 && value != attrs[name]) fix(value);
    for (const auto& entry : graph_.plan_.fixedParams) graph_.context_.fixedParams.insert(entry.first);
}

Origin NodeCode::originOf(const Tensor& constant, std::optional<int> port) const {
    return {graph_.path_, at.node().id, port, constant};
}

std::optional<StoredTensor> NodeCode::wiredWeight(int port) const {
    if (!isWired(port)) return std::nullopt;
    Slot slot = sourceOf(port).slot;
    bool isShared = at.graph.consumers(slot).size() > 1;
    // Exporters keep one copy of weights that happen to be equal, behind identities or as they are.
    for (; at.inference.checked(slot).op->name == "identity"; isShared = false) slot = at.graph.sources(slot)[0].slot;
    const CheckedNode& checked = at.inference.checked(slot);
    if (!checked.is(Role::Constant) || checked.ownsWeights || isExpression(at, at.graph.node(slot)->attrs))
        return std::nullopt;
    const Tensor data = constantData(checked);
    if (!isFloat(data.dtype()) || byteSize(data.dtype()) < 2 || data.count() == 0 || (isShared && !isUniform(data)))
        return std::nullopt;
    return StoredTensor{"", data, originOf(data, port)};
}

bool NodeCode::isTrainable() const {
    return graph_.isTrainable_[at.slot];
}

std::string NodeCode::member(Member::Kind kind, std::string constructor, std::vector<StoredTensor> tensors) {
    const std::string key = std::to_string(graph_.plan_.members.size());
    const bool isFixed = trainingOf(at.inference, at.slot) != Training::NoWeights;
    std::string name = isFixed ? moduleNameOf(at.node().id) : graph_.nameOf(at.slot);
    if (!isFixed && graph_.context_.isImported && at.checked().is(Role::Constant))
        name = kind == Member::Parameter ? name.substr(name.rfind('.') + 1) : "values";
    graph_.plan_.members[key] = {kind, std::move(name), isFixed, std::move(constructor), std::move(tensors)};
    return markOf(Mark::Member, key);
}

std::string NodeCode::layer(std::string constructor, std::vector<StoredTensor> more) {
    if (at.inference.outputs(at.slot).empty()) throw Error("the shape of its input is not known");
    const WiredForm form = wiredFormOf(at.checked(), at.inputFacts());
    const auto values = std::make_shared<std::vector<Tensor>>();
    for (size_t k = 0; k < form.weights.size(); ++k)
        more.push_back({form.weights[k].name,
                        Tensor::deferred(form.dtype, form.weights[k].dims, [values, k, form, checked = at.checked()] {
                            if (values->empty()) *values = weightValues(checked, form);
                            return (*values)[k];
                        })});
    return member(at.checked().is(Role::Constant) ? Member::Parameter : Member::Module, std::move(constructor),
                  std::move(more));
}

std::string NodeCode::useOf(size_t index, int firstPort, const std::string& prefix,
                            std::vector<StoredTensor>& tensors) {
    followed_.emplace_back("params");
    const Use& use = at.inference.uses(at.slot)[index];
    const Scope& scope = use.inference->scope();
    UsePath path = graph_.path_;
    path.push_back({at.node().id, static_cast<int>(index)});
    const ClassCode code =
        GraphCode(*use.graph, *use.inference, path, graph_.facts_.varies(), graph_.context_).finish();
    if (prefix.empty())
        std::ranges::copy(code.tensors, std::back_inserter(tensors));
    else
        addWithPrefix(tensors, prefix, code.tensors);
    Texts arguments;
    for (const auto& [key, argument] : code.sizes) {
        const auto [port, axis] = inputSizeOf(key);
        const Size& actual = scope.arguments[port]->shape[axis];
        const bool isCarried = at.checked().is(Role::Block) && index > 0 && port < at.checked().outputCount;
        const Fact* given = isCarried ? graph_.facts_.fact({at.slot, port}) : factIfKnown(firstPort + port);
        const Fact* now = isCarried ? at.inference.fact({at.slot, port}) : at.inputFacts()[firstPort + port];
        const bool isSame = given && now->rank() == scope.arguments[port]->rank() && now->shape[axis] == actual &&
                            isKnownAhead(given->shape[axis]);
        const auto symbolic =
            isSame ? codeOf(given->shape[axis], [](const std::string& name) { return name; }) : std::nullopt;
        if (!symbolic)
            for (const auto& [name, value] : at.inference.scope().params) graph_.plan_.fixedParams.set(name, value);
        arguments.push_back(keyword(argument, symbolic.value_or(toString(actual))));
    }
    for (const auto& [name, argument] : code.params)
        if (const Value* given = fieldsOf(at.node().attrs["params"]).find(name))
            arguments.push_back(keyword(argument, written(*given, scope.params[name], scope.params[name].isInteger())));
    return call(graph_.context_.classes.define(scope.block->name, code.text), arguments);
}

bool NodeCode::isRead(int port) const {
    return graph_.readIn_.contains(keyOf({at.slot, port}));
}

void NodeCode::giveFirstOnly(std::string_view others) {
    for (int port = 1; port < at.checked().outputCount; ++port)
        if (isRead(port)) throw Error("PyTorch does not give {}", others);
    givenCount_ = 1;
}

StoredTensor rearranged(std::string name, StoredTensor weight, const Dims& dims,
                        const std::function<int64_t(int64_t)>& positionOf) {
    weight.name = std::move(name);
    weight.origin->positionOf = positionOf;
    weight.data = Tensor::deferred(weight.data.dtype(), dims, [whole = weight.data, dims, positionOf] {
        Tensor part(whole.dtype(), dims);
        const int64_t each = byteSize(whole.dtype());
        const std::byte* source = whole.bytes();
        for (int64_t i = 0; i < part.count(); ++i)
            std::memcpy(part.bytes() + i * each, source + positionOf(i) * each, each);
        return part;
    });
    return weight;
}

}  // namespace sw::pytorch
