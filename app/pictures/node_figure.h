#pragma once

#include <QRectF>
#include <QString>
#include <optional>
#include <vector>

#include "core/graph/graph.h"

namespace sw {

class Projection;
enum class Family;

/// Whether sound nodes keep room for a glimpse of their values.
enum class Bodies { Thumbnails, None };

/// What a box looks like: its words and its geometry, in canvas units. Making one measures no text and needs no
/// screen, so a large graph can have one for every node.
struct NodeFigure {
    enum class State { Sound, Warning, Opaque, Error, Blocked };

    /// A closed group shows its shapes inside, and so has no tags. A stub is a value that enters or leaves the group
    /// that has been entered.
    enum class Look { Node, Group, Stub };

    /// A constant, or what is computed from sizes, that is drawn in its reader's row.
    struct Folded {
        Slot slot = noSlot;
        /// Its shape, or its few values.
        QString summary;
        bool faulty = false;
        /// It has other rows too.
        bool shared = false;
    };
    struct Input {
        QString name;
        bool wired = false;
        /// Named by one of the node's errors.
        bool faulty = false;
        /// The extra port of an open list.
        bool spare = false;
        std::optional<Folded> folded;
        /// The type that the value is rounded to on its way, by a quantize and dequantize pair.
        QString quantizedAs;
    };
    struct Output {
        QString type;
        /// Empty while it is not known.
        QString shape;
        /// The shape is that of the previews, at their trial sizes.
        bool isTrial = false;
        /// A letter for what each axis means, or a space; empty if nothing is known.
        QString roles;
    };

    static constexpr double width = 148;
    static constexpr double headerHeight = 40;
    static constexpr double rowHeight = 17;
    static constexpr double widestTag = 180;
    static constexpr double tallestBody = 92;

    QRectF box() const;
    /// Where the thumbnail or the complaint goes.
    QRectF body() const;
    /// With the ports and the shape tags.
    QRectF bounds() const;
    QPointF inputAt(int port) const;
    /// The box of a constant that is folded into this input.
    QRectF rowAt(int port) const;
    QPointF outputAt(int port) const;
    /// The label on an output's wire. It has no width while the shape is not known.
    QRectF tagAt(int port) const;

    QPointF corner;
    QString name;
    /// The operator and its telling attributes.
    QString caption;
    /// The parameters of a group, or of layers that own them.
    QString amount;
    /// Of the latter: "seeded", "trained" or "partly trained".
    QString training;
    /// Empty for an unknown operator.
    std::optional<Family> family;
    Look look = Look::Node;
    /// It is several like groups, or copies of a block, in a row.
    bool isStack = false;
    State state = State::Sound;
    QString complaint;
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    double bodyHeight = tallestBody;
    /// Its box is then a row of its first reader, which draws it.
    bool folded = false;
};

/// Whether it is an `identity` that stands in for the node kept under "bypassed" in its extras.
bool isBypassed(const Node& node);

/// The slot must hold a node or a stand-in.
NodeFigure figureOf(const Projection& shown, Slot slot, Bodies bodies = Bodies::Thumbnails);

}  // namespace sw
