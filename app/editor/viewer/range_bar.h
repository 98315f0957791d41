#pragma once

#include <QWidget>

#include "app/editor/viewer/tensor_image.h"

class QPushButton;

namespace sw::editor {

class ValueField;

/// The colour scale between the values at its two ends. Typing either fixes both, for every value that is viewed after.
class RangeBar : public QWidget {
    Q_OBJECT

public:
    RangeBar();

    void showRange(const TileGrid& grid, const Statistics& statistics);
    const std::optional<ValueRange>& fixed() const { return fixed_; }

Q_SIGNALS:
    void fixedChanged();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void fix(std::optional<ValueRange> range);

    ValueField* low_;
    ValueField* high_;
    /// Only keeps the room in which the colours are painted.
    QWidget* colours_;
    QPushButton* toggle_;
    ValueRange shown_;
    std::optional<ValueRange> fixed_;
    bool isHeatMap_ = true;
    bool clipsBelow_ = false;
    bool clipsAbove_ = false;
};

}  // namespace sw::editor
