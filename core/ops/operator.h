#pragma once

#include <functional>
#include <span>

#include "core/graph/node.h"
#include "core/ops/attributes.h"
#include "core/ops/fact.h"
#include "core/ops/remedy.h"

namespace sw {

class NodeView;
class Rule;
class Lowering;
struct WiredForm;

namespace prim {
class Ref;
}

/// Groups operators in the palette, and gives nodes their colour.
enum class Family { Data, Arithmetic, Layer, Window, Layout, Type, Sizes, Foreign, Signal, Control };

/// What the rest of the program must know of a few operators.
enum class Role {
    Compute,
    Input,
    Constant,
    Output,
    Opaque,
    ShapeOf,  ///< It reads no elements.
    // These use blocks. They have no rule or lowering, since inference and runs go into the block instead.
    Block,
    If,
    Loop,
    Scan,
};

std::string_view toString(Family family);

struct InputSpec {
    std::string name;
    bool optional = false;
    Wiring wiring = Wiring::Never;
};

/// The inputs that a node takes, given its attributes.
struct InputList {
    std::vector<InputSpec> ports;
    /// Whether further inputs may be added.
    bool open = false;
};

/// How a new node begins, so that it runs at once.
struct Starter {
    Fields attrs;
    /// The attributes of a constant to make for each input after the first, such as a bias.
    std::vector<Fields> constants;
    /// How many of its first inputs read the same value, where it needs no constants.
    int sharedInputs = 1;
};

/// The inputs whose elements an operator only moves about. Named sizes among their values then pass through it.
enum class Moves { Nothing, First, AllButFirst, All };

/// What becomes of the meaning of an input's axes.
enum class Axes {
    Kept,      ///< A result of the same rank has the same axes.
    Reshaped,  ///< Only equal sizes tell which axes stayed.
    Permuted,  ///< By the attribute `order`.
};

/// How an operator owns its weights, in place of reading them from wires. See core/ops/layer.h.
struct LayerRules {
    /// The attribute that makes it do so. Empty if it always does.
    std::string_view attribute;
    /// Those that apply only then.
    std::vector<std::string_view> attributes;
    /// Its ports then.
    InputList inputs;
    std::function<WiredForm(const Rule&)> form;
    /// Optional. The attributes that make a node with wired weights, which may be missing, own weights like them.
    std::function<Fields(const NodeView&)> adopt;
};

/// Attributes that have an effect only while another has one of some values.
struct Condition {
    std::vector<std::string_view> attributes;
    std::string_view other;
    /// None means any but false, as long as it is given.
    std::vector<Value> values;
};

/// Everything about an operator. Validation, the editor, the manual and all backends derive from this.
struct Operator {
    std::string_view name;
    Family family = Family::Arithmetic;
    /// One line.
    std::string_view help;
    /// Other words that people search for.
    std::string_view aliases;
    InputList inputs;
    std::vector<AttributeSpec> attributes;

    /// For the inspector, which hides the attributes that do not apply.
    std::vector<Condition> conditions;
    /// Replaces `inputs` where they depend on the attributes, or on how many are written. Wired attributes follow.
    std::function<InputList(const Attributes&, int written)> inputsFor;
    /// Optional: one if absent.
    std::function<int(const Attributes&)> outputCount;
    /// Optional checks of attributes against each other. They run even when the inputs are not known.
    std::function<void(const Rule&)> validate;
    /// The shape rule. It gives no outputs where their ranks depend on values that are not known yet.
    /// A size that depends on values stays unknown even in a run, until the lowering has found it.
    std::function<std::vector<Fact>(const Rule&)> infer;
    /// Absent for `input`, whose data comes from outside the graph.
    std::function<std::vector<prim::Ref>(const Lowering&)> lower;
    /// Optional. The telling attributes in one short line: "avg 3×3 /2".
    std::function<std::string(const Attributes&)> caption;
    /// Optional. Given the first input, or null if there is none yet.
    std::function<Starter(const Fact*)> start;
    /// Optional. Suits that to a mode that has been chosen in place of the usual one.
    std::function<void(Starter&, const Fact*)> startMode;
    /// Arithmetic operations for each element of the first result; none if absent. A multiply-add counts as two.
    std::function<Size(const Rule&)> work;
    /// Optional. Ideas of its own for a problem that its shape rule found.
    std::function<std::vector<Remedy>(const NodeView&, const Problem&)> remedies;
    LayerRules layer;
    Axes axes = Axes::Kept;
    Moves moves = Moves::Nothing;
    Role role = Role::Compute;
    /// Whether its rule sees to sequences and optionals. Any other is never given one.
    bool takesSequences = false;
    /// Left out of the palette, and found by search.
    bool isRare = false;
};

/// In the palette's order.
std::span<const Operator> allOperators();
/// In any letter case; null if there is none.
const Operator* findOperator(std::string_view name);
/// Whether the attribute has an effect, given the others.
bool applies(const Operator& op, const Attributes& attrs, std::string_view attribute);
/// `Role::Compute` for an unknown operator.
Role roleOf(const Node& node);

}  // namespace sw
