#pragma once

#include <deque>
#include <unordered_map>

#include <functional>
#include "core/primitives/program.h"

namespace sw::prim {

class Builder;

/// A value of a program under construction. Operations on it add to that program.
class Ref {
public:
    Ref(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

    Builder& builder() const { return *builder_; }
    ValueId id() const { return id_; }
    DType dtype() const;
    const Dims& dims() const;
    int rank() const { return static_cast<int>(dims().size()); }
    int64_t count() const { return elementCount(dims()); }

    Ref reshape(Dims dims) const;
    Ref transpose(std::vector<int> axes) const;
    Ref slice(Dims starts, Dims steps, Dims dims) const;
    /// `length` cells of one axis.
    Ref narrow(int axis, int64_t start, int64_t length, int64_t step = 1) const;
    /// By NumPy's rule.
    Ref broadcastTo(const Dims& dims) const;
    /// A vector, shaped to run along one axis of a tensor of that rank.
    Ref alongAxis(int axis, int rank) const;

    Ref cast(DType dtype) const;
    /// To the type that it is computed in.
    Ref widen() const { return cast(widened(dtype())); }
    Ref pad(const Dims& before, const Dims& after, Number fill) const;
    Ref window(Reducer reducer, std::vector<Taps> axes, Dims dims) const;
    /// The reduced axes stay, with size 1.
    Ref reduce(Reducer reducer, const std::vector<int>& axes) const;
    /// `indices` is a vector of integers, which are clamped into range.
    Ref gather(int axis, Ref indices) const;

    /// The same bits as a type of the same width.
    Ref reinterpret(DType dtype) const;

    /// With an axis of size 1 at this position.
    Ref withAxis(int position) const;
    /// One position of an axis, without that axis.
    Ref at(int axis, int64_t position) const;
    /// With the axis `from` taken out and put in at `to`.
    Ref moveAxis(int from, int to) const;
    Ref reversed(int axis) const { return narrow(axis, dims()[axis] - 1, dims()[axis], -1); }
    Ref flat() const { return reshape({count()}); }

    /// The running result along an axis, of a widened value.
    Ref scan(Reducer reducer, int axis) const;
    /// The int32 positions that put an axis in order.
    Ref sortOrder(int axis, bool descending) const;
    /// A matrix with the rows of `updates` put in at `rows`, or reduced into it. Rows out of range are dropped.
    Ref scatter(Ref rows, Ref updates, std::optional<Reducer> reducer = {}) const;

    /// A scalar of this value's type.
    Ref like(Number number) const;

private:
    Builder* builder_;
    ValueId id_;
};

/// A fault that only the data can reveal.
struct RunTimeCheck {
    /// A single int32, which is not 0 if the fault is there.
    ValueId flag;
    Origin origin;
    std::string complaint;
};

/// Brings a value to the host while the program is still being built.
using ValueReader = std::function<Tensor(Ref)>;

class Builder {
public:
    /// Without a reader, `valueOf` computes in plain loops, from constants alone.
    explicit Builder(ValueReader reader = {}) : reader_(std::move(reader)) {}

    /// Values defined from now on belong to this node.
    void setOrigin(Origin origin) { origin_ = origin; }

    /// Inputs are numbered in the order in which they are made.
    Ref input(DType dtype, Dims dims);
    Ref constant(const Tensor& tensor);
    Ref scalar(DType dtype, Number number);
    Ref filled(DType dtype, const Dims& dims, Number number);
    Ref iota(DType dtype, int64_t count);
    /// Unchecked: the operations of `Ref` and those below are the way in.
    Ref define(Primitive primitive, const std::vector<Ref>& operands, DType dtype, Dims dims);

    /// Makes the run fail, on the current node, if any element of the bool `faults` is true.
    void forbid(Ref faults, std::string complaint);

    /// Computes a value now: for the small ones that decide shapes. In a run, this ends a stage.
    Tensor valueOf(Ref value);

    const Definition& definitionOf(ValueId id) const { return values_[id]; }
    ValueId valueCount() const { return static_cast<ValueId>(values_.size()); }
    const std::vector<RunTimeCheck>& checks() const { return checks_; }

    Program finish(const std::vector<Ref>& outputs);

private:
    // A deque, so that references to dims outlive further definitions.
    std::deque<Definition> values_;
    std::vector<RunTimeCheck> checks_;
    ValueReader reader_;
    std::unordered_map<ValueId, Tensor> known_;
    Origin origin_ = noOrigin;
    int inputCount_ = 0;
};

/// Broadcasts the operands. Narrow types are widened for the operation and narrowed again after it.
Ref map(ScalarOp op, std::vector<Ref> operands);
Ref concat(const std::vector<Ref>& parts, int axis);
/// As `Sequential::Kind::Suppress`.
Ref suppress(Ref boxes, Ref candidates, Ref threshold, int64_t limit);

/// Addresses outside a window's data are never read, but they are computed, and so is the count of all terms. Throws
/// SizeOverflow unless both stay well within 63 bits.
void requireAddressable(const std::vector<Taps>& axes, const Dims& data, const Dims& result);

/// By NumPy's rule, of dims that do broadcast.
Dims broadcastDims(Dims a, Dims b);

/// The right-hand side of an operation: a value, or a number that takes the left-hand side's type.
class Operand {
public:
    Operand(Ref ref) : operand_(ref) {}
    template <std::convertible_to<Number> T>
    Operand(T number) : operand_(Number(number)) {}

    Ref beside(Ref other) const {
        const auto* ref = std::get_if<Ref>(&operand_);
        return ref ? *ref : other.like(std::get<Number>(operand_));
    }

private:
    std::variant<Ref, Number> operand_;
};

Ref operator+(Ref a, const Operand& b);
Ref operator-(Ref a, const Operand& b);
Ref operator*(Ref a, const Operand& b);
Ref operator/(Ref a, const Operand& b);
Ref minimum(Ref a, const Operand& b);
Ref maximum(Ref a, const Operand& b);
Ref power(Ref a, const Operand& b);
Ref equal(Ref a, const Operand& b);
Ref less(Ref a, const Operand& b);
Ref greater(Ref a, const Operand& b);
Ref lessEqual(Ref a, const Operand& b);
Ref greaterEqual(Ref a, const Operand& b);
Ref operator&(Ref a, const Operand& b);
Ref operator|(Ref a, const Operand& b);
Ref logicalNot(Ref a);
Ref select(Ref condition, Ref ifTrue, const Operand& ifFalse);

}  // namespace sw::prim
