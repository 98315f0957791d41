#include "core/primitives/stage.h"

#include <algorithm>

namespace sw::prim {

std::vector<ValueId> PartlyRun::neededFor(const std::vector<ValueId>& roots) const {
    if (roots.empty()) return {};
    std::vector<bool> seen(std::ranges::max(roots) + 1);
    std::vector<ValueId> needed;
    for (std::vector<ValueId> pending = roots; !pending.empty();) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (seen[id]) continue;
        seen[id] = true;
        needed.push_back(id);
        if (!isHeld(id))
            pending.insert(pending.end(), definitionOf(id).operands.begin(), definitionOf(id).operands.end());
    }
    std::ranges::sort(needed);
    return needed;
}

Stage PartlyRun::stageFor(const std::vector<ValueId>& outputs) const {
    const std::vector<ValueId> needed = neededFor(outputs);
    const auto renumbered = [&](ValueId id) {
        return static_cast<ValueId>(std::ranges::lower_bound(needed, id) - needed.begin());
    };
    Stage stage{.outputs = outputs};
    stage.program.values.reserve(needed.size());
    for (const ValueId id : needed) {
        Definition& definition = stage.program.values.emplace_back(definitionOf(id));
        if (isHeld(id)) {
            definition.primitive = Input{static_cast<int>(stage.inputs.size())};
            definition.operands.clear();
            stage.inputs.push_back(id);
        }
        for (ValueId& operand : definition.operands) operand = renumbered(operand);
    }
    for (const ValueId output : outputs) stage.program.outputs.push_back(renumbered(output));
    return stage;
}

}  // namespace sw::prim
