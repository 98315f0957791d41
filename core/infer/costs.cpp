#include "core/infer/costs.h"

#include <set>

#include <fmt/core.h>
#include "core/infer/place.h"
#include "core/ops/layer.h"
#include "core/ops/rule.h"

namespace sw {
namespace {

template <typename Sum>
Size unlessVast(Sum sum) {
    try {
        return sum();
    } catch (const SizeOverflow&) {
        return Size::unknown();
    }
}

void collectParameters(const Graph& graph, const Inference& inference, Slot slot, std::set<Slot>& constants) {
    if (inference.checked(slot).ownsWeights && !inference.outputs(slot).empty()) constants.insert(slot);
    const std::vector<InputSpec>& ports = inference.checked(slot).inputs.ports;
    for (size_t port = 0; port < std::min(ports.size(), graph.sources(slot).size()); ++port) {
        const Source source = graph.sources(slot)[port];
        if (ports[port].wiring == Wiring::DecidesShape || !inference.fact(source)) continue;
        if (inference.checked(source.slot).is(Role::Constant)) constants.insert(source.slot);
    }
}

Size elementsHeldBy(const NodeAt& at) {
    if (!at.checked().ownsWeights) return elementCount(at.inference.outputs(at.slot)[0].shape);
    Size total;
    for (const Weight& weight : wiredFormOf(at.checked(), at.inputFacts()).weights)
        total = total + elementCount(weight.dims);
    return total;
}

/// Of constants, and of layers that own weights.
Size elementsIn(const Graph& graph, const Inference& inference, const std::set<Slot>& constants) {
    return unlessVast([&] {
        Size total;
        for (Slot constant : constants) total = total + elementsHeldBy({graph, inference, constant});
        return total;
    });
}

void addTo(Cost& sum, const Cost& more) {
    for (Size Cost::* part : {&Cost::parameters, &Cost::arithmetic, &Cost::bytes})
        sum.*part = unlessVast([&] { return sum.*part + more.*part; });
}

Size arithmeticAt(const Graph& graph, const Inference& inference, Slot slot) {
    const CheckedNode& node = inference.checked(slot);
    if (node.op && !node.op->work && !node.is(Role::Opaque)) return 0;
    if (inference.outputs(slot).empty() || !node.op || !node.op->work) return Size::unknown();
    const std::vector<const Fact*> inputs = NodeAt{graph, inference, slot}.inputFacts();
    return unlessVast([&] {
        return node.ownsWeights ? arithmeticOfLayer(node, inputs)
                                : arithmeticOf(node, inputs, inference.outputs(slot)[0]);
    });
}

Size bytesOf(const Inference& inference, Slot slot) {
    if (inference.checked(slot).is(Role::Output) ||
        (inference.checked(slot).is(Role::Input) && inference.scope().block))
        return 0;
    if (std::ssize(inference.outputs(slot)) < inference.checked(slot).outputCount) return Size::unknown();
    return unlessVast([&] {
        Size total;
        for (const Fact& fact : inference.outputs(slot)) {
            total =
                total + elementCount(fact.shape) * (fact.foreignType.empty() ? byteSize(fact.dtype) : Size::unknown());
        }
        return total;
    });
}

/// Without the parameters that it reads from constants of its own graph, which it may share with others.
Cost apartFromConstants(const Graph& graph, const Inference& inference, Slot slot) {
    if (inference.uses(slot).empty()) return {0, arithmeticAt(graph, inference, slot), bytesOf(inference, slot)};
    Cost inside;
    for (const Use& use : inference.uses(slot))
        if (use.isTaken) addTo(inside, totalCost(*use.graph, *use.inference));
    return inside;
}

/// Follows which values are alive while a graph runs.
class LiveValues {
public:
    LiveValues(const Graph& graph, const Inference& inference, const std::function<bool(const Node&)>& isOneKernel)
        : graph_(graph), inference_(inference), isOneKernel_(isOneKernel) {
        for (const Slot slot : graph.nodeSlots())
            for (const Source source : graph.sources(slot)) ++readsLeft_[{source.slot, source.port}];
    }

    Size peak() {
        std::vector<Slot> order = inference_.topology().order;
        std::ranges::stable_partition(order, [&](Slot slot) { return inference_.checked(slot).is(Role::Input); });
        for (const Slot slot : order) {
            if (inference_.checked(slot).is(Role::Output)) continue;
            run(slot);
            if (!live_.isNumber() || !peak_.isNumber()) return Size::unknown();
        }
        return peak_;
    }

private:
    Size bytesAt(Source value) const {
        if (!graph_.node(value.slot) || inference_.dependence(value.slot) == Dependence::Constants) return 0;
        const Fact* fact = inference_.fact(value);
        if (!fact || !fact->foreignType.empty()) return Size::unknown();
        const Size count = elementCount(fact->shape);
        std::map<std::string, Size> ones;
        for (const std::string& name : count.names()) ones[name] = 1;
        return count.isOwnOrUnknown() ? Size::unknown() : count.substituted(ones) * byteSize(fact->dtype);
    }

    void reach(const Size& bytes) {
        if (peak_.isNumber()) peak_ = bytes.isNumber() ? std::max(peak_.number(), bytes.number()) : Size::unknown();
    }

    void run(Slot slot) {
        Size released;
        for (const Source source : graph_.sources(slot))
            if (--readsLeft_[{source.slot, source.port}] == 0) released = released + bytesAt(source);
        for (const Use& use : inference_.uses(slot))
            if (use.isTaken && !isOneKernel_(*graph_.node(slot)))
                reach(live_ - released + peakActivationBytes(*use.graph, *use.inference, isOneKernel_));
        for (int port = 0; port < inference_.checked(slot).outputCount; ++port) {
            live_ = live_ + bytesAt({slot, port});
            if (!readsLeft_.contains({slot, port})) released = released + bytesAt({slot, port});
        }
        reach(live_);
        live_ = live_ - released;
    }

    const Graph& graph_;
    const Inference& inference_;
    const std::function<bool(const Node&)>& isOneKernel_;
    std::map<std::pair<Slot, int>, int> readsLeft_;
    Size live_;
    Size peak_;
};

}  // namespace

Cost costOf(const Graph& graph, const Inference& inference, Slot slot) {
    std::set<Slot> constants;
    collectParameters(graph, inference, slot, constants);
    Cost cost = apartFromConstants(graph, inference, slot);
    cost.parameters = unlessVast([&] { return cost.parameters + elementsIn(graph, inference, constants); });
    return cost;
}

Size peakActivationBytes(const Graph& graph, const Inference& inference,
                         const std::function<bool(const Node&)>& isOneKernel) {
    return unlessVast([&] { return LiveValues(graph, inference, isOneKernel).peak(); });
}

Size parametersOf(const Graph& graph, const Inference& inference, const std::vector<Slot>& nodes) {
    Cost total;
    std::set<Slot> constants;
    for (const Slot slot : nodes) {
        collectParameters(graph, inference, slot, constants);
        for (const Use& use : inference.uses(slot))
            if (use.isTaken) addTo(total, {parametersOf(*use.graph, *use.inference, use.inference->topology().order)});
    }
    addTo(total, {elementsIn(graph, inference, constants)});
    return total.parameters;
}

std::string briefCount(const Size& count) {
    if (!count.isNumber() || count.number() < 10000) return toString(count);
    auto scaled = static_cast<double>(count.number());
    const char* prefix = " kMGTPE";
    while (scaled >= 999.5) {
        scaled /= 1000;
        ++prefix;
    }
    return fmt::format("{:.3g} {}", scaled, *prefix);
}

Cost totalCost(const Graph& graph, const Inference& inference) {
    return totalCost(graph, inference, inference.topology().order);
}

Cost totalCost(const Graph& graph, const Inference& inference, const std::vector<Slot>& nodes) {
    Cost total;
    std::set<Slot> constants;
    for (Slot slot : nodes) {
        collectParameters(graph, inference, slot, constants);
        addTo(total, apartFromConstants(graph, inference, slot));
    }
    addTo(total, {elementsIn(graph, inference, constants)});
    return total;
}

}  // namespace sw
