#include "core/formats/onnx/opaque.h"

#include <algorithm>
#include "core/formats/onnx/constant_operations.h"
#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/operation_import.h"
#include "core/formats/onnx/remembered.h"
#include "core/infer/inference.h"
#include "core/ops/block_library.h"

namespace sw::onnx {
namespace {

/// Imports the opaque nodes of a graph file again, one by one, with what inference then knows of their inputs.
class Reimporter {
public:
    explicit Reimporter(Graph& graph)
        : graph_(graph),
          inference_(graph),
          context_(rememberedOf(graph.extras()), fieldsOf(rememberedOf(graph.extras())["opsets"]), graph.blocks()) {}

    void run() {
        for (const Slot slot : std::vector(inference_.topology().order)) {
            if (!inference_.checked(slot).is(Role::Opaque) || hasErrors(inference_.problems(slot))) continue;
            const Node old = *graph_.node(slot);
            if (old.attachment && !old.attachment->tensor) continue;
            std::optional<Node> node = tryAgain(slot, old);
            if (!node) continue;
            node->id = old.id;
            const auto made = std::make_shared<const Node>(std::move(*node));
            Patch patch = defineBlocks(graph_, blocksUsedBy({made}, context_.blocks));
            patch.edits.emplace_back(Patch::SetNode{old.id, made});
            const int errors = inference_.errorCount();
            const Applied applied = graph_.apply(patch);
            inference_.update(graph_, applied.changes);
            // Such as where a later node reads an output that ours lacks.
            if (inference_.errorCount() > errors) inference_.update(graph_, graph_.apply(applied.inverse).changes);
        }
    }

private:
    std::optional<Node> tryAgain(Slot slot, const Node& old) {
        const Fields& remembered = rememberedOf(old.extras);
        try {
            if (remembered.find("tensor"))
                return asConstant(
                    old, {"Constant", {}, {old.id}, {{"value", Fields{{"tensor", remembered["tensor"]}}}}, dataOf(old)},
                    false);
            if (remembered.find("input") && !remembered.find("sparse")) return asInput(old);
            if (remembered["opset"].isInteger()) return asOperation(slot, old);
        } catch (const Error&) {
            return withStatedInputs(slot, old);
        } catch (const std::bad_variant_access&) {
            return std::nullopt;  // Export says that it is damaged.
        }
        return std::nullopt;
    }

    static std::optional<Tensor> dataOf(const Node& node) {
        return node.attachment ? node.attachment->tensor : std::nullopt;
    }

    /// With what the old node remembered beyond being opaque.
    static Node inPlaceOf(const Node& old, Node node, const Fields& more) {
        Fields remembered = rememberedOf(old.extras);
        for (const std::string_view key : {"opset", "attributes", "captures", "file", "tensor"}) remembered.erase(key);
        node.extras = merged(old.extras, node.extras);
        node.extras.set("onnx", merged(remembered, more));
        return node;
    }

    static std::optional<Node> asConstant(const Node& old, const Operation& kept, bool wasOperation) {
        const std::optional<StoredTensor> value = constantValue(readAgain(kept));
        if (!value || !isOwnTensor(*value)) return std::nullopt;
        Fields more = wasOperation ? Fields{{"attribute", "value"}} : Fields();
        if (const Fields notes = pick(value->header, {"name", "doc", "metadata", "proto", "sparse"}); !notes.empty())
            more.set("tensor", notes);
        return inPlaceOf(old, constantNode(*value->data), more);
    }

    static std::optional<Node> asInput(const Node& old) {
        const Fields& stated = fieldsOf(old.attrs["outputs"].list().at(0));
        const Node node{
            .op = "input",
            .attrs = {{"dtype", stated["dtype"]}, {"shape", stated["shape"].isNull() ? "any" : stated["shape"]}}};
        return CheckedNode(node).isSound() ? std::optional(inPlaceOf(old, node, {})) : std::nullopt;
    }

    std::optional<Node> asOperation(Slot slot, const Node& old) {
        std::map<std::string, KnownTensor> tensors;
        const auto nameOf = [&](const Wire& wire) {
            return wire.isWired() ? fmt::format("{}:{}", wire.node, wire.port) : "";
        };
        std::vector<std::string> inputs;
        for (size_t port = 0; port < old.inputs.size(); ++port)
            tensors[inputs.emplace_back(nameOf(old.inputs[port]))] = {old.inputs[port],
                                                                      inference_.fact(graph_.sources(slot)[port])};
        std::vector<std::string> outputs;
        const Value::List& names = listOf(rememberedOf(old.extras)["outputs"]);
        for (const Value& stated : inference_.checked(slot).attrs["outputs"].list()) {
            const bool isLeftOut = outputs.size() < names.size() && names[outputs.size()] == "";
            outputs.push_back(isLeftOut ? "" : nameOf({old.id, static_cast<int>(outputs.size())}));
            if (!isLeftOut) tensors[outputs.back()].declaration = fieldsOf(stated);
        }
        Operation operation = keptOperation(old, inputs, outputs);
        operation.name = old.id;
        if (operation.type == "Constant") return asConstant(old, operation, true);
        if (!operation.captures) operation = readAgain(operation);
        if (isStandardDomain(operation.domain))
            context_.opsets = withStandardOpset(context_.opsets, rememberedOf(old.extras)["opset"].integer());
        auto [typed, remembered] =
            importOperation(operation, [&](const std::string& name) { return tensors[name]; }, context_);
        remembered = merged(remembered, pick(operation.notes, {"attribute_docs", "proto"}));
        // Such an input is kept by name alone, and these names are made up.
        const auto isName = [](const Value& input) { return input.isText(); };
        if (std::ranges::any_of(listOf(fieldsOf(remembered["original"])["inputs"]), isName))
            return inPlaceOf(old, typed.node, {});
        return inPlaceOf(old, typed.node, remembered);
    }

    std::optional<Node> withStatedInputs(Slot slot, Node node) const {
        std::vector<const Fact*> facts;
        for (const Source& source : graph_.sources(slot)) facts.push_back(inference_.fact(source));
        const Value inputs = statedInputs(facts, std::vector<Fields>(facts.size()), listOf(node.attrs["outputs"]));
        if (inputs.isNull() || node.attrs.find("inputs")) return std::nullopt;
        node.attrs.set("inputs", inputs);
        return node;
    }

    Graph& graph_;
    Inference inference_;
    ImportContext context_;
};

}  // namespace

Operation keptOperation(const Node& node, std::vector<std::string> inputs, std::vector<std::string> outputs) {
    const Fields& remembered = rememberedOf(node.extras);
    Operation operation{node.attrs["op_type"].text(),
                        std::move(inputs),
                        std::move(outputs),
                        fieldsOf(remembered["attributes"]),
                        node.attachment ? node.attachment->tensor : std::nullopt,
                        node.attrs["domain"].isText() ? node.attrs["domain"].text() : ""};
    operation.notes = pick(remembered, {"attribute_docs", "proto"});
    if (!remembered.find("captures")) return operation;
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
    return operation;
}

void importOpaqueNodesAgain(Graph& graph) {
    if (std::ranges::none_of(graph.nodes(), [](const NodePtr& node) { return roleOf(*node) == Role::Opaque; })) return;
    try {
        Reimporter(graph).run();
    } catch (const Error&) {
        return;  // What the graph remembers of its model is damaged. It still opens, and export says so.
    }
}

}  // namespace sw::onnx
