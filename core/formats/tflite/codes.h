#pragma once

#include "core/graph/value.h"

// The numbers by which a file names operators, types and options, as of TensorFlow 2.19.
namespace sw::tflite {

inline constexpr int customCode = 32;

/// A code that came later is "builtin 215", and a type "type 19". The inverses throw Error.
std::string builtinName(int code);
int builtinCode(std::string_view name);
std::string typeName(int code);
int typeCode(std::string_view name);

struct OptionField {
    enum Kind : uint8_t { Unknown, Byte, Integer, Real, Text, Bytes, Integers, Longs };

    std::string name;
    Kind kind = Unknown;
    int fallback = 0;
};

/// The fields of one table of options, in the order of their slots.
struct OptionTable {
    /// In the second union of tables, it is counted from `secondUnion`.
    int type = 0;
    std::vector<std::string> operators;
    std::vector<OptionField> fields;

    /// One that is not listed is a number of unknown size, called "field 7".
    OptionField field(size_t slot) const;
};

inline constexpr int secondUnion = 256;

/// Without fields if none is known.
const OptionTable& optionTable(int type);
const OptionTable& optionTableOf(std::string_view builtin);

inline bool namesSubgraph(std::string_view option) {
    return option.ends_with("subgraph");
}

}  // namespace sw::tflite
