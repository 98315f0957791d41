// A batch of matrix products: result[batch][row][column] is the sum of left[row][term] * right[term][column].
//
// The generated part includes matmul.glsl or conv.glsl. Each declares the parameters, which start with `product`, and
// says where elements are. A line is a row of the left operand or a column of the right one. It and a Term hold
// whatever is worth working out once:
//     leftLine leftLineAt(uint batch, uint row), rightLine rightLineAt(uint batch, uint column), Term termAt(uint)
//     uint leftAddress(leftLine, Term, inout bool inside), and rightAddress likewise
// The generated part then prints the epilogue, which stores one sum or a quad at a row and column of its matrix:
//     void finish(Sum4 sums, uint row, uint column)

// A word is what one multiply-add takes of an operand: a float, or four bytes.
#if SUMS_BYTES
#define Word uint
#define Word4 uvec4
#define Sum int
#define Sum4 ivec4
#define TERMS_PER_WORD 4
#include "byte_dot.glsl"
#else
#define Word float
#define Word4 vec4
#define Sum float
#define Sum4 vec4
#define TERMS_PER_WORD 1
float multiplyAdd(float left, float right, float sum) { return fma(left, right, sum); }
#endif

Sum4 multiplyAdd(Word4 left, Word4 right, Sum4 sums) {
    return Sum4(multiplyAdd(left.x, right.x, sums.x), multiplyAdd(left.y, right.y, sums.y),
                multiplyAdd(left.z, right.z, sums.z), multiplyAdd(left.w, right.w, sums.w));
}

struct Product {
    uint terms, rows, columns;
    // A long sum is cut into slices, whose results lie one below another.
    uint sliceTerms, sliceRows;
    // How far each item of the batch moves in the epilogue's matrix.
    uint batchRows, batchColumns;
    int leftZero, rightZero;
    uint threadShift, rowsAdjoin;
    uvec4 columnBlocks, batches, slices;
};

// Four words of four lines. Each vector runs across the lines.
struct Square { Word4 words[4]; };

#include "result.glsl"
#include "generated"

#define OPERAND(name) left##name
#define OPERAND_BINDING 2
#define OPERAND_BITS LEFT_BITS
#define OPERAND_RUN LEFT_RUN
#define OPERAND_ACROSS 0
#include "product_operand.glsl"

#define OPERAND(name) right##name
#define OPERAND_BINDING 3
#define OPERAND_BITS RIGHT_BITS
#define OPERAND_RUN RIGHT_RUN
#define OPERAND_ACROSS RIGHT_ACROSS
#include "product_operand.glsl"

// What one workgroup computes, or one row of its invocations. `row` and `column` count blocks.
struct Block { uint batch, slice, row, column, firstTerm, endTerm; };

Block blockAt(uint index) {
    uint column = takeAxis(index, product.columnBlocks);
    uint batch = takeAxis(index, product.batches);
    uint slice = takeAxis(index, product.slices);
    uint first = slice * product.sliceTerms;
    return Block(batch, slice, index, column, first, min(first + product.sliceTerms, product.terms));
}

// Takes the zero points off the sums of `count` products of bytes, given the sums of the bytes themselves.
Sum4 withoutZeroPoints(Sum4 sums, Sum leftSum, Sum4 rightSums, uint count) {
#if SUMS_BYTES
    sums += (int(count) * product.leftZero - leftSum) * product.rightZero - rightSums * product.leftZero;
#endif
    return sums;
}

// For the first `count` of four columns.
void storeSums(Block block, uint row, uint column, Sum4 sums, uint count) {
    if (row >= product.rows || column >= product.columns) return;
    uint matrixRow = row + block.batch * product.batchRows + block.slice * product.sliceRows;
    uint matrixColumn = column + block.batch * product.batchColumns;
#if STORES_QUADS
    finish(sums, matrixRow, matrixColumn);
#else
    [[dont_unroll]] for (uint k = 0u; k < min(count, product.columns - column); ++k) {
        finish(sums, matrixRow, matrixColumn + k);
        sums = sums.yzwx;
    }
#endif
}
