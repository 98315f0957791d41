#version 450
#extension GL_GOOGLE_include_directive : require
#include "scalar.glsl"

// An AttentionKernel. A workgroup takes 32 queries past the keys, 64 at a time, and each invocation has four of those
// queries and four of those keys. The scores are never stored: each query keeps its greatest so far, and its sums are
// scaled down whenever that grows. The generated part declares
//     uvec4 enterBatch(uint batch): the starts of the queries, keys, values and result
//     float score(float product, uint query, uint key)

const uint tileQueries = 32;
const uint tileKeys = 64;
const uint depthStep = 16;

layout(local_size_x = 16, local_size_y = 8) in;
layout(std140, binding = 0) uniform Parameters {
    uint queryCount, keyCount, depth, width;
    uint queryStride, queryDepthStride, keyDepthStride, keyStride;
    uint valueStride, valueColumnStride, resultStride, zeroesNan;
    uvec4 queryTiles;
    uvec4 parameters[PARAMETER_VECTORS];
};

layout(binding = 1) buffer Result { float result[]; };
layout(binding = 2) readonly buffer Queries { float queries[]; };
layout(binding = 3) readonly buffer Keys { float keys[]; };
layout(binding = 4) readonly buffer Values { float values[]; };
layout(binding = 4) readonly buffer ValueQuads { vec4 valueQuads[]; };

#include "generated"

// 16 KiB, which is all that Vulkan promises. Each vector runs across four queries, or four keys.
shared vec4 queryTile[tileQueries / 4][depthStep];
shared vec4 keyTile[depthStep][tileKeys / 4];
shared vec4 weights[tileKeys][tileQueries / 4];
shared ivec4 partials[tileQueries / 4][16];

uint x, y;

// Past the last of `count`, that one is taken again.
uvec4 fourFrom(uint first, uint count) { return min(first + uvec4(0, 1, 2, 3), count - 1u); }

// A column for each of the invocation's keys.
mat4 productsOf(uvec4 starts, uint firstQuery, uint firstKey) {
    mat4 products = mat4(0.0);
    for (uint first = 0u; first < depth; first += depthStep) {
        bvec4 inside = bvec4(first + x < depth);
        uint term = min(first + x, depth - 1u);
        uvec4 at = starts[0] + fourFrom(firstQuery + 4u * y, queryCount) * queryStride + term * queryDepthStride;
        queryTile[y][x] = mix(vec4(0.0), vec4(queries[at[0]], queries[at[1]], queries[at[2]], queries[at[3]]), inside);
        [[unroll]] for (uint part = 0u; part < 2u; ++part) {
            uint quad = y + 8u * part;
            at = starts[1] + fourFrom(firstKey + 4u * quad, keyCount) * keyStride + term * keyDepthStride;
            keyTile[x][quad] = mix(vec4(0.0), vec4(keys[at[0]], keys[at[1]], keys[at[2]], keys[at[3]]), inside);
        }
        barrier();
        for (uint k = 0u; k < depthStep; ++k) {
            vec4 query = queryTile[y][k];
            vec4 key = keyTile[k][x];
            [[unroll]] for (int j = 0; j < 4; ++j) products[j] = fma(query, vec4(key[j]), products[j]);
        }
        barrier();
    }
    return products;
}

// Integers that compare as the floats do, with NaN as the greatest, and back.
ivec4 ranksOf(vec4 values) {
    ivec4 bits = floatBitsToInt(values);
    ivec4 magnitudes = bits & 0x7fffffff;
    return mix(mix(magnitudes, -magnitudes, lessThan(bits, ivec4(0))), magnitudes,
               greaterThan(magnitudes, ivec4(infinityBits)));
}

vec4 valuesOfRanks(ivec4 ranks) { return intBitsToFloat(abs(ranks) | ranks & int(signBit)); }

bvec4 areFinite(vec4 values) { return lessThan(floatBitsToUint(values) & ~signBit, uvec4(infinityBits)); }

// The device's own function will do for weights, which are at most 1 and go into a sum.
vec4 weightsOf(vec4 scores, vec4 greatest) {
    vec4 below = mix(vec4(-100.0), scores - mix(vec4(0.0), greatest, areFinite(greatest)), areFinite(scores));
    return mix(exp(clamp(below, -87.0, 0.0)), vec4(0.0), lessThan(below, vec4(-87.0)));
}

vec4 fourValues(uint start, uint key, uint column) {
#if VALUES_ADJOIN
    return valueQuads[start + key * valueStride + min(column, width - 4u) >> 2];
#else
    uvec4 at = start + key * valueStride + fourFrom(column, width) * valueColumnStride;
    return vec4(values[at[0]], values[at[1]], values[at[2]], values[at[3]]);
#endif
}

void main() {
    x = gl_LocalInvocationID.x;
    y = gl_LocalInvocationID.y;
    uint batch = groupIndex();
    uint firstQuery = takeAxis(batch, queryTiles) * tileQueries;
    uvec4 starts = enterBatch(batch);
    
    vec4 greatest = vec4(negated(infinity()));
    vec4 total = vec4(0.0);
    // A column for each of four columns of the values.
    mat4 sums[VALUE_QUADS];
    [[unroll]] for (uint q = 0u; q < VALUE_QUADS; ++q) sums[q] = mat4(0.0);

    for (uint firstKey = 0u; firstKey < keyCount; firstKey += tileKeys) {
        mat4 scores = productsOf(starts, firstQuery, firstKey);
        ivec4 rank = ranksOf(greatest);
        // The values turn round rather than being indexed, so that they stay in registers where this is not unrolled.
        UNROLL_ON_GPUS for (uint j = 0u; j < 4u; ++j) {
            uint key = firstKey + 4u * x + j;
            vec4 own = scores[0];
            UNROLL_ON_GPUS for (uint i = 0u; i < 4u; ++i)
                own = vec4(own.yzw, score(own.x, min(firstQuery + 4u * y + i, queryCount - 1u), min(key, keyCount - 1u)));
            own = mix(vec4(negated(infinity())), own, bvec4(key < keyCount));
            scores = mat4(scores[1], scores[2], scores[3], own);
            rank = max(rank, ranksOf(own));
        }
        partials[y][x] = rank;
        barrier();
        for (uint k = 0u; k < 16u; ++k) rank = max(rank, partials[y][k]);
        vec4 before = greatest;
        greatest = valuesOfRanks(rank);
        vec4 scale = weightsOf(before, greatest);
        total *= scale;
        [[unroll]] for (int j = 0; j < 4; ++j) {
            vec4 own = weightsOf(scores[j], greatest);
            total += own;
            weights[4u * x + j][y] = own;
            [[unroll]] for (uint q = 0u; q < VALUE_QUADS; ++q) sums[q][j] *= scale;
        }
        barrier();
        for (uint k = 0u; k < min(tileKeys, keyCount - firstKey); ++k) {
            vec4 weight = weights[k][y];
            [[unroll]] for (uint q = 0u; q < VALUE_QUADS; ++q) {
                vec4 value = fourValues(starts[2], firstKey + k, 4u * x + 64u * q);
                [[unroll]] for (int j = 0; j < 4; ++j) sums[q][j] = fma(weight, vec4(value[j]), sums[q][j]);
            }
        }
    }

    partials[y][x] = floatBitsToInt(total);
    barrier();
    total = vec4(0.0);
    for (uint k = 0u; k < 16u; ++k) total += intBitsToFloat(partials[y][k]);
    // The softmax is NaN throughout exactly where the greatest score is not finite.
    bvec4 isDefined = areFinite(greatest);
    vec4 share = 1.0 / mix(vec4(1.0), total, isDefined);
    vec4 undefined = vec4(op_select(int(zeroesNan), 0.0, notANumber()));
    [[unroll]] for (uint k = 0u; k < 4u * VALUE_QUADS; ++k) {
        uint column = 4u * x + k / 4u * 64u + k % 4u;
        vec4 own = mix(undefined, sums[k / 4u][k % 4u] * share, isDefined);
        [[dont_unroll]] for (uint query = firstQuery + 4u * y; query < min(firstQuery + 4u * y + 4u, queryCount); ++query) {
            if (column < width) result[starts[3] + query * resultStride + column] = own.x;
            own = own.yzwx;
        }
    }
}
