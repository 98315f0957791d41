#include "compute/cpu/dense/product_tasks.h"

namespace sw::cpu {
namespace {

bool isDepthwise(const Product& product) {
    return product.itemsAreGroups && product.channels == 1 && product.columns == 1 &&
           elementCount(product.tapCounts()) > 0;
}

}  // namespace

Tasks makeProductTasks(const plan::Plan& plan, const std::vector<Product>& products, const VectorKernels& kernels,
                       PackedWeights& packed) {
    Tasks tasks;
    for (const Product& product : products) {
        tasks.push_back(isDepthwise(product) ? makeDepthwiseProduct(plan, product, kernels)
                                             : makeWinogradProduct(plan, product, kernels));
        if (!tasks.back()) tasks.back() = makeBlockedProduct(plan, product, kernels, packed);
        if (!tasks.back()) return {};
    }
    return tasks;
}

}  // namespace sw::cpu
