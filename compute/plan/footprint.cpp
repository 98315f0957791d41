#include "compute/plan/footprint.h"

#include "compute/plan/arena.h"

namespace sw::plan {

Footprint footprintOf(const Plan& plan) {
    Footprint footprint{static_cast<double>(planArena(plan, 1).byteCount)};
    const auto add = [&](const Buffer& buffer) { footprint.bytes += static_cast<double>(buffer.byteCount()); };
    for (const Buffer& buffer : plan.buffers)
        if (buffer.constant) add(buffer);
    for (const auto* ids : {&plan.inputs, &plan.outputs})
        for (const BufferId id : *ids) add(plan.buffers[id]);
    for (const Step& step : plan.steps) {
        if (!footprint.largest ||
            plan.buffers[step.result].byteCount() > plan.buffers[footprint.largest->result].byteCount())
            footprint.largest = &step;
    }
    return footprint;
}

}  // namespace sw::plan
