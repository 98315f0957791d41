#include "compute/plan/lower_graph.h"

#include <algorithm>
#include <numeric>

#include "compute/plan/feeds.h"
#include "core/graph/topology.h"
#include "core/infer/inference.h"
#include "core/ops/lowering.h"
#include "core/ops/rule.h"
#include "core/ops/source_data.h"

namespace sw::plan {
namespace {

void requireRoomFor(const Fact& fact) {
    const int64_t bytes = elementCount(fact.shape).number() * byteSize(fact.dtype);
    if (bytes <= memoryLimit()) return;
    Rule::fail(Code::TooLarge, {}, "needs {} for its result, {}, and there is {} of memory",
               describeBytes(static_cast<double>(bytes)), toString(fact),
               describeBytes(static_cast<double>(memoryLimit())));
}

/// 0 if a size is not known.
double bytesOf(const TensorType& type) {
    auto bytes = static_cast<double>(byteSize(type.dtype));
    for (const Size& size : type.shape) bytes *= size.isNumber() ? static_cast<double>(size.number()) : 0;
    return bytes;
}

class GraphLowerer {
public:
    GraphLowerer(const Graph& graph, const Request& request, KnownValues knownValues)
        : graph_(graph),
          request_(request),
          knownValues_(knownValues),
          feeds_(request),
          nodes_(graph.slotCount()),
          values_(graph.slotCount()) {}

    LoweredGraph run(const std::stop_token& stop) {
        std::vector<Slot> roots;
        for (const Wire& wire : request_.observed) roots.push_back(graph_.slotOf(wire.node));
        const Topology topology = topologyOf(graph_, roots);
        // Any input that is fed may bind a name, even one that nothing observed reads.
        std::vector<Slot> concerned = topology.order;
        for (const auto& feed : request_.feeds) {
            if (graph_.find(feed.first)) concerned.push_back(graph_.slotOf(feed.first));
        }
        for (Slot slot : concerned) {
            CheckedNode& checked = nodes_[slot].checked = CheckedNode(*graph_.node(slot));
            if (!checked.is("input") || !checked.isSound()) continue;
            collectFailure(checked.problems, [&] { feeds_.bind(graph_.idOf(slot), checked.attrs); });
        }

        requireRoomForMadeUpData(topology.order, roots);

        LoweredGraph lowered;
        for (Slot slot : topology.order) {
            throwIfCancelled(stop);
            findShapeValues(slot);
            Findings& findings = nodes_[slot].findings = inferNode(graph_, nodes_, slot, topology.onCycle[slot]);
            if (isOpaque(slot)) {
                for (Problem& problem : findings.problems = nodes_[slot].checked.problems)
                    problem.severity = Severity::Error;
            } else if (!findings.outputs.empty()) {
                collectFailure(findings.problems, [&] { lower(slot); });
            }
            for (const Problem& problem : findings.problems) {
                if (problem.severity != Severity::Error) continue;
                lowered.failures.push_back({graph_.idOf(slot), describe(*graph_.node(slot), problem)});
                findings.outputs.clear();
            }
        }

        std::vector<Ref> outputs;
        for (size_t k = 0; k < roots.size(); ++k) {
            const int port = request_.observed[k].port;
            const Fact* fact = factOf(nodes_, {roots[k], port});
            lowered.types.push_back(fact ? std::optional<TensorType>(*fact) : std::nullopt);
            if (fact) outputs.push_back(values_[roots[k]][port]);
        }
        for (const prim::RunTimeCheck& check : builder_.checks()) {
            const Node& node = *graph_.node(check.origin);
            outputs.emplace_back(builder_, check.flag);
            lowered.deferred.push_back({{node.id, describe(node, {Code::BadIndex, check.complaint})}, check.origin});
        }
        lowered.inputNodes = std::move(inputNodes_);
        lowered.inputsDecideShapes = builder_.hasReadInput();
        lowered.program = builder_.finish(outputs);
        for (const std::vector<Ref>& ports : values_) {
            std::ranges::transform(ports, std::back_inserter(lowered.values.emplace_back()), &Ref::id);
        }
        lowered.inputs = builder_.inputs();
        return lowered;
    }

private:
    /// Filling takes time, so it waits until it is known that the results will fit beside it.
    void requireRoomForMadeUpData(const std::vector<Slot>& order, const std::vector<Slot>& roots) const {
        std::map<Slot, double> held;
        for (Slot slot : order) {
            const CheckedNode& checked = nodes_[slot].checked;
            if (!checked.isSound() || !(checked.is("input") || checked.is("constant"))) continue;
            if (!checked.attachment && !request_.feeds.contains(graph_.idOf(slot)))
                held[slot] = bytesOf(declaredType(checked.attrs));
        }
        const auto total = [&] {
            return std::accumulate(held.begin(), held.end(), 0.0,
                                   [](double sum, auto each) { return sum + each.second; });
        };
        constexpr double quickToFill = 64 << 20;
        if (total() < std::min(quickToFill, static_cast<double>(memoryLimit()))) return;
        const Inference inference(graph_);
        for (Slot root : roots) {
            while (graph_.node(root) && inference.checked(root).is("output") && inference.fact({root}))
                root = graph_.sources(root)[0].slot;
            if (const Fact* fact = inference.fact({root})) held[root] = bytesOf(*fact);
        }
        // One that is too large by itself fails by itself, and spares the rest.
        std::erase_if(held, [](auto each) { return each.second > static_cast<double>(memoryLimit()); });
        if (total() <= static_cast<double>(memoryLimit())) return;
        const auto [slot, bytes] = *std::ranges::max_element(held, {}, [](auto each) { return each.second; });
        throw notEnoughMemory(total(), graph_.idOf(slot), bytes);
    }

    bool isOpaque(Slot slot) const {
        return nodes_[slot].checked.op && nodes_[slot].checked.op->family == Family::Foreign;
    }

    /// Computes, on the host, the inputs whose values decide this node's shapes.
    void findShapeValues(Slot slot) {
        const std::vector<InputSpec>& ports = nodes_[slot].checked.inputs.ports;
        for (size_t port = 0; port < std::min(ports.size(), graph_.sources(slot).size()); ++port) {
            const Source source = graph_.sources(slot)[port];
            if (ports[port].wiring != Wiring::DecidesShape || !factOf(nodes_, source)) continue;
            Fact& fact = nodes_[source.slot].findings.outputs[source.port];
            if (!fact.constant) fact.constant = builder_.valueOf(values_[source.slot][source.port]);
        }
    }

    void lower(Slot slot) {
        const CheckedNode& checked = nodes_[slot].checked;
        std::vector<Fact>& results = nodes_[slot].findings.outputs;
        builder_.setOrigin(slot);
        if (checked.is("input")) {
            const Tensor data = feeds_.dataFor(graph_.idOf(slot), checked.attrs);
            results = {Fact{data.type()}};
            values_[slot] = {builder_.input(data)};
            inputNodes_.push_back(graph_.idOf(slot));
            return;
        }
        std::ranges::for_each(results, requireRoomFor);
        std::vector<std::optional<Ref>> inputs;
        std::vector<const Fact*> facts;
        for (const Source& source : graph_.sources(slot)) {
            facts.push_back(factOf(nodes_, source));
            inputs.push_back(facts.back() ? std::optional(values_[source.slot][source.port]) : std::nullopt);
        }
        values_[slot] = lowerNode(checked, builder_, inputs, facts, results, knownValues_ == KnownValues::Substitute);
    }

    const Graph& graph_;
    const Request& request_;
    KnownValues knownValues_;
    Feeds feeds_;
    prim::Builder builder_;
    std::vector<std::string> inputNodes_;
    // By slot.
    std::vector<InferredNode> nodes_;
    std::vector<std::vector<Ref>> values_;
};

}  // namespace

Error notEnoughMemory(double bytes, const std::string& largestNode, double itsBytes) {
    return Error("the run needs {} of memory at once, and there is {}. The largest part is {} for node {}",
                 describeBytes(bytes), describeBytes(static_cast<double>(memoryLimit())), describeBytes(itsBytes),
                 quote(largestNode));
}

LoweredGraph lowerGraph(const Graph& graph, const Request& request, const std::stop_token& stop,
                        KnownValues knownValues) {
    return GraphLowerer(graph, request, knownValues).run(stop);
}

}  // namespace sw::plan
