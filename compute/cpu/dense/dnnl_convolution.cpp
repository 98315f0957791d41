#include "compute/cpu/dense/dnnl_convolution.h"

#include <algorithm>
#include <oneapi/dnnl/dnnl.hpp>

#include "core/tensor/error.h"

namespace sw::cpu {
namespace {

using Layout = dnnl::memory::desc;
constexpr auto float32 = dnnl::memory::data_type::f32;

const dnnl::engine& dnnlEngine() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

dnnl::memory memoryAt(const Layout& layout, const std::byte* data) {
    return {layout, dnnlEngine(), const_cast<std::byte*>(data)};
}

Layout imagesLayout(Dims dims, int64_t images) {
    using Format = dnnl::memory::format_tag;
    dims.front() = images;
    return {dims, float32, std::array{Format::nwc, Format::nhwc, Format::ndhwc}[dims.size() - 3]};
}

/// The weights as they lie, under oneDNN's axes: [groups,] results, data channels, taps.
Layout givenWeightsLayout(const plan::ConvKernel& kernel) {
    Dims dims = kernel.weights.dims;
    Dims strides = kernel.weights.address.strides;
    // oneDNN refuses a stride of 0 even along an axis of size 1.
    std::ranges::replace(strides, 0, 1);
    const int64_t groups = kernel.geometry.groups;
    dims[0] /= groups;
    const int64_t groupStride = dims[0] * strides[0];
    if (kernel.geometry.transposed) {
        std::swap(dims[0], dims[1]);
        std::swap(strides[0], strides[1]);
    }
    if (groups > 1) {
        dims.insert(dims.begin(), groups);
        strides.insert(strides.begin(), groupStride);
    }
    return {dims, float32, strides};
}

/// The library's own scratch memory would tie a primitive to the thread that made it.
dnnl::primitive_attr withOurScratch() {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

template <typename Operation>
dnnl::primitive_desc describe(const plan::ConvKernel& kernel, dnnl::algorithm algorithm, int64_t images) {
    Dims strides;
    Dims gaps;
    Dims before;
    Dims after;
    for (size_t k = 0; k < kernel.geometry.axes.size(); ++k) {
        const prim::Taps& taps = kernel.geometry.axes[k];
        const bool transposed = kernel.geometry.transposed;
        const int64_t padding = paddingAfter(taps, kernel.data.dims[k + 2], kernel.result.dims[k + 2], transposed);
        strides.push_back(taps.stride);
        gaps.push_back(taps.count > 1 ? taps.dilation - 1 : 0);
        before.push_back(taps.before);
        after.push_back(transposed ? padding : std::max<int64_t>(padding, 0));
    }
    const Layout weights(givenWeightsLayout(kernel).dims(), float32, dnnl::memory::format_tag::any);
    const Layout bias = kernel.bias ? Layout(kernel.bias->dims, float32, dnnl::memory::format_tag::x) : Layout();
    const typename Operation::desc operation(dnnl::prop_kind::forward_inference, algorithm,
                                             imagesLayout(kernel.data.dims, images), weights, bias,
                                             imagesLayout(kernel.result.dims, images), strides, gaps, before, after);
    return typename Operation::primitive_desc(operation, withOurScratch(), dnnlEngine());
}

/// The most that divide the batch and keep a call short, and at least one.
int64_t imagesPerCall(const plan::ConvKernel& kernel) {
    const int64_t batch = kernel.data.dims[0];
    const Dims& windows = kernel.geometry.transposed ? kernel.data.dims : kernel.result.dims;
    const int64_t cells = elementCount(windows) / (batch * windows[1]);
    const double work = static_cast<double>(cells) * static_cast<double>(elementCount(kernel.weights.dims));
    auto images = std::clamp<int64_t>(static_cast<int64_t>(longestCall / work), 1, batch);
    while (batch % images != 0) --images;
    return images;
}

class DnnlConvolution final : public Task {
public:
    DnnlConvolution(const plan::Plan& plan, const plan::ConvKernel& kernel)
        : kernel_(kernel), imagesPerCall_(imagesPerCall(kernel)), givenWeights_(givenWeightsLayout(kernel)) {
        const dnnl::primitive_desc description =
            kernel.geometry.transposed
                ? describe<dnnl::deconvolution_forward>(kernel, dnnl::algorithm::deconvolution_direct, imagesPerCall_)
                : describe<dnnl::convolution_forward>(kernel, dnnl::algorithm::convolution_direct, imagesPerCall_);
        primitive_ = dnnl::primitive(description);
        const auto declare = [&](int argument, const Layout& layout) {
            arguments_.emplace(argument, memoryAt(layout, nullptr));
        };
        declare(DNNL_ARG_SRC, description.src_desc(0));
        declare(DNNL_ARG_WEIGHTS, description.weights_desc(0));
        if (kernel.bias) declare(DNNL_ARG_BIAS, description.weights_desc(1));
        declare(DNNL_ARG_DST, description.dst_desc(0));
        declare(DNNL_ARG_SCRATCHPAD, description.scratchpad_desc());
        layout_.reserve(description.scratchpad_desc().get_size());

        const int64_t packedBytes = description.weights_desc(0).get_size();
        if (staysPacked(plan, kernel.weights.buffer)) {
            packedWeights_ = allocateBytes(packedBytes);
            packWeights(plan.buffers[kernel.weights.buffer].constant->bytes(), packedWeights_.get());
        } else {
            weightsAt_ = layout_.reserve(packedBytes);
        }
    }

    int64_t scratchBytes() const override { return layout_.byteCount(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        const auto bind = [&](int argument, const plan::Strided& operand, int64_t image) {
            const int64_t first = operand.address.offset + elementCount(operand.dims) / operand.dims[0] * image;
            arguments_.at(argument).set_data_handle(frame.buffers[operand.buffer] + first * sizeof(float));
        };
        if (!packedWeights_) packWeights(frame.buffers[kernel_.weights.buffer], frame.scratchAt(weightsAt_));
        if (kernel_.bias) bind(DNNL_ARG_BIAS, *kernel_.bias, 0);
        arguments_.at(DNNL_ARG_SCRATCHPAD).set_data_handle(frame.scratch);
        for (int64_t image = 0; image < kernel_.data.dims[0] && !stop.stop_requested(); image += imagesPerCall_) {
            bind(DNNL_ARG_SRC, kernel_.data, image);
            bind(DNNL_ARG_DST, kernel_.result, image);
            primitive_.execute(stream_, arguments_);
            stream_.wait();
        }
    }

private:
    void packWeights(const std::byte* buffer, std::byte* to) const {
        dnnl::memory given = memoryAt(givenWeights_, buffer + kernel_.weights.address.offset * sizeof(float));
        dnnl::memory packed = arguments_.at(DNNL_ARG_WEIGHTS);
        packed.set_data_handle(to);
        dnnl::reorder(given, packed).execute(stream_, given, packed);
        stream_.wait();
    }

    plan::ConvKernel kernel_;
    int64_t imagesPerCall_;
    Layout givenWeights_;
    mutable dnnl::stream stream_{dnnlEngine()};
    dnnl::primitive primitive_;
    std::unordered_map<int, dnnl::memory> arguments_;
    /// Null unless the weights stay packed; others are packed at `weightsAt_` in every run.
    Bytes packedWeights_;
    ScratchLayout layout_;
    int64_t weightsAt_ = 0;
};

}  // namespace

bool staysPacked(const plan::Plan& plan, plan::BufferId weights) {
    constexpr int64_t mostPackedBytes = int64_t{192} << 20;
    if (!plan.buffers[weights].constant) return false;
    int64_t bytes = 0;
    for (plan::BufferId id = 0; id <= weights; ++id)
        bytes += plan.buffers[id].constant ? plan.buffers[id].constant->byteCount() : 0;
    return bytes <= mostPackedBytes;
}

Dims channelsLast(Dims dims) {
    std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
    return dims;
}

std::unique_ptr<Task> makeDnnlConvolution(const plan::Plan& plan, const plan::ConvKernel& kernel) {
    try {
        return std::make_unique<DnnlConvolution>(plan, kernel);
    } catch (const dnnl::error& error) {
        throw Error("cannot convolve {} data with {} weights: {}", toString(kernel.data.dims),
                    toString(kernel.weights.dims), error.what());
    }
}

}  // namespace sw::cpu
