#pragma once

#include <QRectF>
#include <QString>
#include <optional>
#include <vector>

#include "core/graph/graph.h"

namespace sw {

class Inference;
enum class Family;

/// What a node looks like: its words and its geometry, in canvas units. Making one measures no text and needs no
/// screen, so a large graph can have one for every node.
struct NodeFigure {
    enum class State { Sound, Warning, Error, Blocked };

    struct Input {
        QString name;
        bool wired = false;
        /// Named by one of the node's problems.
        bool faulty = false;
        /// The extra port of an open list.
        bool spare = false;
    };
    struct Output {
        QString type;
        /// Empty while it is not known.
        QString shape;
    };

    static constexpr double width = 148;
    static constexpr double headerHeight = 40;
    static constexpr double rowHeight = 17;

    QRectF box() const;
    /// Where the thumbnail or the complaint goes.
    QRectF body() const;
    /// With the ports and the shape tags.
    QRectF bounds() const;
    QPointF inputAt(int port) const;
    QPointF outputAt(int port) const;
    /// The label on an output's wire. It has no width while the shape is not known.
    QRectF tagAt(int port) const;

    QPointF corner;
    QString name;
    /// The operator and its telling attributes.
    QString caption;
    /// Empty for an unknown operator.
    std::optional<Family> family;
    State state = State::Sound;
    QString complaint;
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    /// A short list of constants needs no room for a picture.
    bool compact = false;
};

/// The slot must hold a node.
NodeFigure figureOf(const Graph& graph, const Inference& inference, Slot slot);

}  // namespace sw
