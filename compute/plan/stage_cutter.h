#pragma once

#include <set>

#include "compute/plan/stages.h"
#include "core/primitives/builder.h"

namespace sw::plan {

/// Decides what each stage computes and keeps. A value that it leaves out is only computed again if it is needed.
class StageCutter {
public:
    explicit StageCutter(const prim::Builder& builder) : builder_(builder) {}

    void hold(prim::ValueId value) { held_.insert(value); }

    /// A stage for the `asked` values. `live` are those that nodes yet to come will read, and the node that asks has
    /// defined those from `ownFirst` on.
    Cut cut(const std::vector<prim::ValueId>& asked, const std::vector<prim::ValueId>& live, prim::ValueId ownFirst);

    const std::set<prim::ValueId>& held() const { return held_; }

private:
    std::vector<prim::ValueId> worthKeeping(const std::vector<prim::ValueId>& cone,
                                            const std::vector<prim::ValueId>& live, prim::ValueId ownFirst) const;

    const prim::Builder& builder_;
    std::set<prim::ValueId> held_;
};

}  // namespace sw::plan
