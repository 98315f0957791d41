// The operations on `Integer`, whose unsigned twin is `Unsigned`. Included once for each width.

Integer op_add(Integer a, Integer b) { return a + b; }
Integer op_sub(Integer a, Integer b) { return a - b; }
Integer op_mul(Integer a, Integer b) { return a * b; }
Integer op_min(Integer a, Integer b) { return min(a, b); }
Integer op_max(Integer a, Integer b) { return max(a, b); }
Integer op_and(Integer a, Integer b) { return a & b; }
Integer op_or(Integer a, Integer b) { return a | b; }
Integer op_xor(Integer a, Integer b) { return a ^ b; }
Integer op_select(int condition, Integer a, Integer b) { return condition != 0 ? a : b; }

int op_equal(Integer a, Integer b) { return int(a == b); }
int op_less(Integer a, Integer b) { return int(a < b); }
int op_less_equal(Integer a, Integer b) { return int(a <= b); }

// Vulkan leaves a shift by the type's width or more undefined.
Integer op_shift_left(Integer a, Integer b) { return Unsigned(b) < IntegerBits ? a << int(b) : Integer(0); }
Integer op_shift_right(Integer a, Integer b) { return a >> int(min(Unsigned(b), Unsigned(IntegerBits - 1))); }

// Vulkan leaves % of negative numbers undefined, and / and % by zero, and lowest / -1. So these work on magnitudes.
Unsigned magnitudeOf(Integer x) { return x < 0 ? Unsigned(0) - Unsigned(x) : Unsigned(x); }
Unsigned divisorOf(Integer x) { return max(magnitudeOf(x), Unsigned(1)); }
Integer signedAs(Unsigned magnitude, bool negative) { return Integer(negative ? Unsigned(0) - magnitude : magnitude); }

Integer op_div(Integer a, Integer b) {
    return b == 0 ? Integer(0) : signedAs(magnitudeOf(a) / divisorOf(b), a < 0 != b < 0);
}

Integer op_mod(Integer a, Integer b) { return signedAs(magnitudeOf(a) % divisorOf(b), a < 0); }

Integer op_floor_mod(Integer a, Integer b) {
    Integer remainder = op_mod(a, b);
    return remainder != 0 && remainder < 0 != b < 0 ? remainder + b : remainder;
}

// The only operation with a loop, which `loopIterationsOf` counts.
Integer op_pow(Integer base, Integer exponent) {
    Integer result = Integer(exponent >= 0 || base == 1 || base == -1);
    for (Integer bits = exponent < 0 ? exponent & 1 : exponent; bits != 0; bits >>= 1) {
        if ((bits & 1) != 0) result *= base;
        base *= base;
    }
    return result;
}
