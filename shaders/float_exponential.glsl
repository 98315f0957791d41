// exp, log and their relatives. The built-in ones are undefined outside their plain domains, and their errors grow
// with the argument. A vec2 here is the unrounded sum of a float and a far smaller one.

// ln 2 in two parts. The first has few enough bits that its multiples by an exponent are exact.
const float ln2High = 0.693145751953125;
const float ln2Low = 1.42860682e-6;

vec2 exactSum(float a, float b) {
    float sum = a + b;
    float partOfB = sum - a;
    return vec2(sum, (a - (sum - partOfB)) + (b - partOfB));
}

// Two halves of 12 bits, whose products are exact. fma would do, but Vulkan lets it round twice.
vec2 halvesOf(float x) {
    float high = uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u);
    return vec2(high, x - high);
}

vec2 exactProduct(float a, float b) {
    vec2 p = halvesOf(a);
    vec2 q = halvesOf(b);
    float product = a * b;
    return vec2(product, (p.x * q.x - product) + p.x * q.y + p.y * q.x + p.y * q.y);
}

// e^x = 2^power * (1 + the result), by Taylor's series within ln 2 / 2 of zero.
vec2 reducedExponential(vec2 x, out int power) {
    float k = roundEven(x.x * 1.44269504);
    power = int(k);
    vec2 reduced = exactSum(x.x - k * ln2High, x.y - k * ln2Low);
    float r = reduced.x;
    float series = 1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040 + r * (1.0 / 40320)));
    series = 1.0 / 2 + r * (1.0 / 6 + r * (1.0 / 24 + r * series));
    return vec2(r, r * r * series + reduced.y * (1.0 + r));
}

// For x.x other than NaN.
float exponential(vec2 x) {
    if (orderOf(x.x) > orderOf(89.0)) return infinity();
    if (orderOf(x.x) < orderOf(-104.0)) return 0.0;
    int power, exponent;
    vec2 excess = reducedExponential(x, power);
    vec2 sum = exactSum(1.0, excess.x);
    float reduced = sum.x + (sum.y + excess.y);
    // Well inside the normal range, scaling only adds to the exponent's bits.
    if (abs(power) < 125) return intBitsToFloat(floatBitsToInt(reduced) + (power << 23));
    uint mantissa = mantissaOf(reduced, exponent);
    return nearestFloat(mantissa, exponent + power);
}

// ln |x|, for a finite x other than zero. With m within a factor √2 of 1, ln m = 2 atanh((m - 1) / (m + 1)).
vec2 logarithm(float x) {
    int exponent;
    float m = float(mantissaOf(x, exponent)) * (1.0 / 8388608.0);
    bool halve = m > 1.41421356;
    float power = float(exponent + (halve ? 24 : 23));
    float above = (halve ? m * 0.5 : m) - 1.0;

    vec2 below = exactSum(2.0, above);
    float s = above / below.x;
    vec2 back = exactProduct(s, below.x);
    float sLow = (above - back.x - back.y - s * below.y) / below.x;

    float s2 = s * s;
    float series = s * s2 * (2.0 / 3 + s2 * (2.0 / 5 + s2 * (2.0 / 7 + s2 * (2.0 / 9 + s2 * (2.0 / 11)))));
    vec2 sum = exactSum(power * ln2High, 2.0 * s);
    return exactSum(sum.x, series + (sum.y + 2.0 * sLow * (1.0 + s2) + power * ln2Low));
}

float op_exp(float x) { return isNan(x) ? x : exponential(vec2(x, 0.0)); }

float op_log(float x) {
    if (isZero(x)) return negated(infinity());
    if (isNegative(x)) return notANumber();
    return isFinite(x) ? logarithm(x).x : x;
}

// C's pow. The extra precision keeps small whole powers exact, so that casting them to integers is safe.
float op_pow(float x, float y) {
    if (isZero(y) || floatBitsToUint(x) == oneBits) return 1.0;
    if (!areOrdered(x, y)) return notANumber();

    bool isOdd = isWhole(y) && magnitudeBits(y) < magnitudeBits(16777216.0) && (int(y) & 1) == 1;
    bool negative = isNegative(x) && isOdd;
    if (isZero(x) || isInfinite(x)) return withSign(isZero(x) == isNegative(y) ? infinity() : 0.0, negative);
    if (isNegative(x) && !isWhole(y)) return notANumber();

    // From 2^40 on, any base but ±1 overflows or vanishes.
    float power = withSign(op_min(op_abs(y), 1099511627776.0), isNegative(y));
    vec2 ln = logarithm(x);
    vec2 product = exactProduct(power, ln.x);
    return withSign(exponential(vec2(product.x, product.y + power * ln.y)), negative);
}

// (e^2x - 1) / (e^2x + 1), which is 1 to the last bit from 10 on.
float op_tanh(float x) {
    if (isNan(x) || magnitudeBits(x) < magnitudeBits(1e-4)) return x;
    int power;
    vec2 excess = reducedExponential(vec2(2.0 * op_min(op_abs(x), 10.0), 0.0), power);
    float scale = float(1 << power);
    float lessOne = scale * (excess.x + excess.y) + (scale - 1.0);
    return withSign(op_div(lessOne, lessOne + 2.0), isNegative(x));
}

float op_erf(float x) {
    if (isNan(x)) return x;
    float a = op_min(op_abs(x), 4.0);
    float a2 = a * a;
    if (a < 1.0) {
        // Taylor's series: the sum of (-a2)^n / (n! (2n + 1)).
        float series = 1.0 / 9360 - a2 * (1.0 / 75600 - a2 * (1.0 / 685440 - a2 * (1.0 / 6894720)));
        series = 1.0 / 10 - a2 * (1.0 / 42 - a2 * (1.0 / 216 - a2 * (1.0 / 1320 - a2 * series)));
        return 1.12837917 * x * (1.0 - a2 * (1.0 / 3 - a2 * series));
    }
    // erfc(a) e^a2 as a polynomial in 1/a, through eight Chebyshev points for a from 1 to 4.
    float t = 1.0 / a - 0.625;
    float fit = 0.0234250139 + t * (-0.0475871254 + t * (0.0427074471 + t * -0.0196050294));
    fit = 0.305953007 + t * (0.382283685 + t * (-0.172397978 + t * (0.0437852302 + t * fit)));
    return withSign(1.0 - fit * exponential(vec2(-a2, 0.0)), isNegative(x));
}
