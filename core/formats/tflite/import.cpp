#include <algorithm>
#include <unordered_set>

#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/placement.h"
#include "core/formats/tflite/remembered.h"
#include "core/formats/tflite/tflite.h"
#include "core/graph/unique_names.h"
#include "core/infer/uses.h"
#include "core/ops/block_library.h"
#include "core/ops/constants.h"
#include "core/primitives/transposed_tensor.h"
#include "core/tensor/limits.h"

namespace sw::tflite {
namespace {

/// The converter joins the names of all that it fused, with semicolons.
std::string shortNameOf(const TensorEntry& tensor, std::string_view otherwise) {
    const std::string first = tensor.name.substr(0, tensor.name.find(';'));
    return first.empty() ? std::string(otherwise) : first;
}

Value::List declaredShape(const TensorEntry& tensor) {
    Value::List shape;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
        shape.push_back(!tensor.signature.empty() && tensor.signature[axis] < 0 ? Value() : Value(tensor.shape[axis]));
    return shape;
}

Fields declaredType(const TensorEntry& tensor) {
    Fields type{{"dtype", tensor.type}, {"shape", declaredShape(tensor)}};
    const std::optional<Quantization> grid = quantizationOf(tensor);
    return grid ? merged(type, {{"scale", grid->scale}, {"zero_point", grid->zeroPoint}}) : type;
}

Tensor withAxesMoved(const Tensor& data, const std::vector<int>& order) {
    if (order.empty()) return data;
    Dims dims;
    for (const int axis : order) dims.push_back(data.dims()[axis]);
    const auto move = [=] { return prim::transposed(data, order); };
    return data.isLoaded() ? move() : Tensor::deferred(data.dtype(), dims, move);
}

/// What the subgraphs of a model share while they are imported.
class ModelImport {
public:
    explicit ModelImport(const Model& itsModel) : model(itsModel), states_(model.subgraphs.size()) {
        scope.blocks = index_;
        for (size_t index = 0; index < model.subgraphs.size(); ++index) {
            const std::string& name = model.subgraphs[index].name;
            names.push_back(blockNames_.fresh(name.empty() ? fmt::format("subgraph_{}", index) : name));
        }
    }

    const std::string& subgraph(int64_t index);

    std::string addOwnBlock(const std::string& wanted, const std::vector<Node>& nodes) {
        std::vector<NodePtr> shared;
        shared.reserve(nodes.size());
        for (const Node& node : nodes) shared.push_back(std::make_shared<const Node>(node));
        const auto block = std::make_shared<const Graph>(shared);
        const bool isTaken =
            std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(wanted); });
        std::string name = addBlock(blocks, isTaken ? blockNames_.fresh(wanted + "_operator") : wanted, block);
        if (!index_->find(name)) index_->add(name, block);
        return name;
    }

    const Model& model;
    Scope scope;
    Blocks blocks;
    /// By subgraph.
    std::vector<std::string> names;

private:
    enum class State : uint8_t { Waiting, Open, Done };

    std::shared_ptr<BlockIndex> index_ = std::make_shared<BlockIndex>(Blocks());
    UniqueNames blockNames_;
    std::vector<State> states_;
    int depth_ = 0;
};

class SubgraphImport : public ImportTarget {
public:
    SubgraphImport(ModelImport& context, int index)
        : context_(context),
          index_(index),
          subgraph_(context.model.subgraphs[index]),
          values_(subgraph_.tensors.size()),
          stored_(subgraph_.tensors.size(), noTensor) {}

    std::vector<NodePtr> nodes() {
        // These names are what users give and get, so they have first call on ids.
        for (const int tensor : subgraph_.inputs) addInput(tensor);
        std::vector<std::string> outputIds;
        outputIds.reserve(subgraph_.outputs.size());
        for (const int tensor : subgraph_.outputs) outputIds.push_back(portId(tensor, "output"));
        for (const Operation& operation : subgraph_.operations) addOperation(operation);
        for (size_t k = 0; k < outputIds.size(); ++k) {
            const int tensor = subgraph_.outputs[k];
            Fields remembered = aliasesOf(tensor, &Signature::outputs);
            if (outputIds[k] != subgraph_.tensors[tensor].name)
                remembered.append("outputs", Value::List{subgraph_.tensors[tensor].name});
            add({outputIds[k], "output", {keptValueOf(tensor)}}, remembered);
        }
        return withoutUnreadWeights();
    }

    Part valueOf(int tensor, const std::vector<int>& order) override {
        if (values_[tensor]) return *values_[tensor];
        if (const auto known = weights_.find({tensor, order}); known != weights_.end()) return known->second;
        const Part made =
            stored_[tensor] == noTensor || dataOf(tensor) ? addConstant(tensor, order) : addWidening(tensor, order);
        weightIds_.insert(made.wire.node);
        return weights_[{tensor, order}] = made;
    }

    bool isWeight(int tensor) const override { return dataOf(tensor) || stored_[tensor] != noTensor; }

    const Tensor* dataOf(int tensor) const override {
        const bool isDensified =
            stored_[tensor] != noTensor && subgraph_.tensors[stored_[tensor]].type == subgraph_.tensors[tensor].type;
        const std::optional<Tensor>& data = subgraph_.tensors[isDensified ? stored_[tensor] : tensor].data;
        return data && !values_[tensor] ? &*data : nullptr;
    }

    Part scalesOf(int tensor) override {
        const std::vector<float>& steps = subgraph_.tensors[tensor].scales.steps;
        Node node = constantNode(Tensor::of(DType::Float32, {std::ssize(steps)}, {steps.begin(), steps.end()}));
        node.id = ids_.fresh(shortNameOf(subgraph_.tensors[tensor], "weights") + "_scales");
        weightIds_.insert(node.id);
        return addTyped(std::move(node), {}, {})[0];
    }

    std::string subgraph(int64_t index) override { return context_.subgraph(index); }
    std::string addBlock(const std::string& wanted, const std::vector<Node>& nodes) override {
        return context_.addOwnBlock(wanted, nodes);
    }
    const Scope& scope() const override { return context_.scope; }

private:
    void add(Node node, const Fields& remembered) {
        if (!remembered.empty()) node.extras.set(extrasKey, remembered);
        nodes_.push_back(std::move(node));
    }

    Parts addTyped(Node node, std::vector<const Fact*> inputs, const Fields& remembered) {
        const TypedNode typed(node, std::move(inputs), {}, node.id);
        for (const Problem& problem : typed.findings.problems)
            if (problem.severity == Severity::Error) throw Error("{}", describe(node, problem));
        Parts results;
        for (int port = 0; const Fact& fact : typed.findings.outputs) results.push_back({{node.id, port++}, fact});
        add(std::move(node), remembered);
        return results;
    }

    /// Their names, where the node's id does not say them; and with `withScales`, the scales that their types lack.
    Fields rememberTensors(const std::vector<int>& tensors, const std::string& id, bool withScales = false) const {
        Value::List entries;
        for (const int index : tensors) {
            const TensorEntry& tensor = subgraph_.tensors[index];
            const Fields scales = withScales && !quantizationOf(tensor) ? scalesFields(tensor.scales) : Fields();
            entries.push_back(scales.empty() ? Value(tensor.name) : Value(merged({{"name", tensor.name}}, scales)));
        }
        return entries == Value::List{id} ? Fields() : Fields{{"outputs", entries}};
    }

    std::string portId(int tensor, const std::string& otherwise) {
        const std::string& name = subgraph_.tensors[tensor].name;
        return ids_.fresh(name.empty() ? otherwise : name);
    }

    Fields aliasesOf(int tensor, Signature::Aliases Signature::* side) {
        Fields aliases;
        for (const Signature& signature : context_.model.signatures) {
            if (signature.subgraph != index_) continue;
            // Two ports may give one tensor, each under a name of its own.
            for (const auto& alias : signature.*side)
                if (alias.second == tensor && !aliases.find(signature.key) && takenAliases_.insert(&alias).second)
                    aliases.append(signature.key, alias.first);
        }
        return aliases.empty() ? aliases : Fields{{"aliases", aliases}};
    }

    static Node foreignSource(std::string_view kind, const TensorEntry& tensor) {
        const std::string reason =
            parseDType(tensor.type) ? "it has too many axes" : fmt::format("the type {} is not supported", tensor.type);
        return {.op = "opaque",
                .attrs = {{"op_type", kind}, {"reason", reason}, {"outputs", Value::List{declaredType(tensor)}}}};
    }

    void addInput(int index) {
        const TensorEntry& tensor = subgraph_.tensors[index];
        Node node =
            tensor.dtype() ? Node{.op = "input", .attrs = declaredType(tensor)} : foreignSource("input", tensor);
        node.id = portId(index, "input");
        Fields remembered = merged(rememberTensors({index}, node.id, true), aliasesOf(index, &Signature::inputs));
        if (!tensor.dtype()) remembered.set("source", "input");
        if (Value::List shape = declaredShape(tensor); tensor.dtype() && !tensor.signature.empty()) {
            if (shape[0].isNull()) shape[0] = "batch";
            // The file does not say that the batches of two inputs are equal.
            node.attrs = merged(node.attrs, {{"shape", shape}, {"strict_names", false}});
            remembered.set("shape", tensor.shape);
        }
        values_[index] = addTyped(std::move(node), {}, remembered)[0];
    }

    Part addConstant(int index, const std::vector<int>& order) {
        const TensorEntry& tensor = subgraph_.tensors[index];
        const Tensor* data = dataOf(index);
        if (!data && elementCount(tensor.shape) > 0)
            throw Error("tensor {} is read before any operator gives it", quote(tensor.name));
        Node node = tensor.dtype()
                        ? constantNode(withAxesMoved(data ? *data : Tensor(*tensor.dtype(), tensor.shape), order)
                                           .withQuantization(quantizationOf(tensor)))
                        : foreignSource("constant", tensor);
        node.id = ids_.fresh(shortNameOf(tensor, "constant"));
        Fields remembered = rememberTensors({index}, node.id);
        if (!tensor.dtype()) {
            if (data) node.attachment = std::make_shared<const Attachment>(Attachment{*data});
            remembered.set("source", "constant");
        }
        return addTyped(std::move(node), {}, remembered)[0];
    }

    /// Of `float16` or quantized weights, which stay as they are stored.
    Part addWidening(int index, const std::vector<int>& order) {
        const Part narrow = valueOf(stored_[index], order);
        const Scales& scales = subgraph_.tensors[stored_[index]].scales;
        Node node{ids_.fresh(shortNameOf(subgraph_.tensors[index], "weights")), "dequantize", {narrow.wire}};
        const Fields remembered = rememberTensors({index}, node.id);
        if (scales.steps.empty()) node = {node.id, "cast", node.inputs, {{"dtype", "float32"}}};
        if (scales.steps.size() < 2) return addTyped(node, {&narrow.fact}, remembered)[0];
        const Part steps = scalesOf(stored_[index]);
        node.inputs.push_back(steps.wire);
        node.attrs = {{"scale", "wired"},
                      {"axis", order.empty() ? scales.axis : std::ranges::find(order, scales.axis) - order.begin()}};
        return addTyped(node, {&narrow.fact, &steps.fact}, remembered)[0];
    }

    /// Its nodes are made when they are read, since a convolution wants their axes in another order.
    bool onlyUnpacksWeights(const Operation& operation) const {
        if (operation.isCustom || operation.inputs.size() != 1 || operation.outputs.size() != 1 ||
            operation.inputs[0] == noTensor || !dataOf(operation.inputs[0]))
            return false;
        const TensorEntry& from = subgraph_.tensors[operation.inputs[0]];
        const TensorEntry& to = subgraph_.tensors[operation.outputs[0]];
        if (from.shape != to.shape || !from.dtype() || isWeight(operation.outputs[0]) || values_[operation.outputs[0]])
            return false;
        if (operation.type == "DENSIFY") return from.type == to.type && from.data;
        const Scales& scales = from.scales;
        const bool isPerAxis = from.type == "int8" && scales.steps.size() > 1 && scales.axis >= 0 &&
                               scales.axis < std::ssize(from.shape) &&
                               std::ranges::count(scales.zeroPoints, 0) == from.shape[scales.axis] &&
                               std::ssize(scales.steps) == from.shape[scales.axis];
        return operation.type == "DEQUANTIZE" && to.type == "float32" &&
               (from.type == "float16" || quantizationOf(from) || isPerAxis);
    }

    /// For a reader that knows nothing of scales, so that a constant must remember its own.
    Wire keptValueOf(int tensor) {
        const Wire wire = valueOf(tensor, {}).wire;
        if (dataOf(tensor) && !subgraph_.tensors[tensor].scales.steps.empty()) keptScales_[wire.node] = tensor;
        return wire;
    }

    std::string idFor(const Operation& operation) {
        std::string kind = operation.type.empty() ? "operator" : operation.type;
        std::ranges::transform(kind, kind.begin(), [](unsigned char letter) { return std::tolower(letter); });
        std::string named = operation.outputs.empty() ? "" : shortNameOf(subgraph_.tensors[operation.outputs[0]], "");
        if (ids_.claim(named)) return named;
        return ids_.fresh(named.find('/') == std::string::npos ? kind : named);
    }

    void addTranslated(const Operation& operation, const std::string& id) {
        const auto rule = allRules().imports.find(operation.type);
        if (operation.isCustom || rule == allRules().imports.end()) throw Unsupported("the operator is not supported");
        for (const auto& [name, value] : operation.options)
            if (name.starts_with("field ") && value != 0) throw Unsupported("it has an option that is not known");
        OperationImport imported(operation, subgraph_, *this);
        const Parts results = rule->second.apply(imported);
        Placement placed = place(imported, results, rule->second.memory, id,
                                 [&](const std::string& wanted) { return ids_.fresh(wanted); });
        for (Node& node : placed.nodes) {
            const bool isLast = node.id == id;
            add(std::move(node), isLast ? merged(rememberTensors(operation.outputs, id), placed.remembered) : Fields());
        }
        for (size_t k = 0; k < results.size(); ++k)
            values_[operation.outputs[k]] = {placed.results[k], results[k].fact};
    }

    void addOpaque(const Operation& operation, const std::string& id, const std::string& reason) {
        Node node{id, "opaque", {}, {{"op_type", operation.type}, {"reason", reason}}};
        if (operation.isCustom) node.attrs.set("domain", "custom");
        Value::List outputs;
        for (const int tensor : operation.outputs) outputs.emplace_back(declaredType(subgraph_.tensors[tensor]));
        node.attrs.set("outputs", outputs);
        Value::List inputs;
        std::vector<const Fact*> facts;
        for (const int tensor : operation.inputs) {
            if (tensor == noTensor || subgraph_.tensors[tensor].isVariable) {
                inputs.push_back(tensor == noTensor ? Value()
                                                    : Value(variableFields(subgraph_.tensors[tensor], tensor)));
                continue;
            }
            inputs.emplace_back(node.inputs.size());
            node.inputs.push_back(keptValueOf(tensor));
            facts.push_back(values_[tensor] ? &values_[tensor]->fact : &weights_.at({tensor, {}}).fact);
        }
        Fields remembered =
            merged(rememberTensors(operation.outputs, id, true), {{"inputs", inputs}, {"version", operation.version}});
        if (operation.optionsType != 0)
            remembered = merged(
                remembered, {{"options_type", operation.optionsType}, {"attributes", keptOptions(operation, *this)}});
        Value::List intermediates;
        for (const int tensor : operation.intermediates)
            intermediates.emplace_back(tensorFields(subgraph_.tensors[tensor]));
        if (!intermediates.empty()) remembered.set("intermediates", intermediates);
        if (operation.customOptions)
            node.attachment = std::make_shared<const Attachment>(Attachment{operation.customOptions});
        const Parts results = addTyped(std::move(node), facts, remembered);
        for (size_t k = 0; k < results.size(); ++k) values_[operation.outputs[k]] = results[k];
    }

    void addOperation(const Operation& operation) {
        if (onlyUnpacksWeights(operation)) {
            stored_[operation.outputs[0]] = operation.inputs[0];
            return;
        }
        const std::string id = idFor(operation);
        try {
            addTranslated(operation, id);
        } catch (const Unsupported& reason) {
            addOpaque(operation, id, reason.what());
        } catch (const SizeOverflow&) {
            addOpaque(operation, id, "its sizes are too large");
        }
    }

    /// A rule that gave up may have asked for some.
    std::vector<NodePtr> withoutUnreadWeights() {
        std::unordered_set<std::string> read;
        std::vector<NodePtr> kept;
        for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
            if (weightIds_.contains(node->id) && !read.contains(node->id)) continue;
            for (const Wire& wire : node->inputs) read.insert(wire.node);
            if (const auto scaled = keptScales_.find(node->id); scaled != keptScales_.end())
                node->extras.set(extrasKey,
                                 merged(rememberedOf(node->extras), rememberTensors({scaled->second}, "", true)));
            kept.push_back(std::make_shared<const Node>(std::move(*node)));
        }
        return {kept.rbegin(), kept.rend()};
    }

    ModelImport& context_;
    int index_;
    const Subgraph& subgraph_;
    UniqueNames ids_;
    std::vector<Node> nodes_;
    // By tensor: what an input or an operator gives, and the constant that it only unpacks.
    std::vector<std::optional<Part>> values_;
    std::vector<int> stored_;
    /// By tensor and the order of its axes.
    std::map<std::pair<int, std::vector<int>>, Part> weights_;
    std::unordered_set<std::string> weightIds_;
    std::map<std::string, int> keptScales_;
    std::set<const void*> takenAliases_;
};

const std::string& ModelImport::subgraph(int64_t index) {
    if (index < 1 || index >= std::ssize(states_))
        throw Error("an operator calls subgraph {}, which is not one that can be called", index);
    if (states_[index] == State::Open) throw Error("subgraph {} calls itself", quote(names[index]));
    if (states_[index] == State::Done) return names[index];
    if (++depth_ > maxBlockDepth) throw Error("its subgraphs nest more than {} deep", maxBlockDepth);
    states_[index] = State::Open;
    Graph block(SubgraphImport(*this, static_cast<int>(index)).nodes());
    block.apply({{Patch::SetExtras{{{std::string(extrasKey), Fields{{"name", model.subgraphs[index].name}}}}}}});
    index_->add(names[index], blocks[names[index]] = std::make_shared<const Graph>(std::move(block)));
    states_[index] = State::Done;
    --depth_;
    return names[index];
}

Fields headerOf(const Model& model, const std::vector<std::string>& subgraphNames) {
    Fields versions;
    for (const Subgraph& subgraph : model.subgraphs)
        for (const Operation& operation : subgraph.operations)
            if (!operation.isCustom &&
                operation.version > (versions.find(operation.type) ? versions[operation.type].integer() : 1))
                versions.set(operation.type, operation.version);
    Value::List signatures;
    for (const Signature& signature : model.signatures) {
        Value::List order;
        for (const auto* side : {&signature.inputs, &signature.outputs})
            for (const auto& alias : *side) order.emplace_back(alias.first);
        signatures.emplace_back(
            Fields{{"key", signature.key},
                   {"subgraph", signature.subgraph == 0 ? Value() : Value(subgraphNames[signature.subgraph])},
                   {"order", order}});
    }
    Fields header{{"name", model.subgraphs[0].name},
                  {"description", model.description},
                  {"versions", versions},
                  {"signatures", signatures},
                  {"metadata", model.metadata}};
    if (subgraphNames.size() > 1)
        header.append("subgraphs", Value::List(subgraphNames.begin() + 1, subgraphNames.end()));
    if (!model.associatedFiles.empty()) header.append("associated_files", bytesValue(model.associatedFiles));
    if (model.hasWeightsOutside) header.append("weights_outside", true);
    return header;
}

}  // namespace

Graph importModel(const Model& model) {
    ModelImport context(model);
    const std::vector<NodePtr> nodes = SubgraphImport(context, 0).nodes();
    for (int64_t index = 1; index < std::ssize(model.subgraphs); ++index) context.subgraph(index);
    Graph graph(Snapshot{nodes, {}, context.blocks});
    graph.apply({{Patch::SetExtras{{{std::string(extrasKey), headerOf(model, context.names)}}}}});
    return graph;
}

}  // namespace sw::tflite
