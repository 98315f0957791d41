#include "core/ops/catalogue.h"

#include <algorithm>

#include "core/ops/spelling.h"

namespace sw {

std::span<const Operator> allOperators() {
    static const std::vector<Operator> all{
        ops::input(),        ops::constant(), ops::output(),       ops::identity(),     ops::eltwise(),
        ops::biasAdd(),      ops::unary(),    ops::clip(),         ops::select(),       ops::conv(),
        ops::dense(),        ops::matmul(),   ops::activation(),   ops::softmax(),      ops::normalize(),
        ops::lrn(),          ops::pool(),     ops::reduce(),       ops::resize(),       ops::reshape(),
        ops::flatten(),      ops::squeeze(),  ops::unsqueeze(),    ops::transpose(),    ops::concat(),
        ops::split(),        ops::slice(),    ops::gather(),       ops::pad(),          ops::expand(),
        ops::tile(),         ops::triangle(), ops::spaceToBatch(), ops::batchToSpace(), ops::spaceToDepth(),
        ops::depthToSpace(), ops::cast(),     ops::quantize(),     ops::dequantize(),   ops::shapeOf(),
        ops::filled(),       ops::range(),    ops::opaque()};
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
        case Family::Layer: return "Layer";
        case Family::Sizes: return "Sizes";
        case Family::Foreign: return "Foreign";
        case Family::Type: break;
    }
    return "Type";
}

}  // namespace sw
