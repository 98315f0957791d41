#include "core/io/onnx/fragment.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/io/onnx/kernels.h"
#include "core/tensor/error.h"

namespace sw::onnx {

DType typeOf(const Term& term) {
    if (!term.dtype) throw Error("the type of its input is not known");
    return *term.dtype;
}

std::vector<Term> FragmentBuilder::append(Operation operation, const std::vector<Term>& inputs,
                                          const std::vector<std::optional<DType>>& results) {
    // Some rules write a node for each tap of a window, whose size a file may make anything.
    constexpr size_t mostOperations = 1 << 14;
    if (fragment_.operations.size() == mostOperations)
        throw Error("it would take more than {} ONNX nodes", mostOperations);
    for (const Term& input : inputs) operation.inputs.push_back(input.name);
    while (!operation.inputs.empty() && operation.inputs.back().empty()) operation.inputs.pop_back();
    std::vector<Term> outputs;
    for (const auto& dtype : results) {
        outputs.push_back({freshName(), dtype});
        operation.outputs.push_back(outputs.back().name);
    }
    fragment_.operations.push_back(std::move(operation));
    return outputs;
}

Term FragmentBuilder::emit(std::string_view type, std::vector<Term> inputs, Fields attributes,
                           std::optional<DType> result) {
    const size_t data = type == "Where" ? 1 : 0;
    const std::optional<DType> given = inputs[data].dtype;
    const std::optional<DType> working = workingType(type, given, opset);
    for (size_t k = data; working != given && k < inputs.size(); ++k) {
        if (inputs[k].dtype == given) inputs[k] = cast(inputs[k], *working);
    }
    const Term output = append({.type = std::string(type), .attributes = std::move(attributes)}, inputs,
                               {result ? result : working})[0];
    return result || working == given ? output : cast(output, *given);
}

Term FragmentBuilder::constant(Tensor tensor) {
    Term term{freshName(), tensor.dtype()};
    fragment_.constants.emplace_back(term.name, std::move(tensor));
    return term;
}

Term FragmentBuilder::integers(const Dims& values) {
    return constant(Tensor::of(DType::Int64, {std::ssize(values)}, {values.begin(), values.end()}));
}

Term FragmentBuilder::cast(const Term& term, DType dtype) {
    if (term.dtype == dtype || term.name.empty()) return term;
    const auto known = std::ranges::find(fragment_.constants, term.name, &std::pair<std::string, Tensor>::first);
    if (known != fragment_.constants.end()) return constant(known->second.castTo(dtype));
    return append({.type = "Cast", .attributes = {{"to", typeNumber(toString(dtype))}}}, {term}, {dtype})[0];
}

Term FragmentBuilder::withNumber(std::string_view type, const Term& term, Number number) {
    return emit(type, {term, scalar(typeOf(term), number)});
}

Term FragmentBuilder::transpose(const Term& term, const Dims& order) {
    return std::ranges::is_sorted(order) ? term : emit("Transpose", {term}, {{"perm", order}});
}

Term FragmentBuilder::filled(const Term& shape, DType dtype, Number value) {
    if (opset < 9) return emit("Expand", {scalar(dtype, value), shape});
    const Fields header{{"dtype", toString(dtype)}, {"shape", Dims{1}}};
    return append({.type = "ConstantOfShape",
                   .attributes = {{"value", Fields{{"tensor", header}}}},
                   .data = Tensor::filled(dtype, {1}, value)},
                  {shape}, {dtype})[0];
}

Term FragmentBuilder::slice(const Term& term, const Dims& starts, const Dims& ends, const Dims& axes,
                            const Dims& steps) {
    const bool skips = std::ranges::count(steps, 1) != std::ssize(steps);
    if (opset < 10 && !skips) return emit("Slice", {term}, {{"axes", axes}, {"ends", ends}, {"starts", starts}});
    need(10);
    return emit("Slice", {term, integers(starts), integers(ends), integers(axes), skips ? integers(steps) : Term()});
}

Term FragmentBuilder::pad(const Term& term, const Dims& amounts, Number value) {
    if (std::ranges::count(amounts, 0) == std::ssize(amounts)) return term;
    if (opset < 11) return emit("Pad", {term}, {{"pads", amounts}, {"value", floatAttribute(value.real())}});
    return emit("Pad", {term, integers(amounts), value.real() == 0 ? Term() : scalar(typeOf(term), value)});
}

Term FragmentBuilder::reduce(std::string_view type, const Term& term, const Dims& axes, Fields attributes) {
    if (axes.empty()) return emit(type, {term}, std::move(attributes));
    if (opset >= (type == "ReduceSum" ? 13 : 18)) return emit(type, {term, integers(axes)}, std::move(attributes));
    attributes.set("axes", axes);
    return emit(type, {term}, std::move(attributes));
}

Term FragmentBuilder::clip(const Term& term, std::optional<Number> lowest, std::optional<Number> highest) {
    // A bound outside an integer type saturates, as a real does.
    const auto bound = [&](Number number) {
        return number.fits(typeOf(term)) ? number : Number(number.real()).castTo(typeOf(term));
    };
    if (opset >= 11) {
        return emit("Clip", {term, lowest ? scalar(typeOf(term), bound(*lowest)) : Term(),
                             highest ? scalar(typeOf(term), bound(*highest)) : Term()});
    }
    Fields bounds;
    if (highest) bounds.set("max", floatAttribute((term.dtype ? bound(*highest) : *highest).real()));
    if (lowest) bounds.set("min", floatAttribute((term.dtype ? bound(*lowest) : *lowest).real()));
    return emit("Clip", {term}, std::move(bounds));
}

Term FragmentBuilder::saturate(const Term& term, DType dtype) {
    const Term real = cast(term, DType::Float32);
    const Term number = emit("Where", {emit("IsNaN", {real}, {}, DType::Bool), scalar(DType::Float32, 0), real});
    const auto lowest = static_cast<float>(lowestInteger(dtype));
    const auto highest = static_cast<float>(highestInteger(dtype));
    if (byteSize(dtype) == 1) return cast(clip(number, lowest, highest), dtype);
    // The highest value of a wide type is no float.
    const float below = std::nextafter(highest, 0.0F);
    const Term within = cast(clip(number, lowest, below), dtype);
    return emit("Where", {compare("Greater", number, scalar(DType::Float32, below)),
                          scalar(dtype, highestInteger(dtype)), within});
}

Fragment FragmentBuilder::finish(const std::vector<Term>& results) {
    for (const Term& result : results) {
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
