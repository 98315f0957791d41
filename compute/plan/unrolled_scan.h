#pragma once

#include "compute/plan/stages.h"
#include "core/primitives/builder.h"

// A short scan of a small body costs less written out than iterated, which has a price for each iteration.
namespace sw::plan {

/// A value on its way into or out of a block.
struct Passed {
    Fact fact;
    Port port;
};

/// What unrolling needs of the lowering.
struct ScanLowering {
    std::function<prim::Ref(const Passed&)> valueOf;
    /// Passes on a value that was made of these, with the type of the first.
    std::function<Passed(prim::Ref, const std::vector<Passed>&)> derive;
    /// Gives nothing after a failure.
    std::function<std::vector<Passed>(const std::vector<Passed>&)> lowerBody;
};

/// The scan's results, or nothing if it should be iterated after all. That is also how its faults are best told.
std::vector<Passed> unrollScan(const Attributes& attrs, const Graph& body, const std::vector<Passed>& given,
                               const ScanLowering& lowering);

}  // namespace sw::plan
