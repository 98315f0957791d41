// The operands of a ConvKernel, for product.glsl. A batch is a group, a row is a cell of the result, a column is one of
// the group's result channels, and a term is a tap with one of its data channels. Left is data, and right is weights.

struct Axis {
    uvec4 resultSize, tapCount, stride;
    uint dilation, before, dataSize;
    uint dataStride, weightStride;
};

layout(std140, binding = 0) uniform Parameters {
    Product product;
    uvec4 groupChannels;
    uint dataOffset, dataImageStride;
    uint weightOffset, weightGroupStride, weightColumnStride, weightChannelStride;
    Axis axes[SPATIAL_AXES];  // The fastest first.
    uvec4 parameters[PARAMETER_VECTORS];
};

// The sum of a row's and a term's `position` is a cell of the data, or that times the stride if transposed. Only then
// is its address left to be worked out for each pair.
struct leftLine { uint start; uvec3 position; };
struct rightLine { uint start; };
struct Term { uint left, right; uvec3 position; };

leftLine leftLineAt(uint group, uint index) {
    leftLine row = leftLine(dataOffset + group * groupChannels.x, uvec3(0));
    [[unroll]] for (int k = 0; k < SPATIAL_AXES; ++k) {
        uint cell = takeAxis(index, axes[k].resultSize);
        row.position[k] = TRANSPOSED == 1 ? cell + axes[k].before : cell * axes[k].stride.x - axes[k].before;
        if (TRANSPOSED == 0) row.start += row.position[k] * axes[k].dataStride;
    }
    row.start += index * dataImageStride;
    return row;
}

rightLine rightLineAt(uint group, uint column) {
    return rightLine(weightOffset + group * weightGroupStride + column * weightColumnStride);
}

Term termAt(uint index) {
    // Packed weights lie in the order of the terms.
    Term term = Term(0u, index * weightChannelStride, uvec3(0));
    term.left = takeAxis(index, groupChannels);
    if (WEIGHTS_IN_ORDER == 0) term.right = term.left * weightChannelStride;
    [[unroll]] for (int k = 0; k < SPATIAL_AXES; ++k) {
        // Past the last tap nothing is read, so the slowest axis needs no division.
        uint tap = k + 1 < SPATIAL_AXES ? takeAxis(index, axes[k].tapCount) : index;
        if (WEIGHTS_IN_ORDER == 0) term.right += tap * axes[k].weightStride;
        term.position[k] = (TRANSPOSED == 1 ? 0u - tap : tap) * axes[k].dilation;
        if (TRANSPOSED == 0) term.left += term.position[k] * axes[k].dataStride;
    }
    return term;
}

uint leftAddress(leftLine row, Term term, inout bool inside) {
    uint address = row.start + term.left;
    [[unroll]] for (int k = 0; k < SPATIAL_AXES; ++k) {
        uint cell = row.position[k] + term.position[k];
#if TRANSPOSED
        bool isBefore = int(cell) < 0;
        bool isBetweenCells = takeAxis(cell, axes[k].stride) != 0u;
        inside = inside && !isBefore && !isBetweenCells;
        address += cell * axes[k].dataStride;
#endif
        bool isWithin = cell < axes[k].dataSize;
        inside = inside && isWithin;
    }
    return address;
}

uint rightAddress(rightLine column, Term term, inout bool inside) { return column.start + term.right; }
