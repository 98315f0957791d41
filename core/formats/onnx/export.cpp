#include <algorithm>
#include "core/formats/onnx/constant_operations.h"
#include "core/formats/onnx/export_changes.h"
#include "core/formats/onnx/hints.h"
#include "core/formats/onnx/kernels.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/opaque.h"
#include "core/formats/onnx/opset_choice.h"
#include "core/formats/onnx/original.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/tensor_names.h"
#include "core/infer/inlining.h"
#include "core/ops/source_data.h"
#include "core/rewrite/channels_first.h"
#include "core/rewrite/quantize_pairs.h"

namespace sw::onnx {
namespace {

/// A node needs a later opset than the one that was tried.
struct RaiseOpset : std::exception {
    RaiseOpset(std::string needy, int wanted) : path(std::move(needy)), version(wanted) {}

    std::string path;
    int version;
};

/// What all the graphs of one model share while they are exported.
struct ExportContext {
    /// Its header, and the functions so far.
    Model model;
    /// Those that stay within the model's notes.
    FunctionTable keptFunctions{model.notes};
    ExportChanges changes;
    /// Those of the main graph begin as these.
    Hints hints;
};

bool isFunction(const Block& block) {
    return rememberedOf(block.graph->extras())["function"].isText();
}

/// A graph as it is written. Uses of blocks are written out, unless they came from a function, or from an operator that
/// they still equal. Layers have their weights wired, and stretches of NHWC nodes are turned.
struct FlatGraph {
    FlatGraph(const Graph& whole, const Inference& known, int opset) {
        const auto opens = [&](const NodeAt& at) {
            const TypedNode typed(at.node(), at.inputFacts(), at.inference.scope());
            const auto original = recallOriginal(
                typed, std::vector<std::string>(typed.inputs.size(), "input"),
                [](const std::string&) { return nullptr; }, opset);
            return !original && !isFunction(*at.checked().bodies[0]);
        };
        adopt(inlineBlocks(whole, known, {.opens = opens, .wiresWeights = true}), known.scope());
        ChannelsFirst turned = withChannelsFirst(*block->graph, inference, BlockUses::Keep);
        // A node by itself has two transposes in any case.
        if (turned.transposeCount >= 2 * turned.turnedCount || turned.turnedCount < 2) return;
        adopt(std::move(turned.graph), known.scope());
        hints = {.turningNodes = std::move(turned.added), .unturnedAttributes = std::move(turned.formerAttributes)};
    }
    FlatGraph(const FlatGraph&) = delete;
    FlatGraph& operator=(const FlatGraph&) = delete;
    ~FlatGraph() = default;

    void adopt(Graph graph, Scope scope) {
        block.emplace("", std::make_shared<const Graph>(std::move(graph)));
        if (scope.block) scope.block = &*block;
        inference = Inference(*block->graph, std::move(scope));
    }

    std::optional<Block> block;
    Inference inference;
    Hints hints;
};

bool isSameOperation(const Operation& a, const Operation& b) {
    return a.type == b.type && a.domain == b.domain && a.inputs == b.inputs && a.outputs == b.outputs &&
           a.attributes == b.attributes && a.data == b.data && a.subgraphs.empty() && b.subgraphs.empty();
}

bool isSameBody(const Model& a, const Model& b) {
    const auto isSameTensor = [](const StoredTensor& x, const StoredTensor& y) {
        return x.header == y.header && x.data == y.data;
    };
    return a.inputs.size() == b.inputs.size() && a.outputs.size() == b.outputs.size() &&
           std::ranges::equal(a.operations, b.operations, isSameOperation) &&
           std::ranges::equal(a.initializers, b.initializers, isSameTensor);
}

/// Writes one graph: the model's own, a subgraph, or the body of a function.
class Exporter {
public:
    Exporter(const Graph& graph, const Inference& inference, ExportContext& context, const TensorNames* outer = nullptr,
             const std::vector<std::string>& captured = {})
        : graph_(graph),
          inference_(inference),
          context_(context),
          opset_(standardOpset(context.model.opsets)),
          names_(graph, inference, outer, captured),
          capturedCount_(captured.size()),
          nodeNames_(graph.slotCount()),
          hints_(isNested() ? Hints() : context.hints) {
        for (Slot slot : graph.nodeSlots()) {
            const Value& remembered = rememberedOf(graph.node(slot)->extras)["name"];
            const std::string& wanted = remembered.isText() ? remembered.text() : graph.idOf(slot);
            const CheckedNode& checked = inference.checked(slot);
            const bool isOperation = checked.is(Role::Constant)
                                         ? rememberedOf(graph.node(slot)->extras).find("attribute") != nullptr
                                         : !checked.is(Role::Input) && !checked.is(Role::Output);
            if (isOperation && !wanted.empty()) nodeNames_[slot] = operationNames_.fresh(wanted);
        }
    }

    Model finish() {
        for (Slot slot : inference_.topology().order) guarded(slot, &Exporter::addNode);
        for (Slot slot : graph_.nodeSlots()) guarded(slot, &Exporter::addDeclarations);
        model_.graphNotes = fieldsOf(rememberedOf(graph_.extras())["graph"]);
        if (!model_.graphNotes.find("name") && (isNested() || rememberedOf(graph_.extras()).empty()))
            model_.graphNotes.set("name", "graph");
        model_.inputs.resize(model_.inputs.size() - capturedCount_);
        if (isNested()) {
            if (!model_.initializers.empty())
                context_.model.irVersion = std::max(context_.model.irVersion, firstIrWithPrivateInitializers);
            return std::move(model_);
        }
        if (context_.model.irVersion < firstIrWithPrivateInitializers) listInitializersAsInputs();
        model_.irVersion = context_.model.irVersion;
        model_.opsets = context_.model.opsets;
        model_.notes = context_.model.notes;
        model_.functions = context_.model.functions;
        model_.changes = context_.model.changes;
        std::ranges::move(context_.changes.sentences(), std::back_inserter(model_.changes));
        putHints(hints_, model_.notes);
        return std::move(model_);
    }

private:
    bool isNested() const { return inference_.scope().block != nullptr; }

    void guarded(Slot slot, void (Exporter::*work)(Slot, const Fields&)) {
        try {
            (this->*work)(slot, rememberedOf(graph_.node(slot)->extras));
        } catch (const NeedsOpset& need) {
            throw RaiseOpset(inference_.pathOf(graph_, slot), need.version);
        } catch (const Error& error) {
            throw Error("node {}: {}", quote(graph_.idOf(slot)), error.what());
        } catch (const std::bad_variant_access&) {
            throw Error(R"(node {}: what it has under "onnx" is damaged)", quote(graph_.idOf(slot)));
        }
    }

    std::vector<std::string> inputNames(Slot slot) const {
        std::vector<std::string> names;
        for (Source source : graph_.sources(slot)) names.push_back(names_.of(source));
        return names;
    }

    /// As the operation that bears the node's name and notes.
    void addMain(Slot slot, Operation operation) {
        operation.name = nodeNames_[slot];
        if (!isStandardDomain(operation.domain) && !context_.model.opsets.find(operation.domain) &&
            !inference_.checked(slot).is(Role::Opaque))
            context_.model.opsets.set(operation.domain, 1);
        operation.notes = rememberedOf(graph_.node(slot)->extras);
        model_.operations.push_back(std::move(operation));
    }

    void addNode(Slot slot, const Fields& remembered) {
        const CheckedNode& checked = inference_.checked(slot);
        if (checked.is(Role::Input) || checked.is(Role::Constant)) {
            if (const Fact* fact = inference_.fact({slot});
                fact && opset_ < firstOpsetWith(fact->dtype) &&
                (rememberedOf(graph_.extras()).empty() || graph_.extras().find(opsetKey)))
                throw NeedsOpset(firstOpsetWith(fact->dtype));
            if (checked.is(Role::Constant)) addConstant(slot, remembered);
            const Fields hinted = hintedAttributes(graph_.node(slot)->attrs, checked.is(Role::Input));
            if (!hinted.empty()) hints_.sources[names_.of(slot)[0]] = hinted;
        } else if (checked.is(Role::Output)) {
            addOutputCopy(slot);
        } else if (checked.is(Role::Opaque)) {
            addOpaque(slot, remembered);
        } else if (usesBlocks(checked.op->role) && !checked.is(Role::Block)) {
            addControl(slot);
        } else if (checked.is(Role::Block) && isFunction(*checked.bodies[0])) {
            addCall(slot);
        } else {
            addComputed(slot);
        }
        for (int port = 0; const std::string& name : names_.of(slot))
            written_.emplace(name, inference_.fact({slot, port++}));
    }

    void addConstant(Slot slot, const Fields& remembered) {
        const Tensor data = constantData(inference_.checked(slot));
        StoredTensor tensor{
            merged(fieldsOf(remembered["tensor"]), {{"dtype", toString(data.dtype())}, {"shape", data.dims()}}), data};
        if (tensor.header.find("sparse")) context_.changes.noteDense();
        if (remembered["attribute"].isNull()) {
            tensor.header.set("name", names_.of(slot)[0]);
            model_.initializers.push_back(std::move(tensor));
            return;
        }
        Operation operation = constantOperation(tensor, remembered["attribute"], opset_);
        operation.outputs = names_.of(slot);
        addMain(slot, std::move(operation));
    }

    void addOutputCopy(Slot slot) {
        if (inputNames(slot) == names_.of(slot)) return;
        model_.operations.push_back({.type = "Identity", .inputs = inputNames(slot), .outputs = names_.of(slot)});
        hints_.copies.insert(names_.of(slot)[0]);
    }

    void addOpaque(Slot slot, const Fields& remembered) {
        const Node& node = *graph_.node(slot);
        if (node.extras.find("tflite"))
            throw Error("it is TFLite's {}, which ONNX cannot say", toJson(node.attrs["op_type"]));
        if (node.attachment && !node.attachment->tensor)
            throw Error("its data is missing: {}", node.attachment->problem);
        const std::optional<Tensor> data = node.attachment ? node.attachment->tensor : std::nullopt;
        if (remembered.find("tensor"))
            model_.initializers.push_back(
                {merged(remembered["tensor"].fields(), {{"name", names_.of(Source{slot})}}), data});
        if (remembered.find("tensor") || remembered.find("input") || remembered.find("sparse")) return;

        addMain(slot, keptOperation(node, inputNames(slot), names_.of(slot)));
    }

    /// With `claimed`, as a subgraph, whose names are added to that. Without, as the body of a function.
    std::shared_ptr<const Model> exportUse(const Use& use, const std::vector<std::string>& captured,
                                           UniqueNames* claimed) {
        const FlatGraph flat(*use.graph, *use.inference, opset_);
        Exporter inner(*flat.block->graph, flat.inference, context_, claimed ? &names_ : nullptr, captured);
        auto body = std::make_shared<const Model>(inner.finish());
        if (claimed) claimed->claimAll(inner.names_.taken());
        return body;
    }

    /// Inputs beyond those that ONNX hands to a body are read from outside it.
    void addControl(Slot slot) {
        const CheckedNode& checked = inference_.checked(slot);
        const Attributes& attrs = checked.attrs;
        const size_t handed = checked.is(Role::If)
                                  ? 1
                                  : attrs.integer("carried") + (checked.is(Role::Loop) ? 2 : attrs.integer("scanned"));
        Operation operation{checked.is(Role::If)     ? "If"
                            : checked.is(Role::Loop) ? "Loop"
                                                     : "Scan",
                            inputNames(slot), names_.of(slot)};
        operation.inputs.resize(std::max(operation.inputs.size(), handed));
        const std::vector<std::string> captured(operation.inputs.begin() + static_cast<ptrdiff_t>(handed),
                                                operation.inputs.end());
        operation.inputs.resize(handed);
        if (checked.is(Role::Scan)) {
            if (opset_ < 9) throw NeedsOpset(9);
            operation.attributes.set("num_scan_inputs", attrs.integer("scanned"));
            for (const auto& [ours, theirs] : {std::pair{"input_axes", "scan_input_axes"},
                                               {"output_axes", "scan_output_axes"},
                                               {"reversed_inputs", "scan_input_directions"},
                                               {"reversed_outputs", "scan_output_directions"}}) {
                Dims listed = attrs.integers(ours);
                listed.resize(std::string_view(ours).find("input") != std::string_view::npos
                                  ? attrs.integer("scanned")
                                  : checked.outputCount - attrs.integer("carried"));
                if (attrs.has(ours) && !listed.empty()) operation.attributes.set(theirs, listed);
            }
        }
        if (inference_.uses(slot).size() < checked.bodies.size())
            throw Error("{}", inference_.problems(slot).back().complaint);
        UniqueNames claimed;
        for (size_t k = 0; k < checked.bodies.size(); ++k)
            operation.subgraphs.emplace_back(!checked.is(Role::If) ? "body"
                                             : k == 0              ? "then_branch"
                                                                   : "else_branch",
                                             exportUse(inference_.uses(slot)[k], captured, &claimed));
        names_.claimAll(claimed);
        addMain(slot, std::move(operation));
    }

    /// Uses of a block that come out differently, as for other types, get a function each.
    std::string defineFunction(const std::string& domain, const std::string& wanted,
                               const std::shared_ptr<const Model>& body) {
        constexpr int64_t firstIrWithFunctions = 8;
        context_.model.irVersion = std::max(context_.model.irVersion, firstIrWithFunctions);
        std::vector<Function>& functions = context_.model.functions;
        for (int number = 1;; ++number) {
            std::string name = number == 1 ? wanted : fmt::format("{}_{}", wanted, number);
            const auto taken = std::ranges::find_if(
                functions, [&](const Function& each) { return each.domain == domain && each.name == name; });
            if (context_.keptFunctions.has(domain, name) ||
                (taken != functions.end() && !isSameBody(*taken->body, *body)))
                continue;
            if (taken == functions.end()) functions.push_back({domain, name, body});
            return name;
        }
    }

    void addCall(Slot slot) {
        const Block& block = *inference_.checked(slot).bodies[0];
        const std::vector<Use>& copies = inference_.uses(slot);
        Operation call{.inputs = inputNames(slot), .domain = rememberedOf(block.graph->extras())["function"].text()};
        for (const Use& copy : copies) {
            std::ranges::copy(call.outputs, call.inputs.begin());
            call.type = defineFunction(call.domain, block.name, exportUse(copy, {}, nullptr));
            call.outputs = names_.of(slot);
            for (std::string& name : call.outputs)
                if (name.empty() || &copy != &copies.back()) name = names_.fresh(graph_.idOf(slot));
            if (&copy != &copies.back()) model_.operations.push_back(call);
        }
        addMain(slot, std::move(call));
        // Among its notes may be the overload that it called, and each of those has a name of its own now.
        model_.operations.back().notes.erase("proto");
    }

    void addComputed(Slot slot) {
        const TypedNode typed(*graph_.node(slot), NodeAt{graph_, inference_, slot}.inputFacts(), inference_.scope());
        const auto factOf = [&](const std::string& name) {
            return name.empty() || !written_.contains(name) ? nullptr : written_.at(name);
        };
        if (std::optional<Operation> original = recallOriginal(typed, inputNames(slot), factOf, opset_)) {
            for (std::string& unused : original->outputs) unused = unused.empty() ? unused : names_.fresh(unused);
            original->outputs.insert(original->outputs.begin(), names_.of(slot).begin(), names_.of(slot).end());
            while (original->outputs.size() > 1 && original->outputs.back().empty()) original->outputs.pop_back();
            addMain(slot, std::move(*original));
            return;
        }
        Fragment fragment = exportNode(typed, opset_);
        const bool isPlain = portsIfPlain(fragment, typed, opset_).has_value();
        context_.changes.noteFragment(typed, fragment, opset_);
        const size_t first = model_.operations.size();
        std::vector<std::string> outputs = names_.of(slot);
        for (std::string& name : outputs) name = name.empty() && !isPlain ? names_.fresh(graph_.idOf(slot)) : name;
        addFragment(slot, std::move(fragment), outputs);
        if (!isPlain)
            hints_.nodes[model_.operations[first].outputs[0]] = {typed.node.op, typed.node.attrs, inputNames(slot),
                                                                 outputs};
    }

    void addFragment(Slot slot, Fragment fragment, const std::vector<std::string>& outputs) {
        const std::string prefix = graph_.idOf(slot) + "/";
        std::map<std::string, std::string> actual{{"", ""}};
        for (int port = 0; const std::string& name : inputNames(slot)) actual[Fragment::inputName(port++)] = name;
        for (size_t port = 0; port < outputs.size(); ++port) actual[fragment.results[port]] = outputs[port];
        for (const auto& [own, data] : fragment.constants) {
            actual[own] = names_.fresh(prefix + "constant");
            model_.initializers.push_back(
                {{{"name", actual[own]}, {"dtype", toString(data.dtype())}, {"shape", data.dims()}}, data});
        }
        for (Operation& operation : fragment.operations) {
            const bool isMain = operation.outputs[0] == fragment.results[0];
            for (std::string& name : operation.inputs) name = actual.at(name);
            for (std::string& name : operation.outputs) {
                if (!actual.contains(name)) actual[name] = names_.fresh(prefix + operation.type);
                name = actual[name];
            }
            while (operation.outputs.size() > 1 && operation.outputs.back().empty()) operation.outputs.pop_back();
            if (isMain) {
                addMain(slot, std::move(operation));
            } else {
                operation.name = operationNames_.fresh(prefix + operation.type);
                model_.operations.push_back(std::move(operation));
            }
        }
    }

    void addDeclarations(Slot slot, const Fields& remembered) {
        const std::vector<std::string>& names = names_.of(slot);
        if (inference_.checked(slot).is(Role::Output)) {
            model_.outputs.push_back(declare(names[0], remembered, inference_.fact({slot})));
            if (model_.outputs.back()["dtype"].isNull() && !remembered.find("untyped") && !isNested()) {
                throw Error("ONNX needs the type and rank of an output, and they are not known before the graph runs");
            }
            return;
        }
        if (inference_.checked(slot).is(Role::Input) || remembered.find("input")) {
            const CheckedNode& checked = inference_.checked(slot);
            const bool isRankless = checked.is(Role::Input) && !isNested() && takesAnyRank(checked.attrs);
            Fields declared = declare(names.at(0), fieldsOf(remembered["input"]), inference_.fact({slot}));
            if (isRankless)
                declared = merged(pick(declared, {"name", "doc", "metadata"}), {{"dtype", checked.attrs["dtype"]}});
            model_.inputs.push_back(std::move(declared));
        }
        for (int port = 0; port < std::ssize(names); ++port) {
            const Value& tensor = rememberedTensor(*graph_.node(slot), port);
            if (tensor.isFields())
                model_.values.push_back(declare(names[port], tensor.fields(), inference_.fact({slot, port})));
        }
    }

    void listInitializersAsInputs() {
        UniqueNames listed;
        for (const Fields& input : model_.inputs) listed.claim(input["name"].text());
        for (const StoredTensor& tensor : model_.initializers) {
            if (listed.claim(tensor.header["name"].text()))
                model_.inputs.push_back(pick(tensor.header, {"name", "dtype", "shape"}));
        }
    }

    const Graph& graph_;
    const Inference& inference_;
    ExportContext& context_;
    Model model_;
    int opset_;
    TensorNames names_;
    size_t capturedCount_;
    UniqueNames operationNames_;
    /// By slot.
    std::vector<std::string> nodeNames_;
    std::unordered_map<std::string, const Fact*> written_;
    Hints hints_;
};

Model emptyModel(const Graph& graph) {
    const Fields& remembered = rememberedOf(graph.extras());
    if (remembered.empty()) return {.notes = {{"producer_name", "Shapewire"}}};
    return {remembered["ir_version"].integer(),
            fieldsOf(remembered["opsets"]),
            remembered,
            {},
            remembered["has_functions"] == true};
}

/// Throws RaiseOpset.
Model exportAt(const Graph& graph, const Inference& inference, const Model& header) {
    const FlatGraph flat(graph, inference, standardOpset(header.opsets));
    ExportContext context{.model = header, .hints = flat.hints};
    context.changes.noteDeadNodes(graph);
    return Exporter(*flat.block->graph, flat.inference, context).finish();
}

Model exportAtAskedOpset(const Graph& graph, int opset) {
    Model header = emptyModel(graph);
    if (header.hasFunctions && standardOpset(header.opsets) != opset)
        throw Error("its functions are kept as they were written for opset {}", standardOpset(header.opsets));
    setAskedOpset(header, opset);
    adoptOpsets(graph, header);
    const Graph fitted = fittedToOpset(graph, opset);
    try {
        return exportAt(fitted, Inference(fitted), header);
    } catch (const RaiseOpset& raise) {
        throw Error("node {} cannot be said in opset {}: it needs {} or later", quote(raise.path), opset,
                    raise.version);
    }
}

}  // namespace

Model exportModel(const Graph& graph) {
    const Inference inference(graph);
    requireNoErrors(graph, inference);
    if (const std::optional<QuantizePairs> paired = withQuantizePairs(graph)) {
        Model model = exportModel(paired->model);
        if (!paired->note.empty()) model.changes.push_back(paired->note);
        return model;
    }
    if (const std::optional<int> opset = askedOpsetOf(graph)) return exportAtAskedOpset(graph, *opset);
    Model model = emptyModel(graph);
    const std::string pinned = adoptOpsets(graph, model);
    if (rememberedOf(graph.extras()).empty() && standardOpset(model.opsets) == 0) setOpset(model, usualOpset);
    const int asked = standardOpset(model.opsets);
    while (true) {
        try {
            return exportAt(graph, inference, model);
        } catch (const RaiseOpset& raise) {
            const int current = standardOpset(model.opsets);
            if (!pinned.empty() && current != 0) {
                throw Error("node {} needs opset {}, but the model has {}, and raising it could change {}",
                            quote(raise.path), raise.version, current, pinned);
            }
            setOpset(model, current == 0 ? usualOpset : raise.version);
            if (asked != 0)
                model.changes = {fmt::format("the model is written at opset {}, not {}, because node {} needs that",
                                             raise.version, asked, quote(raise.path))};
        }
    }
}

}  // namespace sw::onnx
