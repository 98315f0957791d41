#pragma once

#include <map>
#include <set>

#include "core/formats/kit/refusals.h"
#include "core/formats/kit/typed_node.h"
#include "core/formats/tflite/model.h"

namespace sw::tflite {

/// A value while an operation is imported.
struct Part {
    /// An empty one stands for an optional input that is left out.
    Wire wire;
    Fact fact;
    /// Whether it comes from one of the nodes that the rule has added.
    bool isInner = false;
};

/// The graph that operations are being added to.
class ImportTarget {
public:
    virtual ~ImportTarget() = default;

    /// For a constant, `order` moves its axes. Scales that its type cannot carry are the reader's to apply.
    virtual Part valueOf(int tensor, const std::vector<int>& order) = 0;
    /// Whether it is a constant, or only widens one.
    virtual bool isWeight(int tensor) const = 0;
    virtual const Tensor* dataOf(int tensor) const = 0;
    virtual Part scalesOf(int tensor) = 0;
    /// The name of its block. Throws Unsupported.
    virtual std::string subgraph(int64_t index) = 0;
    /// Returns the name that it gets.
    virtual std::string addBlock(const std::string& wanted, const std::vector<Node>& nodes) = 0;
    virtual const Scope& scope() const = 0;
};

/// What an import rule sees of one operation, and the nodes that it gives. Any method may throw Unsupported.
class OperationImport {
public:
    OperationImport(const Operation& itsOperation, const Subgraph& subgraph, ImportTarget& itsTarget)
        : operation(itsOperation), target(itsTarget), subgraph_(subgraph) {}

    const Operation& operation;
    ImportTarget& target;

    int inputCount() const { return static_cast<int>(operation.inputs.size()); }
    bool has(int k) const { return k < inputCount() && operation.inputs[k] != noTensor; }
    const TensorEntry& tensor(int k) const;
    const TensorEntry& result(size_t k = 0) const;
    DType resultType(size_t k = 0) const;

    Part input(int k);
    std::vector<Part> inputs();
    /// As `input`, for weights and biases, whose scales the rule sees to. `order` moves their axes.
    Part weights(int k, const std::vector<int>& order = {});
    /// The values of a small constant, within 32 bits.
    std::optional<Dims> integers(int k) const;
    Dims requireIntegers(int k) const;
    int64_t requireInteger(int k) const;
    /// Those values; or else "wired", and then the input is added to `wires`.
    Value attribute(int k, std::vector<Part>& wires);

    /// Options that no rule reads are kept with the node.
    Value option(const std::string& name);
    int64_t integer(const std::string& name) { return option(name).integer(); }
    bool flag(const std::string& name) { return option(name) != 0; }
    /// The attribute for the fused activation, if there is one.
    Fields activation();

    /// With quantized inputs, the node rounds as TFLite does, to the scale of the operation's result.
    std::vector<Part> addAll(std::string_view op, const std::vector<Part>& operands, Fields attrs = {});
    Part add(std::string_view op, const std::vector<Part>& operands, const Fields& attrs = {}) {
        return addAll(op, operands, attrs)[0];
    }
    Part constant(const Tensor& data);
    /// Adds a cast unless it has the type of that result already.
    Part asResult(const Part& value, size_t k = 0);

    struct Added {
        /// With an id that only tells it from the others here.
        Node node;
        std::vector<Part> operands;
    };
    std::vector<Added> added;
    /// For each input that a node reads as it is.
    std::map<int, Wire> wiresOfInputs;
    std::set<std::string> readOptions;
    /// Whether its nodes stand in the graph itself, and not in a block, however many they are.
    bool staysOpen = false;
    /// For the last node's extras.
    Fields remembered;

private:
    Fields withRounding(std::string_view op, const std::vector<Part>& operands, Fields attrs) const;

    const Subgraph& subgraph_;
};

}  // namespace sw::tflite
