#include "compute/session/staged_run.h"

#include <algorithm>
#include "compute/session/loop_run.h"
#include "core/tensor/stopwatch.h"

namespace sw {
namespace {

/// By origin: whether the node reads one that is marked, however indirectly.
std::vector<bool> readersOf(const plan::LoweredNodes& nodes, std::vector<bool> marked) {
    std::vector<bool> follows(nodes.size());
    for (size_t origin = 0; origin < nodes.size(); ++origin) {
        for (const auto& input : nodes[origin].inputs) follows[origin] = follows[origin] || marked[input.source.node];
        marked[origin] = marked[origin] || follows[origin];
    }
    return follows;
}

}  // namespace

/// A stage, and what follows from it: a value is read, or a loop runs, or it is the last.
struct StagedRun::Turn {
    std::optional<PlannedStage> stage;
    std::vector<prim::ValueId> spent;
    prim::ValueId asked = 0;
    std::optional<LoopRun> loop;
    double loopMilliseconds = 0;
    std::optional<plan::LoweredGraph> last;
    RecentPlans<Turn> next;
};

std::string planKeyOf(const TensorType& type) {
    std::string key = toString(type);
    if (type.items)
        for (const Shape& shape : *type.items->shapes) key += " " + toString(shape);
    return key + ";";
}

StagedRun::StagedRun(Session& session, Lower lower, plan::Runs runs, const std::stop_token& stop,
                     std::optional<std::vector<Tensor>> inputs)
    : session_(session),
      lower_(std::move(lower)),
      runs_(runs),
      isBody_(inputs.has_value()),
      inputs_(std::move(inputs).value_or(std::vector<Tensor>())) {
    reachLastStage(stop);
}

StagedRun::~StagedRun() = default;

void StagedRun::setInput(size_t index, const Tensor& data) {
    inputs_[index] = data;
    isReady_ = false;
}

void StagedRun::feed(const std::string& id, const Tensor& data) {
    // When lowering again, it finds the data of the first run.
    if (first_) return;
    held_.emplace(static_cast<prim::ValueId>(inputs_.size()), data);
    inputs_.push_back(data);
    inputNodes_.push_back(id);
}

void StagedRun::reachLastStage(const std::stop_token& stop) {
    stop_ = stop;
    held_.clear();
    for (prim::ValueId id = 0; const Tensor& input : inputs_) held_.emplace(id++, input);
    path_.clear();
    answers_.clear();
    for (next_ = &first_; *next_ && !(*next_)->last;) take(**next_);
    if (!*next_) {
        answered_ = 0;
        plan::LoweredGraph lowered = lower_(*this, stop);
        auto turn = std::make_unique<Turn>();
        turn->stage.emplace(session_, lowered.stageFor(lowered.program.outputs), lowered.nodes, runs_, isBody_, stop);
        // Only an explanation looks at the program again, and it runs once.
        if (runs_ == plan::Runs::Many) lowered.program = {};
        turn->last = std::move(lowered);
        *next_ = std::move(turn);
    }
    path_.push_back(next_->get());
    path_.back()->stage->setInputs(held_);
    isReady_ = true;
}

StagedRun::Turn& StagedRun::addTurn(plan::Cut cut) {
    auto turn = std::make_unique<Turn>();
    turn->stage.emplace(session_, std::move(cut.stage), cut.nodes, runs_, true, stop_);
    turn->spent = std::move(cut.spent);
    return *(*next_ = std::move(turn));
}

void StagedRun::take(Turn& turn) {
    turn.stage->runOn(held_, stop_);
    noteFallbacks(turn.stage->fallbacks());
    Answer answer;
    std::string key;
    if (turn.loop) {
        Results results;
        turn.loopMilliseconds = millisecondsOf([&] { results = turn.loop->run(held_, stop_); });
        noteFallbacks(results.fallbacks);
        for (prim::ValueId id = turn.loop->call().firstResult; const auto& result : results.tensors) {
            held_.insert_or_assign(id++, *result);
            key += planKeyOf(answer.loop.types.emplace_back(result->type()));
        }
        for (const NodeNote& failure : answer.loop.failures = results.failures) key += failure.reason;
    } else {
        answer.value = held_.at(turn.asked);
        key = answer.value.byteView();
    }
    answers_.push_back(std::move(answer));
    for (const prim::ValueId id : turn.spent) held_.erase(id);
    if (runs_ == plan::Runs::Once) {
        first_.reset();
        return;
    }
    path_.push_back(&turn);
    next_ = &turn.next[key];
}

Tensor StagedRun::read(plan::Cut cut, prim::ValueId value) {
    if (answered_ == answers_.size()) {
        Turn& turn = addTurn(std::move(cut));
        turn.asked = value;
        take(turn);
    }
    return answers_[answered_++].value;
}

plan::LoopOutcome StagedRun::loop(plan::Cut cut, plan::LoopCall call) {
    if (answered_ == answers_.size()) {
        Turn& turn = addTurn(std::move(cut));
        turn.loop.emplace(session_, std::move(call));
        take(turn);
    }
    return answers_[answered_++].loop;
}

void StagedRun::noteFallbacks(const std::vector<NodeNote>& notes) {
    for (const NodeNote& note : notes)
        if (fallen_.insert(note.node).second) fallbacks_.push_back(note);
}

void StagedRun::run(const std::stop_token& stop) {
    if (!isReady_) reachLastStage(stop);
    // Earlier stages are part of every run.
    isReady_ = path_.size() == 1;
    path_.back()->stage->run(stop);
}

const plan::LoweredGraph& StagedRun::lowered() const {
    return *path_.back()->last;
}

Results StagedRun::takeResults(const std::stop_token& stop) {
    const plan::LoweredGraph& graph = lowered();
    const std::vector<Tensor> computed = path_.back()->stage->take(stop);
    noteFallbacks(path_.back()->stage->fallbacks());

    std::vector<plan::Failure> failures = graph.failures;
    std::vector<bool> faulty(graph.nodes->size());
    for (auto flag = computed.end() - std::ssize(graph.deferred); const plan::Failure& failure : graph.deferred) {
        if ((flag++)->at(0) == 0) continue;
        failures.push_back(failure);
        faulty[failure.origin] = true;
    }
    // What follows a bad index has read made-up values, so neither its results nor its faults mean anything.
    const std::vector<bool> spoilt = failures.size() > graph.failures.size() ? readersOf(*graph.nodes, faulty) : faulty;
    Results results{.fallbacks = fallbacks_, .warnings = graph.warnings};
    for (const plan::Failure& failure : failures)
        if (!spoilt[failure.origin]) results.failures.push_back(failure.note);
    for (auto next = computed.begin(); const auto& observed : graph.observed) {
        auto& tensor = results.tensors.emplace_back();
        if (observed) tensor = (next++)->as(observed->type);
        if (observed && (faulty[observed->port.node] || spoilt[observed->port.node])) tensor.reset();
    }
    return results;
}

std::vector<KernelTime> StagedRun::timeKernels(int runs, const std::stop_token& stop) {
    std::vector<KernelTime> kernels;
    for (Turn* turn : path_) {
        std::ranges::move(turn->stage->timeKernels(runs, stop), std::back_inserter(kernels));
        if (turn->loop)
            kernels.push_back({{turn->loop->call().prefix + turn->loop->call().node.id}, turn->loopMilliseconds});
    }
    return kernels;
}

}  // namespace sw
