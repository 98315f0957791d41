#pragma once

#include <string>

namespace sw {

/// The JSON Schema of the graph file, made from the operators' own schemas.
std::string graphJsonSchema();

}  // namespace sw
