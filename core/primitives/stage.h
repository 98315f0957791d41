#pragma once

#include <functional>

#include "core/primitives/program.h"

namespace sw::prim {

/// A part of a larger program that runs by itself.
struct Stage {
    Program program;
    /// The larger program's ids for this one's inputs and outputs.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
};

/// A larger program, some of whose values have been computed already. Its inputs are among those.
struct PartlyRun {
    std::function<const Definition&(ValueId)> definitionOf;
    std::function<bool(ValueId)> isHeld;

    /// In order: the roots, and all that they need back to held values, which are included.
    std::vector<ValueId> neededFor(const std::vector<ValueId>& roots) const;
    Stage stageFor(const std::vector<ValueId>& outputs) const;
};

}  // namespace sw::prim
