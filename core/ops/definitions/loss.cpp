#include "core/ops/catalogue.h"
#include "core/ops/common.h"
#include "core/ops/functions.h"
#include "core/ops/indices.h"

namespace sw::ops {
namespace {

std::vector<Fact> inferLoss(const Rule& rule) {
    const Fact& scores = rule.input(0);
    rule.requireFloat(0);
    rule.requireRankFrom(0, 2, "a batch of scores for each class");
    rule.requireIndices(1);
    rule.requireRank(1, scores.rank() - 1, "labels, which lack the scores' axis of classes");
    for (int axis = 0; axis + 1 < scores.rank(); ++axis)
        rule.requireEqualSizes({0, axis == 0 ? 0 : axis + 1}, {1, axis}, "has labels that do not fit its scores",
                               "They have the scores' sizes, without axis 1.");
    if (rule.isWired(2)) {
        rule.requireSameType(0, 2);
        rule.requireRank(2, 1, "a weight for each class");
        rule.requireEqualSizes({0, 1}, {2, 0}, "has weights that do not fit its classes", "Each class needs one.");
    }
    std::vector outputs{withShape(scores, rule.attrs.is("reduction", "none") ? rule.input(1).shape : Shape())};
    if (rule.attrs.boolean("log_probabilities")) outputs.push_back(alike(scores));
    return outputs;
}

std::vector<Ref> lowerLoss(const Lowering& node) {
    const Ref logs =
        node.attrs.is("mode", "nll") ? node.input(0).widen() : softmaxOver(node.input(0).widen(), {1}, true);
    const Ref given = node.input(1).cast(DType::Int64).withAxis(1);
    const Ref counts = node.attrs.has("ignore") ? logicalNot(equal(given, node.attrs.integer("ignore")))
                                                : node.builder.filled(DType::Bool, given.dims(), true);
    const Ref labels = checkedIndices(prim::select(counts, given, 0), logs.dims(), 1);
    const Ref weights = prim::select(
        counts, node.isWired(2) ? node.input(2).widen().gather(0, labels.flat()).reshape(labels.dims()) : logs.like(1),
        0);
    Ref loss = prim::select(counts, gatherAlong(logs, 1, labels) * weights * -1, 0);
    if (!node.attrs.is("reduction", "none")) loss = loss.reduce(Reducer::Sum, allAxes(loss.rank()));
    if (node.attrs.is("reduction", "mean")) loss = loss / weights.reduce(Reducer::Sum, allAxes(loss.rank()));
    std::vector outputs{loss.reshape(node.resultDims()).cast(node.resultType())};
    if (node.results.size() > 1) outputs.push_back(logs.cast(node.resultType()));
    return outputs;
}

Starter startLoss(const Fact* input) {
    Dims labels{sizeOr(input, 0, 1)};
    for (int axis = 2; input && axis < input->rank(); ++axis) labels.push_back(sizeOr(input, axis, 1));
    return {{{"mode", "cross_entropy"}}, {starterConstant(DType::Int64, labels, "zeros")}};
}

}  // namespace

Operator loss() {
    using enum AttributeType;
    return {.name = "loss",
            .family = Family::Layer,
            .help = "How unlikely the labels are, by scores whose second axis is the classes.",
            .aliases = "softmaxcrossentropyloss negativeloglikelihoodloss criterion",
            .inputs = {{{"scores"}, {"labels"}, {"weights", true}}},
            .attributes = {{.name = "mode",
                            .type = Choice,
                            .help = "nll takes log probabilities, and cross_entropy makes them first.",
                            .required = true,
                            .words = {"cross_entropy", "nll"}},
                           {.name = "reduction",
                            .type = Choice,
                            .help = "mean divides by the sum of the labels' weights.",
                            .fallback = "mean",
                            .words = {"mean", "sum", "none"}},
                           {"ignore", Integer, "A label that does not count."},
                           {"log_probabilities", Bool, "Also gives those.", false}},
            .conditions = {{{"log_probabilities"}, "mode", {"cross_entropy"}}},
            .outputCount = [](const Attributes& attrs) { return attrs.boolean("log_probabilities") ? 2 : 1; },
            .infer = inferLoss,
            .lower = lowerLoss,
            .caption = modeCaption,
            .start = startLoss,
            .isRare = true};
}

}  // namespace sw::ops
