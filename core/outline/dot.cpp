
#include <fmt/core.h>

#include "core/infer/costs.h"
#include "core/infer/inference.h"
#include "core/outline/drawn_view.h"

namespace sw {
namespace {

/// For a quoted label, where Graphviz also reads backslash codes and HTML's entities, and refuses great lengths.
std::string dotText(std::string_view text) {
    constexpr size_t mostBytes = 1000;
    std::string escaped;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool continuesLetter = (byte & 0xC0) == 0x80;
        if (escaped.size() > mostBytes && !continuesLetter) return escaped + "…";
        if (letter == '"' || letter == '\\') escaped += '\\';
        escaped += letter == '&' ? "&amp;" : byte < 0x20 ? "�" : std::string(1, letter);
    }
    return escaped;
}

std::string dotNode(const Graph& graph, const Inference& inference, Slot slot) {
    const Node& node = *graph.node(slot);
    const CheckedNode& checked = inference.checked(slot);
    const std::string caption = checked.caption();
    std::string label = dotText(node.id) + "\\n" + dotText(caption.empty() ? node.op : node.op + " · " + caption);
    // A shape stands on its wire, so one without a wire needs another place.
    if (graph.consumers(slot).empty() && !checked.is(Role::Output))
        for (const Fact& fact : inference.outputs(slot)) label += "\\n" + dotText(toString(fact));
    for (const Problem& problem : inference.problems(slot))
        label += fmt::format("\\n{}: {}", toString(problem.severity), dotText(problem.complaint));
    const char* look = hasErrors(inference.problems(slot)) ? ", color=red, penwidth=2"
                       : checked.is(Role::Opaque)          ? ", style=dashed"
                       : checked.is(Role::Constant)        ? ", shape=note, style=solid, color=gray50"
                       : checked.isPort()                  ? ", style=\"rounded,filled\", fillcolor=gray92"
                                                           : "";
    return fmt::format("  n{} [label=\"{}\"{}];\n", slot, label, look);
}

std::string dotGroup(const Projection& shown, Slot box) {
    const GroupId group = shown.standIn(box)->group;
    const Size parameters = totalCost(shown.graph(), shown.inference(), shown.nodesOf(box)).parameters;
    return fmt::format("  n{} [label=\"{}\\n{}\\n{} parameters\", shape=box3d, style=solid];\n", box,
                       dotText(shown.outline().titleOf(group)), dotText(shown.outline()[group].kind),
                       dotText(briefCount(parameters)));
}

std::string dotWires(const Projection& shown, Slot box) {
    const Inference& inference = shown.inference();
    const std::vector<Source>& values = shown.inputsOf(box);
    const std::vector<InputSpec> ports =
        shown.standIn(box) ? std::vector<InputSpec>() : inference.checked(box).inputs.ports;
    std::string lines;
    for (size_t port = 0; port < values.size(); ++port) {
        const Source value = values[port];
        const Slot from = shown.originOf(value).slot;
        if (from == noSlot) continue;
        const Fact* fact = inference.fact(value);
        std::string label = fact ? toString(*fact) : "";
        if (inference.checked(value.slot).outputCount > 1) label = fmt::format("[{}] {}", value.port, label);
        if (values.size() > 1 && port < ports.size()) label = fmt::format("{}: {}", ports[port].name, label);
        lines += fmt::format("  n{} -> n{} [label=\" {}\"];\n", from, box, dotText(label));
    }
    return lines;
}

}  // namespace

std::string formatDot(const Graph& model, std::optional<int> depth) {
    const DrawnModel drawn(model, depth, depth.has_value());
    const Projection& shown = *drawn.projection;
    std::string text =
        "digraph {\n"
        "  node [shape=box, style=rounded, fontname=\"sans-serif\", fontsize=11];\n"
        "  edge [fontname=\"sans-serif\", fontsize=9, color=gray50];\n";
    for (const Slot box : shown.boxes())
        text += shown.standIn(box) ? dotGroup(shown, box) : dotNode(drawn.graph, drawn.inference, box);
    for (const Slot box : shown.boxes()) text += dotWires(shown, box);
    return text + "}\n";
}

}  // namespace sw
