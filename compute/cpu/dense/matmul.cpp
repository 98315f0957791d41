#include "compute/cpu/dense/matmul.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <atomic>

#include "compute/cpu/dense/dnnl_convolution.h"
#include "core/tensor/error.h"

namespace sw::cpu {
namespace {

/// Multiply-adds that take about as long as waking another thread.
constexpr double smallestParallelProduct = 1 << 17;

/// Where all matrices of `a` meet the same one of `b`, and follow each other, they are one taller matrix.
void mergeBatchIntoRows(plan::MatMulKernel& kernel) {
    while (kernel.a.dims.size() > 2) {
        const size_t axis = kernel.a.dims.size() - 3;
        Dims& strides = kernel.a.address.strides;
        const int64_t count = kernel.a.dims[axis];
        const int64_t rows = kernel.a.dims[axis + 1];
        if (count > 1) {
            const int64_t rowStride = rows > 1 ? strides[axis + 1] : strides[axis];
            const bool follow = strides[axis] == rows * rowStride && rowStride >= kernel.a.dims.back();
            if (kernel.b.address.strides[axis] != 0 || strides.back() != 1 || !follow) return;
            strides[axis + 1] = rowStride;
        }
        kernel.a.dims[axis + 1] = kernel.result.dims[axis + 1] = count * rows;
        for (plan::Strided* operand : {&kernel.a, &kernel.b, &kernel.result}) {
            operand->dims.erase(operand->dims.begin() + axis);
            operand->address.strides.erase(operand->address.strides.begin() + axis);
        }
    }
}

/// The last two axes of an operand, in the terms of BLAS.
struct Matrix {
    int64_t rows;
    int64_t columns;
    int64_t rowStride;
    bool transposed;
    int64_t leading;

    explicit Matrix(const plan::Strided& operand)
        : rows(operand.dims.end()[-2]),
          columns(operand.dims.back()),
          rowStride(operand.address.strides.end()[-2]),
          transposed(columns > 1 && (operand.address.strides.back() != 1 || (rows > 1 && rowStride < columns))),
          leading(transposed ? operand.address.strides.back()
                  : rows > 1 ? rowStride
                             : columns) {}

    char flag() const { return transposed ? 'T' : 'N'; }
};

/// A product of two plain matrices as a convolution with one tap, which is how oneDNN takes packed weights on every
/// processor. The rows of `a` are the cells of one image.
plan::ConvKernel asConvolution(const plan::MatMulKernel& kernel) {
    const int64_t rows = kernel.a.dims[0];
    const int64_t depth = kernel.b.dims[0];
    const int64_t columns = kernel.b.dims[1];
    const auto image = [rows](const plan::Strided& matrix, int64_t channels) {
        return plan::Strided{matrix.buffer, {1, channels, rows}, {matrix.address.offset, {0, 1, channels}}};
    };
    const auto& [offset, strides] = kernel.b.address;
    return {.geometry = {.axes = {prim::Taps()}},
            .data = image(kernel.a, depth),
            .weights = {kernel.b.buffer, {columns, depth, 1}, {offset, {strides[1], strides[0], 0}}},
            .result = image(kernel.result, columns)};
}

class MatrixProducts final : public Task {
public:
    explicit MatrixProducts(plan::MatMulKernel kernel)
        : kernel_(std::move(kernel)),
          a_(kernel_.a),
          b_(kernel_.b),
          count_(elementCount(kernel_.result.dims) / (a_.rows * b_.columns)) {}

    int64_t scratchBytes() const override { return 0; }

    void run(const Frame& frame, const std::stop_token& stop) const override {
        // Inside a team, oneDNN keeps each product on one thread; with few products it does better to share each.
        const int threads = omp_get_max_threads();
        const bool evenlyShared = count_ % threads == 0 || count_ >= 4 * threads;
        const double work = static_cast<double>(count_ * a_.rows) * static_cast<double>(b_.rows * b_.columns);
        std::atomic<bool> failed = false;
        if (evenlyShared && work >= smallestParallelProduct) {
#pragma omp parallel for schedule(guided)
            for (int64_t i = 0; i < count_; ++i) multiply(i, frame, stop, failed);
        } else {
            for (int64_t i = 0; i < count_; ++i) multiply(i, frame, stop, failed);
        }
        if (failed) throw Error("cannot multiply {} by {}", toString(kernel_.a.dims), toString(kernel_.b.dims));
    }

private:
    static float* matrixAt(const plan::Strided& operand, int64_t number, const Frame& frame) {
        int64_t first = operand.address.offset;
        for (int axis = static_cast<int>(operand.dims.size()) - 3; axis >= 0; --axis) {
            first += number % operand.dims[axis] * operand.address.strides[axis];
            number /= operand.dims[axis];
        }
        return reinterpret_cast<float*>(frame.buffers[operand.buffer]) + first;
    }

    void multiply(int64_t number, const Frame& frame, const std::stop_token& stop, std::atomic<bool>& failed) const {
        // Each call packs all of b again, which takes this many rows to repay.
        constexpr int64_t fewestRows = 256;
        const int64_t band = std::max(fewestRows, static_cast<int64_t>(longestCall) / (b_.rows * b_.columns));
        const float* a = matrixAt(kernel_.a, number, frame);
        const float* b = matrixAt(kernel_.b, number, frame);
        float* result = matrixAt(kernel_.result, number, frame);
        for (int64_t row = 0; row < a_.rows && !stop.stop_requested(); row += band) {
            const dnnl_status_t status =
                dnnl_sgemm(a_.flag(), b_.flag(), std::min(band, a_.rows - row), b_.columns, b_.rows, 1,
                           a + row * a_.rowStride, a_.leading, b, b_.leading, 0, result + row * b_.columns, b_.columns);
            if (status != dnnl_success) failed = true;
        }
    }

    plan::MatMulKernel kernel_;
    Matrix a_;
    Matrix b_;
    int64_t count_;
};

bool gainsFromPacking(const plan::Plan& plan, const plan::MatMulKernel& kernel) {
    if (kernel.a.dims.size() > 2 || !staysPacked(plan, kernel.b.buffer)) return false;
    const Matrix a(kernel.a);
    const double work = static_cast<double>(a.rows) * static_cast<double>(elementCount(kernel.b.dims));
    // One row reads each weight once, however they lie, and a long product repays its own packing.
    return !a.transposed && a.leading == a.columns && a.rows > 1 && work >= smallestParallelProduct &&
           work <= longestCall;
}

}  // namespace

std::unique_ptr<Task> makeMatMulTask(const plan::Plan& plan, plan::MatMulKernel kernel) {
    mergeBatchIntoRows(kernel);
    if (gainsFromPacking(plan, kernel)) return makeDnnlConvolution(plan, asConvolution(kernel));
    return std::make_unique<MatrixProducts>(std::move(kernel));
}

}  // namespace sw::cpu
