#include "core/infer/uses.h"

#include "core/infer/inference.h"
#include "core/ops/stated_types.h"

namespace sw {
namespace {

using MaybeFacts = std::vector<std::optional<Fact>>;

MaybeFacts copied(std::span<const Fact* const> facts) {
    MaybeFacts copies;
    for (const Fact* fact : facts) copies.push_back(fact ? std::optional(*fact) : std::nullopt);
    return copies;
}

ScanAxis listedAxis(const Attributes& attrs, std::string_view axes, std::string_view reversed, size_t index, int rank) {
    const auto entry = [&](std::string_view name) {
        return index < attrs.integers(name).size() ? attrs.integers(name)[index] : 0;
    };
    if (entry(axes) < -rank || entry(axes) >= rank)
        Rule::fail({Code::BadAxis,
                    fmt::format("has {} in {}, for a tensor of rank {}", entry(axes), quote(axes), rank),
                    {},
                    std::string(axes)});
    return {static_cast<int>((entry(axes) + rank) % rank), entry(reversed) != 0};
}

/// What holds for both values. Empty if their ranks differ.
std::optional<Fact> eitherOf(const std::optional<Fact>& a, const std::optional<Fact>& b, std::string_view both,
                             size_t index) {
    if (!a || !b) return std::nullopt;
    if (*a == *b) return a;
    if (a->typeName() != b->typeName() || a->quantization != b->quantization || !a->items != !b->items)
        Rule::fail(Code::DTypeMismatch, {}, "needs one type for value {} {}, but has {} and {}", index, both,
                   toString(*a), toString(*b));
    const std::optional<Shape> shape = commonShape(a->shape, b->shape);
    if (!shape) return std::nullopt;
    Fact either = withShape(*a, *shape);
    either.foreignType = a->foreignType;
    if (a->items) {
        const auto isEmpty = [](const Fact& fact) { return fact.items->shapes && fact.items->shapes->empty(); };
        const std::optional<Shape>& first = (isEmpty(*a) ? b : a)->items->common;
        const std::optional<Shape>& second = (isEmpty(*b) ? a : b)->items->common;
        either.items =
            a->items == b->items
                ? a->items
                : Items{a->items->isOptional, {}, first && second ? commonShape(*first, *second) : std::nullopt};
    }
    return either;
}

/// A body may read a sequence only in the iterations that find it filled. False if no sequence had known items.
bool forgetItems(std::span<std::optional<Fact>> carried) {
    bool forgot = false;
    for (std::optional<Fact>& fact : carried) {
        if (!fact || !fact->items || !fact->items->shapes) continue;
        fact->items = Items{fact->items->isOptional};
        fact->shape = unknownShape(fact->rank());
        forgot = true;
    }
    return forgot;
}

class UseInference {
public:
    UseInference(InferredNode& node, const std::string& id, std::span<const Fact* const> inputs, const Scope& scope)
        : node_(node), checked_(node.checked), id_(id), inputs_(inputs), scope_(scope) {}

    MaybeFacts outputs() {
        if (checked_.is(Role::Block)) return ofBlock();
        checkControlInputs(checked_, inputs_);
        return checked_.is(Role::If) ? ofBranches() : ofLoop();
    }

private:
    MaybeFacts enter(size_t body, MaybeFacts arguments, int64_t copy = 0) {
        Scope inner = scopeWithin(scope_, id_, checked_, body, copy);
        inner.arguments = std::move(arguments);
        const Block& block = *checked_.bodies[body];
        const auto inference = std::make_shared<const Inference>(*block.graph, std::move(inner));
        node_.uses.push_back({block.graph.get(), inference});
        std::vector<const Fact*> outputs;
        for (const Slot output : block.outputs) outputs.push_back(inference->fact({output}));
        return copied(outputs);
    }

    bool lastUseFails() const { return node_.uses.back().inference->errorCount() > 0; }

    MaybeFacts ofBlock() {
        MaybeFacts arguments = copied(inputs_);
        for (int64_t copy = 0;;) {
            MaybeFacts outputs = enter(0, arguments, copy);
            // Later copies would only repeat a fault.
            if (++copy == checked_.attrs.integer("repeat") || lastUseFails()) return outputs;
            std::ranges::move(outputs, arguments.begin());
        }
    }

    MaybeFacts ofBranches() {
        const std::array branches{enter(0, copied(inputs_.subspan(1))), enter(1, copied(inputs_.subspan(1)))};
        if (inputs_[0] && inputs_[0]->constant) {
            const size_t taken = inputs_[0]->constant->at(0).integer() != 0 ? 0 : 1;
            node_.uses[1 - taken].isTaken = false;
            return branches[taken];
        }
        const std::vector<Fact> stated = statedFacts(checked_.attrs["outputs"]);
        MaybeFacts outputs;
        for (size_t k = 0; k < branches[0].size(); ++k) {
            outputs.push_back(eitherOf(branches[0][k], branches[1][k], "in both branches", k));
            if (!outputs[k] && k < stated.size()) outputs[k] = stated[k];
        }
        return outputs;
    }

    /// A carried size that one iteration changes gets a name, and the body is inferred once more with that.
    MaybeFacts ofLoop() {
        const size_t skipped = checked_.is(Role::Loop) ? 1 : 0;
        const size_t carried = checked_.attrs.integer("carried");
        MaybeFacts arguments = firstArguments(checked_, inputs_);
        MaybeFacts results;
        MaybeFacts outputs(carried);
        for (bool again = true, first = true; again; first = false) {
            node_.uses.clear();
            results = enter(0, arguments);
            if (first && lastUseFails() && forgetItems(std::span(arguments).subspan(2 * skipped, carried))) {
                node_.uses.clear();
                results = enter(0, arguments);
            }
            again = false;
            for (size_t k = 0; k < carried; ++k) {
                std::optional<Fact>& argument = arguments[2 * skipped + k];
                outputs[k] = eitherOf(argument, results[skipped + k], "before and after an iteration", k);
                if (!first || lastUseFails() || !argument ||
                    (outputs[k] && *outputs[k] == static_cast<const TensorType&>(*argument)))
                    continue;
                again = true;
                argument = outputs[k];
                for (size_t axis = 0; argument && axis < argument->shape.size(); ++axis)
                    if (argument->shape[axis].isUnknown())
                        argument->shape[axis] = ownSize(scope_.prefix + id_ + "/carried", static_cast<int>(k), axis);
            }
        }
        if (skipped > 0 && results[0] &&
            (results[0]->dtype != DType::Bool || knownDifferent(elementCount(results[0]->shape), 1)))
            Rule::failAttribute("body", "needs a single bool from its body's first output, not {}",
                                toString(*results[0]));
        if (!std::ranges::all_of(outputs, &std::optional<Fact>::has_value) && !lastUseFails())
            followIterations(iterationCount(results.empty() ? std::nullopt : results[0]), outputs);
        for (size_t k = skipped + carried; k < results.size(); ++k)
            outputs.push_back(stacked(results[k], k - skipped - carried, results[0]));
        return outputs;
    }

    /// Where a carried value changes its rank, only inferring each iteration in turn tells how it ends.
    void followIterations(const Size& count, MaybeFacts& carried) const {
        constexpr int64_t mostFollowed = 2 * maxRank;
        if (!checked_.is(Role::Loop) || !count.isNumber() || count.number() > mostFollowed) return;
        const Block& body = *checked_.bodies[0];
        Scope inner = scopeWithin(scope_, id_, checked_, 0, 0);
        inner.arguments = firstArguments(checked_, inputs_);
        std::ranges::move(copied(inputs_.subspan(2, carried.size())), inner.arguments.begin() + 2);
        for (int64_t iteration = 0; iteration < count.number(); ++iteration) {
            inner.arguments[0]->constant = Tensor::filled(DType::Int64, {}, iteration);
            const Inference inference(*body.graph, inner);
            for (size_t k = 0; k < carried.size(); ++k) {
                const Fact* next = inference.fact({body.outputs[1 + k]});
                // An own name would stand for another size in each iteration.
                if (!next || !elementCount(next->shape).isNumber()) return;
                inner.arguments[2 + k] = *next;
            }
        }
        std::move(inner.arguments.begin() + 2, inner.arguments.begin() + 2 + std::ssize(carried), carried.begin());
    }

    std::optional<Fact> stacked(const std::optional<Fact>& each, size_t index,
                                const std::optional<Fact>& goesOn) const {
        if (!each) return std::nullopt;
        if (each->items) Rule::failAttribute("body", "cannot stack a {}. Carry it instead.", toString(*each));
        Shape shape = each->shape;
        const int axis = checked_.is(Role::Scan) ? stackedAxis(checked_.attrs, index, each->rank() + 1).axis : 0;
        shape.insert(shape.begin() + axis, iterationCount(goesOn));
        return withShape(*each, std::move(shape));
    }

    Size iterationCount(const std::optional<Fact>& goesOn) const {
        if (checked_.is(Role::Scan)) {
            const Fact* first = inputs_[checked_.attrs.integer("carried")];
            return first ? first->shape[scannedAxis(checked_.attrs, 0, first->rank()).axis] : Size::unknown();
        }
        const auto isTrue = [](const Fact& fact) { return fact.constant && fact.constant->at(0).integer() != 0; };
        const bool runsToCount =
            inputs_.size() > 1 && inputs_[0] && goesOn && isTrue(*goesOn) && (!inputs_[1] || isTrue(*inputs_[1]));
        const Size count = runsToCount ? elementsOf(*inputs_[0]).value_or(unknownShape(1))[0] : Size::unknown();
        if (count.isNumber()) return std::max<int64_t>(count.number(), 0);
        return count.isUnknown() ? Size::own(scope_.prefix + id_ + ".iterations") : count;
    }

    InferredNode& node_;
    const CheckedNode& checked_;
    const std::string& id_;
    std::span<const Fact* const> inputs_;
    const Scope& scope_;
};

std::optional<Problem> echoOf(const Use& use) {
    if (!use.isTaken || use.inference->errorCount() == 0) return std::nullopt;
    for (const Slot slot : use.inference->topology().order) {
        for (const Problem& problem : use.inference->problems(slot)) {
            if (problem.severity != Severity::Error) continue;
            if (problem.isEcho) return problem;
            return Problem{.code = problem.code,
                           .complaint = "has a fault inside: " +
                                        describe(*use.graph->node(slot), problem, use.inference->scope().prefix),
                           .isEcho = true};
        }
    }
    return std::nullopt;
}

}  // namespace

void inferUses(InferredNode& node, const std::string& id, std::span<const Fact* const> inputs, const Scope& scope) {
    node.findings = {{}, node.checked.problems};
    node.uses.clear();
    MaybeFacts outputs;
    collectFailure(node.findings.problems, [&] { outputs = UseInference(node, id, inputs, scope).outputs(); });
    for (const Use& use : node.uses) {
        if (const std::optional<Problem> echo = echoOf(use)) {
            node.findings.problems.push_back(*echo);
            return;
        }
    }
    for (size_t port = 0; port < outputs.size() && outputs[port]; ++port)
        node.findings.outputs.push_back(std::move(*outputs[port]));
}

void nameUnknownSizes(std::vector<Fact>& outputs, const std::string& prefix, const std::string& id) {
    for (int port = 0; Fact & fact : outputs) {
        for (size_t axis = 0; axis < fact.shape.size(); ++axis)
            if (const Size& size = fact.shape[axis]; !size.isNumber() && (size.isUnknown() || size == foundSize()))
                fact.shape[axis] = size.isUnknown() ? ownSize(prefix + id, port, axis) : Size::own(prefix + id);
        ++port;
    }
}

void checkControlInputs(const CheckedNode& node, std::span<const Fact* const> inputs) {
    const auto requireSingle = [&](int port, DType dtype) {
        const Fact* fact = port < std::ssize(inputs) ? inputs[port] : nullptr;
        if (!fact || (fact->dtype == dtype && !fact->items && !knownDifferent(elementCount(fact->shape), 1))) return;
        Rule::fail(fact->dtype == dtype ? Code::ShapeMismatch : Code::DTypeMismatch, {port},
                   "needs a single {} for its {}, not {}", toString(dtype), node.inputs.ports[port].name,
                   toString(*fact));
    };
    if (node.is(Role::If)) requireSingle(0, DType::Bool);
    if (node.is(Role::Loop)) {
        requireSingle(0, DType::Int64);
        requireSingle(1, DType::Bool);
    }
    if (!node.is(Role::Scan)) return;
    std::vector<Problem> none;
    const Rule rule(node.attrs, inputs, nullptr, none);
    std::optional<PortAxis> first;
    for (int k = 0; k < node.attrs.integer("scanned"); ++k) {
        const int port = k + static_cast<int>(node.attrs.integer("carried"));
        if (!inputs[port]) continue;
        if (inputs[port]->items)
            Rule::fail(Code::DTypeMismatch, {port}, "cannot cut a {} into slices", toString(*inputs[port]));
        const PortAxis cut{port, scannedAxis(node.attrs, k, inputs[port]->rank()).axis};
        if (!first) first = cut;
        rule.requireEqualSizes(*first, cut, "cannot scan its inputs together", "They need as many slices.");
    }
}

std::vector<std::optional<Fact>> firstArguments(const CheckedNode& node, std::span<const Fact* const> inputs) {
    MaybeFacts arguments = copied(inputs);
    const size_t first = node.is(Role::Loop) ? 2 : 0;
    const size_t scanned = first + node.attrs.integer("carried");
    if (node.is(Role::Loop)) {
        arguments.resize(std::max(arguments.size(), first));
        arguments[0] = makeFact(DType::Int64, {});
        // The body runs only while the condition holds.
        arguments[1] = makeFact(DType::Bool, {});
        arguments[1]->constant = Tensor::filled(DType::Bool, {}, true);
    }
    for (size_t k = first; k < scanned + (node.is(Role::Scan) ? node.attrs.integer("scanned") : 0); ++k) {
        if (!arguments[k]) continue;
        arguments[k] = Fact{static_cast<const TensorType&>(*inputs[k])};
        Shape& shape = arguments[k]->shape;
        if (k >= scanned) shape.erase(shape.begin() + scannedAxis(node.attrs, k - scanned, arguments[k]->rank()).axis);
    }
    return arguments;
}

ScanAxis scannedAxis(const Attributes& attrs, size_t index, int rank) {
    return listedAxis(attrs, "input_axes", "reversed_inputs", index, rank);
}

ScanAxis stackedAxis(const Attributes& attrs, size_t index, int rank) {
    return listedAxis(attrs, "output_axes", "reversed_outputs", index, rank);
}

}  // namespace sw
