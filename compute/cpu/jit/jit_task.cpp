#include "compute/cpu/jit/jit_task.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compute/cpu/jit/boxes.h"
#include "compute/cpu/jit/lookahead.h"
#include "compute/cpu/jit/routines.h"
#include "compute/cpu/loop/schedule.h"
#include "compute/cpu/threads/parallel_for.h"
#include "compute/plan/scalar_program.h"
#include "core/primitives/indexing.h"

namespace sw::cpu {
namespace {

constexpr int64_t mostTaps = 64;
/// Each box is compiled, which fewer elements would not repay.
constexpr int64_t fewestElements = 1024;
constexpr int64_t elementsPerBox = 256;
constexpr int64_t mostBoxes = 256;
/// Elements in a unit of work, which stays in cache while its boxes are run one after another.
constexpr int64_t unitElements = 8192;
/// Shorter rows, or smaller planes, do better packed into tiles.
constexpr int64_t shortestMapRow = 16;
constexpr int64_t shortestWindowRow = 3;
constexpr int64_t smallestPlane = 32;
/// Rows that fill no whole accumulators are joined into one that does, if the loads allow and it is no longer than
/// this.
constexpr int64_t longestJoinedRow = 1024;
constexpr int64_t mostJoinedRows = 64;

struct Box {
    JitCode code;
    int64_t columns = 1;
    int64_t joinedRows = 1;
};

/// The same for every row, such as a bias.
bool repeatsEachRow(const Stream& stream) {
    return stream.address.strides.end()[-2] == 0 && stream.address.strides.back() == 1;
}

int64_t rowsToJoin(const JitCode& code, const plan::Affine& store, int64_t columns) {
    const auto continues = [&](const plan::Affine& each) {
        return each.strides.end()[-2] == columns * each.strides.back();
    };
    if (!continues(store)) return 1;
    for (const JitStep& step : code.steps) {
        if (step.place.kind != Place::Kind::Stream) continue;
        const Stream& stream = code.streams[step.place.index];
        if (!continues(stream.address) && (!repeatsEachRow(stream) || step.place.offset != 0)) return 1;
    }
    int64_t rows = mostJoinedRows / std::gcd(columns, mostJoinedRows);
    while (rows > 1 && rows * columns > longestJoinedRow) rows /= 2;
    return rows;
}

class JitTask final : public Task {
public:
    JitTask(const plan::LoopKernel& kernel, plan::BufferId result, Cuts cuts, std::vector<Box> boxes,
            std::unique_ptr<Routines> routines, const VectorKernels& kernels)
        : kernels_(&kernels),
          result_(result),
          store_(kernel.store),
          dims_(kernel.dims),
          cuts_(std::move(cuts)),
          boxes_(std::move(boxes)),
          routines_(std::move(routines)),
          bypassesCaches_(outgrowsCaches(kernel)) {
        const size_t rowAxis = dims_.size() - 2;
        unit_.assign(dims_.size(), 1);
        unit_.back() = std::min(dims_.back(), unitElements);
        const int64_t joined = std::ranges::max(boxes_, {}, &Box::joinedRows).joinedRows;
        unit_[rowAxis] = std::max(joined, unitElements / unit_.back() / joined * joined);
        order_ = visitingOrder(kernel, unit_);

        int64_t units = 1;
        for (const int axis : order_) units *= unitsAlong(axis);
        size_t steps = 0;
        for (const Box& box : boxes_) steps = std::max(steps, box.code.steps.size() + 1);
        parallel_ = ParallelFor(units, elementCount(dims_) / units * static_cast<int64_t>(steps));
        tableCount_ = joined > 1 ? mostStreams : 0;

        // The widest first, so that a narrow border finds its lines in the cache.
        const Dims& columns = cuts_.back();
        for (size_t k = 0; k + 1 < columns.size(); ++k) columnStretches_.push_back(k);
        std::ranges::stable_sort(columnStretches_, {}, [&](size_t k) { return columns[k] - columns[k + 1]; });
    }

    int64_t scratchBytes() const override { return tableCount_ * int64_t{sizeof(Table)} * parallel_.size(); }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        parallel_.run(frame, tableCount_ * int64_t{sizeof(Table)}, stop, [this](const Frame& own, Chunks& chunks) {
            for (int k = 0; k < tableCount_; ++k) own.scratchAt<Table>(0)[k].source = 0;
            Dims corner(dims_.size());
            Dims index(dims_.size());
            while (chunks.take()) {
                seek(corner, chunks.first);
                for (int64_t unit = chunks.first; unit < chunks.end; ++unit, advance(corner))
                    runUnit(corner, index, own);
            }
            if (bypassesCaches_) kernels_->finishStreaming();
        });
    }

private:
    /// A row, repeated for as many as are joined.
    struct alignas(vectorBytes) Table {
        std::array<std::byte, longestJoinedRow * sizeof(float)> values;
        uintptr_t source;
    };

    int64_t unitsAlong(int axis) const { return (dims_[axis] + unit_[axis] - 1) / unit_[axis]; }

    void seek(Dims& corner, int64_t unit) const {
        for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
            corner[*axis] = unit % unitsAlong(*axis) * unit_[*axis];
            unit /= unitsAlong(*axis);
        }
    }

    void advance(Dims& corner) const {
        for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
            corner[*axis] += unit_[*axis];
            if (corner[*axis] < dims_[*axis]) return;
            corner[*axis] = 0;
        }
    }

    /// Moves `index` to the start of a range of an axis within the unit, and returns its length there.
    int64_t overlap(const Dims& corner, Dims& index, size_t axis, size_t range) const {
        index[axis] = std::max(corner[axis], cuts_[axis][range]);
        return std::min(corner[axis] + unit_[axis], cuts_[axis][range + 1]) - index[axis];
    }

    void runUnit(const Dims& corner, Dims& index, const Frame& frame) const {
        const size_t rowAxis = dims_.size() - 2;
        size_t outer = 0;
        for (size_t axis = 0; axis < rowAxis; ++axis) {
            const Dims& cuts = cuts_[axis];
            index[axis] = corner[axis];
            outer = outer * (cuts.size() - 1) + (std::ranges::upper_bound(cuts, index[axis]) - cuts.begin() - 1);
        }
        const size_t rowStretches = cuts_[rowAxis].size() - 1;
        for (size_t row = 0; row < rowStretches; ++row) {
            const int64_t rows = overlap(corner, index, rowAxis, row);
            for (size_t k = 0; rows > 0 && k < columnStretches_.size(); ++k) {
                const int64_t columns = overlap(corner, index, rowAxis + 1, columnStretches_[k]);
                const size_t box = (outer * rowStretches + row) * columnStretches_.size() + columnStretches_[k];
                if (columns > 0) runBox(box, index, rows, columns, frame);
            }
        }
    }

    void runBox(size_t number, const Dims& index, int64_t rows, int64_t columns, const Frame& frame) const {
        const auto& [code, width, joined] = boxes_[number];
        JitJob job(code, index, frame);
        job.out = frame.buffers[result_] + (store_.offset + prim::dot(index, store_.strides)) * byteSize(code.result);
        job.pitch = store_.strides.end()[-2] * byteSize(code.result);
        if (joined > 1 && rows > 1) {
            for (size_t k = 0; k < code.streams.size(); ++k) {
                if (repeatsEachRow(code.streams[k]))
                    job.starts[k] = repeat(job.starts[k], columns * byteSize(code.streams[k].dtype), joined,
                                           frame.scratchAt<Table>(0)[k]);
                job.rowStrides[k] *= joined;
            }
            job.pitch *= joined;
            const int64_t whole = rows / joined;
            runRows(number, job, whole, columns * joined);
            for (size_t k = 0; k < code.streams.size(); ++k) job.starts[k] += whole * job.rowStrides[k];
            job.out += whole * job.pitch;
            runRows(number, job, 1, rows % joined * columns);
        } else {
            runRows(number, job, rows, columns);
        }
    }

    void runRows(size_t box, JitJob& job, int64_t rows, int64_t columns) const {
        job.rows = rows;
        job.columns = columns;
        job.bypassesCaches = bypassesCaches_;
        if (rows > 0 && columns > 0) routines_->run(box, job);
    }

    static uintptr_t repeat(uintptr_t source, int64_t bytes, int64_t times, Table& table) {
        if (std::exchange(table.source, source) != source) {
            const auto* row = reinterpret_cast<const std::byte*>(source);  // NOLINT(performance-no-int-to-ptr)
            for (int64_t k = 0; k < times; ++k) std::copy_n(row, bytes, &table.values[k * bytes]);
        }
        return reinterpret_cast<uintptr_t>(table.values.data());
    }

    const VectorKernels* kernels_;
    plan::BufferId result_;
    plan::Affine store_;
    Dims dims_;
    Cuts cuts_;
    /// Row-major over the ranges of the axes.
    std::vector<Box> boxes_;
    std::unique_ptr<Routines> routines_;
    bool bypassesCaches_;
    /// A unit's extents, and the axes as units are visited, outermost first.
    Dims unit_;
    std::vector<int> order_;
    std::vector<size_t> columnStretches_;
    ParallelFor parallel_;
    /// In each thread's scratch memory.
    int64_t tableCount_ = 0;
};

/// A window whose taps do not start cache lines would split nearly every load of AVX-512.
int64_t mostLanesFor(const plan::LoopKernel& kernel) {
    constexpr int64_t line = vectorBytes / sizeof(float);
    const auto splitsLines = [&](const plan::Instruction& each) {
        const Dims& strides = each.load.address.strides;
        return each.load.buffer != plan::noBuffer &&
               std::ranges::any_of(std::span(strides).subspan(kernel.dims.size()),
                                   [](int64_t stride) { return stride % line != 0; });
    };
    return kernel.reduction && std::ranges::any_of(kernel.reduction->term, splitsLines) ? line / 2 : line;
}

/// Tiles do better: they move narrow elements as they are, and join rows into whole lines that bypass the caches.
bool isBetterCopiedByTiles(const plan::LoopKernel& kernel) {
    const int64_t size = byteSize(kernel.program[0].dtype);
    return !kernel.reduction && kernel.program.size() == 1 &&
           (size < 4 || (outgrowsCaches(kernel) && kernel.dims.back() * size % vectorBytes != 0));
}

void addRowAxis(plan::LoopKernel& kernel) {
    const auto widen = [](plan::Affine& affine) { affine.strides.insert(affine.strides.begin(), 0); };
    kernel.dims.insert(kernel.dims.begin(), 1);
    widen(kernel.store);
    plan::forEachAffine(kernel.program, widen);
    if (kernel.reduction) plan::forEachAffine(kernel.reduction->term, widen);
}

}  // namespace

std::unique_ptr<Task> makeJitTask(const plan::Plan& plan, plan::LoopKernel kernel, plan::BufferId result,
                                  const VectorKernels& kernels) {
    const int64_t count = elementCount(kernel.dims);

    const int64_t shortestRow = kernel.reduction ? shortestWindowRow : shortestMapRow;
    if (isBetterCopiedByTiles(kernel) || kernel.store.strides.back() != 1 || count < fewestElements ||
        !kernels.includesAvx2 || (kernel.reduction && elementCount(kernel.reduction->dims) > mostTaps))
        return nullptr;
    if (kernel.dims.size() == 1) addRowAxis(kernel);
    std::optional<Cuts> cuts = cutAtGuards(kernel, std::min(mostBoxes, count / elementsPerBox));
    if (!cuts || kernel.dims.back() * kernel.dims.end()[-2] < smallestPlane) return nullptr;

    Dims ranges;
    for (const Dims& along : *cuts) ranges.push_back(std::ssize(along) - 1);
    std::vector<Box> boxes;
    int64_t inShortRows = 0;
    Dims range(ranges.size());
    do {
        Dims first;
        Dims extents;
        for (size_t axis = 0; axis < range.size(); ++axis) {
            first.push_back((*cuts)[axis][range[axis]]);
            extents.push_back((*cuts)[axis][range[axis] + 1] - first.back());
        }
        std::optional<JitCode> code = compileJitCode(programWithin(plan, kernel, first, extents), kernels);
        if (!code) return nullptr;
        const int64_t joinedRows =
            extents.back() == kernel.dims.back() ? rowsToJoin(*code, kernel.store, extents.back()) : 1;
        if (extents.back() * std::min(joinedRows, extents.end()[-2]) < shortestRow)
            inShortRows += elementCount(extents);
        if (inShortRows > count / 4) return nullptr;
        addLookahead(*code, kernel.dims);
        boxes.push_back({std::move(*code), extents.back(), joinedRows});
    } while (nextIndex(range, ranges));

    std::vector<Routines::Source> sources;
    const int64_t lanes = std::min(mostLanesFor(kernel), kernels.floatLanes);
    for (const Box& box : boxes) {
        // Several long rows at once would be read out of order.
        const bool takesRowsAtOnce = box.joinedRows == 1 && box.columns <= lanes;
        sources.push_back({&box.code, box.columns * box.joinedRows,
                           takesRowsAtOnce ? std::optional(kernel.store.strides.end()[-2]) : std::nullopt});
    }
    std::unique_ptr<Routines> routines = Routines::of(sources, kernels, lanes);
    if (!routines) return nullptr;
    return std::make_unique<JitTask>(kernel, result, std::move(*cuts), std::move(boxes), std::move(routines), kernels);
}

}  // namespace sw::cpu
