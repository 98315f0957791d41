#include "core/rewrite/turned_attributes.h"

#include <algorithm>

namespace sw {
namespace {

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
}

int64_t turnedAxis(int64_t axis, int rank) {
    axis = (axis + rank) % rank;
    return axis == 0 ? 0 : axis == rank - 1 ? 1 : axis + 1;
}

Dims turnedAxes(Dims axes, int rank) {
    for (int64_t& axis : axes) axis = turnedAxis(axis, rank);
    return axes;
}

bool coversSpace(const Attributes& attrs, int rank) {
    const Dims axes = turnedAxes(attrs.integers("axes"), rank);
    return std::ssize(axes) == rank - 2 && std::ranges::all_of(axes, [](int64_t axis) { return axis > 1; });
}

/// For the operators whose lists speak of `axes`, or else of the first few axes.
std::optional<TurnedNode> withTurnedLists(Fields written, const Attributes& attrs, int rank, std::string_view list) {
    if (!attrs.wired().empty() || (attrs.isInSchema("region") && attrs.has("region"))) return std::nullopt;
    Value::List entries = written[list].list();
    if (attrs.has("axes") || list == "starts") {
        const std::vector<int> first = allAxes(entries.size());
        written.set("axes",
                    turnedAxes(attrs.has("axes") ? attrs.integers("axes") : Dims(first.begin(), first.end()), rank));
    } else {
        std::rotate(entries.begin() + 1, entries.end() - 1, entries.end());
        written.set(list, entries);
    }
    return TurnedNode{written};
}

std::optional<TurnedNode> withTurnedLayout(const NodeAt& at, int rank) {
    const Attributes& attrs = at.checked().attrs;
    const bool movesBatch = isOneOf(at.checked().op->name, {"space_to_batch", "batch_to_space"});
    // The indices of maxima count through the input as it lies.
    if (!attrs.is("layout", "NHWC") || (attrs.isInSchema("indices") && attrs.boolean("indices")) ||
        (movesBatch && std::ssize(attrs.integers("block")) != rank - 2))
        return std::nullopt;
    return TurnedNode{.attrs = merged(at.node().attrs, {{"layout", "NCHW"}}), .isNeeded = !movesBatch};
}

}  // namespace

std::optional<TurnedNode> turnedNode(const NodeAt& at, int rank) {
    const Operator& op = *at.checked().op;
    const Attributes& attrs = at.checked().attrs;
    const Fields& written = at.node().attrs;
    const size_t all = at.node().inputs.size();
    if (op.role != Role::Compute) return std::nullopt;
    if (attrs.isInSchema("layout") && applies(op, attrs, "layout")) return withTurnedLayout(at, rank);
    if (isOneOf(op.name, {"identity", "dropout", "unary", "clip", "cast"})) return TurnedNode{written};
    if (isOneOf(op.name, {"activation", "select"})) return TurnedNode{written, all};
    if (op.name == "eltwise") {
        const auto isGiven = [&](const char* name) { return attrs.has(name); };
        if (std::ranges::any_of(std::array{"strides", "input_factors", "output_factor", "output_padding"}, isGiven))
            return std::nullopt;
        return TurnedNode{written, all};
    }
    if (isOneOf(op.name, {"quantize", "dequantize"}) && attrs.wired().empty()) return TurnedNode{written};
    if (isOneOf(op.name, {"concat", "split", "bias_add"}) || (op.name == "softmax" && !attrs.boolean("flatten")))
        return TurnedNode{merged(written, {{"axis", turnedAxis(attrs.integer("axis"), rank)}}),
                          op.name == "concat" ? all : 1};
    if (op.name == "reduce" && !attrs.integers("axes").empty()) {
        const Dims axes = turnedAxes(attrs.integers("axes"), rank);
        if (!attrs.boolean("keep_dims") && !coversSpace(attrs, rank) && std::ranges::count(axes, 1) == 0)
            return std::nullopt;
        return TurnedNode{merged(written, {{"axes", axes}}), 1, attrs.boolean("keep_dims")};
    }
    if (op.name == "pad") return withTurnedLists(written, attrs, rank, "padding");
    if (op.name == "slice") return withTurnedLists(written, attrs, rank, "starts");
    if (op.name == "resize") return withTurnedLists(written, attrs, rank, attrs.has("scales") ? "scales" : "sizes");
    return std::nullopt;
}

bool poolsAllOfSpace(const NodeAt& at) {
    const Attributes& attrs = at.checked().attrs;
    if (at.checked().op->name == "pool") return attrs.is("kernel", "global") && attrs.is("layout", "NHWC");
    const Fact* result = at.inference.fact({at.slot});
    return at.checked().op->name == "reduce" && result && result->rank() > 2 && attrs.boolean("keep_dims") &&
           coversSpace(attrs, result->rank());
}

}  // namespace sw
