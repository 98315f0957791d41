#pragma once

#include <functional>

#include "core/graph/value.h"
#include "core/tensor/tensor.h"

// Pieces of Python. No text of the user's goes into one, except as an identifier that has been made safe.
namespace sw::pytorch {

using Texts = std::vector<std::string>;

/// Code is written with marks where names will stand, since names are chosen last, class by class.
enum class Mark : char { Value = 'v', Member = 'm', Param = 'p', InputSize = 's', Device = 'd', Targets = 't' };

std::string markOf(Mark kind, std::string_view key = "");
/// With what `name` gives in place of each mark.
std::string withMarks(std::string_view code, const std::function<std::string(Mark, const std::string& key)>& name);
/// The keys of the marks of one kind, each once, in order.
Texts keysIn(std::string_view code, Mark kind);

/// It reads back as the same value of that type.
std::string literal(Number number, DType dtype);
inline std::string literal(bool value) {
    return value ? "True" : "False";
}
/// "torch.float16". Throws Error for a type that PyTorch does not compute with.
std::string literal(DType dtype);
/// "torch.tensor([[1, 2], [3, 4]])", from the elements in row-major order.
std::string tensorLiteral(const Texts& elements, const Dims& dims, DType dtype, const std::string& more = "");

Texts textsOf(const Dims& numbers);
/// With commas between those that are not empty.
std::string joined(const Texts& items);
std::string call(std::string_view function, const Texts& arguments);
/// "name=value", or nothing if the value is the usual one.
std::string keyword(std::string_view name, const std::string& value, std::string_view usual = "");
std::string tupleOf(const Texts& items);
inline std::string listOf(const Texts& items) {
    return "[" + joined(items) + "]";
}
/// One number where all are the same, as PyTorch takes it for a window.
std::string compactTuple(const Texts& items);
/// In brackets, unless it is one term.
std::string grouped(const std::string& expression);
inline std::string method(const std::string& object, std::string_view name, const Texts& arguments = {}) {
    return call(grouped(object) + "." + std::string(name), arguments);
}

/// Of an attribute's expression that has a value, with a mark for each param.
std::string translatedExpression(std::string_view expression, const Fields& params, bool isWhole);

/// A statement in lines of at most 79 columns, each with its line break.
std::string laidOut(const std::string& statement, size_t indent);

}  // namespace sw::pytorch
