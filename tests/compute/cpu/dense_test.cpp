#include "compute/cpu/cpu_backend.h"
#include "tests/support/fed_builder.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

// Geometry decides how rows are gathered and blocks are cut, so these range widely.
namespace sw::test {
namespace {

class DenseMaker {
public:
    DenseMaker(test::FedBuilder& builder, unsigned seed) : builder_(&builder), random_(seed) {}

    prim::Ref convolution(bool transposed, bool ofBytes = false) {
        prim::Conv geometry{.groups = pick({1, 1, 2, 8}), .transposed = transposed};
        const bool depthwise = geometry.groups > 1 && pick({0, 1});
        const int64_t from = depthwise ? 1 : pick({1, 3, 8, 17, 17, geometry.groups > 1 ? 5 : 790});
        const int64_t to = depthwise ? 1 : pick({1, 2, 8, 17});
        Dims data{pick({1, 2}), from * geometry.groups};
        Dims result{data[0], to * geometry.groups};
        Dims weights = transposed ? Dims{data[1], to} : Dims{result[1], from};
        const int64_t rank = geometry.groups * from * to > 100 ? pick({1, 2}) : pick({1, 2, 2, 3});
        for (int64_t axis = 0; axis < rank; ++axis) {
            const prim::Taps taps{pick({1, 2, 3}), pick({1, 1, 2, 3}), pick({1, 1, 2}),
                                  transposed ? pick({0, 0, 1, 1, -2, 4}) : pick({0, 0, 1, 1, 2, 4})};
            const int64_t span = (taps.count - 1) * taps.dilation + 1;
            const int64_t size = pick({1, 4, 5, 9});
            const int64_t natural = transposed ? (size - 1) * taps.stride + span - 2 * taps.before
                                               : (size + 2 * taps.before - span) / taps.stride + 1;
            geometry.axes.push_back(taps);
            data.push_back(size);
            weights.push_back(taps.count);
            result.push_back(std::max<int64_t>(1, natural + pick({0, 0, 0, 1, -1, 3})));
        }
        if (ofBytes) {
            const prim::OffsetBytes image = bytes(data, false);
            return prim::convOfBytes(image, bytes(weights, pick({0, 1})), geometry, result);
        }
        const prim::Ref image = tensor(data, false);
        const prim::Ref filter = tensor(weights, pick({0, 1}));
        const auto bias = pick({0, 1}) ? std::optional(tensor({result[1]}, pick({0, 1}))) : std::nullopt;
        return prim::conv(image, filter, bias, geometry, result);
    }

    prim::Ref product() {
        const Dims batch(pick({0, 0, 1, 2}), pick({2, 3}));
        const int64_t depth = pick({1, 7, 67, 801});
        const prim::Ref a = matrices(batch, pick({1, 5, 41, 203}), depth, false);
        return prim::matmul(a, matrices(batch, depth, pick({1, 3, 53}), pick({0, 1})));
    }

    /// Large enough for Winograd's method, with odd sizes, any padding, and an epilogue or none.
    prim::Ref threeByThree() {
        const Dims data{pick({1, 1, 2}), pick({32, 35, 130}), pick({15, 18}), pick({16, 17, 203})};
        const int64_t before = pick({0, 1, 1, 2});
        const int64_t filters = data[3] > 100 || data[1] > 100 ? 32 : pick({48, 144});
        const Dims result{data[0], filters, (data[3] > 100 ? 5 : data[2]) + 2 * before - 2, data[3] + before - 1};
        const prim::Ref image = tensor(data, false);
        const prim::Ref weights = tensor({filters, data[1], 3, 3}, true);
        const prim::Ref sums =
            prim::conv(image, weights, tensor({filters}, true), {std::vector(2, prim::Taps{3, 1, 1, before})}, result);
        return pick({0, 1}) ? maximum(sums, 0) : sums * tensor({filters, 1, 1}, true);
    }

    /// A layer between dequantized operands, with a scale for each column or for each block of a column.
    prim::Ref dequantizedProduct() {
        const int64_t block = pick({8, 32});
        const int64_t depth = pick({24, 33, 100, 420});
        const int64_t columns = pick({5, 16, 70});
        const Dims rows{pick({1, 2, 9}), depth};
        const prim::Ref data =
            pick({0, 1}) ? tensor(rows, false) : bytes(rows, false).centred().cast(DType::Float32) * 0.125;
        const prim::Ref stored = builder_->constant(randomTensor(random_, DType::UInt8, {columns, depth}));
        const bool hasBlocks = pick({0, 1});
        const int64_t blocks = hasBlocks ? (depth + block - 1) / block : 1;
        const auto spread = [&](prim::Ref grid) {
            const prim::Ref repeated = grid.broadcastTo({columns, blocks, hasBlocks ? block : depth});
            return repeated.reshape({columns, repeated.count() / columns}).narrow(1, 0, depth);
        };
        const int64_t highest = pick({15, 15, 127});
        const prim::Ref zeroPoints = builder_->constant(randomTensor(random_, DType::UInt8, {columns, blocks, 1}));
        const prim::Ref steps = (stored & highest).widen() - (pick({0, 1}) ? spread(zeroPoints & highest).widen()
                                                                           : builder_->scalar(DType::Int32, 8));
        const prim::Ref weights = steps.cast(DType::Float32) * spread(tensor({columns, blocks, 1}, true));
        return prim::matmul(data, weights.transpose({1, 0}));
    }

private:
    prim::OffsetBytes bytes(const Dims& dims, bool constant) {
        const DType dtype = pick({0, 1}) ? DType::Int8 : DType::UInt8;
        const Tensor values = randomTensor(random_, dtype, dims);
        const prim::Ref stored = constant ? builder_->constant(values) : builder_->feed(values);
        return {stored, builder_->scalar(DType::Int32, lowestInteger(dtype) + pick({0, 77, 128, 128, 255}))};
    }
    int64_t pick(std::initializer_list<int64_t> choices) { return choices.begin()[random_() % choices.size()]; }

    prim::Ref tensor(const Dims& dims, bool constant) {
        const Tensor values = randomTensor(random_, DType::Float32, dims);
        return constant ? builder_->constant(values) : builder_->feed(values);
    }

    /// Perhaps broadcast along the batch, cut from wider ones, or transposed.
    prim::Ref matrices(Dims dims, int64_t rows, int64_t columns, bool constant) {
        for (int64_t& size : dims) size = pick({1, size});
        const bool transposed = pick({0, 0, 1});
        if (transposed) std::swap(rows, columns);
        const int64_t margin = pick({0, 0, 2});
        dims.insert(dims.end(), {rows, columns + margin});
        const int last = static_cast<int>(dims.size()) - 1;
        const prim::Ref stored = tensor(dims, constant).narrow(last, margin, columns);
        std::vector<int> axes;
        for (int axis = 0; axis <= last; ++axis) axes.push_back(axis);
        if (transposed) std::swap(axes[last - 1], axes[last]);
        return stored.transpose(axes);
    }

    test::FedBuilder* builder_;
    std::mt19937 random_;
};

void expectEachToMatch(unsigned count, prim::Ref (*make)(DenseMaker&)) {
    const std::vector<std::string> targets = cpu::vectorTargets();
    for (unsigned seed = 0; seed < count; ++seed) {
        const auto build = [&](test::FedBuilder& builder) {
            DenseMaker maker(builder, seed);
            return std::vector{make(maker)};
        };
        const ProgramCase each{fmt::format("seed {}", seed), build};
        SCOPED_TRACE(each.name);
        expectMatchesReference(*cpu::makeBackend(targets[seed % targets.size()]), each,
                               seed % 5 < 2 ? plan::Runs::Once : plan::Runs::Many);
    }
}

TEST(CpuBackend, RunsRandomConvolutions) {
    expectEachToMatch(150, [](DenseMaker& maker) { return maker.convolution(false); });
}

TEST(CpuBackend, RunsRandomTransposedConvolutions) {
    expectEachToMatch(150, [](DenseMaker& maker) { return maker.convolution(true); });
}

TEST(CpuBackend, RunsRandomConvolutionsOfBytes) {
    expectEachToMatch(180, [](DenseMaker& maker) { return maker.convolution(false, true); });
}

TEST(CpuBackend, RunsRandomLargeThreeByThreeConvolutions) {
    expectEachToMatch(15, [](DenseMaker& maker) { return maker.threeByThree(); });
}

TEST(CpuBackend, RunsRandomProductsOfDequantizedOperands) {
    expectEachToMatch(240, [](DenseMaker& maker) { return maker.dequantizedProduct(); });
}

TEST(CpuBackend, RunsRandomMatrixProducts) {
    expectEachToMatch(300, [](DenseMaker& maker) { return maker.product(); });
}

}  // namespace
}  // namespace sw::test
