#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#pragma use_vulkan_memory_model
#include "scalar.glsl"

// A product of float16 operands, summed in float32 by the device's matrix units. A workgroup has a tile of the result,
// and each of its four subgroups a quarter of that, as matrices of MATRIX_ROWS × MATRIX_COLUMNS.

const uint invocations = 4 * SUBGROUP_SIZE;
const uint depth = 32;
const uint quarter = TILE / 2;
// In vectors. The two spare ones spread stores over the banks, and keep rows aligned to 16 bytes.
const uint pitch = TILE / 4 + 2;

layout(local_size_x = invocations) in;

#include "product.glsl"

// SPV_KHR_cooperative_matrix, which older versions of glslang have no words for. A type's first number is the width of
// its floats, which `withMatrixTypes` turns into their type. Its other numbers must be named constants.
const int subgroupScope = 3, workgroupScope = 2, asLeft = 0, asRight = 1, asSums = 2, rowMajor = 0, columnMajor = 1;
const int matrixRows = MATRIX_ROWS, matrixColumns = MATRIX_COLUMNS, matrixTerms = MATRIX_TERMS;
#define MATRIX(bits, rows, columns, use) \
    spirv_type(extensions = ["SPV_KHR_cooperative_matrix"], capabilities = [6022], id = 4456, bits, subgroupScope, \
               rows, columns, use)
#define LeftMatrix MATRIX(16, matrixRows, matrixTerms, asLeft)
#define RightMatrix MATRIX(16, matrixTerms, matrixColumns, asRight)
#define SumMatrix MATRIX(32, matrixRows, matrixColumns, asSums)
#define MATRIX_ACCESS int order, uint stride, spirv_literal int access, int scope
// Memory operands: what other invocations stored is seen, and what is stored is seen by them.
#define VISIBLE 0x30
#define AVAILABLE 0x28
spirv_instruction(id = 4457) LeftMatrix loadLeft(spirv_by_reference f16vec4 first, MATRIX_ACCESS);
spirv_instruction(id = 4457) RightMatrix loadRight(spirv_by_reference f16vec4 first, MATRIX_ACCESS);
spirv_instruction(id = 4458) void storeMatrix(spirv_by_reference vec4 first, SumMatrix sums, MATRIX_ACCESS);
spirv_instruction(id = 4459) SumMatrix multiplyMatrices(LeftMatrix left, RightMatrix right, SumMatrix sums);
spirv_instruction(id = 80) SumMatrix matrixOf(float each);

shared f16vec4 leftTile[depth * pitch];
shared f16vec4 rightTile[depth * pitch];
shared vec4 sumTile[TILE * TILE / 4];

void fetchTiles(Block block, uint first) {
    for (uint square = gl_LocalInvocationIndex; square < TILE * depth / 16; square += invocations) {
        uint firstWord = square % (depth / 4) * 4u;
        uint lineQuad = square / (depth / 4);
        leftLine rows[4];
        rightLine columns[4];
        leftFourLines(block.batch, block.row * TILE + 4u * lineQuad, product.rows, rows);
        rightFourLines(block.batch, block.column * TILE + 4u * lineQuad, product.columns, columns);
        Square left = leftSquare(rows, first + firstWord, block.endTerm);
        Square right = rightSquare(columns, first + firstWord, block.endTerm);
        [[unroll]] for (uint k = 0u; k < 4u; ++k) {
            leftTile[(firstWord + k) * pitch + lineQuad] = f16vec4(left.words[k]);
            rightTile[(firstWord + k) * pitch + lineQuad] = f16vec4(right.words[k]);
        }
    }
}

void main() {
    const uint down = quarter / MATRIX_ROWS;
    const uint across = quarter / MATRIX_COLUMNS;
    Block block = blockAt(groupIndex());
    uint firstRow = gl_SubgroupID / 2u * quarter;
    uint firstColumn = gl_SubgroupID % 2u * quarter;
    SumMatrix sums[down * across];
    [[unroll]] for (uint k = 0u; k < down * across; ++k) sums[k] = matrixOf(0.0);

    for (uint first = block.firstTerm; first < block.endTerm; first += depth) {
        fetchTiles(block, first);
        barrier();
        [[unroll]] for (uint term = 0u; term < depth; term += MATRIX_TERMS) {
            [[unroll]] for (uint i = 0u; i < down; ++i) {
                uint leftAt = term * pitch + (firstRow + i * MATRIX_ROWS) / 4u;
                LeftMatrix left = loadLeft(leftTile[leftAt], columnMajor, pitch, VISIBLE, workgroupScope);
                [[unroll]] for (uint j = 0u; j < across; ++j) {
                    uint rightAt = term * pitch + (firstColumn + j * MATRIX_COLUMNS) / 4u;
                    RightMatrix right = loadRight(rightTile[rightAt], rowMajor, pitch, VISIBLE, workgroupScope);
                    sums[i * across + j] = multiplyMatrices(left, right, sums[i * across + j]);
                }
            }
        }
        barrier();
    }

    [[unroll]] for (uint k = 0u; k < down * across; ++k) {
        uint at = ((firstRow + k / across * MATRIX_ROWS) * TILE + firstColumn + k % across * MATRIX_COLUMNS) / 4u;
        storeMatrix(sumTile[at], sums[k], rowMajor, uint(TILE / 4), AVAILABLE, workgroupScope);
    }
    barrier();
    [[dont_unroll]] for (uint quad = gl_LocalInvocationIndex; quad < TILE * TILE / 4; quad += invocations) {
        storeSums(block, block.row * TILE + quad / (TILE / 4), block.column * TILE + quad % (TILE / 4) * 4u,
                  sumTile[quad], 4u);
    }
}
