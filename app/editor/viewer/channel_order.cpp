#include "app/editor/viewer/channel_order.h"

#include <algorithm>

namespace sw::editor {

namespace {

bool isOperator(const CheckedNode& node, std::string_view name) {
    return node.op && node.op->name == name;
}

}  // namespace

bool hasChannelsFirst(const Graph& graph, const Inference& inference, Slot slot) {
    constexpr int mostStepsBack = 32;
    if (inference.checked(slot).is(Role::Constant)) {
        return std::ranges::any_of(graph.consumers(slot), [&](Slot reader) {
            return isOperator(inference.checked(reader), "conv") && graph.sources(reader).front().slot != slot;
        });
    }
    for (int step = 0; step < mostStepsBack && graph.node(slot); ++step) {
        const CheckedNode& checked = inference.checked(slot);
        if (!checked.op || isOperator(checked, "transpose") || isOperator(checked, "reshape")) break;
        if (std::ranges::count(checked.op->attributes, "layout", &AttributeSpec::name) > 0)
            return checked.attrs.is("layout", "NCHW");
        slot = graph.sources(slot).empty() ? noSlot : graph.sources(slot).front().slot;
    }
    return false;
}

}  // namespace sw::editor
