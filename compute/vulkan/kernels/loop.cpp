#include <fmt/core.h>

#include <algorithm>

#include "compute/plan/rounding.h"
#include "compute/plan/scalar_program.h"
#include "compute/vulkan/kernels/program_printer.h"

namespace sw::vulkan {
namespace {

/// Whether element n of the kernel is element n of the buffer, and there are no others.
bool fillsInOrder(const plan::LoopKernel& kernel, const plan::Buffer& result) {
    const Dims strides = rowMajorStrides(kernel.dims);
    for (size_t axis = 0; axis < strides.size(); ++axis)
        if (kernel.dims[axis] > 1 && kernel.store.strides[axis] != strides[axis]) return false;
    return kernel.store.offset == 0 && elementCount(kernel.dims) == result.count;
}

int64_t iterationsPerElement(const plan::LoopKernel& kernel) {
    int64_t reducing = 0;
    if (kernel.reduction) {
        const Dims& dims = kernel.reduction->dims;
        reducing = loopIterationsOf(kernel.reduction->term);
        for (size_t axis = dims.size(); axis-- > 0;) reducing = dims[axis] * (reducing + 1) + 1;
    }
    return reducing + loopIterationsOf(kernel.program);
}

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

/// Four lanes where that makes loads wide, or lets an invocation write whole words of narrow elements.
Lanes lanesFor(const plan::LoopKernel& kernel, const Target& target) {
    const plan::Buffer& result = target.result;
    // Fewer elements would leave much of a device idle.
    constexpr int64_t fewestWide = 4096;
    Lanes lanes{Lanes::Kind::AlongLastAxis, kernel.dims};
    if (kernel.dims.back() % Lanes::wide != 0 || !lanes.areAdjacentAt(kernel.store))
        lanes.kind = fillsInOrder(kernel, result) ? Lanes::Kind::InOrder : Lanes::Kind::One;
    const plan::ScalarProgram& heaviest = kernel.reduction ? kernel.reduction->term : kernel.program;
    const bool loadsWide =
        elementCount(kernel.dims) >= fewestWide &&
        std::ranges::any_of(heaviest, [&](const plan::Instruction& each) { return lanes.loadAtOnce(each); });
    const bool gains = byteSize(result.dtype) < 4 || (byteSize(result.dtype) == 4 && loadsWide);
    if (!gains || Lanes::wide * iterationsPerElement(kernel) >= target.limits.loopIterations)
        lanes.kind = Lanes::Kind::One;
    return lanes;
}

void printIndices(ProgramPrinter& printer, const Lanes& lanes) {
    const size_t last = lanes.dims.size() - 1;

    printer.printLine("uint element;");
    for (int lane = 0; lane < lanes.count(); ++lane) {
        if (lane > 0 && lanes.kind == Lanes::Kind::AlongLastAxis) {
            printer.printLine(fmt::format("uint {} = i{} + {}u;", lanes.indexAlong(last, lane), last, lane));
            continue;
        }
        // Past the end, the last element is repeated.
        printer.printLine(lane == 0 ? "element = first;"
                                    : fmt::format("element = min(first + {}u, parameters[0][0] - 1u);", lane));
        printer.printIndices("element", lanes.dims, 0, lane);
    }
}

void printReduction(ProgramPrinter& printer, const plan::Reduction& reduction, const Lanes& lanes) {
    printer.startReduction(reduction);
    Dims dims = lanes.dims;
    for (const int64_t size : reduction.dims) {
        printer.printLine(fmt::format("for (uint i{0} = 0u; i{0} < {1}; ++i{0}) {{", dims.size(), printer.index(size)));
        dims.push_back(size);
    }
    printer.addTerm(reduction, dims);
    printer.printLine(std::string(reduction.dims.size(), '}'));
}

}  // namespace

std::vector<Dispatch> dispatchesOf(const plan::LoopKernel& kernel, const Target& target) {
    if (reducesByRows(kernel, target.limits))
        return dispatchesOf(plan::RowKernel{kernel.dims, kernel.reduction->dims, {{plan::noBuffer, kernel}}}, target);
    const int64_t count = elementCount(kernel.dims);
    const Lanes lanes = lanesFor(kernel, target);
    Dispatch dispatch{.groupCount = divideUp(count, lanes.count() * groupSize),
                      .loopIterations = lanes.count() * iterationsPerElement(kernel)};
    plan::forEachProgram(kernel, [&](const plan::ScalarProgram& program, const Dims& dims) {
        dispatch.work += static_cast<double>(elementCount(dims)) * workOf(program);
    });
    dispatch.parameters.add(count);

    ProgramPrinter printer(dispatch, lanes);
    printIndices(printer, lanes);
    if (kernel.reduction) printReduction(printer, *kernel.reduction, lanes);
    const ProgramPrinter::Values values = printer.print(kernel.program, kernel.dims);
    printer.printLine(printer.store(kernel.store, target.result.dtype, values));
    printer.finishShader("loop.comp", target.result.dtype,
                         fmt::format("void compute(uint first) {{\n{}}}\n", printer.takeText()));
    return {std::move(dispatch)};
}

}  // namespace sw::vulkan
