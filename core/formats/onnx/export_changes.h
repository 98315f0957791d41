#pragma once

#include <map>

#include "core/formats/onnx/rules.h"

namespace sw::onnx {

/// Collects what export writes differently from how the graph has it, to tell the user.
class ExportChanges {
public:
    /// Of a node that became this fragment at this opset.
    void noteFragment(const TypedNode& node, const Fragment& fragment, int opset);
    void noteDense() { ++denseCount_; }
    void noteDeadNodes(const Graph& graph);
    std::vector<std::string> sentences() const;

private:
    struct SpelledOut {
        int64_t nodes = 0;
        int64_t operations = 0;
        /// The first opset in which the first of them is one operation, or 0.
        int wholeSince = 0;
    };

    /// By operator.
    std::map<std::string, SpelledOut> spelledOut_;
    int64_t denseCount_ = 0;
    int64_t deadCount_ = 0;
};

}  // namespace sw::onnx
