#include "core/graph/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/graph/node.h"

namespace sw {
namespace {

size_t columnsOf(const std::string& text) {
    // fmt knows which characters are wide, and tells only by how much it pads.
    return text.size() - (fmt::formatted_size("{:{}}", text, text.size()) - text.size());
}

std::string inputLabel(const Node& node, int port) {
    const Wire& wire = node.inputs[port];
    const std::string id = escape(wire.node);
    return wire.port == 0 ? id : fmt::format("{}:{}", id, wire.port);
}

/// The two shapes, one above the other with the clashing axes in one column, and a caret under that column.
std::string drawClash(const Node& node, const Clash& clash) {
    const std::array sides{&clash.first, &clash.second};
    const int marked = std::max(clash.first.axis, clash.second.axis);
    std::vector<size_t> widths;
    size_t labelWidth = 0;
    for (const auto* side : sides) {
        const size_t shift = marked - side->axis;
        widths.resize(std::max(widths.size(), shift + side->sizes.size()));
        for (size_t axis = 0; axis < side->sizes.size(); ++axis) {
            widths[shift + axis] = std::max(widths[shift + axis], columnsOf(side->sizes[axis]));
        }
        labelWidth = std::max(labelWidth, columnsOf(inputLabel(node, side->port)));
    }
    std::string text;
    for (const auto* side : sides) {
        text += fmt::format("\n    {:{}}", inputLabel(node, side->port), labelWidth);
        const size_t shift = marked - side->axis;
        for (size_t column = 0; column < shift + side->sizes.size(); ++column) {
            text += fmt::format("{}{:>{}}", column > shift ? " × " : "   ",
                                column < shift ? "" : side->sizes[column - shift], widths[column]);
        }
    }
    size_t caret = 4 + labelWidth;
    for (int column = 0; column <= marked; ++column) caret += 3 + widths[column];
    return text + fmt::format("\n{:>{}} axis {}: {} against {}. {}", '^', caret, marked,
                              clash.first.sizes[clash.first.axis], clash.second.sizes[clash.second.axis], clash.rule);
}

}  // namespace

bool hasErrors(const std::vector<Problem>& problems) {
    return std::ranges::count(problems, Severity::Error, &Problem::severity) > 0;
}

std::string_view toString(Code code) {
    switch (code) {
        case Code::BroadcastMismatch: return "broadcast_mismatch";
        case Code::BiasMismatch: return "bias_mismatch";
        case Code::NotDivisible: return "not_divisible";
        case Code::WindowTooLarge: return "window_too_large";
        case Code::BadRank: return "bad_rank";
        case Code::BadAxis: return "bad_axis";
        case Code::DTypeMismatch: return "dtype_mismatch";
        case Code::BadInputCount: return "bad_input_count";
        case Code::MissingInput: return "missing_input";
        case Code::TooLarge: return "too_large";
        case Code::BadAttribute: return "bad_attribute";
        case Code::UnknownOp: return "unknown_op";
        case Code::ShapeMismatch: return "shape_mismatch";
        case Code::BadIndex: return "bad_index";
        case Code::Opaque: return "opaque";
        case Code::SuspiciousBroadcast: return "suspicious_broadcast";
        case Code::Nonstandard: return "nonstandard";
        case Code::WeightsMismatch: return "weights_mismatch";
        case Code::Cycle: break;
    }
    return "cycle";
}

std::string_view toString(Severity severity) {
    return severity == Severity::Error ? "error" : "warning";
}

std::string describe(const Node& node, const Problem& problem, const std::string& prefix) {
    const std::string subject = problem.code == Code::UnknownOp || problem.code == Code::Opaque ? "node" : node.op;
    const std::string sentence = fmt::format("{} {} {}", subject, quote(prefix + node.id), problem.complaint);
    return problem.clash ? sentence + drawClash(node, *problem.clash) : sentence;
}

}  // namespace sw
