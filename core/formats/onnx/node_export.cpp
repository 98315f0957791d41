#include "core/formats/onnx/node_export.h"

#include <cmath>
#include <numeric>

#include "core/ops/node_view.h"
#include "core/tensor/error.h"

namespace sw::onnx {

Symbol NodeExport::input(int port) const {
    if (!isWired(port)) return {};
    const Fact* known = node_.inputs[port];
    return {Fragment::inputName(port), known ? std::optional(known->dtype) : std::nullopt};
}

const Fact& NodeExport::fact(int port) const {
    if (!factIfKnown(port)) throw Error("the shape of its input is not known");
    return *node_.inputs[port];
}

const Fact& NodeExport::result() const {
    if (!node_.result(0)) throw Error("the shape of its result is not known");
    return *node_.result(0);
}

std::vector<std::optional<DType>> NodeExport::resultTypes() const {
    std::vector<std::optional<DType>> types(outputCount());
    for (int port = 0; node_.result(port); ++port) types[port] = node_.result(port)->dtype;
    return types;
}

const AttributeSpec& NodeExport::specOf(std::string_view name) const {
    return *std::ranges::find(node_.checked.op->attributes, name, &AttributeSpec::name);
}

int64_t NodeExport::realZero() const {
    const Fact* data = factIfKnown(0);
    return data && data->quantization ? data->quantization->zeroPoint : 0;
}

int NodeExport::portOf(std::string_view name) const {
    return NodeView(attrs, node_.inputs, nullptr).portOf(name);
}

Symbol NodeExport::operand(std::string_view name, DType dtype) {
    if (attrs.isWired(name)) {
        Symbol wired = input(portOf(name));
        if (!wired.dtype) return wired;
        // We take a scalar for a list of one, and ONNX does not.
        const AttributeType type = specOf(name).type;
        const bool isList = type == AttributeType::Integers || type == AttributeType::Reals;
        return isList && fact(portOf(name)).rank() == 0 ? reshape(cast(wired, dtype), {1}) : cast(wired, dtype);
    }
    if (!attrs.has(name)) return {};
    return attrs[name].isList() ? constant(toTensor(attrs[name], dtype)) : scalar(dtype, toNumber(attrs[name]));
}

int64_t NodeExport::axis(int64_t written, int addedAxes) const {
    return written < 0 && opset < 11 ? written + rank() + addedAxes : written;
}

Dims NodeExport::axes(std::string_view name, int addedAxes) const {
    Dims listed = attrs.integers(name);
    for (int64_t& each : listed) each = axis(each, addedAxes);
    return listed;
}

int NodeExport::frontAxis(std::string_view name) const {
    const auto written = static_cast<int>(attrs.integer(name));
    return written < 0 ? written + rank() : written;
}

Symbol NodeExport::toChannelsFirst(const Symbol& symbol) {
    if (isChannelsFirst()) return symbol;
    Dims order = axisRange(0, rank());
    std::rotate(order.begin() + 1, order.end() - 1, order.end());
    return transpose(symbol, order);
}

Symbol NodeExport::fromChannelsFirst(const Symbol& symbol) {
    if (isChannelsFirst()) return symbol;
    Dims order = axisRange(0, rank());
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return transpose(symbol, order);
}

Symbol NodeExport::alongAxis(const Symbol& vector, int axis, int rank) {
    if (axis == rank - 1) return vector;
    const Dims added = axisRange(1, rank - axis);
    return opset < 13 ? emit("Unsqueeze", {vector}, {{"axes", added}}) : emit("Unsqueeze", {vector, integers(added)});
}

Symbol NodeExport::activate(const Symbol& symbol) {
    if (attrs.is("activation", "none")) return symbol;
    const bool isRelu = attrs.is("activation", "relu");
    if (isRelu && (!symbol.dtype || isFloat(*symbol.dtype))) return emit("Relu", {symbol});
    const auto stored = [&](float real) -> Number {
        const auto& quantization = fact(0).quantization;
        if (!quantization) return real;
        return static_cast<double>(quantization->zeroPoint) +
               std::round(real / static_cast<float>(quantization->scale));
    };
    if (attrs.is("activation", "relu1")) return clip(symbol, stored(-1), stored(1));
    return clip(symbol, stored(0), isRelu ? std::nullopt : std::optional(stored(6)));
}

std::optional<Symbol> NodeExport::emptyResult() {
    const auto dims = node_.result(0) ? toDims(result().shape) : std::nullopt;
    if (!dims || elementCount(*dims) > 0) return std::nullopt;
    return constant(Tensor(result().dtype, *dims));
}

Symbol NodeExport::size(int axis) {
    const Size& known = fact(0).shape[axis];
    if (known.isNumber()) return integers({known.number()});
    return emit("Gather", {emit("Shape", {input(0)}, {}, DType::Int64), integers({axis})});
}

Dims axisRange(int first, int end) {
    Dims axes(std::max(end - first, 0));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Dims flatten(const std::vector<Padding>& pairs) {
    Dims flat;
    for (const Padding& pair : pairs) flat.push_back(pair.before);
    for (const Padding& pair : pairs) flat.push_back(pair.after);
    return flat;
}

}  // namespace sw::onnx
