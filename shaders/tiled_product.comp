#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "scalar.glsl"

// A workgroup for each square tile of the result, and an invocation for each PATCH × PATCH of its sums, which stay in
// registers. The operands pass through shared memory, `depth` words at a time, while the next are being fetched.

const uint side = TILE / PATCH;
const uint invocations = side * side;
const uint quads = PATCH / 4;
// So that each invocation fetches one square of each operand.
const uint depth = 16 * invocations / TILE;

layout(local_size_x = invocations) in;

#include "product.glsl"

const uint step = depth * TERMS_PER_WORD;

// Quad q of word k is at q ^ k / 4, which spreads the stores of neighbouring invocations over the banks.
shared Word4 leftTile[depth][TILE / 4];
shared Word4 rightTile[depth][TILE / 4];

Sum4 sums[PATCH][quads];
// Of the bytes themselves, for the zero points.
Sum4 leftSums[quads];
Sum4 rightSums[quads];

// An invocation's quads of lines are `side` apart, so that its neighbours read neighbouring vectors.
void multiplyTiles(uint x, uint y) {
UNROLL_ON_GPUS for (uint k = 0u; k < depth; ++k) {
        Word4 left[quads], right[quads];
        [[unroll]] for (uint q = 0u; q < quads; ++q) {
            left[q] = leftTile[k][(y ^ k / 4u) + q * side];
            right[q] = rightTile[k][(x ^ k / 4u) + q * side];
#if HAS_RIGHT_ZERO
            leftSums[q] = multiplyAdd(left[q], uvec4(fourOnes), leftSums[q]);
#endif
#if HAS_LEFT_ZERO
            rightSums[q] = multiplyAdd(uvec4(fourOnes), right[q], rightSums[q]);
#endif
        }
        [[unroll]] for (uint i = 0u; i < PATCH; ++i)
            [[unroll]] for (uint q = 0u; q < quads; ++q)
                sums[i][q] = multiplyAdd(Word4(left[i / 4][i % 4]), right[q], sums[i][q]);
    }
}

// The rows move up one by one. Indexing them would take them out of registers, and unrolling would repeat the epilogue.
void storePatch(Block block, uint x, uint y) {
    uint count = (block.endTerm - block.firstTerm + step - 1u) / step * step;
    [[dont_unroll]] for (uint i = 0u; i < PATCH; ++i) {
        uint row = block.row * TILE + 4u * (y + i / 4u * side) + i % 4u;
        [[unroll]] for (uint q = 0u; q < quads; ++q) {
            Sum4 exact = withoutZeroPoints(sums[0][q], leftSums[0].x, rightSums[q], count);
            storeSums(block, row, block.column * TILE + 4u * (x + q * side), exact, 4u);
        }
        [[unroll]] for (uint q = 0u; q < quads; ++q)
            leftSums[q] = Sum4(leftSums[q].yzw, leftSums[min(q + 1u, quads - 1u)].x);
        [[unroll]] for (uint next = 1u; next < PATCH; ++next) sums[next - 1u] = sums[next];
    }
}

void main() {
    Block block = blockAt(groupIndex());
    uint own = gl_LocalInvocationIndex;
    [[unroll]] for (uint q = 0u; q < quads; ++q) {
        leftSums[q] = rightSums[q] = Sum4(0);
        [[unroll]] for (uint i = 0u; i < PATCH; ++i) sums[i][q] = Sum4(0);
    }

    uint firstWord = own % (depth / 4) * 4u;
    uint lineQuad = own / (depth / 4);
    leftLine rows[4];
    rightLine columns[4];
    leftFourLines(block.batch, block.row * TILE + 4u * lineQuad, product.rows, rows);
    rightFourLines(block.batch, block.column * TILE + 4u * lineQuad, product.columns, columns);

    
    uint term = block.firstTerm + firstWord * TERMS_PER_WORD;
    Square left = leftSquare(rows, term, block.endTerm);
    Square right = rightSquare(columns, term, block.endTerm);
    for (uint first = block.firstTerm; first < block.endTerm; first += step) {
        [[unroll]] for (uint k = 0u; k < 4u; ++k) {
            leftTile[firstWord + k][lineQuad ^ firstWord / 4u] = left.words[k];
            rightTile[firstWord + k][lineQuad ^ firstWord / 4u] = right.words[k];
        }
        barrier();
        term += step;
        left = leftSquare(rows, term, block.endTerm);
        right = rightSquare(columns, term, block.endTerm);
        multiplyTiles(own % side, own / side);
        barrier();
    }
    storePatch(block, own % side, own / side);
}
