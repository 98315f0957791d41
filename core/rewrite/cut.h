#pragma once

#include "core/infer/use_path.h"

namespace sw {

struct CutEnd {
    /// The way into the use of a block in which the value is, if it is in one.
    UsePath path;
    Wire value;
    /// Of the input or output that it becomes.
    std::string name;
};

/// The part of a model between some values. Without any `to`, it gives the outputs that follow from `from`. Blocks and
/// branches that are cut through are written out. Throws Error if the part also needs what lies before `from`.
Graph cutBetween(const Graph& model, std::vector<CutEnd> from, std::vector<CutEnd> to);

}  // namespace sw
