// The two operations on fixed-point numbers. They need no 64-bit integers.

int op_mul_high(int a, int b) {
    int high, low;
    imulExtended(a, b, high, low);
    return (high << 1) + int(((uint(low) >> 30) + 1u) >> 1);
}

int op_shift_round(int a, int b) {
    int count = clamp(b, 0, 31);
    int mask = int((1u << count) - 1u);
    return (a >> count) + int((a & mask) > (mask >> 1) + int(a < 0));
}
