#include "compute/session/compare.h"

#include <algorithm>
#include <cmath>

#include "compute/session/placeholders.h"
#include "compute/session/result_cache.h"
#include "core/formats/formats.h"
#include "core/formats/source_model.h"
#include "core/graph/edits.h"
#include "core/io/files.h"
#include "core/ops/operator.h"
#include "core/tensor/statistics.h"

namespace sw {
namespace {

int64_t nonFiniteIn(const Tensor& tensor) {
    if (!isFloat(tensor.dtype())) return 0;
    const Statistics statistics = statisticsOf(tensor);
    return statistics.nanCount + statistics.infinityCount;
}

bool isConstant(const Graph& graph, const std::string& id) {
    return graph.find(id) && roleOf(*graph.find(id)) == Role::Constant;
}

/// The same nodes, each reading placeholders instead of each other. Constants stay, so that a changed weight shows as
/// the own error of the layer that has it.
Results runEachAlone(Session& session, const Graph& graph, Request request, const ExpectedValues& given,
                     const std::stop_token& stop) {
    Patch patch;
    for (const NodePtr& original : graph.nodes()) {
        Node node = *original;
        for (Wire& wire : node.inputs) {
            const auto value = given.find(nameOf(wire));
            if (value == given.end() || value->second.items() || isConstant(graph, wire.node)) continue;
            wire = {freshId(graph, value->first + " ")};
            request.feeds[wire.node] = value->second;
            patch.put(placeholderFor(wire.node, value->second));
        }
        patch.put(std::move(node));
    }
    Graph apart(Snapshot{{}, graph.params(), graph.blocks(), graph.weights()});
    apart.apply(patch);
    return session.run(apart, request, stop);
}

}  // namespace

double errorBetween(const Tensor& got, const Tensor& expected) {
    if (got.dims() != expected.dims()) return INFINITY;
    double difference = 0;
    double magnitude = 0;
    for (int64_t i = 0; i < got.count(); ++i) {
        const double x = got.at(i).real();
        const double y = expected.at(i).real();
        if (std::isfinite(x) && std::isfinite(y)) {
            difference = std::max(difference, std::abs(x - y));
            magnitude = std::max(magnitude, std::abs(y));
        } else if (x != y && (!std::isnan(x) || !std::isnan(y))) {
            return INFINITY;
        }
    }
    return magnitude > 0 ? difference / magnitude : difference;
}

const ValueError* Comparison::firstFailing(double tolerance) const {
    for (auto error : {&ValueError::own, &ValueError::total}) {
        const auto row = std::ranges::find_if(rows, [&](const ValueError& each) { return each.*error > tolerance; });
        if (row != rows.end()) return &*row;
    }
    return nullptr;
}

ExpectedValues valuesOf(Session& session, const Graph& graph, Request request, const std::stop_token& stop) {
    request.observed = everyValueOf(graph);
    const Results results = session.run(graph, request, stop);
    ExpectedValues values;
    for (size_t k = 0; k < results.tensors.size(); ++k) {
        if (results.tensors[k]) values.emplace(nameOf(request.observed[k]), *results.tensors[k]);
    }
    return values;
}

ExpectedValues valuesOfOtherVersion(Session& session, const Graph& graph, const Request& request, const Graph& other,
                                    const std::stop_token& stop) {
    // The graph's inputs may have data of their own, and the other version must see the same.
    Request same = request;
    same.observed.clear();
    for (const NodePtr& node : graph.nodes()) {
        if (roleOf(*node) == Role::Input) same.observed.push_back({node->id});
    }
    const Results inputs = session.run(graph, same, stop);
    for (size_t k = 0; k < inputs.tensors.size(); ++k) {
        if (inputs.tensors[k]) same.feeds[same.observed[k].node] = *inputs.tensors[k];
    }
    std::map<std::string, Tensor> named = valuesOf(session, other, same, stop);
    for (const Wire& value : everyValueOf(other)) {
        if (named.contains(nameOf(value))) named.try_emplace(foreignNameOf(other, value), named.at(nameOf(value)));
    }
    return matchByName(graph, named);
}

ExpectedValues matchByName(const Graph& graph, const std::map<std::string, Tensor>& named) {
    ExpectedValues matched;
    for (const Wire& value : everyValueOf(graph)) {
        for (const std::string& name : {nameOf(value), foreignNameOf(graph, value)}) {
            for (const std::string& spelling : {name, safeStems({name})[0]}) {
                if (named.contains(spelling)) matched.try_emplace(nameOf(value), named.at(spelling));
            }
        }
    }
    return matched;
}

Comparison compareValues(Session& session, const Graph& graph, const Request& request, const ExpectedValues& expected,
                         const std::stop_token& stop) {
    Request all = request;
    all.observed = everyValueOf(graph);
    const Results whole = session.run(graph, all, stop);
    Comparison comparison{.failures = whole.failures};
    for (size_t k = 0; k < all.observed.size(); ++k) {
        if (!whole.tensors[k]) continue;
        const Tensor& ours = *whole.tensors[k];
        const auto theirs = expected.find(nameOf(all.observed[k]));
        const bool usable = theirs != expected.end() && theirs->second.dims() == ours.dims() &&
                            !isConstant(graph, all.observed[k].node);
        comparison.given[nameOf(all.observed[k])] =
            usable ? theirs->second.castTo(ours.dtype()).withQuantization(ours.quantization()) : ours;
    }
    const Results alone = runEachAlone(session, graph, all, comparison.given, stop);

    std::map<std::string, double> carried;
    for (size_t k = 0; k < all.observed.size(); ++k) {
        throwIfCancelled(stop);
        if (!whole.tensors[k]) continue;
        const Tensor& ours = *whole.tensors[k];
        ValueError row{.value = all.observed[k], .nonFiniteCount = nonFiniteIn(ours)};
        if (row.nonFiniteCount > 0 && !comparison.firstNonFinite) comparison.firstNonFinite = row.value;
        for (const Wire& input : graph.find(row.value.node)->inputs)
            row.inherited = std::max(row.inherited, carried[nameOf(input)]);
        carried[nameOf(row.value)] = row.inherited;
        const auto theirs = expected.find(nameOf(row.value));
        if (theirs == expected.end()) continue;
        row.total = carried[nameOf(row.value)] = errorBetween(ours, theirs->second);
        row.own = alone.tensors[k] ? errorBetween(*alone.tensors[k], theirs->second) : INFINITY;
        if (ours.dims() != theirs->second.dims())
            row.remark =
                fmt::format("is {}, but {} is expected", toString(ours.dims()), toString(theirs->second.dims()));
        comparison.rows.push_back(std::move(row));
    }
    return comparison;
}

std::optional<Wire> findFirstNonFinite(Session& session, const Graph& graph, Request request,
                                       const std::stop_token& stop) {
    constexpr size_t leastBatch = 64;
    constexpr int64_t carriedBytes = int64_t{256} << 20;
    const std::vector<Wire> values = everyValueOf(graph);
    ResultCache cache(carriedBytes);
    // Longer batches further on keep the count of runs logarithmic on a vast graph.
    for (size_t begin = 0, end = 0; begin < values.size(); begin = end) {
        end = std::min(values.size(), begin + std::max(leastBatch, begin / 4));
        request.observed.assign(values.begin() + begin, values.begin() + end);
        const Results results = cache.run(session, graph, request, stop);
        for (size_t k = 0; k < results.tensors.size(); ++k) {
            if (results.tensors[k] && nonFiniteIn(*results.tensors[k]) > 0) return request.observed[k];
        }
    }
    return std::nullopt;
}

}  // namespace sw
