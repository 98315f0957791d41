#include "compute/plan/shared_loops.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compute/plan/loops.h"

namespace sw::plan {
namespace {

/// Strides that give each index a number of its own: the address's, then further ones for the axes that it repeats
/// along. Empty unless the address covers its buffer from the start, without gaps.
std::optional<Dims> labelsOf(const Dims& dims, const Affine& address) {
    if (address.offset != 0) return std::nullopt;
    Dims labels = address.strides;
    const AxisOrder order = orderByStrides(dims, labels);
    int64_t next = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        if (labels[*axis] == 0) continue;
        if (labels[*axis] != next) return std::nullopt;
        next *= dims[*axis];
    }
    for (size_t axis = dims.size(); axis-- > 0;)
        if (labels[axis] == 0) labels[axis] = std::exchange(next, next * dims[axis]);
    return labels;
}

int64_t elementsReached(const Dims& dims, const Affine& address) {
    return rangeOf(address, dims).second + 1;
}

std::optional<Affine> addressOfLoad(const LoopKernel& kernel, BufferId buffer) {
    std::optional<Affine> found;
    forEachProgram(kernel, [&](const ScalarProgram& program, const Dims&) {
        for (const Instruction& each : program)
            if (!found && each.load.buffer == buffer) found = each.load.address;
    });
    return found;
}

void pickAxes(Dims& values, const AxisOrder& axes) {
    const Dims old = std::exchange(values, {});
    for (const int axis : axes) values.push_back(old[axis]);
}

}  // namespace

template <typename Visitor>
void SharedLoops::forEachAddress(Visitor&& visitor) {
    for (Member& member : members_) forEachAffine(member.kernel, visitor);
    if (!along_.strides.empty()) visitor(along_);
}

std::optional<SharedLoops> SharedLoops::of(const LoopKernel& kernel, BufferId result) {
    bool isPlain = true;
    forEachProgram(kernel, [&](const ScalarProgram& program, const Dims&) {
        for (const Instruction& each : program)
            if (each.kind == Instruction::Kind::Load)
                isPlain &= each.load.buffer != noBuffer && each.load.guards.empty() && each.load.indexStride == 0;
    });
    if (!isPlain) return std::nullopt;
    SharedLoops loops;
    loops.members_ = {{result, kernel, kernel.reduction.has_value()}};
    loops.dims_ = kernel.dims;
    if (kernel.reduction) {
        loops.dims_ = joined(kernel.dims, kernel.reduction->dims);
        loops.along_.strides = joined(Dims(kernel.dims.size()), Dims(kernel.reduction->dims.size(), 1));
    }
    loops.forEachAddress([&](Affine& address) { address.strides.resize(loops.dims_.size()); });

    // In the order of memory, which is how axes are matched where no buffer says more.
    const LoopKernel& own = loops.members_.front().kernel;
    AxisOrder order = naturalOrder({loops.dims_, {}, own.reduction ? own.reduction->term : own.program});
    std::erase_if(order, [&](int axis) { return loops.dims_[axis] == 1; });
    loops.forEachAddress([&](Affine& address) { pickAxes(address.strides, order); });
    pickAxes(loops.dims_, order);
    return loops;
}

std::optional<SharedLoops> SharedLoops::withReader(const LoopKernel& kernel, BufferId result) const {
    std::optional<SharedLoops> reader = of(kernel, result);
    if (!reader) return std::nullopt;
    if (!kernel.reduction && elementCount(kernel.dims) == rowCount()) {
        reader->along_.strides = Dims(reader->dims_.size());
        reader->dims_.push_back(rowLength());
        reader->forEachAddress([](Affine& address) { address.strides.push_back(0); });
        reader->along_.strides.resize(reader->dims_.size());
        reader->along_.strides.back() = 1;
        reader->members_.front().isPerRow = true;
    }
    // A buffer with a value for each element says more of the axes than one with a value for each row.
    for (const bool isPerRow : {false, true}) {
        for (const Member& member : members_) {
            const std::optional<Affine> address = addressOfLoad(reader->members_.front().kernel, member.result);
            if (!address || member.isPerRow != isPerRow) continue;
            SharedLoops all = *this;
            if (!all.join(*reader, member.kernel.store, *address) || !all.readsOnlyItsOwnRow()) return std::nullopt;
            return all;
        }
    }
    return std::nullopt;
}

std::optional<SharedLoops> SharedLoops::withWriter(const LoopKernel& kernel, BufferId result) const {
    const std::optional<SharedLoops> writer = kernel.reduction ? std::nullopt : of(kernel, result);
    for (const Member& member : members_) {
        const std::optional<Affine> address = addressOfLoad(member.kernel, result);
        if (!writer || !address) continue;
        SharedLoops all = *this;
        if (!all.join(*writer, *address, writer->members_.front().kernel.store)) return std::nullopt;
        std::ranges::rotate(all.members_, all.members_.end() - 1);
        return all.readsOnlyItsOwnRow() ? std::optional(all) : std::nullopt;
    }
    return std::nullopt;
}

int64_t SharedLoops::rowLength() const {
    int64_t length = 1;
    for (size_t axis = 0; axis < along_.strides.size(); ++axis) length *= along_.strides[axis] != 0 ? dims_[axis] : 1;
    return length;
}

void SharedLoops::regroup(const Dims& labels, const Dims& sizes, const Dims& newLabels) {
    forEachAddress([&](Affine& address) {
        const Dims old = std::exchange(address.strides, {});
        for (const int64_t label : newLabels) {
            size_t axis = 0;
            while (label < labels[axis] || label >= labels[axis] * dims_[axis]) ++axis;
            address.strides.push_back(old[axis] * (label / labels[axis]));
        }
    });
    dims_ = sizes;
}

bool SharedLoops::join(SharedLoops other, const Affine& own, const Affine& others) {
    const std::optional<Dims> ownLabels = labelsOf(dims_, own);
    const std::optional<Dims> otherLabels = labelsOf(other.dims_, others);
    if (!ownLabels || !otherLabels || elementCount(dims_) != elementCount(other.dims_) ||
        elementsReached(dims_, own) != elementsReached(other.dims_, others))
        return false;
    // The new axes have a boundary wherever either side has one.
    std::set<int64_t, std::greater<>> boundaries(ownLabels->begin(), ownLabels->end());
    boundaries.insert(otherLabels->begin(), otherLabels->end());
    Dims sizes;
    for (int64_t above = elementCount(dims_); const int64_t boundary : boundaries) {
        if (above % boundary != 0) return false;
        sizes.push_back(std::exchange(above, boundary) / boundary);
    }
    const Dims labels(boundaries.begin(), boundaries.end());
    regroup(*ownLabels, sizes, labels);
    other.regroup(*otherLabels, sizes, labels);
    const auto agree = [](int64_t a, int64_t b) { return (a == 0) == (b == 0); };
    if (!other.along_.strides.empty() && !std::ranges::equal(along_.strides, other.along_.strides, agree)) return false;
    members_.push_back(std::move(other.members_.front()));
    return true;
}

bool SharedLoops::readsOnlyItsOwnRow() const {
    bool holds = true;
    for (const Member& reader : members_) {
        forEachProgram(reader.kernel, [&](const ScalarProgram& program, const Dims&) {
            for (const Instruction& each : program) {
                const auto writer = std::ranges::find(members_, each.load.buffer, &Member::result);
                holds &= writer == members_.end() || writer->kernel.store == each.load.address;
            }
        });
    }
    return holds;
}

RowKernel SharedLoops::kernelOrderedBy(const Affine& address) const {
    SharedLoops loops = *this;
    AxisOrder order = orderByStrides(dims_, address.strides);
    if (rowCount() == 1) {
        order.push_back(static_cast<int>(dims_.size()));
        loops.dims_.push_back(1);
        loops.forEachAddress([](Affine& each) { each.strides.push_back(0); });
    }
    const auto firstAlong =
        std::stable_partition(order.begin(), order.end(), [&](int axis) { return loops.along_.strides[axis] == 0; });
    const auto rowAxes = firstAlong - order.begin();
    loops.forEachAddress([&](Affine& each) { pickAxes(each.strides, order); });
    pickAxes(loops.dims_, order);

    RowKernel rows{{loops.dims_.begin(), loops.dims_.begin() + rowAxes},
                   {loops.dims_.begin() + rowAxes, loops.dims_.end()}};
    for (auto& [result, kernel, isPerRow] : loops.members_) {
        kernel.dims = isPerRow ? rows.rows : loops.dims_;
        if (kernel.reduction) kernel.reduction->dims = rows.along;
        forEachAffine(kernel.program, [size = kernel.dims.size()](Affine& each) { each.strides.resize(size); });
        kernel.store.strides.resize(kernel.dims.size());
        rows.passes.push_back({result, std::move(kernel)});
    }
    return rows;
}

}  // namespace sw::plan
