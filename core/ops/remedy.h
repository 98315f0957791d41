#pragma once

#include <optional>

#include "core/graph/value.h"

namespace sw {

/// An idea for mending a node. It becomes a fix only once inference has shown that it works.
struct Remedy {
    enum Kind {
        Change,
        Spelling,  ///< Offered even if it uncovers other problems, which the slip was hiding.
        Removal,   ///< Throws away what the user wrote, so it is offered last.
    };
    /// A new node on the wire into a port.
    struct Insertion {
        int port = 0;
        std::string op;
        Fields attrs;
    };

    /// `{}` stands for the id of what feeds the first insertion.
    std::string title;
    /// Null removes an attribute.
    Fields attrs;
    std::vector<Insertion> insertions;
    Kind kind = Change;
    /// Unwires the inputs from this one on. Constants that nothing else reads go with them.
    std::optional<size_t> firstUnwired;
};

inline Remedy settingAttribute(std::string_view name, const Value& value) {
    return {"Set " + std::string(name) + " to " + toBriefJson(value), {{std::string(name), value}}};
}

}  // namespace sw
