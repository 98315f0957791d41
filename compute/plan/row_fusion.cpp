#include "compute/plan/row_fusion.h"

#include <algorithm>
#include <set>

#include "compute/plan/attention.h"
#include "compute/plan/scalar_program.h"

namespace sw::plan {
namespace {

constexpr size_t mostPasses = 8;

/// A few very long rows keep a device busier as separate kernels, which share out each row.
bool hasRowsEnough(const SharedLoops& loops, Processor processor) {
    const int64_t shares = loops.rowCount() / (processor == Processor::Gpu ? 16 : 1);
    return loops.rowLength() > 1 && loops.rowLength() <= 4096 * std::clamp<int64_t>(shares, 1, 16);
}

int passesOverElements(const SharedLoops& loops) {
    return static_cast<int>(std::ranges::count_if(
        loops.members(), [](const SharedLoops::Member& each) { return !each.isPerRow || each.kernel.reduction; }));
}

/// The first load of the first reduction that moves along every axis, or failing that the last store.
Affine leadingAddress(const SharedLoops& loops) {
    for (const Instruction& each : loops.members().front().kernel.reduction->term)
        if (each.load.buffer != noBuffer && std::ranges::count(each.load.address.strides, 0) == 0)
            return each.load.address;
    return loops.members().back().kernel.store;
}

class RowFuser {
public:
    RowFuser(Plan& plan, Processor processor)
        : plan_(plan), processor_(processor), writers_(plan.buffers.size(), none), readers_(plan.buffers.size()) {
        for (size_t step = 0; step < plan.steps.size(); ++step) {
            writers_[plan.steps[step].result] = step;
            for (const BufferId buffer : buffersReadBy(plan.steps[step])) readers_[buffer].push_back(step);
        }
        for (const BufferId output : plan.outputs) readers_[output].push_back(none);
    }

    void fuseFrom(size_t step) {
        const auto* first = soleKernel<LoopKernel>(step);
        if (!first || !first->reduction) return;
        const std::optional<SharedLoops> rows = longestRun(SharedLoops::of(*first, plan_.steps[step].result));
        if (rows && !fuseAttention(*rows)) replace(*rows, rows->kernelOrderedBy(leadingAddress(*rows)));
    }

private:
    /// As a reader, it stands for the plan's caller.
    static constexpr size_t none = SIZE_MAX;

    template <typename Wanted>
    const Wanted* soleKernel(size_t step) const {
        const bool isSole = step != none && plan_.steps[step].kernels.size() == 1;
        return isSole ? std::get_if<Wanted>(&plan_.steps[step].kernels.front()) : nullptr;
    }

    /// Those of a buffer that are not among the loops.
    std::set<size_t> readersOutside(const SharedLoops& loops, BufferId buffer) const {
        std::set<size_t> steps(readers_[buffer].begin(), readers_[buffer].end());
        for (const SharedLoops::Member& member : loops.members()) steps.erase(writers_[member.result]);
        return steps;
    }

    /// Takes in one reader after another, and returns the most that leave only the last one's result to others.
    std::optional<SharedLoops> longestRun(std::optional<SharedLoops> loops) const {
        std::optional<SharedLoops> longest;
        while (loops && hasRowsEnough(*loops, processor_) && loops->members().size() <= mostPasses) {
            std::set<size_t> waiting;
            for (const SharedLoops::Member& member : std::span(loops->members()).first(loops->members().size() - 1))
                waiting.merge(readersOutside(*loops, member.result));
            if (waiting.empty() && passesOverElements(*loops) > 1 &&
                std::ssize(buffersReadBy(loops->kernelOrderedBy(leadingAddress(*loops)))) <= maxReadBuffers)
                longest = loops;
            waiting.merge(readersOutside(*loops, loops->members().back().result));
            const auto* next = waiting.empty() ? nullptr : soleKernel<LoopKernel>(*waiting.begin());
            loops = next ? loops->withReader(*next, plan_.steps[*waiting.begin()].result) : std::nullopt;
        }
        return longest;
    }

    /// The loops with one more step before them, if there is one of this kind whose result only they read.
    template <typename Wanted, typename Join>
    std::optional<SharedLoops> withEarlier(const SharedLoops& loops, Join join) const {
        for (const SharedLoops::Member& member : loops.members()) {
            for (const BufferId buffer : buffersReadBy(Kernel(member.kernel))) {
                const auto* writer = soleKernel<Wanted>(writers_[buffer]);
                if (!writer || !readersOutside(loops, buffer).empty() ||
                    std::ranges::count(loops.members(), buffer, &SharedLoops::Member::result) > 0)
                    continue;
                if (std::optional<SharedLoops> more = join(*writer, buffer)) return more;
            }
        }
        return std::nullopt;
    }

    bool fuseAttention(SharedLoops loops) {
        const std::vector<size_t>& readers = readers_[loops.members().back().result];
        const auto* second = readers.size() == 1 ? soleKernel<MatMulKernel>(readers.front()) : nullptr;
        if (!second || second->a.buffer != loops.members().back().result) return false;
        const MatMulKernel* first = nullptr;
        const auto asScores = [&](const MatMulKernel& product, BufferId buffer) {
            first = &product;
            return loops.withWriter(scoresAsLoops(product), buffer);
        };
        const auto asMaps = [&](const LoopKernel& maps, BufferId buffer) { return loops.withWriter(maps, buffer); };
        std::optional<SharedLoops> all;
        while (!(all = withEarlier<MatMulKernel>(loops, asScores))) {
            const std::optional<SharedLoops> more = withEarlier<LoopKernel>(loops, asMaps);
            if (!more || more->members().size() > mostPasses) return false;
            loops = *more;
        }
        all = all->withReader(mixingAsLoops(*second), second->result.buffer);
        const std::optional<AttentionKernel> attention = all ? attentionOf(*all, *first, *second) : std::nullopt;
        if (attention) replace(*all, *attention);
        return attention.has_value();
    }

    /// The kernel takes the place of the last of the steps, and the others are left empty.
    void replace(const SharedLoops& loops, Kernel kernel) {
        const size_t last = writers_[loops.members().back().result];
        std::set<prim::Origin> origins;
        for (const SharedLoops::Member& member : loops.members()) {
            Step& step = plan_.steps[writers_[member.result]];
            origins.insert(step.origins.begin(), step.origins.end());
            step.kernels.clear();
        }
        plan_.steps[last].kernels.push_back(std::move(kernel));
        plan_.steps[last].origins.assign(origins.begin(), origins.end());
    }

    Plan& plan_;
    Processor processor_;
    /// Steps, by buffer.
    std::vector<size_t> writers_;
    std::vector<std::vector<size_t>> readers_;
};

}  // namespace

void fuseRows(Plan& plan, Processor processor) {
    RowFuser fuser(plan, processor);
    for (size_t step = 0; step < plan.steps.size(); ++step) fuser.fuseFrom(step);
    std::erase_if(plan.steps, [](const Step& step) { return step.kernels.empty(); });
}

}  // namespace sw::plan
