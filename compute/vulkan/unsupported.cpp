#include "compute/vulkan/unsupported.h"

#include <fmt/core.h>

#include <limits>

#include "compute/plan/scalar_program.h"
#include "compute/vulkan/kernels/dispatch.h"
#include "compute/vulkan/pieces.h"
#include "compute/vulkan/placement.h"

namespace sw::vulkan {
namespace {

constexpr int64_t maxIndex = std::numeric_limits<int32_t>::max();

/// What shaders/casts.glsl and storage.glsl hold.
constexpr DTypeSet shaderTypes = plan::epilogueTypes | DTypeSet{DType::Int16, DType::UInt16, DType::Int4, DType::UInt4};

std::optional<std::string> whyUnsupported(const plan::Kernel& kernel) {
    if (std::holds_alternative<plan::SequentialKernel>(kernel))
        return "sorting, scattering and running totals have no shader";
    std::optional<std::string> reason;
    const auto examine = [&](const plan::ScalarProgram& program, const Dims&) {
        for (const plan::Instruction& instruction : program) {
            if (reason) return;
            if (!shaderTypes.contains(instruction.dtype))
                reason = fmt::format("the shaders do not compute with {}", toString(instruction.dtype));
            else if (instruction.op == ScalarOp::Reinterpret)
                reason = "a device may change the bits of a float that it holds";
        }
    };
    if (const auto* loop = std::get_if<plan::LoopKernel>(&kernel)) plan::forEachProgram(*loop, examine);
    if (const auto* rows = std::get_if<plan::RowKernel>(&kernel))
        for (const plan::RowKernel::Pass& pass : rows->passes) plan::forEachProgram(pass.kernel, examine);
    return reason;
}

std::optional<std::string> whyUnsupported(const plan::Buffer& buffer, const Limits& limits) {
    if (buffer.byteCount() > limits.allocationBytes || boundBytes(buffer) > limits.allocationBytes)
        return fmt::format("a tensor of {} is larger than the {} that the device can allocate at once",
                           describeBytes(buffer.byteCount()), describeBytes(limits.allocationBytes));
    return std::nullopt;
}

std::optional<std::string> whyUnsupported(const Dispatch& dispatch, const Limits& limits) {
    if (dispatch.needsInt64 && !limits.hasInt64) return "the device has no 64-bit integers";
    if (dispatch.largestIndex > maxIndex) return "its positions are too large for the device's 32-bit indices";
    if (std::ssize(dispatch.reads) + 1 > limits.storageBindings)
        return fmt::format("it uses {} tensors at once, and the device can bind {}", dispatch.reads.size() + 1,
                           limits.storageBindings);
    if (std::ssize(dispatch.parameters.bytes()) > limits.parameterBytes)
        return fmt::format("its sizes and strides take more than the {} that the device can bind",
                           describeBytes(limits.parameterBytes));
    if (dispatch.scratchBytes > std::min(limits.bindingBytes, limits.allocationBytes))
        return fmt::format("its partial sums take more than the {} that the device can bind",
                           describeBytes(limits.bindingBytes));
    if (dispatch.loopIterations > limits.loopIterations)
        return fmt::format("one element may take {} loop iterations, and the driver is only trusted with {}",
                           dispatch.loopIterations, limits.loopIterations);
    return std::nullopt;
}

}  // namespace

std::optional<std::string> whyUnsupported(const plan::Plan& plan, const plan::Step& step, const Limits& limits) {
    for (const plan::Kernel& kernel : step.kernels)
        if (auto reason = whyUnsupported(kernel)) return reason;
    if (auto reason = whyUnsupported(plan.buffers[step.result], limits)) return reason;
    for (const plan::BufferId id : plan::buffersReadBy(step))
        if (auto reason = whyUnsupported(plan.buffers[id], limits)) return reason;
    const std::vector<Piece> pieces = piecesOf(plan, step, limits);
    if (pieces.empty())
        return fmt::format("it reads across more of a tensor than the {} that the device can bind",
                           describeBytes(limits.bindingBytes));
    for (const Piece& piece : pieces) {
        for (const Dispatch& dispatch : dispatchesOf(piece.kernel, {piece.result, limits}))
            if (auto reason = whyUnsupported(dispatch, limits)) return reason;
    }
    return std::nullopt;
}

}  // namespace sw::vulkan
