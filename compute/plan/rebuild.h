#pragma once

#include "core/primitives/builder.h"

namespace sw::plan {

/// Given a definition and its operands in the new program, the value that takes its place, if any.
using Replacement = std::function<std::optional<prim::Ref>(const prim::Definition&, const std::vector<prim::Ref>&)>;

/// Defines each value again, as `replace` gives it or else as it is.
void rebuild(prim::Program& program, const Replacement& replace);

}  // namespace sw::plan
