#pragma once

#include "core/formats/kit/typed_node.h"
#include "core/formats/onnx/fragment.h"

namespace sw::onnx {

using Symbols = std::vector<Symbol>;

/// What an export rule reads and builds. Asking for a fact that is not known throws Error.
class NodeExport : public FragmentBuilder {
public:
    NodeExport(const TypedNode& node, int version) : FragmentBuilder(version), attrs(node.checked.attrs), node_(node) {}

    const Attributes& attrs;

    int inputCount() const { return static_cast<int>(node_.inputs.size()); }
    int outputCount() const { return node_.checked.outputCount; }
    bool isWired(int port) const { return node_.isWired(port); }
    /// Without a name where it is not wired.
    Symbol input(int port) const;
    const Fact* factIfKnown(int port) const { return isWired(port) ? node_.inputs[port] : nullptr; }
    const Fact& fact(int port) const;
    const Fact& result() const;
    int rank() const { return fact(0).rank(); }
    /// The float in which to do what the first input's type cannot.
    DType realType() const { return realTypeFor(input(0).dtype.value_or(DType::Float32)); }
    /// One for each output; empty where it is not known.
    std::vector<std::optional<DType>> resultTypes() const;
    const AttributeSpec& specOf(std::string_view name) const;
    /// What the first input stores for a real zero.
    int64_t realZero() const;

    int portOf(std::string_view name) const;
    /// An attribute as an input, whether it is wired or written; left out if it is absent.
    Symbol operand(std::string_view name, DType dtype);
    /// Counted from the front, where the opset takes no other.
    int64_t axis(int64_t written, int addedAxes = 0) const;
    Dims axes(std::string_view name, int addedAxes = 0) const;
    /// Always counted from the front.
    int frontAxis(std::string_view name) const;

    bool isChannelsFirst() const { return attrs.is("layout", "NCHW"); }
    /// These two are of symbols with the first input's rank.
    Symbol toChannelsFirst(const Symbol& symbol);
    Symbol fromChannelsFirst(const Symbol& symbol);
    /// Shapes a vector to broadcast along an axis.
    Symbol alongAxis(const Symbol& vector, int axis, int rank);
    /// Applies the `activation` attribute.
    Symbol activate(const Symbol& symbol);
    /// Stands in for a result that has no elements, which ONNX Runtime refuses of several operators.
    std::optional<Symbol> emptyResult();

    /// A size of the first input, as a vector of one.
    Symbol size(int axis);
    /// Joins vectors of sizes.
    Symbol join(const Symbols& sizes) { return sizes.size() == 1 ? sizes[0] : emit("Concat", sizes, {{"axis", 0}}); }

private:
    const TypedNode& node_;
};

/// first, first + 1, ... up to but without `end`.
Dims axisRange(int first, int end);
/// Every before, then every after.
Dims flatten(const std::vector<Padding>& pairs);

}  // namespace sw::onnx
