// Has the driver compile the shaders of `devices --test`, without running them. Each is named on standard error first,
// so that what the driver prints there can be told apart.
#include <fmt/core.h>

#include <set>

#include "compute/plan/planner.h"
#include "compute/session/kernel_checks.h"
#include "compute/vulkan/pieces.h"
#include "compute/vulkan/pipeline_cache.h"

namespace sw::vulkan {
namespace {

void compileKernels() {
    Device device({});
    PipelineCache pipelines(device, {});
    // A product's tile also depends on the size of its result, which this stands in for.
    Limits smaller = device.limits();
    smaller.groupInvocations = groupSize;
    std::set<ShaderSource> seen;
    for (const KernelCheck& check : kernelChecks()) {
        const plan::Plan plan = plan::makePlan(check.program, plan::Runs::Once, plan::Processor::Gpu).plan;
        for (const Limits& limits : {device.limits(), smaller}) {
            const Piece piece = piecesOf(plan, plan.steps.back(), limits).front();
            const Dispatch dispatch = dispatchesOf(piece.kernel, {piece.result, limits}).front();
            if (!seen.insert(dispatch.shader).second) continue;
            const std::string& macros = dispatch.shader.macros;
            const size_t tile = macros.find("TILE ");
            fmt::print(stderr, "\nKERNEL {}{}\n", check.name,
                       dispatch.shader.skeleton == "tiled_product.comp"
                           ? fmt::format(", tiles of {}", std::stoi(macros.substr(tile + 5)))
                           : "");
            pipelines.pipelineFor(dispatch);
        }
    }
}

}  // namespace
}  // namespace sw::vulkan

int main() {
    try {
        sw::vulkan::compileKernels();
        return 0;
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
