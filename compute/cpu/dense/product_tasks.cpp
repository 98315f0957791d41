#include "compute/cpu/dense/product_tasks.h"

#include "compute/cpu/loop/loop_task.h"

namespace sw::cpu {

std::vector<std::unique_ptr<Task>> makeProductTasks(const plan::Plan& plan, const std::vector<Product>& products,
                                                    const VectorKernels& kernels, PackedWeights& packed) {
    std::vector<std::unique_ptr<Task>> tasks;
    for (const Product& product : products) {
        const bool isDepthwise = product.itemsAreGroups && product.channels == 1 && product.columns == 1;
        std::optional<Epilogue> epilogue = Epilogue::of(product, kernels);
        Epilogue fused = epilogue ? std::move(*epilogue) : Epilogue();
        tasks.push_back(isDepthwise ? makeDepthwiseProduct(plan, product, std::move(fused), kernels)
                                    : makeBlockedProduct(plan, product, std::move(fused), kernels, packed));
        if (!epilogue) tasks.push_back(makeLoopTask(epilogueInPlace(product), product.result.buffer, kernels));
    }
    return tasks;
}

}  // namespace sw::cpu
