#include "compute/cpu/dense/epilogue.h"

#include <algorithm>
#include <cmath>

#include "compute/cpu/dense/product.h"
#include "compute/plan/rounding.h"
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

std::optional<Epilogue> Epilogue::of(const Product& product, BlockSize size, const VectorKernels& kernels,
                                     ScratchLayout& layout) {
    Epilogue epilogue;
    epilogue.sumPitch_ = size.resultPitch;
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
    if (byteSize(product.result.dtype) != 4 || size.columns % kernels.floatLanes != 0 ||
        size.resultPitch != size.columns) {
        epilogue.sumPitch_ = roundUp(size.columns, kernels.floatLanes);
        epilogue.sumsAt_ = layout.reserve(size.rows * epilogue.sumPitch_ * int64_t{sizeof(float)} + 2 * vectorBytes);
    }
    epilogue.code_ = std::move(*code);
    std::vector<Stream>& streams = epilogue.code_.streams;
    epilogue.sumStream_ = std::ranges::find(streams, product.result.buffer, &Stream::buffer) - streams.begin();
    streams.at(epilogue.sumStream_).address.strides[0] = epilogue.sumPitch_;
    epilogue.routines_ = Routines::of({{&epilogue.code_, size.columns, size.resultPitch}}, kernels);
    epilogue.resultPitchBytes_ = size.resultPitch * byteSize(product.result.dtype);
    return epilogue.routines_ ? std::optional(std::move(epilogue)) : std::nullopt;
}

SumPlace Epilogue::placeFor(std::byte* result, const Frame& frame) const {
    return {sumsAt_ ? frame.scratchAt<float>(*sumsAt_) : reinterpret_cast<float*>(result), sumPitch_, result};
}

void Epilogue::run(const SumPlace& place, std::array<int64_t, 2> corner, int64_t rows, int64_t columns,
                   const Frame& frame) const {
    if (!routines_) return;
    JitJob job(code_, corner, frame);
    job.starts[sumStream_] = reinterpret_cast<uintptr_t>(place.sums);
    job.out = place.result;
    job.pitch = resultPitchBytes_;
    job.rows = rows;
    job.columns = columns;
    routines_->run(0, job);
}

}  // namespace sw::cpu
