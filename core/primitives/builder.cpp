#include "core/primitives/builder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/primitives/evaluate.h"

namespace sw::prim {
namespace {

/// Runs a primitive on rows along one axis.
Ref alongRows(Ref value, int axis, const Sequential& primitive, DType dtype) {
    if (value.count() == 0) return value.cast(dtype);
    const Ref last = value.moveAxis(axis, value.rank() - 1);
    const Dims rows{value.count() / last.dims().back(), last.dims().back()};
    return value.builder()
        .define(primitive, {last.reshape(rows)}, dtype, rows)
        .reshape(last.dims())
        .moveAxis(value.rank() - 1, axis);
}

}  // namespace

Dims broadcastDims(Dims a, Dims b) {
    if (a.size() < b.size()) std::swap(a, b);
    const size_t shift = a.size() - b.size();
    for (size_t axis = 0; axis < b.size(); ++axis) {
        if (b[axis] != 1) a[shift + axis] = b[axis];
    }
    return a;
}

void requireAddressable(const std::vector<Taps>& axes, const Dims& data, const Dims& result) {
    const auto real = [](int64_t value) { return static_cast<double>(value); };
    double terms = real(elementCount(result));
    for (size_t k = 0; k < axes.size(); ++k) {
        const size_t axis = data.size() - axes.size() + k;
        const auto [count, stride, dilation, before] = axes[k];
        const double reach = real(std::max(result[axis], data[axis])) * real(stride) + real(count) * real(dilation) +
                             std::abs(real(before));
        terms *= real(count);
        if (reach / real(data[axis]) * real(elementCount(data)) > 0x1p48 || terms > 0x1p56) throw SizeOverflow();
    }
}

Ref Builder::input(DType dtype, Dims dims) {
    return define(Input{inputCount_++}, {}, dtype, std::move(dims));
}

Ref Builder::constant(const Tensor& tensor) {
    return define(Constant{tensor.withQuantization({})}, {}, tensor.dtype(), tensor.dims());
}

Ref Builder::scalar(DType dtype, Number number) {
    return constant(Tensor::filled(dtype, {}, number));
}

Ref Builder::filled(DType dtype, const Dims& dims, Number number) {
    return scalar(dtype, number).broadcastTo(dims);
}

Ref Builder::iota(DType dtype, int64_t count) {
    return define(Iota{}, {}, dtype, {count});
}

Ref Builder::define(Primitive primitive, const std::vector<Ref>& operands, DType dtype, Dims dims) {
    Definition definition{std::move(primitive), {}, dtype, std::move(dims), origin_};
    if (elementCount(definition.dims) == 0 && !std::holds_alternative<Input>(definition.primitive)) {
        definition.primitive = Constant{Tensor(dtype, definition.dims)};
    } else {
        for (const Ref& operand : operands) definition.operands.push_back(operand.id());
    }
    values_.push_back(std::move(definition));
    return {*this, static_cast<ValueId>(values_.size() - 1)};
}

void Builder::forbid(Ref faults, std::string complaint) {
    if (faults.count() == 0) return;
    const Ref flag = faults.cast(DType::Int32).reshape({faults.count()}).reduce(Reducer::Max, {0});
    checks_.push_back({flag.id(), origin_, std::move(complaint)});
}

Tensor Builder::valueOf(Ref value) {
    if (const auto* fixed = std::get_if<Constant>(&values_[value.id()].primitive)) return fixed->tensor;
    if (reader_) return reader_(value);
    std::set<ValueId> missing;
    for (std::vector<ValueId> pending{value.id()}; !pending.empty();) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (known_.contains(id) || !missing.insert(id).second) continue;
        pending.insert(pending.end(), values_[id].operands.begin(), values_[id].operands.end());
    }
    for (ValueId id : missing) {
        std::vector<Tensor> operands;
        for (ValueId operand : values_[id].operands) operands.push_back(known_.at(operand));
        known_.emplace(id, evaluate(values_[id], operands));
    }
    return known_.at(value.id());
}

Program Builder::finish(const std::vector<Ref>& outputs) {
    Program program{{std::make_move_iterator(values_.begin()), std::make_move_iterator(values_.end())}, {}};
    values_.clear();
    for (const Ref& output : outputs) program.outputs.push_back(output.id());
    return program;
}

DType Ref::dtype() const {
    return builder_->definitionOf(id_).dtype;
}

const Dims& Ref::dims() const {
    return builder_->definitionOf(id_).dims;
}

Ref Ref::reshape(Dims dims) const {
    assert(elementCount(dims) == count());
    return dims == this->dims() ? *this : builder_->define(Reshape{}, {*this}, dtype(), std::move(dims));
}

Ref Ref::transpose(std::vector<int> axes) const {
    if (std::ranges::is_sorted(axes)) return *this;
    Dims result;
    for (int axis : axes) result.push_back(dims()[axis]);
    return builder_->define(Transpose{std::move(axes)}, {*this}, dtype(), std::move(result));
}

Ref Ref::slice(Dims starts, Dims steps, Dims dims) const {
    bool whole = dims == this->dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (dims[axis] <= 1) steps[axis] = 1;  // A step that is never taken may be too large to multiply.
        whole = whole && starts[axis] == 0 && steps[axis] == 1;
    }
    if (whole) return *this;
    return builder_->define(Slice{std::move(starts), std::move(steps)}, {*this}, dtype(), std::move(dims));
}

Ref Ref::narrow(int axis, int64_t start, int64_t length, int64_t step) const {
    Dims starts(rank(), 0);
    Dims steps(rank(), 1);
    Dims result = dims();
    starts[axis] = start;
    steps[axis] = step;
    result[axis] = length;
    return slice(std::move(starts), std::move(steps), std::move(result));
}

Ref Ref::broadcastTo(const Dims& dims) const {
    if (dims == this->dims()) return *this;
    Dims aligned = this->dims();
    aligned.insert(aligned.begin(), dims.size() - aligned.size(), 1);
    Dims steps;
    for (int64_t size : aligned) steps.push_back(size == 1 ? 0 : 1);
    return reshape(aligned).slice(Dims(dims.size(), 0), std::move(steps), dims);
}

Ref Ref::alongAxis(int axis, int rank) const {
    Dims result(rank, 1);
    result[axis] = count();
    return reshape(std::move(result));
}

Ref Ref::cast(DType dtype) const {
    return dtype == this->dtype() ? *this : builder_->define(Map{ScalarOp::Cast}, {*this}, dtype, dims());
}

Ref Ref::pad(const Dims& before, const Dims& after, Number fill) const {
    Dims result = dims();
    for (size_t axis = 0; axis < result.size(); ++axis) result[axis] += before[axis] + after[axis];
    if (result == dims()) return *this;
    if (count() == 0) return builder_->filled(dtype(), result, fill);
    return builder_->define(Pad{before, fill.castTo(dtype())}, {*this}, dtype(), std::move(result));
}

Ref Ref::window(Reducer reducer, std::vector<Taps> axes, Dims dims) const {
    assert(widened(dtype()) == dtype() && dtype() != DType::Bool);
    if (count() == 0) return builder_->filled(dtype(), dims, identityOf(reducer, dtype()));
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (dims[axis] == 1) axes[axis].stride = 1;
        if (axes[axis].count == 1) axes[axis].dilation = 1;
    }
    requireAddressable(axes, this->dims(), dims);
    return builder_->define(Window{reducer, std::move(axes)}, {*this}, dtype(), std::move(dims));
}

Ref Ref::reduce(Reducer reducer, const std::vector<int>& axes) const {
    std::vector<Taps> taps(rank());
    Dims result = dims();
    for (int axis : axes) {
        taps[axis].count = dims()[axis];
        result[axis] = 1;
    }
    return result == dims() ? *this : window(reducer, std::move(taps), std::move(result));
}

Ref Ref::gather(int axis, Ref indices) const {
    Dims result = dims();
    result[axis] = indices.count();
    if (count() == 0) return builder_->filled(dtype(), result, 0);
    if (dims()[axis] > INT32_MAX) throw SizeOverflow();
    const Ref inRange = minimum(maximum(indices, 0), dims()[axis] - 1).cast(DType::Int32);
    return builder_->define(Gather{axis}, {*this, inRange}, dtype(), std::move(result));
}

Ref Ref::reinterpret(DType dtype) const {
    return dtype == this->dtype() ? *this : builder_->define(Map{ScalarOp::Reinterpret}, {*this}, dtype, dims());
}

Ref Ref::withAxis(int position) const {
    Dims result = dims();
    result.insert(result.begin() + position, 1);
    return reshape(std::move(result));
}

Ref Ref::at(int axis, int64_t position) const {
    Dims result = dims();
    result.erase(result.begin() + axis);
    return narrow(axis, position, 1).reshape(std::move(result));
}

Ref Ref::moveAxis(int from, int to) const {
    std::vector<int> order = allAxes(rank());
    order.erase(order.begin() + from);
    order.insert(order.begin() + to, from);
    return transpose(std::move(order));
}

Ref Ref::scan(Reducer reducer, int axis) const {
    return alongRows(*this, axis, {Sequential::Kind::Scan, reducer}, dtype());
}

Ref Ref::sortOrder(int axis, bool descending) const {
    if (dims()[axis] > INT32_MAX) throw SizeOverflow();
    const Ref keys = dtype() == DType::Bool ? cast(DType::Int32) : widen();
    return alongRows(keys, axis, {Sequential::Kind::Sort, {}, descending}, DType::Int32);
}

Ref Ref::scatter(Ref rows, Ref updates, std::optional<Reducer> reducer) const {
    if (updates.count() == 0) return *this;
    if (dims()[0] > INT32_MAX) throw SizeOverflow();
    const DType working = !reducer ? dtype() : dtype() == DType::Bool ? DType::Int32 : widened(dtype());
    const Ref positions = minimum(maximum(rows.flat(), -1), dims()[0]).cast(DType::Int32);
    return builder_
        ->define(Sequential{Sequential::Kind::Scatter, reducer}, {cast(working), positions, updates.cast(working)},
                 working, dims())
        .cast(dtype());
}

Ref Ref::like(Number number) const {
    return builder_->scalar(dtype(), number);
}

Ref map(ScalarOp op, std::vector<Ref> operands) {
    assert(op != ScalarOp::Cast && std::ssize(operands) == arityOf(op));
    const DType dtype = operands.back().dtype();
    const bool compares = traitsOf(op).givesBool;
    const bool logical = op == ScalarOp::And || op == ScalarOp::Or || op == ScalarOp::Xor;
    const DType working = dtype == DType::Bool && !logical ? DType::Int32 : widened(dtype);
    Dims dims;
    for (const Ref& operand : operands) dims = broadcastDims(dims, operand.dims());
    for (size_t k = 0; k < operands.size(); ++k) {
        const bool isCondition = op == ScalarOp::Select && k == 0;
        assert(operands[k].dtype() == (isCondition ? DType::Bool : dtype));
        operands[k] = (isCondition ? operands[k] : operands[k].cast(working)).broadcastTo(dims);
    }
    const Ref result = operands[0].builder().define(Map{op}, operands, compares ? DType::Bool : working, dims);
    return compares ? result : result.cast(dtype);
}

Ref concat(const std::vector<Ref>& parts, int axis) {
    Dims dims = parts[0].dims();
    dims[axis] = 0;
    std::vector<Ref> present;
    for (const Ref& part : parts) {
        dims[axis] += part.dims()[axis];
        if (part.count() > 0) present.push_back(part);
    }
    if (present.size() == 1) return present[0];
    return parts[0].builder().define(Concat{axis}, present, parts[0].dtype(), std::move(dims));
}

Ref suppress(Ref boxes, Ref candidates, Ref threshold, int64_t limit) {
    return boxes.builder().define(Sequential{.kind = Sequential::Kind::Suppress, .limit = limit},
                                  {boxes, candidates, threshold}, DType::Bool, candidates.dims());
}

Ref operator+(Ref a, const Operand& b) {
    return map(ScalarOp::Add, {a, b.beside(a)});
}

Ref operator-(Ref a, const Operand& b) {
    return map(ScalarOp::Sub, {a, b.beside(a)});
}

Ref operator*(Ref a, const Operand& b) {
    return map(ScalarOp::Mul, {a, b.beside(a)});
}

Ref operator/(Ref a, const Operand& b) {
    return map(ScalarOp::Div, {a, b.beside(a)});
}

Ref minimum(Ref a, const Operand& b) {
    return map(ScalarOp::Min, {a, b.beside(a)});
}

Ref maximum(Ref a, const Operand& b) {
    return map(ScalarOp::Max, {a, b.beside(a)});
}

Ref power(Ref a, const Operand& b) {
    return map(ScalarOp::Pow, {a, b.beside(a)});
}

Ref equal(Ref a, const Operand& b) {
    return map(ScalarOp::Equal, {a, b.beside(a)});
}

Ref less(Ref a, const Operand& b) {
    return map(ScalarOp::Less, {a, b.beside(a)});
}

Ref greater(Ref a, const Operand& b) {
    return map(ScalarOp::Less, {b.beside(a), a});
}

Ref lessEqual(Ref a, const Operand& b) {
    return map(ScalarOp::LessEqual, {a, b.beside(a)});
}
Ref greaterEqual(Ref a, const Operand& b) {
    return map(ScalarOp::LessEqual, {b.beside(a), a});
}
Ref operator&(Ref a, const Operand& b) {
    return map(ScalarOp::And, {a, b.beside(a)});
}
Ref operator|(Ref a, const Operand& b) {
    return map(ScalarOp::Or, {a, b.beside(a)});
}
Ref logicalNot(Ref a) {
    return map(ScalarOp::Xor, {a, a.like(true)});
}

Ref select(Ref condition, Ref ifTrue, const Operand& ifFalse) {
    return map(ScalarOp::Select, {condition, ifTrue, ifFalse.beside(ifTrue)});
}

}  // namespace sw::prim
