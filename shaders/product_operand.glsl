// Fetches from one operand of a product, with its zero point for whatever lies outside it or from term `end` on.
// OPERAND_RUN terms lie side by side and aligned. With OPERAND_ACROSS, four lines do instead.

layout(binding = OPERAND_BINDING) readonly buffer OPERAND(WordBlock) { uint OPERAND(Words)[]; };
#if OPERAND_BITS == 16
layout(binding = OPERAND_BINDING) readonly buffer OPERAND(QuadBlock) { uvec2 OPERAND(Quads)[]; };
#else
layout(binding = OPERAND_BINDING) readonly buffer OPERAND(QuadBlock) { uvec4 OPERAND(Quads)[]; };
#endif

#if SUMS_BYTES
#define OPERAND_FILL (uint(product.OPERAND(Zero)) & 0xffu) * fourOnes
#else
#define OPERAND_FILL 0.0
#endif

uint OPERAND(Place)(OPERAND(Line) line, uint term, uint end, out bool inside) {
    inside = term < end;
    uint address = OPERAND(Address)(line, termAt(term), inside);
    return inside ? address : 0u;
}

Word OPERAND(Word)(OPERAND(Line) line, uint term, uint end) {
    bool inside;
#if SUMS_BYTES && OPERAND_RUN == 1
    uint word = OPERAND_FILL;
    [[unroll]] for (int k = 0; k < 4; ++k) {
        uint at = OPERAND(Place)(line, term + k, end, inside);
        uint with = bitfieldInsert(word, uint(load_uint8(OPERAND(Words), at)), 8 * k, 8);
        word = inside ? with : word;
    }
    return word;
#else
    uint at = OPERAND(Place)(line, term, end, inside);
#if SUMS_BYTES
    uint word = OPERAND(Words)[at >> 2];
#elif OPERAND_BITS == 16
    float word = unpackHalf2x16(OPERAND(Words)[at >> 1] >> at % 2u * 16u).x;
#else
    float word = load_float32(OPERAND(Words), at);
#endif
    return mix(OPERAND_FILL, word, inside);
#endif
}

Word4 OPERAND(Adjoining)(OPERAND(Line) line, uint term, uint end) {
    bool inside;
    uint at = OPERAND(Place)(line, term, end, inside);
#if SUMS_BYTES
    uvec4 words = OPERAND(Quads)[at >> 4];
#elif OPERAND_BITS == 16
    uvec2 halves = OPERAND(Quads)[at >> 2];
    vec4 words = vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
#else
    vec4 words = uintBitsToFloat(OPERAND(Quads)[at >> 2]);
#endif
    return mix(Word4(OPERAND_FILL), words, bvec4(inside));
}

// Four words of one line.
Word4 OPERAND(Quad)(OPERAND(Line) line, uint term, uint end) {
#if OPERAND_RUN == 4 * TERMS_PER_WORD
    return OPERAND(Adjoining)(line, term, end);
#else
    Word4 words;
    [[unroll]] for (int k = 0; k < 4; ++k) words[k] = OPERAND(Word)(line, term + k * TERMS_PER_WORD, end);
    return words;
#endif
}

Square OPERAND(Square)(OPERAND(Line) lines[4], uint term, uint end) {
    Square square;
    [[unroll]] for (int k = 0; k < 4; ++k) {
#if OPERAND_ACROSS
        square.words[k] = OPERAND(Adjoining)(lines[0], term + k, end);
#else
        Word4 quad = OPERAND(Quad)(lines[k], term, end);
        [[unroll]] for (int j = 0; j < 4; ++j) square.words[j][k] = quad[j];
#endif
    }
    return square;
}

// Past the last of `count` lines, that one is fetched again, and its sums are dropped.
void OPERAND(FourLines)(uint batch, uint first, uint count, out OPERAND(Line) lines[4]) {
    [[unroll]] for (int k = 0; k < 4; ++k) lines[k] = OPERAND(LineAt)(batch, min(first + k, count - 1u));
}

#undef OPERAND
#undef OPERAND_BINDING
#undef OPERAND_BITS
#undef OPERAND_RUN
#undef OPERAND_ACROSS
#undef OPERAND_FILL
