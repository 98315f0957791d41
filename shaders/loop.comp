#version 450
#extension GL_GOOGLE_include_directive : require
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

// A LoopKernel. The generated part declares the buffers that it reads, and
//     Bits compute(uint element, out uint address)

#include "indices.glsl"
#include "float_bits.glsl"
#include "float_exact.glsl"
#include "float_exponential.glsl"
#include "float_trigonometric.glsl"
#include "casts.glsl"
#include "storage.glsl"

#define Integer int
#define Unsigned uint
#include "integer.glsl"
#if HAS_INT64
#undef Integer
#undef Unsigned
#define Integer int64_t
#define Unsigned uint64_t
#include "integer.glsl"
#endif

#if RESULT_BITS == 64
#define Bits uvec2
#else
#define Bits uint
#endif

layout(local_size_x = GROUP_SIZE) in;
layout(std140, binding = 0) uniform Parameters { uvec4 parameters[PARAMETER_VECTORS]; };
layout(binding = 1) buffer Result { Bits result[]; };

#include "generated"

void main() {
    uint count = parameters[0][0];
    uint invocation = groupIndex() * GROUP_SIZE + gl_LocalInvocationIndex;
    uint first = invocation * PER_INVOCATION;
    if (first >= count) return;

    uint address;
#if PER_INVOCATION > 1
    // Narrow elements in order: each invocation makes a whole word. Past the end, the last element is repeated.
    uint word = 0u;
    for (uint k = 0u; k < PER_INVOCATION; ++k) word |= compute(min(first + k, count - 1u), address) << k * RESULT_BITS;
    result[invocation] = word;
#elif RESULT_BITS < 32
    // Other invocations own the rest of the word.
    uint bits = compute(first, address);
    uint word = address / (32u / RESULT_BITS);
    uint shift = address * RESULT_BITS % 32u;
    atomicAnd(result[word], ~(((1u << RESULT_BITS) - 1u) << shift));
    atomicOr(result[word], bits << shift);
#else
    Bits bits = compute(first, address);
    result[address] = bits;
#endif
}
