#pragma once

#include <deque>
#include <functional>

#include "core/formats/kit/typed_node.h"
#include "core/formats/tflite/model.h"
#include "core/infer/trial_sizes.h"

namespace sw::tflite {

class SubgraphWriter;

/// A tensor of the subgraph that is being written. A default one stands for an optional input that is left out.
struct Symbol {
    SubgraphWriter* writer = nullptr;
    int index = noTensor;

    explicit operator bool() const { return writer != nullptr; }
    const Fact& fact() const;
    const Shape& shape() const { return fact().shape; }
    int rank() const { return fact().rank(); }
    /// Null unless it is a constant.
    const Tensor* data() const;

    /// The first result of one of our operators on this and the others.
    Symbol then(std::string_view op, const Fields& attrs = {}, const std::vector<Symbol>& others = {}) const;
    /// A scalar constant of its type.
    Symbol like(Number value) const;

    bool operator==(const Symbol&) const = default;
};

Symbol eltwise(std::string_view mode, Symbol a, Symbol b);
inline Symbol operator+(Symbol a, Symbol b) {
    return eltwise("sum", a, b);
}
inline Symbol operator-(Symbol a, Symbol b) {
    return eltwise("sub", a, b);
}
inline Symbol operator*(Symbol a, Symbol b) {
    return eltwise("prod", a, b);
}
inline Symbol operator/(Symbol a, Symbol b) {
    return eltwise("div", a, b);
}
/// These add nothing where the number has no effect.
Symbol operator+(Symbol a, double b);
Symbol operator*(Symbol a, double b);

/// Collects tensors and operations. Rules may make ones that end up unread: `finish` drops them.
class SubgraphWriter {
public:
    /// Gives the index of a block's subgraph, for arguments of these types if there are any.
    using SubgraphLookup =
        std::function<int(const std::string& block, std::span<const Fact* const> arguments, const Value& params)>;

    SubgraphWriter(Scope scope, SubgraphLookup lookup) : subgraphOf(std::move(lookup)), scope_(std::move(scope)) {}

    SubgraphLookup subgraphOf;
    /// That of the node that is being written. New tensors are named after it.
    std::string nodeId;
    /// What the export had to change, as whole sentences.
    std::vector<std::string> changes;

    /// Writes one of our nodes by its operator's rule, or computes it if it reads only constants. Throws Unsupported.
    std::vector<Symbol> apply(Node node, std::vector<Symbol> inputs);
    std::vector<Symbol> emit(Operation operation, const std::vector<Symbol>& inputs, std::span<const Fact> results);
    Symbol constant(const Tensor& data);
    Symbol integers(const Dims& values);
    /// As it is given. Its fact is only as good as its type allows.
    Symbol add(TensorEntry tensor);
    Symbol addInput(const Fact& fact);
    /// In place of a value that cannot be written. That is an error only if something needs the value.
    Symbol addRefused(const Fact& fact, const std::string& reason);
    /// TFLite's kernels compute in `float32`.
    Symbol widened(Symbol value);

    TensorEntry& entry(Symbol symbol) { return tensors_[symbol.index].entry; }
    const Fact& fact(Symbol symbol) const { return tensors_[symbol.index].fact; }
    int tensorCount() const { return static_cast<int>(tensors_.size()); }
    const std::vector<Symbol>& inputs() const { return inputs_; }
    /// What it was made from, if that builtin made it.
    Symbol sourceOf(Symbol symbol, std::string_view builtin);
    void note(const std::string& change);

    /// Free sizes are given the values that `sizes` has for their names. Throws Error.
    Subgraph finish(const std::vector<Symbol>& outputs, const TrialSizes& sizes);

private:
    struct Written {
        TensorEntry entry;
        Fact fact;
        int producer = -1;
        std::string refusal;
    };

    Symbol addTyped(const Fact& fact);
    std::optional<std::vector<Symbol>> folded(const TypedNode& typed, const std::vector<Symbol>& inputs);

    Scope scope_;
    std::deque<Written> tensors_;
    std::vector<Operation> operations_;
    std::vector<Symbol> inputs_;
};

}  // namespace sw::tflite
