#pragma once

#include "app/editor/viewer/background_task.h"
#include "app/editor/viewer/measures.h"
#include "app/editor/viewer/previews.h"

namespace sw::editor {

/// Colours and labels the nodes by one measure, and takes it again after edits.
class Overlay : public QObject {
    Q_OBJECT

public:
    Overlay(Document& document, Previews& previews, QObject* parent);

    /// `against` is as for `takeReadings`.
    void choose(Measure measure, std::filesystem::path against = {});

    Measure measure() const { return measure_; }
    const std::filesystem::path& against() const { return against_; }
    /// The largest first. Empty while they are being taken.
    const std::vector<Reading>& readings() const { return readings_; }
    /// The amounts at the two ends of the colour scale, which is logarithmic for errors.
    ValueRange scale() const;
    BackgroundTask& task() { return task_; }

Q_SIGNALS:
    void changed();

private:
    void retake(int delayMilliseconds);
    void adopt(std::vector<Reading> readings);
    /// A closed group shows the sum of its nodes' amounts, or their largest error.
    void showGauges();

    Document& document_;
    Previews& previews_;
    Measure measure_ = Measure::None;
    std::filesystem::path against_;
    std::vector<Reading> readings_;
    /// Of the nodes and the closed groups.
    double largestAmount_ = 0;
    BackgroundTask task_{this};
};

}  // namespace sw::editor
