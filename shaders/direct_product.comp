#version 450
#extension GL_GOOGLE_include_directive : require
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

// An invocation for each element, for products too thin to fill a tile.

layout(local_size_x = GROUP_SIZE) in;

#include "product.glsl"

void main() {
    uvec3 block = blockAt(groupIndex() * GROUP_SIZE + gl_LocalInvocationIndex);
    if (block.y >= product.rows) return;

    Batch batch = batchAt(block.x);
    Row row = rowAt(batch, block.y);
    uint column = block.z;
    float sum = 0.0;
    for (uint k = product.firstTerm; k < product.endTerm; ++k) {
        Term term = termAt(k);
        sum = fma(leftAt(row, term), rightAt(batch, term, column), sum);
    }
    storeSum(batch, row, column, sum);
}
