#pragma once

#include "core/formats/tflite/rules.h"

// The nodes that an import rule gave, as they go into the graph.
namespace sw::tflite {

struct Placement {
    /// Sources first. The last has the operation's id, and the others ids from `freshId`.
    std::vector<Node> nodes;
    /// One for each output.
    std::vector<Wire> results;
    /// For the last node's extras.
    Fields remembered;
};

/// Several nodes become one use of a block, if the operation can then be written back as it was. Throws Unsupported if
/// the results do not have the types that the file says.
Placement place(OperationImport& imported, const Parts& results, ImportRule::Memory memory, const std::string& id,
                const std::function<std::string(const std::string&)>& freshId);

/// The options that are not at their defaults, with a block's name for each subgraph.
Fields keptOptions(const Operation& operation, ImportTarget& target);

/// As `tensorFields`. Operations that share it find it again by its index.
Fields variableFields(const TensorEntry& tensor, int index);

}  // namespace sw::tflite
