#include "core/ops/catalogue.h"
#include "core/ops/common.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferBiasAdd(const Rule& rule) {
    const Fact& data = rule.input(0);
    const Fact& bias = rule.input(1);
    rule.requireNumbers(0);
    rule.requireNumbers(1);
    rule.requireSameType(0, 1);
    rule.requireRank(1, 1, "the bias");
    const int axis = rule.axis("axis", data.rank());
    if (bias.shape[0] != 1 && knownDifferent(bias.shape[0], data.shape[axis])) {
        Rule::fail({.code = Code::BiasMismatch,
                    .complaint = "has a bias that does not fit its axis",
                    .ports = {0, 1},
                    .clash = Clash{Rule::side(0, data.shape, axis), Rule::side(1, bias.shape, 0),
                                   "The bias's length must be that axis's size, or 1."}});
    }
    return {alike(data)};
}

std::vector<Ref> lowerBiasAdd(const Lowering& node) {
    const Ref data = node.input(0);
    return {data + node.input(1).alongAxis(node.axis("axis", data.rank()), data.rank())};
}

std::vector<Remedy> biasAddRemedies(const NodeView& node, const Problem& problem) {
    if (problem.code != Code::BiasMismatch && problem.code != Code::BadAxis) return {};
    const Shape& shape = node.fact(0).shape;
    std::vector<Remedy> remedies;
    // Channels are last or second, and the batch is the least likely.
    for (int axis : {-1, 1, 2, 3, 4, 5, 6, 0}) {
        if (shape.empty() || (axis > 0 && axis + 1 >= std::ssize(shape))) continue;
        if ((axis < 0 ? shape.back() : shape[axis]) == node.fact(1).shape[0])
            remedies.push_back(settingAttribute("axis", axis));
    }
    return remedies;
}

Starter startBiasAdd(const Fact* input) {
    constexpr int64_t mostToType = 16;
    const bool channelsFirst = looksChannelsFirst(input);
    const int64_t length = sizeOr(input, channelsFirst ? 1 : -1, 1);
    Fields bias{{"dtype", toString(input ? input->dtype : DType::Float32)}, {"shape", Dims{length}}};
    if (length <= mostToType) {
        bias.set("values", Dims(length));
    } else {
        bias.set("fill", "zeros");
    }
    return {channelsFirst ? Fields{{"axis", 1}} : Fields{}, {bias}};
}

}  // namespace

Operator biasAdd() {
    return {.name = "bias_add",
            .family = Family::Arithmetic,
            .help = "Adds a vector along one axis.",
            .aliases = "offset shift",
            .inputs = {{{"data"}, {"bias"}}},
            .attributes = {{"axis", AttributeType::Integer, "The axis of the data along which the bias runs.", -1}},
            .infer = inferBiasAdd,
            .lower = lowerBiasAdd,
            .caption = axisCaption,
            .start = startBiasAdd,
            .work = workOf(1),
            .remedies = biasAddRemedies};
}

}  // namespace sw::ops
