#include "compute/session/compare.h"

#include <algorithm>
#include <cmath>

#include "compute/session/placeholders.h"
#include "compute/session/quantized_values.h"
#include "compute/session/result_cache.h"
#include "core/graph/edits.h"
#include "core/ops/operator.h"
#include "core/tensor/error.h"
#include "core/tensor/statistics.h"

namespace sw {
namespace {

int64_t nonFiniteIn(const Tensor& tensor) {
    if (!isFloat(tensor.dtype())) return 0;
    const Statistics statistics = statisticsOf(tensor);
    return statistics.nanCount + statistics.infinityCount;
}

/// A quantized tensor as the reals that it stands for, if reals are expected.
Tensor comparableWith(const Tensor& tensor, const Tensor& expected) {
    return isFloat(expected.dtype()) && !expected.quantization() ? realsOf(tensor) : tensor;
}

/// The inverse.
Tensor inTypeOf(const Tensor& expected, const Tensor& ours) {
    const std::optional<Quantization>& grid = ours.quantization();
    if (!grid || expected.quantization() || !isFloat(expected.dtype()))
        return expected.castTo(ours.dtype()).withQuantization(grid);
    return storedAs(expected, ours.dtype(), *grid);
}

void measureLikeness(const Tensor& got, const Tensor& expected, ValueError& row) {
    if (row.own == 0) return;
    double product = 0;
    double gotEnergy = 0;
    double signal = 0;
    double noise = 0;
    for (int64_t i = 0; i < got.count() && std::isfinite(row.own); ++i) {
        const double x = got.at(i).real();
        const double y = expected.at(i).real();
        if (!std::isfinite(y)) continue;
        product += x * y;
        gotEnergy += x * x;
        signal += y * y;
        noise += (x - y) * (x - y);
    }
    row.cosine = product == 0 ? 0 : product / std::sqrt(gotEnergy * signal);
    row.signalToNoise = signal == 0 ? -INFINITY : 10 * std::log10(signal / noise);
}

/// Runs a graph whole, and then with each expected value in place of its own.
class Comparer {
public:
    Comparer(Session& session, const Graph& graph, Request request, const ExpectedValues& expected,
             std::stop_token stop)
        : session_(session),
          graph_(graph),
          request_(std::move(request)),
          expected_(expected),
          stop_(std::move(stop)),
          values_(everyValueOf(graph)) {
        request_.observed = values_;
        for (size_t k = 0; k < values_.size(); ++k) addProbe(k);
    }

    Comparison run() {
        Graph probed = graph_;
        probed.apply(probes_);
        const Results whole = session_.run(probed, request_, stop_);
        Comparison comparison{.failures = whole.failures};
        ExpectedValues substitutes;
        for (size_t k = 0; k < values_.size(); ++k) {
            if (!whole.tensors[k]) continue;
            const std::string name = nameOf(values_[k]);
            const Tensor& ours = comparison.given[name] = *whole.tensors[k];
            const auto theirs = expected_.find(name);
            // Weights stay ours, so that a changed one shows as the own error of the layer that has it.
            if (theirs == expected_.end() || theirs->second.dims() != ours.dims() || ours.items() ||
                isWeight(values_[k]) || roleOf(*graph_.find(values_[k].node)) == Role::Constant)
                continue;
            substitutes[name] = comparison.given[name] = inTypeOf(theirs->second, ours);
        }
        addRows(comparison, whole, runApart(substitutes));
        return comparison;
    }

private:
    bool isWeight(const Wire& value) const { return quantizedWeightOf(graph_, value).isWired(); }

    /// Observes the value once it has been quantized and dequantized again.
    void addProbe(size_t k) {
        const Node* quantizer = expected_.contains(nameOf(values_[k])) ? quantizerOf(graph_, values_[k]) : nullptr;
        if (!quantizer || expected_.contains(quantizer->id)) return;
        Node stored{freshId(graph_, quantizer->id + " stored"), "quantize", quantizer->inputs, quantizer->attrs};
        Node real{freshId(graph_, quantizer->id + " real"), "dequantize", {{stored.id}}};
        if (stored.inputs.size() > 1) {
            real.inputs.insert(real.inputs.end(), stored.inputs.begin() + 1, stored.inputs.end());
            real.attrs = pick(stored.attrs, {"scale", "zero_point", "axis", "block"});
        }
        probed_[k] = request_.observed.size();
        request_.observed.push_back({real.id});
        probes_.put(std::move(stored)).put(std::move(real));
    }

    Results runApart(const ExpectedValues& substitutes) {
        Request request = request_;
        Patch patch;
        for (const NodePtr& original : graph_.nodes()) {
            Node node = *original;
            for (Wire& wire : node.inputs) {
                const auto value = substitutes.find(nameOf(wire));
                if (value == substitutes.end()) continue;
                wire = {freshId(graph_, value->first + " ")};
                request.feeds[wire.node] = value->second;
                patch.put(placeholderFor(wire.node, value->second));
            }
            patch.put(std::move(node));
        }
        Graph apart(Snapshot{{}, graph_.params(), graph_.blocks(), graph_.weights()});
        apart.apply(patch.append(probes_));
        return session_.run(apart, request, stop_);
    }

    ValueError measured(ValueError row, const Tensor& ours, const std::optional<Tensor>& alone,
                        const Tensor& expected) const {
        row.total = errorBetween(comparableWith(ours, expected), expected);
        row.own = alone ? errorBetween(comparableWith(*alone, expected), expected) : INFINITY;
        measureLikeness(comparableWith(alone.value_or(ours), expected), expected, row);
        row.isWeight = isWeight(row.value);
        if (ours.dims() != expected.dims())
            row.remark = fmt::format("is {}, but {} is expected", toString(ours.dims()), toString(expected.dims()));
        return row;
    }

    void addRows(Comparison& comparison, const Results& whole, const Results& apart) const {
        std::map<std::string, double> carried;
        for (size_t k = 0; k < values_.size(); ++k) {
            throwIfCancelled(stop_);
            if (!whole.tensors[k]) continue;
            ValueError row{.value = values_[k], .nonFiniteCount = nonFiniteIn(*whole.tensors[k])};
            if (row.nonFiniteCount > 0 && !comparison.firstNonFinite) comparison.firstNonFinite = row.value;
            for (const Wire& input : graph_.find(row.value.node)->inputs)
                if (!isWeight(input)) row.inherited = std::max(row.inherited, carried[nameOf(input)]);
            carried[nameOf(row.value)] = row.inherited;
            const auto theirs = expected_.find(nameOf(row.value));
            if (theirs == expected_.end()) continue;
            const size_t read = probed_.contains(k) && whole.tensors[probed_.at(k)] ? probed_.at(k) : k;
            comparison.rows.push_back(measured(row, *whole.tensors[read], apart.tensors[read], theirs->second));
            carried[nameOf(row.value)] = comparison.rows.back().total;
        }
    }

    Session& session_;
    const Graph& graph_;
    Request request_;
    const ExpectedValues& expected_;
    std::stop_token stop_;
    std::vector<Wire> values_;
    Patch probes_;
    /// For some of the values, by their place: the place of their probe among those observed.
    std::map<size_t, size_t> probed_;
};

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

std::vector<ValueError> Comparison::worstFirst() const {
    std::vector<ValueError> ranked = rows;
    std::ranges::stable_sort(ranked, {}, [](const ValueError& row) { return std::pair(row.isWeight, -row.own); });
    return ranked;
}

Comparison compareValues(Session& session, const Graph& graph, const Request& request, const ExpectedValues& expected,
                         const std::stop_token& stop) {
    return Comparer(session, graph, request, expected, stop).run();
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
