#include <fmt/core.h>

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

void printIndices(ProgramPrinter& printer, const Dims& dims) {
    for (size_t axis = dims.size() - 1; axis > 0; --axis)
        printer.printLine(fmt::format("uint i{} = takeAxis(element, {});", axis, printer.divisor(dims[axis])));
    printer.printLine("uint i0 = element;");
}

void printReduction(ProgramPrinter& printer, const plan::Reduction& reduction, Dims dims) {
    const DType dtype = reduction.term.back().dtype;
    printer.printLine(fmt::format("{} reduced = {};", printer.typeOf(dtype),
                                  printer.literal(identityOf(reduction.reducer, dtype), dtype)));
    for (const int64_t size : reduction.dims) {
        printer.printLine(fmt::format("for (uint i{0} = 0u; i{0} < {1}; ++i{0}) {{", dims.size(), printer.index(size)));
        dims.push_back(size);
    }
    const std::string term = printer.print(reduction.term, dims);
    printer.printLine(fmt::format("reduced = op_{}(reduced, {});", toString(combinerOf(reduction.reducer)), term));
    printer.printLine(std::string(reduction.dims.size(), '}'));
}

}  // namespace

std::vector<Dispatch> dispatchesOf(const plan::LoopKernel& kernel, const plan::Buffer& result) {
    const int64_t count = elementCount(kernel.dims);
    const int64_t perWord = std::max<int64_t>(sizeof(uint32_t) / byteSize(result.dtype), 1);
    const int64_t iterations = iterationsPerElement(kernel) + 1;
    const bool packs = fillsInOrder(kernel, result) && perWord * iterations < maxLoopIterations;
    const int64_t perInvocation = packs ? perWord : 1;

    Dispatch dispatch{.groupCount = divideUp(count, perInvocation * loopGroupSize),
                      .loopIterations = perInvocation * iterations + 1,
                      .work = static_cast<double>(count) * workPerElement(kernel)};
    dispatch.parameters.add(count);

    ProgramPrinter printer(dispatch);
    printIndices(printer, kernel.dims);
    if (kernel.reduction) printReduction(printer, *kernel.reduction, kernel.dims);
    const std::string value = printer.print(kernel.program, kernel.dims);
    printer.printLine(fmt::format("address = {};", printer.affine(kernel.store)));
    printer.printLine(fmt::format("return bits_of_{}({});", toString(result.dtype), value));

    ShaderSource& shader = dispatch.shader;
    shader.skeleton = "loop.comp";
    shader.generated = fmt::format("{}Bits compute(uint element, out uint address) {{\n{}}}\n", printer.declarations(),
                                   printer.text());
    shader.define("GROUP_SIZE", loopGroupSize);
    shader.define("PARAMETER_VECTORS", dispatch.parameters.vectorCount());
    shader.define("HAS_INT64", dispatch.needsInt64);
    shader.define("RESULT_BITS", 8 * byteSize(result.dtype));
    shader.define("PER_INVOCATION", perInvocation);
    return {std::move(dispatch)};
}

}  // namespace sw::vulkan
