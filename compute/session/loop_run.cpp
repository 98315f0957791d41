#include "compute/session/loop_run.h"

#include <cstring>

#include <algorithm>
#include "core/infer/inference.h"
#include "core/ops/rule.h"
#include "core/tensor/limits.h"

namespace sw {
namespace {

Tensor sliceOf(const Tensor& whole, int64_t index) {
    Tensor slice(whole.dtype(), {whole.dims().begin() + 1, whole.dims().end()});
    std::memcpy(slice.bytes(), whole.bytes() + index * slice.byteCount(), slice.byteCount());
    return slice.withQuantization(whole.quantization());
}

/// What one output of a body gives in each iteration.
class Stack {
public:
    void push(const Tensor& value) {
        if (count_++ == 0) type_ = value.type();
        if (value.type() != type_ || value.items())
            Rule::fail(Code::ShapeMismatch, {}, "cannot stack {} on {}, in iteration {}", toString(value.type()),
                       toString(type_), count_ - 1);
        // Growing the list and copying it out each need it twice over.
        if (std::ssize(bytes_) + value.byteCount() > memoryLimit() / 4)
            Rule::fail(Code::TooLarge, {}, "has stacked {} in {} iterations, and memory is running out",
                       describeBytes(static_cast<double>(bytes_.size())), count_ - 1);
        bytes_.insert(bytes_.end(), value.bytes(), value.bytes() + value.byteCount());
    }

    Tensor whole() const {
        Dims dims = *toDims(type_.shape);
        dims.insert(dims.begin(), count_);
        Tensor result(type_.dtype, dims);
        std::ranges::copy(bytes_, result.bytes());
        return result.withQuantization(type_.quantization);
    }

private:
    TensorType type_;
    int64_t count_ = 0;
    std::vector<std::byte> bytes_;
};

bool holds(const Tensor& condition) {
    if (condition.dtype() != DType::Bool || condition.count() != 1)
        Rule::failAttribute("body", "needs a single bool from its body's first output, not {}",
                            toString(condition.type()));
    return condition.at(0).integer() != 0;
}

}  // namespace

LoopRun::LoopRun(Session& session, plan::LoopCall call)
    : session_(session),
      call_(std::move(call)),
      firstCarried_(call_.checked.is(Role::Loop) ? 2 : 0),
      firstSlice_(firstCarried_ + call_.checked.attrs.integer("carried")),
      firstFurther_(firstSlice_ + (call_.checked.is(Role::Scan) ? call_.checked.attrs.integer("scanned") : 0)) {
    call_.arguments.resize(call_.bodyScope.block->inputs.size());
}

Results LoopRun::run(const HeldValues& held, const std::stop_token& stop) {
    std::vector<std::optional<Tensor>> given;
    for (auto value = call_.values.begin(); const auto& argument : call_.arguments)
        given.push_back(!argument         ? std::nullopt
                        : argument->fixed ? argument->fixed
                                          : held.at(*value++).as(argument->fact));
    Results results;
    std::vector<Problem> problems;
    collectFailure(problems, [&] { iterate(std::move(given), results, stop); });
    for (const Problem& problem : problems)
        results.failures.push_back({call_.prefix + call_.node.id, describe(call_.node, problem, call_.prefix)});
    if (!results.failures.empty()) results.tensors.clear();
    return results;
}

void LoopRun::iterate(std::vector<std::optional<Tensor>> given, Results& results, const std::stop_token& stop) {
    const bool scans = call_.checked.is(Role::Scan);
    const int64_t count = scans ? given[firstSlice_]->dims()[0] : given[0] ? given[0]->at(0).integer() : INT64_MAX;
    bool goesOn = scans || !given[1] || holds(*given[1]);
    const size_t firstResult = scans ? 0 : 1;
    const size_t carried = firstSlice_ - firstCarried_;
    std::vector<Stack> stacks(call_.bodyScope.block->outputs.size() - firstResult - carried);

    int64_t iteration = 0;
    for (; iteration < count && goesOn; ++iteration) {
        throwIfCancelled(stop);
        if (iteration == maxUncountedIterations && count >= INT32_MAX)
            Rule::fail(Code::TooLarge, {}, "has not ended after {} iterations. If it needs more, give it a count",
                       iteration);
        Results body = runBody(argumentsAt(iteration, given), stop);
        if (body.fallbacks.size() > results.fallbacks.size()) results.fallbacks = std::move(body.fallbacks);
        for (const NodeNote& failure : body.failures)
            results.failures.push_back({failure.node, fmt::format("in iteration {}, {}", iteration, failure.reason)});
        if (!results.failures.empty()) return;
        goesOn = scans || holds(*body.tensors[0]);
        for (size_t k = 0; k < carried; ++k) given[firstCarried_ + k] = body.tensors[firstResult + k];
        for (size_t k = 0; k < stacks.size(); ++k) stacks[k].push(*body.tensors[firstResult + carried + k]);
    }
    for (size_t k = firstCarried_; k < firstSlice_; ++k) results.tensors.push_back(given[k]);
    if (iteration == 0 && !stacks.empty()) {
        std::ranges::copy(emptyStacks(given), std::back_inserter(results.tensors));
        return;
    }
    for (const Stack& stack : stacks) results.tensors.emplace_back(stack.whole());
}

std::vector<Tensor> LoopRun::argumentsAt(int64_t iteration, const std::vector<std::optional<Tensor>>& given) const {
    std::vector<Tensor> arguments;
    if (call_.checked.is(Role::Loop))
        arguments = {Tensor::filled(DType::Int64, {}, iteration), Tensor::filled(DType::Bool, {}, true)};
    for (size_t k = firstCarried_; k < given.size(); ++k)
        arguments.push_back(k >= firstSlice_ && k < firstFurther_ ? sliceOf(*given[k], iteration) : *given[k]);
    return arguments;
}

bool LoopRun::isFixed(size_t argument) const {
    return argument < firstCarried_ ? argument == 1 : argument >= firstFurther_ && call_.arguments[argument]->fixed;
}

std::vector<plan::Argument> LoopRun::bodyArguments(const std::vector<Tensor>& values) const {
    std::vector<plan::Argument> arguments;
    for (size_t k = 0; k < values.size(); ++k) {
        plan::Argument& argument = arguments.emplace_back(plan::Argument{{values[k].type()}});
        if (isFixed(k)) argument.fixed = values[k];
        if (isFixed(k) && values[k].count() <= mostKnownElements && !values[k].items())
            argument.fact.constant = values[k];
    }
    return arguments;
}

Results LoopRun::runBody(const std::vector<Tensor>& arguments, const std::stop_token& stop) {
    std::string sizes;
    std::vector<Tensor> inputs;
    for (size_t k = 0; k < arguments.size(); ++k) {
        if (k >= firstCarried_ && k < firstSlice_) sizes += planKeyOf(arguments[k].type());
        if (!isFixed(k)) inputs.push_back(arguments[k]);
    }
    std::unique_ptr<StagedRun>& body = bodies_[sizes];
    if (body) {
        for (size_t k = 0; k < inputs.size(); ++k) body->setInput(k, inputs[k]);
    } else {
        const auto lower = [this, typed = bodyArguments(arguments)](plan::StageRunner& runner,
                                                                    const std::stop_token& token) {
            return plan::lowerBody(call_.bodyScope, typed, runner, {.stop = token});
        };
        body = std::make_unique<StagedRun>(session_, lower, plan::Runs::Many, stop, std::move(inputs));
    }
    body->run(stop);
    return body->takeResults(stop);
}

std::vector<Tensor> LoopRun::emptyStacks(const std::vector<std::optional<Tensor>>& given) const {
    Scope scope = call_.bodyScope;
    if (firstCarried_ > 0) scope.arguments = {makeFact(DType::Int64, {}), makeFact(DType::Bool, {})};
    for (size_t k = firstCarried_; k < given.size(); ++k) {
        Fact fact = k >= firstFurther_ ? call_.arguments[k]->fact : Fact{given[k]->type()};
        if (k >= firstSlice_ && k < firstFurther_) fact.shape.erase(fact.shape.begin());
        scope.arguments.emplace_back(std::move(fact));
    }
    const Block& body = *scope.block;
    const Inference inference(*body.graph, std::move(scope));
    std::vector<Tensor> stacks;
    for (size_t k = firstSlice_ - firstCarried_ / 2; k < body.outputs.size(); ++k) {
        const Fact* each = inference.fact({body.outputs[k]});
        if (!each)
            Rule::fail(Code::BadRank, {}, "runs no iteration, so nothing tells the type of {}",
                       quote(body.graph->idOf(body.outputs[k])));
        Dims dims{0};
        for (const Size& size : each->shape) dims.push_back(size.isNumber() ? size.number() : 0);
        stacks.emplace_back(each->dtype, dims);
    }
    return stacks;
}

}  // namespace sw
