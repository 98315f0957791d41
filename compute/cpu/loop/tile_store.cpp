#include "compute/cpu/loop/tile_store.h"

namespace sw::cpu {

TileStore::TileStore(const plan::LoopKernel& kernel, plan::BufferId result, const Schedule& schedule,
                     const VectorKernels& kernels, Tracks& tracks)
    : kernels_(&kernels),
      buffer_(result),
      elementSize_(byteSize(kernel.program.back().dtype)),
      track_(static_cast<int>(tracks.size())),
      strides_(schedule.tile.stridesOf(kernel.store)),
      streams_(schedule.streams) {
    tracks.push_back(&kernel.store);
}

std::byte* TileStore::start(const Tile& tile, const Frame& frame) const {
    return frame.buffers[buffer_] + tile.positions[track_] * elementSize_;
}

Destination TileStore::destination(const Tile& tile, const Frame& frame) const {
    std::byte* out = start(tile, frame);
    if (tile.count * elementSize_ % vectorBytes != 0 || !isDense(tile.extents, strides_)) return {};
    if (streams_ && reinterpret_cast<uintptr_t>(out) % vectorBytes != 0) return {};
    return {out, streams_};
}

void TileStore::write(Operand values, const Tile& tile, const Frame& frame) const {
    std::byte* out = start(tile, frame);
    if (values.data == out && !values.isUniform()) return;
    if (isDense(tile.extents, strides_)) {
        writeRows(out, values, tile.count, 1, 0);
        return;
    }
    const auto [extents, to, from] = Transfer{tile.extents, strides_, denseStrides(tile.extents)}.merged();
    const auto after = [&](int64_t elements) {
        return Operand{values.at<std::byte>(elements * elementSize_), values.mask};
    };
    for (int64_t i = 0; i < extents[0]; ++i) {
        for (int64_t j = 0; j < extents[1]; ++j) {
            std::byte* plane = out + (i * to[0] + j * to[1]) * elementSize_;
            const int64_t first = i * from[0] + j * from[1];
            if (to[3] == 1) {
                writeRows(plane, after(first), extents[3], extents[2], to[2]);
                continue;
            }
            for (int64_t k = 0; k < extents[2]; ++k) {
                writeRows(plane + k * to[2] * elementSize_, after(first + k * from[2]), 1, extents[3], to[3]);
            }
        }
    }
}

void TileStore::writeRows(std::byte* out, Operand values, int64_t columns, int64_t rows, int64_t pitch) const {
    const int64_t bytes = columns * elementSize_;
    const int64_t pitchBytes = pitch * elementSize_;
    if (values.isUniform()) {
        kernels_->fillRows(out, patternOf(values.data, elementSize_), bytes, rows, pitchBytes);
    } else if (streams_ && bytes >= 2 * vectorBytes) {
        for (int64_t row = 0; row < rows; ++row)
            kernels_->stream(out + row * pitchBytes, values.data + row * bytes, bytes);
    } else {
        kernels_->spreadRows(out, values.data, bytes, rows, pitchBytes);
    }
}

void TileStore::finish() const {
    if (streams_) kernels_->finishStreaming();
}

}  // namespace sw::cpu
