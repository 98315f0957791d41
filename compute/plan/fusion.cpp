#include "compute/plan/fusion.h"

#include <algorithm>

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
    if (const auto* window = std::get_if<prim::Window>(&primitive)) {
        for (size_t axis = 0; axis < window->axes.size(); ++axis) {
            const prim::Taps& taps = window->axes[axis];
            if (definition.dims[axis] > 1 && (taps.count - 1) * taps.dilation >= taps.stride) return true;
        }
        return false;
    }
    if (const auto* slice = std::get_if<prim::Slice>(&primitive)) {
        return std::ranges::count(slice->steps, 0) > 0;
    }
    return std::holds_alternative<prim::Gather>(primitive) || std::holds_alternative<prim::Conv>(primitive) ||
           std::holds_alternative<prim::MatMul>(primitive);
}

}  // namespace

std::vector<bool> chooseStoredValues(const prim::Program& program) {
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
            reader[operand] = reader[operand] == nobody || reader[operand] == kernel ? kernel : memory;
        }
    }
    return stored;
}

}  // namespace sw::plan
