#include <deque>
#include <unordered_set>

#include <set>
#include "core/formats/onnx/constant_operations.h"
#include "core/formats/onnx/hints.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/operation_import.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/rules.h"
#include "core/graph/unique_names.h"
#include "core/infer/uses.h"
#include "core/ops/block_library.h"
#include "core/tensor/limits.h"

#include "core/formats/kit/tensor_names.h"
#include "core/rewrite/channels_first.h"

namespace sw::onnx {
namespace {

/// A hint made a tensor quantized, and an operation that has no hint reads it as plain integers.
struct StaleHints : std::exception {};

bool isOwnType(const Value& dtype) {
    return dtype.isText() && parseDType(dtype.text());
}

Node opaqueNode(std::string_view type, const Value::List& outputs, const std::string& reason) {
    return {.op = "opaque", .attrs = {{"op_type", type}, {"reason", reason}, {"outputs", outputs}}};
}

Node withData(Node node, const std::optional<Tensor>& data) {
    if (data) node.attachment = std::make_shared<const Attachment>(Attachment{data});
    return node;
}

std::string whyForeign(const Fields& declaration) {
    if (declaration["dtype"].isText() && !isOwnType(declaration["dtype"]))
        return fmt::format("the type {} is not supported", declaration["dtype"].text());
    return declaration["dtype"].isNull() ? "its type is not stated" : "it has too many axes or elements";
}

Fields inputAttributesOf(const Fields& declaration) {
    Fields attrs = pick(declaration, {"dtype"});
    Value::List shape = listOf(declaration["shape"]);
    // Some converters write Python's word for every free size.
    std::ranges::replace(shape, Value("None"), Value());
    attrs.set("shape", declaration["shape"].isNull() ? Value("any") : Value(shape));
    // Exporters reuse a name for sizes that differ, and ONNX Runtime lets them.
    if (std::ranges::any_of(shape, &Value::isText)) attrs.set("strict_names", false);
    return attrs;
}

class Importer {
public:
    /// A block has `arguments`, one for each of its inputs.
    Importer(const ModelIndex& index, Hints hints, ImportContext& context,
             const std::vector<std::optional<Fact>>* arguments = nullptr)
        : index_(index),
          model_(index.model),
          hints_(std::move(hints)),
          context_(context),
          arguments_(arguments),
          opset_(standardOpset(context.opsets)) {}

    std::vector<NodePtr> nodes() {
        // These names are what users give and get, so they have first call on ids.
        for (const Fields& input : model_.inputs) {
            if (!index_[input["name"].text()].initializer) ids_.claim(input["name"].text());
        }
        std::vector<std::string> outputIds;
        outputIds.reserve(model_.outputs.size());
        for (const Fields& output : model_.outputs) outputIds.push_back(ids_.fresh(output["name"].text()));

        addSources();
        for (const Operation* operation : index_.order()) {
            if (!absorbed_.contains(operation) && !addHinted(*operation)) addOperation(*operation);
        }
        for (size_t k = 0; k < outputIds.size(); ++k) addOutput(model_.outputs[k], outputIds[k]);
        for (const auto& [name, uses] : absorbedUses_) {
            if (uses == index_[name].uses) nodes_[tensors_.at(name).place] = nullptr;
        }
        std::erase(nodes_, nullptr);
        return std::move(nodes_);
    }

private:
    struct Imported {
        Wire wire;
        const Fact* fact = nullptr;
        /// Of its node in `nodes_`.
        size_t place = 0;
    };

    std::vector<const Fact*> factsOf(const std::vector<std::string>& names) const {
        std::vector<const Fact*> facts;
        facts.reserve(names.size());
        for (const std::string& name : names) facts.push_back(name.empty() ? nullptr : tensors_.at(name).fact);
        return facts;
    }

    TypedNode wired(Node node, const std::vector<std::string>& inputs) const {
        for (const std::string& name : inputs) node.inputs.push_back(name.empty() ? Wire() : tensors_.at(name).wire);
        return {std::move(node), factsOf(inputs)};
    }

    const Fields& declarationOf(const std::string& name) const {
        const ModelIndex::Entry& entry = index_[name];
        const Fields* found = entry.output ? entry.output : entry.value ? entry.value : entry.input;
        static const Fields undeclared;
        return found ? *found : undeclared;
    }

    /// Null, the tensor's name, or its declaration.
    Value rememberTensor(const std::string& name, const std::string& usual, const Fact* fact) const {
        const ModelIndex::Entry& entry = index_[name];
        const bool isImplied = name == usual || entry.output;
        if (!entry.value) return isImplied ? Value() : Value(name);
        return merged(isImplied ? Fields() : Fields{{"name", name}}, rememberDeclaration(*entry.value, fact));
    }

    void addWarnings(Node& node, const std::string& tensor) const {
        for (auto [each, end] = model_.warnings.equal_range(tensor); each != end; ++each) {
            Value::List warnings = listOf(node.extras[importWarningsKey]);
            warnings.emplace_back(each->second);
            node.extras.set(importWarningsKey, std::move(warnings));
        }
    }

    void add(TypedNode typed, const std::string& id, std::vector<std::string> outputs, Fields remembered) {
        outputs.resize(typed.checked.outputCount);
        nameUnknownSizes(typed.findings.outputs, "", id);
        Value::List tensors;
        for (int port = 0; const std::string& name : outputs) {
            const Fact* fact = typed.result(port) ? &facts_.emplace_back(*typed.result(port)) : nullptr;
            if (!name.empty()) tensors_[name] = {{id, port}, fact, nodes_.size()};
            tensors.push_back(rememberTensor(name, usualTensorName(id, port++), fact));
        }
        while (!tensors.empty() && tensors.back().isNull()) tensors.pop_back();
        if (!tensors.empty()) remembered = merged({{"outputs", tensors}}, remembered);
        typed.node.id = id;
        for (const std::string& name : outputs)
            if (!name.empty()) addWarnings(typed.node, name);
        if (!remembered.empty()) typed.node.extras.set("onnx", std::move(remembered));
        nodes_.push_back(std::make_shared<const Node>(std::move(typed.node)));
    }

    /// Named after the operation, or else after its first output.
    void addAs(TypedNode typed, const Operation& operation, const std::vector<std::string>& outputs,
               const Fields& remembered) {
        std::string id = operation.name;
        if (!ids_.claim(id))
            id = !outputs.empty() && ids_.claim(outputs[0]) ? outputs[0] : ids_.fresh(id.empty() ? operation.type : id);
        add(std::move(typed), id, outputs,
            merged(merged(id == operation.name ? Fields() : Fields{{"name", operation.name}}, remembered),
                   operation.notes));
    }

    TypedNode withSourceHint(Node node, const std::string& name) const {
        if (const auto hint = hints_.sources.find(name); hint != hints_.sources.end()) {
            Node hinted = node;
            hinted.attrs = merged(node.attrs, hintedAttributes(hint->second, node.op == "input"));
            if (TypedNode typed(std::move(hinted), {}); typed.result(0)) return typed;
        }
        return {std::move(node), {}};
    }

    void addSource(TypedNode typed, const std::string& id, const std::string& name, Fields remembered) {
        if (const Fields* input = index_[name].input) {
            const Fields declared = rememberDeclaration(*input, typed.result(0));
            if (!declared.empty() || !typed.checked.is(Role::Input)) remembered.set("input", declared);
        }
        add(std::move(typed), id, {name}, std::move(remembered));
    }

    void addInput(const Fields& declaration) {
        const std::string& name = declaration["name"].text();
        if (arguments_) {
            TypedNode port({.op = "input"}, {});
            if (const auto& argument = (*arguments_)[&declaration - model_.inputs.data()])
                port.findings.outputs = {*argument};
            addSource(std::move(port), name, name, {});
            return;
        }
        const TypedNode input = withSourceHint({.op = "input", .attrs = inputAttributesOf(declaration)}, name);
        addSource(!hasErrors(input.findings.problems)
                      ? input
                      : TypedNode(opaqueNode("input", {statedType(declaration)}, whyForeign(declaration)), {}),
                  name, name, {});
    }

    void addInitializer(const StoredTensor& tensor) {
        const std::string& name = tensor.header["name"].text();
        const Fields notes = pick(tensor.header, {"doc", "metadata", "proto", "sparse"});
        if (isOwnTensor(tensor)) {
            addSource(withSourceHint(constantNode(*tensor.data), name), ids_.fresh(name), name,
                      notes.empty() ? notes : Fields{{"tensor", notes}});
            return;
        }
        const Node node =
            withData(opaqueNode("initializer", {statedType(tensor.header)}, whyForeign(tensor.header)), tensor.data);
        addSource({node, {}}, ids_.fresh(name), name,
                  {{"tensor", merged(pick(tensor.header, {"dtype", "shape"}), notes)}});
    }

    void addSources() {
        for (const Fields& input : model_.inputs) {
            const std::string& name = input["name"].text();
            if (const StoredTensor* initializer = index_[name].initializer) {
                if (arguments_) throw Unsupported("its input {} is also an initializer", quote(name));
                addInitializer(*initializer);
            } else if (std::ranges::count(model_.sparseNames, name) == 0) {
                addInput(input);
            }
        }
        for (const StoredTensor& tensor : model_.initializers) {
            if (!index_[tensor.header["name"].text()].input) addInitializer(tensor);
        }
        for (const std::string& name : model_.sparseNames) {
            const Node node =
                opaqueNode("sparse initializer", {statedType(declarationOf(name))}, "sparse tensors are not supported");
            addSource({node, {}}, ids_.fresh(name), name, {{"sparse", name}});
        }
    }

    /// Returns whether the operation began one of our own nodes, which has now been added.
    bool addHinted(const Operation& first) {
        if (first.outputs.empty()) return false;
        const std::string& name = first.outputs[0];
        if (hints_.copies.contains(name) && isCopyForOutput(first))
            return tensors_.emplace(name, tensors_.at(first.inputs[0])).second;
        const auto found = hints_.nodes.find(name);
        if (found == hints_.nodes.end()) return false;
        const NodeHint& hint = found->second;
        if (!std::ranges::all_of(hint.inputs,
                                 [&](const std::string& input) { return input.empty() || tensors_.contains(input); }))
            return false;
        TypedNode typed = wired({.op = hint.op, .attrs = hint.attrs}, hint.inputs);
        const std::optional<Fragment> fragment =
            hasErrors(typed.findings.problems) ? std::nullopt : tryExportNode(typed, opset_);
        const std::optional<Match> match = fragment ? matchFragment(*fragment, hint, index_) : std::nullopt;
        const auto isPending = [&](const Operation* part) {
            return !absorbed_.contains(part) && !tensors_.contains(part->outputs[0]);
        };
        if (!match || std::ranges::count(match->operations, &first) == 0 ||
            !std::ranges::all_of(match->operations, isPending))
            return false;
        absorbed_.insert(match->operations.begin(), match->operations.end());
        for (const std::string& initializer : match->initializers) ++absorbedUses_[initializer];
        addAs(std::move(typed), *index_[hint.outputs[0]].producer, hint.outputs, {});
        return true;
    }

    bool isCopyForOutput(const Operation& operation) const {
        return operation.type == "Identity" && isStandardDomain(operation.domain) && operation.inputs.size() == 1 &&
               operation.outputs.size() == 1 && !operation.inputs[0].empty() && index_[operation.outputs[0]].output;
    }

    KnownTensor lookUp(const std::string& name) const {
        const auto found = tensors_.find(name);
        if (found == tensors_.end()) return {.declaration = declarationOf(name), .isRead = index_[name].uses > 0};
        return {found->second.wire, found->second.fact, declarationOf(name)};
    }

    void addTranslated(const Operation& operation) {
        if (std::ranges::any_of(factsOf(operation.inputs), [](const Fact* fact) { return fact && fact->quantization; }))
            throw StaleHints();
        auto [typed, remembered] =
            importOperation(operation, [this](const std::string& name) { return lookUp(name); }, context_);
        for (size_t port = typed.checked.outputCount; port < operation.outputs.size(); ++port)
            if (index_[operation.outputs[port]].uses > 0)
                throw Unsupported("its output {} is not supported", quote(operation.outputs[port]));
        addAs(std::move(typed), operation, operation.outputs, remembered);
    }

    void addOpaque(const Operation& operation, const Value::List& outputs, const std::string& reason) {
        context_.needsFunctions =
            context_.needsFunctions || operation.captures || context_.functions.has(operation.domain, operation.type);
        Node node = withData(opaqueNode(operation.type, outputs, reason), operation.data);
        if (!operation.domain.empty()) node.attrs.set("domain", operation.domain);
        Fields remembered{
            {"opset", isStandardDomain(operation.domain) ? Value(opset_) : context_.opsets[operation.domain]}};
        if (!operation.attributes.empty()) remembered.set("attributes", operation.attributes);
        const std::vector<std::string> read = tensorsReadBy(operation);
        if (operation.captures)
            remembered.set("captures", Value::List(read.begin() + std::ssize(operation.inputs), read.end()));
        std::vector<Fields> declarations;
        for (const std::string& name : read) declarations.push_back(declarationOf(name));
        if (const Value inputs = statedInputs(factsOf(read), declarations, outputs); !inputs.isNull())
            node.attrs.set("inputs", inputs);
        addAs(wired(std::move(node), read), operation, operation.outputs, remembered);
    }

    void addConstant(const Operation& operation, const StoredTensor& value) {
        if (!isOwnTensor(value)) {
            addOpaque(operation, {statedType(value.header)}, whyForeign(value.header));
            return;
        }
        Fields remembered{{"attribute", operation.attributes.begin()->first}};
        if (const Fields notes = pick(value.header, {"name", "doc", "metadata", "proto", "sparse"}); !notes.empty())
            remembered.set("tensor", notes);
        addAs(withSourceHint(constantNode(*value.data), operation.outputs[0]), operation, operation.outputs,
              remembered);
    }

    void addOperation(const Operation& operation) {
        if (++context_.nodeCount > maxNodes)
            throw Error("with each call of a function written out, it has more than {} nodes", maxNodes);
        if (const auto value = constantValue(operation)) {
            addConstant(operation, *value);
            return;
        }
        try {
            addTranslated(operation);
        } catch (const Unsupported& reason) {
            Value::List outputs;
            for (const std::string& name : operation.outputs) outputs.push_back(statedType(declarationOf(name)));
            addOpaque(operation, outputs, reason.what());
        }
    }

    void addOutput(const Fields& declaration, const std::string& id) {
        const std::string& name = declaration["name"].text();
        const Imported& source = tensors_.at(name);
        Node node{id, "output", {source.wire}};
        if (&declaration == model_.outputs.data()) addWarnings(node, "");
        Fields remembered =
            merged(id == name ? Fields() : Fields{{"name", name}}, rememberDeclaration(declaration, source.fact));
        if (declaration["dtype"].isNull()) remembered.set("untyped", true);
        if (!remembered.empty()) node.extras.set("onnx", remembered);
        nodes_.push_back(std::make_shared<const Node>(std::move(node)));
    }

    const ModelIndex& index_;
    const Model& model_;
    Hints hints_;
    ImportContext& context_;
    const std::vector<std::optional<Fact>>* arguments_;
    int opset_;
    UniqueNames ids_;
    std::unordered_map<std::string, Imported> tensors_;
    std::deque<Fact> facts_;
    std::vector<NodePtr> nodes_;
    /// Operations that are within one of our own nodes, and their uses of initializers.
    std::unordered_set<const Operation*> absorbed_;
    std::unordered_map<std::string, int> absorbedUses_;
};

}  // namespace

Graph importBlock(Model body, const std::vector<std::string>& captured,
                  const std::vector<std::optional<Fact>>& arguments, ImportContext& context) {
    // One branch may define a name that the other reads from outside.
    std::set<std::string> defined;
    for (const Fields& input : body.inputs) defined.insert(input["name"].text());
    for (const StoredTensor& tensor : body.initializers) defined.insert(tensor.header["name"].text());
    for (const Operation& operation : body.operations)
        defined.insert(operation.outputs.begin(), operation.outputs.end());
    for (std::string name : captured) {
        while (!defined.insert(name).second) name += "'";
        body.inputs.push_back({{"name", name}});
    }
    std::optional<ModelIndex> index;
    try {
        index.emplace(body);
    } catch (const Error& error) {
        throw Unsupported("{}", error.what());
    }
    Graph block(Importer(*index, {}, context, &arguments).nodes());
    if (!body.graphNotes.empty()) block.apply({{Patch::SetExtras{{{"onnx", Fields{{"graph", body.graphNotes}}}}}}});
    return block;
}

Graph importModel(const Model& model) {
    const ModelIndex index(model);
    Fields notes = model.notes;
    const Hints hints = takeHints(notes);
    ImportContext context(notes, model.opsets);
    std::vector<NodePtr> nodes;
    try {
        nodes = Importer(index, hints, context).nodes();
    } catch (const StaleHints&) {
        nodes = Importer(index, {}, context).nodes();
    }
    // Export writes them anew, from their blocks.
    const bool keepsFunctions = model.hasFunctions && context.needsFunctions;
    if (model.hasFunctions && !keepsFunctions) notes = FunctionTable::removedFrom(notes);
    Fields remembered = merged({{"ir_version", model.irVersion}, {"opsets", model.opsets}}, notes);
    remembered.set("graph", model.graphNotes);
    if (keepsFunctions) remembered.set("has_functions", true);
    Graph graph(Snapshot{nodes, {}, blocksUsedBy(nodes, context.blocks)});
    graph.apply({{Patch::SetExtras{{{"onnx", std::move(remembered)}}}}});
    if (hints.unturnedAttributes.empty()) return graph;
    return withChannelsAsBefore(graph, hints.turningNodes, hints.unturnedAttributes).value_or(graph);
}

}  // namespace sw::onnx
