#include "core/ops/windows.h"

namespace sw::ops {

AttributeSpec stridesAttribute() {
    return {.name = "strides",
            .type = AttributeType::Integers,
            .help = "How far the window moves along each spatial axis. Ones if left out.",
            .minimum = 1,
            .implied = "1 on each axis"};
}

AttributeSpec dilationsAttribute() {
    return {.name = "dilations",
            .type = AttributeType::Integers,
            .help = "The distance between the window's cells along each spatial axis. Ones if left out.",
            .minimum = 1,
            .implied = "1 on each axis"};
}

AttributeSpec windowPaddingAttribute() {
    return {
        .name = "padding",
        .type = AttributeType::Pairs,
        .help =
            "valid adds none. same gives ceil(n / stride) outputs, with an odd cell after; same_lower puts it before.",
        .fallback = "valid",
        .words = {"valid", "same", "same_lower"},
        .minimum = 0};
}

void validateWindowLists(const Rule& rule, int64_t spatialAxes) {
    for (std::string_view name : {"strides", "dilations", "padding"})
        rule.requireLength(name, spatialAxes, "spatial axis");
}

WindowAxis::WindowAxis(const Attributes& attrs, size_t index, int64_t taps) : kernel(taps) {
    if (const Value& strides = attrs["strides"]; strides.isList()) stride = strides.list()[index].integer();
    if (const Value& dilations = attrs["dilations"]; dilations.isList()) dilation = dilations.list()[index].integer();
    const Value& padding = attrs["padding"];
    if (padding.isList()) {
        const Value::List& pair = padding.list()[index].list();
        given = {pair[0].integer(), pair[1].integer()};
    } else if (padding.text() != "valid") {
        fit = padding.text() == "same" ? Fit::Same : Fit::SameLower;
    }
}

Size WindowAxis::outputSize(const Size& size, int axis, bool ceilMode) const {
    const Size padded = size + given.before + given.after;
    const Size slack = padded - span();
    if (fit != Fit::Given) return ceilDiv(size, stride);
    if (ceilMode && justOverhangs(size)) return 1;
    if (slack.isNumber() && slack.number() < 0) {
        const std::string padding = padded == size ? "" : fmt::format(" ({} with padding)", toString(padded));
        Rule::failAtSize(Code::WindowTooLarge, {0, axis},
                         "has a window that spans {} along axis {}, where its input has only {}{}", span(), axis,
                         toString(size), padding);
    }
    if (!ceilMode) return floorDiv(slack, stride) + 1;
    // Where a last window could start past the input, the input's end is what limits the count.
    return stride > span() - given.after ? ceilDiv(size + given.before, stride) : ceilDiv(slack, stride) + 1;
}

bool WindowAxis::justOverhangs(const Size& size) const {
    const Size slack = size + given.before + given.after - span();
    return fit == Fit::Given && size != 0 && slack.isNumber() && slack.number() < 0 && slack.number() > -stride;
}

Padding WindowAxis::paddingFor(int64_t size) const {
    if (fit == Fit::Given) return given;
    const int64_t total = std::max<int64_t>(0, (ceilDiv(size, stride).number() - 1) * stride - size + span());
    const int64_t before = fit == Fit::Same ? total / 2 : total - total / 2;
    return {before, total - before};
}

std::string windowCaption(const Attributes& attrs) {
    std::string caption;
    for (const auto& [name, mark] : {std::pair{"strides", " /"}, std::pair{"dilations", " d"}}) {
        const Dims steps = attrs.integers(name);
        if (std::ranges::count(steps, 1) == std::ssize(steps)) continue;
        const bool uniform = std::ranges::count(steps, steps[0]) == std::ssize(steps);
        caption += mark + (uniform ? std::to_string(steps[0]) : toString(steps));
    }
    if (attrs["padding"].isText() && !attrs.is("padding", "valid")) caption += " " + attrs.word("padding");
    return caption;
}

}  // namespace sw::ops
