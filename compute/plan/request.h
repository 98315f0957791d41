#pragma once

#include <map>

#include "core/graph/node.h"

namespace sw {

struct Request {
    /// The values to keep. Only what they need is computed.
    std::vector<Wire> observed;
    /// Data for `input` nodes, by id, of their types. An input's `file` is for the caller to load into here.
    std::map<std::string, Tensor> feeds;
    /// For previews: an input without data gets sample data, and a name that no feed binds gets a trial value.
    bool sampleMissing = false;
    /// For previews: the values to try for names, where not the usual ones.
    std::map<std::string, int64_t> trialSizes;
};

/// The value to try for a free size that nobody chose one for: one item for a batch, else enough to see something.
inline int64_t usualTrialSize(size_t axis) {
    return axis == 0 ? 1 : 64;
}

struct NodeNote {
    std::string node;
    std::string reason;
};

}  // namespace sw
