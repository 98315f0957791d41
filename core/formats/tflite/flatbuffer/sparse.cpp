#include <algorithm>

#include "core/formats/tflite/flatbuffer/parts.h"

namespace sw::tflite {
namespace {

/// One axis, or one axis of the blocks, in the order in which the values were stored.
struct SparseLevel {
    int64_t size = 0;
    /// In the dense tensor.
    int64_t stride = 0;
    bool isCompressed = false;
    /// For each position in the level before, where its part of the indices starts.
    Dims segments;
    Dims indices;
};

void requireSparse(bool holds) {
    if (!holds) throw Error("its sparse indices are damaged");
}

Dims indicesIn(const fb::AnyTable* table, int type, const flatbuffers::Verifier& verifier) {
    if (!table) return {};
    if (type == 1) return vectorIn<int32_t>(*table, 0, verifier);
    return type == 2 ? vectorIn<uint16_t>(*table, 0, verifier) : vectorIn<uint8_t>(*table, 0, verifier);
}

std::vector<SparseLevel> levelsOf(const Dims& shape, const fb::Sparsity& sparsity,
                                  const flatbuffers::Verifier& verifier) {
    const Dims order = copyOf<int64_t>(sparsity.traversal_order());
    const Dims blocked = copyOf<int64_t>(sparsity.block_map());
    requireSparse(blocked.size() <= shape.size() && sparsity.levels() && sparsity.levels()->size() == order.size() &&
                  std::ranges::is_permutation(order, allAxes(shape.size() + blocked.size())));
    Dims sizes = shape;
    Dims strides = rowMajorStrides(shape);
    for (const int64_t axis : blocked) {
        const int64_t block =
            sparsity.levels()->Get(std::ranges::find(order, std::ssize(sizes)) - order.begin())->dense_size();
        requireSparse(axis >= 0 && axis < std::ssize(shape) && block > 0 && sizes[axis] % block == 0);
        sizes.push_back(block);
        strides.push_back(strides[axis]);
        sizes[axis] /= block;
        strides[axis] *= block;
    }
    std::vector<SparseLevel> levels;
    for (const fb::SparseLevel* stored : *sparsity.levels()) {
        const int64_t axis = order[levels.size()];
        levels.push_back({sizes[axis], strides[axis], stored->is_compressed() != 0,
                          indicesIn(stored->segments(), stored->segments_type(), verifier),
                          indicesIn(stored->indices(), stored->indices_type(), verifier)});
        requireSparse(std::ranges::is_sorted(levels.back().segments));
    }
    return levels;
}

/// From where each position of the level before starts in the dense tensor, to the same for this level.
Dims startsWithin(const SparseLevel& level, const Dims& outer) {
    Dims starts;
    requireSparse(!level.isCompressed || level.segments.size() > outer.size());
    for (size_t k = 0; k < outer.size(); ++k) {
        const int64_t first = level.isCompressed ? level.segments[k] : 0;
        const int64_t end = level.isCompressed ? level.segments[k + 1] : level.size;
        requireSparse(!level.isCompressed ||
                      (first >= 0 && end <= std::ssize(level.indices) && end - first <= level.size));
        for (int64_t position = first; position < end; ++position) {
            const int64_t index = level.isCompressed ? level.indices[position] : position;
            requireSparse(index >= 0 && index < level.size);
            starts.push_back(outer[k] + index * level.stride);
        }
    }
    return starts;
}

}  // namespace

Tensor densified(const Tensor& values, const Dims& shape, const fb::Sparsity& sparsity,
                 const flatbuffers::Verifier& verifier) {
    Tensor dense = Tensor::filled(values.dtype(), shape, 0);
    if (dense.count() == 0) return dense;
    Dims starts{0};
    for (const SparseLevel& level : levelsOf(shape, sparsity, verifier)) starts = startsWithin(level, starts);
    requireSparse(std::ssize(starts) <= values.count());
    for (int64_t k = 0; k < std::ssize(starts); ++k) dense.set(starts[k], values.at(k));
    return dense;
}

}  // namespace sw::tflite
