#include "compute/plan/constant_folding.h"

#include <algorithm>

#include "core/primitives/evaluate.h"

namespace sw::plan {
namespace {

/// Past this, the plain loops of `evaluate` cost more than a kernel does.
constexpr int64_t largestFold = 4096;

bool isCheapToFold(const prim::Definition& definition) {
    const auto& primitive = definition.primitive;
    if (std::holds_alternative<prim::Input>(primitive) || std::holds_alternative<prim::Conv>(primitive) ||
        std::holds_alternative<prim::Sequential>(primitive))
        return false;
    auto work = static_cast<double>(elementCount(definition.dims));
    if (const auto* window = std::get_if<prim::Window>(&primitive)) {
        for (const prim::Taps& taps : window->axes) work *= static_cast<double>(taps.count);
    }
    return work <= largestFold;
}

}  // namespace

void foldConstants(prim::Program& program) {
    auto& values = program.values;
    std::vector<bool> foldable(values.size());
    std::vector<prim::ValueId> roots;
    for (prim::ValueId id = 0; id < std::ssize(values); ++id) {
        foldable[id] =
            isCheapToFold(values[id]) &&
            std::ranges::all_of(values[id].operands, [&](prim::ValueId operand) { return foldable[operand]; });
        // Views stay views: a broadcast scalar is better as a literal than as a table.
        if (foldable[id] && !values[id].operands.empty() && !prim::isView(values[id].primitive)) roots.push_back(id);
    }

    const std::vector<bool> needed = prim::neededBy(program, roots);
    std::vector<std::optional<Tensor>> tensors(values.size());
    for (size_t id = 0; id < values.size(); ++id) {
        if (!needed[id]) continue;
        std::vector<Tensor> operands;
        for (prim::ValueId operand : values[id].operands) operands.push_back(*tensors[operand]);
        tensors[id] = prim::evaluate(values[id], operands);
    }
    for (prim::ValueId root : roots) {
        values[root].primitive = prim::Constant{*tensors[root]};
        values[root].operands.clear();
    }
}

}  // namespace sw::plan
