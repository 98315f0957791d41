#pragma once

#include "core/graph/value.h"

namespace sw {

inline constexpr int maxJsonDepth = 100;

/// Reads JSON as people type it: with a byte-order mark, CRLF or comments. Throws an Error that gives the line.
Value parseJson(std::string_view text);

/// With U+FFFD for what is not UTF-8, which JSON cannot carry.
std::string toValidUtf8(std::string_view text);

}  // namespace sw
