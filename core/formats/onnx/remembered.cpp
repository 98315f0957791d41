#include "core/formats/onnx/remembered.h"

#include <fmt/core.h>

#include "core/ops/attributes.h"

namespace sw::onnx {
namespace {

/// The names that we give to sizes mean nothing outside.
Shape withoutOwnNames(Shape shape) {
    for (Size& size : shape)
        if (size.isOwnOrUnknown()) size = Size::unknown();
    return shape;
}

std::string typeText(const Fact& fact) {
    return fact.items ? typeFields(fact)["dtype"].text()
                      : fmt::format("{} {}", fact.typeName(), toString(withoutOwnNames(fact.shape)));
}

}  // namespace

Fields typeFields(const Fact& fact) {
    if (fact.items) return {{"dtype", fact.items->isOptional ? "optional" : "sequence"}, {"element", fact.typeName()}};
    return {{"dtype", fact.typeName()}, {"shape", toValue(withoutOwnNames(fact.shape))}};
}

Fields rememberDeclaration(Fields declaration, const Fact* fact) {
    declaration.erase("name");
    if (!fact) return declaration;
    if (pick(declaration, {"dtype", "shape"}) == pick(typeFields(*fact), {"dtype", "shape"})) {
        declaration.erase("dtype");
        declaration.erase("shape");
    } else {
        declaration.set("inferred", typeText(*fact));
    }
    return declaration;
}

Fields declare(const std::string& name, Fields remembered, const Fact* fact) {
    remembered.set("name", name);
    return !fact || remembered["inferred"] == typeText(*fact) ? remembered
                                                              : merged(std::move(remembered), typeFields(*fact));
}

}  // namespace sw::onnx
