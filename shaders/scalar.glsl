// All that a printed scalar program may call.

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
#if HAS_INT64
#undef Integer
#undef Unsigned
#undef IntegerBits
#define IntegerBits 64u
#define Integer int64_t
#define Unsigned uint64_t
#include "integer.glsl"
#endif
