// The operands of a ConvKernel, for product.glsl. A batch is a group, a row is a cell of the result, a column is one of
// the group's result channels, and a term is a tap with one of its data channels. Left is data, and right is weights.

struct Axis {
    uvec4 resultSize, tapCount, stride;
    uint dilation, before, dataSize;
    uint dataStride, weightStride, resultStride;
};

layout(std140, binding = 0) uniform Parameters {
    Product product;
    uvec4 groupChannels;
    uint dataOffset, dataImageStride, dataChannelStride;
    uint resultOffset, resultImageStride, resultChannelStride;
    uint weightOffset, weightGroupStride, weightColumnStride, weightChannelStride;
    uint biasOffset, biasStride;
    Axis axes[SPATIAL_AXES];  // The fastest first.
#if PARAMETER_VECTORS > 0
    uvec4 parameters[PARAMETER_VECTORS];
#endif
};

#if HAS_BIAS
layout(binding = 4) readonly buffer Bias { float bias[]; };
#endif

struct Batch { uint firstDataChannel, firstResultChannel, weights; };
// The sum of a row's and a term's `position` is a cell of the data, or that times the stride if transposed.
struct Row { uint data, result; uvec3 position; uvec2 corner; };
struct Term { uint data, weights; uvec3 position; };

Batch batchAt(uint group) {
    return Batch(group * groupChannels.x, group * product.columns, weightOffset + group * weightGroupStride);
}

Row rowAt(Batch batch, uint index) {
    Row row = Row(dataOffset + batch.firstDataChannel * dataChannelStride,
                  resultOffset + batch.firstResultChannel * resultChannelStride, uvec3(0),
                  uvec2(index, batch.firstResultChannel));
    for (int k = 0; k < SPATIAL_AXES; ++k) {
        uint cell = takeAxis(index, axes[k].resultSize);
        row.result += cell * axes[k].resultStride;
        row.position[k] = TRANSPOSED == 1 ? cell + axes[k].before : cell * axes[k].stride.x - axes[k].before;
    }
    row.data += index * dataImageStride;
    row.result += index * resultImageStride;
    return row;
}

Term termAt(uint index) {
    uint channel = takeAxis(index, groupChannels);
    Term term = Term(channel * dataChannelStride, channel * weightChannelStride, uvec3(0));
    for (int k = 0; k < SPATIAL_AXES; ++k) {
        uint tap = takeAxis(index, axes[k].tapCount);
        term.weights += tap * axes[k].weightStride;
        term.position[k] = (TRANSPOSED == 1 ? 0u - tap : tap) * axes[k].dilation;
    }
    return term;
}

float leftAt(Row row, Term term) {
    uint address = row.data + term.data;
    bool inside = true;
    for (int k = 0; k < SPATIAL_AXES; ++k) {
        uint cell = row.position[k] + term.position[k];
#if TRANSPOSED
        bool isBefore = int(cell) < 0;
        bool isBetweenCells = takeAxis(cell, axes[k].stride) != 0u;
        inside = inside && !isBefore && !isBetweenCells;
#endif
        bool isWithin = cell < axes[k].dataSize;
        inside = inside && isWithin;
        address += cell * axes[k].dataStride;
    }
    float value = left[inside ? address : 0u];
    return inside ? value : 0.0;
}

float rightAt(Batch batch, Term term, uint column) {
    return right[batch.weights + term.weights + column * weightColumnStride];
}

float biasAt(Batch batch, uint column) {
#if HAS_BIAS
    return bias[biasOffset + (batch.firstResultChannel + column) * biasStride];
#else
    return 0.0;
#endif
}

uint resultAddress(Row row, uint column) { return row.result + column * resultChannelStride; }
