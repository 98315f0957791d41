#include "compute/plan/epilogues.h"

#include <algorithm>
#include <set>

#include "compute/plan/loops.h"

namespace sw::plan {
namespace {

/// The most that a product binds for itself.
constexpr int productOperands = 3;

struct Epilogue {
    ScalarProgram program;
    Affine store;
};

bool isPlainMaps(const LoopKernel& kernel) {
    const auto isPlain = [](const Instruction& each) {
        return each.load.guards.empty() && each.load.indexStride == 0 && epilogueTypes.contains(each.dtype);
    };
    constexpr DTypeSet storedTypes{DType::Float32, DType::Float16, DType::Int8, DType::UInt8, DType::Int32};
    return !kernel.reduction && storedTypes.contains(kernel.program.back().dtype) &&
           std::ranges::all_of(kernel.program, isPlain) &&
           std::ssize(buffersReadBy(Kernel(kernel))) - 1 + productOperands <= maxReadBuffers;
}

/// The kernel over the axes of a dense `matrix`, if instruction `sum` reads each of its elements once.
std::optional<Epilogue> overMatrix(const LoopKernel& kernel, size_t sum, const Dims& matrix) {
    if (elementCount(kernel.dims) != elementCount(matrix)) return std::nullopt;
    Expression maps{kernel.dims, {}, kernel.program};
    // The store's address goes through the same views as a last load.
    maps.program.push_back({.kind = Instruction::Kind::Load, .load = {.address = kernel.store}});
    maps.transpose(orderByStrides(kernel.dims, kernel.program[sum].load.address.strides));
    if (!maps.reshape(matrix)) return std::nullopt;
    const Affine store = maps.program.back().load.address;
    maps.program.pop_back();
    const Affine dense = Expression::load(0, DType::Float32, matrix, rowMajorStrides(matrix)).program[0].load.address;
    if (maps.program[sum].load.address != dense || store.strides[1] != dense.strides[1]) return std::nullopt;
    maps.program[sum] = {.kind = Instruction::Kind::Reduced, .dtype = kernel.program[sum].dtype};
    return Epilogue{std::move(maps.program), store};
}

template <typename Product>
std::optional<Kernel> withEpilogue(Product product, const LoopKernel& reader, size_t sum, BufferId result) {
    const Dims matrix = matrixDims(product);
    std::optional<Epilogue> epilogue = product.epilogue.empty() ? overMatrix(reader, sum, matrix) : std::nullopt;
    if (!epilogue) return std::nullopt;
    product.result.buffer = result;
    product.result.dtype = epilogue->program.back().dtype;
    product.result.address.offset = epilogue->store.offset;
    const size_t columnAxis = std::is_same_v<Product, ConvKernel> ? 1 : product.result.dims.size() - 1;
    const int64_t pitch = matrix[0] > 1 ? epilogue->store.strides[0] : matrix[1];
    for (size_t axis = 0; int64_t& stride : product.result.address.strides) {
        if (axis++ != columnAxis) stride = stride / matrix[1] * pitch;
    }
    // A mere copy needs no program, only the new place.
    if (epilogue->program.size() > 1) product.epilogue = std::move(epilogue->program);
    return product;
}

class EpilogueFinder {
public:
    explicit EpilogueFinder(Plan& plan) : reads_(plan.buffers.size()), writers_(plan.buffers.size()) {
        for (BufferId output : plan.outputs) ++reads_[output];
        for (Step& step : plan.steps) {
            writers_[step.result] = &step;
            for (const Kernel& kernel : step.kernels)
                for (BufferId buffer : buffersReadBy(kernel)) ++reads_[buffer];
        }
    }

    void absorbInto(Step& step, Kernel& kernel) {
        const auto* maps = std::get_if<LoopKernel>(&kernel);
        if (!maps || !isPlainMaps(*maps)) return;
        for (size_t position = 0; position < maps->program.size(); ++position) {
            const BufferId buffer = maps->program[position].load.buffer;
            const auto readsIt = [&](const Instruction& each) { return each.load.buffer == buffer; };
            if (buffer == noBuffer || reads_[buffer] != 1 || std::ranges::count_if(maps->program, readsIt) != 1)
                continue;
            Step* writer = writers_[buffer];
            std::optional<Kernel> fused = writer ? fuse(*writer, *maps, position, step.result) : std::nullopt;
            if (!fused) continue;
            kernel = std::move(*fused);
            std::set<prim::Origin> origins(step.origins.begin(), step.origins.end());
            origins.insert(writer->origins.begin(), writer->origins.end());
            step.origins.assign(origins.begin(), origins.end());
            writer->kernels.clear();
            return;
        }
    }

private:
    static std::optional<Kernel> fuse(const Step& writer, const LoopKernel& maps, size_t sum, BufferId result) {
        if (writer.kernels.size() != 1) return std::nullopt;
        const Kernel& only = writer.kernels.front();
        if (const auto* conv = std::get_if<ConvKernel>(&only); conv && !conv->geometry.transposed)
            return withEpilogue(*conv, maps, sum, result);
        if (const auto* matmul = std::get_if<MatMulKernel>(&only)) return withEpilogue(*matmul, maps, sum, result);
        return std::nullopt;
    }

    /// By buffer.
    std::vector<int> reads_;
    std::vector<Step*> writers_;
};

}  // namespace

void attachEpilogues(Plan& plan) {
    EpilogueFinder finder(plan);
    for (Step& step : plan.steps)
        for (Kernel& kernel : step.kernels) finder.absorbInto(step, kernel);
    std::erase_if(plan.steps, [](const Step& step) { return step.kernels.empty(); });
}

}  // namespace sw::plan
