#include "app/editor/viewer/axis_sliders.h"

#include <QGridLayout>
#include <QLabel>
#include <QSlider>

#include "app/editor/widgets/widgets.h"

namespace sw::editor {

AxisSliders::AxisSliders() {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(2);
    for (int axis = 0; axis < maxRank; ++axis) {
        const Row row{makeLabel(QString("axis %1").arg(axis), "muted"), new QSlider(Qt::Horizontal), makeLabel("0")};
        row.slider->setObjectName(row.name->text());
        row.slider->setAccessibleName(row.name->text());
        row.slider->setPageStep(1);
        row.value->setMinimumWidth(24);
        grid->addWidget(row.name, axis, 0);
        grid->addWidget(row.slider, axis, 1);
        grid->addWidget(row.value, axis, 2);
        connect(row.slider, &QSlider::valueChanged, this, [this, row](int value) {
            row.value->setNum(value);
            Q_EMIT moved();
        });
        rows_[axis] = row;
    }
    setSizes({});
}

void AxisSliders::setSizes(const Dims& sizes, int channelAxis) {
    const QSignalBlocker quiet(this);
    rank_ = sizes.size();
    for (size_t axis = 0; axis < rows_.size(); ++axis) {
        const int64_t size = axis < rank_ ? sizes[axis] : 1;
        const Row& row = rows_[axis];
        row.name->setText(std::cmp_equal(axis, channelAxis) ? "channel" : row.slider->objectName());
        row.slider->setMaximum(static_cast<int>(std::clamp<int64_t>(size - 1, 0, std::numeric_limits<int>::max())));
        for (QWidget* part : std::array<QWidget*, 3>{row.name, row.slider, row.value}) part->setVisible(size > 1);
    }
}

void AxisSliders::setIndex(const Dims& index) {
    const QSignalBlocker quiet(this);
    for (size_t axis = 0; axis < rank_; ++axis) rows_[axis].slider->setValue(static_cast<int>(index[axis]));
}

Dims AxisSliders::index() const {
    Dims index(rank_);
    for (size_t axis = 0; axis < rank_; ++axis) index[axis] = rows_[axis].slider->value();
    return index;
}

}  // namespace sw::editor
