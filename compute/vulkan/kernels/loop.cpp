#include <fmt/core.h>

#include <algorithm>

#include "compute/plan/rounding.h"
#include "compute/plan/scalar_program.h"
#include "compute/vulkan/kernels/lane_choice.h"
#include "compute/vulkan/kernels/program_printer.h"

namespace sw::vulkan {
namespace {

/// Whether a workgroup should share out each sum: its terms adjoin in memory, or the results are too few to keep the
/// device busy.
bool reducesByRows(const plan::LoopKernel& kernel, const Limits& limits) {
    constexpr int64_t shortestRow = 32;
    if (!kernel.reduction || elementCount(kernel.reduction->dims) < shortestRow) return false;
    const auto adjoins = [](const plan::Instruction& each) {
        return each.load.buffer != plan::noBuffer && each.load.address.strides.back() == 1;
    };
    return elementCount(kernel.dims) < limits.busyInvocations ||
           (kernel.reduction->dims.back() >= shortestRow && std::ranges::any_of(kernel.reduction->term, adjoins));
}

void printIndices(ProgramPrinter& printer, const Dims& dims, int patches) {
    printer.printLine("uint number;");
    for (int patch = 0; patch < patches; ++patch) {
        // Past the end, the last patch is repeated.
        printer.printLine(patch == 0 ? "number = first;"
                                     : fmt::format("number = min(first + {}u, patchCount - 1u);", patch));
        printer.printIndices("number", dims, 0, patch);
    }
}

void printReduction(ProgramPrinter& printer, const plan::LoopKernel& kernel, const Lanes& lanes) {
    printer.startReduction(*kernel.reduction, kernel.dims);
    const Dims dims = plan::joined(kernel.dims, kernel.reduction->dims);
    std::string closing;
    for (size_t axis = kernel.dims.size(); axis < dims.size(); ++axis) {
        if (lanes.cover(dims, axis)) continue;
        printer.printLine(fmt::format("for (uint i{0} = 0u; i{0} < {1}; ++i{0}) {{", axis, printer.index(dims[axis])));
        closing += '}';
    }
    printer.addTerms(*kernel.reduction, dims);
    printer.printLine(closing);
}

}  // namespace

std::vector<Dispatch> dispatchesOf(const plan::LoopKernel& kernel, const Target& target) {
    if (reducesByRows(kernel, target.limits))
        return dispatchesOf(plan::RowKernel{kernel.dims, kernel.reduction->dims, {{plan::noBuffer, kernel}}}, target);
    const Lanes lanes = chooseLanes(kernel, target);
    const int64_t count = elementCount(lanes.patchCounts(kernel.dims));
    Dispatch dispatch{.groupCount = divideUp(count, lanes.patches * groupSize),
                      .loopIterations = loopIterationsOf(kernel, lanes)};
    plan::forEachProgram(kernel, [&](const plan::ScalarProgram& program, const Dims& dims) {
        dispatch.work += static_cast<double>(elementCount(dims)) * workOf(program);
    });
    dispatch.parameters.add(count);

    ProgramPrinter printer(dispatch, lanes);
    printIndices(printer, kernel.dims, lanes.patches);
    if (kernel.reduction) printReduction(printer, kernel, lanes);
    const ProgramPrinter::Values values = printer.print(kernel.program, kernel.dims);
    printer.printStore(kernel.store, kernel.dims, target.result.dtype, values);
    printer.finishShader("loop.comp", target.result.dtype,
                         fmt::format("void compute(uint first, uint patchCount) {{\n{}}}\n", printer.takeText()));
    dispatch.shader.define("PATCHES", lanes.patches);
    return {std::move(dispatch)};
}

}  // namespace sw::vulkan
