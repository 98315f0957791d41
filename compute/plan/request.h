#pragma once

#include <map>

#include "core/graph/node.h"
#include "core/infer/trial_sizes.h"

namespace sw {

struct Request {
    /// The values to keep, by id or by a path into a block or a branch. Only what they need is computed.
    std::vector<Wire> observed;
    /// Data for `input` nodes, by id, of their types. An input's `file` is for the caller to load into here.
    std::map<std::string, Tensor> feeds;
    /// For previews: an input without data gets sample data, and a name that no feed binds gets a trial value.
    bool sampleMissing = false;
    /// For previews: the values to try for names, where not the usual ones.
    TrialSizes trialSizes;
};

struct NodeNote {
    std::string node;
    std::string reason;
};

}  // namespace sw
