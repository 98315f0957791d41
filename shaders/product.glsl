// One pass over a batch of matrix products: result[batch][row][column] += left[row][term] * right[term][column].
//
// The generated part includes matmul.glsl or conv.glsl. Each declares the parameters, which start with `product`, and
// says where elements are. A Batch, Row or Term holds whatever is worth working out once for it:
//     Batch batchAt(uint), Row rowAt(Batch, uint), Term termAt(uint)
//     float leftAt(Row, Term), float rightAt(Batch, Term, uint column)
//     float biasAt(Batch, uint column), uint resultAddress(Row, uint column)
// A Row's `corner` is where its first column lies in the matrix of the epilogue, which the generated part then prints as
//     float finish(float sum, uint row, uint column)

#include "indices.glsl"
#if HAS_EPILOGUE
#include "scalar.glsl"
#endif

struct Product {
    uint firstTerm;
    uint endTerm;
    uint terms;
    uint rows;
    uint columns;
    uvec4 columnBlocks;
    uvec4 batches;
};

layout(binding = 1) buffer Result { float result[]; };
layout(binding = 2) readonly buffer Left { float left[]; };
layout(binding = 3) readonly buffer Right { float right[]; };

#include "generated"

// A block is what one workgroup or one invocation computes. Returns its batch, and its row and column in blocks.
uvec3 blockAt(uint index) {
    uint column = takeAxis(index, product.columnBlocks);
    uint batch = takeAxis(index, product.batches);
    return uvec3(batch, index, column);
}

void storeSum(Batch batch, Row row, uint column, float sum) {
    uint address = resultAddress(row, column);
    sum += product.firstTerm == 0u ? biasAt(batch, column) : result[address];
#if HAS_EPILOGUE
    if (product.endTerm == product.terms) sum = finish(sum, row.corner.x, row.corner.y + column);
#endif
    result[address] = sum;
}
