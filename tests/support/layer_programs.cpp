#include <cmath>

#include "core/ops/functions.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

namespace sw::test {
namespace {

using ops::softmaxOver;
using prim::Ref;
using Refs = std::vector<Ref>;
using enum DType;

Ref standardizedOver(Ref x, const std::vector<int>& axes) {
    const Ref sum = x.reduce(Reducer::Sum, axes);
    const Ref centred = x - sum / (x.count() / sum.count());
    return centred / ops::squareRoot((centred * centred).reduce(Reducer::Sum, axes) / (x.count() / sum.count()) + 1e-5);
}

Refs softmaxes(FedBuilder& b) {
    return {softmaxOver(noise(b, {41, 1000}), {1}), softmaxOver(noise(b, {2, 5, 9, 77}), {1}),
            softmaxOver(noise(b, {3001}), {0}, true),
            softmaxOver(noise(b, {3, 7, 4, 5}), {1, 3}).transpose({3, 1, 0, 2}),
            softmaxOver(noise(b, {9, 50}, Float16).widen(), {1}).cast(Float16)};
}

Refs normalizations(FedBuilder& b) {
    const Ref tokens = noise(b, {3, 67, 96});
    const Ref image = noise(b, {2, 9, 7, 12}).transpose({0, 3, 1, 2});
    const Ref groups = standardizedOver(image.reshape({2, 3, 4, 9, 7}), {2, 3, 4}).reshape(image.dims());
    return {standardizedOver(tokens, {2}) * noise(b, {96}) + noise(b, {96}),
            tokens / ops::squareRoot((tokens * tokens).reduce(Reducer::Sum, {2}) + 1),
            (groups * noise(b, {12, 1, 1})).transpose({0, 2, 3, 1}),
            standardizedOver(noise(b, {2, 3, 70, 70}), {2, 3})};
}

/// What looks like a row's own value, and is not.
Refs strangers(FedBuilder& b) {
    const Ref square = noise(b, {40, 40});
    const Ref shared = ops::exponential(square - square.reduce(Reducer::Max, {1}));
    const Ref centred = square - square.reduce(Reducer::Min, {1});
    const Ref integers = noise(b, {9, 70}, Int32);
    return {square - square.reduce(Reducer::Max, {1}).transpose({1, 0}), shared / shared.reduce(Reducer::Sum, {0}),
            centred * centred.transpose({1, 0}),
            (integers - integers.reduce(Reducer::Min, {1})).reduce(Reducer::Sum, {1}),
            matmul(softmaxOver(matmul(square, square) / 256, {0}), square)};
}

/// Its second row masks every key, and its third the first hundred.
Ref maskOf(FedBuilder& b, int64_t queries, int64_t keys) {
    Tensor mask = Tensor::filled(Float32, {queries, keys}, 0);
    for (int64_t key = 0; key < keys + std::min<int64_t>(100, keys - 1); ++key) mask.set(keys + key, -INFINITY);
    return b.feed(mask);
}

Refs attention(FedBuilder& b) {
    const auto byHeads = [&](int64_t length, int64_t width) {
        return noise(b, {2, length, 3, width}).transpose({0, 2, 1, 3});
    };
    const auto weightsOf = [&](int64_t queries, int64_t keys, int64_t depth) {
        const Ref scores = matmul(byHeads(queries, depth), byHeads(keys, depth).transpose({0, 1, 3, 2})) / 64;
        return softmaxOver(scores + maskOf(b, queries, keys), {3});
    };
    const Ref guarded = weightsOf(35, 130, 20);
    // Two heads of queries share each of keys, and a mask that is made for one head.
    const Ref grouped = (matmul(noise(b, {2, 18, 8}), noise(b, {2, 8, 9})) / 32).reshape({4, 9, 9});
    return {matmul(weightsOf(33, 7, 5), byHeads(7, 3)),
            matmul(select(logicalNot(equal(guarded, guarded)), guarded.like(0), guarded), byHeads(130, 72)),
            matmul(softmaxOver(grouped + noise(b, {9, 9}), {2}).reshape({2, 18, 9}), noise(b, {2, 9, 8})),
            matmul(softmaxOver(matmul(noise(b, {201, 2}), noise(b, {2, 1100})), {1}), noise(b, {1100, 4}))};
}

Refs halves(FedBuilder& b) {
    const auto half = [&](const Dims& dims) { return noise(b, dims, Float16).widen(); };
    const Ref image = noise(b, {1, 9, 10, 12}, Float16).widen().transpose({0, 3, 1, 2});
    const Ref convolved =
        prim::conv(image, half({20, 12, 3, 3}), half({20}), {{{3, 1, 1, 1}, {3, 1, 1, 1}}}, {1, 20, 9, 10});
    const Ref depthwise =
        prim::conv(image, half({12, 1, 3, 3}), {}, {{{3, 1, 1, 1}, {3, 1, 1, 1}}, 12}, {1, 12, 9, 10});
    return {matmul(half({70, 600}), half({600, 68})).cast(Float16),
            matmul(half({2, 9, 33}), half({7, 33}).transpose({1, 0})), matmul(noise(b, {1, 40}), half({40, 24})),
            maximum(convolved, 0).cast(Float16).transpose({0, 2, 3, 1}),
            depthwise.cast(Float16).transpose({0, 2, 3, 1})};
}

Refs bytes(FedBuilder& b, DType data, DType weights) {
    const auto offset = [&](Ref stored, int zero) {
        return prim::OffsetBytes{stored, b.scalar(Int32, isSigned(stored.dtype()) ? zero - 128 : zero)};
    };
    const auto requantized = [](Ref sums) { return ops::clamped(sums.cast(Float32) / 4096, -128, 127).cast(Int8); };
    const auto convolved = [&](int64_t channels, int64_t groups, const prim::OffsetBytes& filters) {
        const Ref image = noise(b, {2, 7, 9, channels}, data).transpose({0, 3, 1, 2});
        return prim::convOfBytes(offset(image, 3), filters, {{{3, 2, 1, 1}, {3, 1, 1, 1}}, groups}, {2, 12, 4, 9})
            .transpose({0, 2, 3, 1});
    };
    const Ref rows = noise(b, {70, 1043}, data);
    return {prim::matmulOfBytes(offset(rows, 255), offset(noise(b, {1043, 37}, weights), 0)),
            requantized(
                prim::matmulOfBytes(offset(noise(b, {2, 9, 64}, data), 128), offset(noise(b, {64, 20}, weights), 128))),
            prim::matmulOfBytes(offset(noise(b, {1, 300}, data), 9), offset(noise(b, {300, 7}, weights), 200)),
            prim::matmulOfBytes({noise(b, {5, 6}, data), noise(b, {5, 1}, data).widen()},
                                {noise(b, {6, 7}, weights), noise(b, {7}, weights).widen()}),
            requantized(convolved(16, 1, offset(noise(b, {12, 16, 3, 3}, weights), 128))),
            convolved(6, 2, offset(noise(b, {12, 3, 3, 3}, weights), 77))};
}

}  // namespace

const std::vector<ProgramCase>& layerCases() {
    static const std::vector<ProgramCase> all = [] {
        std::vector<ProgramCase> cases{{"softmaxes", softmaxes},
                                       {"normalizations", normalizations},
                                       {"rows_that_do_not_fuse", strangers},
                                       {"attention", attention},
                                       {"products_of_float16", halves}};
        for (const DType data : {UInt8, Int8})
            for (const DType weights : {UInt8, Int8})
                cases.push_back({fmt::format("products_of_{}_and_{}", toString(data), toString(weights)),
                                 [=](FedBuilder& b) { return bytes(b, data, weights); }});
        return cases;
    }();
    return all;
}

}  // namespace sw::test
