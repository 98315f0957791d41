#include "compute/session/summaries.h"

#include <cmath>

#include "compute/plan/planner.h"
#include "compute/session/split_run.h"
#include "core/primitives/builder.h"

namespace sw {
namespace {

using prim::Ref;

enum Figure { Least, Greatest, FiniteCount, NanCount, Mean, HalfSpan, ScaledVariance, Sample, FigureCount };

/// In the order of `Figure`. Terms are scaled before they are summed, so that no sum overflows.
std::vector<Ref> figuresOf(Ref whole, const SampleRequest& request) {
    const Ref x = whole.flat().cast(whole.dtype() == DType::Bool ? DType::Int32 : widened(whole.dtype()));
    const Ref real = x.cast(DType::Float32);
    // Each reduction gets a test of its own, which it then computes in passing.
    const auto whereFinite = [&](Ref values, Number otherwise) {
        const Ref isFinite = less(prim::map(ScalarOp::Abs, {x.cast(DType::Float32)}), INFINITY);
        return prim::select(isFinite, values, otherwise);
    };
    const auto extreme = [&](Reducer reducer) {
        return whereFinite(x, identityOf(reducer, x.dtype())).reduce(reducer, {0});
    };
    const auto sum = [](Ref terms) { return terms.reduce(Reducer::Sum, {0}); };
    const Ref least = extreme(Reducer::Min);
    const Ref greatest = extreme(Reducer::Max);
    const Ref finiteCount = sum(whereFinite(x.builder().scalar(DType::Int32, 1), 0));
    const Ref share = real.like(1) / maximum(finiteCount, 1).cast(DType::Float32);
    const Ref mean = sum(whereFinite(real * share, 0));
    const Ref halfSpan = maximum(greatest.cast(DType::Float32) * 0.5 - least.cast(DType::Float32) * 0.5, 1e-30);
    // A reciprocal could be subnormal, and so count as zero.
    const Ref scaled = (real * 0.5 - mean * 0.5) / halfSpan;
    return {least,
            greatest,
            finiteCount,
            sum(logicalNot(equal(real, real)).cast(DType::Int32)),
            mean,
            halfSpan,
            sum(whereFinite(scaled * scaled * share, 0)),
            whole.slice(Dims(request.dims.size()), request.steps, request.dims)};
}

Statistics statisticsFrom(std::span<const Tensor> figures, int64_t count) {
    const auto figure = [&](Figure which) { return figures[which].at(0); };
    Statistics statistics{.finiteCount = figure(FiniteCount).integer(), .nanCount = figure(NanCount).integer()};
    statistics.infinityCount = count - statistics.finiteCount - statistics.nanCount;
    if (statistics.finiteCount == 0) return statistics;
    statistics.minimum = figure(Least).real();
    statistics.maximum = figure(Greatest).real();
    if (statistics.minimum == statistics.maximum) {
        statistics.mean = statistics.minimum;
        return statistics;
    }
    statistics.mean = figure(Mean).real();
    statistics.deviation = 2 * figure(HalfSpan).real() * std::sqrt(figure(ScaledVariance).real());
    return statistics;
}

}  // namespace

std::vector<Summary> summarise(Session& session, const std::vector<SampleRequest>& requests,
                               const std::stop_token& stop) {
    if (requests.empty()) return {};
    prim::Builder builder;
    std::vector<Tensor> inputs;
    std::vector<Ref> outputs;
    for (const SampleRequest& request : requests) {
        inputs.push_back(request.tensor);
        std::ranges::copy(figuresOf(builder.input(request.tensor.dtype(), request.tensor.dims()), request),
                          std::back_inserter(outputs));
    }
    plan::Planned planned = plan::makePlan(builder.finish(outputs));
    SplitRun run(std::move(planned.plan), session.device(), session.cpu());
    run.setInputs(inputs);
    run.run(stop);
    const std::vector<Tensor> figures = run.take(planned.results, stop);
    std::vector<Summary> summaries;
    for (const SampleRequest& request : requests) {
        const auto own = std::span(figures).subspan(summaries.size() * FigureCount, FigureCount);
        summaries.push_back({statisticsFrom(own, request.tensor.count()), own[Sample].reshaped(request.dims)});
    }
    return summaries;
}

}  // namespace sw
