#include "compute/cpu/dense/epilogue.h"

#include <algorithm>
#include <cmath>

#include "compute/cpu/dense/product.h"
#include "compute/plan/scalar_program.h"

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
    if (bound.kind != Kind::Literal || !isFloat(bound.dtype) || std::isnan(bound.literal.real())) return std::nullopt;
    value = static_cast<int>(reader - program.begin());
    return bound.literal.as<float>();
}

}  // namespace

std::optional<Epilogue> Epilogue::of(const Product& product, const VectorKernels& kernels) {
    Epilogue epilogue;
    if (product.epilogue.empty()) return epilogue;
    // The result's buffer, which nothing else reads, stands for wherever the sums are.
    plan::ScalarProgram program = plan::withSumsFrom(product.epilogue, product.result.buffer, {0, {0, 1}});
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
    epilogue.routines_ = Routines::of({{&epilogue.code_, product.matrixColumns()}}, kernels);
    const std::vector<Stream>& streams = epilogue.code_.streams;
    epilogue.sumStream_ = std::ranges::find(streams, product.result.buffer, &Stream::buffer) - streams.begin();
    epilogue.pitchBytes_ = product.matrixPitch * byteSize(product.result.dtype);
    return epilogue.routines_ ? std::optional(std::move(epilogue)) : std::nullopt;
}

void Epilogue::run(const SumBlock& block, const Frame& frame) const {
    if (!routines_) return;
    JitJob job(code_, block.corner, frame);
    job.starts[sumStream_] = reinterpret_cast<uintptr_t>(block.sums);
    job.rowStrides[sumStream_] = block.sumPitch * int64_t{sizeof(float)};
    job.out = block.result;
    job.pitch = pitchBytes_;
    job.rows = block.rows;
    job.columns = block.columns;
    routines_->run(0, job);
}

}  // namespace sw::cpu
