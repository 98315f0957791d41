#pragma once

#include "core/tensor/tensor.h"

namespace sw {

/// Of the stored values. The first four cover the finite ones, and are 0 where there are none.
struct Statistics {
    double minimum = 0;
    double maximum = 0;
    double mean = 0;
    double deviation = 0;
    int64_t finiteCount = 0;
    int64_t nanCount = 0;
    int64_t infinityCount = 0;
};

Statistics statisticsOf(const Tensor& tensor);

}  // namespace sw
