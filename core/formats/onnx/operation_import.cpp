#include "core/formats/onnx/operation_import.h"

#include "core/formats/onnx/model_index.h"
#include "core/formats/onnx/original.h"
#include "core/formats/onnx/remembered.h"
#include "core/infer/uses.h"
#include "core/ops/block_library.h"
#include "core/tensor/limits.h"

namespace sw::onnx {
namespace {

/// Marks a function or a subgraph as being imported, for as long as it lives.
class Nesting {
public:
    Nesting(ImportContext& context, std::string name) : context_(context), outerOpsets_(context.opsets) {
        if (!name.empty() && std::ranges::count(context.open, name) > 0) throw Unsupported("its function calls itself");
        // With room for the blocks of fused operators.
        if (std::ssize(context.open) + 1 >= maxBlockDepth)
            throw Unsupported("it is nested more than {} deep", maxBlockDepth);
        context.open.push_back(std::move(name));
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() {
        context_.open.pop_back();
        context_.opsets = std::move(outerOpsets_);
    }

private:
    ImportContext& context_;
    Fields outerOpsets_;
};

/// The type, and the numbers in the shape, that two branches both declare for an output.
Fields statedByBoth(const std::array<Model, 2>& branches, size_t output, const Fields& otherwise) {
    if (output >= branches[0].outputs.size() || output >= branches[1].outputs.size()) return otherwise;
    const Fields& first = branches[0].outputs[output];
    const Fields& second = branches[1].outputs[output];
    if (!first["shape"].isList() || !second["shape"].isList() || first["dtype"] != second["dtype"] ||
        first["shape"].list().size() != second["shape"].list().size())
        return otherwise;
    Value::List shape;
    for (const Value& size : first["shape"].list())
        shape.push_back(size.isInteger() && size == second["shape"].list()[shape.size()] ? size : Value());
    return {{"dtype", first["dtype"]}, {"shape", shape}};
}

class OperationImporter {
public:
    OperationImporter(const Operation& operation, const TensorLookup& lookUp, ImportContext& context)
        : operation_(operation),
          lookUp_(lookUp),
          context_(context),
          opset_(standardOpset(context.opsets)),
          facts_(factsOf(operation.inputs)) {}

    ImportedOperation run() {
        requireOwnTypes(operation_.inputs);
        requireOwnTypes(operation_.outputs);
        if (context_.functions.has(operation_.domain, operation_.type)) return {ofCall()};
        const bool isControl = operation_.type == "If" || operation_.type == "Loop" || operation_.type == "Scan";
        if (isControl && isStandardDomain(operation_.domain)) return {ofControl()};
        Translation translation = translate(withoutUnreadOutputs(), facts_, opset_);
        if (translation.block) translation.attrs.set("name", context_.define(operation_.type, translation.block));
        TypedNode typed = typedAs(translation, {});
        if (!translation.warnings.empty()) typed.node.extras.set(importWarningsKey, translation.warnings);
        const Value original = rememberOriginal(operation_, facts_, translation, typed, opset_);
        return {std::move(typed), original.isNull() ? Fields() : Fields{{"original", original}}};
    }

private:
    std::vector<const Fact*> factsOf(const std::vector<std::string>& names) const {
        std::vector<const Fact*> facts;
        for (const std::string& name : names) facts.push_back(name.empty() ? nullptr : lookUp_(name).fact);
        return facts;
    }

    /// So that a rule need not make more than the first output where nothing would read it.
    Operation withoutUnreadOutputs() const {
        Operation operation = operation_;
        for (size_t k = 1; k < operation.outputs.size(); ++k)
            if (!lookUp_(operation.outputs[k]).isRead) operation.outputs[k].clear();
        return operation;
    }

    void requireOwnTypes(const std::vector<std::string>& names) const {
        for (const std::string& name : names) {
            const Value dtype = lookUp_(name).declaration["dtype"];
            if (dtype.isText() && !parseDType(dtype.text()) && dtype != "sequence" && dtype != "optional")
                throw Unsupported("the type {} is not supported", dtype.text());
        }
    }

    /// `further` tensors follow the translation's inputs.
    TypedNode typedAs(const Translation& translation, const std::vector<std::string>& further) const {
        std::vector<std::string> inputs;
        for (const int input : translation.inputs) inputs.push_back(input == noInput ? "" : operation_.inputs[input]);
        inputs.insert(inputs.end(), further.begin(), further.end());
        Node node{.op = translation.op, .attrs = translation.attrs};
        for (const std::string& name : inputs) node.inputs.push_back(name.empty() ? Wire() : lookUp_(name).wire);
        TypedNode typed(std::move(node), factsOf(inputs), context_.scope,
                        operation_.outputs.empty() ? operation_.type : operation_.outputs[0] + "'");
        for (const Problem& problem : typed.findings.problems)
            if (problem.severity == Severity::Error)
                throw Unsupported("as {}, it {}", typed.node.op, problem.complaint);
        for (int port = 0; const std::string& name : operation_.outputs) {
            const Value stated = lookUp_(name).declaration["dtype"];
            const Fact* result = typed.result(port++);
            if (result && stated.isText() && stated != typeFields(*result)["dtype"] && stated != "optional")
                throw Unsupported("the file says that it gives {}, not {}", stated.text(),
                                  typeFields(*result)["dtype"].text());
        }
        return typed;
    }

    static std::vector<std::optional<Fact>> argumentsFrom(const std::vector<const Fact*>& facts) {
        std::vector<std::optional<Fact>> arguments;
        for (const Fact* fact : facts) arguments.push_back(fact ? std::optional(*fact) : std::nullopt);
        return arguments;
    }

    template <typename Read>
    static Model readBody(Read read) {
        try {
            return read();
        } catch (const Error& error) {
            throw Unsupported("{}", error.what());
        }
    }

    TypedNode ofCall() {
        const Nesting nesting(context_, operation_.domain + "." + operation_.type);
        Model body = readBody([&] { return context_.functions.bodyFor(operation_); });
        context_.opsets = merged(context_.opsets, body.opsets);
        if (const int own = standardOpset(body.opsets); own > 0)
            context_.opsets = withStandardOpset(context_.opsets, own);
        Translation use{"block"};
        std::vector<const Fact*> facts;
        for (int input = 0; input < std::ssize(operation_.inputs); ++input) {
            if (operation_.inputs[input].empty()) continue;
            use.inputs.push_back(input);
            facts.push_back(facts_[input]);
        }
        Graph block = importBlock(std::move(body), {}, argumentsFrom(facts), context_);
        block.apply({{Patch::SetExtras{{{"onnx", Fields{{"function", operation_.domain}}}}}}});
        use.attrs.set("name", context_.define(operation_.type.empty() ? "function" : operation_.type,
                                              std::make_shared<const Graph>(std::move(block))));
        return typedAs(use, {});
    }

    /// The block of a subgraph, by its new name.
    std::string defineSubgraph(std::string_view attribute, Model body, std::vector<std::optional<Fact>> arguments) {
        if (body.inputs.size() != arguments.size())
            throw Unsupported("its {} has {} inputs, and is given {}", quote(attribute), body.inputs.size(),
                              arguments.size());
        const Nesting nesting(context_, "");
        std::vector<std::string> captured;
        for (const auto& [inner, outer] : operation_.captures.value_or(decltype(operation_.captures)::value_type())) {
            captured.push_back(inner);
            arguments.push_back(argumentsFrom(factsOf({outer}))[0]);
        }
        const std::string owner = !operation_.name.empty()     ? operation_.name
                                  : operation_.outputs.empty() ? operation_.type
                                                               : operation_.outputs[0];
        return context_.define(
            fmt::format("{}.{}", owner, attribute),
            std::make_shared<const Graph>(importBlock(std::move(body), captured, arguments, context_)));
    }

    TypedNode ofControl() {
        NodeImport node(operation_, facts_, opset_);
        const auto subgraph = [&](std::string_view attribute) {
            node.take(attribute);
            return readBody([&] { return readSubgraph(operation_, attribute); });
        };
        if (operation_.type == "If") {
            node.become("if");
            std::array branches{subgraph("then_branch"), subgraph("else_branch")};
            Value::List stated;
            for (const std::string& name : operation_.outputs) {
                const Fields declaration = lookUp_(name).declaration;
                stated.push_back(statedType(
                    declaration["shape"].isList() ? declaration : statedByBoth(branches, stated.size(), declaration)));
            }
            node.set("then", defineSubgraph("then", std::move(branches[0]), {}));
            node.set("else", defineSubgraph("else", std::move(branches[1]), {}));
            if (!std::ranges::all_of(stated, &Value::isNull)) node.set("outputs", stated);
        } else {
            becomeLoop(node);
            node.set("body", defineSubgraph("body", subgraph("body"), loopArguments(node)));
        }
        Translation use = node.finish();
        const std::vector<std::string> read = tensorsReadBy(operation_);
        const std::vector<std::string> captured(read.begin() + std::ssize(operation_.inputs), read.end());
        if (!captured.empty() && use.op == "loop")
            use.inputs.resize(std::max<size_t>(operation_.inputs.size(), 2), noInput);
        return typedAs(use, captured);
    }

    void becomeLoop(NodeImport& node) const {
        if (operation_.type == "Loop") {
            node.become("loop", node.inputCount(), {{"carried", std::max(node.inputCount() - 2, 0)}});
            return;
        }
        if (opset_ < 9) throw Unsupported("before opset 9 it had a batch axis");
        const int64_t scanned = std::clamp<int64_t>(node.integer("num_scan_inputs", 0), 0, node.inputCount());
        node.become("scan", node.inputCount(), {{"carried", node.inputCount() - scanned}, {"scanned", scanned}});
        node.copy("scan_input_axes", "input_axes");
        node.copy("scan_output_axes", "output_axes");
        node.copy("scan_input_directions", "reversed_inputs");
        node.copy("scan_output_directions", "reversed_outputs");
    }

    /// Rules must not count on a size or a value that a later iteration may change.
    std::vector<std::optional<Fact>> loopArguments(const NodeImport& node) const {
        const Translation& use = node.soFar();
        const CheckedNode checked(Node{.op = use.op, .attrs = use.attrs});
        std::vector<Problem> problems;
        std::vector<std::optional<Fact>> arguments;
        collectFailure(problems, [&] { arguments = firstArguments(checked, facts_); });
        if (!problems.empty()) throw Unsupported("it {}", problems[0].complaint);
        for (int64_t k = 0; k < checked.attrs.integer("carried"); ++k) {
            std::optional<Fact>& carried = arguments[k + (checked.is(Role::Loop) ? 2 : 0)];
            if (carried) carried->shape = unknownShape(carried->rank());
            if (carried && carried->items) carried->items = Items{carried->items->isOptional};
        }
        return arguments;
    }

    const Operation& operation_;
    const TensorLookup& lookUp_;
    ImportContext& context_;
    int opset_;
    std::vector<const Fact*> facts_;
};

}  // namespace

ImportContext::ImportContext(const Fields& notes, Fields modelOpsets, Blocks existing)
    : opsets(std::move(modelOpsets)),
      functions(notes),
      blocks(std::move(existing)),
      index_(std::make_shared<BlockIndex>(blocks)) {
    scope.blocks = index_;
}

std::string ImportContext::define(const std::string& wanted, const BlockPtr& block) {
    std::string name = addBlock(blocks, wanted, block);
    index_->add(name, blocks.at(name));
    return name;
}

ImportedOperation importOperation(const Operation& operation, const TensorLookup& lookUp, ImportContext& context) {
    return OperationImporter(operation, lookUp, context).run();
}

Value statedType(const Fields& declaration) {
    return declaration["dtype"].isText() ? Value(pick(declaration, {"dtype", "shape"})) : Value();
}

Value statedInputs(const std::vector<const Fact*>& facts, const std::vector<Fields>& declarations,
                   const Value::List& outputs) {
    const auto isInOutputs = [&](const Value& size) {
        return size.isText() && std::ranges::any_of(outputs, [&](const Value& output) {
                   return std::ranges::count(listOf(fieldsOf(output)["shape"]), size) > 0;
               });
    };
    Value::List inputs;
    bool sharesName = false;
    for (size_t k = 0; k < facts.size(); ++k) {
        inputs.push_back(
            statedType(declarations[k]["shape"].isList() || !facts[k] ? declarations[k] : typeFields(*facts[k])));
        sharesName = sharesName || std::ranges::any_of(listOf(fieldsOf(inputs.back())["shape"]), isInOutputs);
    }
    return sharesName ? Value(inputs) : Value();
}

}  // namespace sw::onnx
