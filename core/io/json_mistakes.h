#pragma once

#include <optional>
#include <string>

namespace sw {

/// For a mistake that people often make: what it is, where, and what to write. The parser stopped after `read` bytes.
std::optional<std::string> describeJsonMistake(std::string_view text, size_t read);

}  // namespace sw
