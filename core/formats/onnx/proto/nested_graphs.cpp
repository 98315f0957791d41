#include <map>

#include <set>
#include "core/formats/onnx/proto/messages.h"
#include "core/tensor/error.h"

// Subgraphs and functions stay messages until they are imported, so that an opaque node can be written back whole.
namespace sw::onnx {
namespace {

using google::protobuf::UnknownFieldSet;

// Fields that are newer than the classes.
constexpr int defaultsField = 11;
constexpr int functionOverloadField = 13;
constexpr int nodeOverloadField = 8;

std::vector<std::string> newerFields(const Message& message, int number) {
    UnknownFieldSet all;
    all.ParseFromString(message.SerializeAsString());
    std::vector<std::string> found;
    for (int k = 0; k < all.field_count(); ++k)
        if (all.field(k).number() == number &&
            all.field(k).type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
            found.emplace_back(all.field(k).length_delimited());
    return found;
}

/// What a call gives a function: its attributes, and the inputs that it leaves out.
struct CallArguments {
    std::map<std::string, pb::AttributeProto> attributes;
    std::set<std::string> absentInputs;

    void fillIn(pb::GraphProto& graph) const {
        for (pb::NodeProto& node : *graph.mutable_node()) {
            for (std::string& input : *node.mutable_input())
                if (absentInputs.contains(input)) input.clear();
            google::protobuf::RepeatedPtrField<pb::AttributeProto> written;
            written.Swap(node.mutable_attribute());
            for (pb::AttributeProto& attribute : written) {
                if (attribute.has_g()) fillIn(*attribute.mutable_g());
                if (attribute.ref_attr_name().empty()) {
                    *node.add_attribute() = std::move(attribute);
                } else if (const auto given = attributes.find(attribute.ref_attr_name()); given != attributes.end()) {
                    (*node.add_attribute() = given->second).set_name(attribute.name());
                }
            }
        }
    }
};

}  // namespace

Model readSubgraph(const Operation& operation, std::string_view attribute) {
    Operation alone{.attributes = {{std::string(attribute), operation.attributes[attribute]}}, .data = operation.data};
    if (!operation.attributes[attribute].isFields()) throw Error("it has no graph for {}", quote(attribute));
    pb::NodeProto node = nodeMessageOf(alone);
    if (!node.attribute(0).has_g()) throw Error("it has no graph for {}", quote(attribute));
    return takeGraph(*node.mutable_attribute(0)->mutable_g());
}

struct FunctionTable::Messages {
    pb::ModelProto model;
    std::multimap<std::pair<std::string, std::string>, const pb::FunctionProto*> byName;
};

FunctionTable::FunctionTable(const Fields& modelNotes) : messages_(std::make_unique<Messages>()) {
    if (modelNotes["proto"].isText()) mergeBase64(messages_->model, modelNotes["proto"].text());
    for (const pb::FunctionProto& function : messages_->model.functions())
        messages_->byName.emplace(std::pair(function.domain(), function.name()), &function);
}

FunctionTable::~FunctionTable() = default;

bool FunctionTable::has(const std::string& domain, const std::string& name) const {
    return messages_->byName.contains({domain, name});
}

Model FunctionTable::bodyFor(const Operation& call) const {
    const pb::NodeProto node = nodeMessageOf(call);
    const auto [first, end] = messages_->byName.equal_range({call.domain, call.type});
    const auto found = std::find_if(first, end, [&](const auto& entry) {
        return std::next(first) == end ||
               newerFields(*entry.second, functionOverloadField) == newerFields(node, nodeOverloadField);
    });
    if (found == end) throw Error("the model has no such overload of its function");
    const pb::FunctionProto& function = *found->second;
    if (node.input_size() > function.input_size() || node.output_size() > function.output_size())
        throw Error("it has more inputs or outputs than its function");

    CallArguments arguments;
    for (const pb::AttributeProto& attribute : node.attribute()) arguments.attributes[attribute.name()] = attribute;
    for (const std::string& bytes : newerFields(function, defaultsField))
        if (pb::AttributeProto usual; usual.ParseFromString(bytes))
            arguments.attributes.try_emplace(usual.name(), usual);
    pb::GraphProto graph;
    for (int k = 0; k < function.input_size(); ++k) {
        if (k < node.input_size() && !node.input(k).empty())
            graph.add_input()->set_name(function.input(k));
        else
            arguments.absentInputs.insert(function.input(k));
    }
    for (const std::string& name : function.output()) graph.add_output()->set_name(name);
    *graph.mutable_node() = function.node();
    arguments.fillIn(graph);
    Model body = takeGraph(graph);
    body.opsets = opsetsOf(function.opset_import());
    return body;
}

Fields FunctionTable::removedFrom(Fields modelNotes) {
    pb::ModelProto model;
    mergeBase64(model, modelNotes["proto"].text());
    model.clear_functions();
    modelNotes.set("proto", toBase64(model.SerializeAsString()));
    if (model.ByteSizeLong() == 0) modelNotes.erase("proto");
    return modelNotes;
}

}  // namespace sw::onnx
