#pragma once

#include "app/editor/document/document.h"

// The params of the graph or block that is being edited. Each edit is one undo step.
namespace sw::editor {

/// Where a typed value has `name=number`, or a new name in place of a number that `former` had, that becomes a param:
/// it is added to `params`, and the value names it.
Value withNewParams(const Value& typed, const Value& former, const AttributeSpec& spec, Fields& params);

/// `wanted`, or that with a number.
std::string freshParamName(const Fields& params, const std::string& wanted);

void setParam(Document& document, const std::string& name, const Value& value);
/// Every expression follows, and so does every use of the block. Throws Error if the name is not free or no name.
void renameParam(Document& document, const std::string& name, const std::string& newName);
/// Expressions get its value in its place.
void removeParam(Document& document, const std::string& name);

}  // namespace sw::editor
