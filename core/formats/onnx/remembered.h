#pragma once

#include "core/graph/node.h"
#include "core/ops/fact.h"

// What a graph keeps of its ONNX model, under the key "onnx". docs/onnx.md lists the entries.
namespace sw::onnx {

inline const Fields& rememberedOf(const Fields& extras) {
    return fieldsOf(extras["onnx"]);
}

/// As a declaration says them.
Fields typeFields(const Fact& fact);

/// What a declaration says that inference does not. `fact` is null where it is not known.
Fields rememberDeclaration(Fields declaration, const Fact* fact);
/// The inverse. A remembered type is used only while inference still says what it said then.
Fields declare(const std::string& name, Fields remembered, const Fact* fact);

}  // namespace sw::onnx
