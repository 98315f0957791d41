#pragma once

#include "core/ops/operator.h"

// One function for each operator, defined in `definitions/` and listed in catalogue.cpp.
namespace sw::ops {

Operator input();
Operator constant();
Operator output();
Operator eltwise();
Operator biasAdd();
Operator pool();
Operator spaceToBatch();
Operator batchToSpace();
Operator cast();
Operator quantize();
Operator dequantize();

}  // namespace sw::ops
