#include "compute/cpu/rows/row_tasks.h"

#include <algorithm>
#include <map>

#include "compute/cpu/rows/local_plan.h"
#include "compute/cpu/threads/parallel_for.h"
#include "compute/cpu/threads/thread_pool.h"
#include "compute/plan/loops.h"
#include "compute/plan/rounding.h"

namespace sw::cpu {
namespace {

using plan::Instruction;

/// A block's operands and local buffers then fit the second-level cache.
constexpr int64_t blockElements = 1 << 14;
constexpr int64_t blockScores = 1 << 16;

/// While it lives, tasks are made for one thread.
class SingleThread {
public:
    SingleThread() { limitThreads(1); }
    SingleThread(const SingleThread&) = delete;
    SingleThread& operator=(const SingleThread&) = delete;
    ~SingleThread() { limitThreads(threads_); }

private:
    int threads_ = threadCount();
};

class RowBlocks final : public Task {
public:
    /// Adds the steps for a block with these sizes along the axes of the rows.
    using Describe = std::function<void(LocalPlan&, const Dims& block)>;

    /// A block has about `wanted` rows: whole axes from the last, and then part of one.
    RowBlocks(const Dims& rows, int64_t wanted, int64_t workPerRow, const Describe& describe, plan::Runs runs,
              const VectorKernels& kernels)
        : rows_(rows), block_(rows.size(), 1), cut_(rows.size() - 1) {
        const int64_t count = elementCount(rows);
        const int threads = ParallelFor::threadsFor(static_cast<double>(count) * static_cast<double>(workPerRow));
        wanted = std::clamp<int64_t>(wanted, 1, divideUp(count, threads));
        for (; cut_ > 0 && rows[cut_] <= wanted; --cut_) wanted /= block_[cut_] = rows[cut_];
        block_[cut_] = evenPart(rows[cut_], wanted);
        for (size_t axis = 0; axis < rows.size(); ++axis) blockCounts_.push_back(divideUp(rows[axis], block_[axis]));
        parallel_ = ParallelFor(elementCount(blockCounts_), elementCount(block_) * workPerRow);

        const SingleThread single;
        describe(whole_, block_);
        whole_.prepare(runs, kernels);
        Dims rest = block_;
        rest[cut_] = rows[cut_] % block_[cut_];
        if (rest[cut_] == 0) return;
        describe(rest_, rest);
        rest_.prepare(runs, kernels);
    }

    int64_t scratchBytes() const override { return bytesPerThread() * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        parallel_.run(frame, bytesPerThread(), stop, [&](Frame own, Chunks& chunks) {
            int64_t following = 0;
            while (chunks.take()) {
                for (int64_t unit = chunks.first; unit < chunks.end; following = ++unit) {
                    Dims position = indexOf(unit, blockCounts_);
                    position[cut_] *= block_[cut_];
                    const bool isWhole = position[cut_] + block_[cut_] <= rows_[cut_];
                    own.continuesLastRun = isWhole && unit == following && position.back() > 0;
                    (isWhole ? whole_ : rest_).runAt(position, own, stop);
                }
            }
        });
    }

private:
    int64_t bytesPerThread() const { return std::max(whole_.scratchBytes(), rest_.scratchBytes()); }

    Dims rows_;
    Dims block_;
    size_t cut_;
    Dims blockCounts_;
    ParallelFor parallel_;
    LocalPlan whole_;
    /// For the last block along the axis that is cut, if that is shorter.
    LocalPlan rest_;
};

Dims leading(const Dims& values, size_t count) {
    return {values.begin(), values.begin() + static_cast<ptrdiff_t>(count)};
}

void addPasses(LocalPlan& local, const Dims& block, const plan::Plan& plan, plan::RowKernel kernel) {
    std::map<plan::BufferId, plan::Load> locals;
    const auto place = [&](plan::BufferId buffer, const plan::Affine& address) {
        if (kernel.isLocal(buffer)) {
            plan::Load load = locals.at(buffer);
            load.address.strides.resize(address.strides.size());
            return load;
        }
        return plan::Load{local.windowOn(plan, buffer, leading(address.strides, block.size())), address};
    };
    for (auto& [result, loops] : kernel.passes) {
        std::ranges::copy(block, loops.dims.begin());
        plan::forEachProgram(loops, [&](plan::ScalarProgram& program, const Dims&) {
            for (Instruction& each : program)
                if (each.kind == Instruction::Kind::Load) each.load = place(each.load.buffer, each.load.address);
        });
        if (kernel.isLocal(result)) {
            const Dims strides = plan::denseStrides(loops.dims, plan::orderByStrides(loops.dims, loops.store.strides));
            locals[result] = {local.addLocal(plan.buffers[result].dtype, elementCount(loops.dims)), {0, strides}};
        }
        const plan::Load store = place(result, loops.store);
        local.addStep(store.buffer, plan::makeLoops({loops.dims, loops.reduction, loops.program}, store.address));
    }
}

/// The scores become exponentials in place, and each sum of values is divided by their total only at the end.
void addAttention(LocalPlan& local, int64_t queries, const plan::Plan& plan, plan::AttentionKernel kernel) {
    const size_t rowAxes = kernel.result.dims.size() - 1;
    const auto lastTwo = [](const Dims& values) { return Dims(values.end() - 2, values.end()); };
    const auto windowFor = [&](plan::BufferId buffer, plan::Affine& address, bool byQuery) {
        Dims strides = leading(address.strides, rowAxes);
        if (!byQuery) strides.back() = 0;
        address.strides = lastTwo(address.strides);
        return local.windowOn(plan, buffer, strides);
    };
    const auto matrixOf = [&](plan::Strided operand, bool byQuery) {
        operand.buffer = windowFor(operand.buffer, operand.address, byQuery);
        if (!byQuery && 2 * queries <= kernel.result.dims.end()[-2]) local.markRecurring(operand.buffer);
        operand.dims = {byQuery ? queries : operand.dims.end()[-2], operand.dims.back()};
        return operand;
    };
    for (Instruction& each : kernel.score)
        if (each.kind == Instruction::Kind::Load)
            each.load.buffer = windowFor(each.load.buffer, each.load.address, true);

    const int64_t keys = kernel.keys.dims.back();
    const plan::Strided scores{local.addLocal(DType::Float32, queries * keys), {queries, keys}, {0, {keys, 1}}};
    const Instruction score{.kind = Instruction::Kind::Load, .load = {scores.buffer, scores.address}};
    const Instruction reduced{.kind = Instruction::Kind::Reduced};
    const auto reduceRows = [&](Reducer reducer) {
        const plan::BufferId buffer = local.addLocal(DType::Float32, queries);
        local.addStep(buffer, plan::makeLoops({{queries}, {{reducer, {keys}, {score}}}, {reduced}}, {0, {1}}));
        return Instruction{.kind = Instruction::Kind::Load, .load = {buffer, {0, {1, 0}}}};
    };
    const auto apply = [](ScalarOp op, int first, int second = plan::noArgument, int third = plan::noArgument) {
        return Instruction{.dtype = traitsOf(op).givesBool ? DType::Bool : DType::Float32,
                           .op = op,
                           .arguments = {first, second, third}};
    };

    if (kernel.score.size() == 1) kernel.score.clear();
    local.addStep(scores.buffer, plan::MatMulKernel{matrixOf(kernel.queries, true), matrixOf(kernel.keys, false),
                                                    scores, kernel.score});
    const plan::ScalarProgram shifted{score, reduceRows(Reducer::Max), apply(ScalarOp::Sub, 0, 1),
                                      apply(ScalarOp::Exp, 2)};
    local.addStep(scores.buffer, plan::makeLoops({scores.dims, {}, shifted}, scores.address));
    plan::ScalarProgram share{reduced, reduceRows(Reducer::Sum), apply(ScalarOp::Div, 0, 1)};
    if (kernel.zeroesNan) {
        share.insert(share.end(), {apply(ScalarOp::Equal, 1, 1),
                                   {.kind = Instruction::Kind::Literal, .literal = 0.0},
                                   apply(ScalarOp::Select, 3, 2, 4)});
    }
    const plan::Strided result = matrixOf(kernel.result, true);
    local.addStep(result.buffer, plan::MatMulKernel{scores, matrixOf(kernel.values, false), result, share});
}

}  // namespace

std::unique_ptr<Task> makeRowTask(const plan::Plan& plan, const plan::RowKernel& kernel, const VectorKernels& kernels) {
    const int64_t length = elementCount(kernel.along);
    // Where neighbouring rows adjoin in memory, vectors run across them.
    const bool rowsAdjoin = kernel.passes.back().kernel.store.strides[kernel.rows.size() - 1] == 1;
    const int64_t wanted = std::max(blockElements / length, rowsAdjoin ? vectorBytes : 1);
    const auto describe = [&](LocalPlan& local, const Dims& block) { addPasses(local, block, plan, kernel); };
    return std::make_unique<RowBlocks>(kernel.rows, wanted, length * 2 * std::ssize(kernel.passes), describe, plan.runs,
                                       kernels);
}

std::unique_ptr<Task> makeRowTask(const plan::Plan& plan, const plan::AttentionKernel& kernel,
                                  const VectorKernels& kernels) {
    const Dims rows = leading(kernel.result.dims, kernel.result.dims.size() - 1);
    const int64_t keys = kernel.keys.dims.back();
    // Each block reads all the keys and values, which needs some rows to repay.
    constexpr int64_t fewestQueries = 96;
    const int64_t wanted = std::min(std::max(blockScores / keys, fewestQueries), rows.back());
    const auto describe = [&](LocalPlan& local, const Dims& block) { addAttention(local, block.back(), plan, kernel); };
    return std::make_unique<RowBlocks>(rows, wanted, keys * kernel.queries.dims.back(), describe, plan.runs, kernels);
}

}  // namespace sw::cpu
