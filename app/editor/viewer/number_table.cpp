#include "app/editor/viewer/number_table.h"

#include <numeric>

#include "app/pictures/qt_text.h"

namespace sw::editor {

void NumberTable::show(const Tensor& tensor, const ViewAxes& axes, Dims index,
                       std::shared_ptr<const std::vector<bool>> lit) {
    // Without a reset the view keeps its place, so one cell can be watched while a number is dragged.
    const bool reshaped = tensor.dims() != tensor_.dims() || axes != axes_;
    if (reshaped) beginResetModel();
    tensor_ = tensor;
    axes_ = axes;
    index_ = std::move(index);
    lit_ = std::move(lit);
    if (reshaped)
        endResetModel();
    else if (tensor.count() > 0)
        Q_EMIT dataChanged(createIndex(0, 0), createIndex(lengthOf(axes_.row) - 1, lengthOf(axes_.column) - 1));
}

int NumberTable::lengthOf(int axis) const {
    // A header keeps a record for each section, and adds up their pixels in an int.
    constexpr int64_t mostSections = 1'000'000;
    if (tensor_.count() == 0) return 0;
    return axis < 0 ? 1 : static_cast<int>(std::min(tensor_.dims()[axis], mostSections));
}

int NumberTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : lengthOf(axes_.row);
}

int NumberTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : lengthOf(axes_.column);
}

QVariant NumberTable::data(const QModelIndex& cell, int role) const {
    if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::DisplayRole) return elementText(tensor_, indexAt(cell));
    if (!lit_ || !(*lit_)[flatIndexOf(tensor_.dims(), indexAt(cell))]) return {};
    if (role == Qt::BackgroundRole) return blend(Qt::white, litColour, 0.6F);
    if (role == Qt::ForegroundRole) return QColor(Qt::black);
    QFont bold;
    bold.setBold(true);
    return role == Qt::FontRole ? bold : QVariant();
}

Dims NumberTable::indexAt(const QModelIndex& cell) const {
    Dims at = index_;
    if (axes_.row >= 0) at[axes_.row] = cell.row();
    if (axes_.column >= 0) at[axes_.column] = cell.column();
    return at;
}

QVariant NumberTable::headerData(int section, Qt::Orientation, int role) const {
    return role == Qt::DisplayRole ? QVariant(section) : QVariant();
}

int64_t flatIndexOf(const Dims& dims, const Dims& index) {
    const Dims strides = rowMajorStrides(dims);
    return std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
}

Number elementAt(const Tensor& tensor, const Dims& index) {
    return tensor.at(flatIndexOf(tensor.dims(), index));
}

QString elementText(const Tensor& tensor, const Dims& index) {
    return toQString(toString(elementAt(tensor, index), tensor.dtype()));
}

}  // namespace sw::editor
