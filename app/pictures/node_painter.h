#pragma once

#include <QImage>
#include <set>

#include "app/pictures/node_figure.h"
#include "app/pictures/theme.h"

class QPainter;

namespace sw {

/// How much of a node is worth drawing at some zoom.
enum class Detail { Blocks, Names, Full };

Detail detailAt(double zoom);

/// A glimpse of a node's value: a picture, or else words.
struct Thumbnail {
    QImage image;
    QString text;
    /// The text says why there is no value.
    bool failed = false;
    /// Made while inference knew nothing of the node, so it is not left over from before a mistake.
    bool madeWithoutFacts = false;
};

struct NodeStyle {
    Detail detail = Detail::Full;
    bool selected = false;
    const Thumbnail* thumbnail = nullptr;
    /// For the constants that are folded into the node.
    const std::set<Slot>* selection = nullptr;
};

/// Leaves the painter's pen, brush and font changed.
void paintNode(QPainter& painter, const Theme& theme, const NodeFigure& figure, const NodeStyle& style);

/// The shape on an output's wire, which `paintNode` includes.
void paintTag(QPainter& painter, const Theme& theme, const NodeFigure& figure, int port);

/// An exclamation mark, in a disc for an error and in a triangle for a warning.
void paintAlert(QPainter& painter, const Theme& theme, const QRectF& rect, bool isError);

}  // namespace sw
