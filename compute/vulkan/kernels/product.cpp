#include "compute/vulkan/kernels/product.h"

#include <fmt/core.h>

#include "compute/vulkan/kernels/program_printer.h"
#include "compute/vulkan/rounding.h"

namespace sw::vulkan {
namespace {

constexpr int64_t tileSize = 32;
constexpr int64_t sumsPerInvocation = 16;
constexpr int64_t directGroupSize = 128;
/// With no more rows or columns than this, as in a depthwise convolution, a tile would be mostly empty.
constexpr int64_t thinSide = 4;

constexpr int64_t termsPerPass = 4096;
/// At most: the loop over terms, and two over three spatial axes. A tile takes fewer.
constexpr int64_t iterationsPerTerm = 9;
constexpr int64_t iterationsPerPass = termsPerPass * iterationsPerTerm + 100;
static_assert(iterationsPerPass <= maxLoopIterations);

constexpr int firstTermPosition = 0;
constexpr int endTermPosition = 1;

}  // namespace

Dispatch startProduct(const Product& product, std::string_view operands) {
    const bool isTiled = std::min(product.rows, product.columns) > thinSide;
    const int64_t blockSize = isTiled ? tileSize : 1;
    const int64_t columnBlocks = divideUp(product.columns, blockSize);
    const int64_t blocks = product.batches * divideUp(product.rows, blockSize) * columnBlocks;

    Dispatch dispatch{.shader = {.skeleton = isTiled ? "tiled_product.comp" : "direct_product.comp",
                                 .generated = fmt::format("#include \"{}\"\n", operands)},
                      .groupCount = isTiled ? blocks : divideUp(blocks, directGroupSize),
                      .loopIterations = iterationsPerPass};
    if (isTiled)
        dispatch.shader.define("TILE_SIZE", tileSize);
    else
        dispatch.shader.define("GROUP_SIZE", directGroupSize);

    for (const int64_t value : {int64_t{0}, product.terms, product.terms, product.rows, product.columns})
        dispatch.parameters.add(value);
    dispatch.parameters.addDivisor(columnBlocks);
    dispatch.parameters.addDivisor(product.batches);
    return dispatch;
}

void addEpilogue(Dispatch& dispatch, const plan::ScalarProgram& epilogue, const Dims& matrix) {
    const int firstVector = dispatch.parameters.startVector();
    if (!epilogue.empty()) {
        ProgramPrinter printer(dispatch, {}, firstVector);
        const std::string value = printer.print(epilogue, matrix).front();
        dispatch.shader.generated +=
            fmt::format("{}float finish(float reduced0, uint i0, uint i1) {{\n{}return {};\n}}\n",
                        printer.declarations(), printer.text(), value);
        dispatch.loopIterations += sumsPerInvocation * loopIterationsOf(epilogue);
    }
    dispatch.shader.define("HAS_EPILOGUE", !epilogue.empty());
    dispatch.shader.define("PARAMETER_VECTORS", dispatch.parameters.vectorCount() - firstVector);
    dispatch.shader.define("HAS_INT64", dispatch.needsInt64);
}

std::vector<Dispatch> inPasses(const Product& product, const Dispatch& whole) {
    std::vector<Dispatch> passes;
    for (int64_t first = 0; first < product.terms; first += termsPerPass) {
        const int64_t end = std::min(first + termsPerPass, product.terms);
        Dispatch& pass = passes.emplace_back(whole);
        pass.parameters.set(firstTermPosition, first);
        pass.parameters.set(endTermPosition, end);
        pass.work = static_cast<double>(product.batches * product.rows * product.columns * (end - first));
    }
    return passes;
}

}  // namespace sw::vulkan
