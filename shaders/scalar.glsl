// All that a printed scalar program may call. Every shader starts with this.

#extension GL_EXT_control_flow_attributes : require
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

#if IS_GPU
#define UNROLL_ON_GPUS [[unroll]]
#else
#define UNROLL_ON_GPUS [[dont_unroll]]
#endif

#include "indices.glsl"

#include "float_bits.glsl"
#include "float_exact.glsl"
#include "float_exponential.glsl"
#include "float_trigonometric.glsl"
#include "casts.glsl"
#include "storage.glsl"

#define Integer int
#define Unsigned uint
#define IntegerBits 32u
#include "integer.glsl"
#include "fixed_point.glsl"
#if HAS_INT64
#undef Integer
#undef Unsigned
#undef IntegerBits
#define IntegerBits 64u
#define Integer int64_t
#define Unsigned uint64_t
#include "integer.glsl"
#endif
