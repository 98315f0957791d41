#include <cstring>
#include <set>

#include <unordered_map>
#include <utility>
#include "core/formats/onnx/proto/skeleton.h"
#include "core/formats/onnx/proto/tensor_reader.h"
#include "core/tensor/error.h"
#include "core/tensor/limits.h"

namespace sw::onnx {
namespace {

/// Longer attributes are bulk data, which a graph file keeps in a side file.
constexpr size_t longestInlineAttribute = 1024;

std::string checkedName(const std::string& name) {
    if (!isUtf8(name)) throw Error("it has a name that is not UTF-8");
    return name;
}

bool isBare(const pb::AttributeProto& attribute) {
    return attribute.doc_string().empty() && attribute.ref_attr_name().empty() && attribute.unknown_fields().empty();
}

std::optional<Value> plainAttribute(const pb::AttributeProto& attribute) {
    if (!isBare(attribute)) return std::nullopt;
    switch (attribute.type()) {
        case pb::AttributeProto::INT: return attribute.i();
        case pb::AttributeProto::INTS: return Dims(attribute.ints().begin(), attribute.ints().end());
        case pb::AttributeProto::FLOAT: return floatAttribute(attribute.f());
        case pb::AttributeProto::FLOATS: return floatsAttribute({attribute.floats().begin(), attribute.floats().end()});
        case pb::AttributeProto::STRING:
            return isUtf8(attribute.s()) ? std::optional<Value>(attribute.s()) : std::nullopt;
        case pb::AttributeProto::STRINGS:
            if (!std::ranges::all_of(attribute.strings(), isUtf8) || attribute.ByteSizeLong() > longestInlineAttribute)
                return std::nullopt;
            return Fields{{"texts", Value::List(attribute.strings().begin(), attribute.strings().end())}};
        case pb::AttributeProto::TYPE_PROTO:
            return Fields{{"type", merged(describeType(attribute.tp()),
                                          {{"type", toBase64(attribute.tp().SerializeAsString())}})}};
        default: return std::nullopt;
    }
}

void noteCaptures(pb::AttributeProto& attribute, Operation& operation) {
    if (!attribute.has_g() && attribute.graphs().empty()) return;
    if (!operation.captures) operation.captures.emplace();
    std::set<std::string> seen;
    for (const auto& capture : *operation.captures) seen.insert(capture.first);
    forEachCapture(attribute, [&](std::string& name) {
        if (seen.insert(checkedName(name)).second) operation.captures->emplace_back(name, name);
    });
}

/// Takes the node's attributes, but for those that begin with "__": ONNX leaves these to tools, and they stay among its
/// notes. Doc strings go to `docs`.
std::vector<pb::AttributeProto> takeAttributes(pb::NodeProto& node, Fields& docs) {
    google::protobuf::RepeatedPtrField<pb::AttributeProto> all;
    all.Swap(node.mutable_attribute());
    std::vector<pb::AttributeProto> taken;
    for (pb::AttributeProto& attribute : all) {
        if (attribute.name().starts_with("__")) {
            *node.add_attribute() = std::move(attribute);
            continue;
        }
        if (!attribute.doc_string().empty() && isUtf8(attribute.doc_string())) {
            docs.set(checkedName(attribute.name()), attribute.doc_string());
            attribute.clear_doc_string();
        }
        taken.push_back(std::move(attribute));
    }
    return taken;
}

std::optional<StoredTensor> tensorIn(pb::AttributeProto& attribute, const Operation& operation,
                                     const TensorReader& tensors) {
    if (!isBare(attribute)) return std::nullopt;
    if (attribute.type() == pb::AttributeProto::TENSOR) return tensors.take(*attribute.mutable_t());
    if (operation.type != "Constant" || !isStandardDomain(operation.domain) || attribute.name() != "sparse_value")
        return std::nullopt;
    std::optional<StoredTensor> dense = tensors.takeAsDense(attribute.sparse_tensor());
    if (dense) attribute.set_name("value");
    return dense;
}

void readAttributes(std::vector<pb::AttributeProto> attributes, const TensorReader& tensors, Operation& operation) {
    std::string bulk;
    for (pb::AttributeProto& attribute : attributes) {
        if (operation.attributes.find(checkedName(attribute.name()))) {
            throw Error("a {} node has the attribute {} twice", quote(operation.type), quote(attribute.name()));
        }
        std::optional<Value> value = plainAttribute(attribute);
        if (auto stored = attributes.size() == 1 ? tensorIn(attribute, operation, tensors) : std::nullopt) {
            value = Fields{{"tensor", std::move(stored->header)}};
            operation.data = std::move(stored->data);
        } else if (!value) {
            tensors.embedAll(attribute);
            noteCaptures(attribute, operation);
            const std::string bytes = attribute.SerializeAsString();
            const bool isBulk = bytes.size() > longestInlineAttribute;
            value = isBulk ? Fields{{"bytes", Dims{std::ssize(bulk), std::ssize(bytes)}}}
                           : Fields{{"proto", toBase64(bytes)}};
            if (isBulk) bulk += bytes;
        }
        operation.attributes.append(attribute.name(), *value);
    }
    if (bulk.empty()) return;
    operation.data = Tensor(DType::UInt8, {std::ssize(bulk)});
    std::memcpy(operation.data->bytes(), bulk.data(), bulk.size());
}

Operation readOperation(pb::NodeProto node, const TensorReader& tensors) {
    Operation operation{
        .type = checkedName(node.op_type()), .domain = checkedName(node.domain()), .name = checkedName(node.name())};
    for (const std::string& name : node.input()) operation.inputs.push_back(checkedName(name));
    for (const std::string& name : node.output()) operation.outputs.push_back(checkedName(name));
    Fields docs;
    readAttributes(takeAttributes(node, docs), tensors, operation);
    if (node.attribute_size() > 0) tensors.embedAll(node);
    node.clear_op_type();
    node.clear_domain();
    node.clear_name();
    node.clear_input();
    node.clear_output();
    operation.notes = notesOf(node, nodeNoteFields);
    if (!docs.empty()) operation.notes.append("attribute_docs", std::move(docs));
    return operation;
}

void requireName(const std::string& name) {
    if (checkedName(name).empty()) throw Error("it has a tensor without a name");
}

std::vector<Fields> takeDeclarations(google::protobuf::RepeatedPtrField<pb::ValueInfoProto>& values) {
    std::vector<Fields> declarations;
    for (pb::ValueInfoProto& value : values) {
        requireName(value.name());
        const Fields described = describeType(value.type());
        const std::string type = value.type().SerializeAsString();
        value.clear_type();
        Fields& declaration = declarations.emplace_back(notesOf(value, valueNoteFields));
        for (const auto& [key, item] : described) declaration.append(key, item);
        if (makeType(described).SerializeAsString() != type) declaration.append("type", toBase64(type));
    }
    values.Clear();
    return declarations;
}

/// `leftInFile` is as a `Skeleton` has it.
void readInitializers(pb::GraphProto& graph, const TensorReader& tensors, const std::map<int, ByteRange>& leftInFile,
                      Model& model) {
    std::unordered_map<std::string, size_t> places;
    const auto add = [&](StoredTensor tensor) {
        const auto [place, isNew] = places.try_emplace(tensor.header["name"].text(), model.initializers.size());
        if (isNew) model.initializers.emplace_back();
        if (!isNew)
            model.warnings.emplace(place->first, "is defined twice in its model. As in ONNX Runtime, the later holds");
        model.initializers[place->second] = std::move(tensor);
    };
    for (int k = 0; pb::TensorProto & tensor : *graph.mutable_initializer()) {
        requireName(tensor.name());
        const auto left = leftInFile.find(k++);
        add(tensors.take(tensor, left == leftInFile.end() ? std::nullopt : std::optional(left->second)));
    }
    google::protobuf::RepeatedPtrField<pb::SparseTensorProto> sparseOnes;
    sparseOnes.Swap(graph.mutable_sparse_initializer());
    for (pb::SparseTensorProto& sparse : sparseOnes) {
        requireName(sparse.values().name());
        if (std::optional<StoredTensor> dense = tensors.takeAsDense(sparse)) {
            add(std::move(*dense));
        } else {
            model.sparseNames.push_back(sparse.values().name());
            *graph.add_sparse_initializer() = std::move(sparse);
        }
    }
}

void readGraph(pb::GraphProto& graph, const TensorReader& tensors, Model& model,
               const std::map<int, ByteRange>& leftInFile = {}) {
    auto& values = *graph.mutable_value_info();
    const auto nameless = std::ranges::remove(values, std::string(), &pb::ValueInfoProto::name);
    if (!nameless.empty())
        model.warnings.emplace("", "is of a model that declares a value without a name, which is left out");
    values.erase(nameless.begin(), nameless.end());
    model.inputs = takeDeclarations(*graph.mutable_input());
    model.outputs = takeDeclarations(*graph.mutable_output());
    model.values = takeDeclarations(values);
    readInitializers(graph, tensors, leftInFile, model);
    for (pb::NodeProto& node : *graph.mutable_node())
        model.operations.push_back(readOperation(std::move(node), tensors));
    graph.clear_initializer();
    graph.clear_node();
    tensors.embedAll(graph);
    model.graphNotes = notesOf(graph, graphNoteFields);
}

}  // namespace

Operation readAgain(const Operation& operation) {
    return readOperation(nodeMessageOf(operation), TensorReader());
}

Model takeGraph(pb::GraphProto& graph) {
    Model model;
    readGraph(graph, TensorReader(), model);
    return model;
}

Model readModel(const std::filesystem::path& path) {
    pb::ModelProto proto;
    const TensorReader tensors(path);
    Skeleton skeleton = readSkeleton(path);
    if (!proto.ParseFromString(std::exchange(skeleton.message, {})))
        throw Error("it is cut off, damaged or another kind of file");
    // A file cut between two fields still parses. Versions of operator sets are written after the graph.
    constexpr int firstWithOpsets = 3;
    if (!proto.has_graph()) throw Error("it has no graph, and may be cut off");
    if (proto.opset_import().empty() && proto.ir_version() >= firstWithOpsets)
        throw Error("it names no opset, and may be cut off");

    if (const int64_t nodes = int64_t{proto.graph().node_size()} + proto.graph().initializer_size(); nodes > maxNodes)
        throw Error("it has {} nodes and initializers, and the most is {}", nodes, maxNodes);

    Model model{.irVersion = proto.ir_version(), .hasFunctions = !proto.functions().empty()};
    model.opsets = opsetsOf(proto.opset_import());
    if (model.opsets.empty()) model.opsets.set("", 1);
    readGraph(*proto.mutable_graph(), tensors, model, skeleton.data);
    proto.clear_graph();
    proto.clear_ir_version();
    proto.clear_opset_import();
    tensors.embedAll(proto);
    model.notes = notesOf(proto, modelNoteFields);
    return model;
}

}  // namespace sw::onnx
