#pragma once

#include "core/formats/kit/refusals.h"
#include "core/formats/tflite/subgraph_writer.h"
#include "core/ops/node_view.h"
#include "core/ops/rule.h"

namespace sw::tflite {

/// What an export rule sees of one node. It either emits one operator, or makes the node out of simpler ones with
/// `Symbol::then`. Any method may throw Unsupported.
class NodeExport : public NodeView {
public:
    NodeExport(const TypedNode& node, std::vector<Symbol> symbols, SubgraphWriter& itsWriter)
        : NodeView(node.checked.attrs, node.inputs, nullptr),
          typed(node),
          inputs(std::move(symbols)),
          writer(itsWriter) {}

    const TypedNode& typed;
    std::vector<Symbol> inputs;
    SubgraphWriter& writer;

    /// One of the operator's own inputs, which come before the wired attributes.
    Symbol input(int port = 0) const;
    const Fact& result(int port = 0) const { return *typed.result(port); }
    /// What the node keeps from a TFLite model.
    const Fields& remembered() const;

    /// These are written attributes, with axes counted from the start. Absent axes are all axes.
    Dims integers(std::string_view name) const;
    int64_t axis(std::string_view name, int rank) const;
    Dims axes(std::string_view name, int rank) const;
    /// As an int32 tensor, whether it is written or wired.
    Symbol attribute(std::string_view name) const;
    /// The option for the node's `activation`.
    Fields activation() const;
    void requireDefaults(std::initializer_list<std::string_view> names) const;
    void require(bool holds, std::string_view what) const;

    /// The one operator that gives the node's results.
    std::vector<Symbol> emit(std::string_view builtin, const std::vector<Symbol>& operands, const Fields& options = {},
                             int version = 1) const;
    /// The same node on other inputs, with some attributes changed. Null leaves one out.
    Symbol again(const std::vector<Symbol>& others, const Fields& changes = {}) const;
    /// The node's `activation`, after a result that was computed without it.
    Symbol activated(Symbol value) const;
};

/// An int32 vector of sizes. Those that are no numbers are read from `near`, or from the subgraph's inputs. With
/// `allowsFree`, one may be -1 instead. Empty if that does not find them all.
Symbol sizesFor(const Shape& shape, Symbol near, bool allowsFree = false);
Symbol reshaped(Symbol value, const Shape& shape);
/// Weights stay as narrow as they are stored.
Symbol transposed(Symbol value, const std::vector<int>& order);
/// 0, 1, 2 and so on, as int32.
Symbol positionsUpTo(const Size& count, Symbol near);
/// It saturates.
Symbol asInt32(Symbol value);

}  // namespace sw::tflite
