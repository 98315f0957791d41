#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferExpand(const Rule& rule) {
    const Fact& data = rule.input(0);
    const auto asked = rule.counts("shape");
    if (!asked) return {};
    const auto clashes = [](const Size& a, const Size& b) { return a != 1 && b != 1 && knownDifferent(a, b); };
    const auto ends =
        std::mismatch(data.shape.rbegin(), data.shape.rend(), asked->rbegin(), asked->rend(), std::not_fn(clashes));
    if (ends.first != data.shape.rend() && ends.second != asked->rend()) {
        Rule::fail({Code::BroadcastMismatch,
                    fmt::format("cannot broadcast {} with {}: {} against {}. Sizes must be equal, or one of them 1.",
                                toString(data.shape), toString(*asked), toString(*ends.first), toString(*ends.second)),
                    {0},
                    "shape"});
    }
    return {withShape(data, rule.broadcast(std::array{data.shape, *asked}))};
}

std::vector<Fact> inferTile(const Rule& rule) {
    Shape shape = rule.input(0).shape;
    const Shape repeats = rule.counts("repeats").value_or(unknownShape(shape.size()));
    if (repeats.size() != shape.size())
        Rule::failAttribute("repeats", "has {} repeats for the {} axes of {}", repeats.size(), shape.size(),
                            toString(shape));
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = shape[axis] * repeats[axis];
    return {withShape(rule.input(0), std::move(shape))};
}

std::vector<Ref> lowerTile(const Lowering& node) {
    Dims once;
    Dims repeated;
    for (size_t axis = 0; int64_t repeats : node.integers("repeats")) {
        const int64_t size = node.input(0).dims()[axis++];
        once.insert(once.end(), {1, size});
        repeated.insert(repeated.end(), {repeats, size});
    }
    return {node.input(0).reshape(once).broadcastTo(repeated).reshape(node.resultDims())};
}

}  // namespace

Operator expand() {
    return {.name = "expand",
            .family = Family::Layout,
            .help = "Broadcasts a tensor against a shape.",
            .aliases = "broadcast_to",
            .inputs = {{{"data"}}},
            .attributes = {sizesAttribute("shape", "The shape to broadcast with.", true)},
            .infer = inferExpand,
            .lower = [](const Lowering& node) { return std::vector{node.input(0).broadcastTo(node.resultDims())}; },
            .caption = [](const Attributes& attrs) { return listCaption(attrs, "shape"); },
            .start = [](const Fact* input) { return Starter{{{"shape", Dims(input ? input->rank() : 1, 1)}}}; },
            .moves = Moves::First};
}

Operator tile() {
    return {.name = "tile",
            .family = Family::Layout,
            .help = "Repeats the whole tensor along each axis.",
            .aliases = "repeat",
            .inputs = {{{"data"}}},
            .attributes = {sizesAttribute("repeats", "How many copies along each axis.", true)},
            .infer = inferTile,
            .lower = lowerTile,
            .caption = [](const Attributes& attrs) { return listCaption(attrs, "repeats", "×"); },
            .start = [](const Fact* input) { return Starter{{{"repeats", Dims(input ? input->rank() : 1, 1)}}}; },
            .moves = Moves::First};
}

}  // namespace sw::ops
