#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "core/graph/value.h"
#include "core/tensor/tensor.h"

namespace sw {

/// An output of a node, by id. The node need not exist; an empty id means "not wired".
struct Wire {
    std::string node;
    int port = 0;

    bool isWired() const { return !node.empty(); }
    bool operator==(const Wire&) const = default;
};

/// What a constant's `file` held when it was read, or why it could not be read.
struct Attachment {
    std::optional<Tensor> tensor;
    std::string problem;
    /// Optional. It reads the data, and says what is wrong with it that does not stop a run, if anything is.
    std::function<std::string()> verify;
};

/// Continues a sentence that begins with the node; empty if all is well.
inline std::string doubtAbout(const Attachment* data) {
    return data && data->verify ? data->verify() : "";
}

/// A node as the user wrote it, right or wrong. Once in a graph it never changes: an edit replaces it.
struct Node {
    std::string id;
    std::string op;
    std::vector<Wire> inputs;
    Fields attrs;
    /// Keys of the file that this version does not know.
    Fields extras;
    std::shared_ptr<const Attachment> attachment;
};

/// Among a node's extras: a list of the ways in which the model that it came from bends its format.
inline constexpr std::string_view importWarningsKey = "import_warnings";

using NodePtr = std::shared_ptr<const Node>;

/// A node's top left corner on the canvas.
struct Position {
    double x = 0;
    double y = 0;

    bool operator==(const Position&) const = default;
};

}  // namespace sw
