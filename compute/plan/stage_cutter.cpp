#include "compute/plan/stage_cutter.h"

#include <algorithm>

namespace sw::plan {

using prim::ValueId;

/// What a stage computes on its way, and would otherwise be computed again. What comes from constants alone is left,
/// so that the stage that reads it can still fold it.
std::vector<ValueId> StageCutter::worthKeeping(const std::vector<ValueId>& cone, const std::vector<ValueId>& live,
                                               ValueId ownFirst) const {
    const std::set<ValueId> isLive(live.begin(), live.end());
    std::set<ValueId> varying;
    std::set<prim::Origin> origins;
    std::vector<ValueId> kept;
    for (const ValueId id : cone) {
        const prim::Definition& definition = builder_.definitionOf(id);
        const auto varies = [&](ValueId operand) { return varying.contains(operand); };
        if (!held_.contains(id) && std::ranges::none_of(definition.operands, varies)) continue;
        varying.insert(id);
        if (held_.contains(id)) continue;
        origins.insert(definition.origin);
        if (isLive.contains(id) || (id >= ownFirst && std::holds_alternative<prim::Sequential>(definition.primitive)))
            kept.push_back(id);
    }
    for (const prim::RunTimeCheck& check : builder_.checks())
        if (origins.contains(check.origin) && !held_.contains(check.flag)) kept.push_back(check.flag);
    return kept;
}

Cut StageCutter::cut(const std::vector<ValueId>& asked, const std::vector<ValueId>& live, ValueId ownFirst) {
    const prim::PartlyRun program{[this](ValueId id) -> const prim::Definition& { return builder_.definitionOf(id); },
                                  [this](ValueId id) { return held_.contains(id); }};
    std::set<ValueId> outputs;
    for (const ValueId id : asked)
        if (!held_.contains(id)) outputs.insert(id);
    for (const ValueId id : worthKeeping(program.neededFor(asked), live, ownFirst)) outputs.insert(id);
    Cut cut{program.stageFor({outputs.begin(), outputs.end()})};
    held_.merge(outputs);

    std::vector<ValueId> roots = live;
    for (const prim::RunTimeCheck& check : builder_.checks()) roots.push_back(check.flag);
    for (ValueId id = ownFirst; id < builder_.valueCount(); ++id) roots.push_back(id);
    const std::vector<ValueId> needed = program.neededFor(roots);
    std::ranges::set_difference(held_, needed, std::back_inserter(cut.spent));
    for (const ValueId id : cut.spent) held_.erase(id);
    return cut;
}

}  // namespace sw::plan
