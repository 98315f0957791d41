#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compute/plan/rounding.h"
#include "compute/vulkan/kernels/program_printer.h"

namespace sw::vulkan {
namespace {

// As in attention.comp.
constexpr int64_t tileQueries = 32;
constexpr int64_t tileKeys = 64;
constexpr int64_t depthStep = 16;
constexpr int64_t scoresPerInvocation = 16;

bool haveAdjoiningQuads(const plan::Strided& values) {
    const Dims& strides = values.address.strides;
    const auto isAligned = [](int64_t value) { return value % 4 == 0; };
    return strides.back() == 1 && isAligned(values.dims.back()) && isAligned(values.address.offset) &&
           std::all_of(strides.begin(), strides.end() - 1, isAligned);
}

std::string printEnterBatch(ProgramPrinter& printer, const plan::AttentionKernel& kernel, const Dims& batch) {
    std::string globals;
    for (size_t axis = batch.size(); axis-- > 0;) {
        globals += fmt::format("uint i{};\n", axis);
        printer.printLine(fmt::format("i{} = takeAxis(batch, {});", axis, printer.divisor(batch[axis])));
    }
    std::vector<std::string> starts;
    for (const plan::Strided* operand : {&kernel.queries, &kernel.keys, &kernel.values, &kernel.result}) {
        const std::string base = printer.basesOf(operand->address, batch).front();
        starts.push_back(fmt::format("{} + {}", base, printer.index(operand->address.offset)));
    }
    return fmt::format("{}uvec4 enterBatch(uint batch) {{\n{}return uvec4({});\n}}\n", globals, printer.takeText(),
                       fmt::join(starts, ", "));
}

}  // namespace

// The parameters follow the block in attention.comp.
std::vector<Dispatch> dispatchesOf(const plan::AttentionKernel& kernel, const Target&) {
    const Dims dims = plan::scoreDims(kernel);
    const Dims batch(dims.begin(), dims.end() - 2);
    const int64_t queries = dims[batch.size()];
    const int64_t keys = dims.back();
    const int64_t depth = kernel.queries.dims.back();
    const int64_t width = kernel.values.dims.back();
    const int64_t iterationsPerTile = divideUp(depth, depthStep) * (depthStep + 2) + tileKeys + 50 +
                                      scoresPerInvocation * loopIterationsOf(kernel.score);
    Dispatch dispatch{.reads = {kernel.queries.buffer, kernel.keys.buffer, kernel.values.buffer},
                      .groupCount = elementCount(batch) * divideUp(queries, tileQueries),
                      .loopIterations = divideUp(keys, tileKeys) * iterationsPerTile + 100};
    dispatch.work = static_cast<double>(dispatch.groupCount * tileQueries) * static_cast<double>(keys) *
                    (2.0 * static_cast<double>(depth + width) + workOf(kernel.score));

    Parameters& parameters = dispatch.parameters;
    for (const int64_t value : {queries, keys, depth, width}) parameters.add(value);
    for (const plan::Strided* operand : {&kernel.queries, &kernel.keys, &kernel.values}) {
        parameters.add(operand->address.strides[batch.size()]);
        parameters.add(operand->address.strides.back());
    }
    parameters.add(kernel.result.address.strides[batch.size()]);
    parameters.add(kernel.zeroesNan);
    parameters.addDivisor(divideUp(queries, tileQueries));

    ProgramPrinter printer(dispatch, {}, parameters.startVector());
    const std::string enterBatch = printEnterBatch(printer, kernel, batch);
    const std::string score = printer.print(kernel.score, dims).front();
    printer.finishShader("attention.comp", DType::Float32,
                         fmt::format("{}float score(float reduced0, uint i{}, uint i{}) {{\n{}return {};\n}}\n",
                                     enterBatch, batch.size(), batch.size() + 1, printer.takeText(), score));
    dispatch.shader.define("VALUE_QUADS", divideUp(width, tileKeys));
    dispatch.shader.define("VALUES_ADJOIN", haveAdjoiningQuads(kernel.values));
    return {std::move(dispatch)};
}

}  // namespace sw::vulkan
