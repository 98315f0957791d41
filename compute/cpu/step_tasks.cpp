#include "compute/cpu/step_tasks.h"

#include <algorithm>
#include <utility>

#include "compute/cpu/dense/product_tasks.h"
#include "compute/cpu/jit/jit_task.h"
#include "compute/cpu/loop/loop_task.h"
#include "compute/cpu/rows/local_plan.h"
#include "compute/cpu/rows/row_tasks.h"
#include "compute/cpu/sequential_task.h"
#include "compute/plan/loops.h"
#include "compute/plan/slicing.h"

namespace sw::cpu {
namespace {

/// For an epilogue that cannot be compiled: the sums go to a local buffer, and a loop kernel makes the result of them.
template <typename Product>
std::unique_ptr<Task> makeProductThenLoops(const plan::Plan& plan, const Product& given, const VectorKernels& kernels) {
    auto local = std::make_unique<LocalPlan>();
    plan::Kernel kernel = given;
    plan::forEachAccess(kernel, plan::noBuffer,
                        [&](plan::BufferId& buffer, const auto&...) { buffer = local->windowOn(plan, buffer); });
    auto& product = std::get<Product>(kernel);
    const Dims matrix = plan::matrixDims(product);
    const plan::Affine store = plan::matrixAddress(product);
    const plan::BufferId result = product.result.buffer;
    const plan::ScalarProgram epilogue = std::exchange(product.epilogue, {});

    plan::Strided& sums = product.result;
    sums.dtype = std::ranges::find(epilogue, plan::Instruction::Kind::Reduced, &plan::Instruction::kind)->dtype;
    sums.buffer = local->addLocal(sums.dtype, elementCount(matrix));
    const size_t rank = sums.dims.size();
    sums.address = {
        0, plan::denseStrides(
               sums.dims, std::is_same_v<Product, plan::ConvKernel> ? plan::channelsLastOrder(rank) : allAxes(rank))};
    local->addStep(sums.buffer, kernel);
    const plan::ScalarProgram maps = plan::withSumsFrom(epilogue, sums.buffer, {0, rowMajorStrides(matrix)});
    local->addStep(result, plan::makeLoops({matrix, {}, maps}, store));
    local->prepare(plan.runs, kernels);
    return local;
}

}  // namespace

Tasks makeTasks(const plan::Plan& plan, const plan::Step& step, const VectorKernels& kernels, PackedWeights& packed) {
    Tasks tasks;
    const auto add = [&]<typename Kernel>(const Kernel& kernel) {
        if constexpr (std::is_same_v<Kernel, plan::LoopKernel>) {
            std::unique_ptr<Task> compiled = makeJitTask(plan, kernel, step.result, kernels);
            tasks.push_back(compiled ? std::move(compiled) : makeLoopTask(kernel, step.result, kernels));
        } else if constexpr (std::is_same_v<Kernel, plan::SequentialKernel>) {
            tasks.push_back(makeSequentialTask(plan, kernel, step.result));
        } else if constexpr (std::is_same_v<Kernel, plan::RowKernel> || std::is_same_v<Kernel, plan::AttentionKernel>) {
            tasks.push_back(makeRowTask(plan, kernel, kernels));
        } else {
            Tasks products = makeProductTasks(plan, productsOf(kernel), kernels, packed);
            if (products.empty()) products.push_back(makeProductThenLoops(plan, kernel, kernels));
            std::ranges::move(products, std::back_inserter(tasks));
        }
    };
    for (const plan::Kernel& kernel : step.kernels) std::visit(add, kernel);
    return tasks;
}

}  // namespace sw::cpu
