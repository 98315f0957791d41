#pragma once

#include "core/formats/onnx/node_export.h"
#include "core/formats/onnx/node_import.h"

namespace sw::onnx {

/// An operator of ONNX that is one of our nodes under other names. One row gives both directions.
struct DirectRule {
    struct Word {
        Value theirs;
        Value ours;
        int since = 0;
    };
    struct Attribute {
        std::string_view theirs;
        std::string_view ours = theirs;
        /// Their default, where it is not ours.
        Value usual;
        /// Values that are spelt differently.
        std::vector<Word> words;
        /// The opset from which it may differ from its default.
        int since = 0;
    };
    /// One of their inputs that is one of our attributes, in our schema's order.
    struct Operand {
        int input;
        std::string_view ours;
        DType dtype = DType::Int64;
        /// Whether a single value must be a vector of one.
        bool isVector = false;
    };

    std::string_view type;
    int since;
    std::string_view op;
    /// Their input for each of our ports.
    std::vector<int> ports;
    /// What a node of ours must say to be this operator.
    Fields fixed;
    std::vector<Attribute> attributes;
    std::vector<Operand> operands;
    /// Optional: what the row cannot say, done after it.
    std::function<void(NodeImport&)> alsoImport;
    std::function<void(NodeExport&, Fields& attributes, Symbols& inputs)> alsoExport;

    bool fits(const Attributes& attrs) const;
    void importOperation(NodeImport& node) const;
    Symbols exportNode(NodeExport& node) const;
};

/// For an attribute that is one of ONNX's type numbers.
std::vector<DirectRule::Word> typeWords();

}  // namespace sw::onnx
