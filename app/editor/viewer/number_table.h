#pragma once

#include <QAbstractTableModel>

#include "app/editor/viewer/tensor_image.h"

namespace sw::editor {

/// One plane of a tensor, as a table of its stored values.
class NumberTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// `index` chooses along the axes that are neither rows nor columns. `lit` goes by flat index.
    void show(const Tensor& tensor, const ViewAxes& axes, Dims index,
              std::shared_ptr<const std::vector<bool>> lit = {});
    Dims indexAt(const QModelIndex& cell) const;

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& cell, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    int lengthOf(int axis) const;

    Tensor tensor_;
    ViewAxes axes_;
    Dims index_;
    std::shared_ptr<const std::vector<bool>> lit_;
};

int64_t flatIndexOf(const Dims& dims, const Dims& index);
Number elementAt(const Tensor& tensor, const Dims& index);
/// The shortest text that reads back as the stored value.
QString elementText(const Tensor& tensor, const Dims& index);

}  // namespace sw::editor
