#pragma once

#include <QObject>

#include "app/editor/document/differences.h"

namespace sw::editor {

class Document;

/// Which boxes stand out, and which recede. A group does by the nodes that it holds. Answers are kept until an edit.
class Emphasis : public QObject {
public:
    explicit Emphasis(const Document& document);

    /// Whether the graph has outputs, and none of them needs the box.
    bool isDead(Slot box) const { return stateOf(box).isDead; }
    Difference differenceOf(Slot box) const { return stateOf(box).difference; }

private:
    struct State {
        bool isDead = false;
        Difference difference = Difference::None;
    };

    State stateOf(Slot box) const;

    const Document& document_;
    /// By slot. Empty until it is asked for.
    mutable std::vector<bool> isLive_;
    mutable std::unordered_map<Slot, State> groups_;
};

}  // namespace sw::editor
