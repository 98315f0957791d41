#include "core/primitives/builder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/primitives/evaluate.h"

namespace sw::prim {
namespace {

Dims broadcastDims(Dims a, Dims b) {
    if (a.size() < b.size()) std::swap(a, b);
    const size_t shift = a.size() - b.size();
    for (size_t axis = 0; axis < b.size(); ++axis) {
        if (b[axis] != 1) a[shift + axis] = b[axis];
    }
    return a;
}

/// Addresses outside the data are never read, but they are computed, and so is the count of all terms. Both must stay
/// well within 63 bits.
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

}  // namespace

Ref Builder::input(const Tensor& sample) {
    inputs_.push_back(sample);
    return define(Input{static_cast<int>(inputs_.size()) - 1}, {}, sample.dtype(), sample.dims());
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
        const auto* given = std::get_if<Input>(&values_[id].primitive);
        hasReadInput_ = hasReadInput_ || given;
        known_.emplace(id, given ? inputs_[given->index] : evaluate(values_[id], operands));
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
    const Ref inRange = minimum(maximum(indices, 0), dims()[axis] - 1).cast(DType::Int32);
    return builder_->define(Gather{axis}, {*this, inRange}, dtype(), std::move(result));
}

Ref Ref::like(Number number) const {
    return builder_->scalar(dtype(), number);
}

Ref map(ScalarOp op, std::vector<Ref> operands) {
    assert(op != ScalarOp::Cast && std::ssize(operands) == arityOf(op));
    const DType dtype = operands.back().dtype();
    const bool compares = op == ScalarOp::Equal || op == ScalarOp::Less || op == ScalarOp::LessEqual;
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

Ref conv(Ref data, Ref weights, std::optional<Ref> bias, Conv geometry, Dims dims) {
    Builder& builder = data.builder();
    if (data.count() == 0 || weights.count() == 0) {
        return bias ? bias->alongAxis(1, data.rank()).broadcastTo(dims) : builder.filled(DType::Float32, dims, 0);
    }
    for (size_t k = 0; k < geometry.axes.size(); ++k) {
        // A step that is never taken may be too large to multiply.
        if (!geometry.transposed && dims[k + 2] == 1) geometry.axes[k].stride = 1;
        if (geometry.axes[k].count == 1) geometry.axes[k].dilation = 1;
    }
    requireAddressable(geometry.axes, data.dims(), dims);
    std::vector operands{data, weights};
    if (bias) operands.push_back(*bias);
    return builder.define(std::move(geometry), operands, DType::Float32, std::move(dims));
}

Ref matmul(Ref a, Ref b) {
    const auto batchOf = [](Ref x) { return Dims(x.dims().begin(), x.dims().end() - 2); };
    const Dims batch = broadcastDims(batchOf(a), batchOf(b));
    const auto batched = [&](int64_t rows, int64_t columns) {
        Dims dims = batch;
        dims.insert(dims.end(), {rows, columns});
        return dims;
    };
    const int64_t rows = a.dims()[a.rank() - 2];
    const int64_t depth = a.dims().back();
    const int64_t columns = b.dims().back();
    const Dims dims = batched(rows, columns);
    if (depth == 0) return a.builder().filled(DType::Float32, dims, 0);
    if (b.count() == depth * columns && elementCount(dims) > 0) {
        // One matrix serves the whole batch, which is then just more rows.
        const int64_t allRows = a.count() / depth;
        const std::vector operands{a.reshape({allRows, depth}), b.reshape({depth, columns})};
        return a.builder().define(MatMul{}, operands, DType::Float32, {allRows, columns}).reshape(dims);
    }
    const std::vector operands{a.broadcastTo(batched(rows, depth)), b.broadcastTo(batched(depth, columns))};
    return a.builder().define(MatMul{}, operands, DType::Float32, dims);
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

Ref logicalNot(Ref a) {
    return map(ScalarOp::Xor, {a, a.like(true)});
}

Ref select(Ref condition, Ref ifTrue, const Operand& ifFalse) {
    return map(ScalarOp::Select, {condition, ifTrue, ifFalse.beside(ifTrue)});
}

}  // namespace sw::prim
