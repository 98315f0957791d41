#pragma once

#include <QRectF>
#include <QString>

#include "app/pictures/theme.h"
#include "core/graph/graph.h"

class QPainter;

// Titled frames and notes. They are the list `editor.frames` of the file, and mean nothing to a run.
namespace sw {

struct Frame {
    static constexpr double titleHeight = 30;
    static constexpr QSizeF leastSize{80, 40};

    /// What it is picked up by: a frame's title, or all of a note.
    QRectF handle() const { return isNote ? box : QRectF(box.topLeft(), QSizeF(box.width(), titleHeight)); }
    /// What it is resized by.
    QRectF grip() const { return {box.bottomRight() - QPointF(16, 16), box.bottomRight()}; }

    QString text;
    QRectF box;
    bool isNote = false;
    /// Its place in the file's list, or -1 for a new one.
    int index = -1;
    /// The path of the group in which it is seen.
    std::string group;
};

inline QRectF frameAround(const QRectF& contents) {
    return contents.adjusted(-8, -Frame::titleHeight, 8, 8);
}

/// Without the entries that make no sense, which stay in the file as they are.
std::vector<Frame> framesOf(const Graph& graph);
/// Adds the new ones, and replaces the others.
Patch putFrames(const Graph& graph, const std::vector<Frame>& frames);
Patch removeFrames(const Graph& graph, std::vector<Frame> frames);

/// How high a note must be to show all of its text.
double heightOfText(const Frame& note);
void paintFrame(QPainter& painter, const Theme& theme, const Frame& frame, bool selected = false);

}  // namespace sw
