#include "core/rewrite/turned_attributes.h"

#include <algorithm>

namespace sw {
namespace {

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
}

/// Where a turn takes the axes of one rank.
struct TurnedAxes {
    int rank;
    Turn turn;

    bool isToFirst() const { return turn == Turn::ChannelsFirst; }
    int channels() const { return isToFirst() ? 1 : rank - 1; }
    const char* layoutBefore() const { return isToFirst() ? "NHWC" : "NCHW"; }

    int64_t of(int64_t axis) const {
        axis = (axis + rank) % rank;
        return axis == 0 ? 0 : axis == rank - channels() ? channels() : axis + (isToFirst() ? 1 : -1);
    }
    Dims of(Dims axes) const {
        for (int64_t& axis : axes) axis = of(axis);
        return axes;
    }
    bool coverSpace(const Attributes& attrs) const {
        const Dims axes = of(attrs.integers("axes"));
        return std::ssize(axes) == rank - 2 &&
               std::ranges::all_of(axes, [&](int64_t axis) { return axis != 0 && axis != channels(); });
    }
};

/// For the operators whose lists speak of `axes`, or else of the first few axes.
std::optional<TurnedNode> withTurnedLists(Fields written, const Attributes& attrs, const TurnedAxes& turned,
                                          std::string_view list) {
    if (!attrs.wired().empty() || (attrs.isInSchema("region") && attrs.has("region"))) return std::nullopt;
    Value::List entries = written[list].list();
    if (attrs.has("axes") || list == "starts") {
        const std::vector<int> first = allAxes(entries.size());
        written.set("axes", turned.of(attrs.has("axes") ? attrs.integers("axes") : Dims(first.begin(), first.end())));
    } else {
        std::rotate(entries.begin() + 1, turned.isToFirst() ? entries.end() - 1 : entries.begin() + 2, entries.end());
        written.set(list, entries);
    }
    return TurnedNode{written};
}

std::optional<TurnedNode> withTurnedLayout(const NodeAt& at, const TurnedAxes& turned) {
    const Attributes& attrs = at.checked().attrs;
    const bool movesBatch = isOneOf(at.checked().op->name, {"space_to_batch", "batch_to_space"});
    // The indices of maxima count through the input as it lies.
    if (!attrs.is("layout", turned.layoutBefore()) || (attrs.isInSchema("indices") && attrs.boolean("indices")) ||
        (movesBatch && std::ssize(attrs.integers("block")) != turned.rank - 2))
        return std::nullopt;
    return TurnedNode{.attrs = merged(at.node().attrs, {{"layout", turned.isToFirst() ? "NCHW" : "NHWC"}}),
                      .isNeeded = !turned.isToFirst() || !movesBatch};
}

}  // namespace

std::optional<TurnedNode> turnedNode(const NodeAt& at, int rank, Turn turn) {
    const TurnedAxes turned{rank, turn};
    const Operator& op = *at.checked().op;
    const Attributes& attrs = at.checked().attrs;
    const Fields& written = at.node().attrs;
    const size_t all = at.node().inputs.size();
    if (op.role != Role::Compute) return std::nullopt;
    if (attrs.isInSchema("layout") && applies(op, attrs, "layout")) return withTurnedLayout(at, turned);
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
        return TurnedNode{merged(written, {{"axis", turned.of(attrs.integer("axis"))}}), op.name == "concat" ? all : 1};
    if (op.name == "reduce" && !attrs.integers("axes").empty()) {
        const Dims axes = turned.of(attrs.integers("axes"));
        if (!attrs.boolean("keep_dims") && !turned.coverSpace(attrs) &&
            std::ranges::count(axes, turned.channels()) == 0)
            return std::nullopt;
        return TurnedNode{merged(written, {{"axes", axes}}), 1, attrs.boolean("keep_dims")};
    }
    if (op.name == "pad") return withTurnedLists(written, attrs, turned, "padding");
    if (op.name == "slice") return withTurnedLists(written, attrs, turned, "starts");
    if (op.name == "resize") return withTurnedLists(written, attrs, turned, attrs.has("scales") ? "scales" : "sizes");
    return std::nullopt;
}

bool poolsAllOfSpace(const NodeAt& at, Turn turn) {
    const Attributes& attrs = at.checked().attrs;
    if (at.checked().op->name == "pool")
        return attrs.is("kernel", "global") && attrs.is("layout", TurnedAxes{0, turn}.layoutBefore());
    const Fact* result = at.inference.fact({at.slot});
    return at.checked().op->name == "reduce" && result && result->rank() > 2 && attrs.boolean("keep_dims") &&
           TurnedAxes{result->rank(), turn}.coverSpace(attrs);
}

}  // namespace sw
