#pragma once

#include <map>
#include <set>

#include "core/formats/onnx/fragment.h"
#include "core/formats/onnx/model_index.h"

// What an exported model says, in one entry of its metadata, about the nodes that it came from. Another tool may have
// changed the model since, so these are only hints: each is checked against the model before it is used.
namespace sw::onnx {

struct NodeHint {
    std::string op;
    Fields attrs;
    /// Names of tensors.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
};

struct Hints {
    /// Nodes that no single operation imports as, by the first output of the first of their operations.
    std::map<std::string, NodeHint> nodes;
    /// Quantization and sample data, by the input or initializer.
    std::map<std::string, Fields> sources;
    /// Outputs that are an Identity only because their tensor has another name.
    std::set<std::string> copies;
    /// Where NHWC stretches were turned as a whole, what `withChannelsAsBefore` needs.
    std::vector<std::string> turningNodes;
    Fields unturnedAttributes;
};

/// Removes them from a model's notes. Hints that cannot be read count as none.
Hints takeHints(Fields& notes);
void putHints(const Hints& hints, Fields& notes);

/// The attributes of an input or constant that are worth a hint.
Fields hintedAttributes(const Fields& attrs, bool isInput);

/// The part of a model that is a fragment.
struct Match {
    std::vector<const Operation*> operations;
    /// Once for each use.
    std::vector<std::string> initializers;
};

/// Empty unless the model computes the hint's outputs from its inputs exactly as the fragment does, and nothing else
/// reads what lies between.
std::optional<Match> matchFragment(const Fragment& fragment, const NodeHint& hint, const ModelIndex& index);

}  // namespace sw::onnx
