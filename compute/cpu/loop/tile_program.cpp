#include "compute/cpu/loop/tile_program.h"

#include <algorithm>

#include "compute/cpu/loop/prefetch.h"

namespace sw::cpu {

using Kind = plan::Instruction::Kind;

int64_t reserveRegister(ScratchLayout& layout, int64_t count, int64_t elementSize) {
    return layout.reserve(count * elementSize + uniformBytes);
}

TileProgram::TileProgram(const plan::ScalarProgram& program, const TileShape& shape, const VectorKernels& kernels,
                         Tracks& tracks, ScratchLayout& layout)
    : kernels_(&kernels), valuesAt_(layout.reserve(program.size() * sizeof(Operand))) {
    steps_.reserve(program.size());
    for (const plan::Instruction& instruction : program) steps_.push_back(compile(instruction, shape, tracks));
    for (Step& step : steps_) step.isPass = (step.kind == Kind::Apply && !step.mayBeUniform) || &step == &steps_.back();
    if (const Step& last = steps_.back(); last.kind == Kind::Apply)
        streamingFunction_ = kernels.streamingMapFor(last.op, last.dtype);
    assignRegisters(shape, layout);
}

int64_t TileProgram::passCount() const {
    return std::ranges::count_if(steps_, &Step::isPass);
}

TileProgram::Step TileProgram::compile(const plan::Instruction& instruction, const TileShape& shape, Tracks& tracks) {
    Step step{instruction.kind, instruction.op, instruction.dtype, instruction.arguments};
    step.uniformCount = uniformBytes / byteSize(step.dtype);
    step.mayBeUniform = true;
    for (; step.arity < std::ssize(step.arguments) && step.arguments[step.arity] != plan::noArgument; ++step.arity) {
        step.mayBeUniform = step.mayBeUniform && steps_[step.arguments[step.arity]].mayBeUniform;
    }
    switch (step.kind) {
        case Kind::Load:
            step.load = static_cast<int>(loads_.size());
            step.mayBeUniform &= loads_.emplace_back(instruction, shape, *kernels_, tracks).isUniform();
            break;
        case Kind::Literal: step.literal = patternOf(instruction.literal, step.dtype); break;
        case Kind::Reduced: step.mayBeUniform = false; break;
        case Kind::Apply:
            step.function = kernels_->mapFor(step.op, steps_[step.arguments[step.arity - 1]].dtype, step.dtype);
            step.mayForward = step.op == ScalarOp::Select && steps_[step.arguments[0]].mayBeUniform;
            break;
    }
    return step;
}

void TileProgram::assignRegisters(const TileShape& shape, ScratchLayout& layout) {
    const int count = static_cast<int>(steps_.size());
    std::vector<int> lastUse(count, 0);
    lastUse.back() = count;
    int64_t widest = 1;
    for (int i = count - 1; i >= 0; --i) {
        const Step& step = steps_[i];
        widest = std::max(widest, byteSize(step.dtype));
        for (int k = 0; k < step.arity; ++k) {
            int& use = lastUse[step.arguments[k]];
            use = std::max({use, i, step.mayForward && k > 0 ? lastUse[i] : 0});
        }
    }

    struct Shared {
        int64_t at;
        int busyUntil;
    };
    std::vector<Shared> shared;
    const int64_t tileLength = countOf(shape.extents);
    for (int i = 0; i < count; ++i) {
        Step& step = steps_[i];
        if (step.kind == Kind::Literal) {
            step.registerAt = layout.reserve(uniformBytes);
        } else if (step.kind == Kind::Load && i + 1 < count && loads_[step.load].isWorthKeeping()) {
            step.registerAt = reserveRegister(layout, tileLength, byteSize(step.dtype));
            step.keptAt = layout.reserve(sizeof(Kept));
        } else if (step.kind != Kind::Reduced) {
            auto free = std::ranges::find_if(shared, [&](const Shared& each) { return each.busyUntil < i; });
            if (free == shared.end()) free = shared.insert(free, {reserveRegister(layout, tileLength, widest), 0});
            free->busyUntil = lastUse[i];
            step.registerAt = free->at;
        }
    }
}

void TileProgram::start(const Frame& frame) const {
    auto* values = frame.scratchAt<Operand>(valuesAt_);
    for (size_t i = 0; i < steps_.size(); ++i) {
        const Step& step = steps_[i];
        if (step.keptAt != nowhere) *frame.scratchAt<Kept>(step.keptAt) = {};
        if (step.kind != Kind::Literal) continue;
        kernels_->fillRows(frame.scratchAt(step.registerAt), step.literal, uniformBytes, 1, 0);
        values[i] = Operand::uniform(frame.scratchAt(step.registerAt));
    }
}

Operand TileProgram::run(const Tile& tile, const Frame& frame, Operand reduced, Destination destination) const {
    if (destination.streams && !streamingFunction_) destination = {};
    auto* values = frame.scratchAt<Operand>(valuesAt_);
    const size_t last = steps_.size() - 1;
    for (size_t i = 0; i <= last; ++i) {
        const Step& step = steps_[i];
        const bool leaves = i == last && destination.start;
        const auto out = [&] { return leaves ? destination.start : frame.scratchAt(step.registerAt); };
        const MapFunction function = leaves && destination.streams ? streamingFunction_ : step.function;
        if (step.isPass && tile.prefetcher) tile.prefetcher->fetchPortion();
        switch (step.kind) {
            case Kind::Load: values[i] = load(step, tile, frame, out()); break;
            case Kind::Apply: values[i] = apply(step, function, values, tile.count, out()); break;
            case Kind::Reduced: values[i] = reduced; break;
            case Kind::Literal: break;
        }
    }
    return values[last];
}

Operand TileProgram::load(const Step& step, const Tile& tile, const Frame& frame, std::byte* out) const {
    const TileLoad& source = loads_[step.load];
    if (step.keptAt == nowhere) {
        const Operand* index = step.arity > 0 ? frame.scratchAt<Operand>(valuesAt_) + step.arguments[0] : nullptr;
        return source.read(tile, frame, out, index);
    }
    Kept& kept = *frame.scratchAt<Kept>(step.keptAt);
    if (kept.address == source.address(tile) && kept.extents == tile.extents) return {out};
    const Operand result = source.read(tile, frame, out, nullptr);
    if (result.data == out) kept = {source.address(tile), tile.extents};
    return result;
}

Operand TileProgram::apply(const Step& step, MapFunction function, const Operand* values, int64_t count,
                           std::byte* out) const {
    std::array<Operand, 3> arguments;
    int64_t mask = 0;
    for (int k = 0; k < step.arity; ++k) {
        arguments[k] = values[step.arguments[k]];
        mask |= arguments[k].mask;
    }
    if (step.mayForward && arguments[0].isUniform()) return arguments[*arguments[0].at<uint8_t>(0) ? 1 : 2];

    const Operand result{out, mask};
    if (result.isUniform()) count = std::min(count, step.uniformCount);
    if (function) {
        function(out, arguments.data(), count);
    } else {
        applyToEach(step, arguments.data(), count, out);
    }
    return result;
}

void TileProgram::applyToEach(const Step& step, const Operand* arguments, int64_t count, std::byte* out) const {
    std::array<Number, 3> numbers;
    for (int64_t i = 0; i < count; ++i) {
        for (int k = 0; k < step.arity; ++k) {
            const DType dtype = steps_[step.arguments[k]].dtype;
            numbers[k] = visitDType(dtype, [&]<typename T>(T) { return Number(*arguments[k].at<T>(i)); });
        }
        const Number result = applyScalar(step.op, steps_[step.arguments[step.arity - 1]].dtype, step.dtype, numbers[0],
                                          numbers[1], numbers[2]);
        visitDType(step.dtype, [&]<typename T>(T) { reinterpret_cast<T*>(out)[i] = result.as<T>(); });
    }
}

}  // namespace sw::cpu
