// The operands of a MatMulKernel, for product.glsl.

struct BatchAxis {
    uvec4 size;
    uint leftStride, rightStride, resultStride;
};

layout(std140, binding = 0) uniform Parameters {
    Product product;
    uint leftOffset, leftRowStride, leftTermStride;
    uint rightOffset, rightTermStride, rightColumnStride;
    uint resultOffset, resultRowStride, resultColumnStride;
#if BATCH_AXES > 0
    BatchAxis batchAxes[BATCH_AXES];  // The fastest first.
#endif
#if PARAMETER_VECTORS > 0
    uvec4 parameters[PARAMETER_VECTORS];
#endif
};

struct Batch { uint left, right, result, firstRow; };
struct Row { uint left, result; uvec2 corner; };
struct Term { uint left, right; };

Batch batchAt(uint index) {
    Batch batch = Batch(leftOffset, rightOffset, resultOffset, index * product.rows);
#if BATCH_AXES > 0
    for (int k = 0; k < BATCH_AXES; ++k) {
        uint position = takeAxis(index, batchAxes[k].size);
        batch.left += position * batchAxes[k].leftStride;
        batch.right += position * batchAxes[k].rightStride;
        batch.result += position * batchAxes[k].resultStride;
    }
#endif
    return batch;
}

Row rowAt(Batch batch, uint index) {
    return Row(batch.left + index * leftRowStride, batch.result + index * resultRowStride,
               uvec2(batch.firstRow + index, 0u));
}

Term termAt(uint index) { return Term(index * leftTermStride, index * rightTermStride); }

float leftAt(Row row, Term term) { return left[row.left + term.left]; }

float rightAt(Batch batch, Term term, uint column) {
    return right[batch.right + term.right + column * rightColumnStride];
}

float biasAt(Batch batch, uint column) { return 0.0; }
uint resultAddress(Row row, uint column) { return row.result + column * resultColumnStride; }
