#include "compute/plan/speed.h"

#include "compute/plan/planner.h"
#include "core/primitives/products.h"
#include "core/tensor/stopwatch.h"

namespace sw::plan {

double measureProductSpeed(const std::function<std::unique_ptr<Executable>(const Plan&)>& prepare) {
    constexpr double enoughMilliseconds = 2;
    constexpr int64_t largestSide = 1024;
    for (int64_t side = 128;; side *= 2) {
        prim::Builder builder;
        const prim::Ref matrix = builder.input(DType::Float32, {side, side});
        const auto product = prepare(makePlan(builder.finish({prim::matmul(matrix, matrix)}), Runs::Many).plan);
        product->setInputs({Tensor::filled(DType::Float32, {side, side}, 1)});
        // The first run may still compile.
        const auto timeRun = [&] { return millisecondsOf([&] { product->run({}); }); };
        const double milliseconds = std::min({timeRun(), timeRun(), timeRun()});
        if (milliseconds >= enoughMilliseconds || side == largestSide)
            return static_cast<double>(side * side * side) / milliseconds * 1e3;
    }
}

}  // namespace sw::plan
