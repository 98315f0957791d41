#include "core/formats/onnx/operators/windows.h"

namespace sw::onnx {

using Fit = ops::WindowAxis::Fit;

void importWindow(NodeImport& node) {
    node.set("layout", "NCHW");
    for (std::string_view name : {"strides", "dilations"}) {
        if (const Dims steps = node.integers(name); std::ranges::count(steps, 1) != std::ssize(steps))
            node.set(name, steps);
    }
    const Dims pads = node.integers("pads");
    const bool isPadded = std::ranges::count(pads, 0) != std::ssize(pads);
    const std::string fit = node.text("auto_pad", "NOTSET");
    if (fit == "NOTSET" || fit.empty()) {
        if (isPadded) node.set("padding", pairsOf(pads));
        return;
    }
    if (isPadded) node.warn(R"(has both "pads" and "auto_pad" in its model. As in ONNX Runtime, "pads" is ignored)");
    if (fit == "SAME_UPPER" || fit == "SAME_LOWER") {
        node.set("padding", fit == "SAME_UPPER" ? "same" : "same_lower");
    } else {
        node.require("auto_pad", "VALID");
    }
}

Window::Window(NodeExport& node, const Dims& kernel) : node_(node) {
    for (size_t k = 0; k < kernel.size(); ++k) axes.emplace_back(node.attrs, k, kernel[k]);
}

bool Window::isDilated() const {
    return std::ranges::any_of(axes, [](const ops::WindowAxis& axis) { return axis.dilation > 1; });
}

std::optional<std::vector<Padding>> Window::padding() const {
    std::vector<Padding> pairs;
    for (size_t k = 0; k < axes.size(); ++k) {
        const bool followsSize = isFitted() && axes[k].stride > 1;
        const Size size = !followsSize           ? Size(1)
                          : node_.factIfKnown(0) ? node_.fact(0).shape[inputAxis(k)]
                                                 : Size::unknown();
        if (!size.isNumber()) return std::nullopt;
        pairs.push_back(axes[k].paddingFor(size.number()));
    }
    return pairs;
}

Fields Window::steps() const {
    Dims kernel;
    for (const ops::WindowAxis& axis : axes) kernel.push_back(axis.kernel);
    Fields fields{{"kernel_shape", kernel}};
    if (node_.attrs.has("strides")) fields.set("strides", node_.attrs.integers("strides"));
    if (isDilated()) fields.set("dilations", node_.attrs.integers("dilations"));
    return fields;
}

std::optional<Fields> Window::attributes() const {
    Fields fields = steps();
    // ONNX Runtime's auto_pad ignores dilation, and may come out negative where the window skips cells.
    const bool skips = std::ranges::any_of(axes, [](const ops::WindowAxis& axis) { return axis.stride > axis.kernel; });
    if (isFitted() && !isDilated() && !skips) {
        fields.set("auto_pad", axes[0].fit == Fit::Same ? "SAME_UPPER" : "SAME_LOWER");
        return fields;
    }
    const auto pairs = padding();
    if (!pairs) return std::nullopt;
    if (!node_.attrs.is("padding", "valid")) fields.set("pads", flatten(*pairs));
    return fields;
}

Symbol Window::pad(const Symbol& symbol, Number value) const {
    if (const auto pairs = padding()) return node_.pad(symbol, spatialAmounts(*pairs), value);
    node_.need(11);
    Symbols befores{node_.integers({0, 0})};
    Symbols afters = befores;
    for (size_t k = 0; k < axes.size(); ++k) {
        // What the last window reaches past the input, which ends (n - 1) mod stride cells after that window's start.
        const Symbol rest =
            node_.withNumber("Mod", node_.withNumber("Sub", node_.size(inputAxis(k)), 1), axes[k].stride);
        const Symbol reach = node_.emit("Sub", {node_.scalar(DType::Int64, axes[k].span() - 1), rest});
        const Symbol total = node_.withNumber("Div", node_.emit("Add", {reach, node_.emit("Abs", {reach})}), 2);
        const Symbol smaller = node_.withNumber("Div", total, 2);
        const Symbol larger = node_.emit("Sub", {total, smaller});
        befores.push_back(axes[k].fit == Fit::Same ? smaller : larger);
        afters.push_back(axes[k].fit == Fit::Same ? larger : smaller);
    }
    befores.insert(befores.end(), afters.begin(), afters.end());
    return node_.emit("Pad", {symbol, node_.join(befores), node_.scalar(typeOf(symbol), value)});
}

Dims spatialAmounts(std::vector<Padding> pairs) {
    pairs.insert(pairs.begin(), 2, Padding());
    return flatten(pairs);
}

}  // namespace sw::onnx
