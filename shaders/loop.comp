#version 450
#extension GL_GOOGLE_include_directive : require
#include "scalar.glsl"

// A LoopKernel. The generated part declares the buffers that it reads, and
// `void compute(uint first, uint patchCount)`, which stores PATCHES patches of the result, from number `first` on.

layout(local_size_x = GROUP_SIZE) in;
layout(std140, binding = 0) uniform Parameters { uvec4 parameters[PARAMETER_VECTORS]; };

#include "result.glsl"
#include "generated"

void main() {
    uint first = (groupIndex() * GROUP_SIZE + gl_LocalInvocationIndex) * PATCHES;
    if (first < parameters[0][0]) compute(first, parameters[0][0]);
}
