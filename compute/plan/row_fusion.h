#pragma once

#include "compute/plan/plan.h"

namespace sw::plan {

/// Makes one RowKernel of a reduction and the steps after it that stay within its rows, where nothing else reads what
/// lies between them. A softmax between two matrix products becomes an AttentionKernel.
void fuseRows(Plan& plan, Processor processor);

}  // namespace sw::plan
