#include "core/primitives/evaluate.h"

#include <cstring>

#include "core/primitives/indexing.h"
#include "core/primitives/sequential.h"

namespace sw::prim {
namespace {

void copyElement(Tensor& to, int64_t toIndex, const Tensor& from, int64_t fromIndex) {
    const int64_t size = byteSize(to.dtype());
    std::memcpy(to.bytes() + toIndex * size, from.bytes() + fromIndex * size, size);
}

void copyInto(Tensor& result, int64_t start, const Tensor& part) {
    const Dims strides = rowMajorStrides(result.dims());
    forEachIndex(part.dims(), [&](const Dims& index, int64_t flat) {
        copyElement(result, start + dot(index, strides), part, flat);
    });
}

class Evaluator {
public:
    Evaluator(const Definition& definition, const std::vector<Tensor>& operands)
        : dtype_(definition.dtype), dims_(definition.dims), operands_(operands) {}

    Tensor operator()(const Input&) const { std::abort(); }
    Tensor operator()(const Constant& constant) const { return constant.tensor; }
    Tensor operator()(const Reshape&) const { return operands_[0].reshaped(dims_); }

    Tensor operator()(const Iota&) const {
        return generate([](const Dims&, int64_t flat) { return flat; });
    }

    Tensor operator()(const Transpose& transpose) const {
        const Dims original = rowMajorStrides(operands_[0].dims());
        Dims strides;
        for (int axis : transpose.axes) strides.push_back(original[axis]);
        return pick([&](const Dims& index) { return dot(index, strides); });
    }

    Tensor operator()(const Slice& slice) const {
        Dims strides = rowMajorStrides(operands_[0].dims());
        const int64_t start = dot(slice.starts, strides);
        for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= slice.steps[axis];
        return pick([&](const Dims& index) { return start + dot(index, strides); });
    }

    Tensor operator()(const Gather& gather) const {
        const Dims strides = rowMajorStrides(operands_[0].dims());
        return pick([&](const Dims& index) {
            const int64_t own = index[gather.axis];
            return dot(index, strides) + (operands_[1].at(own).integer() - own) * strides[gather.axis];
        });
    }

    Tensor operator()(const Map& map) const {
        // As bytes, since a signalling NaN would not survive a trip through a double.
        if (map.op == ScalarOp::Reinterpret)
            return pick([strides = rowMajorStrides(dims_)](const Dims& index) { return dot(index, strides); });
        return generate([&](const Dims&, int64_t flat) {
            const auto operand = [&](size_t k) { return k < operands_.size() ? operands_[k].at(flat) : Number(); };
            return applyScalar(map.op, operands_.back().dtype(), dtype_, operand(0), operand(1), operand(2));
        });
    }

    Tensor operator()(const Pad& pad) const {
        Tensor result = Tensor::filled(dtype_, dims_, pad.fill);
        copyInto(result, dot(pad.before, rowMajorStrides(dims_)), operands_[0]);
        return result;
    }

    Tensor operator()(const Concat& concat) const {
        Tensor result(dtype_, dims_);
        int64_t start = 0;
        for (const Tensor& part : operands_) {
            copyInto(result, start * rowMajorStrides(dims_)[concat.axis], part);
            start += part.dims()[concat.axis];
        }
        return result;
    }

    Tensor operator()(const Window& window) const {
        const Tensor& data = operands_[0];
        const Dims counts = tapCounts(window.axes);
        const bool sumInDouble = window.reducer == Reducer::Sum && isFloat(dtype_);
        return generate([&](const Dims& cell, int64_t) {
            Number total = identityOf(window.reducer, dtype_);
            forEachIndex(counts, [&](const Dims& tap, int64_t) {
                const int64_t position = tapPosition(window.axes, cell, tap, data.dims());
                if (position < 0) return;
                total = sumInDouble ? total.real() + data.at(position).real()
                                    : applyScalar(combinerOf(window.reducer), dtype_, dtype_, total, data.at(position));
            });
            return total;
        });
    }

    Tensor operator()(const Conv& conv) const {
        const Dims& dataDims = operands_[0].dims();
        const Tensor centredData = centred(operands_[0], conv.zeroPoints.data);
        const Tensor centredWeights = centred(operands_[1], conv.zeroPoints.weights);
        const auto data = centredData.elements<float>();
        const auto weights = centredWeights.elements<float>();
        const Dims counts = tapCounts(conv.axes);
        const int64_t tapCount = elementCount(counts);
        const int64_t plane = rowMajorStrides(dataDims)[1];
        const int64_t inputs = dataDims[1] / conv.groups;
        const int64_t outputs = dims_[1] / conv.groups;
        const int64_t weightStride = conv.transposed ? outputs * tapCount : tapCount;
        Tensor result(dtype_, dims_);
        const Dims resultStrides = rowMajorStrides(dims_);
        // Every image and channel of a cell reads the same positions, so they are found once.
        Dims cells = dims_;
        cells[0] = cells[1] = 1;
        forEachIndex(cells, [&](const Dims& cell, int64_t flat) {
            std::vector<int64_t> positions;
            forEachIndex(counts, [&](const Dims& tap, int64_t) {
                positions.push_back(tapPosition(conv.axes, cell, tap, dataDims, conv.transposed));
            });
            for (int64_t map = 0; map < dims_[0] * dims_[1]; ++map) {
                const int64_t channel = map % dims_[1];
                const int64_t firstInput = channel / outputs * inputs;
                const float* in = &data[(map / dims_[1] * dataDims[1] + firstInput) * plane];
                const float* filter =
                    &weights[(conv.transposed ? firstInput * outputs + channel % outputs : channel * inputs) *
                             tapCount];
                double total = operands_.size() > 2 ? operands_[2].at(channel).real() : 0;
                for (int64_t tap = 0; tap < tapCount; ++tap) {
                    for (int64_t c = 0; positions[tap] >= 0 && c < inputs; ++c)
                        total += double{in[c * plane + positions[tap]]} * filter[c * weightStride + tap];
                }
                result.set(map * resultStrides[1] + flat, sumOf(total));
            }
        });
        return result;
    }

    Tensor operator()(const MatMul& product) const {
        const Tensor left = centred(operands_[0], product.zeroPoints.data);
        const Tensor right = centred(operands_[1], product.zeroPoints.weights);
        const auto a = left.elements<float>();
        const auto b = right.elements<float>();
        const int64_t depth = operands_[0].dims().back();
        const int64_t rows = dims_[dims_.size() - 2];
        const int64_t columns = dims_.back();
        return generate([&](const Dims&, int64_t flat) {
            const int64_t row = flat / columns;
            const int64_t columnStart = row / rows * depth * columns + flat % columns;
            double total = 0;
            for (int64_t k = 0; k < depth; ++k) total += double{a[row * depth + k]} * b[columnStart + k * columns];
            return sumOf(total);
        });
    }

    Tensor operator()(const Sequential& sequential) const {
        Tensor result(dtype_, dims_);
        runSequential(sequential, operands_, result, 0, independentRows(sequential, dims_));
        return result;
    }

private:
    /// An operand of a product as float32, which holds any byte less its zero point.
    static Tensor centred(const Tensor& operand, int32_t zeroPoint) {
        Tensor real = operand.castTo(DType::Float32);
        if (zeroPoint != 0)
            for (float& element : real.elements<float>()) element -= static_cast<float>(zeroPoint);
        return real;
    }

    /// As an integer where the result is one, so that it wraps.
    Number sumOf(double total) const { return isFloat(dtype_) ? Number(total) : Number(static_cast<int64_t>(total)); }

    template <typename Element>
    Tensor generate(Element element) const {
        Tensor result(dtype_, dims_);
        forEachIndex(dims_, [&](const Dims& index, int64_t flat) { result.set(flat, element(index, flat)); });
        return result;
    }

    template <typename Position>
    Tensor pick(Position position) const {
        Tensor result(dtype_, dims_);
        forEachIndex(
            dims_, [&](const Dims& index, int64_t flat) { copyElement(result, flat, operands_[0], position(index)); });
        return result;
    }

    DType dtype_;
    const Dims& dims_;
    const std::vector<Tensor>& operands_;
};

}  // namespace

Tensor evaluate(const Definition& definition, const std::vector<Tensor>& operands) {
    return std::visit(Evaluator(definition, operands), definition.primitive);
}

std::vector<bool> neededBy(const Program& program, const std::vector<ValueId>& roots) {
    std::vector<bool> needed(program.values.size());
    for (ValueId root : roots) needed[root] = true;
    for (size_t id = needed.size(); id-- > 0;) {
        if (!needed[id]) continue;
        for (ValueId operand : program.values[id].operands) needed[operand] = true;
    }
    return needed;
}

}  // namespace sw::prim
