#pragma once

#include <optional>
#include <string_view>

namespace sw {

/// What a file that people mistake for a model is, and what to do with it: "a PyTorch checkpoint: export it to ONNX
/// first". Empty if its first bytes show no such kind.
std::optional<std::string_view> describeOtherFile(std::string_view start, std::string_view extension);

}  // namespace sw
