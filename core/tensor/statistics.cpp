#include "core/tensor/statistics.h"

#include <algorithm>
#include <cmath>

namespace sw {
namespace {

template <typename T>
Statistics summarise(std::span<const T> elements) {
    Statistics result;
    double lowest = INFINITY;
    double highest = -INFINITY;
    double sum = 0;
    for (T element : elements) {
        const auto value = static_cast<double>(element);
        if (std::isfinite(value)) {
            lowest = std::min(lowest, value);
            highest = std::max(highest, value);
            sum += value;
            ++result.finiteCount;
        } else {
            ++(std::isnan(value) ? result.nanCount : result.infinityCount);
        }
    }
    if (result.finiteCount == 0) return result;
    const auto count = static_cast<double>(result.finiteCount);
    result.minimum = lowest;
    result.maximum = highest;
    result.mean = sum / count;

    // A second pass, because a sum of squares cancels badly when the mean is large.
    double squares = 0;
    for (T element : elements) {
        const double distance = static_cast<double>(element) - result.mean;
        if (std::isfinite(distance)) squares += distance * distance;
    }
    result.deviation = std::sqrt(squares / count);
    return result;
}

}  // namespace

Statistics statisticsOf(const Tensor& tensor) {
    return visitDType(tensor.dtype(), [&]<typename T>(T) { return summarise(tensor.elements<T>()); });
}

}  // namespace sw
