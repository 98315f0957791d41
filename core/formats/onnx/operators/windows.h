#pragma once

#include "core/formats/onnx/rules.h"
#include "core/ops/windows.h"

// The sliding windows of convolution and pooling.
namespace sw::onnx {

/// Strides, dilations, padding and the layout.
void importWindow(NodeImport& node);

/// A node's window, over channels-first data.
class Window {
public:
    Window(NodeExport& node, const Dims& kernel);

    std::vector<ops::WindowAxis> axes;

    bool isDilated() const;
    bool isFitted() const { return axes[0].fit != ops::WindowAxis::Fit::Given; }
    /// Empty where it depends on a named size.
    std::optional<std::vector<Padding>> padding() const;
    /// The kernel, strides and dilations.
    Fields steps() const;
    /// Those and the padding, if ONNX Runtime can be told it.
    std::optional<Fields> attributes() const;
    /// With the padding made part of the tensor.
    Symbol pad(const Symbol& symbol, Number value) const;

private:
    int inputAxis(size_t index) const { return static_cast<int>(index) + (node_.isChannelsFirst() ? 2 : 1); }

    NodeExport& node_;
};

/// As Pad takes them, with none for batch and channels.
Dims spatialAmounts(std::vector<Padding> pairs);

}  // namespace sw::onnx
