#include "compute/cpu/sequential_task.h"

#include "compute/cpu/threads/parallel_for.h"
#include "core/primitives/sequential.h"

namespace sw::cpu {
namespace {

/// Shares the rows of a sort, a scan or a suppression among the threads.
class SequentialTask final : public Task {
public:
    SequentialTask(const plan::Plan& plan, const plan::SequentialKernel& kernel, plan::BufferId result)
        : primitive_(kernel.primitive), places_(kernel.operands) {
        places_.push_back({result, kernel.dims});
        for (const plan::Strided& place : places_) dtypes_.push_back(plan.buffers[place.buffer].dtype);
        constexpr int64_t workPerElement = 32;
        const int64_t rows = prim::independentRows(primitive_, kernel.dims);
        parallel_ = ParallelFor(rows, elementCount(kernel.dims) / rows * workPerElement);
    }

    int64_t scratchBytes() const override { return 0; }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        std::vector<Tensor> operands;
        for (size_t k = 0; k < places_.size(); ++k) {
            std::byte* first = frame.buffers[places_[k].buffer] + places_[k].address.offset * byteSize(dtypes_[k]);
            operands.emplace_back(dtypes_[k], places_[k].dims, Bytes(Bytes(), first));
        }
        Tensor result = operands.back();
        operands.pop_back();
        parallel_.run(frame, 0, stop, [&](const Frame&, Chunks& chunks) {
            while (chunks.take()) prim::runSequential(primitive_, operands, result, chunks.first, chunks.end, stop);
        });
    }

private:
    prim::Sequential primitive_;
    /// The operands, and then the result.
    std::vector<plan::Strided> places_;
    std::vector<DType> dtypes_;
    ParallelFor parallel_;
};

}  // namespace

std::unique_ptr<Task> makeSequentialTask(const plan::Plan& plan, const plan::SequentialKernel& kernel,
                                         plan::BufferId result) {
    return std::make_unique<SequentialTask>(plan, kernel, result);
}

}  // namespace sw::cpu
