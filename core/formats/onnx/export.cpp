#include "core/formats/onnx/constants.h"
#include "core/formats/onnx/hints.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/original.h"
#include "core/formats/onnx/remembered.h"
#include "core/formats/onnx/tensor_names.h"

namespace sw::onnx {
namespace {

/// For graphs made here. It is the first whose pooling drops a last window as ours does.
constexpr int usualOpset = 22;

/// The oldest version of the file format that knows an opset.
int64_t irVersionFor(int opset) {
    constexpr std::array firstOpsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
    return 3 + (std::ranges::upper_bound(firstOpsets, opset) - firstOpsets.begin());
}

/// A node needs a later opset than the one that was tried.
struct RaiseOpset : std::exception {
    RaiseOpset(Slot needy, int wanted) : slot(needy), version(wanted) {}

    Slot slot;
    int version;
};

class Exporter {
public:
    /// `model` has all but its graph's contents.
    Exporter(const Graph& graph, const Inference& inference, Model model)
        : graph_(graph),
          inference_(inference),
          model_(std::move(model)),
          opset_(standardOpset(model_.opsets)),
          names_(graph, inference),
          nodeNames_(graph.slotCount()) {
        for (Slot slot : graph.nodeSlots()) {
            const Value& remembered = rememberedOf(graph.node(slot)->extras)["name"];
            const std::string& wanted = remembered.isText() ? remembered.text() : graph.idOf(slot);
            const CheckedNode& checked = inference.checked(slot);
            const bool isOperation = checked.is("constant")
                                         ? rememberedOf(graph.node(slot)->extras).find("attribute") != nullptr
                                         : !checked.is("input") && !checked.is("output");
            if (isOperation && !wanted.empty()) nodeNames_[slot] = operationNames_.fresh(wanted);
        }
    }

    Model finish() {
        for (Slot slot : inference_.topology().order) guarded(slot, &Exporter::addNode);
        for (Slot slot : graph_.nodeSlots()) guarded(slot, &Exporter::addDeclarations);
        if (model_.irVersion < firstIrWithPrivateInitializers) listInitializersAsInputs();
        putHints(hints_, model_.notes);
        return std::move(model_);
    }

private:
    void guarded(Slot slot, void (Exporter::*work)(Slot, const Fields&)) {
        try {
            (this->*work)(slot, rememberedOf(graph_.node(slot)->extras));
        } catch (const NeedsOpset& need) {
            throw RaiseOpset(slot, need.version);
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
        operation.notes = rememberedOf(graph_.node(slot)->extras);
        model_.operations.push_back(std::move(operation));
    }

    void addNode(Slot slot, const Fields& remembered) {
        const CheckedNode& checked = inference_.checked(slot);
        if (checked.is("input") || checked.is("constant")) {
            if (checked.is("constant")) addConstant(slot, remembered);
            const Fields hinted = hintedAttributes(graph_.node(slot)->attrs, checked.is("input"));
            if (!hinted.empty()) hints_.sources[names_.of(slot)[0]] = hinted;
        } else if (checked.is("output")) {
            addOutputCopy(slot);
        } else if (checked.is("opaque")) {
            addOpaque(slot, remembered);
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
        if (node.attachment && !node.attachment->tensor)
            throw Error("its data is missing: {}", node.attachment->problem);
        const std::optional<Tensor> data = node.attachment ? node.attachment->tensor : std::nullopt;
        if (remembered.find("tensor"))
            model_.initializers.push_back(
                {merged(remembered["tensor"].fields(), {{"name", names_.of(Source{slot})}}), data});
        if (remembered.find("tensor") || remembered.find("input") || remembered.find("sparse")) return;

        const Attributes& attrs = inference_.checked(slot).attrs;
        Operation operation{
            attrs.word("op_type"), inputNames(slot), names_.of(slot), fieldsOf(remembered["attributes"]), data,
            attrs.word("domain")};
        if (remembered.find("captures")) {
            const Value::List& inner = remembered["captures"].list();
            const int64_t first = std::ssize(operation.inputs) - std::ssize(inner);
            if (first < 0 ||
                std::find(operation.inputs.begin() + first, operation.inputs.end(), "") != operation.inputs.end()) {
                throw Error("a tensor that its subgraphs read is no longer wired to it");
            }
            operation.captures.emplace();
            for (size_t k = 0; k < inner.size(); ++k)
                operation.captures->emplace_back(inner[k].text(), operation.inputs[first + k]);
            operation.inputs.resize(first);
        }
        addMain(slot, std::move(operation));
    }

    void addComputed(Slot slot) {
        std::vector<const Fact*> facts;
        for (Source source : graph_.sources(slot)) facts.push_back(inference_.fact(source));
        const TypedNode typed(*graph_.node(slot), std::move(facts));
        const auto factOf = [&](const std::string& name) {
            return name.empty() || !written_.contains(name) ? nullptr : written_.at(name);
        };
        if (std::optional<Operation> original = recallOriginal(typed, inputNames(slot), factOf, opset_)) {
            for (std::string& unused : original->outputs) unused = unused.empty() ? unused : names_.fresh(unused);
            original->outputs.insert(original->outputs.begin(), names_.of(slot).begin(), names_.of(slot).end());
            addMain(slot, std::move(*original));
            return;
        }
        Fragment fragment = exportNode(typed, opset_);
        const bool isPlain = portsIfPlain(fragment, typed, opset_).has_value();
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
        if (inference_.checked(slot).is("output")) {
            model_.outputs.push_back(declare(names[0], remembered, inference_.fact({slot})));
            if (model_.outputs.back()["dtype"].isNull() && !remembered.find("untyped")) {
                throw Error("ONNX needs the type and rank of an output, and they are not known before the graph runs");
            }
            return;
        }
        if (inference_.checked(slot).is("input") || remembered.find("input")) {
            model_.inputs.push_back(declare(names.at(0), fieldsOf(remembered["input"]), inference_.fact({slot})));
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
    Model model_;
    int opset_;
    TensorNames names_;
    UniqueNames operationNames_;
    /// By slot.
    std::vector<std::string> nodeNames_;
    std::unordered_map<std::string, const Fact*> written_;
    Hints hints_;
};

void setOpset(Model& model, int version) {
    model.opsets.set(model.opsets.find("ai.onnx") ? "ai.onnx" : "", version);
    model.irVersion = std::max(model.irVersion, irVersionFor(version));
}

/// Gives the model the opsets that its opaque nodes were written for. Returns what, if anything, would change its
/// meaning under another standard opset.
std::string adoptOpsets(const Graph& graph, const Inference& inference, Model& model) {
    std::string pinned = model.hasFunctions ? "the model's functions" : "";
    for (Slot slot : graph.nodeSlots()) {
        const Fields& remembered = rememberedOf(graph.node(slot)->extras);
        if (!inference.checked(slot).is("opaque") || !remembered["opset"].isInteger()) continue;
        const std::string& domain = inference.checked(slot).attrs.word("domain");
        const int64_t wanted = remembered["opset"].integer();
        if (isStandardDomain(domain) && standardOpset(model.opsets) == 0) setOpset(model, static_cast<int>(wanted));
        if (!isStandardDomain(domain) && !model.opsets.find(domain)) model.opsets.set(domain, wanted);
        const int64_t version = isStandardDomain(domain) ? standardOpset(model.opsets) : model.opsets[domain].integer();
        if (version != wanted)
            throw Error("the opaque node {} is written for opset {}, and the model has {}", quote(graph.idOf(slot)),
                        wanted, version);
        if (isStandardDomain(domain) || remembered.find("captures"))
            pinned = "the opaque node " + quote(graph.idOf(slot));
    }
    return pinned;
}

Model emptyModel(const Graph& graph) {
    const Fields& remembered = rememberedOf(graph.extras());
    if (remembered.empty()) return {.notes = {{"producer_name", "Shapewire"}}, .graphNotes = {{"name", "graph"}}};
    return {remembered["ir_version"].integer(), fieldsOf(remembered["opsets"]), remembered,
            fieldsOf(remembered["graph"]), remembered["has_functions"] == true};
}

void requireNoErrors(const Graph& graph, const Inference& inference) {
    for (Slot slot : inference.topology().order) {
        for (const Problem& problem : inference.problems(slot)) {
            if (problem.severity == Severity::Error) throw Error("{}", describe(*graph.node(slot), problem));
        }
    }
}

}  // namespace

Model exportModel(const Graph& graph) {
    const Inference inference(graph);
    requireNoErrors(graph, inference);
    Model model = emptyModel(graph);
    const std::string pinned = adoptOpsets(graph, inference, model);
    if (rememberedOf(graph.extras()).empty() && standardOpset(model.opsets) == 0) setOpset(model, usualOpset);
    while (true) {
        try {
            return Exporter(graph, inference, model).finish();
        } catch (const RaiseOpset& raise) {
            const int current = standardOpset(model.opsets);
            if (!pinned.empty() && current != 0) {
                throw Error("node {} needs opset {}, but the model has {}, and raising it could change {}",
                            quote(graph.idOf(raise.slot)), raise.version, current, pinned);
            }
            setOpset(model, current == 0 ? usualOpset : raise.version);
        }
    }
}

}  // namespace sw::onnx
