#include "compute/cpu/dense/epilogue.h"

#include <algorithm>
#include <cmath>

#include "compute/cpu/dense/product.h"

namespace sw::cpu {

using Kind = plan::Instruction::Kind;

namespace {

/// If the one instruction that reads `value` applies `op` to it and a number, returns that number and moves `value` on.
std::optional<float> takeBound(const plan::ScalarProgram& program, int& value, ScalarOp op) {
    const auto reads = [&](const plan::Instruction& each) { return std::ranges::count(each.arguments, value) > 0; };
    if (std::ranges::count_if(program, reads) != 1) return std::nullopt;
    const auto reader = std::ranges::find_if(program, reads);
    if (reader->op != op || reader->arguments[0] != value) return std::nullopt;
    const plan::Instruction& bound = program[reader->arguments[1]];
    if (bound.kind != Kind::Literal || std::isnan(bound.literal.real())) return std::nullopt;
    value = static_cast<int>(reader - program.begin());
    return bound.literal.as<float>();
}

}  // namespace

std::optional<Epilogue> Epilogue::of(const Product& product, const VectorKernels& kernels) {
    Epilogue epilogue;
    if (product.epilogue.empty()) return epilogue;
    plan::LoopKernel kernel = epilogueInPlace(product);
    plan::ScalarProgram& program = kernel.program;
    const auto sum = static_cast<int>(std::ranges::find(product.epilogue, Kind::Reduced, &plan::Instruction::kind) -
                                      product.epilogue.begin());
    int bounded = sum;
    epilogue.bounds_.low = takeBound(program, bounded, ScalarOp::Max).value_or(epilogue.bounds_.low);
    epilogue.bounds_.high = takeBound(program, bounded, ScalarOp::Min).value_or(epilogue.bounds_.high);
    if (bounded + 1 == std::ssize(program)) return epilogue;
    program[bounded] = program[sum];
    std::optional<JitCode> code = compileJitCode(program, kernels);
    if (!code) return std::nullopt;
    epilogue.code_ = std::move(*code);
    epilogue.routines_ = Routines::of({{&epilogue.code_, kernel.dims[1]}}, kernels);
    epilogue.pitch_ = kernel.store.strides[0];
    return epilogue.routines_ ? std::optional(std::move(epilogue)) : std::nullopt;
}

void Epilogue::run(std::array<int64_t, 2> corner, float* block, int64_t rows, int64_t columns,
                   const Frame& frame) const {
    if (!routines_) return;
    JitJob job(code_, corner, frame);
    job.out = reinterpret_cast<std::byte*>(block);
    job.pitch = pitch_ * int64_t{sizeof(float)};
    job.rows = rows;
    job.columns = columns;
    routines_->run(0, job);
}

plan::LoopKernel epilogueInPlace(const Product& product) {
    const int64_t items = elementCount(product.batch);
    const Dims dims = product.itemsAreGroups ? Dims{product.cellCount(), items * product.columns}
                                             : Dims{items * product.cellCount(), product.columns};
    // Rows are evenly spaced, so the second tells the pitch.
    const auto moving = std::find_if(product.axes.rbegin(), product.axes.rend(),
                                     [](const Product::Axis& axis) { return axis.cells > 1; });
    const int64_t first = product.result.start.offset;
    const int64_t pitch = moving != product.axes.rend() ? moving->resultStride
                          : dims[0] > 1                 ? product.startOf(product.result, 1) - first
                                                        : dims[1];
    plan::LoopKernel kernel{dims, {}, product.epilogue, {first, {pitch, 1}}};
    std::ranges::replace(kernel.program, plan::Instruction{.kind = Kind::Reduced},
                         plan::Instruction{.kind = Kind::Load, .load = {product.result.buffer, kernel.store}});
    return kernel;
}

}  // namespace sw::cpu
