#pragma once

#include "compute/cpu/threads/task.h"
#include "compute/plan/plan.h"

namespace sw::cpu {

/// What convolutions and matrix products both are: for each item of a batch, a matrix with a row for each *cell* of
/// the result and a column for each of its channels. A sum runs over the taps around the cell and the data's channels.
struct Product {
    /// One of the axes of the cells.
    struct Axis {
        int64_t cells = 1;
        int64_t dataSize = 1;
        /// The dilation may be negative, and the count 0.
        prim::Taps taps;
        int64_t dataStride = 0;
        int64_t weightStride = 0;
        int64_t resultStride = 0;
    };

    struct Operand {
        plan::BufferId buffer = plan::noBuffer;
        /// Of each item's first element, over the axes of `batch`.
        plan::Affine start;
        /// Along the data's channels, and the result's.
        int64_t depthStride = 0;
        int64_t columnStride = 0;
        DType dtype = DType::Float32;
        int32_t zeroPoint = 0;

        template <typename T = std::byte>
        T* at(int64_t address, const Frame& frame) const {
            return reinterpret_cast<T*>(frame.buffers[buffer] + address * byteSize(dtype));
        }
    };

    Dims batch;
    /// At least one.
    std::vector<Axis> axes;
    int64_t channels = 1;
    int64_t columns = 1;
    Operand data;
    Operand weights;
    /// Without a buffer if there is none.
    Operand bias;
    /// For int8 weights of float data: a row of scales for each `scaleBlock` channels. Else it has no buffer.
    Operand scales;
    int64_t scaleBlock = 0;
    bool spansFourBits = false;
    /// Its columns are contiguous.
    Operand result;

    /// As a kernel's. The items lie side by side in its matrix if they are a convolution's groups, else one below
    /// another.
    plan::ScalarProgram epilogue;
    bool itemsAreGroups = false;

    int64_t cellCount() const;
    Dims tapCounts() const;
    int64_t startOf(const Operand& operand, int64_t item) const;
    /// Where the row of scales for a channel lies, from their start.
    int64_t scalesAt(int64_t channel) const { return scaleBlock > 0 ? channel / scaleBlock * scales.depthStride : 0; }
    /// The address of a cell's first column.
    int64_t resultAddress(int64_t item, int64_t cell) const;
};

/// A transposed convolution is an ordinary one for each position within its stride.
std::vector<Product> productsOf(const plan::ConvKernel& kernel);
std::vector<Product> productsOf(const plan::MatMulKernel& kernel);

/// The cells along an axis for which a tap falls inside the data, within `first` to `end`.
std::pair<int64_t, int64_t> cellsReaching(const Product::Axis& axis, int64_t tap, int64_t first, int64_t end);

/// Where a tap of a cell falls along its axis.
constexpr int64_t positionOf(const Product::Axis& axis, int64_t cell, int64_t tap) {
    return cell * axis.taps.stride + tap * axis.taps.dilation - axis.taps.before;
}

}  // namespace sw::cpu
