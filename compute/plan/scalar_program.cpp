#include "compute/plan/scalar_program.h"

#include <algorithm>

namespace sw::plan {
namespace {

using Kind = Instruction::Kind;

void dropNeedlessGuards(std::vector<Guard>& guards, const Dims& dims) {
    std::erase_if(guards, [&](const Guard& guard) {
        const auto [least, greatest] = rangeOf(guard.position, dims);
        return least >= 0 && greatest < guard.limit;
    });
}

}  // namespace

int appendShared(ScalarProgram& program, const ScalarProgram& part) {
    std::vector<int> positions;
    for (Instruction instruction : part) {
        for (int& argument : instruction.arguments) {
            if (argument != noArgument) argument = positions[argument];
        }
        const auto found = std::ranges::find(program, instruction);
        positions.push_back(static_cast<int>(found - program.begin()));
        if (found == program.end()) program.push_back(std::move(instruction));
    }
    return positions.back();
}

ScalarProgram withInlined(const ScalarProgram& program, BufferId buffer, const ScalarProgram& definition) {
    ScalarProgram whole;
    std::vector<int> positions;
    for (Instruction instruction : program) {
        if (instruction.load.buffer == buffer) {
            positions.push_back(appendShared(whole, definition));
            continue;
        }
        for (int& argument : instruction.arguments)
            if (argument != noArgument) argument = positions[argument];
        positions.push_back(static_cast<int>(whole.size()));
        whole.push_back(std::move(instruction));
    }
    return whole;
}

ScalarProgram withSumsFrom(ScalarProgram program, BufferId buffer, const Affine& address) {
    for (Instruction& each : program)
        if (each.kind == Kind::Reduced) each = {.kind = Kind::Load, .dtype = each.dtype, .load = {buffer, address}};
    return program;
}

int costOf(const ScalarProgram& program) {
    int cost = 0;
    for (const Instruction& each : program) cost += each.kind == Kind::Apply ? traitsOf(each.op).cost : 0;
    return cost;
}

bool isWidenedLoad(const ScalarProgram& program) {
    return program.front().kind == Kind::Load &&
           (program.size() == 1 ||
            (program.size() == 2 && program[1].kind == Kind::Apply && program[1].op == ScalarOp::Cast));
}

void guardLoads(ScalarProgram& program, const std::vector<Guard>& guards, size_t furtherAxes) {
    for (Instruction& instruction : program) {
        if (instruction.kind != Kind::Load) continue;
        Load& load = instruction.load;
        if (load.guards.empty()) load.fill = Number(0).castTo(instruction.dtype);
        for (Guard guard : guards) {
            guard.position.strides.resize(guard.position.strides.size() + furtherAxes);
            load.guards.push_back(std::move(guard));
        }
    }
}

void addGuards(ScalarProgram& program, const Dims& dims, std::vector<Guard> guards, Number fill) {
    dropNeedlessGuards(guards, dims);
    if (guards.empty()) return;
    const DType dtype = program.back().dtype;

    // A load, perhaps widened, carries the fill itself if its own type can.
    Instruction& first = program.front();
    const Number narrowFill = fill.castTo(first.dtype);
    const bool carriesFill = isWidenedLoad(program) && narrowFill.castTo(dtype) == fill &&
                             (first.load.guards.empty() || first.load.fill == narrowFill);
    guardLoads(program, guards, 0);
    if (carriesFill) {
        first.load.fill = narrowFill;
        return;
    }

    const int value = static_cast<int>(program.size()) - 1;
    const Load inside{.address = {1, Dims(dims.size())}, .guards = std::move(guards), .fill = 0};
    program.push_back({.kind = Kind::Load, .dtype = DType::Bool, .load = inside});
    program.push_back({.kind = Kind::Literal, .dtype = dtype, .literal = fill});
    program.push_back({.dtype = dtype, .op = ScalarOp::Select, .arguments = {value + 1, value, value + 2}});
}

void simplifyLoads(ScalarProgram& program, const Dims& dims) {
    forEachAffine(program, [&](Affine& affine) {
        for (size_t axis = 0; axis < dims.size(); ++axis) {
            if (dims[axis] == 1) affine.strides[axis] = 0;
        }
    });
    for (Instruction& instruction : program) {
        dropNeedlessGuards(instruction.load.guards, dims);
        if (instruction.load.guards.empty()) instruction.load.fill = {};
    }
}

}  // namespace sw::plan
