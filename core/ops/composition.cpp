#include "core/ops/composition.h"

#include "core/ops/constants.h"

namespace sw {

Wire Composition::add(const std::string& id, std::string_view op, std::vector<Wire> inputs, const Fields& attrs) {
    while (!inputs.empty() && !inputs.back().isWired()) inputs.pop_back();
    Fields given;
    for (const auto& [name, value] : attrs)
        if (!value.isNull()) given.append(name, value);
    nodes_.push_back(
        std::make_shared<const Node>(Node{ids_.fresh(id), std::string(op), std::move(inputs), std::move(given)}));
    return {nodes_.back()->id};
}

Wire Composition::add(const std::string& id, std::string_view op, std::vector<Wire> inputs, Fields attrs,
                      const std::vector<std::pair<std::string, Wire>>& wired) {
    for (const auto& [name, wire] : wired) {
        if (!wire.isWired()) continue;
        attrs.set(name, "wired");
        inputs.push_back(wire);
    }
    return add(id, op, std::move(inputs), attrs);
}

Wire Composition::constant(const Tensor& data) {
    return add("constant", "constant", {},
               {{"dtype", toString(data.dtype())}, {"shape", data.dims()}, {"values", elementValues(data)}});
}

Wire Composition::integers(const Dims& values) {
    return constant(Tensor::of(DType::Int64, {std::ssize(values)}, {values.begin(), values.end()}));
}

Wire Composition::number(double value, const Wire& like) {
    return castLike(constant(Tensor::filled(DType::Float32, {}, value)), like);
}

Wire Composition::combine(const std::string& mode, const Wire& a, const Wire& b) {
    return b.isWired() ? add(mode, "eltwise", {a, b}, {{"mode", mode}}) : a;
}

Wire Composition::slice(const Wire& value, int axis, int64_t start, int64_t end) {
    return add("slice", "slice", {value}, {{"starts", Dims{start}}, {"ends", Dims{end}}, {"axes", Dims{axis}}});
}

Wire Composition::size(const Wire& value, int axis) {
    return add("size", "shape_of", {value}, {{"start", axis}, {"end", axis == -1 ? Value() : Value(axis + 1)}});
}

}  // namespace sw
