#include <cmath>
#include <utility>

#include "compute/plan/loops.h"
#include "compute/vulkan/kernels/product.h"
#include "core/primitives/indexing.h"

namespace sw::vulkan {
namespace {

using plan::Instruction;

constexpr size_t firstSpatialAxis = 2;

/// The kernel's epilogue, with the bias added first.
plan::ScalarProgram biasedEpilogue(const plan::ConvKernel& kernel) {
    plan::ScalarProgram epilogue = epilogueOr(kernel.epilogue, kernel.data.dtype);
    if (!kernel.bias) return epilogue;
    const plan::Affine& bias = kernel.bias->address;
    const plan::ScalarProgram biased{
        {.kind = Instruction::Kind::Reduced},
        {.kind = Instruction::Kind::Load, .load = {kernel.bias->buffer, {bias.offset, {0, bias.strides[0]}}}},
        {.op = ScalarOp::Add, .arguments = {0, 1, plan::noArgument}}};
    return plan::withInlined(plan::withSumsFrom(epilogue, scratchBuffer, {}), scratchBuffer, biased);
}

bool isDepthwise(const plan::ConvKernel& kernel) {
    const int64_t groups = kernel.geometry.groups;
    return !kernel.geometry.transposed && groups > 1 && kernel.data.dims[1] == groups &&
           kernel.result.dims[1] == groups && kernel.data.dtype == DType::Float32 &&
           elementCount(prim::tapCounts(kernel.geometry.axes)) <= plan::maxReduction;
}

/// As a window over the products of data and weights, whose invocations take four channels at once.
plan::LoopKernel depthwiseAsLoops(const plan::ConvKernel& kernel) {
    const Dims& dims = kernel.result.dims;
    const Dims taps = prim::tapCounts(kernel.geometry.axes);
    const size_t rank = dims.size();
    plan::Load data{kernel.data.buffer, kernel.data.address, {}, 0.0};
    plan::Load weights{kernel.weights.buffer, {kernel.weights.address.offset, Dims(rank)}};
    weights.address.strides[1] = kernel.weights.address.strides[0];
    for (size_t axis = firstSpatialAxis; axis < rank; ++axis) {
        const auto [count, stride, dilation, before] = kernel.geometry.axes[axis - firstSpatialAxis];
        const int64_t step = kernel.data.address.strides[axis];
        data.address.offset -= before * step;
        data.address.strides[axis] *= stride;
        data.address.strides.push_back(dilation * step);
        weights.address.strides.push_back(kernel.weights.address.strides[axis]);
        plan::Guard& inside =
            data.guards.emplace_back(plan::Guard{{-before, Dims(rank + taps.size())}, kernel.data.dims[axis]});
        inside.position.strides[axis] = stride;
        inside.position.strides[rank + axis - firstSpatialAxis] = dilation;
    }
    plan::ScalarProgram term{{.kind = Instruction::Kind::Load, .load = data},
                             {.kind = Instruction::Kind::Load, .load = weights},
                             {.op = ScalarOp::Mul, .arguments = {0, 1, plan::noArgument}}};
    plan::simplifyLoads(term, plan::joined(dims, taps));

    Dims cells = dims;
    cells[1] = 1;
    plan::ScalarProgram epilogue = biasedEpilogue(kernel);
    plan::forEachAffine(epilogue, [&](plan::Affine& address) {
        const Dims overMatrix = std::exchange(address.strides, rowMajorStrides(cells));
        for (int64_t& stride : address.strides) stride *= overMatrix[0];
        address.strides[1] = overMatrix[1];
    });
    return plan::makeLoops({dims, {{Reducer::Sum, taps, term}}, epilogue}, kernel.result.address);
}

// The parameters follow the block in conv.glsl.
void describeWindows(Dispatch& dispatch, const plan::ConvKernel& kernel) {
    const auto& [geometry, data, weights, bias, result, epilogue] = kernel;
    const int64_t channels = data.dims[1] / geometry.groups;
    const Dims& weightStrides = weights.address.strides;
    const int64_t channelStride = weightStrides[geometry.transposed ? 0 : 1];
    Parameters& parameters = dispatch.parameters;
    parameters.addDivisor(channels);
    for (const int64_t value : {data.address.offset, data.address.strides[0], weights.address.offset,
                                weightStrides[0] * (geometry.transposed ? channels : result.dims[1] / geometry.groups),
                                weightStrides[geometry.transposed ? 1 : 0], channelStride})
        parameters.add(value);

    bool weightsAreInOrder = true;
    int64_t nextStride = channels * channelStride;
    for (size_t axis = result.dims.size(); axis-- > firstSpatialAxis;) {
        const prim::Taps& taps = geometry.axes[axis - firstSpatialAxis];
        for (const int64_t size : {result.dims[axis], taps.count, taps.stride}) parameters.addDivisor(size);
        for (const int64_t value :
             {taps.dilation, taps.before, data.dims[axis], data.address.strides[axis], weightStrides[axis]})
            parameters.add(value);
        weightsAreInOrder &= taps.count == 1 || weightStrides[axis] == nextStride;
        nextStride *= taps.count;

        const auto real = [](int64_t value) { return static_cast<double>(value); };
        const double farthest = real(result.dims[axis]) * real(taps.stride) + real(taps.count) * real(taps.dilation) +
                                std::abs(real(taps.before));
        dispatch.largestIndex = std::max(dispatch.largestIndex, farthest);
    }
    dispatch.shader.define("SPATIAL_AXES", std::ssize(geometry.axes));
    dispatch.shader.define("TRANSPOSED", geometry.transposed);
    dispatch.shader.define("WEIGHTS_IN_ORDER", weightsAreInOrder);
}

}  // namespace

// Each group is a product whose rows are the result's cells, and whose terms are taps and input channels.
std::vector<Dispatch> dispatchesOf(const plan::ConvKernel& kernel, const Target& target) {
    if (isDepthwise(kernel)) return dispatchesOf(depthwiseAsLoops(kernel), target);
    const auto& [geometry, data, weights, bias, result, epilogue] = kernel;
    const int64_t channels = data.dims[1] / geometry.groups;
    const int64_t columns = result.dims[1] / geometry.groups;
    const size_t channelAxis = geometry.transposed ? 0 : 1;
    return dispatchesOf(
        Product{.batches = geometry.groups,
                .rows = elementCount(result.dims) / result.dims[1],
                .columns = columns,
                .terms = channels * elementCount(prim::tapCounts(geometry.axes)),
                .left = {data.buffer, data.dtype, geometry.zeroPoints.data, runAlong(data, 1, channels), true},
                .right = {weights.buffer, weights.dtype, geometry.zeroPoints.weights,
                          runAlong(weights, channelAxis, channels), weights.address.strides[channelAxis] == 1},
                .columnsAdjoin = runAlong(weights, 1 - channelAxis, columns) > 1,
                .batchesAreGroups = true,
                .matrix = plan::matrixDims(kernel),
                .store = plan::matrixAddress(kernel),
                .epilogue = biasedEpilogue(kernel),
                .addressing = "conv.glsl",
                .describeOperands = [&](Dispatch& each) { describeWindows(each, kernel); }},
        target);
}

}  // namespace sw::vulkan
