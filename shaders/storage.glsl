// Elements to and from buffers of 32-bit words, which is all that every device can address.
// In a shader, float16 is held as float, and the narrow integers and bool as int.

#define load_float32(words, at) uintBitsToFloat(words[at])
#define load_float16(words, at) floatOfHalfBits(bitfieldExtract(words[at >> 1], int(at & 1u) * 16, 16))
#define load_int8(words, at) bitfieldExtract(int(words[at >> 2]), int(at & 3u) * 8, 8)
#define load_uint8(words, at) int(bitfieldExtract(words[at >> 2], int(at & 3u) * 8, 8))
#define load_int16(words, at) bitfieldExtract(int(words[at >> 1]), int(at & 1u) * 16, 16)
#define load_uint16(words, at) int(bitfieldExtract(words[at >> 1], int(at & 1u) * 16, 16))
#define load_int4 load_int8
#define load_uint4 load_uint8
#define load_bool(words, at) to_bool(load_uint8(words, at))
#define load_int32(words, at) int(words[at])

// For arrays whose entries hold four elements. Past the end of the binding, the second gives its last.
#define quadAt(quads, at) quads[at >> 2]
#define quadWithin(quads, at) quads[min(at >> 2, uint(quads.length()) - 1u)]
#define unalignedBytes(words, at) bytesAcross(quadWithin(words, at), quadWithin(words, at + 4u), at)
#define lastElement(words, elementBytes) (uint(words.length()) / 4u * (16u / elementBytes) - 1u)

uint bytesAcross(uint low, uint high, uint at) {
    uint shift = at % 4u * 8u;
    return low >> shift | high << 1 << 31u - shift;
}

uint bits_of_float32(float x) { return floatBitsToUint(x); }
uint bits_of_float16(float x) { return halfBitsOf(x); }
uint bits_of_int8(int x) { return uint(x) & 0xffu; }
uint bits_of_uint8(int x) { return uint(x); }
uint bits_of_int16(int x) { return uint(x) & 0xffffu; }
uint bits_of_uint16(int x) { return uint(x); }
uint bits_of_int4(int x) { return bits_of_int8(x); }
uint bits_of_uint4(int x) { return uint(x); }
uint bits_of_bool(int x) { return uint(x); }
uint bits_of_int32(int x) { return uint(x); }

#if HAS_INT64
#define load_int64(words, at) int64OfWords(words[2u * at], words[2u * at + 1u])

int64_t int64OfWords(uint low, uint high) { return int64_t(packUint2x32(uvec2(low, high))); }
uvec2 bits_of_int64(int64_t x) { return unpackUint2x32(uint64_t(x)); }
#endif
