#include "compute/plan/rebuild.h"

namespace sw::plan {

using prim::Ref;

void rebuild(prim::Program& program, const Replacement& replace) {
    prim::Builder builder;
    std::vector<Ref> values;
    const auto valuesAt = [&](const std::vector<prim::ValueId>& ids) {
        std::vector<Ref> picked;
        picked.reserve(ids.size());
        for (const prim::ValueId id : ids) picked.push_back(values[id]);
        return picked;
    };
    for (const prim::Definition& definition : program.values) {
        builder.setOrigin(definition.origin);
        const std::vector<Ref> operands = valuesAt(definition.operands);
        const std::optional<Ref> replaced = replace(definition, operands);
        values.push_back(replaced ? *replaced
                                  : builder.define(definition.primitive, operands, definition.dtype, definition.dims));
    }
    program = builder.finish(valuesAt(program.outputs));
}

}  // namespace sw::plan
