#include "compute/cpu/dense/convolution.h"

#include <algorithm>

#include "compute/cpu/dense/dnnl_convolution.h"
#include "compute/cpu/loop/loop_task.h"

namespace sw::cpu {
namespace {

/// The same convolution, with a padding and a result size that oneDNN accepts, and whose result holds every cell
/// that the data reaches.
plan::ConvKernel regularised(plan::ConvKernel kernel) {
    for (size_t k = 0; k < kernel.geometry.axes.size(); ++k) {
        prim::Taps& taps = kernel.geometry.axes[k];
        const int64_t in = kernel.data.dims[k + 2];
        int64_t& out = kernel.result.dims[k + 2];
        const int64_t after = paddingAfter(taps, in, out, kernel.geometry.transposed);
        if (!kernel.geometry.transposed) {
            if (after <= -taps.stride) out += -after / taps.stride;
        } else if (taps.before < 0 || after <= -taps.stride || std::max(taps.before, after) >= spanOf(taps)) {
            taps.before = 0;
            out = (in - 1) * taps.stride + spanOf(taps);
        }
    }
    return kernel;
}

/// Fills the result of `wanted` from that of `regular`, which has no bias yet.
plan::LoopKernel croppingKernel(const plan::ConvKernel& wanted, const plan::ConvKernel& regular) {
    const size_t rank = wanted.result.dims.size();
    const auto along = [rank](size_t axis, int64_t offset) {
        plan::Affine position{offset, Dims(rank, 0)};
        position.strides[axis] = 1;
        return position;
    };
    plan::LoopKernel kernel{.dims = channelsLast(wanted.result.dims)};
    kernel.store = {wanted.result.address.offset, rowMajorStrides(kernel.dims)};

    const Dims source = channelsLast(regular.result.dims);
    plan::Load cell{regular.result.buffer, {0, rowMajorStrides(source)}};
    for (size_t axis = 1; axis + 1 < rank; ++axis) {
        const int64_t shift = wanted.geometry.axes[axis - 1].before - regular.geometry.axes[axis - 1].before;
        cell.address.offset += shift * cell.address.strides[axis];
        cell.guards.push_back({along(axis, shift), source[axis]});
    }
    kernel.program.push_back({.kind = plan::Instruction::Kind::Load, .load = cell});
    if (wanted.bias) {
        const plan::Load bias{wanted.bias->buffer, along(rank - 1, wanted.bias->address.offset)};
        kernel.program.push_back({.kind = plan::Instruction::Kind::Load, .load = bias});
        kernel.program.push_back({.op = ScalarOp::Add, .arguments = {0, 1, plan::noArgument}});
    }
    return kernel;
}

/// Convolves into scratch memory, then cuts the wanted result out of that.
class CroppedConvolution final : public Task {
public:
    CroppedConvolution(const plan::Plan& plan, const plan::ConvKernel& wanted, plan::ConvKernel regular,
                       const VectorKernels& kernels)
        : bufferCount_(plan.buffers.size()) {
        // The uncropped result is one more buffer, after the plan's.
        regular.result.buffer = static_cast<plan::BufferId>(bufferCount_);
        regular.result.address.offset = 0;
        regular.bias.reset();
        convolve_ = makeDnnlConvolution(plan, regular);
        crop_ = makeLoopTask(croppingKernel(wanted, regular), wanted.result.buffer, kernels);

        layout_.reserve(std::max(convolve_->scratchBytes(), crop_->scratchBytes()));
        buffersAt_ = layout_.reserve((bufferCount_ + 1) * sizeof(std::byte*));
        uncroppedAt_ = layout_.reserve(elementCount(regular.result.dims) * sizeof(float));
    }

    int64_t scratchBytes() const override { return layout_.byteCount(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        auto* buffers = frame.scratchAt<std::byte*>(buffersAt_);
        *std::copy_n(frame.buffers, bufferCount_, buffers) = frame.scratchAt(uncroppedAt_);
        convolve_->run({buffers, frame.scratch}, stop);
        crop_->run({buffers, frame.scratch}, stop);
    }

private:
    size_t bufferCount_;
    std::unique_ptr<Task> convolve_;
    std::unique_ptr<Task> crop_;
    ScratchLayout layout_;
    int64_t buffersAt_ = 0;
    int64_t uncroppedAt_ = 0;
};

}  // namespace

std::unique_ptr<Task> makeConvTask(const plan::Plan& plan, const plan::ConvKernel& kernel,
                                   const VectorKernels& kernels) {
    plan::ConvKernel regular = regularised(kernel);
    const bool unchanged =
        regular.result.dims == kernel.result.dims &&
        std::ranges::equal(regular.geometry.axes, kernel.geometry.axes, {}, &prim::Taps::before, &prim::Taps::before);
    if (unchanged) return makeDnnlConvolution(plan, kernel);
    return std::make_unique<CroppedConvolution>(plan, kernel, std::move(regular), kernels);
}

}  // namespace sw::cpu
