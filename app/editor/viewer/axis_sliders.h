#pragma once

#include <QWidget>
#include <array>

#include "core/tensor/shape.h"

class QLabel;
class QSlider;

namespace sw::editor {

/// A slider for each axis that a view does not show.
class AxisSliders : public QWidget {
    Q_OBJECT

public:
    AxisSliders();

    /// An axis of size 1 gets no slider, and index 0. The others keep their places where they can.
    void setSizes(const Dims& sizes, int channelAxis = -1);
    /// Like `setSizes`, it emits nothing.
    void setIndex(const Dims& index);
    Dims index() const;

Q_SIGNALS:
    void moved();

private:
    struct Row {
        QLabel* name = nullptr;
        QSlider* slider = nullptr;
        QLabel* value = nullptr;
    };

    std::array<Row, maxRank> rows_;
    size_t rank_ = 0;
};

}  // namespace sw::editor
