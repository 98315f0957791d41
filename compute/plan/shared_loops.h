#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// Loop kernels brought to the same axes, so that they can run together row by row. Each kernel has merged and ordered
/// its axes in its own way: the addresses at which two of them touch one buffer tell which axes correspond.
class SharedLoops {
public:
    /// Every address in it has a stride for each of the shared axes, whatever its own dims say.
    struct Member {
        BufferId result = noBuffer;
        LoopKernel kernel;
        bool isPerRow = false;
    };

    /// A reduction's axes are those along a row. Empty if the kernel has guards, gathers or positions as values.
    static std::optional<SharedLoops> of(const LoopKernel& kernel, BufferId result);

    // These add a kernel, last or first, and give nothing unless it can run on one row at a time with the others.
    std::optional<SharedLoops> withReader(const LoopKernel& kernel, BufferId result) const;
    std::optional<SharedLoops> withWriter(const LoopKernel& kernel, BufferId result) const;

    const std::vector<Member>& members() const { return members_; }
    int64_t rowLength() const;
    int64_t rowCount() const { return elementCount(dims_) / rowLength(); }
    /// With the axes in the order in which `address`, which has a stride for each, moves through memory.
    RowKernel kernelOrderedBy(const Affine& address) const;

private:
    template <typename Visitor>
    void forEachAddress(Visitor&& visitor);
    /// Makes the axes those of `sizes`, from the slowest. `labels` and `newLabels` are both ways' strides in one
    /// numbering of the indices.
    void regroup(const Dims& labels, const Dims& sizes, const Dims& newLabels);
    /// The two addresses reach the same element at the same index. The other's members go last.
    bool join(SharedLoops other, const Affine& own, const Affine& others);
    bool readsOnlyItsOwnRow() const;

    /// None is 1.
    Dims dims_;
    /// Not 0 for the axes along a row. It has no strides if the members do not say which those are.
    Affine along_;
    std::vector<Member> members_;
};

}  // namespace sw::plan
