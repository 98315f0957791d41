// The operands of a MatMulKernel, for product.glsl.

struct BatchAxis {
    uvec4 size;
    uint leftStride, rightStride;
};

layout(std140, binding = 0) uniform Parameters {
    Product product;
    uint leftOffset, leftRowStride, leftTermStride;
    uint rightOffset, rightTermStride, rightColumnStride;
#if BATCH_AXES > 0
    BatchAxis batchAxes[BATCH_AXES];  // The fastest first.
#endif
    uvec4 parameters[PARAMETER_VECTORS];
};

struct leftLine { uint start; };
struct rightLine { uint start; };
struct Term { uint left, right; };

uvec2 batchStarts(uint batch) {
    uvec2 starts = uvec2(leftOffset, rightOffset);
#if BATCH_AXES > 0
    [[unroll]] for (int k = 0; k < BATCH_AXES; ++k)
        starts += takeAxis(batch, batchAxes[k].size) * uvec2(batchAxes[k].leftStride, batchAxes[k].rightStride);
#endif
    return starts;
}

leftLine leftLineAt(uint batch, uint row) { return leftLine(batchStarts(batch).x + row * leftRowStride); }
rightLine rightLineAt(uint batch, uint column) { return rightLine(batchStarts(batch).y + column * rightColumnStride); }
Term termAt(uint index) { return Term(index * leftTermStride, index * rightTermStride); }

uint leftAddress(leftLine row, Term term, inout bool inside) { return row.start + term.left; }
uint rightAddress(rightLine column, Term term, inout bool inside) { return column.start + term.right; }
