#include <fmt/core.h>

#include <algorithm>

#include "compute/vulkan/kernels/program_printer.h"
#include "compute/vulkan/rounding.h"

namespace sw::vulkan {
namespace {

/// The most that Vulkan promises on every device.
constexpr int64_t loopGroupSize = 128;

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

double workPerElement(const plan::LoopKernel& kernel) {
    const int64_t reducing =
        kernel.reduction ? elementCount(kernel.reduction->dims) * (std::ssize(kernel.reduction->term) + 1) : 0;
    return static_cast<double>(reducing + std::ssize(kernel.program));
}

/// Four lanes where that makes loads wide, or lets an invocation write whole words of narrow elements.
Lanes lanesFor(const plan::LoopKernel& kernel, const plan::Buffer& result) {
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
    if (!gains || Lanes::wide * iterationsPerElement(kernel) >= maxLoopIterations) lanes.kind = Lanes::Kind::One;
    return lanes;
}

void printIndices(ProgramPrinter& printer, const Lanes& lanes) {
    const size_t last = lanes.dims.size() - 1;
    std::vector<std::string> divisors(1);
    for (size_t axis = 1; axis <= last; ++axis) divisors.push_back(printer.divisor(lanes.dims[axis]));
    printer.printLine("uint element;");
    for (int lane = 0; lane < lanes.count(); ++lane) {
        if (lane > 0 && lanes.kind == Lanes::Kind::AlongLastAxis) {
            printer.printLine(fmt::format("uint {} = i{} + {}u;", lanes.indexAlong(last, lane), last, lane));
            continue;
        }
        // Past the end, the last element is repeated.
        printer.printLine(lane == 0 ? "element = first;"
                                    : fmt::format("element = min(first + {}u, parameters[0][0] - 1u);", lane));
        for (size_t axis = last; axis > 0; --axis)
            printer.printLine(
                fmt::format("uint {} = takeAxis(element, {});", lanes.indexAlong(axis, lane), divisors[axis]));
        printer.printLine(fmt::format("uint {} = element;", lanes.indexAlong(0, lane)));
    }
}

void printReduction(ProgramPrinter& printer, const plan::Reduction& reduction, const Lanes& lanes) {
    const DType dtype = reduction.term.back().dtype;
    const std::string identity = printer.literal(identityOf(reduction.reducer, dtype), dtype);
    for (int lane = 0; lane < lanes.count(); ++lane)
        printer.printLine(fmt::format("{} reduced{} = {};", printer.typeOf(dtype), lane, identity));
    Dims dims = lanes.dims;
    for (const int64_t size : reduction.dims) {
        printer.printLine(fmt::format("for (uint i{0} = 0u; i{0} < {1}; ++i{0}) {{", dims.size(), printer.index(size)));
        dims.push_back(size);
    }
    for (int lane = 0; const std::string& term : printer.print(reduction.term, dims))
        printer.printLine(fmt::format("reduced{0} = op_{1}(reduced{0}, {2});", lane++,
                                      toString(combinerOf(reduction.reducer)), term));
    printer.printLine(std::string(reduction.dims.size(), '}'));
}

}  // namespace

std::vector<Dispatch> dispatchesOf(const plan::LoopKernel& kernel, const plan::Buffer& result) {
    const int64_t count = elementCount(kernel.dims);
    const Lanes lanes = lanesFor(kernel, result);
    Dispatch dispatch{.groupCount = divideUp(count, lanes.count() * loopGroupSize),
                      .loopIterations = lanes.count() * iterationsPerElement(kernel),
                      .work = static_cast<double>(count) * workPerElement(kernel)};
    dispatch.parameters.add(count);

    ProgramPrinter printer(dispatch, lanes);
    printIndices(printer, lanes);
    if (kernel.reduction) printReduction(printer, *kernel.reduction, lanes);
    std::string stored;
    for (const std::string& value : printer.print(kernel.program, kernel.dims))
        stored += fmt::format(", bits_of_{}({})", toString(result.dtype), value);
    printer.printLine(fmt::format("store({}{});", printer.affine(kernel.store).front(), stored));

    ShaderSource& shader = dispatch.shader;
    shader.skeleton = "loop.comp";
    shader.generated = fmt::format("{}void compute(uint first) {{\n{}}}\n", printer.declarations(), printer.text());
    shader.define("GROUP_SIZE", loopGroupSize);
    shader.define("PARAMETER_VECTORS", dispatch.parameters.vectorCount());
    shader.define("HAS_INT64", dispatch.needsInt64);
    shader.define("RESULT_BITS", 8 * byteSize(result.dtype));
    shader.define("LANES", lanes.count());
    return {std::move(dispatch)};
}

}  // namespace sw::vulkan
