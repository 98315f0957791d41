#version 450
#extension GL_GOOGLE_include_directive : require
#include "scalar.glsl"

// A LoopKernel. The generated part declares the buffers that it reads, and `void compute(uint first)`, which stores
// LANES elements.

layout(local_size_x = GROUP_SIZE) in;
layout(std140, binding = 0) uniform Parameters { uvec4 parameters[PARAMETER_VECTORS]; };

#include "result.glsl"
#include "generated"

void main() {
    uint first = (groupIndex() * GROUP_SIZE + gl_LocalInvocationIndex) * LANES;
    if (first < parameters[0][0]) compute(first);
}
