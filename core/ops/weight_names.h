#pragma once

#include <string>
#include <string_view>

// Weights are known by their names in the exported PyTorch module, so those names are settled here.
namespace sw {

/// Whether Python, `torch.nn.Module` or the exported file has a use for this name.
bool isReservedInPython(std::string_view name);

/// The text as a Python identifier that is not reserved. Different texts may give the same one.
std::string identifierLike(std::string_view text);

/// Likewise, but an id that had to change gets a hash of itself, so that it needs no other id to be unique.
std::string moduleNameOf(std::string_view id);

}  // namespace sw
