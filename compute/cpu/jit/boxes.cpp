#include "compute/cpu/jit/boxes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/primitives/indexing.h"

namespace sw::cpu {

using Kind = plan::Instruction::Kind;
using plan::Instruction;

namespace {

/// With the strides of the taps folded into the offset.
plan::Affine atTap(plan::Affine affine, size_t rank, const Dims& tap) {
    for (size_t k = 0; k < tap.size(); ++k) affine.offset += tap[k] * affine.strides[rank + k];
    affine.strides.resize(rank);
    return affine;
}

/// The first index at which `offset + index * stride` is on the other side of `level`.
int64_t crossing(int64_t offset, int64_t stride, int64_t level) {
    return stride > 0 ? ceilDiv(level - offset, stride).number() : ceilDiv(offset - level + 1, -stride).number();
}

class Cutter {
public:
    Cutter(const Dims& dims, int64_t mostBoxes) : dims_(dims), mostBoxes_(mostBoxes) {
        for (const int64_t size : dims) places_.push_back({0, size});
    }

    /// A guard that moves along several axes has all but the longest cut at every index.
    bool cutAt(const plan::Affine& position, int64_t limit) {
        if (!seen_.emplace(position.offset, position.strides, limit).second) return true;
        Dims moving = dims_;
        for (size_t axis = 0; axis < dims_.size(); ++axis) moving[axis] = position.strides[axis] != 0 ? dims_[axis] : 1;
        const auto longest = std::ranges::max_element(moving) - moving.begin();
        if (std::exchange(moving[longest], 1) == 1) return true;
        if (elementCount(moving) > mostBoxes_) return false;
        prim::forEachIndex(moving, [&](const Dims& index, int64_t) {
            for (size_t axis = 0; axis < index.size(); ++axis) places_[axis].insert(index[axis]);
            for (const int64_t level : {int64_t{0}, limit}) {
                const int64_t offset = position.offset + prim::dot(index, position.strides);
                const int64_t place = crossing(offset, position.strides[longest], level);
                places_[longest].insert(std::clamp<int64_t>(place, 0, dims_[longest]));
            }
        });
        int64_t boxes = 1;
        for (const auto& places : places_) boxes = std::min(boxes * (std::ssize(places) - 1), mostBoxes_ + 1);
        return boxes <= mostBoxes_;
    }

    bool cutAt(const plan::ScalarProgram& program, const Dims& tap) {
        for (const Instruction& instruction : program) {
            for (const plan::Guard& guard : instruction.load.guards)
                if (!cutAt(atTap(guard.position, dims_.size(), tap), guard.limit)) return false;
        }
        return true;
    }

    Cuts cuts() const {
        Cuts cuts;
        for (const auto& places : places_) cuts.emplace_back(places.begin(), places.end());
        return cuts;
    }

private:
    const Dims& dims_;
    int64_t mostBoxes_;
    std::vector<std::set<int64_t>> places_;
    std::set<std::tuple<int64_t, Dims, int64_t>> seen_;
};

class Specialiser {
public:
    Specialiser(const plan::Plan& plan, const Dims& first, const Dims& extents)
        : plan_(plan), first_(first), extents_(extents) {}

    /// These two return the position of the value.
    int append(const plan::ScalarProgram& program, const Dims& tap, int reduced) {
        std::vector<int> positions;
        for (Instruction each : program) {
            for (int& argument : each.arguments)
                if (argument != plan::noArgument) argument = positions[argument];
            if (each.kind == Kind::Load) resolve(each, tap);
            const bool isDecided = each.kind == Kind::Apply && each.op == ScalarOp::Select &&
                                   all_[each.arguments[0]].kind == Kind::Literal;
            if (isDecided) {
                positions.push_back(each.arguments[all_[each.arguments[0]].literal.integer() != 0 ? 1 : 2]);
            } else {
                positions.push_back(each.kind == Kind::Reduced ? reduced : add(std::move(each)));
            }
        }
        return positions.back();
    }

    int append(const plan::Reduction& reduction) {
        const DType dtype = reduction.term.back().dtype;
        const Number identity = identityOf(reduction.reducer, dtype);
        int total = plan::noArgument;
        prim::forEachIndex(reduction.dims, [&](const Dims& tap, int64_t) {
            const int term = append(reduction.term, tap, plan::noArgument);
            if (all_[term].kind == Kind::Literal && all_[term].literal == identity) return;
            const Instruction combined{
                .dtype = dtype, .op = combinerOf(reduction.reducer), .arguments = {total, term, plan::noArgument}};
            total = total == plan::noArgument ? term : add(combined);
        });
        return total != plan::noArgument ? total : add({.kind = Kind::Literal, .dtype = dtype, .literal = identity});
    }

    /// Only what the result needs.
    plan::ScalarProgram finish(int result) {
        std::vector<bool> needed(all_.size());
        needed[result] = true;
        for (int position = result; position >= 0; --position) {
            for (const int argument : all_[position].arguments)
                if (needed[position] && argument != plan::noArgument) needed[argument] = true;
        }
        plan::ScalarProgram program;
        std::vector<int> positions(all_.size());
        for (int position = 0; position <= result; ++position) {
            if (!needed[position]) continue;
            positions[position] = static_cast<int>(program.size());
            for (int& argument : program.emplace_back(std::move(all_[position])).arguments)
                if (argument != plan::noArgument) argument = positions[argument];
        }
        return program;
    }

private:
    int add(Instruction instruction) {
        all_.push_back(std::move(instruction));
        return static_cast<int>(all_.size()) - 1;
    }

    int64_t atCorner(const plan::Affine& affine) const { return affine.offset + prim::dot(first_, affine.strides); }

    void resolve(Instruction& instruction, const Dims& tap) const {
        plan::Load& load = instruction.load;
        const bool isInside = std::ranges::all_of(load.guards, [&](const plan::Guard& guard) {
            const int64_t position = atCorner(atTap(guard.position, first_.size(), tap));
            return position >= 0 && position < guard.limit;
        });
        load.guards.clear();
        load.address = atTap(std::move(load.address), first_.size(), tap);
        if (const std::optional<Number> value = isInside ? soleValueOf(load) : load.fill)
            instruction = {
                .kind = Kind::Literal, .dtype = instruction.dtype, .literal = value->castTo(instruction.dtype)};
    }

    std::optional<Number> soleValueOf(const plan::Load& load) const {
        Dims moving = extents_;
        for (size_t axis = 0; axis < moving.size(); ++axis)
            if (load.address.strides[axis] == 0) moving[axis] = 1;
        const int64_t corner = atCorner(load.address);
        if (load.buffer == plan::noBuffer)
            return elementCount(moving) == 1 ? std::optional<Number>(corner) : std::nullopt;
        const std::optional<Tensor>& constant = plan_.buffers[load.buffer].constant;
        // Only a broadcast is worth looking through.
        if (!constant || load.indexStride != 0 || load.address.strides.back() != 0) return std::nullopt;
        const Number value = constant->at(corner);
        Dims index(moving.size());
        while (nextIndex(index, moving))
            if (constant->at(corner + prim::dot(index, load.address.strides)) != value) return std::nullopt;
        return value;
    }

    const plan::Plan& plan_;
    const Dims& first_;
    const Dims& extents_;
    plan::ScalarProgram all_;
};

}  // namespace

std::optional<Cuts> cutAtGuards(const plan::LoopKernel& kernel, int64_t mostBoxes) {
    Cutter cutter(kernel.dims, mostBoxes);
    bool possible = cutter.cutAt(kernel.program, {});
    if (kernel.reduction) {
        prim::forEachIndex(kernel.reduction->dims, [&](const Dims& tap, int64_t) {
            possible = possible && cutter.cutAt(kernel.reduction->term, tap);
        });
    }
    return possible ? std::optional(cutter.cuts()) : std::nullopt;
}

plan::ScalarProgram programWithin(const plan::Plan& plan, const plan::LoopKernel& kernel, const Dims& first,
                                  const Dims& extents) {
    Specialiser specialiser(plan, first, extents);
    const int reduced = kernel.reduction ? specialiser.append(*kernel.reduction) : plan::noArgument;
    return specialiser.finish(specialiser.append(kernel.program, {}, reduced));
}

}  // namespace sw::cpu
