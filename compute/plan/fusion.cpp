#include "compute/plan/fusion.h"

#include <algorithm>
#include <numeric>

namespace sw::plan {
namespace {

using prim::ValueId;

/// Who reads a value: nobody, or the kernel that stores one other value, or else it is wanted in memory.
constexpr ValueId nobody = -1;
constexpr ValueId memory = -2;

/// Whether computing it again for each reader is as cheap as loading it.
bool isFree(const prim::Program& program, const prim::Definition& definition) {
    if (const auto* map = std::get_if<prim::Map>(&definition.primitive)) {
        return map->op == ScalarOp::Cast &&
               byteSize(definition.dtype) >= byteSize(program.values[definition.operands[0]].dtype);
    }
    return definition.operands.empty() || prim::isView(definition.primitive) ||
           std::holds_alternative<prim::Pad>(definition.primitive);
}

/// Whether it reads cells of its operands more than once each, or at places not known beforehand.
bool readsFromMemory(const prim::Definition& definition) {
    const auto& primitive = definition.primitive;
    // Up to here, which takes in 3×3 windows with a stride of 2, the planner decides by what the operand costs.
    constexpr double mostRepeats = 2.5;
    if (const auto* window = std::get_if<prim::Window>(&primitive))
        return overlapOf(*window, definition.dims) > mostRepeats;
    if (const auto* slice = std::get_if<prim::Slice>(&primitive)) {
        return std::ranges::count(slice->steps, 0) > 0;
    }
    return std::holds_alternative<prim::Gather>(primitive) || std::holds_alternative<prim::Conv>(primitive) ||
           std::holds_alternative<prim::MatMul>(primitive) || std::holds_alternative<prim::Sequential>(primitive);
}

}  // namespace

std::vector<bool> dependsOnInput(const prim::Program& program) {
    std::vector<bool> varies;
    for (const prim::Definition& definition : program.values) {
        varies.push_back(std::holds_alternative<prim::Input>(definition.primitive) ||
                         std::ranges::any_of(definition.operands, [&](ValueId operand) { return varies[operand]; }));
    }
    return varies;
}

double overlapOf(const prim::Window& window, const Dims& dims) {
    double repeats = 1;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
        const prim::Taps& taps = window.axes[axis];
        const int64_t step = taps.stride / std::gcd(taps.stride, taps.dilation);
        if (dims[axis] > 1 && taps.count > step) repeats *= static_cast<double>(taps.count) / static_cast<double>(step);
    }
    return repeats;
}

std::vector<bool> chooseStoredValues(const prim::Program& program, Runs runs) {
    const std::vector<bool> varies = dependsOnInput(program);
    std::vector<bool> stored(program.values.size());
    std::vector<ValueId> reader(program.values.size(), nobody);
    for (ValueId output : program.outputs) stored[output] = true;
    for (auto id = static_cast<ValueId>(program.values.size()); id-- > 0;) {
        const prim::Definition& definition = program.values[id];
        if (!stored[id] && reader[id] == nobody) continue;
        const bool ownsKernel = std::holds_alternative<prim::Concat>(definition.primitive);
        if (ownsKernel || (reader[id] == memory && !isFree(program, definition))) stored[id] = true;
        const ValueId kernel = readsFromMemory(definition) ? memory : stored[id] ? id : reader[id];
        for (ValueId operand : definition.operands) {
            const bool isFoldable = runs == Runs::Many && varies[id] && !varies[operand];
            const bool hasOtherReader = reader[operand] != nobody && reader[operand] != kernel;
            reader[operand] = isFoldable || hasOtherReader ? memory : kernel;
        }
    }
    return stored;
}

}  // namespace sw::plan
