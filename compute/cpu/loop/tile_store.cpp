#include "compute/cpu/loop/tile_store.h"

#include <cstring>

namespace sw::cpu {

TileStore::TileStore(const plan::LoopKernel& kernel, plan::BufferId result, const Schedule& schedule,
                     const VectorKernels& kernels, Tracks& tracks)
    : kernels_(&kernels),
      buffer_(result),
      dtype_(kernel.program.back().dtype),
      elementSize_(byteSize(dtype_)),
      track_(static_cast<int>(tracks.size())),
      strides_(schedule.tile.stridesOf(kernel.store)),
      streams_(schedule.streams) {
    tracks.push_back(&kernel.store);
}

std::byte* TileStore::start(const Tile& tile, const Frame& frame) const {
    return frame.buffers[buffer_] + tile.positions[track_] * elementSize_;
}

std::byte* TileStore::destination(const Tile& tile, const Frame& frame) const {
    const bool direct = !streams_ && tile.count * elementSize_ % vectorBytes == 0 && isDense(tile.extents, strides_);
    return direct ? start(tile, frame) : nullptr;
}

void TileStore::write(Operand values, const Tile& tile, const Frame& frame) const {
    std::byte* out = start(tile, frame);
    if (values.data == out && !values.isUniform()) return;
    if (isDense(tile.extents, strides_)) {
        writeRow(out, 1, values, 0, tile.count);
        return;
    }
    const auto [extents, to, from] = Transfer{tile.extents, strides_, denseStrides(tile.extents)}.merged();
    for (int64_t i = 0; i < extents[0]; ++i) {
        for (int64_t j = 0; j < extents[1]; ++j) {
            for (int64_t k = 0; k < extents[2]; ++k) {
                writeRow(out + (i * to[0] + j * to[1] + k * to[2]) * elementSize_, to[3], values,
                         i * from[0] + j * from[1] + k * from[2], extents[3]);
            }
        }
    }
}

void TileStore::writeRow(std::byte* out, int64_t stride, Operand values, int64_t first, int64_t count) const {
    const int64_t bytes = count * elementSize_;
    if (stride != 1) {
        visitDType(dtype_, [&]<typename T>(T) {
            for (int64_t i = 0; i < count; ++i) reinterpret_cast<T*>(out)[i * stride] = *values.at<T>(first + i);
        });
    } else if (values.isUniform()) {
        kernels_->fillRows(out, patternOf(values.data, elementSize_), bytes, 1, 0);
    } else if (streams_) {
        kernels_->stream(out, values.data + first * elementSize_, bytes);
    } else {
        std::memcpy(out, values.data + first * elementSize_, bytes);
    }
}

void TileStore::finish() const {
    if (streams_) kernels_->finishStreaming();
}

}  // namespace sw::cpu
