#pragma once

#include "core/graph/value.h"

namespace sw {

/// The number that text such as "2*width + 1" stands for. It takes + - * / // % ** and brackets, as Python does.
/// Throws an Error whose text is a clause: `there is no param "widht"`.
Value evaluateExpression(std::string_view text, const Fields& params);

/// Its names, numbers, operators and brackets, for an expression that has a value.
std::vector<std::string_view> tokensOf(std::string_view expression);

/// Whether the text has the name of one of the params in it.
bool mentionsParam(std::string_view text, const Fields& params);

}  // namespace sw
