#pragma once

#include "core/formats/pytorch/python_text.h"

namespace sw::pytorch {

/// The functions of helpers.py.
Texts helperNames();

/// The whole file: the imports and helpers that the classes need, the classes, and `load`.
std::string moduleFile(const std::string& classes, const std::string& modelBody);

}  // namespace sw::pytorch
