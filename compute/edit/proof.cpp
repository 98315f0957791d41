#include "compute/edit/proof.h"

#include <algorithm>
#include <cstring>

#include "compute/session/expected_values.h"
#include "compute/session/placeholders.h"
#include "compute/session/quantized_values.h"
#include "core/formats/formats.h"
#include "core/infer/place.h"
#include "core/ops/spelling.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"

namespace sw::surgery {
namespace {

/// A rounding that falls the other way moves a narrow value by a whole step, and later layers spread that.
double toleranceFor(const Graph& model, const Inference& inference, Claim claim) {
    bool isCoarse = claim == Claim::SameInFloat16 || hasQuantization(model);
    forEachNode(model, inference, NodeOrder::File, [&](const Place&, const NodeAt& at) {
        for (const Fact& fact : at.inference.outputs(at.slot))
            isCoarse = isCoarse || (isFloat(fact.dtype) && byteSize(fact.dtype) < 4);
    });
    return isCoarse ? 5e-2 : 1e-3;
}

/// For indices and the like, which a near tie changes altogether, it is the share of them that differ.
double differenceBetween(const Tensor& got, const Tensor& expected) {
    if (isFloat(expected.dtype()) || byteSize(expected.dtype()) < 4 || got.dims() != expected.dims())
        return errorBetween(got, expected);
    double count = 0;
    for (int64_t i = 0; i < got.count(); ++i) count += got.at(i) == expected.at(i) ? 0 : 1;
    return count == 0 ? 0 : count / static_cast<double>(got.count());
}

std::string firstFaultIn(const std::string& message) {
    return "The first fault is that " + message.substr(0, message.find('\n'));
}

Tensor reversed(const Tensor& tensor) {
    Tensor result(tensor.dtype(), tensor.dims());
    for (int64_t i = 0; i < tensor.count(); ++i) result.set(i, tensor.at(tensor.count() - 1 - i));
    return result;
}

Tensor stacked(const Tensor& a, const Tensor& b, int axis) {
    Dims dims = a.dims();
    dims[axis] *= 2;
    Tensor both(a.dtype(), dims);
    const int64_t run = elementCount(Dims(a.dims().begin() + axis, a.dims().end())) * byteSize(a.dtype());
    for (int64_t start = 0; start < a.byteCount(); start += run) {
        std::memcpy(both.bytes() + 2 * start, a.bytes() + start, run);
        std::memcpy(both.bytes() + 2 * start + run, b.bytes() + start, run);
    }
    return both;
}

class Prover {
public:
    Prover(const Graph& before, const Graph& after, Claim claim, std::stop_token stop)
        : before_(before),
          known_(before),
          after_(claim == Claim::SameOnceExported ? throughOnnx(after) : after),
          claim_(claim),
          stop_(std::move(stop)) {}

    Proof prove(Request data) {
        const std::string source = data.feeds.empty() ? "sample data" : "the given data";
        data.sampleMissing = true;
        data.trialSizes = chooseTrialSizes(before_, known_, withSizesOf(data.feeds, before_, known_, data.trialSizes));
        data = withEveryInputFed(session_, before_, data, stop_);
        const Results expected = run(before_, data);
        if (!expected.failures.empty())
            return {{},
                    fmt::format("The results were not compared, since the model does not run on {}. Give its inputs "
                                "data that it takes. {}",
                                source, firstFaultIn(expected.failures[0].reason))};
        compare(data, expected.tensors, source);
        const bool isBatched = compareBatch(data, expected);
        return {largest_,
                fmt::format("On {}{}, the results {}.", source, isBatched ? ", and on twice the batch" : "",
                            largest_ == 0 ? "are the same"
                                          : fmt::format("differ by at most {:.1e} of their largest value", largest_))};
    }

private:
    Results run(const Graph& model, Request request) {
        request.observed.clear();
        for (const Slot slot : nodesWithRole(model, Role::Output)) request.observed.push_back({model.idOf(slot)});
        return session_.run(model, request, stop_);
    }

    void compare(const Request& data, const std::vector<std::optional<Tensor>>& expected, const std::string& source) {
        const Results got = run(after_, data);
        if (!got.failures.empty())
            throw Error("afterwards the model does not run on {}: {}", source, got.failures[0].reason);
        const double tolerance = toleranceFor(before_, known_, claim_);
        const std::vector<Slot> outputs = nodesWithRole(before_, Role::Output);
        for (size_t k = 0; k < expected.size(); ++k) {
            if (!expected[k]) continue;
            const double difference = differenceBetween(*got.tensors[k], *expected[k]);
            largest_ = std::max(largest_, difference);
            if (difference <= tolerance) continue;
            throw Error("on {}, the output {} {}{}", source, quote(before_.idOf(outputs[k])),
                        describeFailure(*got.tensors[k], *expected[k], difference, tolerance), advice(data));
        }
    }

    static std::string describeFailure(const Tensor& got, const Tensor& expected, double difference, double tolerance) {
        if (got.dims() != expected.dims())
            return fmt::format("is {}, not {}", toString(got.dims()), toString(expected.dims()));
        if (std::isinf(difference)) return "has NaN or infinity in other places";
        return fmt::format("changes by {:.1e} of its largest value, and rounding explains {:g}", difference, tolerance);
    }

    /// Names the node at which float16 first overflows, or else the one that loses the most.
    std::string advice(const Request& data) {
        if (claim_ != Claim::SameInFloat16) return {};
        ExpectedValues expected = valuesOf(session_, before_, data, stop_);
        std::erase_if(expected, [&](const auto& value) {
            return after_.find(value.first) && after_.find(value.first)->inputs.empty();
        });
        const std::vector<ValueError> ranked = compareValues(session_, after_, data, expected, stop_).worstFirst();
        if (ranked.empty()) return {};
        return fmt::format(". The node {} loses the most: keep it in float32 with --except",
                           quote(ranked[0].value.node));
    }

    /// The name that a batch has been given, if one has been freed: a first size of one, or one that is called so.
    std::optional<Size> freedBatch(const Inference& inference) const {
        for (const Slot input : nodesWithRole(before_, Role::Input)) {
            const Fact* old = known_.fact({input});
            const Fact* now = inference.fact({after_.slotOf(before_.idOf(input))});
            for (int axis = 0; old && now && axis < old->rank(); ++axis) {
                const std::optional<std::string> name =
                    old->shape[axis].isNumber() ? now->shape[axis].name() : std::nullopt;
                if (name && (name->starts_with("batch") || (axis == 0 && old->shape[0] == 1))) return now->shape[axis];
            }
        }
        return std::nullopt;
    }

    /// Where the batch has been freed, each half of a double batch must give what it gave alone.
    bool compareBatch(const Request& data, const Results& expected) {
        const Inference inference(after_);
        const std::optional<Size> batch = claim_ == Claim::Same ? freedBatch(inference) : std::nullopt;
        if (!batch) return false;
        const auto batchAxisOf = [&](const std::string& id) -> std::optional<int> {
            const Fact* old = known_.fact({before_.slotOf(id)});
            const Fact* now = inference.fact({after_.slotOf(id)});
            if (!old || !now || old->rank() == 0) return std::nullopt;
            if (std::ranges::count(now->shape, *batch) == 1)
                return std::ranges::find(now->shape, *batch) - now->shape.begin();
            return old->shape[0] == 1 && !now->shape[0].isNumber() ? std::optional(0) : std::nullopt;
        };
        Request second = data;
        Request both = data;
        for (const auto& [id, tensor] : data.feeds)
            if (const std::optional<int> axis = batchAxisOf(id))
                both.feeds[id] = stacked(tensor, second.feeds[id] = reversed(tensor), *axis);
        Results wanted = run(before_, second);
        if (!wanted.failures.empty()) return false;
        for (size_t k = 0; const Slot output : nodesWithRole(before_, Role::Output)) {
            std::optional<Tensor>& tensor = wanted.tensors[k];
            const std::optional<int> axis = batchAxisOf(before_.idOf(output));
            const bool isBatched = axis && tensor->dims() == expected.tensors[k]->dims();
            tensor = isBatched ? std::optional(stacked(*expected.tensors[k], *tensor, *axis)) : std::nullopt;
            ++k;
        }
        compare(both, wanted.tensors, "twice the batch");
        return std::ranges::any_of(wanted.tensors, &std::optional<Tensor>::has_value);
    }

    const Graph& before_;
    Inference known_;
    Graph after_;
    Claim claim_;
    std::stop_token stop_;
    Session session_{BackendKind::Cpu};
    double largest_ = 0;
};

}  // namespace

Proof prove(const Graph& before, const Graph& after, Claim claim, Request data, const std::stop_token& stop) {
    return Prover(before, after, claim, stop).prove(std::move(data));
}

}  // namespace sw::surgery
