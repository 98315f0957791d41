#include <google/protobuf/io/coded_stream.h>

#include <deque>

#include "core/formats/onnx/model.h"
#include "core/formats/onnx/proto/messages.h"
#include "core/io/files.h"
#include "core/ops/attributes.h"

namespace sw::onnx {
namespace {

/// What goes before the content of a field that is bytes or a message.
std::string fieldHead(int number, size_t length) {
    using google::protobuf::io::CodedOutputStream;
    constexpr uint32_t lengthDelimited = 2;
    std::array<uint8_t, 16> head{};
    uint8_t* end = CodedOutputStream::WriteTagToArray(number << 3 | lengthDelimited, head.data());
    return {head.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

size_t totalSize(const std::vector<std::string_view>& parts) {
    size_t total = 0;
    for (std::string_view part : parts) total += part.size();
    return total;
}

void writeDeclarations(const std::vector<Fields>& declarations,
                       google::protobuf::RepeatedPtrField<pb::ValueInfoProto>& values) {
    for (const Fields& declaration : declarations) {
        pb::ValueInfoProto& value = *values.Add();
        addNotes(value, valueNoteFields, declaration);
        if (pb::TypeProto type = makeType(declaration); type.ByteSizeLong() > 0)
            *value.mutable_type() = std::move(type);
    }
}

void writeOpsets(const Fields& opsets, google::protobuf::RepeatedPtrField<pb::OperatorSetIdProto>& list) {
    for (const auto& [domain, version] : opsets) {
        pb::OperatorSetIdProto& opset = *list.Add();
        opset.set_domain(domain);
        opset.set_version(version.integer());
    }
}

/// Strings a file together from pieces, so that weights are written from where they lie and never copied.
class ModelWriter {
public:
    ModelWriter(const std::filesystem::path& path, bool usesSideFile)
        : path_(path), sidePath_(path.string() + ".data"), usesSideFile_(usesSideFile) {}

    void write(const Model& model, StagedFiles& files) {
        pb::GraphProto graph;
        writeGraph(model, graph);
        std::vector<std::string_view> parts{hold(graph)};
        for (const StoredTensor& initializer : model.initializers) addInitializer(initializer, parts);

        // In the usual order, with opsets after the graph, so that a file cut short is noticed.
        pb::ModelProto before;
        before.set_ir_version(model.irVersion);
        pb::ModelProto after;
        addNotes(after, modelNoteFields, model.notes);
        writeOpsets(model.opsets, *after.mutable_opset_import());
        for (const Function& function : model.functions) writeFunction(function, model.opsets, *after.add_functions());
        parts.insert(parts.begin(),
                     {hold(before), hold(fieldHead(pb::ModelProto::kGraphFieldNumber, totalSize(parts)))});
        parts.push_back(hold(after));
        requireWithinLimit(totalSize(parts));

        if (!sideParts_.empty()) files.add(sidePath_, sideParts_);
        files.add(path_, parts);
    }

    pb::NodeProto messageOf(const Operation& operation) {
        pb::NodeProto node;
        writeOperation(operation, node);
        return node;
    }

private:
    /// Without its initializers.
    void writeGraph(const Model& model, pb::GraphProto& graph) {
        addNotes(graph, graphNoteFields, model.graphNotes);
        for (const Operation& operation : model.operations) writeOperation(operation, *graph.add_node());
        writeDeclarations(model.inputs, *graph.mutable_input());
        writeDeclarations(model.outputs, *graph.mutable_output());
        writeDeclarations(model.values, *graph.mutable_value_info());
    }

    void writeTensor(const Fields& header, const std::optional<Tensor>& data, pb::TensorProto& proto) {
        if (const auto bytes = writeHeader(header, data, proto)) proto.set_raw_data(bytes->data(), bytes->size());
    }

    /// A function has no initializers, so its constants are operations.
    void writeFunction(const Function& function, const Fields& opsets, pb::FunctionProto& proto) {
        proto.set_name(function.name);
        proto.set_domain(function.domain);
        for (const Fields& input : function.body->inputs) proto.add_input(input["name"].text());
        for (const Fields& output : function.body->outputs) proto.add_output(output["name"].text());
        for (const auto& [header, data] : function.body->initializers)
            writeOperation({"Constant", {}, {header["name"].text()}, {{"value", Fields{{"tensor", header}}}}, data},
                           *proto.add_node());
        for (const Operation& operation : function.body->operations) writeOperation(operation, *proto.add_node());
        writeOpsets(opsets, *proto.mutable_opset_import());
    }

    static void requireWithinLimit(size_t bytes) {
        if (bytes > INT32_MAX) throw Error("even without its large tensors it is past the 2 GiB that ONNX allows");
    }

    std::string_view hold(std::string bytes) { return held_.emplace_back(std::move(bytes)); }

    std::string_view hold(const Message& message) {
        requireWithinLimit(message.ByteSizeLong());
        return hold(message.SerializeAsString());
    }

    /// Returns the data, if that is still to be embedded.
    std::optional<std::string_view> writeHeader(const Fields& header, const std::optional<Tensor>& given,
                                                pb::TensorProto& proto) {
        // Shape inference reads small tensors, and does not look in side files.
        constexpr int64_t largestAlwaysEmbedded = 1024;
        constexpr int64_t pageBytes = 4096;
        addNotes(proto, tensorNoteFields, header);
        proto.set_data_type(typeNumber(header["dtype"].text()));
        for (int64_t size : integersOf(header["shape"])) proto.add_dims(size);
        if (!given) return std::nullopt;
        const Tensor* data = &heldData_.emplace_back(storedBytesOf(*given));
        if (!usesSideFile_ || data->byteCount() <= largestAlwaysEmbedded) return data->byteView();

        // Aligned, so that readers can map it.
        const int64_t gap = -sideBytes_ & (pageBytes - 1);
        sideParts_.insert(sideParts_.end(), {hold(std::string(gap, '\0')), data->byteView()});
        proto.set_data_location(pb::TensorProto::EXTERNAL);
        for (const auto& [key, value] : {std::pair{"location", sidePath_.filename().string()},
                                         std::pair{"offset", std::to_string(sideBytes_ + gap)},
                                         std::pair{"length", std::to_string(data->byteCount())}}) {
            pb::StringStringEntryProto& entry = *proto.add_external_data();
            entry.set_key(key);
            entry.set_value(value);
        }
        sideBytes_ += gap + data->byteCount();
        return std::nullopt;
    }

    void addInitializer(const StoredTensor& initializer, std::vector<std::string_view>& parts) {
        pb::TensorProto proto;
        const std::optional<std::string_view> embedded = writeHeader(initializer.header, initializer.data, proto);
        std::vector<std::string_view> content{hold(proto)};
        if (embedded)
            content.insert(content.end(),
                           {hold(fieldHead(pb::TensorProto::kRawDataFieldNumber, embedded->size())), *embedded});
        parts.push_back(hold(fieldHead(pb::GraphProto::kInitializerFieldNumber, totalSize(content))));
        parts.insert(parts.end(), content.begin(), content.end());
    }

    void writeTagged(const Fields& tagged, const std::optional<Tensor>& data, pb::AttributeProto& attribute) {
        if (const Value* number = tagged.find("float")) {
            attribute.set_type(pb::AttributeProto::FLOAT);
            attribute.set_f(toNumber(*number).as<float>());
        } else if (const Value* numbers = tagged.find("floats")) {
            attribute.set_type(pb::AttributeProto::FLOATS);
            for (const Value& each : numbers->list()) attribute.add_floats(toNumber(each).as<float>());
        } else if (const Value* texts = tagged.find("texts")) {
            attribute.set_type(pb::AttributeProto::STRINGS);
            for (const Value& each : texts->list()) attribute.add_strings(each.text());
        } else if (const Value* type = tagged.find("type")) {
            attribute.set_type(pb::AttributeProto::TYPE_PROTO);
            *attribute.mutable_tp() = makeType(type->fields());
        } else if (const Value* header = tagged.find("tensor")) {
            attribute.set_type(pb::AttributeProto::TENSOR);
            writeTensor(header->fields(), data, *attribute.mutable_t());
        } else if (const Value* range = tagged.find("bytes")) {
            const Dims place = integersOf(*range);
            const std::string_view all = data ? data->byteView() : "";
            const bool isThere = place.size() == 2 && place[0] >= 0 && place[0] < std::ssize(all) &&
                                 place[1] <= std::ssize(all) - place[0];
            if (!isThere || !attribute.ParseFromString(std::string(all.substr(place[0], place[1])))) {
                throw Error("the data of an attribute is missing or damaged");
            }
        } else {
            mergeBase64(attribute, tagged["proto"].text());
        }
    }

    void writeOperation(const Operation& operation, pb::NodeProto& node) {
        addNotes(node, nodeNoteFields, operation.notes);
        node.set_op_type(operation.type);
        if (!operation.domain.empty()) node.set_domain(operation.domain);
        if (!operation.name.empty()) node.set_name(operation.name);
        for (const std::string& name : operation.inputs) node.add_input(name);
        for (const std::string& name : operation.outputs) node.add_output(name);
        std::map<std::string, std::string> renamed;
        if (operation.captures) renamed.insert(operation.captures->begin(), operation.captures->end());
        for (const auto& [name, value] : operation.attributes) {
            pb::AttributeProto& attribute = *node.add_attribute();
            if (value.isFields()) {
                writeTagged(value.fields(), operation.data, attribute);
            } else if (value.isText()) {
                attribute.set_type(pb::AttributeProto::STRING);
                attribute.set_s(value.text());
            } else if (value.isList()) {
                attribute.set_type(pb::AttributeProto::INTS);
                for (int64_t each : integersOf(value)) attribute.add_ints(each);
            } else {
                attribute.set_type(pb::AttributeProto::INT);
                attribute.set_i(value.integer());
            }
            attribute.set_name(name);
            if (const Value& doc = fieldsOf(operation.notes["attribute_docs"])[name]; doc.isText())
                attribute.set_doc_string(doc.text());
            forEachCapture(attribute, [&](std::string& outer) {
                if (const auto found = renamed.find(outer); found != renamed.end()) outer = found->second;
            });
        }
        for (const auto& [name, subgraph] : operation.subgraphs) {
            pb::AttributeProto& attribute = *node.add_attribute();
            attribute.set_name(name);
            attribute.set_type(pb::AttributeProto::GRAPH);
            writeGraph(*subgraph, *attribute.mutable_g());
            for (const auto& [header, data] : subgraph->initializers)
                writeTensor(header, data, *attribute.mutable_g()->add_initializer());
        }
    }

    std::filesystem::path path_;
    std::filesystem::path sidePath_;
    bool usesSideFile_;
    std::deque<std::string> held_;
    std::deque<Tensor> heldData_;
    std::vector<std::string_view> sideParts_;
    int64_t sideBytes_ = 0;
};

int64_t dataBytesOf(const Model& model) {
    int64_t bytes = 0;
    for (const StoredTensor& initializer : model.initializers)
        bytes += initializer.data ? initializer.data->byteCount() : 0;
    for (const Operation& operation : model.operations) {
        bytes += operation.data ? operation.data->byteCount() : 0;
        for (const auto& subgraph : operation.subgraphs) bytes += dataBytesOf(*subgraph.second);
    }
    for (const Function& function : model.functions) bytes += dataBytesOf(*function.body);
    return bytes;
}

}  // namespace

pb::NodeProto nodeMessageOf(const Operation& operation) {
    return ModelWriter({}, false).messageOf(operation);
}

void stageModel(const Model& model, const std::filesystem::path& path, StagedFiles& files, int64_t embeddedLimit) {
    ModelWriter(path, dataBytesOf(model) > embeddedLimit).write(model, files);
}

}  // namespace sw::onnx
