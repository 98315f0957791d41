// Adds the products of the four bytes of a left word and of a right one to a sum.

const uint fourOnes = 0x01010101u;

#if HAS_INTEGER_DOT
// GLSL has no name for SPIR-V's OpSDot, OpUDot and OpSUDot. The last argument says that the bytes are packed.
#define DOT(code) spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = code)
DOT(4450) int signedDot(uint a, uint b, spirv_literal int format);
DOT(4451) uint unsignedDot(uint a, uint b, spirv_literal int format);
DOT(4452) int mixedDot(uint signedBytes, uint unsignedBytes, spirv_literal int format);

int multiplyAdd(uint left, uint right, int sum) {
#if LEFT_SIGNED && RIGHT_SIGNED
    return sum + signedDot(left, right, 0);
#elif LEFT_SIGNED
    return sum + mixedDot(left, right, 0);
#elif RIGHT_SIGNED
    return sum + mixedDot(right, left, 0);
#else
    return sum + int(unsignedDot(left, right, 0));
#endif
}
#else
ivec4 bytesOf(uint word, bool isSigned) {
    uvec4 highest = uvec4(word) << uvec4(24, 16, 8, 0);
    return isSigned ? ivec4(highest) >> 24 : ivec4(highest >> 24);
}

int multiplyAdd(uint left, uint right, int sum) {
    ivec4 products = bytesOf(left, LEFT_SIGNED == 1) * bytesOf(right, RIGHT_SIGNED == 1);
    return sum + products.x + products.y + products.z + products.w;
}
#endif
