#include "core/ops/catalogue.h"

#include <algorithm>

#include "core/ops/spelling.h"

namespace sw {

std::span<const Operator> allOperators() {
    using namespace ops;
    static const std::vector<Operator> all{input(),        constant(),     output(), eltwise(),  biasAdd(),   pool(),
                                           spaceToBatch(), batchToSpace(), cast(),   quantize(), dequantize()};
    return all;
}

const Operator* findOperator(std::string_view name) {
    const auto all = allOperators();
    const auto found = std::ranges::find_if(all, [&](const Operator& op) { return equalIgnoringCase(op.name, name); });
    return found == all.end() ? nullptr : &*found;
}

std::string_view toString(Family family) {
    switch (family) {
        case Family::Data: return "Data";
        case Family::Arithmetic: return "Arithmetic";
        case Family::Window: return "Window";
        case Family::Layout: return "Layout";
        case Family::Type: break;
    }
    return "Type";
}

}  // namespace sw
