#include <cmath>

#include "compute/vulkan/kernels/product.h"

namespace sw::vulkan {
namespace {

constexpr size_t firstSpatialAxis = 2;

/// Each group is a product whose rows are the result's cells, and whose terms are taps and input channels.
Product productOf(const plan::ConvKernel& kernel) {
    const int64_t groups = kernel.geometry.groups;
    Product product{.batches = groups,
                    .rows = elementCount(kernel.result.dims) / kernel.result.dims[1],
                    .columns = kernel.result.dims[1] / groups,
                    .terms = kernel.data.dims[1] / groups};
    for (const prim::Taps& taps : kernel.geometry.axes) product.terms *= taps.count;
    return product;
}

void addChannels(Parameters& parameters, const plan::ConvKernel& kernel, const Product& product) {
    const int64_t groupChannels = kernel.data.dims[1] / product.batches;
    parameters.addDivisor(groupChannels);
    for (const plan::Affine* address : {&kernel.data.address, &kernel.result.address}) {
        parameters.add(address->offset);
        parameters.add(address->strides[0]);
        parameters.add(address->strides[1]);
    }

    const bool transposed = kernel.geometry.transposed;
    const plan::Affine& weights = kernel.weights.address;
    parameters.add(weights.offset);
    parameters.add(weights.strides[0] * (transposed ? groupChannels : product.columns));
    parameters.add(weights.strides[transposed ? 1 : 0]);
    parameters.add(weights.strides[transposed ? 0 : 1]);

    parameters.add(kernel.bias ? kernel.bias->address.offset : 0);
    parameters.add(kernel.bias ? kernel.bias->address.strides[0] : 0);
}

void addSpatialAxis(Dispatch& dispatch, const plan::ConvKernel& kernel, size_t axis) {
    const prim::Taps& taps = kernel.geometry.axes[axis - firstSpatialAxis];
    Parameters& parameters = dispatch.parameters;
    parameters.addDivisor(kernel.result.dims[axis]);
    parameters.addDivisor(taps.count);
    parameters.addDivisor(taps.stride);
    for (const int64_t value : {taps.dilation, taps.before, kernel.data.dims[axis], kernel.data.address.strides[axis],
                                kernel.weights.address.strides[axis], kernel.result.address.strides[axis]})
        parameters.add(value);

    const auto real = [](int64_t value) { return static_cast<double>(value); };
    const double farthest = real(kernel.result.dims[axis]) * real(taps.stride) +
                            real(taps.count) * real(taps.dilation) + std::abs(real(taps.before));
    dispatch.largestIndex = std::max(dispatch.largestIndex, farthest);
}

}  // namespace

// The parameters follow the block in conv.glsl.
std::vector<Dispatch> dispatchesOf(const plan::ConvKernel& kernel) {
    const Product product = productOf(kernel);
    Dispatch dispatch = startProduct(product, "conv.glsl");
    dispatch.reads = {kernel.data.buffer, kernel.weights.buffer};
    if (kernel.bias) dispatch.reads.push_back(kernel.bias->buffer);
    dispatch.shader.define("SPATIAL_AXES", std::ssize(kernel.geometry.axes));
    dispatch.shader.define("TRANSPOSED", kernel.geometry.transposed);
    dispatch.shader.define("HAS_BIAS", kernel.bias.has_value());

    addChannels(dispatch.parameters, kernel, product);
    for (size_t axis = kernel.result.dims.size(); axis-- > firstSpatialAxis;) addSpatialAxis(dispatch, kernel, axis);
    addEpilogue(dispatch, kernel.epilogue, plan::matrixDims(kernel));
    return inPasses(product, dispatch);
}

}  // namespace sw::vulkan
