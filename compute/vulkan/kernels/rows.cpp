#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "compute/plan/rounding.h"
#include "compute/plan/scalar_program.h"
#include "compute/vulkan/kernels/program_printer.h"

namespace sw::vulkan {
namespace {

using Pass = plan::RowKernel::Pass;

/// For each invocation, in shared memory.
constexpr int64_t mostKeptElements = 16;
/// A cheaper value is computed again by each pass that reads it, from operands that are in the cache by then.
constexpr int leastCostToKeep = 8;
constexpr int64_t iterationsToCombine = 20;

/// Leaves only the passes that run: those for each row, the last, and at most one whose elements are kept.
void inlineElementPasses(plan::RowKernel& kernel, bool canKeep) {
    for (size_t k = 0; k + 1 < kernel.passes.size(); ++k) {
        if (kernel.isPerRow(kernel.passes[k])) continue;
        const Pass pass = kernel.passes[k];
        const plan::ScalarProgram& definition = pass.kernel.program;
        if (definition.back().dtype == DType::Float32 && plan::costOf(definition) >= leastCostToKeep &&
            std::exchange(canKeep, false))
            continue;
        kernel.passes.erase(kernel.passes.begin() + static_cast<ptrdiff_t>(k--));
        for (Pass& later : kernel.passes) {
            plan::forEachProgram(later.kernel, [&](plan::ScalarProgram& program, const Dims&) {
                program = plan::withInlined(program, pass.result, definition);
            });
        }
    }
}

bool rowsAdjoin(const plan::RowKernel& kernel) {
    const plan::ScalarProgram& term = kernel.passes.front().kernel.reduction->term;
    const auto load = std::ranges::find(term, plan::Instruction::Kind::Load, &plan::Instruction::kind);
    return load != term.end() && std::abs(load->load.address.strides.back()) != 1;
}

class RowPrinter {
public:
    RowPrinter(Dispatch& dispatch, const plan::RowKernel& kernel)
        : kernel_(kernel), dims_(plan::joined(kernel.rows, kernel.along)), printer_(dispatch, {}, 1) {}

    void printPasses() {
        printer_.printIndices("row", kernel_.rows, 0);
        for (size_t k = 0; k < kernel_.passes.size(); ++k) {
            const Pass& pass = kernel_.passes[k];
            kernel_.isPerRow(pass) ? printRowPass(pass, fmt::format("ofRow{}", k)) : printElementPass(pass);
        }
    }

    void finish(DType result) {
        printer_.finishShader("rows.comp", result,
                              fmt::format("{}void compute(uint row, bool stores) {{\n{}}}\n", fmt::join(shared_, ""),
                                          printer_.takeText()));
    }

private:
    void openLoop() {
        printer_.printLine("for (uint along = rowThread, slot = gl_LocalInvocationIndex; along < rowLength;");
        printer_.printLine("     along += rowThreads, slot += GROUP_SIZE) {\nuint element = along;");
        printer_.printIndices("element", kernel_.along, kernel_.rows.size());
    }

    void printStore(const Pass& pass, const std::string& value, std::string_view condition) {
        printer_.printLine(fmt::format("if ({}) {{", condition));
        printer_.printStore(pass.kernel.store, pass.kernel.dims, pass.kernel.program.back().dtype, {value});
        printer_.printLine("}");
    }

    void printElementPass(const Pass& pass) {
        openLoop();
        const std::string value = printer_.print(pass.kernel.program, dims_).front();
        if (kernel_.isLocal(pass.result)) {
            shared_.insert(fmt::format("shared float kept[{} * GROUP_SIZE];\n", mostKeptElements));
            printer_.printLine(fmt::format("kept[slot] = {};", value));
            printer_.name(pass.result, "kept[slot]");
        } else {
            printStore(pass, value, "stores");
        }
        printer_.printLine("}");
    }

    void printRowPass(const Pass& pass, const std::string& name) {
        printer_.printLine(fmt::format("{} {};\n{{", printer_.typeOf(pass.kernel.program.back().dtype), name));
        if (const std::optional<plan::Reduction>& reduction = pass.kernel.reduction) {
            const std::string_view type = printer_.typeOf(reduction->term.back().dtype);
            printer_.startReduction(*reduction, kernel_.rows);
            openLoop();
            printer_.addTerms(*reduction, dims_);
            shared_.insert(fmt::format("shared {0} partials_{0}[GROUP_SIZE];\n", type));
            printer_.printLine(fmt::format("}}\nCOMBINE_ALONG_ROW(reduced0, partials_{}, op_{})", type,
                                           toString(combinerOf(reduction->reducer))));
        }
        const std::string value = printer_.print(pass.kernel.program, kernel_.rows).front();
        printer_.printLine(fmt::format("{} = {};\n}}", name, value));
        if (kernel_.isLocal(pass.result))
            printer_.name(pass.result, name);
        else
            printStore(pass, name, "stores && rowThread == 0u");
    }

    const plan::RowKernel& kernel_;
    Dims dims_;
    ProgramPrinter printer_;
    /// Declarations.
    std::set<std::string> shared_;
};

}  // namespace

// The parameters follow the block in rows.comp.
std::vector<Dispatch> dispatchesOf(const plan::RowKernel& kernel, const Target& target) {
    const int64_t rows = elementCount(kernel.rows);
    const int64_t length = elementCount(kernel.along);
    const int shift = threadShiftFor(rows, length, rowsAdjoin(kernel), target.limits);
    const int64_t share = divideUp(length, int64_t{1} << shift);
    plan::RowKernel running = kernel;
    inlineElementPasses(running, share <= mostKeptElements);

    Dispatch dispatch{.groupCount = divideUp(rows, groupSize >> shift)};
    for (const int64_t value : {rows, length, int64_t{shift}, int64_t{rowsAdjoin(kernel)}})
        dispatch.parameters.add(value);
    for (const Pass& pass : running.passes) {
        plan::forEachProgram(pass.kernel, [&](const plan::ScalarProgram& program, const Dims& dims) {
            dispatch.work += static_cast<double>(elementCount(dims)) * workOf(program);
            dispatch.loopIterations += (dims.size() > kernel.rows.size() ? share : 1) * (loopIterationsOf(program) + 1);
        });
        dispatch.loopIterations += iterationsToCombine;
    }
    RowPrinter printer(dispatch, running);
    printer.printPasses();
    printer.finish(target.result.dtype);
    return {std::move(dispatch)};
}

}  // namespace sw::vulkan
