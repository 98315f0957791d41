#include <cmath>

#include "core/ops/catalogue.h"
#include "core/ops/functions.h"
#include "core/ops/indices.h"
#include "core/ops/layer_kit.h"
#include "core/primitives/products.h"

// Recurrent layers, with ONNX's order of gates. The steps are written out, so that a device runs them unattended.
namespace sw::ops {
namespace {

enum RecurrentPort { Steps, InputWeights, StateWeights, Biases, Lengths, FirstState, FirstCell, Peepholes };

/// What differs between the three.
struct CellKind {
    int gates;
    std::vector<std::string_view> activations;
    /// For each of our gates, its place in PyTorch's order.
    Dims torchGates;

    bool hasMemory() const { return gates == 4; }
};

int directionsOf(const Attributes& attrs) {
    return attrs.is("direction", "both") ? 2 : 1;
}

std::vector<Fact> inferRecurrent(const Rule& rule, const CellKind& kind) {
    rule.requireFloat(Steps);
    rule.requireAllOfOneType({Steps, InputWeights, StateWeights, Biases, FirstState, FirstCell, Peepholes});
    const bool batchFirst = rule.attrs.boolean("batch_first");
    const int directions = directionsOf(rule.attrs);
    rule.requireRank(Steps, 3, batchFirst ? "batch, steps and features" : "steps, batch and features");
    rule.requireRank(StateWeights, 3, "directions, gates times units, and units");
    rule.requireLength("activations", directions * std::ssize(kind.activations), "function of each direction");
    const Shape& data = rule.input(Steps).shape;
    const Size& units = rule.input(StateWeights).shape[2];
    const Size& batch = data[batchFirst ? 0 : 1];
    const Shape state = batchFirst ? Shape{batch, directions, units} : Shape{directions, batch, units};
    const auto require = [&](int port, const Shape& shape, std::string_view what) {
        if (!rule.isWired(port)) return;
        const std::string because = fmt::format("{} of shape {}", what, toString(shape));
        rule.requireRank(port, static_cast<int>(shape.size()), because);
        for (int axis = 0; axis < std::ssize(shape); ++axis) rule.requireSize({port, axis}, shape[axis], because);
    };
    require(StateWeights, {directions, units * kind.gates, units}, "recurrence weights");
    require(InputWeights, {directions, units * kind.gates, data[2]}, "weights");
    require(Biases, {directions, units * kind.gates * 2}, "biases");
    require(Lengths, {batch}, "lengths");
    require(FirstState, state, "a state");
    require(FirstCell, state, "a cell");
    require(Peepholes, {directions, units * 3}, "peepholes");
    if (rule.isWired(Lengths)) rule.requireIndices(Lengths);
    std::vector<Fact> outputs(kind.hasMemory() ? 3 : 2, withShape(rule.input(Steps), state));
    outputs[0].shape.insert(outputs[0].shape.begin() + (batchFirst ? 1 : 0), data[batchFirst ? 1 : 0]);
    return outputs;
}

struct CellState {
    Ref hidden;
    Ref memory;
};

/// One direction of a layer.
class Cell {
public:
    Cell(const Lowering& node, const CellKind& kind, int direction)
        : node_(node),
          kind_(kind),
          direction_(direction),
          units_(node.input(StateWeights).dims()[2]),
          recurrence_(own(StateWeights).transpose({1, 0})) {
        // Alphas and betas go, in order, to the functions that take one.
        const std::vector<double> alphas = node.attrs.reals("alphas");
        const std::vector<double> betas = node.attrs.reals("betas");
        auto alpha = alphas.begin();
        auto beta = betas.begin();
        for (size_t k = 0; k < (direction + 1) * kind.activations.size(); ++k) {
            const std::string_view name = node.attrs.has("activations") ? node.attrs["activations"].list()[k].text()
                                                                        : kind.activations[k % kind.activations.size()];
            ActivationMode function = rowOf(activationModes(), name);
            if (function.alpha && alpha != alphas.end()) function.alpha = *alpha++;
            if (function.beta && beta != betas.end()) function.beta = *beta++;
            if (k >= direction * kind.activations.size()) functions_.push_back(function);
        }
    }

    /// All that goes into the gates apart from the state, for every step at once.
    Ref drive(Ref steps) const {
        const Ref product = prim::matmul(steps, own(InputWeights).transpose({1, 0}));
        if (!node_.isWired(Biases)) return product;
        const int64_t width = units_ * kind_.gates;
        const int64_t added = resetsLast() ? 2 * units_ : width;
        return product +
               (own(Biases).narrow(0, 0, width) + own(Biases).narrow(0, width, added).pad({0}, {width - added}, 0));
    }

    CellState step(Ref driven, const CellState& state) const {
        if (kind_.gates == 3) return {gatedStep(driven, state.hidden), state.memory};
        const Ref gates = driven + prim::matmul(state.hidden, recurrence_);
        if (!kind_.hasMemory()) return {apply(0, gates), state.memory};
        const auto gate = [&](int index, Ref memory) {
            return apply(0, node_.isWired(Peepholes) ? part(gates, index) + memory * part(own(Peepholes), index)
                                                     : part(gates, index));
        };
        const Ref input = gate(0, state.memory);
        const Ref forget = node_.attrs.boolean("input_forget") ? input.like(1) - input : gate(2, state.memory);
        const Ref memory = forget * state.memory + input * apply(1, part(gates, 3));
        return {gate(1, memory) *
                    functions_[2].apply(memory, functions_[2].alpha.value_or(0), functions_[2].beta.value_or(0)),
                memory};
    }

private:
    Ref own(int port) const { return node_.input(port).widen().at(0, direction_); }
    Ref part(Ref all, int index, int count = 1) const {
        return all.narrow(all.rank() - 1, index * units_, count * units_);
    }
    bool resetsLast() const { return kind_.gates == 3 && node_.attrs.boolean("linear_before_reset"); }

    Ref apply(size_t function, Ref x) const {
        if (node_.attrs.has("clip")) x = clamped(x, -node_.attrs.real("clip"), node_.attrs.real("clip"));
        return functions_[function].apply(x, functions_[function].alpha.value_or(0),
                                          functions_[function].beta.value_or(0));
    }

    Ref gatedStep(Ref driven, Ref hidden) const {
        const Ref fed = prim::matmul(hidden, part(recurrence_, 0, resetsLast() ? 3 : 2));
        const Ref update = apply(0, part(driven, 0) + part(fed, 0));
        const Ref reset = apply(0, part(driven, 1) + part(fed, 1));
        const Ref recalled = !resetsLast()
                                 ? prim::matmul(reset * hidden, part(recurrence_, 2))
                                 : reset * (node_.isWired(Biases) ? part(fed, 2) + part(own(Biases), 5) : part(fed, 2));
        return (update.like(1) - update) * apply(1, part(driven, 2) + recalled) + update * hidden;
    }

    const Lowering& node_;
    const CellKind& kind_;
    int direction_;
    int64_t units_;
    Ref recurrence_;
    std::vector<ActivationMode> functions_;
};

/// Every step's state as [steps, batch, units], then the last state and the last cell.
std::array<Ref, 3> runDirection(const Lowering& node, const CellKind& kind, int direction) {
    const bool batchFirst = node.attrs.boolean("batch_first");
    const Ref steps = node.input(Steps).widen().moveAxis(batchFirst ? 1 : 0, 0);
    const int64_t count = steps.dims()[0];
    constexpr int64_t mostSteps = 100'000;
    if (count > mostSteps)
        Rule::fail(Code::TooLarge, {Steps}, "has {} steps, and the most is {}. Run it on parts, and hand the state on.",
                   count, mostSteps);
    const Dims dims{steps.dims()[1], node.input(StateWeights).dims()[2]};
    const auto lengths =
        node.isWired(Lengths) ? std::optional(checkedLengths(node.input(Lengths), count).withAxis(1)) : std::nullopt;
    const auto inOrder = [&](Ref x) {
        if (direction == 0 && !node.attrs.is("direction", "reverse")) return x;
        return lengths ? reversedWithin(x, 0, *lengths) : x.reversed(0);
    };
    const auto first = [&](int port) {
        return node.isWired(port) ? node.input(port).widen().at(batchFirst ? 1 : 0, direction)
                                  : node.builder.filled(steps.dtype(), dims, 0);
    };

    const Cell cell(node, kind, direction);
    const Ref driven = inOrder(cell.drive(steps));
    CellState state{first(FirstState), first(FirstCell)};
    std::vector<Ref> all{node.builder.filled(steps.dtype(), {0, dims[0], dims[1]}, 0)};
    for (int64_t step = 0; step < count; ++step) {
        const CellState next = cell.step(driven.at(0, step), state);
        const auto whileRunning = [&](Ref value, Ref otherwise) {
            return lengths ? prim::select(greater(*lengths, step), value, otherwise) : value;
        };
        all.push_back(whileRunning(next.hidden, steps.like(0)).withAxis(0));
        state = {whileRunning(next.hidden, state.hidden), whileRunning(next.memory, state.memory)};
    }
    return {inOrder(prim::concat(all, 0)), state.hidden, state.memory};
}

std::vector<Ref> lowerRecurrent(const Lowering& node, const CellKind& kind) {
    std::vector<std::vector<Ref>> parts(node.results.size());
    for (int direction = 0; direction < directionsOf(node.attrs); ++direction) {
        const std::array<Ref, 3> results = runDirection(node, kind, direction);
        for (size_t port = 0; port < parts.size(); ++port)
            parts[port].push_back(results[port].withAxis(port == 0 ? 1 : 0));
    }
    std::vector<Ref> outputs;
    for (const std::vector<Ref>& directions : parts) {
        const int axis = outputs.empty() ? 1 : 0;
        const Ref joined = prim::concat(directions, axis).cast(node.resultType());
        outputs.push_back(node.attrs.boolean("batch_first") ? joined.moveAxis(axis + 1, 0) : joined);
    }
    return outputs;
}

/// The weights, recurrence and biases of one of PyTorch's stacked layers, as our wired operator takes them.
std::array<Wire, 3> ownRecurrentWeights(WiredForm& form, const Attributes& attrs, const CellKind& kind, int64_t layer,
                                        int64_t features) {
    const int64_t units = attrs.integer("units");
    const int64_t rows = elementCount(Dims{units, kind.gates});
    std::array<std::vector<Wire>, 3> parts;
    for (int direction = 0; direction < directionsOf(attrs); ++direction) {
        const auto own = [&](size_t part, std::string_view name, const Dims& dims) {
            const Wire whole = form.own({fmt::format("{}_l{}{}", name, layer, direction == 0 ? "" : "_reverse"), dims,
                                         0, 1 / std::sqrt(static_cast<double>(units))});
            for (const int64_t gate : kind.torchGates)
                parts[part].push_back(form.steps.slice(whole, 0, gate * units, (gate + 1) * units));
        };
        own(0, "weight_ih", {rows, features});
        own(1, "weight_hh", {rows, units});
        if (!attrs.boolean("use_bias")) continue;
        own(2, "bias_ih", {rows});
        own(2, "bias_hh", {rows});
    }
    const auto joined = [&](size_t part, const std::string& id, const Dims& shape) {
        if (parts[part].empty()) return Wire();
        return form.steps.add(id, "reshape", {form.steps.add("gates", "concat", parts[part], {{"axis", 0}})},
                              {{"shape", shape}});
    };
    return {joined(0, "weights", {-1, rows, features}), joined(1, "recurrence", {-1, rows, units}),
            joined(2, "biases", {directionsOf(attrs), -1})};
}

/// As PyTorch's layers: the directions lie side by side in the features, and the states of all layers are stacked.
WiredForm recurrentForm(const Rule& rule, const CellKind& kind, std::string_view op) {
    const Attributes& attrs = rule.attrs;
    const bool batchFirst = attrs.boolean("batch_first");
    rule.requireFloat(Steps);
    rule.requireRank(Steps, 3, batchFirst ? "batch, steps and features" : "steps, batch and features");
    int64_t features = fixedSize(rule, {Steps, 2}, "features");
    const int64_t directions = directionsOf(attrs);
    const int states = kind.hasMemory() ? 2 : 1;
    for (int port = 1; port <= states; ++port) {
        if (!rule.isWired(port)) continue;
        rule.requireRank(port, 3, "layers times directions, batch and units");
        rule.requireSize({port, 0}, attrs.integer("layers") * directions, "a state for each layer and direction");
    }
    WiredForm form{rule.input(Steps).dtype};
    Composition& steps = form.steps;
    Wire data = batchFirst ? steps.transpose(WiredForm::input(Steps), {1, 0, 2}) : WiredForm::input(Steps);
    std::vector<std::vector<Wire>> lastStates(states);
    for (int64_t layer = 0; layer < attrs.integer("layers"); ++layer) {
        const auto [weights, recurrence, biases] = ownRecurrentWeights(form, attrs, kind, layer, features);
        std::vector inputs{data, weights, recurrence, biases, Wire()};
        for (int port = 1; port <= states; ++port)
            inputs.push_back(rule.isWired(port)
                                 ? steps.slice(WiredForm::input(port), 0, layer * directions, (layer + 1) * directions)
                                 : Wire());
        const Wire run = steps.add(
            std::string(op), op, inputs,
            {{"direction", attrs["direction"]}, {"linear_before_reset", kind.gates == 3 ? Value(true) : Value()}});
        for (int port = 1; port <= states; ++port) lastStates[port - 1].push_back({run.node, port});
        features = elementCount(Dims{directions, attrs.integer("units")});
        data = steps.reshape(steps.transpose(run, {0, 2, 1, 3}), {0, 0, features});
    }
    form.outputs = {batchFirst ? steps.transpose(data, {1, 0, 2}) : data};
    for (const std::vector<Wire>& each : lastStates)
        form.outputs.push_back(each.size() == 1 ? each[0] : steps.add("states", "concat", each, {{"axis", 0}}));
    return form;
}

void validateRecurrent(const Rule& rule, const Operator& op) {
    if (!rule.attrs.has("units")) return;
    requireDefaults(rule, op, {"activations", "alphas", "betas", "clip"});
    if (op.name == "lstm") requireDefaults(rule, op, {"input_forget"});
    if (rule.attrs.is("direction", "reverse"))
        Rule::failAttribute("direction", "owns its weights, and such a layer goes forward or both ways");
    constexpr int64_t mostLayers = 64;
    if (rule.attrs.integer("layers") > mostLayers)
        Rule::failAttribute("layers", "has {} layers, and the most is {}", rule.attrs.integer("layers"), mostLayers);
}

Operator recurrentOperator(const CellKind& kind, Operator op) {
    using enum AttributeType;
    op.family = Family::Layer;
    op.inputs = {{{"data"}, {"weights"}, {"recurrence"}, {"biases", true}, {"lengths", true}, {"state", true}}};
    if (kind.hasMemory()) op.inputs.ports.insert(op.inputs.ports.end(), {{"cell", true}, {"peepholes", true}});
    std::vector<std::string_view> functions = namesOf(activationModes());
    std::erase(functions, "prelu");
    op.attributes.insert(
        op.attributes.begin(),
        {{.name = "units",
          .help = "Makes it own its weights, for a state of this size. Its inputs and results are then as in PyTorch.",
          .minimum = 1},
         {.name = "layers", .help = "Stacks so many layers of those weights.", .fallback = 1, .minimum = 1},
         useBiasAttribute(),
         {.name = "direction",
          .type = Choice,
          .help = "Which way it goes through the steps.",
          .fallback = "forward",
          .words = {"forward", "reverse", "both"}},
         {"batch_first", Bool, "The batch is the first axis of the data, the states and the results.", false},
         {.name = "activations",
          .type = Choices,
          .help = "The functions of each direction in turn, in place of the usual ones.",
          .words = functions},
         {"alphas", Reals, "For those of the functions that take one, in order."},
         {"betas", Reals, "Likewise."},
         {"clip", Real, "Bounds what goes into each gate, on both sides of zero."}});
    op.outputCount = [kind](const Attributes&) { return kind.hasMemory() ? 3 : 2; };
    op.infer = [kind](const Rule& rule) { return inferRecurrent(rule, kind); };
    op.lower = [kind](const Lowering& node) { return lowerRecurrent(node, kind); };
    op.caption = [](const Attributes& attrs) {
        return attrs.is("direction", "forward") ? "" : attrs.word("direction");
    };
    op.start = [](const Fact*) { return Starter{{{"units", 32}, {"batch_first", true}}}; };
    op.validate = [name = op.name](const Rule& rule) { validateRecurrent(rule, *findOperator(name)); };
    op.conditions = {
        {{"activations", "alphas", "betas", "clip", "input_forget", "linear_before_reset"}, "units", {Value()}}};
    op.axes = Axes::Reshaped;
    op.work = [kind](const Rule& rule) {
        return (rule.input(Steps).shape[2] + rule.input(StateWeights).shape[2]) * 2 * kind.gates;
    };
    InputList ports{{{"data"}, {"state", true}}};
    if (kind.hasMemory()) ports.ports.push_back({"cell", true});
    const auto form = [kind, name = op.name](const Rule& rule) { return recurrentForm(rule, kind, name); };
    const auto adopt = [](const NodeView& node) {
        return Fields{{"units", sizeOr(node.isWired(StateWeights) ? &node.fact(StateWeights) : nullptr, 2, 32)}};
    };
    return withLayer(std::move(op), {"units", {"layers", "use_bias"}, ports, form, adopt});
}

}  // namespace

Operator lstm() {
    return recurrentOperator(
        {4, {"sigmoid", "tanh", "tanh"}, {0, 3, 1, 2}},
        {.name = "lstm",
         .help = "Long short-term memory, with gates in the order input, output, forget, cell. It gives every state, "
                 "the last, and the last cell.",
         .aliases = "recurrent",
         .attributes = {{"input_forget", AttributeType::Bool, "Forgets exactly what the input gate lets in.", false}}});
}

Operator gru() {
    return recurrentOperator(
        {3, {"sigmoid", "tanh"}, {1, 0, 2}},
        {.name = "gru",
         .help =
             "A gated recurrent unit, with gates in the order update, reset, new. It gives every state, and the last.",
         .aliases = "recurrent",
         .attributes = {{"linear_before_reset", AttributeType::Bool,
                         "Resets after the state's product, as PyTorch does.", false}}});
}

Operator rnn() {
    return recurrentOperator({1, {"tanh"}, {0}},
                             {.name = "rnn",
                              .help = "A plain recurrent layer. It gives every state, and the last.",
                              .aliases = "recurrent elman",
                              .isRare = true});
}

}  // namespace sw::ops
