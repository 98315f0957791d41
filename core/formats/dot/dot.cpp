#include "core/formats/dot/dot.h"

#include <fmt/core.h>

#include "core/infer/inference.h"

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
                       : checked.is(Role::Input) || checked.is(Role::Output)
                           ? ", style=\"rounded,filled\", fillcolor=gray92"
                           : "";
    return fmt::format("  n{} [label=\"{}\"{}];\n", slot, label, look);
}

std::string dotWires(const Graph& graph, const Inference& inference, Slot slot) {
    const std::vector<Source>& sources = graph.sources(slot);
    const std::vector<InputSpec>& ports = inference.checked(slot).inputs.ports;
    std::string lines;
    for (size_t port = 0; port < sources.size(); ++port) {
        const Source source = sources[port];
        if (!graph.node(source.slot)) continue;
        const Fact* fact = inference.fact(source);
        std::string label = fact ? toString(*fact) : "";
        if (inference.checked(source.slot).outputCount > 1) label = fmt::format("[{}] {}", source.port, label);
        if (sources.size() > 1 && port < ports.size()) label = fmt::format("{}: {}", ports[port].name, label);
        lines += fmt::format("  n{} -> n{} [label=\" {}\"];\n", source.slot, slot, dotText(label));
    }
    return lines;
}

}  // namespace

std::string formatDot(const Graph& graph) {
    const Inference inference(graph);
    std::string text =
        "digraph {\n"
        "  node [shape=box, style=rounded, fontname=\"sans-serif\", fontsize=11];\n"
        "  edge [fontname=\"sans-serif\", fontsize=9, color=gray50];\n";
    for (const Slot slot : graph.nodeSlots()) text += dotNode(graph, inference, slot);
    for (const Slot slot : graph.nodeSlots()) text += dotWires(graph, inference, slot);
    return text + "}\n";
}

}  // namespace sw
