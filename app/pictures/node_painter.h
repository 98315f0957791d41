#pragma once

#include <QImage>
#include <QLineF>
#include <set>

#include <optional>
#include "app/pictures/node_figure.h"
#include "app/pictures/theme.h"

class QPainter;

namespace sw {

/// How much of a node is worth drawing at some zoom.
enum class Detail { Boxes, Pictures, Full };

Detail detailAt(double zoom);
/// Whether text must be larger than usual to be read.
inline bool needsLargeText(double zoom) {
    return zoom < 0.8;
}

inline constexpr QRgb litColour = 0xffff9d1c;
inline constexpr QRgb veilColour = 0xa8101218;

/// A glimpse of a node's value: a picture, or else words.
struct Thumbnail {
    QImage image;
    QString text;
    /// The text says why there is no value.
    bool failed = false;
    /// Made while inference knew nothing of the node, so it is not left over from before a mistake.
    bool madeWithoutFacts = false;
    /// With the trial sizes in place of names.
    QString shape;
};

/// Shows, over a picture of a value, which of its cells an explained element comes from.
struct LitCells {
    /// Dims the others. Null if all are lit.
    QImage veil;
    /// Around the lit cells, in the veil's pixels. Empty where they are too scattered for it.
    QList<QLineF> outline;
    QString label;
};

/// A node's amount in an overlay.
struct Gauge {
    /// From 0 to 1.
    double level = 0;
    QString label;
};

/// What an explanation and an overlay add to a node; null while there is none. A node that they leave out has no label.
struct NodeMarks {
    const LitCells* lit = nullptr;
    const Gauge* gauge = nullptr;
};

struct NodeStyle {
    Detail detail = Detail::Full;
    bool selected = false;
    const Thumbnail* thumbnail = nullptr;
    /// For the constants that are folded into the node.
    const std::set<Slot>* selection = nullptr;
    NodeMarks marks;
    /// By input, for the constants that are folded into it. It may be empty.
    std::vector<NodeMarks> foldedMarks;
    bool hasLargeText = false;
};

/// With the shape that the preview has, where only a run knows it or its formula would be cut off. Else empty.
std::optional<NodeFigure> withTrialShape(const NodeFigure& figure, const Thumbnail& thumbnail);
/// Leaves the painter's pen, brush and font changed.
void paintNode(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style);

/// The shape on an output's wire, which `paintNode` includes.
void paintTag(QPainter& painter, const Theme& theme, const NodeFigure& figure, int port, bool large = false);

/// The picture with its unlit cells dimmed. The gaps between its tiles stay clear.
QImage veiled(QImage picture, const LitCells& lit);
void paintLitOutline(QPainter& painter, const QRectF& picture, const LitCells& lit);
QColor gaugeColour(const Theme& theme, double level);

/// An exclamation mark, in a disc for an error and in a triangle for a warning.
void paintAlert(QPainter& painter, const Theme& theme, const QRectF& rect, bool isError);

}  // namespace sw
