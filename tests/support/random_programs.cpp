#include "tests/support/random_programs.h"

#include "tests/support/fed_builder.h"
#include "tests/support/tensors.h"

namespace sw::test {
namespace {

using prim::Ref;
using enum DType;

class ChainMaker {
public:
    ChainMaker(FedBuilder& builder, unsigned seed) : builder_(&builder), random_(seed) {}

    std::vector<Ref> links() {
        const Dims dims{pick({1, 2}), pick({4, 9, 14}), pick({7, 16, 33}), pick({3, 5, 16, 20, 64, 67})};
        std::vector<Ref> links{noise(dims, pick({Float32, Float32, Float32, Float16, UInt8, Int8, Int32}))};
        for (int64_t count = pick({2, 4, 6}); count > 0; --count) links.push_back(next(links.back()));
        return links;
    }

private:
    template <typename T = int64_t>
    T pick(std::initializer_list<std::type_identity_t<T>> choices) {
        return choices.begin()[random_() % choices.size()];
    }
    DType pick(std::initializer_list<DType> choices) { return pick<DType>(choices); }

    Ref noise(const Dims& dims, DType dtype) {
        const Tensor values = randomTensor(random_, dtype, dims);
        return pick({0, 0, 1}) ? builder_->constant(values) : builder_->feed(values);
    }

    Ref operandFor(Ref x) {
        Dims dims = x.dims();
        const int64_t kept = pick({0, 1, 3, 8, 14, 15, 15});
        for (size_t axis = 0; axis < dims.size(); ++axis)
            if ((kept >> (3 - axis) & 1) == 0) dims[axis] = 1;
        return noise(dims, x.dtype());
    }

    /// Whole and small, so that a sum is the same in any order.
    static Ref summable(Ref x) { return x.cast(Int8).cast(Float32); }

    Ref next(Ref x) {
        using enum ScalarOp;
        switch (pick({0, 0, 0, 1, 2, 3, 4, 4, 5, 6, 7, 8})) {
            case 0: return prim::map(pick<ScalarOp>({Add, Sub, Mul, Div, Min, Max}), {x, operandFor(x)});
            case 1: return pick({0, 1}) ? select(less(x, 0), x * 3, x) : minimum(maximum(x, -2), 6);
            case 2:
                return select(prim::map(pick<ScalarOp>({Equal, Less, LessEqual}), {operandFor(x), x}), operandFor(x),
                              x);
            case 3:
                return x.cast(pick({Float32, Float16, UInt8, Int8, Int32, Bool})).cast(pick({Float32, Int32, UInt8}));
            case 4: return pooled(x);
            case 5:
                return x.pad({0, pick({0, 1}), pick({0, 2}), pick({0, 0, 1})}, {0, 1, pick({0, 1}), 0},
                             pick({0, 0, 3}));
            case 6: return viewed(x);
            case 7: return prim::map(pick<ScalarOp>({Abs, Floor, Ceil, RoundEven, RoundAway}), {x.cast(Float32)});
            default: return multiplied(summable(x));
        }
    }

    Ref pooled(Ref x) {
        const int first = static_cast<int>(pick({1, 1, 2}));
        const int64_t stride = pick({1, 2, 2});
        const int64_t count = pick({2, 3, 3});
        std::vector<prim::Taps> axes(4);
        Dims dims = x.dims();
        for (const int axis : {first, first + 1}) {
            axes[axis] = {count, stride, 1, pick({0, 1})};
            dims[axis] = (dims[axis] + stride - 1) / stride;
        }
        const auto reducer = pick<Reducer>({Reducer::Sum, Reducer::Min, Reducer::Max});
        return (reducer == Reducer::Sum && isFloat(x.dtype()) ? summable(x) : x.widen()).window(reducer, axes, dims);
    }

    Ref viewed(Ref x) {
        const Dims& d = x.dims();
        if (d[1] % 2 == 0 && d[2] % 2 == 0) {
            return x.reshape({d[0], d[1] / 2, 2, d[2] / 2, 2, d[3]})
                .transpose({2, 4, 0, 1, 3, 5})
                .reshape({4 * d[0], d[1] / 2, d[2] / 2, d[3]});
        }
        const int axis = static_cast<int>(pick({2, 3}));
        return pick({0, 1}) ? x.transpose({0, 3, 1, 2}) : x.narrow(axis, 0, (d[axis] + 1) / 2, 2);
    }

    Ref multiplied(Ref x) {
        const Dims& d = x.dims();
        const int64_t groups = pick({1, d[3]});
        const int64_t filters = groups > 1 ? groups : pick({1, 8, 21, 70});
        if (groups == 1 && pick({0, 1})) return matmul(x, noise({d[3], filters}, Float32));
        const int64_t taps = pick({1, 3});
        const prim::Taps axis{taps, 1, 1, taps / 2};
        const Ref weights = noise({filters, d[3] / groups, taps, taps}, Float32);
        return prim::conv(x.transpose({0, 3, 1, 2}), weights, noise({filters}, Float32), {{axis, axis}, groups},
                          {d[0], filters, d[1], d[2]})
            .transpose({0, 2, 3, 1});
    }

    FedBuilder* builder_;
    std::mt19937 random_;
};

}  // namespace

ProgramCase randomProgram(unsigned seed, bool keepsEveryValue) {
    return {fmt::format("random program {}", seed), [=](FedBuilder& builder) {
                std::vector<Ref> links = ChainMaker(builder, seed).links();
                std::swap(links.front(), links.back());
                links.erase(keepsEveryValue ? links.end() : links.begin() + 1, links.end());
                return links;
            }};
}

}  // namespace sw::test
