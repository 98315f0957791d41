#version 450
#extension GL_GOOGLE_include_directive : require
#if HAS_INT64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

// A workgroup for each square tile of the result, and an invocation for each 4×4 patch of that. The operands pass
// through shared memory a few terms at a time; an invocation fetches for the rows and columns of its own patch.

const uint side = TILE_SIZE / 4;
const uint depth = 2 * side;

layout(local_size_x = side, local_size_y = side) in;

#include "product.glsl"

shared vec4 leftTile[side][depth];
shared vec4 rightTile[depth][side];

// Past an edge, the last row or column is fetched again, and its sums are dropped.
uvec4 fourFrom(uint first, uint count) { return min(first + uvec4(0, 1, 2, 3), count - 1u); }

vec4 fetchLeft(Row rows[4], uint k) {
    if (k >= product.endTerm) return vec4(0.0);
    Term term = termAt(k);
    return vec4(leftAt(rows[0], term), leftAt(rows[1], term), leftAt(rows[2], term), leftAt(rows[3], term));
}

vec4 fetchRight(Batch batch, uvec4 columns, uint k) {
    if (k >= product.endTerm) return vec4(0.0);
    Term term = termAt(k);
    return vec4(rightAt(batch, term, columns[0]), rightAt(batch, term, columns[1]), rightAt(batch, term, columns[2]),
                rightAt(batch, term, columns[3]));
}

void main() {
    uvec3 block = blockAt(groupIndex());
    if (block.y * TILE_SIZE >= product.rows) return;

    uint x = gl_LocalInvocationID.x;
    uint y = gl_LocalInvocationID.y;
    uint firstRow = block.y * TILE_SIZE + 4u * y;
    uint firstColumn = block.z * TILE_SIZE + 4u * x;
    Batch batch = batchAt(block.x);
    uvec4 columns = fourFrom(firstColumn, product.columns);
    Row rows[4];
    for (int i = 0; i < 4; ++i) rows[i] = rowAt(batch, fourFrom(firstRow, product.rows)[i]);

    mat4 sums = mat4(0.0);
    for (uint first = product.firstTerm; first < product.endTerm; first += depth) {
        for (uint k = 0u; k < depth; k += side) {
            leftTile[y][k + x] = fetchLeft(rows, first + k + x);
            rightTile[k + y][x] = fetchRight(batch, columns, first + k + y);
        }
        barrier();
        for (uint k = 0u; k < depth; ++k) {
            vec4 a = leftTile[y][k];
            vec4 b = rightTile[k][x];
            sums = mat4(fma(a.xxxx, b, sums[0]), fma(a.yyyy, b, sums[1]),
                        fma(a.zzzz, b, sums[2]), fma(a.wwww, b, sums[3]));
        }
        barrier();
    }

    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            if (firstRow + i < product.rows && firstColumn + j < product.columns)
                storeSum(batch, rows[i], columns[j], sums[i][j]);
}
