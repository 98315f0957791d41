#include "compute/reference/reference.h"

#include "core/primitives/evaluate.h"
#include "core/tensor/error.h"

namespace sw {

std::vector<Tensor> runReference(const prim::Program& program, const std::vector<Tensor>& inputs,
                                 const std::stop_token& stop) {
    const std::vector<bool> needed = prim::neededBy(program, program.outputs);
    std::vector<int> readsLeft(program.values.size());
    for (prim::ValueId output : program.outputs) ++readsLeft[output];
    for (size_t id = 0; id < needed.size(); ++id) {
        for (prim::ValueId operand : program.values[id].operands) readsLeft[operand] += needed[id] ? 1 : 0;
    }

    std::vector<std::optional<Tensor>> values(program.values.size());
    const auto read = [&](const std::vector<prim::ValueId>& ids) {
        std::vector<Tensor> tensors;
        for (prim::ValueId id : ids) {
            tensors.push_back(*values[id]);
            if (--readsLeft[id] == 0) values[id].reset();
        }
        return tensors;
    };
    for (size_t id = 0; id < values.size(); ++id) {
        if (!needed[id]) continue;
        throwIfCancelled(stop);
        const prim::Definition& definition = program.values[id];
        const auto* input = std::get_if<prim::Input>(&definition.primitive);
        values[id] = input ? inputs[input->index] : prim::evaluate(definition, read(definition.operands));
    }
    return read(program.outputs);
}

}  // namespace sw
