#include "tests/support/programs.h"

#include <cmath>
#include <map>
#include <utility>

#include "compute/reference/reference.h"
#include "tests/support/fed_builder.h"
#include "tests/support/tensors.h"

namespace sw::test {
namespace {

using prim::Ref;
using Refs = std::vector<Ref>;
using enum DType;

constexpr DTypeSet cpuTypes{Float64,      BFloat16,       UInt32,     UInt64,
                            Float8E4M3FN, Float8E4M3FNUZ, Float8E5M2, Float8E5M2FNUZ};

/// Where backends tend to differ: limits, ties, infinities, and the edges of the narrower types.
Ref awkward(FedBuilder& builder, DType dtype) {
    std::vector<Number> values{0, 1, -1, 2, -2, 3, -3, 7, -7, 11, 127, -128, 255, 256, 65520, 16777217, 1000000007};
    if (isFloat(dtype)) {
        values.insert(values.end(), {-0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 1e-3, 6e-6, 2049.0, 88.5, -104.0, 3e9,
                                     -3e9, 1e19, -1e30, NAN, INFINITY, -INFINITY});
    } else {
        values.insert(values.end(), {lowestInteger(dtype), highestInteger(dtype), int64_t{9007199254740993}});
    }
    return builder.feed(Tensor::of(dtype, {std::ssize(values)}, values));
}

/// Repeated, for backends that treat small tensors differently.
Ref many(Ref x) {
    Dims dims = x.dims();
    dims.insert(dims.begin(), x.rank() == 1 ? 64 : 4);
    return x.broadcastTo(dims);
}

std::vector<DType> typesFor(ScalarOp op) {
    if (op < ScalarOp::And) return {Float32, Float16, Int8, UInt8, Int32, Int64, Float64, UInt16, UInt32, UInt64};
    if (op < ScalarOp::ShiftLeft) return {Bool, Int32, Int64, UInt64};
    if (op < ScalarOp::MulHigh) return {Int32, Int64, UInt64};
    if (op < ScalarOp::Select) return {Int32};
    return {Float32, Float64};
}

void addScalarCases(std::vector<ProgramCase>& cases) {
    for (const bool onCpu : {false, true}) {
        for (DType from : allDTypes) {
            cases.push_back({fmt::format("cast_{}{}", toString(from), onCpu ? "_to_wide" : ""),
                             [=](FedBuilder& b) {
                                 const Ref x = awkward(b, from);
                                 Refs results;
                                 for (DType to : allDTypes)
                                     if (cpuTypes.contains(to) == onCpu)
                                         results.insert(results.end(), {x.cast(to), many(x).cast(to)});
                                 return results;
                             },
                             onCpu || cpuTypes.contains(from)});
        }
    }
    for (DType from : allDTypes) {
        cases.push_back({fmt::format("select_{}", toString(from)),
                         [=](FedBuilder& b) {
                             return Refs{select(noise(b, {5, 7}, Bool), noise(b, {7}, from), noise(b, {5, 1}, from))};
                         },
                         cpuTypes.contains(from)});
    }
    for (int code = static_cast<int>(ScalarOp::Add); code <= static_cast<int>(ScalarOp::Erf); ++code) {
        const auto op = static_cast<ScalarOp>(code);
        if (op == ScalarOp::Select) continue;
        for (DType dtype : typesFor(op)) {
            cases.push_back(
                {fmt::format("{}_{}", toString(op), toString(dtype)),
                 [=](FedBuilder& b) {
                     const Ref x = awkward(b, dtype);
                     if (arityOf(op) == 1)
                         return Refs{prim::map(op, {x}), prim::map(op, {many(x)}), prim::map(op, {noise(b, {999})})};
                     return Refs{prim::map(op, {x.alongAxis(0, 2), x}), prim::map(op, {many(x.alongAxis(0, 2)), x})};
                 },
                 cpuTypes.contains(dtype)});
        }
    }
}

void addCopyCases(std::vector<ProgramCase>& cases, DType dtype) {
    const auto add = [&](std::string_view name, decltype(ProgramCase::build) build) {
        cases.push_back({fmt::format("{}_{}", name, toString(dtype)), std::move(build), cpuTypes.contains(dtype)});
    };
    add("views", [=](FedBuilder& b) {
        const Ref x = noise(b, {3, 35, 37}, dtype);
        return Refs{x.transpose({2, 0, 1}),
                    x.transpose({1, 0, 2}).reshape({21, 185}),
                    x.narrow(0, 1, 1),
                    x.slice({2, 1, 36}, {-1, 2, -3}, {3, 17, 12}),
                    x.narrow(1, 4, 1).broadcastTo({2, 3, 5, 37}),
                    x};
    });
    add("pads", [=](FedBuilder& b) {
        const Ref padded = noise(b, {2, 9, 7, 3}, dtype).pad({0, 1, 2, 0}, {0, 2, 3, 0}, 1);
        return Refs{padded.reshape({2, 6, 2, 4, 3, 3}).transpose({2, 4, 0, 1, 3, 5}).reshape({12, 6, 4, 3}),
                    padded.pad({1, 0, 0, 2}, {0, 0, 1, 0}, 0), noise(b, {1, 1}, dtype).pad({2, 1}, {1, 3}, 1)};
    });
    add("concats", [=](FedBuilder& b) {
        const Ref x = noise(b, {3, 5, 3}, dtype);
        return Refs{prim::concat({x, noise(b, {3, 5, 2}, dtype), b.filled(dtype, {3, 5, 1}, 1), x}, 2),
                    prim::concat({x, x.transpose({2, 1, 0})}, 0)};
    });
    add("gathers", [=](FedBuilder& b) {
        const Ref x = noise(b, {4, 9, 21}, dtype);
        const Ref indices = b.feed(Tensor::of(Int32, {5}, {3, 0, 8, 3, 20}));
        return Refs{x.gather(0, indices), x.gather(1, indices).pad({0, 1, 0}, {0, 1, 1}, 1), x.gather(2, indices),
                    x.gather(1, b.constant(Tensor::of(Int64, {1}, {7})))};
    });
}

void addWindowCases(std::vector<ProgramCase>& cases, DType dtype, Reducer reducer) {
    const std::string suffix = fmt::format("{}_{}", toString(combinerOf(reducer)), toString(dtype));
    cases.push_back({"windows_" + suffix, [=](FedBuilder& b) {
                         const Ref x = noise(b, {2, 9, 11, 5}, dtype);
                         return Refs{x.window(reducer, {{}, {3, 1, 1, 1}, {3, 1, 1, 1}, {}}, {2, 9, 11, 5}),
                                     x.window(reducer, {{}, {}, {2, 3, 2, 1}, {3, 2, 1, 2}}, {2, 9, 4, 4}) + 1,
                                     (x * 2 - 1).window(reducer, {{}, {2, 2, 1, 1}, {}, {}}, {2, 5, 11, 5}),
                                     x.reduce(reducer, {3}), x.reduce(reducer, {0, 1})};
                     }});
    if (reducer == Reducer::Product) return;
    cases.push_back({"long_reductions_" + suffix, [=](FedBuilder& b) {
                         const Ref x = noise(b, {3, 1031, 5}, dtype);
                         return Refs{x.reduce(reducer, {1}), (x * x).reduce(reducer, {0, 1, 2}) - 3,
                                     x.transpose({0, 2, 1}).reduce(reducer, {0, 2}),
                                     noise(b, {70, 1000}, dtype).reduce(reducer, {0, 1})};
                     }});
}

void addConvCase(std::vector<ProgramCase>& cases, std::string_view name, const Dims& data, int64_t filters,
                 const prim::Conv& conv, const Dims& spatial) {
    for (bool constant : {false, true}) {
        cases.push_back({fmt::format("{}_{}", name, constant ? "constant" : "input"), [=](FedBuilder& b) {
                             Dims weights = conv.transposed ? Dims{data[1], filters / conv.groups}
                                                            : Dims{filters, data[1] / conv.groups};
                             for (const prim::Taps& taps : conv.axes) weights.push_back(taps.count);
                             Dims dims{data[0], filters};
                             dims.insert(dims.end(), spatial.begin(), spatial.end());
                             std::mt19937 random(7);
                             const Ref w =
                                 constant ? b.constant(randomTensor(random, Float32, weights)) : noise(b, weights);
                             const auto bias = constant ? std::optional(noise(b, {filters})) : std::nullopt;
                             return Refs{maximum(prim::conv(noise(b, data), w, bias, conv, dims), -100)};
                         }});
    }
}

void addProductCases(std::vector<ProgramCase>& cases) {
    addConvCase(cases, "conv_1d", {2, 3, 20}, 4, {{{3, 2, 2, 1}}}, {9});
    addConvCase(cases, "conv_2d", {2, 19, 9, 11}, 35, {{{3, 1, 1, 1}, {3, 1, 1, 1}}}, {9, 11});
    addConvCase(cases, "conv_pointwise", {1, 70, 6, 5}, 66, {{{}, {}}}, {6, 5});
    addConvCase(cases, "conv_grouped", {1, 6, 8, 7}, 9, {{{2, 2, 1, 0}, {3, 3, 1, 2}}, 3}, {4, 3});
    addConvCase(cases, "conv_depthwise", {2, 10, 9, 9}, 10, {{{3, 2, 1, 1}, {3, 2, 1, 1}}, 10}, {5, 5});
    addConvCase(cases, "conv_wide_padding", {1, 2, 3, 3}, 2, {{{1, 1, 1, 2}, {2, 1, 1, 3}}}, {7, 8});
    addConvCase(cases, "conv_3d", {1, 2, 5, 4, 6}, 3, {{{2, 1, 2, 0}, {3, 1, 1, 1}, {2, 2, 1, 1}}}, {3, 4, 4});
    addConvCase(cases, "transposed_2d", {2, 4, 5, 4}, 6, {{{3, 2, 1, 1}, {2, 3, 2, 0}}, 2, true}, {10, 12});
    addConvCase(cases, "transposed_past_the_edges", {1, 3, 4}, 2, {{{3, 2, 1, -1}}, 1, true}, {13});
    addConvCase(cases, "transposed_3d", {1, 2, 2, 3, 2}, 2, {{{2}, {2, 2}, {3, 1, 1, 1}}, 1, true}, {3, 6, 2});
    cases.push_back({"matmuls", [](FedBuilder& b) {
                         std::mt19937 random(7);
                         const Ref weights = b.constant(randomTensor(random, Float32, {67, 45}));
                         const Ref x = noise(b, {2, 33, 45});
                         return Refs{matmul(x, weights.transpose({1, 0})),
                                     matmul(noise(b, {1, 67}), weights),
                                     matmul(x, x.transpose({0, 2, 1})),
                                     matmul(x.narrow(2, 3, 7), noise(b, {7, 1})),
                                     matmul(noise(b, {3, 1, 4, 1}), noise(b, {2, 1, 5})),
                                     matmul(noise(b, {4, 2, 6}).transpose({1, 0, 2}), noise(b, {2, 6, 3})),
                                     matmul(noise(b, {1, 70000}), b.filled(Float32, {70000, 2}, 0.5))};
                     }});
}

void addFusionCases(std::vector<ProgramCase>& cases) {
    for (int64_t channels : {1, 3, 5, 64, 300}) {
        cases.push_back({fmt::format("broadcast_over_{}_channels", channels), [=](FedBuilder& b) {
                             const Ref sum = noise(b, {3, 37, channels}) * 0.75 + noise(b, {channels});
                             return Refs{select(less(sum, 0), sum * 0.125, sum) * noise(b, {3, 1, 1}) -
                                         noise(b, {37, 1})};
                         }});
    }
    cases.push_back(
        {"epilogues", [](FedBuilder& b) {
             const auto convolved = [&](Ref image, int64_t filters, int64_t groups) {
                 const Ref weights = noise(b, {filters, image.dims()[1] / groups, 3});
                 return prim::conv(image, weights, noise(b, {filters}), {{{3, 1, 1, 1}}, groups}, {2, filters, 13});
             };
             const Ref x = noise(b, {2, 13, 18}).transpose({0, 2, 1});
             const Ref sum = convolved(x, 18, 2);
             const Ref product = matmul(noise(b, {3, 7, 4200}) / 8, noise(b, {3, 4200, 9}));
             return Refs{prim::concat({minimum(maximum(convolved(x, 7, 1), 0), 6), convolved(x, 18, 18), x}, 1),
                         (sum / (prim::map(ScalarOp::Exp, {sum * -0.01}) + 1) + x).transpose({0, 2, 1}),
                         prim::map(ScalarOp::Mod, {product + noise(b, {3, 7, 1}), product.like(5)}),
                         convolved(noise(b, {2, 10, 5}).pad({0, 2, 0}, {0, 1, 0}, 0).transpose({0, 2, 1}), 4, 1)};
         }});
    cases.push_back({"chain_past_the_limits_of_a_kernel", [](FedBuilder& b) {
                         Ref x = noise(b, {9, 5});
                         for (int k = 0; k < 150; ++k) x = k % 10 == 0 ? x + noise(b, {5}) : maximum(x * -1, k - 170);
                         return Refs{x};
                     }});
    cases.push_back({"softmax", [](FedBuilder& b) {
                         const Ref x = noise(b, {6, 50});
                         const Ref e = prim::map(ScalarOp::Exp, {x - x.reduce(Reducer::Max, {1})});
                         return Refs{e / e.reduce(Reducer::Sum, {1})};
                     }});
    cases.push_back({"windows_keep_nan", [](FedBuilder& b) {
                         const Ref x = awkward(b, Float32);
                         return Refs{x.window(Reducer::Max, {{2, 1, 1, 1}}, x.dims()), x.reduce(Reducer::Min, {0})};
                     }});
    cases.push_back({"narrow_windows", [](FedBuilder& b) {
                         const Ref x = noise(b, {7, 9, 3}, UInt8).widen();
                         const std::vector<prim::Taps> axes{{3, 2, 1, 1}, {3, 2, 1, 1}, {}};
                         return Refs{x.window(Reducer::Max, axes, {4, 5, 3}).cast(UInt8),
                                     x.window(Reducer::Sum, axes, {4, 5, 3}) / 9};
                     }});
    cases.push_back({"iotas", [](FedBuilder& b) {
                         return Refs{b.iota(Int32, 5000) * 3,
                                     less(b.iota(Int64, 90).alongAxis(0, 2), b.iota(Int64, 70))};
                     }});
    cases.push_back({"scalars_and_nothing", [](FedBuilder& b) {
                         const Ref nothing = noise(b, {0, 3});
                         return Refs{noise(b, {}) - noise(b, {}), nothing + 1, nothing.reduce(Reducer::Sum, {0}),
                                     b.filled(Int8, {7}, -3), b.scalar(Float32, 2)};
                     }});
}

}  // namespace

Ref noise(FedBuilder& builder, const Dims& dims, DType dtype) {
    std::mt19937 random(builder.inputs().size());
    return builder.feed(randomTensor(random, dtype, dims));
}

const std::vector<ProgramCase>& programCases() {
    static const std::vector<ProgramCase> all = [] {
        std::vector<ProgramCase> cases;
        addScalarCases(cases);
        for (DType dtype : allDTypes) addCopyCases(cases, dtype);
        for (DType dtype : {Float32, Int32, Int64}) {
            for (Reducer reducer : {Reducer::Sum, Reducer::Product, Reducer::Min, Reducer::Max}) {
                addWindowCases(cases, dtype, reducer);
            }
        }
        addProductCases(cases);
        addFusionCases(cases);
        cases.insert(cases.end(), layerCases().begin(), layerCases().end());
        return cases;
    }();
    return all;
}

std::vector<Tensor> runPlanned(plan::Backend& backend, const plan::Planned& planned, const std::vector<Tensor>& inputs,
                               int runs) {
    const plan::Plan& plan = planned.plan;
    const auto executable = backend.prepare(plan);
    std::vector<Tensor> outputs;
    for (int run = 0; run < runs; ++run) {
        executable->setInputs(inputs);
        executable->run({});
        const std::vector<Tensor> earlier = std::exchange(outputs, executable->takeOutputs());
        EXPECT_TRUE(run == 0 || earlier == outputs) << "runs differ";
    }
    std::map<plan::BufferId, Tensor> tensors;
    for (size_t k = 0; k < plan.inputs.size(); ++k) tensors.emplace(plan.inputs[k], inputs[k]);
    for (size_t k = 0; k < plan.outputs.size(); ++k) tensors.emplace(plan.outputs[k], outputs.at(k));
    std::vector<Tensor> results;
    for (const plan::BufferId id : planned.results)
        results.push_back(plan.buffers[id].constant ? *plan.buffers[id].constant : tensors.at(id));
    return results;
}

void expectMatchesReference(plan::Backend& backend, const ProgramCase& programCase, plan::Runs runs,
                            plan::Processor processor) {
    SCOPED_TRACE(programCase.name);
    FedBuilder builder;
    const prim::Program program = builder.finish(programCase.build(builder));
    const std::vector<Tensor> expected = runReference(program, builder.inputs());
    const plan::Planned planned = plan::makePlan(program, runs, processor);
    for (const plan::Step& step : planned.plan.steps) {
        const std::optional<std::string> reason = backend.whyUnsupported(planned.plan, step);
        if (reason && (programCase.mayFallBack || reason == "the device has no 64-bit integers")) return;
        ASSERT_EQ(reason, std::nullopt);
    }

    const std::vector<Tensor> results = runPlanned(backend, planned, builder.inputs(), 2);
    for (size_t k = 0; k < expected.size(); ++k) {
        ASSERT_EQ(results[k].count(), expected[k].count()) << "output " << k;
        EXPECT_TRUE(isClose(results[k].reshaped(expected[k].dims()), expected[k])) << "output " << k;
    }
}

}  // namespace sw::test
