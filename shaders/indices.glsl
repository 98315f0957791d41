// Indices are 32 bits. Addresses wrap, so a negative stride works as its unsigned twin.

// The host cuts a long row of workgroups into several dispatches.
layout(push_constant) uniform Cut { uint firstGroup; };

uint groupIndex() { return firstGroup + gl_WorkGroupID.x; }

// Divides `index`, which is below 2^31, by the size of an axis, and returns the remainder.
// `divisor` is that size, with a multiplier and a shift that stand in for the division.
uint takeAxis(inout uint index, uvec4 divisor) {
    uint high, low;
    umulExtended(index, divisor.y, high, low);
    uint quotient = (high + index) >> divisor.z;
    uint remainder = index - quotient * divisor.x;
    index = quotient;
    return remainder;
}
