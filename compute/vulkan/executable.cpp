#include "compute/vulkan/executable.h"

#include <numeric>

#include "compute/vulkan/api/command_buffer.h"
#include "compute/vulkan/api/descriptor_pool.h"
#include "compute/vulkan/hazards.h"
#include "compute/vulkan/pieces.h"
#include "compute/vulkan/rounding.h"
#include "core/tensor/stopwatch.h"

namespace sw::vulkan {
namespace {

/// A dispatch, without its shader's text, which is large and mostly repeated.
struct Launch {
    std::shared_ptr<const Pipeline> pipeline;
    int64_t parameterOffset = 0;
    int64_t parameterBytes = 0;
    Region result;
    std::vector<Region> reads;
    int64_t groupCount = 0;
    double work = 0;
};

/// An input or output. The range is empty for an input that nothing reads.
struct Port {
    DType dtype = DType::Float32;
    int64_t count = 0;
    BufferRange range{};
};

class VulkanExecutable final : public plan::Executable {
public:
    VulkanExecutable(std::shared_ptr<Context> context, const plan::Plan& plan)
        : context_(std::move(context)), descriptors_(context_->device) {
        const Placement placement = placeBuffers(plan, context_->device.limits());
        allocate(placement);
        for (const plan::BufferId id : plan.inputs) inputs_.push_back(portOf(plan.buffers[id], placement.regions[id]));
        for (const plan::BufferId id : plan.outputs)
            outputs_.push_back(portOf(plan.buffers[id], placement.regions[id]));
        uploadConstants(plan, placement);
        compile(plan, placement);
        submissions_ = record(launches_);
    }

    void setInputs(const std::vector<Tensor>& inputs) override {
        assert(inputs.size() == inputs_.size());
        std::vector<Upload> uploads;
        for (size_t i = 0; i < inputs.size(); ++i) {
            assert(inputs[i].byteCount() == inputs_[i].count * byteSize(inputs_[i].dtype));
            uploads.push_back({inputs[i].bytes(), inputs_[i].range});
        }
        context_->staging.upload(uploads);
    }

    void run(const std::stop_token& stop) override { submit(submissions_, stop); }

    std::vector<double> timeSteps(const std::stop_token& stop) override {
        std::vector<double> times;
        for (size_t step = 0; step + 1 < stepStarts_.size(); ++step) {
            if (step == stepSubmissions_.size())
                stepSubmissions_.push_back(
                    record(std::span(launches_).first(stepStarts_[step + 1]).subspan(stepStarts_[step])));
            times.push_back(millisecondsOf([&] { submit(stepSubmissions_[step], stop); }));
        }
        return times;
    }

    std::vector<Tensor> takeOutputs() override {
        std::vector<Tensor> tensors;
        std::vector<Download> downloads;
        for (const Port& output : outputs_) {
            tensors.emplace_back(output.dtype, Dims{output.count});
            downloads.push_back({tensors.back().bytes(), output.range});
        }
        context_->staging.download(downloads);
        return tensors;
    }

private:
    BufferRange rangeOf(const Region& region) const {
        return blocks_[region.block].range(region.offset, region.byteCount);
    }

    Port portOf(const plan::Buffer& buffer, const std::optional<Region>& region) const {
        if (!region) return {buffer.dtype, buffer.count};
        return {buffer.dtype, buffer.count, blocks_[region->block].range(region->offset, buffer.byteCount())};
    }

    void allocate(const Placement& placement) {
        Device& device = context_->device;
        // Some drivers would page instead of failing.
        const int64_t total = std::reduce(placement.blockBytes.begin(), placement.blockBytes.end());
        if (total > device.limits().memoryBytes)
            throw plan::DeviceFailure("the run needs {} of device memory, and {} has {}", describeBytes(total),
                                      device.physical().info.name, describeBytes(device.limits().memoryBytes));
        for (const int64_t byteCount : placement.blockBytes)
            blocks_.emplace_back(device, byteCount, Buffer::Place::Device);
    }

    void uploadConstants(const plan::Plan& plan, const Placement& placement) {
        std::vector<Upload> uploads;
        for (size_t id = 0; id < plan.buffers.size(); ++id) {
            const plan::Buffer& buffer = plan.buffers[id];
            if (buffer.constant)
                uploads.push_back({buffer.constant->bytes(), portOf(buffer, placement.regions[id]).range});
        }
        context_->staging.upload(uploads);
    }

    void addLaunches(const Piece& piece, plan::BufferId result, const Placement& placement,
                     std::vector<std::byte>& parameters) {
        const auto bound = [&](plan::BufferId id) {
            const auto [offset, byteCount] = piece.bindings.at(id);
            return Region{placement.regions[id]->block, placement.regions[id]->offset + offset, byteCount};
        };
        for (const Dispatch& dispatch : dispatchesOf(piece.kernel, piece.result)) {
            const std::span<const std::byte> bytes = dispatch.parameters.bytes();
            parameters.resize(roundUp(std::ssize(parameters), context_->device.limits().offsetAlignment));
            Launch launch{.pipeline = context_->pipelines.pipelineFor(dispatch),
                          .parameterOffset = std::ssize(parameters),
                          .parameterBytes = std::ssize(bytes),
                          .result = bound(result),
                          .groupCount = dispatch.groupCount,
                          .work = dispatch.work};
            for (const plan::BufferId id : dispatch.reads) launch.reads.push_back(bound(id));
            launches_.push_back(std::move(launch));
            parameters.insert(parameters.end(), bytes.begin(), bytes.end());
        }
    }

    /// Makes the launches, and uploads the parameters of them all.
    void compile(const plan::Plan& plan, const Placement& placement) {
        std::vector<std::byte> parameters;
        for (const plan::Step& step : plan.steps) {
            for (const Piece& piece : piecesOf(plan, step, context_->device.limits()))
                addLaunches(piece, step.result, placement, parameters);
            stepStarts_.push_back(launches_.size());
        }
        context_->pipelines.trim();
        if (parameters.empty()) return;
        parameters_.emplace(context_->device, parameters.size(), Buffer::Place::Device);
        context_->staging.upload({{parameters.data(), parameters_->range(0, parameters.size())}});
    }

    std::vector<CommandBuffer> record(std::span<const Launch> launches) {
        std::vector<CommandBuffer> submissions;
        Hazards hazards;
        double work = 0;
        for (const Launch& launch : launches) {
            if (submissions.empty() || work > context_->device.limits().workPerSubmission) {
                submissions.emplace_back(context_->device);
                hazards = {};
                work = 0;
            }
            std::vector ranges{parameters_->range(launch.parameterOffset, launch.parameterBytes),
                               rangeOf(launch.result)};
            for (const Region& read : launch.reads) ranges.push_back(rangeOf(read));

            CommandBuffer& commands = submissions.back();
            if (hazards.needsBarrierBefore(launch.reads, launch.result)) commands.barrier();
            commands.dispatch(*launch.pipeline, descriptors_.bind(*launch.pipeline, ranges), launch.groupCount);
            work += launch.work;
        }
        for (CommandBuffer& submission : submissions) submission.finishRecording();
        return submissions;
    }

    static void submit(const std::vector<CommandBuffer>& submissions, const std::stop_token& stop) {
        for (const CommandBuffer& submission : submissions) {
            throwIfCancelled(stop);
            submission.run();
        }
    }

    std::shared_ptr<Context> context_;
    std::vector<Buffer> blocks_;
    std::optional<Buffer> parameters_;
    std::vector<Port> inputs_;
    std::vector<Port> outputs_;
    std::vector<Launch> launches_;
    /// The first launch of each step, and the end of the last.
    std::vector<size_t> stepStarts_{0};
    DescriptorPool descriptors_;
    std::vector<CommandBuffer> submissions_;
    /// Each step by itself, recorded when it is first timed.
    std::vector<std::vector<CommandBuffer>> stepSubmissions_;
};

}  // namespace

std::unique_ptr<plan::Executable> makeExecutable(std::shared_ptr<Context> context, const plan::Plan& plan) {
    return std::make_unique<VulkanExecutable>(std::move(context), plan);
}

}  // namespace sw::vulkan
