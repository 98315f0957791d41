#version 450
#extension GL_GOOGLE_include_directive : require
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

// A LoopKernel. The generated part declares the buffers that it reads, and `void compute(uint first)`, which stores
// LANES elements.

#include "indices.glsl"
#include "scalar.glsl"

layout(local_size_x = GROUP_SIZE) in;
layout(std140, binding = 0) uniform Parameters { uvec4 parameters[PARAMETER_VECTORS]; };

#if LANES * RESULT_BITS == 128
layout(binding = 1) buffer Result { uvec4 result[]; };
#elif LANES * RESULT_BITS == 64
layout(binding = 1) buffer Result { uvec2 result[]; };
#else
layout(binding = 1) buffer Result { uint result[]; };
#endif

#if LANES == 4
void store(uint address, uint a, uint b, uint c, uint d) {
#if RESULT_BITS == 32
    result[address >> 2] = uvec4(a, b, c, d);
#elif RESULT_BITS == 16
    result[address >> 2] = uvec2(a | b << 16, c | d << 16);
#else
    result[address >> 2] = a | b << 8 | c << 16 | d << 24;
#endif
}
#elif RESULT_BITS == 64
void store(uint address, uvec2 bits) { result[address] = bits; }
#elif RESULT_BITS == 32
void store(uint address, uint bits) { result[address] = bits; }
#else
// Other invocations own the rest of the word.
void store(uint address, uint bits) {
    uint word = address / (32u / RESULT_BITS);
    uint shift = address * RESULT_BITS % 32u;
    atomicAnd(result[word], ~(((1u << RESULT_BITS) - 1u) << shift));
    atomicOr(result[word], bits << shift);
}
#endif

#include "generated"

void main() {
    uint first = (groupIndex() * GROUP_SIZE + gl_LocalInvocationIndex) * LANES;
    if (first < parameters[0][0]) compute(first);
}
