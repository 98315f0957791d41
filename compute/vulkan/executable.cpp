#include "compute/vulkan/executable.h"

#include "compute/plan/rounding.h"
#include "compute/vulkan/api/descriptor_pool.h"
#include "compute/vulkan/pieces.h"
#include "compute/vulkan/recording.h"

namespace sw::vulkan {
namespace {

/// A smaller value costs less to move than to keep track of.
constexpr int64_t fewestKeptBytes = 16 << 10;

/// An input or output. It has no memory if nothing reads it.
struct Port {
    plan::Buffer buffer;
    Allocation memory;

    BufferRange range() const {
        return memory ? BufferRange{memory->buffer, memory->offset, static_cast<VkDeviceSize>(buffer.byteCount())}
                      : BufferRange{};
    }
};

class VulkanExecutable final : public plan::Executable {
public:
    VulkanExecutable(std::shared_ptr<Context> context, const plan::Plan& plan, const RunSettings& settings)
        : context_(std::move(context)),
          keepsValues_(settings.keepsValues && plan.runs == plan::Runs::Once),
          descriptors_(context_->device) {
        context_->residents.sweep(false);
        const Placement placement = placeBuffers(plan, context_->device.limits());
        allocate(plan, placement);
        const auto portOf = [&](plan::BufferId id) {
            return Port{plan.buffers[id], placement.regions[id] ? blocks_[placement.regions[id]->block] : nullptr};
        };
        for (const plan::BufferId id : plan.inputs) inputs_.push_back(portOf(id));
        for (const plan::BufferId id : plan.outputs) outputs_.push_back(portOf(id));
        compile(plan, placement);
        double total = 0;
        for (const Launch& launch : launches_) total += launch.work;
        workPerSubmission_ =
            settings.workPerSubmission ? *settings.workPerSubmission : context_->workPerSubmission(total);
        whole_.emplace(*context_, launches_, workPerSubmission_);
    }

    void setInputs(const std::vector<Tensor>& inputs) override {
        assert(inputs.size() == inputs_.size());
        std::vector<Upload> uploads;
        std::vector<Arrival> arrivals;
        std::vector<BufferRange> targets;
        for (size_t i = 0; i < inputs.size(); ++i) {
            assert(inputs[i].byteCount() == inputs_[i].buffer.byteCount());
            if (!inputs_[i].memory) continue;
            if (keeps(inputs_[i]) || context_->residents.find(inputs[i])) {
                arrivals.push_back(context_->place(inputs[i]));
                targets.push_back(inputs_[i].range());
            } else {
                uploads.push_back({inputs[i].bytes(), inputs_[i].range()});
            }
        }
        context_->staging.upload(uploads);
        if (!arrivals.empty()) copyOnDevice(arrivals, targets);
    }

    void run(const std::stop_token& stop) override { whole_->run(stop); }

    std::vector<double> timeSteps(const std::stop_token& stop) override {
        std::vector<double> times(stepStarts_.size() - 1);
        if (launches_.empty()) return times;
        if (!timed_) {
            timestamps_.emplace(context_->device, launches_.size() + 1);
            timed_.emplace(*context_, launches_, workPerSubmission_, &*timestamps_);
        }
        timed_->run(stop);
        const std::vector<double> intervals = timestamps_->intervals();
        for (size_t step = 0; step < times.size(); ++step)
            for (size_t launch = stepStarts_[step]; launch < stepStarts_[step + 1]; ++launch)
                times[step] += intervals[launch];
        return times;
    }

    std::vector<Tensor> takeOutputs() override {
        const bool hasRoom = keepsValues_ && !context_->pool.isHalfFull();
        std::vector<Tensor> tensors;
        std::vector<Download> downloads;
        for (const Port& output : outputs_) {
            if (hasRoom && keeps(output)) {
                tensors.push_back(context_->leaveOnDevice(output.buffer.dtype, output.buffer.count, output.memory));
                continue;
            }
            tensors.emplace_back(output.buffer.dtype, Dims{output.buffer.count});
            downloads.push_back({tensors.back().bytes(), output.range()});
        }
        context_->staging.download(downloads);
        return tensors;
    }

private:
    bool keeps(const Port& port) const { return keepsValues_ && port.buffer.byteCount() > fewestKeptBytes; }

    BufferRange rangeOf(const Region& region) const {
        const BufferRange& block = *blocks_[region.block];
        return {block.buffer, block.offset + region.offset, static_cast<VkDeviceSize>(region.byteCount)};
    }

    void allocate(const plan::Plan& plan, const Placement& placement) {
        blocks_.resize(placement.blockBytes.size());
        for (plan::BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
            if (!plan.buffers[id].constant || !placement.regions[id]) continue;
            const Arrival& arrival = constants_[id] = context_->place(*plan.buffers[id].constant);
            blocks_[placement.regions[id]->block] = arrival.resident->memory;
        }
        for (size_t block = 0; block < blocks_.size(); ++block)
            if (!blocks_[block]) blocks_[block] = context_->allocate(placement.blockBytes[block]);
    }

    void copyOnDevice(const std::vector<Arrival>& arrivals, const std::vector<BufferRange>& targets) {
        context_->residents.fill(arrivals, context_->staging);
        CommandBuffer commands(context_->device, Queue::Transfer);
        for (size_t k = 0; k < targets.size(); ++k) {
            const BufferRange& source = *arrivals[k].resident->memory;
            commands.copy({source.buffer, source.offset, targets[k].range}, targets[k]);
        }
        commands.finishRecording();
        commands.submit();
        commands.wait();
    }

    /// Their parameters go into `parameters`, where `parameterRegions` find them.
    void addLaunches(const Piece& piece, plan::BufferId result, const Placement& placement,
                     std::vector<std::byte>& parameters) {
        const Limits& limits = context_->device.limits();
        Region scratch{static_cast<int>(placement.blockBytes.size())};
        const auto bound = [&](plan::BufferId id) {
            if (id == scratchBuffer) return scratch;
            const auto [offset, byteCount] = piece.bindings.at(id);
            return Region{placement.regions[id]->block, placement.regions[id]->offset + offset, byteCount};
        };
        for (const Dispatch& dispatch : dispatchesOf(piece.kernel, {piece.result, limits})) {
            if (dispatch.scratchBytes > 0) scratch.byteCount = roundUp(dispatch.scratchBytes, widestAccess);
            scratchBytes_ = std::max(scratchBytes_, scratch.byteCount);
            Launch launch{.pipeline = context_->pipelines.pipelineFor(dispatch),
                          .written = bound(dispatch.scratchBytes > 0 ? scratchBuffer : result),
                          .groupCount = dispatch.groupCount,
                          .work = dispatch.work};
            for (const plan::BufferId id : dispatch.reads) {
                launch.reads.push_back(bound(id));
                if (constants_.contains(id)) launch.constants.push_back(constants_[id]);
            }
            launches_.push_back(std::move(launch));
            const std::span<const std::byte> bytes = dispatch.parameters.bytes();
            parameters.resize(roundUp(std::ssize(parameters), limits.offsetAlignment));
            parameterRegions_.push_back({scratch.block + 1, std::ssize(parameters), std::ssize(bytes)});
            parameters.insert(parameters.end(), bytes.begin(), bytes.end());
        }
    }

    /// Makes the launches. The scratch memory and their parameters are the last two blocks.
    void compile(const plan::Plan& plan, const Placement& placement) {
        std::vector<std::byte> parameters;
        for (const plan::Step& step : plan.steps) {
            for (const Piece& piece : piecesOf(plan, step, context_->device.limits()))
                addLaunches(piece, step.result, placement, parameters);
            stepStarts_.push_back(launches_.size());
        }
        context_->pipelines.trim();
        if (launches_.empty()) return;
        blocks_.push_back(scratchBytes_ > 0 ? context_->allocate(scratchBytes_) : nullptr);
        blocks_.push_back(context_->allocate(std::ssize(parameters)));
        context_->staging.upload({{parameters.data(), *blocks_.back()}});
        for (size_t k = 0; Launch & launch : launches_) {
            std::vector ranges{rangeOf(parameterRegions_[k++]), rangeOf(launch.written)};
            for (const Region& read : launch.reads) ranges.push_back(rangeOf(read));
            launch.bindings = descriptors_.bind(*launch.pipeline, ranges);
        }
    }

    std::shared_ptr<Context> context_;
    bool keepsValues_;
    std::vector<Allocation> blocks_;
    std::map<plan::BufferId, Arrival> constants_;
    std::vector<Port> inputs_;
    std::vector<Port> outputs_;
    int64_t scratchBytes_ = 0;
    std::vector<Launch> launches_;
    /// By launch.
    std::vector<Region> parameterRegions_;
    /// The first launch of each step, and the end of the last.
    std::vector<size_t> stepStarts_{0};
    DescriptorPool descriptors_;
    double workPerSubmission_ = 0;
    std::optional<Recording> whole_;
    std::optional<Timestamps> timestamps_;
    /// Recorded when the steps are first timed.
    std::optional<Recording> timed_;
};

}  // namespace

std::unique_ptr<plan::Executable> makeExecutable(std::shared_ptr<Context> context, const plan::Plan& plan,
                                                 const RunSettings& settings) {
    return std::make_unique<VulkanExecutable>(std::move(context), plan, settings);
}

}  // namespace sw::vulkan
