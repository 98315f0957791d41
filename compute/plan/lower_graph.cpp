#include "compute/plan/lower_graph.h"

#include "compute/plan/feeds.h"
#include "compute/plan/memory_checks.h"
#include "compute/plan/stage_cutter.h"
#include "compute/plan/unrolled_scan.h"
#include "core/graph/topology.h"
#include "core/infer/uses.h"
#include "core/ops/lowering.h"

namespace sw::plan {
namespace {

using prim::Origin;
using prim::ValueId;

/// Carries the failure of a whole stage past the handlers that would blame the node which asked for it.
struct StageFailed : std::exception {
    /// As it was thrown, so that a DeviceFailure stays one.
    std::exception_ptr cause = std::current_exception();
};

/// One use of one graph.
struct Frame {
    Frame(const Graph& used, const Scope& where)
        : graph(used),
          scope(where),
          nodes(used.slotCount()),
          origins(used.slotCount(), prim::noOrigin),
          readers(used.slotCount()) {}

    const Graph& graph;
    const Scope& scope;
    std::vector<Passed> arguments;
    Topology topology;
    // By slot.
    std::vector<InferredNode> nodes;
    std::vector<Origin> origins;
    std::vector<int> readers;
};

class GraphLowerer {
public:
    GraphLowerer(const Request& request, StageRunner& runner, const LoweringOptions& options)
        : request_(request),
          runner_(runner),
          options_(options),
          feeds_(request),
          builder_([this](Ref value) { return read(value); }),
          cutter_(builder_) {
        lowered_.nodes = nodes_;
        lowered_.observed.resize(request.observed.size());
    }

    LoweredGraph ofModel(const Graph& model) {
        const Scope scope = Scope::of(model);
        Frame frame(model, scope);
        const std::vector<Slot> roots = observedRoots(frame);
        check(frame, roots);
        // Any input that is fed may bind a name, even one that nothing observed reads.
        for (const auto& feed : request_.feeds) {
            const Slot slot = model.slotOf(feed.first);
            if (!model.node(slot)) continue;
            CheckedNode& checked = frame.nodes[slot].checked;
            if (!checked.op) checked = CheckedNode(*model.node(slot), scope);
            if (checked.is(Role::Input) && checked.isSound())
                collectFailure(checked.problems, [&] { feeds_.bind(feed.first, checked.attrs, checked.problems); });
        }
        requireRoomForData(model, request_, frame.nodes, frame.topology.order, roots);
        std::ranges::stable_partition(frame.topology.order,
                                      [&](Slot slot) { return frame.nodes[slot].checked.is(Role::Input); });
        lowerAll(frame);
        return finish();
    }

    LoweredGraph ofBody(const Scope& scope, const std::vector<Argument>& arguments) {
        std::vector<Passed> passed;
        for (size_t k = 0; k < arguments.size(); ++k)
            passed.push_back(
                {arguments[k].fact, {addNode({scope.prefix + scope.block->graph->idOf(scope.block->inputs[k])}, 1)}});
        for (const bool isFixed : {false, true}) {
            for (size_t k = 0; k < arguments.size(); ++k) {
                const auto& [fact, fixed] = arguments[k];
                builder_.setOrigin(passed[k].port.node);
                if (fixed.has_value() == isFixed)
                    (*nodes_)[k].values = {isFixed ? builder_.constant(*fixed).id() : input(fact).id()};
            }
        }
        const std::vector<Passed> outputs = lowerUse(scope, std::move(passed));
        lowered_.observed.resize(scope.block->outputs.size());
        for (size_t k = 0; k < outputs.size(); ++k) lowered_.observed[k] = {outputs[k].port, outputs[k].fact};
        return finish();
    }

private:
    LoweredGraph finish() {
        std::vector<Ref> outputs;
        for (const auto& observed : lowered_.observed)
            if (observed) outputs.push_back(refOf(observed->port));
        for (const prim::RunTimeCheck& check : builder_.checks()) {
            outputs.emplace_back(builder_, check.flag);
            const std::string& path = (*nodes_)[check.origin].path;
            lowered_.deferred.push_back(
                {{path, describe({path, checkedOps_.at(check.origin)}, {Code::BadIndex, check.complaint})},
                 check.origin});
        }
        lowered_.program = builder_.finish(outputs);
        lowered_.held = cutter_.held();
        return std::move(lowered_);
    }

    Ref refOf(Port port) { return {builder_, (*nodes_)[port.node].values[port.index]}; }

    Ref input(const TensorType& type) {
        const Ref value = builder_.input(type.dtype, *toDims(type.shape));
        cutter_.hold(value.id());
        return value;
    }

    Origin addNode(LoweredNode node, int readers) {
        nodes_->push_back(std::move(node));
        readersLeft_.push_back(readers);
        live_.push_back(static_cast<Origin>(nodes_->size()) - 1);
        return live_.back();
    }

    // Stages.

    Cut cut(const std::vector<ValueId>& asked) {
        if (!options_.isForTracing) std::erase_if(live_, [&](Origin node) { return readersLeft_[node] == 0; });
        std::vector<ValueId> live;
        for (const Origin node : live_) std::ranges::copy((*nodes_)[node].values, std::back_inserter(live));
        Cut made = cutter_.cut(asked, live, options_.isForTracing ? 0 : ownFirst_);
        made.nodes = nodes_;
        return made;
    }

    template <typename Question>
    auto ask(Question question) {
        try {
            return question();
        } catch (const Error&) {
            throw StageFailed();
        }
    }

    Tensor read(Ref value) {
        return ask([&] { return runner_.read(cut({value.id()}), value.id()); }).reshaped(value.dims());
    }

    // Graphs.

    /// The nodes of this use that are observed, or that hold what is.
    std::vector<Slot> observedRoots(const Frame& frame) {
        std::vector<Slot> roots;
        for (const Wire& wire : frame.scope.block ? pathsObserved_ : request_.observed) {
            if (!wire.node.starts_with(frame.scope.prefix)) continue;
            const Slot slot = holderOf(frame.graph, std::string_view(wire.node).substr(frame.scope.prefix.size()));
            if (slot != noSlot) roots.push_back(slot);
            if (!frame.scope.block && !frame.graph.find(wire.node)) pathsObserved_.push_back(wire);
        }
        return roots;
    }

    void check(Frame& frame, const std::vector<Slot>& roots) {
        frame.topology = topologyOf(frame.graph, roots);
        for (const Slot slot : roots) ++frame.readers[slot];
        for (const Slot slot : frame.topology.order) {
            admitExpansion(frame.nodes[slot].checked = CheckedNode(*frame.graph.node(slot), frame.scope),
                           expandedCount_);
            for (const Source& source : frame.graph.sources(slot))
                if (source.slot != noSlot) ++frame.readers[source.slot];
        }
    }

    void lowerAll(Frame& frame) {
        for (const Slot slot : frame.topology.order) {
            throwIfCancelled(options_.stop);
            lowerSlot(frame, slot);
            for (const Source& source : frame.graph.sources(slot))
                if (source.slot != noSlot && frame.origins[source.slot] != prim::noOrigin)
                    --readersLeft_[frame.origins[source.slot]];
        }
        if (frame.scope.block && pathsObserved_.empty()) return;
        for (size_t k = 0; k < request_.observed.size(); ++k) {
            const Wire& wire = request_.observed[k];
            if (!wire.node.starts_with(frame.scope.prefix)) continue;
            const Source source{frame.graph.slotOf(wire.node.substr(frame.scope.prefix.size())), wire.port};
            if (const Fact* fact = factOf(frame.nodes, source))
                lowered_.observed[k] = {{frame.origins[source.slot], wire.port}, *fact};
        }
    }

    /// Returns the block's outputs, each with one reader left for the caller; or none, if any has no value.
    std::vector<Passed> lowerUse(const Scope& scope, std::vector<Passed> arguments) {
        Frame frame(*scope.block->graph, scope);
        frame.arguments = std::move(arguments);
        std::vector<Slot> roots = scope.block->outputs;
        std::ranges::copy(observedRoots(frame), std::back_inserter(roots));
        check(frame, roots);
        lowerAll(frame);
        std::vector<Passed> outputs;
        for (const Slot slot : scope.block->outputs) {
            if (!factOf(frame.nodes, {slot})) return {};
            outputs.push_back({*factOf(frame.nodes, {slot}), {frame.origins[slot]}});
        }
        return outputs;
    }

    void release(const std::vector<Passed>& values) {
        for (const Passed& value : values) --readersLeft_[value.port.node];
    }

    // Nodes.

    void lowerSlot(Frame& frame, Slot slot) {
        InferredNode& node = frame.nodes[slot];
        const Node& written = *frame.graph.node(slot);
        LoweredNode lowered{frame.scope.prefix + written.id};
        ownFirst_ = builder_.valueCount();
        NodeInputs inputs = inputsOf(frame.graph, frame.nodes, slot, frame.topology.onCycle[slot]);
        if (node.checked.is(Role::Opaque))
            for (Problem& problem : inputs.problems) problem.severity = Severity::Error;
        const bool isReady = inputs.areKnown && !hasErrors(inputs.problems);
        node.findings.problems = std::move(inputs.problems);
        if (isReady) {
            lowered.inputs = readInputs(frame, slot);
            const bool isPort = node.checked.is(Role::Input) && frame.scope.block;
            const bool mayUnroll = node.checked.is(Role::Scan) && !options_.isForTracing && pathsObserved_.empty();
            if (isPort || mayUnroll || node.checked.is(Role::Block) || node.checked.is(Role::If))
                collectFailure(node.findings.problems, [&] { passThrough(frame, slot, inputs.facts, lowered); });
        }
        const bool isLowered =
            !node.findings.outputs.empty() || (node.checked.is(Role::Scan) && hasErrors(node.findings.problems));
        const Origin origin = frame.origins[slot] = addNode(std::move(lowered), frame.readers[slot]);
        builder_.setOrigin(origin);
        if (isReady && !isLowered) collectFailure(node.findings.problems, [&] { compute(frame, slot, inputs.facts); });
        if (!builder_.checks().empty() && builder_.checks().back().origin == origin) checkedOps_[origin] = written.op;
        for (const Problem& problem : node.findings.problems) {
            if (problem.code == Code::Nonstandard)
                lowered_.warnings.push_back({(*nodes_)[origin].path, describe(written, problem, frame.scope.prefix)});
            if (problem.severity != Severity::Error) continue;
            lowered_.failures.push_back(
                {{(*nodes_)[origin].path, describe(written, problem, frame.scope.prefix)}, origin});
            node.findings.outputs.clear();
        }
    }

    /// Brings to the host those whose values decide the node's shapes.
    std::vector<LoweredNode::Input> readInputs(Frame& frame, Slot slot) {
        using Reading = LoweredNode::Input::Reading;
        const CheckedNode& checked = frame.nodes[slot].checked;
        std::vector<LoweredNode::Input> inputs;
        for (size_t port = 0; port < frame.graph.sources(slot).size(); ++port) {
            const Source source = frame.graph.sources(slot)[port];
            if (source.slot == noSlot) continue;
            const bool decides = checked.inputs.ports[port].wiring == Wiring::DecidesShape;
            const bool isPassed = checked.is(Role::Block) || checked.is(Role::If) || checked.is(Role::ShapeOf);
            inputs.push_back({{frame.origins[source.slot], source.port},
                              decides    ? Reading::Whole
                              : isPassed ? Reading::Nothing
                                         : Reading::Cells});
            Fact& fact = frame.nodes[source.slot].findings.outputs[source.port];
            if (decides && !fact.constant && !fact.items) fact.constant = builder_.valueOf(refOf(inputs.back().source));
        }
        return inputs;
    }

    static std::vector<Passed> passedBy(const Frame& frame, Slot slot, size_t first) {
        std::vector<Passed> passed;
        for (const Source& source : std::span(frame.graph.sources(slot)).subspan(first))
            passed.push_back({*factOf(frame.nodes, source), {frame.origins[source.slot], source.port}});
        return passed;
    }

    /// As `unrollScan`, and with a reader left for each result.
    std::vector<Passed> unroll(const Scope& body, const Attributes& attrs, const std::vector<Passed>& given,
                               const std::string& path) {
        const size_t failureCount = lowered_.failures.size();
        const size_t warningCount = lowered_.warnings.size();
        std::vector<Passed> held;
        const auto derive = [&](Ref value, const std::vector<Passed>& sources) {
            LoweredNode node{path, {}, {value.id()}};
            for (const Passed& source : sources) node.inputs.push_back({source.port});
            return held.emplace_back(
                Passed{withShape(sources[0].fact, toShape(value.dims())), {addNode(std::move(node), 1)}});
        };
        const auto lowerBody = [&](const std::vector<Passed>& arguments) {
            lowered_.warnings.resize(warningCount);  // Each iteration gives the same.
            std::vector<Passed> results = lowerUse(body, arguments);
            held.insert(held.end(), results.begin(), results.end());
            return results;
        };
        const std::vector<Passed> results =
            unrollScan(attrs, *body.block->graph, given,
                       {[this](const Passed& value) { return refOf(value.port); }, derive, lowerBody});
        for (const Passed& result : results) ++readersLeft_[result.port.node];
        release(held);
        if (results.empty()) lowered_.failures.resize(failureCount);
        return results;
    }

    /// For the nodes whose values are those of other nodes: a block's input, the use of a block or a branch, and a
    /// short scan.
    void passThrough(Frame& frame, Slot slot, std::span<const Fact* const> facts, LoweredNode& lowered) {
        const CheckedNode& checked = frame.nodes[slot].checked;
        const std::string& id = frame.graph.idOf(slot);
        std::vector<Passed> results;
        if (checked.is(Role::Input)) {
            results = {frame.arguments[std::ranges::find(frame.scope.block->inputs, slot) -
                                       frame.scope.block->inputs.begin()]};
            ++readersLeft_[results[0].port.node];
        } else if (checked.is(Role::Scan)) {
            checkControlInputs(checked, facts);
            results =
                unroll(scopeWithin(frame.scope, id, checked, 0), checked.attrs, passedBy(frame, slot, 0), lowered.path);
        } else if (checked.is(Role::If)) {
            checkControlInputs(checked, facts);
            const size_t branch = facts[0]->constant->at(0).integer() != 0 ? 0 : 1;
            results = lowerUse(scopeWithin(frame.scope, id, checked, branch), passedBy(frame, slot, 1));
        } else {
            std::vector<Passed> arguments = passedBy(frame, slot, 0);
            for (int64_t copy = 0; copy < checked.attrs.integer("repeat") && (copy == 0 || !results.empty()); ++copy) {
                std::ranges::copy(results, arguments.begin());
                release(std::exchange(results, lowerUse(scopeWithin(frame.scope, id, checked, 0, copy), arguments)));
            }
        }
        for (const Passed& result : results) {
            lowered.inputs.push_back({result.port, LoweredNode::Input::Result});
            lowered.values.push_back(refOf(result.port).id());
            frame.nodes[slot].findings.outputs.push_back(result.fact);
        }
        release(results);
    }

    void compute(Frame& frame, Slot slot, std::span<const Fact* const> facts) {
        InferredNode& node = frame.nodes[slot];
        if (node.checked.is(Role::Block) || node.checked.is(Role::If)) return;
        std::vector<std::optional<Ref>> inputs;
        for (const Source& source : frame.graph.sources(slot))
            inputs.push_back(source.slot == noSlot ? std::nullopt
                                                   : std::optional(refOf({frame.origins[source.slot], source.port})));
        std::vector<Fact>& results = node.findings.outputs;
        std::vector<Ref> values;
        if (node.checked.is(Role::Input)) {
            const Tensor data = feeds_.dataFor(frame.graph.idOf(slot), node.checked.attrs);
            results = {Fact{data.type()}};
            values = {input(results[0])};
            runner_.feed(frame.graph.idOf(slot), data);
        } else if (usesBlocks(node.checked.op->role)) {
            values = runLoop(frame, slot, facts, inputs);
        } else {
            Findings findings = applyRule(node.checked, facts);
            results = std::move(findings.outputs);
            for (const Problem& problem : findings.problems)
                if (problem.severity == Severity::Error) Rule::fail(problem);
            node.findings.problems = std::move(findings.problems);
            if (const std::string doubt = doubtAbout(node.checked.attachment.get()); !doubt.empty())
                node.findings.problems.push_back(
                    {.code = Code::Nonstandard, .complaint = doubt, .severity = Severity::Warning});
            if (results.empty()) Rule::fail(Code::BadRank, {}, "cannot tell the rank of its result");
            std::ranges::for_each(results, requireRoomFor);
            values = lowerNode(node.checked, builder_, inputs, facts, results, !options_.isForTracing);
        }
        for (size_t port = 0; port < values.size(); ++port) {
            if (!std::ranges::equal(results[port].shape, values[port].dims())) {
                results[port].shape = toShape(values[port].dims());
                requireRoomFor(results[port]);
            }
            (*nodes_)[frame.origins[slot]].values.push_back(values[port].id());
        }
    }

    std::vector<Ref> runLoop(Frame& frame, Slot slot, std::span<const Fact* const> facts,
                             const std::vector<std::optional<Ref>>& inputs) {
        const CheckedNode& checked = frame.nodes[slot].checked;
        checkControlInputs(checked, facts);
        const bool scans = checked.is(Role::Scan);
        const int64_t carried = checked.attrs.integer("carried");
        LoopCall call{*frame.graph.node(slot), frame.scope.prefix, checked,
                      scopeWithin(frame.scope, frame.graph.idOf(slot), checked, 0)};
        for (int64_t port = 0; port < std::ssize(inputs); ++port) {
            auto& argument = call.arguments.emplace_back();
            if (!inputs[port]) continue;
            Ref value = *inputs[port];
            argument = {*facts[port]};
            if (scans && port >= carried && port - carried < checked.attrs.integer("scanned")) {
                const auto [axis, isReversed] = scannedAxis(checked.attrs, port - carried, value.rank());
                value = (isReversed ? value.reversed(axis) : value).moveAxis(axis, 0);
                argument->fact = withShape(*facts[port], toShape(value.dims()));
            }
            if (const auto* constant = std::get_if<prim::Constant>(&builder_.definitionOf(value.id()).primitive)) {
                argument->fixed = constant->tensor.as(argument->fact);
            } else {
                call.values.push_back(value.id());
            }
        }
        call.firstResult = builder_.valueCount();
        Cut before = cut(call.values);
        const LoopOutcome outcome = ask([&] { return runner_.loop(std::move(before), std::move(call)); });
        for (const NodeNote& failure : outcome.failures) lowered_.failures.push_back({failure, frame.origins[slot]});
        std::vector<Ref> values;
        for (const TensorType& type : outcome.types) {
            values.push_back(input(type));
            frame.nodes[slot].findings.outputs.push_back({type});
        }
        for (int64_t port = carried; scans && port < std::ssize(values); ++port) {
            const auto [axis, isReversed] = stackedAxis(checked.attrs, port - carried, values[port].rank());
            values[port] = (isReversed ? values[port].reversed(0) : values[port]).moveAxis(0, axis);
        }
        return values;
    }

    const Request& request_;
    StageRunner& runner_;
    const LoweringOptions& options_;
    Feeds feeds_;
    prim::Builder builder_;
    StageCutter cutter_;
    LoweredGraph lowered_;
    std::shared_ptr<LoweredNodes> nodes_ = std::make_shared<LoweredNodes>();
    /// By origin.
    std::vector<int> readersLeft_;
    /// The nodes that had readers left at the last cut, and those since.
    std::vector<Origin> live_;
    /// The operators of the nodes that have run-time checks.
    std::map<Origin, std::string> checkedOps_;
    /// Those that lie within blocks.
    std::vector<Wire> pathsObserved_;
    ValueId ownFirst_ = 0;
    int64_t expandedCount_ = 0;
};

template <typename Work>
LoweredGraph withStageErrors(Work work) {
    try {
        return work();
    } catch (const StageFailed& failed) {
        std::rethrow_exception(failed.cause);
    }
}

}  // namespace

prim::Stage LoweredGraph::stageFor(const std::vector<ValueId>& outputs) const {
    return prim::PartlyRun{[this](ValueId id) -> const prim::Definition& { return program.values[id]; },
                           [this](ValueId id) { return held.contains(id); }}
        .stageFor(outputs);
}

LoweredGraph lowerGraph(const Graph& model, const Request& request, StageRunner& runner,
                        const LoweringOptions& options) {
    return withStageErrors([&] { return GraphLowerer(request, runner, options).ofModel(model); });
}

LoweredGraph lowerBody(const Scope& scope, const std::vector<Argument>& arguments, StageRunner& runner,
                       const LoweringOptions& options) {
    const Request nothing;
    return withStageErrors([&] { return GraphLowerer(nothing, runner, options).ofBody(scope, arguments); });
}

Slot holderOf(const Graph& graph, std::string_view path) {
    if (const Slot slot = graph.slotOf(std::string(path)); graph.node(slot)) return slot;
    // Ids may have slashes of their own.
    for (size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/', end + 1)) {
        const Slot slot = graph.slotOf(std::string(path.substr(0, end)));
        if (graph.node(slot) && usesBlocks(roleOf(*graph.node(slot)))) return slot;
    }
    return noSlot;
}

}  // namespace sw::plan
