// `store` writes the bits of one element of the result, or with STORES_QUADS of four neighbouring ones.

#if STORES_QUADS && RESULT_BITS == 32
layout(binding = 1) buffer Result { uvec4 result[]; };
#elif STORES_QUADS && RESULT_BITS == 16 || RESULT_BITS == 64
layout(binding = 1) buffer Result { uvec2 result[]; };
#else
layout(binding = 1) buffer Result { uint result[]; };
#endif

#if STORES_QUADS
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
