#pragma once

#include "core/graph/value.h"

namespace sw {

inline constexpr int maxJsonDepth = 100;

/// Reads JSON as people type it: with a byte-order mark, CRLF or comments. Throws an Error that gives the line.
Value parseJson(std::string_view text);

}  // namespace sw
