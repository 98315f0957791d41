#include "app/editor/viewer/histogram_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "app/editor/widgets/widgets.h"
#include "app/pictures/qt_text.h"

namespace sw::editor {

Histogram Histogram::of(const Tensor& tensor, const Statistics& statistics) {
    constexpr int mostBins = 64;
    constexpr int64_t mostSamples = 1'000'000;
    // A large prime, so that samples do not keep to one channel as a plain stride would.
    constexpr int64_t scatter = 2'654'435'761;
    if (statistics.finiteCount == 0) return {};
    const double span = statistics.maximum - statistics.minimum;
    Histogram histogram{.low = statistics.minimum,
                        .high = statistics.maximum,
                        .exact = span == 0 || (!isFloat(tensor.dtype()) && span < 256),
                        .sampled = tensor.count() > mostSamples};
    const int bins = histogram.exact ? static_cast<int>(span) + 1 : mostBins;
    histogram.counts.resize(bins);
    for (int64_t k = 0; k < std::min(tensor.count(), mostSamples); ++k) {
        const double above = tensor.at(histogram.sampled ? k * scatter % tensor.count() : k).real() - histogram.low;
        if (!std::isfinite(above)) continue;
        ++histogram.counts[std::clamp(static_cast<int>(histogram.exact ? above : above / span * bins), 0, bins - 1)];
    }
    return histogram;
}

HistogramView::HistogramView() {
    setMouseTracking(true);
    setAccessibleName("Histogram");
}

void HistogramView::setHistogram(Histogram histogram) {
    histogram_ = std::move(histogram);
    update();
}

int HistogramView::describedBin() const {
    const std::vector<int64_t>& counts = histogram_.counts;
    const int bins = static_cast<int>(counts.size());
    return pointerFraction_ ? std::clamp(static_cast<int>(*pointerFraction_ * bins), 0, bins - 1)
                            : static_cast<int>(std::ranges::max_element(counts) - counts.begin());
}

QString HistogramView::caption() const {
    if (histogram_.counts.empty()) return "No value is finite.";
    const int bin = describedBin();
    const auto edge = [&](double at) {
        const double fraction = at / static_cast<double>(histogram_.counts.size());
        return numberText(std::lerp(histogram_.low, histogram_.high, fraction), 4);
    };
    const QString values = histogram_.exact ? "equal to " + QString::number(histogram_.low + bin, 'g', 10)
                                            : "from " + edge(bin) + " to " + edge(bin + 1);
    return QString("%1 %2 %3%4")
        .arg(histogram_.counts[bin])
        .arg(histogram_.counts[bin] == 1 ? "value" : "values", values,
             histogram_.sampled ? ", of a million samples" : "");
}

void HistogramView::paintEvent(QPaintEvent*) {
    const Theme& theme = themeOf(*this);
    const std::vector<int64_t>& counts = histogram_.counts;
    QPainter painter(this);
    painter.setPen(theme.mutedText);
    painter.drawText(rect(), Qt::AlignTop, fontMetrics().elidedText(caption(), Qt::ElideRight, width()));
    if (counts.empty()) return;
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft, numberText(histogram_.low, 4));
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, numberText(histogram_.high, 4));
    const int line = fontMetrics().height() + 3;
    const QRectF plot = rect().adjusted(0, line, 0, -line);
    const double step = plot.width() / static_cast<double>(counts.size());
    const auto fullest = static_cast<double>(std::max<int64_t>(std::ranges::max(counts), 1));
    const int described = describedBin();
    for (int bin = 0; bin < std::ssize(counts); ++bin) {
        // A lone outlier must still show.
        const double tall =
            counts[bin] == 0 ? 0 : std::max(2.0, static_cast<double>(counts[bin]) / fullest * plot.height());
        painter.fillRect(QRectF(bin * step, plot.bottom() - tall, step > 4 ? step - 1 : step, tall),
                         bin == described ? theme.accent : blend(theme.panel, theme.accent, 0.55F));
    }
    painter.fillRect(QRectF(plot.bottomLeft(), QSizeF(plot.width(), 1)), theme.border);
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
    pointerFraction_ = event->position().x() / width();
    update();
}

void HistogramView::leaveEvent(QEvent*) {
    pointerFraction_.reset();
    update();
}

}  // namespace sw::editor
