#include "compute/vulkan/pieces.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "compute/plan/rounding.h"
#include "compute/plan/slicing.h"
#include "compute/vulkan/placement.h"

namespace sw::vulkan {
namespace {

/// Past this, cutting has met a kernel that reads all over its operands, and the CPU does better.
constexpr size_t mostPieces = 4096;

class Cutter {
public:
    Cutter(const plan::Plan& plan, plan::BufferId result, const Limits& limits)
        : plan_(plan), result_(result), limits_(limits) {}

    /// Halves the kernel until each part fits.
    bool cut(plan::Kernel kernel) {
        const std::map<plan::BufferId, Binding> bindings = bindingsOf(kernel);
        const double excess = excessOf(bindings);
        if (excess == 0) {
            pieces.push_back(rebased(std::move(kernel), bindings));
            return pieces.size() <= mostPieces;
        }
        const Dims dims = plan::sliceableDims(kernel);
        // At a round number, so that the second half keeps the alignment that wide loads need.
        const auto halfOf = [&](size_t axis) {
            return static_cast<int64_t>(std::bit_floor<uint64_t>(dims[axis] * 2 / 3));
        };
        std::optional<size_t> best;
        double least = excess;
        for (size_t axis = 0; axis < dims.size(); ++axis) {
            if (dims[axis] == 1) continue;
            // The middle, since guards and edges make the ends of an axis reach less.
            plan::Kernel half = plan::sliceOf(kernel, axis, dims[axis] / 4, dims[axis] / 2);
            const double left = excessOf(bindingsOf(half));
            if (left < least) best = axis;
            least = std::min(least, left);
        }
        return best && cut(plan::sliceOf(kernel, *best, 0, halfOf(*best))) &&
               cut(plan::sliceOf(kernel, *best, halfOf(*best), dims[*best] - halfOf(*best)));
    }

    std::vector<Piece> pieces;

private:
    std::map<plan::BufferId, Binding> bindingsOf(plan::Kernel& kernel) const {
        std::map<plan::BufferId, Binding> bindings;
        plan::forEachAccess(
            kernel, result_, [&](plan::BufferId id, plan::Affine& address, const Dims& dims, bool isGather) {
                const plan::Buffer& buffer = plan_.buffers[id];
                const int64_t last = std::max<int64_t>(buffer.count - 1, 0);
                const auto [least, greatest] =
                    isGather ? std::pair<int64_t, int64_t>(0, last) : plan::rangeOf(address, dims);
                const int64_t size = byteSize(buffer.dtype);
                const int64_t alignment = std::max(limits_.offsetAlignment, widestAccess);
                int64_t first = std::clamp<int64_t>(least, 0, last) * size / alignment * alignment;
                int64_t end = roundUp((std::clamp<int64_t>(greatest, 0, last) + 1) * size, widestAccess);
                if (const auto earlier = bindings.find(id); earlier != bindings.end()) {
                    first = std::min(first, earlier->second.offset);
                    end = std::max(end, earlier->second.offset + earlier->second.byteCount);
                }
                bindings[id] = {first, end - first};
            });
        return bindings;
    }

    /// The bytes of the bindings that are too large, whether for the device or for 32-bit indices.
    double excessOf(const std::map<plan::BufferId, Binding>& bindings) const {
        double excess = 0;
        for (const auto& [id, binding] : bindings) {
            if (binding.byteCount > std::min(limits_.bindingBytes, INT32_MAX * byteSize(plan_.buffers[id].dtype)))
                excess += static_cast<double>(binding.byteCount);
        }
        return excess;
    }

    Piece rebased(plan::Kernel kernel, const std::map<plan::BufferId, Binding>& bindings) const {
        plan::forEachAccess(kernel, result_, [&](plan::BufferId id, plan::Affine& address, const Dims&, bool) {
            address.offset -= bindings.at(id).offset / byteSize(plan_.buffers[id].dtype);
        });
        const plan::Buffer& whole = plan_.buffers[result_];
        const auto [offset, byteCount] = bindings.at(result_);
        return {std::move(kernel),
                bindings,
                {whole.dtype, std::min(byteCount, whole.byteCount() - offset) / byteSize(whole.dtype)}};
    }

    const plan::Plan& plan_;
    plan::BufferId result_;
    const Limits& limits_;
};

}  // namespace

std::vector<Piece> piecesOf(const plan::Plan& plan, const plan::Step& step, const Limits& limits) {
    Cutter cutter(plan, step.result, limits);
    for (const plan::Kernel& kernel : step.kernels)
        if (!cutter.cut(kernel)) return {};
    return std::move(cutter.pieces);
}

}  // namespace sw::vulkan
