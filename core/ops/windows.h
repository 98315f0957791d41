#pragma once

#include "core/ops/common.h"

// The geometry of a sliding window, from the attributes `strides`, `dilations` and `padding`.
namespace sw::ops {

AttributeSpec stridesAttribute();
AttributeSpec dilationsAttribute();
AttributeSpec windowPaddingAttribute();
void validateWindowLists(const Rule& rule, int64_t spatialAxes);

/// The window along one spatial axis.
struct WindowAxis {
    WindowAxis(const Attributes& attrs, size_t index, int64_t taps);

    enum class Fit { Given, Same, SameLower };

    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    Fit fit = Fit::Given;
    Padding given;

    int64_t span() const { return (Size(kernel - 1) * dilation + 1).number(); }
    /// Fails the rule if the window does not fit once. `axis` is the input's, for the message.
    Size outputSize(const Size& size, int axis, bool ceilMode = false) const;
    /// Whether even the first window passes the padded input, but by less than a stride.
    bool justOverhangs(const Size& size) const;
    Padding paddingFor(int64_t size) const;
    prim::Taps tapsFor(int64_t size) const { return {kernel, stride, dilation, paddingFor(size).before}; }
};

/// " /2 same".
std::string windowCaption(const Attributes& attrs);

}  // namespace sw::ops
