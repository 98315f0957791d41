#include "compute/vulkan/kernels/product.h"

#include <fmt/core.h>

#include <algorithm>

#include "compute/plan/rounding.h"
#include "compute/vulkan/kernels/program_printer.h"

namespace sw::vulkan {
namespace {

/// With no more rows or columns than this, a tile would be mostly empty.
constexpr int64_t thinSide = 4;
/// Longer chains of additions would lose accuracy, and outrun the software device's loops.
constexpr int64_t longestSlice = 16384;
/// A shorter one would not repay storing its sums.
constexpr int64_t shortestSlice = 256;
/// A whole number of every shader's steps.
constexpr int64_t sliceUnit = 128;

/// How a product is shared out. A `tile` of 1 is the direct shader.
struct Tiling {
    std::string_view skeleton = "direct_product.comp";
    int64_t tile = 1;
    int64_t patch = 1;
    int64_t invocations = 1;
    /// The time that one multiply-add takes, by the loads that go with it.
    double cost = 40;
    int64_t sharedBytes = 0;
};

constexpr std::array<Tiling, 3> registerTilings{{{"tiled_product.comp", 32, 4, 64, 1.4, 8192},
                                                 {"tiled_product.comp", 64, 8, 64, 1.1, 8192},
                                                 {"tiled_product.comp", 128, 8, 256, 1, 32768}}};
constexpr int64_t cooperativeSharedBytes = 25600;

int64_t blockCount(const Product& product, const Tiling& tiling) {
    return product.batches * divideUp(product.rows, tiling.tile) * divideUp(product.columns, tiling.tile);
}

double workOf(const Product& product, const Tiling& tiling) {
    return static_cast<double>(blockCount(product, tiling) * tiling.tile * tiling.tile) *
           static_cast<double>(product.terms) * tiling.cost;
}

int64_t slicesOf(const Product& product, const Tiling& tiling, const Limits& limits) {
    const int64_t wanted =
        tiling.tile == 1 ? 1 : limits.busyInvocations / blockCount(product, tiling) / tiling.invocations;
    return std::max(std::min(wanted, product.terms / shortestSlice), divideUp(product.terms, longestSlice));
}

Tiling tilingFor(const Product& product, const Limits& limits) {
    if (std::min(product.rows, product.columns) <= thinSide) return {};
    if (limits.cooperative && product.left.dtype == DType::Float16 && product.right.dtype == DType::Float16 &&
        limits.sharedBytes >= cooperativeSharedBytes)
        return {"cooperative_product.comp", 64, 1, 4 * limits.cooperative->subgroupSize, 1};
    // Invocations that the device could run, and is not given, are time lost.
    const auto timeOf = [&](const Tiling& tiling) {
        const int64_t started = blockCount(product, tiling) * tiling.invocations * slicesOf(product, tiling, limits);
        const bool fits = tiling.invocations <= limits.groupInvocations && tiling.sharedBytes <= limits.sharedBytes;
        const double idleness = static_cast<double>(limits.busyInvocations) / static_cast<double>(started);
        return std::pair(!fits, workOf(product, tiling) * std::max(idleness, 1.0));
    };
    return std::ranges::min(registerTilings, {}, timeOf);
}

void defineOperand(ShaderSource& shader, std::string_view side, const Product::Operand& operand) {
    const auto name = [&](std::string_view what) { return fmt::format("{}_{}", side, what); };
    shader.define(name("BITS"), 8 * byteSize(operand.dtype));
    shader.define(name("RUN"), isFloat(operand.dtype) ? std::min<int64_t>(operand.run, 4) : operand.run);
    shader.define(name("SIGNED"), isSigned(operand.dtype));
    shader.define(fmt::format("HAS_{}", name("ZERO")), operand.zeroPoint != 0);
}

void defineTiling(Dispatch& dispatch, const Tiling& tiling, const Limits& limits) {
    ShaderSource& shader = dispatch.shader;
    shader.define("TILE", tiling.tile);
    shader.define("PATCH", tiling.patch);
    shader.define("HAS_INTEGER_DOT", limits.hasIntegerDot);
    dispatch.needsFullSubgroups = tiling.tile > 1 && tiling.patch == 1;
    if (!dispatch.needsFullSubgroups) return;
    shader.define("SUBGROUP_SIZE", limits.cooperative->subgroupSize);
    shader.define("MATRIX_ROWS", limits.cooperative->rows);
    shader.define("MATRIX_COLUMNS", limits.cooperative->columns);
    shader.define("MATRIX_TERMS", limits.cooperative->terms);
}

void printEpilogue(Dispatch& dispatch, const Product& product, const Tiling& tiling) {
    const DType stored = product.epilogue.back().dtype;
    Lanes lanes{{1, quadSize}};
    if (tiling.tile == 1 || product.columns % quadSize != 0 ||
        !areWholeQuads(lanes.positionsOf(product.store, product.matrix), stored))
        lanes = {};
    ProgramPrinter printer(dispatch, lanes, dispatch.parameters.startVector());
    for (int lane = 0; lane < lanes.count(product.matrix); ++lane)
        printer.printLine(fmt::format("Sum reduced{0} = sums[{0}];", lane));
    const ProgramPrinter::Values values = printer.print(product.epilogue, product.matrix);
    printer.printStore(product.store, product.matrix, stored, values);
    printer.finishShader(tiling.skeleton, stored,
                         fmt::format("#include \"{}\"\nvoid finish(Sum4 sums, uint i0, uint i1) {{\n{}}}\n",
                                     product.addressing, printer.takeText()));
}

// The parameters follow `Product` in product.glsl.
Dispatch dispatchOf(const Product& product, const Tiling& tiling, int64_t sliceTerms, const Limits& limits) {
    const int64_t slices = divideUp(product.terms, sliceTerms);
    const int64_t blocks = blockCount(product, tiling) * slices;
    const bool isDirect = tiling.tile == 1;
    const bool rowsAdjoin = !(product.columns > thinSide ? product.right : product.left).termsAdjoin;
    const int shift = isDirect ? threadShiftFor(blocks, divideUp(sliceTerms, 4), rowsAdjoin, limits) : 0;
    Dispatch dispatch{.reads = {product.left.buffer, product.right.buffer},
                      .groupCount = isDirect ? divideUp(blocks, groupSize >> shift) : blocks,
                      .loopIterations = 2 * sliceTerms + 64 * (loopIterationsOf(product.epilogue) + 4),
                      .work = workOf(product, tiling) + static_cast<double>(elementCount(product.matrix) * slices) *
                                                            vulkan::workOf(product.epilogue)};
    const bool groups = product.batchesAreGroups;
    for (const int64_t value :
         {product.terms, product.rows, product.columns, sliceTerms, product.matrix[0], groups ? 0 : product.rows,
          groups ? product.columns : 0, int64_t{product.left.zeroPoint}, int64_t{product.right.zeroPoint},
          int64_t{shift}, int64_t{rowsAdjoin}})
        dispatch.parameters.add(value);
    for (const int64_t size : {divideUp(product.columns, tiling.tile), product.batches, slices})
        dispatch.parameters.addDivisor(size);
    product.describeOperands(dispatch);
    printEpilogue(dispatch, product, tiling);

    ShaderSource& shader = dispatch.shader;
    defineOperand(shader, "LEFT", product.left);
    defineOperand(shader, "RIGHT", product.right);
    shader.define("SUMS_BYTES", !isFloat(product.left.dtype));
    shader.define("RIGHT_ACROSS", product.columnsAdjoin && isFloat(product.right.dtype));
    shader.define("SHARES_SUMS", shift > 0);
    defineTiling(dispatch, tiling, limits);
    return dispatch;
}

}  // namespace

int64_t runAlong(const plan::Strided& operand, size_t axis, int64_t length) {
    if (operand.address.strides[axis] != 1) return 1;
    int64_t bits = operand.address.offset | length;
    for (size_t other = 0; other < operand.dims.size(); ++other)
        if (other != axis && operand.dims[other] > 1) bits |= operand.address.strides[other];
    return bits % 16 == 0 ? 16 : bits % 4 == 0 ? 4 : 1;
}

plan::ScalarProgram epilogueOr(const plan::ScalarProgram& epilogue, DType operands) {
    if (!epilogue.empty()) return epilogue;
    return {{.kind = plan::Instruction::Kind::Reduced, .dtype = widened(operands)}};
}

std::vector<Dispatch> dispatchesOf(const Product& product, const Target& target) {
    const Tiling tiling = tilingFor(product, target.limits);
    const int64_t sliceTerms = roundUp(divideUp(product.terms, slicesOf(product, tiling, target.limits)), sliceUnit);
    const int64_t slices = divideUp(product.terms, sliceTerms);
    if (slices == 1) return {dispatchOf(product, tiling, sliceTerms, target.limits)};

    Product partial = product;
    partial.epilogue = epilogueOr({}, product.left.dtype);
    partial.store = {0, {product.matrix[1], 1}};
    Dispatch sums = dispatchOf(partial, tiling, sliceTerms, target.limits);
    const DType dtype = partial.epilogue.back().dtype;
    const int64_t count = elementCount(product.matrix);
    sums.scratchBytes = slices * count * byteSize(dtype);
    const plan::Instruction term{.kind = plan::Instruction::Kind::Load,
                                 .dtype = dtype,
                                 .load = {scratchBuffer, {0, {product.matrix[1], 1, count}}}};
    const plan::LoopKernel total{product.matrix, {{Reducer::Sum, {slices}, {term}}}, product.epilogue, product.store};
    return {std::move(sums), dispatchesOf(total, target).front()};
}

}  // namespace sw::vulkan
