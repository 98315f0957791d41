#include "core/primitives/cells.h"

#include "core/primitives/indexing.h"

namespace sw::prim {
namespace {

/// Finds the reads of one cell after another. Its primitives are the visitor's overloads.
class CellReader {
public:
    CellReader(const Program& program, ValueId value, const Tensor* indices)
        : definition_(program.values[value]), indices_(indices) {
        for (ValueId operand : definition_.operands) {
            dims_.push_back(program.values[operand].dims);
            strides_.push_back(rowMajorStrides(dims_.back()));
        }
    }

    const std::vector<Read>& read(int64_t cell) {
        reads_.clear();
        cell_ = cell;
        index_ = indexOf(cell, definition_.dims);
        std::visit([this](const auto& primitive) { add(primitive); }, definition_.primitive);
        return reads_;
    }

private:
    /// Sources, reshapes and maps.
    template <typename Primitive>
    void add(const Primitive&) {
        for (int operand = 0; operand < std::ssize(dims_); ++operand) reads_.push_back({operand, cell_});
    }

    void add(const Transpose& transpose) {
        int64_t cell = 0;
        for (size_t axis = 0; axis < index_.size(); ++axis) cell += index_[axis] * strides_[0][transpose.axes[axis]];
        reads_.push_back({0, cell});
    }

    void add(const Slice& slice) {
        for (size_t axis = 0; axis < index_.size(); ++axis)
            index_[axis] = slice.starts[axis] + index_[axis] * slice.steps[axis];
        reads_.push_back({0, dot(index_, strides_[0])});
    }

    void add(const Pad& pad) {
        for (size_t axis = 0; axis < index_.size(); ++axis) {
            index_[axis] -= pad.before[axis];
            if (index_[axis] < 0 || index_[axis] >= dims_[0][axis]) return;
        }
        reads_.push_back({0, dot(index_, strides_[0])});
    }

    void add(const Concat& concat) {
        int part = 0;
        while (index_[concat.axis] >= dims_[part][concat.axis]) index_[concat.axis] -= dims_[part++][concat.axis];
        reads_.push_back({part, dot(index_, strides_[part])});
    }

    void add(const Gather& gather) {
        const int64_t position = index_[gather.axis];
        index_[gather.axis] = indices_->at(position).integer();
        reads_ = {{0, dot(index_, strides_[0])}, {1, position}};
    }

    void add(const Window& window) {
        forEachIndex(tapCounts(window.axes), [&](const Dims& tap, int64_t) {
            const int64_t position = tapPosition(window.axes, index_, tap, dims_[0]);
            if (position >= 0) reads_.push_back({0, position});
        });
    }

    void add(const Conv& conv) {
        const int64_t inputs = dims_[0][1] / conv.groups;
        const int64_t outputs = definition_.dims[1] / conv.groups;
        const int64_t filter = index_[1];
        forEachIndex(tapCounts(conv.axes), [&](const Dims& tap, int64_t flatTap) {
            const int64_t position = tapPosition(conv.axes, index_, tap, dims_[0], conv.transposed);
            for (int64_t c = 0; position >= 0 && c < inputs; ++c) {
                const int64_t channel = filter / outputs * inputs + c;
                const Dims weight = conv.transposed ? Dims{channel, filter % outputs} : Dims{filter, c};
                reads_.push_back({0, index_[0] * strides_[0][0] + channel * strides_[0][1] + position});
                reads_.push_back({1, dot(weight, strides_[1]) + flatTap});
            }
        });
        if (dims_.size() > 2) reads_.push_back({2, filter});
    }

    void add(const MatMul&) {
        const int64_t depth = dims_[0].back();
        const int64_t columns = dims_[1].back();
        const int64_t row = cell_ / columns;
        const int64_t matrix = row / dims_[0][dims_[0].size() - 2];
        for (int64_t k = 0; k < depth; ++k) {
            reads_.push_back({0, row * depth + k});
            reads_.push_back({1, (matrix * depth + k) * columns + cell_ % columns});
        }
    }

    void add(const Sequential& sequential) {
        const int64_t width = definition_.dims[1];
        if (sequential.kind != Sequential::Kind::Scatter) {
            const int64_t end = sequential.kind == Sequential::Kind::Sort ? width : index_[1] + 1;
            const int64_t each = sequential.kind == Sequential::Kind::Suppress ? 4 : 1;
            const int64_t first = index_[0] * width;
            for (int64_t cell = first * each; cell < (first + end) * each; ++cell) reads_.push_back({0, cell});
            if (sequential.kind != Sequential::Kind::Suppress) return;
            for (int64_t cell = first; cell < first + end; ++cell) reads_.push_back({1, cell});
            reads_.push_back({2, 0});
            return;
        }
        reads_ = {{0, cell_}};
        for (int64_t row = 0; row < indices_->count(); ++row) {
            if (indices_->elements<int32_t>()[row] != index_[0]) continue;
            if (!sequential.reducer) reads_.clear();
            reads_.push_back({2, row * width + index_[1]});
        }
        // Any index could have named this cell.
        for (int64_t row = 0; row < indices_->count(); ++row) reads_.push_back({1, row});
    }

    const Definition& definition_;
    const Tensor* indices_;
    std::vector<Dims> dims_;
    std::vector<Dims> strides_;
    int64_t cell_ = 0;
    Dims index_;
    std::vector<Read> reads_;
};

/// Cells of a product that share a key read the same of that operand, so one of them can stand for all.
/// Without this, tracing a whole layer would take as many steps as running it.
std::pair<int64_t, int64_t> sharingKeys(const Definition& definition, int64_t cell) {
    const Dims& dims = definition.dims;
    if (const auto* conv = std::get_if<Conv>(&definition.primitive)) {
        const int64_t plane = rowMajorStrides(dims)[1];
        return {cell / plane / (dims[1] / conv->groups) * plane + cell % plane, cell / plane % dims[1]};
    }
    const int64_t row = cell / dims.back();
    return {row, row / dims[dims.size() - 2] * dims.back() + cell % dims.back()};
}

}  // namespace

bool isIndexed(const Primitive& primitive) {
    const auto* sequential = std::get_if<Sequential>(&primitive);
    return std::holds_alternative<Gather>(primitive) || (sequential && sequential->kind == Sequential::Kind::Scatter);
}

std::vector<Read> readsOf(const Program& program, ValueId value, int64_t cell, const Tensor* indices) {
    return CellReader(program, value, indices).read(cell);
}

std::vector<CellSet> cellsReadBy(const Program& program, ValueId value, const CellSet& cells, const Tensor* indices) {
    const Definition& definition = program.values[value];
    if (std::holds_alternative<Map>(definition.primitive) || std::holds_alternative<Reshape>(definition.primitive)) {
        return std::vector(definition.operands.size(), cells);
    }
    std::vector<CellSet> read;
    for (ValueId operand : definition.operands) read.emplace_back(elementCount(program.values[operand].dims));
    const bool isConv = std::holds_alternative<Conv>(definition.primitive);
    const bool isProduct = isConv || std::holds_alternative<MatMul>(definition.primitive);
    CellSet firstSeen(cells.size());
    std::vector<int> secondSeen(isProduct ? cells.size() : 0);
    CellReader reader(program, value, indices);
    for (int64_t cell = 0; cell < std::ssize(cells); ++cell) {
        if (!cells[cell]) continue;
        if (isProduct) {
            const auto [first, second] = sharingKeys(definition, cell);
            const bool firstIsNew = !firstSeen[first];
            const bool secondIsNew = secondSeen[second] == 0;
            firstSeen[first] = true;
            secondSeen[second] = std::min(secondSeen[second] + 1, 2);
            if (!firstIsNew && !secondIsNew) continue;
        }
        for (const auto [operand, source] : reader.read(cell)) read[operand][source] = true;
    }
    if (const auto* conv = std::get_if<Conv>(&definition.primitive)) {
        // The cell that stood for a filter may have been at the border, where some taps fall outside.
        const Dims& dims = program.values[definition.operands[1]].dims;
        const int64_t taps = rowMajorStrides(dims)[1];
        const int64_t inputs = dims[0] / conv->groups;
        for (int64_t pair = 0; pair < dims[0] * dims[1]; ++pair) {
            const int64_t filter =
                conv->transposed ? pair / dims[1] / inputs * dims[1] + pair % dims[1] : pair / dims[1];
            if (secondSeen[filter] > 1) std::fill_n(read[1].begin() + pair * taps, taps, true);
        }
    }
    return read;
}

}  // namespace sw::prim
