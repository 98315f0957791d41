#include "app/editor/viewer/overlay.h"

#include <cmath>

namespace sw::editor {

Overlay::Overlay(Document& document, Previews& previews, QObject* parent)
    : QObject(parent), document_(document), previews_(previews) {
    connect(&document, &Document::replaced, this, [this] { choose(Measure::None); });
    connect(&document, &Document::navigated, this, &Overlay::showGauges);
    connect(&document, &Document::changed, this, [this](const Changes& changes) {
        if (changes.extras && !readings_.empty()) showGauges();
    });
    connect(&task_, &BackgroundTask::failed, this, [this] { choose(Measure::None); });
    connect(&previews, &Previews::outdated, this, [this] {
        if (measure_ != Measure::None) retake(400);
    });
}

void Overlay::choose(Measure measure, std::filesystem::path against) {
    measure_ = measure;
    against_ = std::move(against);
    adopt({});
    if (measure == Measure::None)
        task_.cancel();
    else
        retake(0);
}

ValueRange Overlay::scale() const {
    if (measure_ != Measure::Error) return {0, largestAmount_};
    // From the rounding of float32 to well past any tolerance, unless errors are larger, as a quantized model's are.
    ValueRange range{1e-7, 1e-2};
    double least = INFINITY;
    for (const Reading& reading : readings_) {
        if (std::isfinite(reading.amount)) range.high = std::max(range.high, reading.amount);
        if (reading.amount > 0) least = std::min(least, reading.amount);
    }
    if (range.high > 1e-2) range.low = std::clamp(least, range.high * 1e-5, range.high / 10);
    return range;
}

void Overlay::retake(int delayMilliseconds) {
    if (!readings_.empty()) adopt({});
    const auto prepare = [this]() -> BackgroundTask::Work {
        return [this, job = previews_.snapshot(), measure = measure_,
                against = against_](const std::stop_token& stop) -> BackgroundTask::Delivery {
            std::vector<Reading> readings;
            PreviewRunner().study(job, [&](Session& session, const Graph& graph, const Request& request) {
                readings = takeReadings(measure, against, session, graph, request, stop);
            });
            return [this, readings] { adopt(readings); };
        };
    };
    task_.start(measure_ == Measure::Error ? "Comparing the values…" : "Measuring the nodes…", prepare,
                delayMilliseconds);
}

void Overlay::adopt(std::vector<Reading> readings) {
    readings_ = std::move(readings);
    showGauges();
}

void Overlay::showGauges() {
    const Projection& shown = document_.shown();
    std::unordered_map<Slot, double> amounts;
    for (const auto& [node, amount] : readings_) {
        const Slot slot = document_.graph().slotOf(node);
        if (!document_.graph().node(slot)) continue;
        const Slot box = shown.boxOf(slot);
        if (shown.standIn(box))
            amounts[box] = measure_ == Measure::Error ? std::max(amounts[box], amount) : amounts[box] + amount;
        else if (box != noSlot)
            amounts[slot] = amount;
    }
    largestAmount_ = 0;
    for (const auto& entry : amounts) largestAmount_ = std::max(largestAmount_, entry.second);
    const auto [low, high] = scale();
    std::unordered_map<Slot, Gauge> gauges;
    for (const auto& [slot, amount] : amounts) {
        const double level = measure_ == Measure::Error ? std::log(std::max(amount, low) / low) / std::log(high / low)
                             : high > 0                 ? amount / high
                                                        : 0;
        gauges[slot] = {std::min(level, 1.0), amountText(measure_, amount)};
    }
    previews_.showGauges(std::move(gauges));
    Q_EMIT changed();
}

}  // namespace sw::editor
