#include "core/formats/onnx/fragment.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/formats/onnx/kernels.h"
#include "core/tensor/error.h"

namespace sw::onnx {
namespace {

/// A bound outside an integer type saturates, as a real does.
Number saturated(Number bound, DType dtype) {
    return bound.fits(dtype) ? bound : Number(bound.real()).castTo(dtype);
}

}  // namespace

DType typeOf(const Symbol& symbol) {
    if (!symbol.dtype) throw Error("the type of its input is not known");
    return *symbol.dtype;
}

std::vector<Symbol> FragmentBuilder::append(Operation operation, const std::vector<Symbol>& inputs,
                                            const std::vector<std::optional<DType>>& results) {
    // Some rules write a node for each tap of a window, whose size a file may make anything.
    constexpr size_t mostOperations = 1 << 14;
    if (fragment_.operations.size() == mostOperations)
        throw Error("it would take more than {} ONNX nodes", mostOperations);
    for (const Symbol& input : inputs) operation.inputs.push_back(input.name);
    while (!operation.inputs.empty() && operation.inputs.back().empty()) operation.inputs.pop_back();
    std::vector<Symbol> outputs;
    for (const auto& dtype : results) {
        outputs.push_back({freshName(), dtype});
        operation.outputs.push_back(outputs.back().name);
    }
    fragment_.operations.push_back(std::move(operation));
    return outputs;
}

Symbol FragmentBuilder::emit(std::string_view type, std::vector<Symbol> inputs, Fields attributes,
                             std::optional<DType> result) {
    const size_t data = type == "Where" ? 1 : 0;
    const std::optional<DType> given = inputs[data].dtype;
    const std::optional<DType> working = workingType(type, given, opset);
    for (size_t k = data; working != given && k < inputs.size(); ++k) {
        if (inputs[k].dtype == given) inputs[k] = cast(inputs[k], *working);
    }
    const Symbol output = append({.type = std::string(type), .attributes = std::move(attributes)}, inputs,
                                 {result ? result : working})[0];
    return result || working == given ? output : cast(output, *given);
}

Symbol FragmentBuilder::constant(Tensor tensor) {
    need(firstOpsetWith(tensor.dtype()));
    Symbol symbol{freshName(), tensor.dtype()};
    fragment_.constants.emplace_back(symbol.name, std::move(tensor));
    return symbol;
}

Symbol FragmentBuilder::integers(const Dims& values) {
    return constant(Tensor::of(DType::Int64, {std::ssize(values)}, {values.begin(), values.end()}));
}

Symbol FragmentBuilder::cast(const Symbol& symbol, DType dtype) {
    if (symbol.dtype == dtype || symbol.name.empty()) return symbol;
    const auto known = std::ranges::find(fragment_.constants, symbol.name, &std::pair<std::string, Tensor>::first);
    if (known != fragment_.constants.end()) return constant(known->second.castTo(dtype));
    need(firstOpsetWith(dtype));
    return append({.type = "Cast", .attributes = {{"to", typeNumber(toString(dtype))}}}, {symbol}, {dtype})[0];
}

Symbol FragmentBuilder::withNumber(std::string_view type, const Symbol& symbol, Number number) {
    return emit(type, {symbol, scalar(typeOf(symbol), number)});
}

Symbol FragmentBuilder::transpose(const Symbol& symbol, const Dims& order) {
    return std::ranges::is_sorted(order) ? symbol : emit("Transpose", {symbol}, {{"perm", order}});
}

Symbol FragmentBuilder::filled(const Symbol& shape, DType dtype, Number value) {
    if (opset < 9) return emit("Expand", {scalar(dtype, value), shape});
    const Fields header{{"dtype", toString(dtype)}, {"shape", Dims{1}}};
    return append({.type = "ConstantOfShape",
                   .attributes = {{"value", Fields{{"tensor", header}}}},
                   .data = Tensor::filled(dtype, {1}, value)},
                  {shape}, {dtype})[0];
}

Symbol FragmentBuilder::slice(const Symbol& symbol, const Dims& starts, const Dims& ends, const Dims& axes,
                              const Dims& steps) {
    const bool skips = std::ranges::count(steps, 1) != std::ssize(steps);
    if (opset < 10 && !skips) return emit("Slice", {symbol}, {{"axes", axes}, {"ends", ends}, {"starts", starts}});
    need(10);
    return emit("Slice",
                {symbol, integers(starts), integers(ends), integers(axes), skips ? integers(steps) : Symbol()});
}

Symbol FragmentBuilder::pad(const Symbol& symbol, const Dims& amounts, Number value) {
    if (std::ranges::count(amounts, 0) == std::ssize(amounts)) return symbol;
    if (opset < 11) return emit("Pad", {symbol}, {{"pads", amounts}, {"value", floatAttribute(value.real())}});
    return emit("Pad", {symbol, integers(amounts), value.real() == 0 ? Symbol() : scalar(typeOf(symbol), value)});
}

Symbol FragmentBuilder::reduce(std::string_view type, const Symbol& symbol, const Dims& axes, Fields attributes) {
    if (axes.empty()) return emit(type, {symbol}, std::move(attributes));
    if (opset >= (type == "ReduceSum" ? 13 : 18)) return emit(type, {symbol, integers(axes)}, std::move(attributes));
    attributes.set("axes", axes);
    return emit(type, {symbol}, std::move(attributes));
}

Symbol FragmentBuilder::clipBound(const Symbol& data, const std::optional<Number>& bound) {
    return bound ? scalar(typeOf(data), saturated(*bound, typeOf(data))) : Symbol();
}

Symbol FragmentBuilder::clip(const Symbol& symbol, std::optional<Number> lowest, std::optional<Number> highest) {
    if (opset >= 11) return emit("Clip", {symbol, clipBound(symbol, lowest), clipBound(symbol, highest)});
    const auto bound = [&](Number number) { return saturated(number, typeOf(symbol)); };
    Fields bounds;
    if (highest) bounds.set("max", floatAttribute((symbol.dtype ? bound(*highest) : *highest).real()));
    if (lowest) bounds.set("min", floatAttribute((symbol.dtype ? bound(*lowest) : *lowest).real()));
    return emit("Clip", {symbol}, std::move(bounds));
}

Symbol FragmentBuilder::saturate(const Symbol& symbol, DType dtype) {
    const DType wide = realTypeFor(typeOf(symbol));
    const Symbol real = cast(symbol, wide);
    const Symbol number = emit("Where", {emit("IsNaN", {real}, {}, DType::Bool), scalar(wide, 0), real});
    const Number lowest = Number(lowestInteger(dtype)).castTo(wide);
    const Number highest = Number(highestInteger(dtype)).castTo(wide);
    if (byteSize(dtype) < (wide == DType::Float64 ? 8 : 4)) return cast(clip(number, lowest, highest), dtype);
    // The highest value of a wide type is no float.
    const double below =
        wide == DType::Float64 ? std::nextafter(highest.real(), 0.0) : std::nextafter(highest.as<float>(), 0.0F);
    const Symbol within = cast(clip(number, lowest, below), dtype);
    return emit("Where",
                {compare("Greater", number, scalar(wide, below)), scalar(dtype, highestInteger(dtype)), within});
}

Fragment FragmentBuilder::finish(const std::vector<Symbol>& results) {
    for (const Symbol& result : results) {
        const bool isComputed = std::ranges::any_of(fragment_.operations, [&](const Operation& operation) {
            return std::ranges::count(operation.outputs, result.name) > 0;
        });
        fragment_.results.push_back(isComputed ? result.name : emit("Identity", {result}).name);
    }
    std::set<std::string> needed(fragment_.results.begin(), fragment_.results.end());
    const auto isNeeded = [&](const Operation& operation) {
        return std::ranges::any_of(operation.outputs, [&](const std::string& name) { return needed.contains(name); });
    };
    for (size_t k = fragment_.operations.size(); k-- > 0;) {
        const Operation& operation = fragment_.operations[k];
        if (isNeeded(operation)) needed.insert(operation.inputs.begin(), operation.inputs.end());
    }
    std::erase_if(fragment_.operations, std::not_fn(isNeeded));
    std::erase_if(fragment_.constants, [&](const auto& entry) { return !needed.contains(entry.first); });
    return std::move(fragment_);
}

}  // namespace sw::onnx
