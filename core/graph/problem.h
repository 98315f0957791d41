#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sw {

enum class Severity { Error, Warning };

enum class Code {
    BroadcastMismatch,
    BiasMismatch,
    NotDivisible,
    WindowTooLarge,
    BadRank,
    BadAxis,
    DTypeMismatch,
    BadInputCount,
    MissingInput,
    TooLarge,
    BadAttribute,
    UnknownOp,
    Cycle,
    ShapeMismatch,
    BadIndex,
    Opaque,
    SuspiciousBroadcast,
    Nonstandard,
    WeightsMismatch,
};

struct PortAxis {
    int port = 0;
    int axis = 0;

    bool operator==(const PortAxis&) const = default;
};

/// Two axes of two inputs whose sizes do not go together.
struct Clash {
    struct Side {
        int port = 0;
        int axis = 0;
        /// As the operator sees it, which is after its own strides.
        std::vector<std::string> sizes;

        bool operator==(const Side&) const = default;
    };
    Side first;
    Side second;
    /// "Sizes must be equal, or one of them 1."
    std::string rule;

    bool operator==(const Clash&) const = default;
};

/// What is wrong with one node. It names no node, so that a shape rule can make it; `describe` adds the names.
struct Problem {
    Code code = Code::BadAttribute;
    /// Continues a sentence that begins with the node: "cannot broadcast its inputs".
    std::string complaint;
    /// The inputs and the attribute at fault, for marking.
    std::vector<int> ports;
    std::string attribute;
    std::optional<Clash> clash;
    Severity severity = Severity::Error;
    /// The size at fault, where there is one but no clash.
    std::optional<PortAxis> size;
    /// Whether it only repeats, on a node that uses a block, the first fault inside.
    bool isEcho = false;

    bool operator==(const Problem&) const = default;
};

bool hasErrors(const std::vector<Problem>& problems);

/// As in the JSON of `check`: "broadcast_mismatch", "error".
std::string_view toString(Code code);
std::string_view toString(Severity severity);

struct Node;

/// The one wording that the terminal and the canvas both show. The first line is a sentence that stands alone;
/// any others align shapes in columns, and want a fixed-width font.
/// Within a block, `prefix` is the path up to the node's id.
std::string describe(const Node& node, const Problem& problem, const std::string& prefix = "");

}  // namespace sw
