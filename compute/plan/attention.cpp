#include "compute/plan/attention.h"

#include <algorithm>
#include <ranges>

#include "compute/plan/scalar_program.h"

namespace sw::plan {
namespace {

using Kind = Instruction::Kind;
using Passes = std::span<const RowKernel::Pass>;

/// With fewer, as in decoding, the scores are small and the thin products are faster.
constexpr int64_t fewestQueries = 8;
constexpr size_t softmaxPasses = 4;

enum class ScoreAxis { Query, Key };

/// The start of an operand's row or column, over the axes of the scores. `own` is its axis, from the end, that runs
/// along `axis`.
Affine overScores(const Strided& operand, int own, ScoreAxis axis) {
    Affine address = operand.address;
    const int64_t stride = address.strides.end()[own];
    address.strides.end()[-2] = axis == ScoreAxis::Query ? stride : 0;
    address.strides.back() = axis == ScoreAxis::Key ? stride : 0;
    return address;
}

Instruction loadOf(BufferId buffer, Affine address) {
    return {.kind = Kind::Load, .load = {buffer, std::move(address)}};
}

/// Asks what the instructions of a program are.
struct ProgramView {
    const ScalarProgram& program;

    int last() const { return static_cast<int>(program.size()) - 1; }
    int argument(int position, int index) const { return program[position].arguments[index]; }
    bool applies(int position, ScalarOp op) const {
        return program[position].kind == Kind::Apply && program[position].op == op;
    }
    bool isLiteral(int position, double value) const {
        return program[position].kind == Kind::Literal && program[position].literal.real() == value;
    }
    bool loads(int position, BufferId buffer) const { return program[position].load.buffer == buffer; }
    bool combines(int position, ScalarOp op, BufferId left, BufferId right) const {
        return applies(position, op) && loads(argument(position, 0), left) && loads(argument(position, 1), right);
    }
    /// The position of x, if this is `isnan(x) ? 0 : x`.
    std::optional<int> withoutNanGuard(int position) const {
        if (!applies(position, ScalarOp::Select) || !isLiteral(argument(position, 1), 0)) return std::nullopt;
        const int test = argument(position, 0);
        const int value = argument(position, 2);
        if (!applies(test, ScalarOp::Xor) || !isLiteral(argument(test, 1), 1)) return std::nullopt;
        const int same = argument(test, 0);
        const bool holds = applies(same, ScalarOp::Equal) && argument(same, 0) == value && argument(same, 1) == value;
        return holds ? std::optional(value) : std::nullopt;
    }
};

bool onlyReduces(const LoopKernel& kernel, Reducer reducer, BufferId buffer) {
    return kernel.reduction && kernel.reduction->reducer == reducer && kernel.program.size() == 1 &&
           kernel.reduction->term.size() == 1 && kernel.reduction->term.front().load.buffer == buffer;
}

/// Whether it gives zeros for NaN, if the passes are the softmax of `scores`.
std::optional<bool> asSoftmax(Passes passes, BufferId scores) {
    const ProgramView shifted{passes[1].kernel.program};
    const ProgramView shares{passes[3].kernel.program};
    const std::optional<int> unguarded = shares.withoutNanGuard(shares.last());
    const bool holds =
        onlyReduces(passes[0].kernel, Reducer::Max, scores) && shifted.applies(shifted.last(), ScalarOp::Exp) &&
        shifted.combines(shifted.argument(shifted.last(), 0), ScalarOp::Sub, scores, passes[0].result) &&
        onlyReduces(passes[2].kernel, Reducer::Sum, passes[1].result) &&
        shares.combines(unguarded.value_or(shares.last()), ScalarOp::Div, passes[1].result, passes[2].result);
    return holds ? std::optional(unguarded.has_value()) : std::nullopt;
}

/// The passes from the product on, as one program.
ScalarProgram scoreProgram(Passes passes) {
    ScalarProgram score{loadOf(passes.back().result, {})};
    for (const RowKernel::Pass& pass : Passes(passes.begin() + 1, passes.end()) | std::views::reverse)
        score = withInlined(score, pass.result, pass.kernel.program);
    return withInlined(score, passes.front().result, {{.kind = Kind::Reduced}});
}

/// `carrier` has its address over the scores. The matrix axes are given as sizes and strides.
Strided operandAt(const Load& carrier, Dims dims, std::array<int64_t, 2> sizes, std::array<int64_t, 2> strides) {
    Strided operand{carrier.buffer, std::move(dims), carrier.address};
    std::ranges::copy(sizes, operand.dims.end() - 2);
    std::ranges::copy(strides, operand.address.strides.end() - 2);
    return operand;
}

}  // namespace

LoopKernel scoresAsLoops(const MatMulKernel& product) {
    return {.dims = product.result.dims,
            .program = {loadOf(product.a.buffer, overScores(product.a, -2, ScoreAxis::Query)),
                        loadOf(product.b.buffer, overScores(product.b, -1, ScoreAxis::Key))},
            .store = product.result.address};
}

LoopKernel mixingAsLoops(const MatMulKernel& product) {
    return {.dims = product.a.dims,
            .program = {loadOf(product.a.buffer, product.a.address),
                        loadOf(product.b.buffer, overScores(product.b, -2, ScoreAxis::Key))},
            .store = overScores(product.result, -2, ScoreAxis::Query)};
}

std::optional<AttentionKernel> attentionOf(const SharedLoops& loops, const MatMulKernel& scores,
                                           const MatMulKernel& mixing) {
    const RowKernel rows = loops.kernelOrderedBy(loops.members().front().kernel.store);
    const Passes passes = rows.passes;
    if (passes.size() < softmaxPasses + 2) return std::nullopt;
    const Passes scoring = passes.first(passes.size() - softmaxPasses - 1);
    const std::optional<bool> zeroesNan = asSoftmax(passes.subspan(scoring.size()), scoring.back().result);
    const int64_t queries = rows.rows.back();
    const int64_t keys = scores.b.dims.back();
    const int64_t depth = scores.a.dims.back();
    const int64_t width = mixing.b.dims.back();
    const auto isFloat32 = [](const Strided* operand) { return operand->dtype == DType::Float32; };
    if (!zeroesNan || std::ranges::any_of(scoring, [&](const auto& pass) { return rows.isPerRow(pass); }) ||
        rows.along != Dims{keys} || mixing.a.dims.back() != keys || queries < fewestQueries || width > maxValueWidth ||
        !std::ranges::all_of(std::array{&scores.a, &scores.b, &mixing.a, &mixing.b}, isFloat32))
        return std::nullopt;

    const Dims dims = joined(rows.rows, rows.along);
    const Load& query = passes.front().kernel.program[0].load;
    const Load& key = passes.front().kernel.program[1].load;
    const Load& value = passes.back().kernel.program[1].load;
    const Load result{mixing.result.buffer, passes.back().kernel.store};
    const auto byQuery = [](const Load& load) { return load.address.strides.end()[-2]; };
    const auto byKey = [](const Load& load) { return load.address.strides.back(); };
    if (byKey(query) != 0 || byKey(result) != 0 || byQuery(key) != 0 || byQuery(value) != 0) return std::nullopt;
    AttentionKernel kernel{operandAt(query, dims, {queries, depth}, {byQuery(query), scores.a.address.strides.back()}),
                           operandAt(key, dims, {depth, keys}, {scores.b.address.strides.end()[-2], byKey(key)}),
                           operandAt(value, dims, {keys, width}, {byKey(value), mixing.b.address.strides.back()}),
                           operandAt(result, dims, {queries, width}, {byQuery(result), 1}),
                           scoreProgram(scoring),
                           *zeroesNan};
    constexpr int operands = 3;
    const auto isOfEpilogue = [](const Instruction& each) { return epilogueTypes.contains(each.dtype); };
    const bool fits = std::ssize(kernel.score) <= maxInstructions && std::ranges::all_of(kernel.score, isOfEpilogue) &&
                      std::ssize(buffersReadBy(LoopKernel{.program = kernel.score})) + operands <= maxReadBuffers;
    return fits ? std::optional(std::move(kernel)) : std::nullopt;
}

}  // namespace sw::plan
