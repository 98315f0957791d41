#pragma once

#include "core/ops/operator.h"

// One function for each operator, defined in `definitions/` and listed in catalogue.cpp.
namespace sw::ops {

Operator input();
Operator constant();
Operator output();
Operator identity();
Operator eltwise();
Operator biasAdd();
Operator unary();
Operator clip();
Operator select();
Operator conv();
Operator dense();
Operator matmul();
Operator activation();
Operator softmax();
Operator normalize();
Operator lrn();
Operator pool();
Operator reduce();
Operator resize();
Operator reshape();
Operator flatten();
Operator squeeze();
Operator unsqueeze();
Operator transpose();
Operator concat();
Operator split();
Operator slice();
Operator gather();
Operator pad();
Operator expand();
Operator tile();
Operator triangle();
Operator spaceToBatch();
Operator batchToSpace();
Operator spaceToDepth();
Operator depthToSpace();
Operator cast();
Operator quantize();
Operator dequantize();
Operator shapeOf();
Operator filled();
Operator range();
Operator opaque();

}  // namespace sw::ops
