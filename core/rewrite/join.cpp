#include "core/rewrite/join.h"

#include <algorithm>

#include "core/graph/edits.h"
#include "core/infer/inlining.h"
#include "core/ops/block_library.h"
#include "core/ops/source_data.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/error.h"
#include "core/tensor/picture_axes.h"

namespace sw {
namespace {

bool fits(const Shape& given, const Shape& taken) {
    return std::ranges::equal(given, taken, std::not_fn(knownDifferent));
}

std::string remedyFor(const TensorType& given, const TensorType& taken) {
    if (given.dtype != taken.dtype || given.quantization != taken.quantization)
        return fmt::format("Put a {} between them", given.quantization ? "dequantize"
                                                    : taken.quantization
                                                        ? "quantize"
                                                        : "cast to " + std::string(toString(taken.dtype)));
    std::vector<int> order = allAxes(given.rank());
    while (given.rank() == taken.rank() && std::ranges::next_permutation(order).found) {
        Shape turned;
        for (const int axis : order) turned.push_back(given.shape[axis]);
        if (fits(turned, taken.shape))
            return fmt::format("Put a transpose with the order {} between them", toJson(order));
    }
    const bool hasSameCount = elementCount(given.shape) == elementCount(taken.shape);
    return hasSameCount || given.rank() != taken.rank()
               ? "Put a reshape between them"
               : "Put a resize between them, or change either model with --shape";
}

void requireFittingJoint(const Graph& first, const Inference& known, const TensorType& taken, const Joint& joint,
                         std::vector<std::string>& notes) {
    const auto suits = [&](const Fact* given) {
        return given && given->typeName() == taken.typeName() && given->quantization == taken.quantization &&
               fits(given->shape, taken.shape);
    };
    const Fact* given = known.fact({first.slotOf(joint.output)});
    if (!given) return;
    const std::string both = fmt::format("the output {} is {}, and the input {} takes {}", quote(joint.output),
                                         toString(*given), quote(joint.input), toString(taken));
    if (suits(given)) {
        const auto staysFree = [](const Size& a, const Size& b) { return a.isNumber() || !b.isNumber(); };
        if (!std::ranges::equal(given->shape, taken.shape, staysFree))
            notes.push_back(both + ", so other sizes may not run");
        return;
    }
    for (const Slot other : nodesWithRole(first, Role::Output))
        if (suits(known.fact({other})))
            throw Error("{}. The output {} fits: say --wire {}", both, quote(first.idOf(other)),
                        quote(first.idOf(other) + "=" + joint.input));
    throw Error("{}. {}", both, remedyFor(*given, taken));
}

/// A model has one set of params and one file of trained weights.
Graph withoutClashes(const Graph& second, const Graph& first) {
    const bool sharesParam = std::ranges::any_of(second.params(), [&](const auto& param) {
        return first.params().find(param.first) && first.params()[param.first] != param.second;
    });
    const Inference inference(second);
    const bool wiresWeights = (first.weights() || second.weights()) && holdsLayers(inference);
    if (!sharesParam && !wiresWeights) return second;
    const auto opens = [&](const NodeAt& at) {
        return wiresWeights && trainingOf(at.inference, at.slot) != Training::NoWeights;
    };
    return inlineBlocks(second, inference, {.opens = opens, .wiresWeights = wiresWeights});
}

/// To the right of the first model's nodes.
double offsetAfter(const Graph& first) {
    constexpr double gap = 300;
    double right = 0;
    for (const Slot slot : first.nodeSlots())
        if (first.position(slot)) right = std::max(right, first.position(slot)->x + gap);
    return right;
}

}  // namespace

Joined joinModels(const Graph& first, const Graph& second, const std::vector<Joint>& joints) {
    const Inference known(first);
    const Graph added = withoutClashes(second, first);
    const Inference knownAdded(added);
    Joined joined{first};
    Graph& model = joined.model;
    std::unordered_map<std::string, Wire> values;
    for (const Joint& joint : joints) {
        if (const Fact* taken = knownAdded.fact({added.slotOf(joint.input)}))
            requireFittingJoint(first, known, *taken, joint, joined.notes);
        const std::vector<Wire>& read = first.find(joint.output)->inputs;
        if (!values.emplace(joint.input, read.empty() ? Wire() : read[0]).second)
            throw Error("the input {} is wired twice", quote(joint.input));
        model.apply(Patch().remove(joint.output).place(joint.output, std::nullopt));
    }
    std::vector<Slot> slots = added.nodeSlots();
    std::erase_if(slots, [&](Slot slot) { return values.contains(added.idOf(slot)); });
    UniqueNames ids;
    for (const NodePtr& node : model.nodes()) ids.claim(node->id);
    for (const Slot slot : slots)
        if (ids.claim(added.idOf(slot))) values[added.idOf(slot)] = {added.idOf(slot)};
    for (const Slot slot : slots) {
        const std::string& id = added.idOf(slot);
        if (values.contains(id)) continue;
        values[id] = {ids.fresh(id)};
        if (trainingOf(knownAdded, slot) != Training::NoWeights)
            joined.notes.push_back(
                fmt::format("the second model's {} is now {}, and its seeded weights change with that name", quote(id),
                            quote(values[id].node)));
        if (knownAdded.checked(slot).isPort())
            joined.notes.push_back(fmt::format("the second model's {} is now {}, since the first has that name",
                                               quote(id), quote(values[id].node)));
    }
    Blocks blocks = model.blocks();
    const double offset = offsetAfter(first);
    Patch patch;
    for (const Slot slot : slots) {
        Node node = *added.node(slot);
        node.id = values.at(node.id).node;
        for (Wire& wire : node.inputs)
            if (const auto value = values.find(wire.node); value != values.end())
                wire = {value->second.node, value->second.port + wire.port};
        bringBlocks(node, added.blocks(), blocks);
        if (const std::optional<Position>& position = added.position(slot))
            patch.place(node.id, Position{position->x + offset, position->y});
        patch.put(std::move(node));
    }
    model.apply(
        patch.append(defineBlocks(model, blocks)).append({{Patch::SetParams{merged(model.params(), added.params())}}}));
    return joined;
}

Graph withByteInput(const Graph& model, const std::string& input) {
    Rewriter rewriter(model, Scope::of(model));
    const Slot slot = model.slotOf(input);
    const Fact* known = rewriter.fact({slot});
    const std::optional<PictureAxes> axes = known ? pictureAxesOf(known->shape, known->roles) : std::nullopt;
    if (!axes || !isFloat(known->dtype))
        throw Error("the input {} is {}, and no picture of floats", quote(input),
                    known ? toString(*known) : "of no known type");
    const Fact fact = *known;
    const PictureRecipe recipe = pictureRecipeOf(rewriter.at(slot).checked().attrs);
    const bool isPlanar = axes->channel && *axes->channel < axes->row;
    Node bytes = *model.node(slot);
    for (const char* name : {"mean", "std", "values", "range"}) bytes.attrs.erase(name);
    bytes.attrs.set("dtype", "uint8");
    std::vector<int> order = allAxes(fact.rank());
    if (isPlanar) {
        Value::List shape = listOf(bytes.attrs["shape"]);
        std::rotate(shape.end() - 3, shape.end() - 2, shape.end());
        std::rotate(order.end() - 3, order.end() - 1, order.end());
        bytes.attrs = merged(bytes.attrs, {{"shape", shape}, {"layout", "NHWC"}});
    }
    rewriter.walk([&](Slot visited) {
        if (visited != slot) return;
        const std::vector<Slot> readers = rewriter.graph().consumers(slot);
        rewriter.become(slot, bytes);
        Wire value = rewriter.add("float", "cast", {{input}}, {{"dtype", toString(fact.dtype)}});
        const auto apply = [&](const char* role, const char* mode, const std::vector<double>& numbers) {
            if (numbers.empty()) return;
            const Tensor operand = Tensor::of(fact.dtype, {std::ssize(numbers)}, {numbers.begin(), numbers.end()});
            value = rewriter.add(role, "eltwise", {value, rewriter.addConstant(std::string(role) + "_by", operand)},
                                 {{"mode", mode}});
        };
        apply("scaled", "div", {255});
        apply("centred", "sub", recipe.mean);
        apply("standardized", "div", recipe.deviation);
        if (isPlanar) value = rewriter.add("planes", "transpose", {value}, {{"order", order}});
        for (const Slot reader : readers) {
            Node node = rewriter.node(reader);
            std::ranges::replace(node.inputs, Wire{input}, value);
            rewriter.become(reader, std::move(node));
        }
    });
    return rewriter.finish();
}

}  // namespace sw
