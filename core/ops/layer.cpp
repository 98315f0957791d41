#include "core/ops/layer.h"

#include <map>
#include <mutex>

#include <set>

#include "core/ops/constants.h"
#include "core/ops/fill.h"
#include "core/ops/lowering.h"
#include "core/ops/rule.h"
#include "core/ops/source_data.h"

namespace sw {
namespace {

/// The facts of a wired form and, when it is lowered, its values.
class FormValues {
public:
    struct Entry {
        Fact fact;
        std::optional<Ref> value;
    };

    FormValues(const WiredForm& form, std::span<const Fact* const> facts) {
        for (int port = 0; port < std::ssize(facts); ++port)
            if (facts[port]) entries_[WiredForm::input(port).node] = {{*facts[port]}};
        for (const Weight& weight : form.weights)
            entries_[WiredForm::wireOf(weight).node] = {{makeFact(form.dtype, toShape(weight.dims))}};
    }

    Entry& operator[](const Wire& wire) { return entries_.at(wire.node)[wire.port]; }

    std::vector<const Fact*> factsFor(const Node& step) {
        std::vector<const Fact*> facts;
        for (const Wire& wire : step.inputs) facts.push_back(wire.isWired() ? &(*this)[wire].fact : nullptr);
        return facts;
    }

    /// With a builder, it also lowers the step if all that it reads has a value.
    Findings add(const Node& step, prim::Builder* builder = nullptr) {
        const std::vector<const Fact*> facts = factsFor(step);
        std::vector<std::optional<Ref>> inputs;
        for (const Wire& wire : step.inputs) {
            inputs.push_back(wire.isWired() ? (*this)[wire].value : std::nullopt);
            if (wire.isWired() && !inputs.back()) builder = nullptr;
        }
        const CheckedNode checked(step);
        Findings findings = checked.isSound() ? applyRule(checked, facts) : Findings{{}, checked.problems};
        const std::vector<Ref> values =
            builder ? lowerNode(checked, *builder, inputs, facts, findings.outputs) : std::vector<Ref>();
        for (size_t port = 0; port < findings.outputs.size(); ++port)
            entries_[step.id].push_back({findings.outputs[port], builder ? std::optional(values[port]) : std::nullopt});
        return findings;
    }

    void addWeights(const CheckedNode& node, const WiredForm& form, prim::Builder& builder) {
        for (size_t k = 0; const Tensor& tensor : weightValues(node, form))
            (*this)[WiredForm::wireOf(form.weights[k++])].value = builder.constant(tensor);
    }

private:
    std::map<std::string, std::vector<Entry>> entries_;
};

/// A step's problem speaks of the step's ports. Those stay that are also the layer's.
Problem asProblemOfLayer(Problem problem, const Node& step) {
    const auto isShared = [&](int port) {
        return port < std::ssize(step.inputs) && step.inputs[port] == WiredForm::input(port);
    };
    if (std::ranges::all_of(problem.ports, isShared)) return problem;
    return {.code = problem.code, .complaint = problem.complaint, .ports = {0}, .severity = problem.severity};
}

/// Continues a sentence that begins with the node. Empty if the trained weights serve it.
std::string misfitOf(const CheckedNode& node, const WiredForm& form) {
    const TrainedWeights& trained = *node.ownership->trained;
    if (!trained.problem.empty()) return "cannot read its trained weights: " + trained.problem;
    const std::string file = quote(trained.file.substr(trained.file.rfind('/') + 1));
    for (const Weight& weight : form.weights) {
        const std::string name = fullNameOf(node, weight);
        const auto found = trained.tensors.find(name);
        if (found == trained.tensors.end())
            return fmt::format("needs the tensor {}, which {} does not hold", quote(name), file);
        if (found->second.dims() != weight.dims || !isFloat(found->second.dtype()))
            return fmt::format("needs {} floats for {}, but {} holds {}", toString(weight.dims), quote(name), file,
                               toString(found->second.type()));
    }
    return "";
}

/// Every preview lowers its layers again. Given the same tensors, a device need not be sent them again either.
Tensor rememberedNoise(int64_t seed, const Weight& weight, DType dtype) {
    constexpr int64_t mostBytes = 256 << 20;
    static std::mutex mutex;
    static std::map<std::tuple<int64_t, double, double, DType, Dims>, Tensor> recent;
    static int64_t heldBytes = 0;
    const std::tuple key(seed, weight.centre, weight.spread, dtype, weight.dims);
    const std::scoped_lock lock(mutex);
    if (const auto found = recent.find(key); found != recent.end()) return found->second;
    Tensor noise =
        makeFill({"noise", seed, {{weight.centre - weight.spread, weight.centre + weight.spread}}}, dtype, weight.dims);
    if (noise.byteCount() > mostBytes) return noise;
    heldBytes += noise.byteCount();
    if (heldBytes > mostBytes) {
        recent.clear();
        heldBytes = noise.byteCount();
    }
    return recent[key] = noise;
}

Tensor seededValue(const CheckedNode& node, const Weight& weight, DType dtype) {
    const auto seed = static_cast<int64_t>(seedOf(fullNameOf(node, weight)) >> 2);
    if (node.is(Role::Constant)) {
        if (const std::optional<Tensor> written = writtenData(node.attrs, weight.dims, seed)) return *written;
        if (node.attachment) return *node.attachment->tensor;
    }
    return weight.spread == 0 ? Tensor::filled(dtype, weight.dims, weight.centre)
                              : rememberedNoise(seed, weight, dtype);
}

}  // namespace

bool ownsWeights(const Node& node) {
    const Operator* op = findOperator(node.op);
    if (!op || !op->layer.form) return false;
    const Value& given = node.attrs[op->layer.attribute];
    return op->layer.attribute.empty() || (!given.isNull() && given != false);
}

WiredForm wiredFormOf(const CheckedNode& node, std::span<const Fact* const> inputs) {
    std::vector<Problem> ignored;
    return node.op->layer.form(Rule(node.attrs, inputs, node.attachment.get(), ignored));
}

std::string fullNameOf(const CheckedNode& node, const Weight& weight) {
    return weight.name.empty() ? node.ownership->name : node.ownership->name + "." + weight.name;
}

std::vector<Tensor> weightValues(const CheckedNode& node, const WiredForm& form) {
    const WeightsPtr& trained = node.ownership->trained;
    const bool fits = trained && misfitOf(node, form).empty();
    std::vector<Tensor> values;
    for (const Weight& weight : form.weights) {
        values.push_back(fits ? trained->tensors.at(fullNameOf(node, weight)).castTo(form.dtype)
                              : seededValue(node, weight, form.dtype));
        values.back().load();
    }
    return values;
}

bool isTrained(const CheckedNode& node, const std::vector<Problem>& problems) {
    return node.ownership->trained && !hasErrors(problems) &&
           std::ranges::count(problems, Code::WeightsMismatch, &Problem::code) == 0;
}

Size arithmeticOfLayer(const CheckedNode& node, std::span<const Fact* const> inputs) {
    const WiredForm form = wiredFormOf(node, inputs);
    FormValues values(form, inputs);
    Size total;
    for (const NodePtr& step : form.steps.nodes()) {
        const Findings findings = values.add(*step);
        total = total + arithmeticOf(CheckedNode(*step), values.factsFor(*step), findings.outputs[0]);
    }
    return total;
}

std::vector<Fact> inferLayer(const CheckedNode& node, std::span<const Fact* const> inputs, Findings& findings) {
    const WiredForm form = wiredFormOf(node, inputs);
    for (const Weight& weight : form.weights) static_cast<void>(Size(elementCount(weight.dims)) * byteSize(form.dtype));
    FormValues values(form, inputs);
    for (const NodePtr& step : form.steps.nodes()) {
        const Findings found = values.add(*step);
        for (const Problem& problem : found.problems) {
            if (problem.severity == Severity::Error) Rule::fail(asProblemOfLayer(problem, *step));
            findings.problems.push_back(asProblemOfLayer(problem, *step));
        }
        std::ranges::copy(found.relations, std::back_inserter(findings.relations));
    }
    if (const std::string misfit = node.ownership->trained ? misfitOf(node, form) : ""; !misfit.empty()) {
        if (!node.attrs.boolean("allow_untrained")) Rule::fail({Code::WeightsMismatch, misfit});
        findings.problems.push_back({.code = Code::WeightsMismatch,
                                     .complaint = "is not trained: it " + misfit,
                                     .severity = Severity::Warning});
    }
    std::vector<Fact> outputs;
    for (const Wire& output : form.outputs) outputs.push_back(values[output].fact);
    return outputs;
}

std::vector<Ref> lowerLayer(const CheckedNode& node, prim::Builder& builder, std::span<const std::optional<Ref>> inputs,
                            std::span<const Fact* const> facts) {
    const WiredForm form = wiredFormOf(node, facts);
    FormValues values(form, facts);
    for (int port = 0; port < std::ssize(facts); ++port)
        if (facts[port]) values[WiredForm::input(port)].value = inputs[port];
    values.addWeights(node, form, builder);
    for (const NodePtr& step : form.steps.nodes()) values.add(*step, &builder);
    std::vector<Ref> outputs;
    for (const Wire& output : form.outputs) outputs.push_back(*values[output].value);
    return outputs;
}

WiredNodes withWeightsWired(const CheckedNode& node, std::span<const Fact* const> inputs) {
    const WiredForm form = wiredFormOf(node, inputs);
    FormValues values(form, inputs);
    prim::Builder builder;
    values.addWeights(node, form, builder);
    WiredNodes wired;
    std::set<std::string> constants;
    const auto resolved = [&](Wire wire) {
        if (!wire.isWired() || !values[wire].value) return wire;
        const auto weight = std::ranges::find(form.weights, wire, &WiredForm::wireOf);
        Node constant = constantNode(builder.valueOf(*values[wire].value));
        constant.id = fullNameOf(node, weight != form.weights.end() ? *weight
                                       : wire.port == 0             ? Weight{wire.node}
                                                        : Weight{fmt::format("{}_{}", wire.node, wire.port)});
        if (constants.insert(constant.id).second) wired.nodes.push_back(constant);
        return Wire{constant.id};
    };
    for (const NodePtr& step : form.steps.nodes()) {
        values.add(*step, &builder);
        if (values[{step->id}].value) continue;
        Node kept = *step;
        std::ranges::transform(kept.inputs, kept.inputs.begin(), resolved);
        wired.nodes.push_back(std::move(kept));
    }
    std::ranges::transform(form.outputs, std::back_inserter(wired.outputs), resolved);
    return wired;
}

}  // namespace sw
