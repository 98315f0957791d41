#pragma once

#include "core/formats/pytorch/python_text.h"
#include "core/infer/place.h"

namespace sw::pytorch {

/// The facts of one use of a graph, for any values of its params: where a size follows from one, it is an expression
/// whose names are pieces of code. In a block that holds layers, each size of an input is such a name too, so that one
/// class serves all uses.
class SymbolicFacts {
public:
    /// `callerVaries` says whether the graph that uses this one is itself symbolic.
    SymbolicFacts(const Graph& graph, const Inference& inference, bool callerVaries);

    bool varies() const { return !facts_.empty(); }

    /// Null if it is not known.
    const Fact* fact(Source source) const;

private:
    std::vector<Fact> infer(const NodeAt& at) const;
    std::vector<Fact> ofUse(const NodeAt& at) const;

    const Inference& inference_;
    /// By slot. Empty where nothing depends on a param, and inference's own facts serve.
    std::vector<std::vector<Fact>> facts_;
};

/// Whether the value as written has an expression in params in it.
bool isExpression(const NodeAt& at, const Value& written);
/// A whole number as written, whose value now is `value`.
Size symbolicSize(const NodeAt& at, const Value& written, const Value& value);
/// Whether a constructor can compute it, from params and from the sizes of its block's inputs.
bool isKnownAhead(const Size& size);
/// `name` gives the code for each name of the size, or nothing if there is none.
std::optional<std::string> codeOf(const Size& size,
                                  const std::function<std::optional<std::string>(const std::string&)>& name);

/// The name of a size of a block's input, and the reverse.
std::string inputSizeName(PortAxis size);
PortAxis inputSizeOf(const std::string& key);

}  // namespace sw::pytorch
