#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "scalar.glsl"

// For products too thin to fill a tile. Each element of the result has one invocation, or several that share its sum.

layout(local_size_x = GROUP_SIZE) in;

#include "product.glsl"
#include "row_threads.glsl"

shared Sum partials[GROUP_SIZE];

void main() {
    Block block = blockAt(takeRow(product.threadShift, product.rowsAdjoin != 0u));
    leftLine row = leftLineAt(block.batch, min(block.row, product.rows - 1u));
    rightLine column = rightLineAt(block.batch, block.column);
    const uint step = 4 * TERMS_PER_WORD;
    Sum4 sums = Sum4(0);
    for (uint term = block.firstTerm + rowThread * step; term < block.endTerm; term += rowThreads * step) {
        Word4 left = leftQuad(row, term, block.endTerm);
        Word4 right = rightQuad(column, term, block.endTerm);
        sums = multiplyAdd(left, right, sums);
#if SUMS_BYTES
        sums = withoutZeroPoints(sums, 0, multiplyAdd(uvec4(fourOnes), right, ivec4(0)), 4u) -
               multiplyAdd(left, uvec4(fourOnes), ivec4(0)) * product.rightZero;
#endif
    }
    Sum sum = (sums.x + sums.y) + (sums.z + sums.w);
#if SHARES_SUMS
    COMBINE_ALONG_ROW(sum, partials, op_add)
#endif
    if (rowThread == 0u) storeSums(block, block.row, block.column, Sum4(sum), 1u);
}
