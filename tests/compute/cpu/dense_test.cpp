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

    prim::Ref convolution(bool transposed) {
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

private:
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

TEST(CpuBackend, RunsRandomMatrixProducts) {
    expectEachToMatch(300, [](DenseMaker& maker) { return maker.product(); });
}

}  // namespace
}  // namespace sw::test
