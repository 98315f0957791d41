#pragma once

#include "core/formats/tflite/node_export.h"
#include "core/formats/tflite/operation_import.h"

// How TFLite's operators and ours say each other. Each file in `operators` adds the rules for both directions.
namespace sw::tflite {

/// Our words, in the order of TFLite's codes.
inline constexpr std::array<std::string_view, 4> fusedActivations{"none", "relu", "relu1", "relu6"};

/// A rule gives one value for each output.
using Parts = std::vector<Part>;
using Symbols = std::vector<Symbol>;

struct ImportRule {
    /// Whether its node would be exported as another operator, and so must remember this one.
    enum Memory : uint8_t { Implied, Kept };

    std::function<Parts(OperationImport&)> apply;
    Memory memory = Implied;
};

struct Rules {
    /// By builtin.
    std::map<std::string, ImportRule, std::less<>> imports;
    /// By our operator.
    std::map<std::string, std::function<Symbols(NodeExport&)>, std::less<>> exports;
};

void addElementwiseRules(Rules& rules);
void addProductRules(Rules& rules);
void addWindowRules(Rules& rules);
void addReductionRules(Rules& rules);
void addShapeRules(Rules& rules);
void addSliceRules(Rules& rules);
void addControlRules(Rules& rules);

const Rules& allRules();

}  // namespace sw::tflite
