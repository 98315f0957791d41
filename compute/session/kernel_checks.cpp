#include "compute/session/kernel_checks.h"

#include "compute/session/compare.h"

#include <cmath>
#include <utility>

#include "compute/plan/planner.h"
#include "compute/reference/reference.h"
#include "core/ops/fill.h"
#include "core/ops/functions.h"
#include "core/ops/quantization.h"
#include "core/primitives/products.h"

namespace sw {
namespace {

using enum DType;
using prim::Ref;

class CheckList {
public:
    /// An input of the check that is being built.
    Ref noise(const Dims& dims, DType dtype = Float32) {
        const auto range = isFloat(dtype) ? std::optional(std::pair(-1.0, 1.0)) : std::nullopt;
        inputs_.push_back(makeFill({"noise", std::ssize(inputs_), range}, dtype, dims));
        return builder_->input(dtype, dims);
    }

    /// With the channels last in memory, and first among the axes.
    Ref image(int64_t side, int64_t channels, DType dtype = Float32) {
        return noise({1, side, side, channels}, dtype).transpose({0, 3, 1, 2});
    }

    Ref product(const Dims& left, const Dims& right, DType dtype = Float32) {
        const Ref first = noise(left, dtype).widen();
        return prim::matmul(first, noise(right, dtype).widen());
    }

    /// With 3×3 taps that keep the size.
    Ref convolved(Ref data, int64_t filters, int64_t groups = 1, DType dtype = Float32) {
        const Ref weights = noise({filters, data.dims()[1] / groups, 3, 3}, dtype).widen();
        return prim::conv(data.widen(), weights, noise({filters}), {{{3, 1, 1, 1}, {3, 1, 1, 1}}, groups},
                          {1, filters, data.dims()[2], data.dims()[3]});
    }

    prim::OffsetBytes offset(Ref bytes, int zeroPoint) { return {bytes, builder_->scalar(Int32, zeroPoint)}; }

    void add(std::string_view name, Ref result) {
        checks.push_back({name, builder_->finish({result}), std::exchange(inputs_, {})});
        builder_ = std::make_unique<prim::Builder>();
    }

    std::vector<KernelCheck> checks;

private:
    std::unique_ptr<prim::Builder> builder_ = std::make_unique<prim::Builder>();
    std::vector<Tensor> inputs_;
};

Ref channelsLast(Ref image) {
    return image.transpose({0, 2, 3, 1});
}

Ref standardized(Ref x, const std::vector<int>& axes) {
    const Ref sum = x.reduce(Reducer::Sum, axes);
    const int64_t count = x.count() / sum.count();
    const Ref centred = x - sum / count;
    return centred * (x.like(1) / ops::squareRoot((centred * centred).reduce(Reducer::Sum, axes) / count + 1e-5));
}

void addLoopChecks(CheckList& list) {
    Ref x = list.noise({70, 64});
    list.add("maps, four at a time", maximum(x * 0.75 + list.noise({64}), 0));
    x = list.noise({999}) * 4;
    Ref sum = power(ops::magnitude(x), x) + ops::logarithm(x * x + 1) + prim::map(ScalarOp::FloorMod, {x, x.like(0.3)});
    for (const ScalarOp op :
         {ScalarOp::Exp, ScalarOp::Sin, ScalarOp::Cos, ScalarOp::Atan, ScalarOp::Tanh, ScalarOp::Erf})
        sum = sum + prim::map(op, {x});
    list.add("functions", sum);
    x = list.noise({4099});
    list.add("quantizing", ops::quantized(x, x.like(0.01), x.builder().scalar(Int32, 3), Int8));
    list.add("float16", list.noise({4100}, Float16) * 3);
    list.add("int64",
             prim::map(ScalarOp::Div, {list.noise({99}, Int64) * (int64_t{1} << 40), list.noise({99}, Int64)}));
    x = list.noise({7, 9, 3}, UInt8);
    list.add("bytes that share words", prim::concat({x.pad({0, 0, 1}, {0, 0, 1}, 7), x}, 2));
    x = list.noise({101, 33});
    list.add("gather", x.gather(0, list.noise({57}, Int32)).transpose({1, 0}));
    // Large enough that a GPU's invocations each take several windows.
    x = list.noise({4, 127, 127, 32});
    list.add("window", x.window(Reducer::Max, {{}, {3, 2, 1, 1}, {3, 2, 1, 1}, {}}, {4, 64, 64, 32}));
}

void addRowChecks(CheckList& list) {
    list.add("long sum", list.noise({3, 70'001}).reduce(Reducer::Sum, {1}));
    list.add("softmax", ops::softmaxOver(list.noise({37, 1000}) * 8, {1}));
    list.add("layer normalization", standardized(list.noise({197, 384}), {1}) * list.noise({384}));
    list.add("instance normalization", standardized(list.noise({2, 24, 24, 20}), {1, 2}));
    const Ref scores = list.product({3, 50, 40}, {3, 40, 197}) * 0.5;
    const Ref weights = ops::softmaxOver(scores + list.noise({50, 197}), {2});
    list.add("attention", prim::matmul(weights, list.noise({3, 197, 64})));
}

void addProductChecks(CheckList& list) {
    // A GPU takes its larger tiles only for a result that has many of them.
    list.add("matmul", list.product({1024, 48}, {48, 1024}));
    list.add("matmul, few columns", list.product({16'384, 48}, {48, 64}));
    list.add("matmul, odd sizes", maximum(list.product({3, 33, 45}, {3, 45, 67}), 0));
    list.add("matmul, long sums", list.product({20, 20'000}, {20'000, 24}));
    list.add("matmul, one row", prim::matmul(list.noise({1, 2048}), list.noise({100, 2048}).transpose({1, 0})));
    list.add("matmul, float16", list.product({130, 200}, {200, 72}, Float16).cast(Float16));
    const prim::OffsetBytes many = list.offset(list.noise({1024, 144}, Int8), -5);
    list.add("matmul, bytes", prim::matmulOfBytes(many, list.offset(list.noise({144, 1024}, UInt8), 131)));
    const prim::OffsetBytes few = list.offset(list.noise({130, 208}, UInt8), 119);
    list.add("matmul, few bytes", prim::matmulOfBytes(few, list.offset(list.noise({208, 72}, Int8), 0)));
    list.add("conv", channelsLast(maximum(list.convolved(list.image(128, 4), 128), 0)));
    list.add("conv, three channels", channelsLast(list.convolved(list.image(30, 3), 30)));
    list.add("conv, depthwise", channelsLast(list.convolved(list.image(20, 32), 32, 32)));
    list.add("conv, float16", channelsLast(list.convolved(list.image(14, 32, Float16), 64, 1, Float16).cast(Float16)));
    const Ref small = list.image(9, 8);
    list.add("conv, transposed", channelsLast(prim::conv(small, list.noise({8, 12, 3, 3}), {},
                                                         {{{3, 2, 1, 1}, {3, 2, 1, 1}}, 1, true}, {1, 12, 17, 17})));
    const prim::OffsetBytes data = list.offset(list.image(14, 32, Int8), -7);
    const Ref sums = prim::convOfBytes(data, list.offset(list.noise({40, 32, 3, 3}, UInt8), 130),
                                       {{{3, 1, 1, 1}, {3, 1, 1, 1}}}, {1, 40, 14, 14});
    list.add("conv, bytes", channelsLast(sums.cast(UInt8)));
}

}  // namespace

std::vector<KernelCheck> kernelChecks() {
    CheckList list;
    addLoopChecks(list);
    addRowChecks(list);
    addProductChecks(list);
    return std::move(list.checks);
}

KernelOutcome runCheck(const KernelCheck& check, plan::Backend& device) {
    const plan::Plan plan = plan::makePlan(check.program, plan::Runs::Once, plan::Processor::Gpu).plan;
    for (const plan::Step& step : plan.steps)
        if (const auto reason = device.whyUnsupported(plan, step)) return {.fault = *reason, .isUnsupported = true};
    const Tensor wanted = runReference(check.program, check.inputs).front();
    try {
        const auto executable = device.prepare(plan);
        executable->setInputs(check.inputs);
        executable->run({});
        const double error = errorBetween(executable->takeOutputs().front().reshaped(wanted.dims()), wanted);
        const double allowed = wanted.dtype() == Float32 ? 2e-5 : wanted.dtype() == Float16 ? 1e-3 : 0;
        return {error, error <= allowed ? "" : fmt::format("{:.0e} is allowed", allowed)};
    } catch (const Error& failure) {
        return {.fault = failure.what()};
    }
}

}  // namespace sw
