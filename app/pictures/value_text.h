#pragma once

#include <QString>

#include "core/ops/attributes.h"

// Attribute values as people type them into a field.
namespace sw {

/// JSON, but without the quotes around a lone word.
QString valueText(const Value& value);

/// A number or a boolean if it reads as one, null if it is blank or "?", and else a word.
Value parseItem(const QString& text);

/// JSON, one of the attribute's words, or for a list its items: "3 3", "3, 3", "1×8×8". Null if it is blank.
/// What makes no sense is kept as text, for inference to complain about.
Value parseValue(const QString& text, const AttributeSpec& spec);

/// The lists worth trying, shortest first, when someone wants numbers in place of a default or a word.
std::vector<Value> starterLists(const AttributeSpec& spec);

/// Of an input. Throws Error if the text is none.
Shape parseShape(const QString& text);

}  // namespace sw
