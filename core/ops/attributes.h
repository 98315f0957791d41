#pragma once

#include <limits>

#include "core/graph/problem.h"
#include "core/graph/value.h"
#include "core/tensor/tensor.h"

namespace sw {

enum class AttributeType {
    Bool,
    Integer,
    Real,
    Choice,  ///< One of the `words`.
    Text,
    Block,         ///< The name of one of the model's blocks.
    Params,        ///< {"channels": 16}
    Choices,       ///< A list of the `words`.
    Path,          ///< A file, relative to the graph's.
    Integers,      ///< [3, 3]
    Reals,         ///< [0.5, 2]
    Pairs,         ///< [[before, after], ...]
    IntegerLists,  ///< [[1, 2], [1, 1, 2]]
    Sizes,         ///< A shape, with null for a free size that has no name: ["batch", null, 3]
    Elements,      ///< A tensor's data: numbers, booleans, "nan", "inf" and "-inf".
    TensorTypes,   ///< [{"dtype": "float64", "shape": [2]}, null]
    Factor,        ///< A number, a list of numbers, or one of the `words`.
    Factors,       ///< A list of those.
};

/// Whether an attribute may be the word "wired", and then comes from a further input.
enum class Wiring {
    Never,
    Data,          ///< Its value is computed with, like any tensor.
    DecidesShape,  ///< Its value decides a shape, so it is found on the host before the graph runs.
};

struct AttributeSpec {
    std::string_view name;
    AttributeType type = AttributeType::Integer;
    std::string_view help;
    /// What stands when the attribute is left out. Null means that it has no effect then, or that `help` says.
    Value fallback;
    bool required = false;
    /// Words allowed in place of a value of the type, such as "global" for a kernel. In any letter case.
    std::vector<std::string_view> words;
    /// For integers, wherever they stand in the value.
    int64_t minimum = std::numeric_limits<int64_t>::min();
    Wiring wiring = Wiring::Never;
    /// For the inspector: what stands in place of a fallback that depends on the node, such as "1 on each axis".
    std::string_view implied;
};

AttributeSpec wirable(Wiring wiring, AttributeSpec spec);

/// "a list of whole numbers of at least 1, or "global"".
std::string describeType(const AttributeSpec& spec);

struct Padding {
    int64_t before = 0;
    int64_t after = 0;
};

/// A node's attributes once checked against its operator's schema: defaults filled in, words in their own case.
class Attributes {
public:
    Attributes() = default;
    /// Adds a problem for each attribute that is wrong, missing or unknown; those then read as their defaults.
    /// Text in place of a number is an expression in the params.
    Attributes(const std::vector<AttributeSpec>& specs, const Fields& written, std::vector<Problem>& problems,
               const Fields& params = {});

    /// The name must be in the schema.
    const Value& operator[](std::string_view name) const;
    bool isInSchema(std::string_view name) const;
    bool has(std::string_view name) const { return !(*this)[name].isNull(); }
    bool is(std::string_view name, std::string_view word) const;
    bool isWired(std::string_view name) const { return is(name, "wired"); }
    /// Those with a `Wiring` that are wired, in the order of their inputs.
    std::vector<const AttributeSpec*> wired() const;

    bool boolean(std::string_view name) const { return (*this)[name].boolean(); }
    int64_t integer(std::string_view name) const { return (*this)[name].integer(); }
    double real(std::string_view name) const { return (*this)[name].real(); }
    const std::string& word(std::string_view name) const { return (*this)[name].text(); }
    DType dtype(std::string_view name) const;
    Shape shape(std::string_view name) const;
    /// These three are empty where the attribute is absent or a word.
    Dims integers(std::string_view name) const;
    std::vector<double> reals(std::string_view name) const;
    std::vector<Padding> pairs(std::string_view name) const;

private:
    const std::vector<AttributeSpec>* specs_ = nullptr;
    /// Only those that are written, since an edit that reaches every node is bound by the memory that it touches.
    std::vector<std::pair<const AttributeSpec*, Value>> written_;
};

/// The attributes with a number in place of each expression that has a value.
Fields withParams(const std::vector<AttributeSpec>& specs, Fields written, const Fields& params);

Dims integersOf(const Value& list);
Shape shapeOf(const Value& list);
/// Of an entry of an `Elements` attribute.
Number toNumber(const Value& element);
/// A list of such entries, as a vector.
Tensor toTensor(const Value& elements, DType dtype);
/// As the `shape` attribute and the JSON of `check` write it: numbers, text, and null for unknown.
Value toValue(const Shape& shape);

}  // namespace sw
