#pragma once

#include <QWidget>

#include "core/tensor/statistics.h"

namespace sw::editor {

/// Counts of a tensor's finite values, in bins of equal width.
struct Histogram {
    /// A vast tensor is sampled, since this runs while the window waits.
    static Histogram of(const Tensor& tensor, const Statistics& statistics);

    double low = 0;
    double high = 0;
    std::vector<int64_t> counts;
    /// Each bin is one integer.
    bool exact = false;
    bool sampled = false;
};

class HistogramView : public QWidget {
public:
    HistogramView();

    void setHistogram(Histogram histogram);
    const Histogram& histogram() const { return histogram_; }
    /// Of the bin under the pointer, or else of the fullest.
    QString caption() const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    int describedBin() const;

    Histogram histogram_;
    std::optional<double> pointerFraction_;
};

}  // namespace sw::editor
