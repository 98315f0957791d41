#version 450
#extension GL_GOOGLE_include_directive : require
#include "scalar.glsl"

// A RowKernel, or a long reduction. The generated part declares the buffers that it reads, and
// `void compute(uint row, bool stores)`, which runs this invocation's share of every pass.

layout(local_size_x = GROUP_SIZE) in;
layout(std140, binding = 0) uniform Parameters {
    uint rowCount, rowLength, threadShift, rowsAdjoin;
    uvec4 parameters[PARAMETER_VECTORS];
};

#include "result.glsl"
#include "row_threads.glsl"
#include "generated"

void main() {
    uint row = takeRow(threadShift, rowsAdjoin != 0u);
    // Those past the last row repeat it, since all must reach the barriers.
    compute(min(row, rowCount - 1u), row < rowCount);
}
