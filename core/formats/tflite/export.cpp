#include <algorithm>

#include "core/formats/kit/tensor_names.h"
#include "core/formats/tflite/codes.h"
#include "core/formats/tflite/node_export.h"
#include "core/formats/tflite/remembered.h"
#include "core/formats/tflite/tflite.h"
#include "core/formats/tflite/tidy.h"
#include "core/infer/inlining.h"
#include "core/ops/constants.h"
#include "core/ops/source_data.h"
#include "core/rewrite/canonical.h"
#include "core/rewrite/channels_first.h"
#include "core/rewrite/rewriter.h"
#include "core/rewrite/simplify/simplify.h"
#include "core/tensor/limits.h"

namespace sw::tflite {
namespace {

bool isWrittenAsItWas(const NodeAt& at) {
    return originalOf(at).find("inputs") != nullptr;
}

/// The graph as its nodes are written: flat, with weights wired and known attributes written, and with channels last.
Graph preparedForWriting(const Graph& graph, const Scope& scope, bool simplifies) {
    const Inference inference(graph, scope);
    requireNoErrors(graph, inference);
    Graph flat = inlineBlocks(graph, inference, {.opens = std::not_fn(isWrittenAsItWas), .wiresWeights = true});
    if (simplifies) {
        const Dialect dialect{.isSealed = [](const Node& node) { return node.extras.find(extrasKey) != nullptr; }};
        flat = simplified(flat, dialect, [](const Graph&, const std::vector<Wire>& values) {
            return std::vector<std::optional<Tensor>>(values.size());
        });
    }
    const Inference known(flat, scope);
    Patch written;
    for (const Slot slot : flat.nodeSlots())
        if (const NodeAt at{flat, known, slot}; !at.checked().attrs.wired().empty() && !isWrittenAsItWas(at))
            written.put(withAttributesWritten(at));
    flat.apply(written);
    return withChannelsLast(flat, Inference(flat, scope));
}

/// What the subgraphs of a model share while they are exported.
class ModelExport {
public:
    explicit ModelExport(const Graph& graph)
        : graph_(graph), header_(rememberedOf(graph.extras())), scope_(Scope::of(graph)) {}

    Model finish();
    int subgraphOf(const std::string& block, std::span<const Fact* const> arguments, const Value& params);

private:
    void write(int index, const Graph& graph, const Scope& scope);
    void addSignatures(int index, const Graph& graph);
    void addMetadata();

    const Graph& graph_;
    const Fields& header_;
    Scope scope_;
    Model model_;
    /// The places of imported subgraphs that have not been written yet. Custom operators may know them by number.
    std::map<std::string, int> reserved_;
    /// By block, and by the types of its arguments.
    std::map<std::string, std::map<std::string, int>> written_;
    std::map<int, std::string> blockAt_;
    int depth_ = 0;
};

class SubgraphExport {
public:
    SubgraphExport(const Graph& graph, const Scope& scope, SubgraphWriter::SubgraphLookup lookup)
        : writer(scope, std::move(lookup)), graph_(graph), inference_(graph, scope), symbols_(graph.slotCount()) {}

    SubgraphWriter writer;

    /// The main one's outputs are found by name, so each needs a tensor of its own.
    Subgraph finish(bool isMain) {
        for (const Slot slot : graph_.nodeSlots())
            if (isPortOfKind(*graph_.node(slot), Role::Input))
                guarded(slot, [&] { return std::vector{addInput(slot)}; });
        for (const Slot slot : topologyOf(graph_).order)
            if (!isPortOfKind(*graph_.node(slot), Role::Input) && !inference_.checked(slot).is(Role::Output))
                guarded(slot, [&] { return addNode({graph_, inference_, slot}); });
        std::vector<Symbol> outputs;
        for (const Slot slot : nodesWithRole(graph_, Role::Output)) {
            guarded(slot, [&] { return std::vector{addOutput(slot, outputs, isMain)}; });
            outputs.push_back(symbols_[slot][0]);
        }
        return writer.finish(outputs, chooseTrialSizes(graph_, inference_, {}));
    }

    /// An input of a type that we lack is an opaque node.
    static bool isPortOfKind(const Node& node, Role role) {
        return roleOf(node) == role ||
               (role == Role::Input && roleOf(node) == Role::Opaque && rememberedOf(node.extras)["source"] == "input");
    }

private:
    void guarded(Slot slot, const std::function<std::vector<Symbol>()>& write) {
        const Node& node = *graph_.node(slot);
        writer.nodeId = node.id;
        const int firstNew = writer.tensorCount();
        try {
            symbols_[slot] = write();
            for (int port = 0; port < std::ssize(symbols_[slot]); ++port)
                if (symbols_[slot][port].index >= firstNew)
                    describeTensor(node, port, writer.entry(symbols_[slot][port]));
        } catch (const Unsupported& reason) {
            const std::string refusal = fmt::format("node {}: {}", quote(node.id), reason.what());
            if (!inference_.fact({slot, std::max(inference_.checked(slot).outputCount - 1, 0)}))
                throw Error("{}", refusal);
            for (const Fact& fact : inference_.outputs(slot))
                symbols_[slot].push_back(writer.addRefused(fact, refusal));
        } catch (const std::bad_variant_access&) {
            throw Error(R"(node {}: what it has under "tflite" is damaged)", quote(node.id));
        }
    }

    void describeTensor(const Node& node, int port, TensorEntry& tensor) const {
        const Value::List& entries = listOf(rememberedOf(node.extras)["outputs"]);
        const bool isPort = roleOf(node) == Role::Input || roleOf(node) == Role::Output;
        tensor.name = isPort && entries.empty() ? node.id : foreignNameOf(graph_, {node.id, port});
        if (port < std::ssize(entries) && entries[port].isFields() && tensor.scales.steps.empty())
            tensor.scales = scalesFrom(entries[port].fields());
    }

    const Fact& resultOf(Slot slot) const {
        if (!inference_.fact({slot}))
            throw Unsupported("TFLite needs its rank, which is not known before the graph runs");
        return *inference_.fact({slot});
    }

    Symbol addInput(Slot slot) {
        const Fact& fact = resultOf(slot);
        const Symbol input = writer.addInput(fact);
        const Value& usual = rememberedOf(graph_.node(slot)->extras)["shape"];
        if (usual.isList() && admits(fact.shape, integersOf(usual))) writer.entry(input).shape = integersOf(usual);
        return input;
    }

    Symbol addOutput(Slot slot, const std::vector<Symbol>& earlier, bool isMain) {
        const Source source = graph_.sources(slot)[0];
        Symbol value = symbols_[source.slot][source.port];
        const Fact& wanted = resultOf(slot);
        if (value.fact().dtype != wanted.dtype)
            value = writer.emit({.type = "CAST"}, {value}, std::array{makeFact(wanted.dtype, value.shape())})[0];
        TensorEntry named;
        describeTensor(*graph_.node(slot), 0, named);
        const bool isTaken = std::ranges::count(earlier, value) + std::ranges::count(writer.inputs(), value) > 0;
        if (isTaken && isMain && writer.entry(value).name != named.name) return reshaped(value, value.shape());
        if (!isTaken) writer.entry(value).name = named.name;
        return value;
    }

    std::vector<Symbol> addNode(const NodeAt& at) {
        std::vector<Symbol> inputs;
        for (const Source source : graph_.sources(at.slot))
            inputs.push_back(source.slot == noSlot ? Symbol() : symbols_[source.slot].at(source.port));
        if (at.checked().is(Role::Constant))
            return {writer.constant(constantData(at.checked()).withQuantization(resultOf(at.slot).quantization))};
        if (at.checked().is(Role::Opaque)) return addOpaque(at, inputs);
        if (!isWrittenAsItWas(at)) return writer.apply(at.node(), inputs);
        const Fields& original = originalOf(at);
        std::vector<Fact> results = inference_.outputs(at.slot);
        if (std::ssize(results) < at.checked().outputCount) throw Unsupported("the ranks of its results are not known");
        for (Symbol& input : inputs) input = writer.widened(input);
        for (Fact& result : results) result.dtype = isFloat(result.dtype) ? DType::Float32 : result.dtype;
        const std::string& type = original["op_type"].text();
        return writer.emit({.type = type, .options = optionsFrom(original), .optionsType = optionTableOf(type).type},
                           operandsFrom(original, inputs), results);
    }

    std::vector<Symbol> addOpaque(const NodeAt& at, const std::vector<Symbol>& inputs) {
        const Node& node = at.node();
        const Fields& remembered = rememberedOf(node.extras);
        if (!remembered.find("version") && !remembered.find("source"))
            throw Unsupported("it is another format's {}, which TFLite cannot say", toJson(node.attrs["op_type"]));
        if (node.attachment && !node.attachment->tensor)
            throw Unsupported("its data is missing: {}", node.attachment->problem);
        const std::optional<Tensor> data = node.attachment ? node.attachment->tensor : std::nullopt;
        if (remembered["source"] == "constant") {
            const Fact& fact = resultOf(at.slot);
            return {writer.add(
                {.type = std::string(fact.typeName()), .shape = toDims(fact.shape).value_or(Dims()), .data = data})};
        }
        if (std::ssize(inference_.outputs(at.slot)) < at.checked().outputCount)
            throw Unsupported("the types of its results are not stated");
        Operation operation{
            .type = node.attrs["op_type"].text(),
            .options = optionsFrom(remembered),
            .version = remembered["version"].integer(),
            .optionsType = remembered.find("options_type") ? static_cast<int>(remembered["options_type"].integer()) : 0,
            .isCustom = node.attrs["domain"] == "custom",
            .customOptions = data};
        for (const Value& tensor : listOf(remembered["intermediates"]))
            operation.intermediates.push_back(writer.add(tensorFrom(tensor.fields())).index);
        return writer.emit(std::move(operation), operandsFrom(remembered, inputs), inference_.outputs(at.slot));
    }

    Fields optionsFrom(const Fields& remembered) const {
        Fields options = fieldsOf(remembered["attributes"]);
        for (const auto& [name, value] : fieldsOf(remembered["attributes"]))
            if (namesSubgraph(name)) options.set(name, writer.subgraphOf(value.text(), {}, {}));
        return options;
    }

    std::vector<Symbol> operandsFrom(const Fields& remembered, const std::vector<Symbol>& ports) {
        std::vector<Symbol> operands;
        for (const Value& input : remembered["inputs"].list()) {
            if (input.isFields()) {
                Symbol shared;
                Symbol& kept = input.fields().find("variable") ? variables_[toJson(input)] : shared;
                if (!kept) kept = writer.add(tensorFrom(input.fields()));
                operands.push_back(kept);
            } else {
                if (!input.isNull() && (input.integer() < 0 || input.integer() >= std::ssize(ports)))
                    throw Unsupported("it has lost an input");
                operands.push_back(input.isNull() ? Symbol() : ports[input.integer()]);
            }
        }
        return operands;
    }

    const Graph& graph_;
    Inference inference_;
    /// By slot.
    std::vector<std::vector<Symbol>> symbols_;
    std::map<std::string, Symbol> variables_;
};

/// A block as a graph that stands alone, whose inputs have these types.
Graph withInputTypes(const Block& block, std::span<const Fact* const> arguments) {
    Graph typed = *block.graph;
    for (size_t k = 0; k < arguments.size(); ++k) {
        Node input = *typed.node(block.inputs[k]);
        Value::List shape;
        for (const Size& size : arguments[k]->shape) shape.push_back(size.isNumber() ? Value(size.number()) : Value());
        input.attrs = {{"dtype", arguments[k]->typeName()}, {"shape", shape}};
        if (const std::optional<Quantization>& grid = arguments[k]->quantization)
            input.attrs = merged(input.attrs, {{"scale", grid->scale}, {"zero_point", grid->zeroPoint}});
        typed.apply(Patch().put(std::move(input)));
    }
    return typed;
}

int ModelExport::subgraphOf(const std::string& block, std::span<const Fact* const> arguments, const Value& params) {
    const Block* found = scope_.blocks->find(block);
    if (!found) throw Unsupported("it calls the block {}, which is gone", quote(block));
    std::string types = toJson(params);
    for (const Fact* argument : arguments) types += toString(*argument);
    std::map<std::string, int>& copies = written_[block];
    if (copies.contains(types)) return copies[types];
    if (arguments.empty() && !copies.empty()) return copies.begin()->second;
    const auto place = reserved_.extract(block);
    const int index = copies[types] = place ? place.mapped() : static_cast<int>(model_.subgraphs.size());
    if (!place) model_.subgraphs.emplace_back();
    blockAt_[index] = block;
    Scope scope = scope_;
    scope.params = paramsOfUse(*found, params);
    write(index, withInputTypes(*found, arguments), scope);
    return index;
}

void ModelExport::write(int index, const Graph& graph, const Scope& scope) {
    if (++depth_ > maxBlockDepth) throw Error("its subgraphs nest more than {} deep", maxBlockDepth);
    const Graph flat = preparedForWriting(graph, scope, index == 0 && header_.empty());
    SubgraphExport exported(flat, scope, std::bind_front(&ModelExport::subgraphOf, this));
    Subgraph subgraph = exported.finish(index == 0);
    if (header_.empty()) fuseActivations(subgraph);
    dropUnusedTensors(subgraph);
    const Value& name = rememberedOf(graph.extras())["name"];
    subgraph.name = name.isText() ? name.text() : index == 0 ? "main" : blockAt_[index];
    for (Operation& operation : subgraph.operations)
        if (const Value& version = fieldsOf(header_["versions"])[operation.type];
            version.isInteger() && !operation.isCustom)
            operation.version = version.integer();
    model_.subgraphs[index] = std::move(subgraph);
    addSignatures(index, flat);
    for (const std::string& change : exported.writer.changes)
        if (std::ranges::count(model_.changes, change) == 0) model_.changes.push_back(change);
    --depth_;
}

/// A port that is new, or has been renamed, goes by its id.
void ModelExport::addSignatures(int index, const Graph& graph) {
    const Value usual = Value::List{Fields{{"key", "serving_default"}}};
    for (const Value& entry : listOf(header_.empty() ? usual : header_["signatures"])) {
        const Fields& remembered = entry.fields();
        if (remembered["subgraph"] != (index == 0 ? Value() : Value(blockAt_[index]))) continue;
        const auto aliasesOf = [&](Role role, const std::vector<int>& tensors) {
            Signature::Aliases aliases;
            for (auto tensor = tensors.begin(); const NodePtr& node : graph.nodes()) {
                if (!SubgraphExport::isPortOfKind(*node, role)) continue;
                const Value& alias = fieldsOf(rememberedOf(node->extras)["aliases"])[remembered["key"].text()];
                aliases.emplace_back(alias.isText() ? alias.text() : node->id, *tensor++);
            }
            const Value::List& order = listOf(remembered["order"]);
            std::ranges::stable_sort(aliases, {},
                                     [&](const auto& alias) { return std::ranges::find(order, Value(alias.first)); });
            return aliases;
        };
        const Subgraph& subgraph = model_.subgraphs[index];
        model_.signatures.push_back({remembered["key"].text(), index, aliasesOf(Role::Input, subgraph.inputs),
                                     aliasesOf(Role::Output, subgraph.outputs)});
    }
}

void ModelExport::addMetadata() {
    model_.description = header_.empty() ? "Shapewire" : header_["description"].text();
    model_.metadata = fieldsOf(header_["metadata"]);
    for (const std::string_view numbered :
         {"OfflineMemoryAllocation", "model_control_dependencies", "debug_metadata"}) {
        if (model_.metadata.find(numbered))
            model_.changes.push_back(
                fmt::format("the metadata {} is left out, since it goes by the numbers that tensors and operators had",
                            quote(numbered)));
        model_.metadata.erase(numbered);
    }
    if (header_.find("associated_files")) model_.associatedFiles = bytesOf(header_["associated_files"]);
    model_.hasWeightsOutside = header_["weights_outside"] == true;
}

Model ModelExport::finish() {
    model_.subgraphs.resize(1);
    for (const Value& name : listOf(header_["subgraphs"]))
        if (graph_.blocks().contains(name.text()) && reserved_.try_emplace(name.text(), model_.subgraphs.size()).second)
            model_.subgraphs.emplace_back();
    write(0, graph_, scope_);
    while (!reserved_.empty()) subgraphOf(std::string(reserved_.begin()->first), {}, {});
    const Value::List& listed = listOf(header_["signatures"]);
    std::ranges::stable_sort(model_.signatures, {}, [&](const Signature& signature) {
        return std::ranges::find(listed, Value(signature.key),
                                 [](const Value& entry) { return entry.fields()["key"]; });
    });
    if (model_.signatures.size() < listed.size())
        model_.changes.emplace_back("signatures whose blocks are gone are left out");
    addMetadata();
    return std::move(model_);
}

}  // namespace

Model exportModel(const Graph& graph) {
    return ModelExport(graph).finish();
}

}  // namespace sw::tflite
