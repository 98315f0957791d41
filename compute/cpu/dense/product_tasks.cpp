#include "compute/cpu/dense/product_tasks.h"

namespace sw::cpu {

Tasks makeProductTasks(const plan::Plan& plan, const std::vector<Product>& products, const VectorKernels& kernels,
                       PackedWeights& packed) {
    Tasks tasks;
    for (const Product& product : products) {
        const bool isDepthwise = product.itemsAreGroups && product.channels == 1 && product.columns == 1 &&
                                 product.data.dtype == DType::Float32 && product.weights.dtype == DType::Float32;
        std::optional<Epilogue> epilogue = Epilogue::of(product, kernels);
        if (!epilogue) return {};
        tasks.push_back(isDepthwise ? makeDepthwiseProduct(plan, product, std::move(*epilogue), kernels)
                                    : makeBlockedProduct(plan, product, std::move(*epilogue), kernels, packed));
    }
    return tasks;
}

}  // namespace sw::cpu
