#pragma once

#include <set>
#include <span>

#include "core/formats/kit/refusals.h"
#include "core/formats/onnx/model.h"
#include "core/ops/composition.h"
#include "core/ops/fact.h"
#include "core/tensor/error.h"

namespace sw::onnx {

inline constexpr int noInput = -1;

/// An operation as one of our nodes.
struct Translation {
    std::string op;
    Fields attrs;
    /// For each of the node's ports, the operation's input, or `noInput`.
    std::vector<int> inputs;
    /// Whether an attribute that has no effect was left behind.
    bool lossy = false;
    /// For an operation that takes several nodes: their block, which has no name yet.
    BlockPtr block;
    /// How the operation bends the specification, and what is done about it.
    std::vector<std::string> warnings;
};

/// What an import rule reads and builds. Any attribute or input that the rule leaves untouched is unsupported.
class NodeImport {
public:
    /// `facts` has one for each input, null where it is not known.
    NodeImport(const Operation& source, std::span<const Fact* const> facts, int version)
        : operation(source), opset(version), facts_(facts) {}

    const Operation& operation;
    const int opset;

    int inputCount() const { return static_cast<int>(operation.inputs.size()); }
    int outputCount() const { return static_cast<int>(operation.outputs.size()); }
    bool usesOutput(int output) const { return output < outputCount() && !operation.outputs[output].empty(); }
    bool has(int input) const { return input < inputCount() && !operation.inputs[input].empty(); }
    const Fact* factIfKnown(int input) const { return has(input) ? facts_[input] : nullptr; }
    const Fact& fact(int input) const;

    /// Null if it is absent. Floats come as plain numbers.
    Value take(std::string_view attribute);
    int64_t integer(std::string_view attribute, int64_t fallback);
    std::string text(std::string_view attribute, std::string_view fallback);
    Dims integers(std::string_view attribute);
    double real(std::string_view attribute, double fallback);
    /// If it is there, it must be this.
    void require(std::string_view attribute, const Value& value);
    /// For one that has no effect on the result.
    void ignore(std::string_view attribute);
    /// The complaint continues a sentence that begins with the node.
    void warn(std::string complaint) {
        result_.warnings.push_back(std::move(complaint));
        result_.lossy = true;
    }
    void ignoreInput(int input) { readInputs_.insert(input); }

    /// Begins the node, with the operation's first inputs as its own.
    void become(std::string_view op, int inputs = 1, Fields attrs = {});
    void set(std::string_view name, Value value) { result_.attrs.set(name, std::move(value)); }
    /// These three do nothing where the attribute or input is absent. Wired attributes go in their schema's order.
    void copy(std::string_view attribute, std::string_view name);
    void copyFlag(std::string_view attribute, std::string_view name);
    void wire(int input, std::string_view name);
    /// For the next of the node's own ports, where those are not the operation's first inputs.
    void connect(int input);
    /// For a list that was an attribute before it became input 1.
    void copyOrWire(std::string_view attribute, std::string_view name, int wiredSince);

    /// In place of `become`, for an operation that takes several nodes. They become a block, and the node its use.
    Composition parts;
    /// The block's port for an input; unwired if that is absent. A required one is refused then.
    Wire port(int input, const std::string& name);
    Wire requiredPort(int input, const std::string& name);
    /// The node that a standard operator would become, with those of this operation's attributes that are listed.
    Wire partLike(std::string_view type, std::vector<Wire> inputs, std::initializer_list<std::string_view> attributes,
                  const Fields& more = {});
    /// Names and values for the operation's outputs, as far as it has them.
    void results(const std::vector<std::pair<std::string, Wire>>& outputs);

    const Translation& soFar() const { return result_; }
    Translation finish();

private:
    std::span<const Fact* const> facts_;
    std::set<std::string, std::less<>> readAttributes_;
    std::set<int> readInputs_;
    Translation result_;
};

/// ONNX lists every before, then every after.
Value pairsOf(const Dims& flat);
/// Our name for the type of this number.
std::string_view supportedType(int64_t number);

}  // namespace sw::onnx
